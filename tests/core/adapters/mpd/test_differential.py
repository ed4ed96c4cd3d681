"""Seeded random commands go to Debian's mpd and to Oddly, whose replies must agree.

Left out are modification times, and in random mode whatever chooses a song at random. Also left
out are three faults of mpd 0.23.12: it refuses `((A AND B) AND C)`, it loses its current song when
a range moves forward past it, and with repeat and consume its `nextsong` can be the consumed song.
"""

import random
import re
import shutil
from contextlib import closing
from itertools import batched

import pytest

from tests.mpd_servers import RawClient, quote_argument, run_reference_mpd

pytestmark = pytest.mark.skipif(not shutil.which("mpd"), reason="needs mpd")

STEP_COUNT = 500
# These depend on the clock, the decoder or the configuration. `playlist` also names the version,
# which is checked by mirroring the queue through `plchangesposid`.
IGNORED_LINE = re.compile(
    r"(Last-Modified|Format|time|elapsed|bitrate|audio|uptime|db_update): |playlist: (\d+$|\[)"
)
PLAYING_COMMAND = re.compile(r"(play|playid|seek|seekid)\b")
DIRECTORIES = ["", "/", "Ann", "Ann/Dawn", "Bo/Été 50%", "missing", "Ann/Daw"]
TAG_VALUES = {
    "artist": ["Ann", "Bo", "ann", "o", ""],
    "AlbumArtist": ["Ann", "Cy"],
    "albumartistsort": ["Bo"],
    "album": ["Dawn", "Été", "éTÉ", "D"],
    "title": ['Say "hi"', "It's 100%", "back\\slash", "morning", "東京"],
    "genre": ["Rock", "rock", ""],
    "date": ["1999", "", "20"],
    "track": ["1", "10"],
    "performer": ["", "Ann"],
    "any": ["Ann", "Dawn", "rock", "flac"],
    "file": ["top.flac", "Dawn"],
}
TAGS = ["artist", "album", "albumartist", "genre", "date", "title", "track", "composer"]


class CommandGenerator:
    """A template's placeholders name this class's methods. `{id}` is resolved for each server."""

    TEMPLATES = (
        *("add {uri}", "add {uri} {position}", "addid {song}", "addid {song} {position}"),
        *(
            "delete {range}",
            "deleteid {id}",
            "move {range} 0",
            "move {index} {position}",
            "moveid {id} {position}",
        ),
        *("swap {index} {index}", "swapid {id} {id}", "playlistinfo {range}", "playlistid {id}"),
        *("playlist", "playlistfind {filter}", "playlistsearch {filter}", "currentsong"),
        *("play", "play {index}", "playid {id}", "pause", "pause {flag}", "stop", "next"),
        *("previous", "seek {index} 5", "seekid {id} 2.5", "seekcur +1", "seekcur 3"),
        *("repeat {flag}", "single {flag}", "consume {flag}", "setvol {volume}", "getvol"),
        *("find {filter}", "search {filter}", "search {filter} sort {sort} window {range}"),
        *("findadd {filter}", "searchadd {filter} position {position}", "count {filter}"),
        *("count {filter} group {tag}", "list {tag}", "list {tag} {filter}", "list album Ann"),
        *("list {tag} group {tag}", "list {tag} {filter} group {tag} group {tag}"),
        *("lsinfo {uri}", "listall {uri}", "listallinfo {uri}"),
        *("save {name}", "rm {name}", "rename {name} {name}", "load {name}", "listplaylists"),
        *("load {name} {range} {position}", "listplaylist {name}", "listplaylistinfo {name}"),
        *("playlistadd {name} {uri}", "playlistdelete {name} {index}", "playlistclear {name}"),
        *("sticker set song {song} {name} {index}", "sticker get song {song} {name}"),
        *("sticker list song {song}", "sticker delete song {song} {name}"),
        *("tagtypes disable {tag}", "tagtypes all", "{invalid}"),
        "command_list_ok_begin\ncurrentsong\ndelete {range}\nping\ncommand_list_end",
    )
    INVALID_COMMANDS = (
        *("bogus", "play x", "play 1 2", "add", 'add "open', "add a'b", 'add "a"b', "setvol 101"),
        *("find artist", "find bogus x", 'find "(artist == x)"', "find \"(artist ~ 'x')\""),
        *("delete 3:1", "delete -2", "list bogus", "idle bogus", "single 2", "save a/b"),
        *("add ../top.flac", "lsinfo ..", "binarylimit 1", "password x", "sticker get x y z"),
    )

    def __init__(self, seed, song_uris, is_random):
        self._rng, self._song_uris = random.Random(seed), song_uris
        self._templates = [
            t for t in self.TEMPLATES if not (is_random and PLAYING_COMMAND.match(t))
        ]
        self._templates += ["random {flag}"] * 4 * is_random
        self._length = 0

    def generate_command(self, queue_length):
        self._length = queue_length
        if queue_length > 30:
            return "clear"
        template = self._rng.choice(self._templates)
        return re.sub(r"{(\w+)}", lambda match: getattr(self, f"make_{match[1]}")(), template)

    def make_invalid(self):
        return self._rng.choice(self.INVALID_COMMANDS)

    def make_song(self):
        return quote_argument(self._rng.choice([*self._song_uris, "missing.flac"]))

    def make_uri(self):
        return quote_argument(self._rng.choice(DIRECTORIES + self._song_uris))

    def make_index(self):
        return str(self._rng.randrange(self._length + 2))

    def make_id(self):
        return f"<id at {self.make_index()}>"

    def make_position(self):
        return self._rng.choice([self.make_index(), self.make_index(), "+0", "-0", "+2", "-1"])

    def make_range(self):
        start = int(self.make_index())
        return f"{start}{self._rng.choice(['', ':', f':{start + 1}', f':{start + 3}'])}"

    def make_flag(self):
        return self._rng.choice("001")

    def make_volume(self):
        return str(self._rng.randrange(101))

    def make_name(self):
        return self._rng.choice(["a", '"b c"'])

    def make_tag(self):
        return self._rng.choice(TAGS)

    def make_sort(self):
        return self._rng.choice(["", "-"]) + self._rng.choice(["title", "title", "track"])

    def make_filter(self):
        if self._rng.random() < 0.7:
            return quote_argument(self._make_expression())
        tag = self._rng.choice(list(TAG_VALUES))
        return f"{tag} {quote_argument(self._rng.choice(TAG_VALUES[tag]))}"

    def _make_expression(self, allows_conjunction=True):
        rng = self._rng
        tag = rng.choice(list(TAG_VALUES))
        match rng.randrange(8):
            case 0:
                return f"(!{self._make_expression(allows_conjunction)})"
            case 1 if allows_conjunction:
                return f"({self._make_expression(False)} AND {self._make_expression()})"
            case 2:
                pattern = rng.choice(["^[AB]", "n+$", "(aw|us)[kn]", "rock"])
                return f"({tag} {rng.choice(['=~', '!~'])} '{pattern}')"
        value = quote_argument(rng.choice(TAG_VALUES[tag]), rng.choice("'\""))
        return f"({tag} {rng.choice(['==', '!=', 'contains', '!contains'])} {value})"


class MirroringClient:
    """Like ncmpcpp, this knows the queue's ids only from its changes."""

    def __init__(self, client):
        self.client, self.entry_ids, self._version = client, [], "0"

    def run_command(self, command):
        """Return the normalised response, followed by the status and the queue after it."""
        resolved = re.sub(
            r"<id at (\d+)>", lambda m: (self.entry_ids[int(m[1]) :] or ["9999"])[0], command
        )
        lines = self.client.run_command(resolved)
        previous_ids = self.entry_ids.copy()
        status_lines = self.client.run_command("status")
        self._update_mirror(dict(line.split(": ") for line in status_lines[:-1]))
        if {"repeat: 1", "consume: 1"} <= set(status_lines):
            status_lines = [line for line in status_lines if not line.startswith("nextsong")]
        lines += status_lines + self.client.run_command("playlistinfo")
        indices = {entry_id: index for index, entry_id in enumerate(self.entry_ids)}
        lines.append(f"moves: {[indices.get(entry_id) for entry_id in previous_ids]}")
        return _normalise_lines(lines, indices)

    def _update_mirror(self, status):
        lines = self.client.run_command(f"plchangesposid {self._version}")[:-1]
        for index, entry_id in batched((line.split(": ")[1] for line in lines), 2, strict=True):
            self.entry_ids[int(index) : int(index) + 1] = [entry_id]
        self._version = status["playlist"]
        del self.entry_ids[int(status["playlistlength"]) :]


def _normalise_lines(lines, indices_by_id):
    """Replace ids by indices, drop errors' wording, and sort the lines within each song."""
    records = [[]]
    for line in lines:
        key, _, value = line.partition(": ")
        if key in ("Id", "songid", "nextsongid"):
            line = f"{key}: at {indices_by_id.get(value)}"
        if not IGNORED_LINE.match(line):
            if key in ("file", "directory", "OK", "list_OK"):
                records.append([])
            records[-1].append(line.partition("}")[0] if line.startswith("ACK") else line)
    for record in records:
        if any(line.startswith(("duration: ", "playlist: ", "sticker: ")) for line in record):
            record.sort()
    return [line for record in records for line in record]


@pytest.mark.parametrize(("seed", "is_random"), [(0, False), (1, False), (2, True)])
def test_replies_match_those_of_mpd(
    seed, is_random, player, player_fixture, song_uris, socket_path, connect_raw
):
    generator, history = CommandGenerator(seed, song_uris, is_random), []
    with (
        run_reference_mpd(socket_path.parent, player_fixture.music_directory) as reference_path,
        closing(RawClient(reference_path)) as reference_client,
    ):
        reference, oddly = MirroringClient(reference_client), MirroringClient(connect_raw())
        for _ in range(STEP_COUNT):
            history.append(command := generator.generate_command(len(reference.entry_ids)))
            assert oddly.run_command(command) == reference.run_command(command), history[-5:]
