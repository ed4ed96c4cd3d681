"""Times the keys of every view and dialog, from the press until the expected text is written.

    python -m tests.benchmarks.keys HOME [--only WORD ...] [--analyse]

HOME is an analysed data directory, such as one from `large_library`. A copy of it is used. The
player runs in a 160 x 45 pseudo-terminal and plays to a private PulseAudio. With `--analyse`, new
files are being analysed meanwhile.
"""

import argparse
import os
import shutil
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from oddly.core.text import format_count
from tests.audio_capture import run_pulse_sink
from tests.audio_files import make_song, write_audio
from tests.benchmarks.history import store_plays
from tests.driving import run_in_terminal

KEY_INTERVAL_SECONDS = 0.06
SETTLE_SECONDS = 0.5
PRESS_COUNT = 40
PLAY_COUNT = 20_000
PLAYLIST_LENGTH = 1000
UNANALYSED_FILE_COUNT = 4000
ESCAPE = "\x1b[27u"  # A bare escape character is only recognised after a timeout.


class Scenario(NamedTuple):
    """Each list holds (keys, expected text). `steps` are repeated, and only they are timed."""

    name: str
    setup: list[tuple[str, str]]
    steps: list[tuple[str, str]]
    teardown: list[tuple[str, str]] = []


def time_key(player, keys, text):
    time.sleep(KEY_INTERVAL_SECONDS)
    output_offset, send_time = len(player.output), time.perf_counter()
    player.send_keys(keys)
    return player.wait_for_text(text, output_offset) - send_time if text else 0


def prepare_library(services):
    """Store the playlists and the history that the scenarios use."""
    tracks = services.library.snapshot.tracks
    services.playlists.create_playlist("Long", tracks[:PLAYLIST_LENGTH])
    services.playlists.create_playlist("Smart", query="year:1990..2000 sort:title")
    store_plays(services.paths, PLAY_COUNT)


def write_unanalysed_files(directory):
    """Their analysis keeps every core busy while keys are timed."""
    content = write_audio(directory / "0.mp3", make_song("beat", 0, 40), 22050).read_bytes()
    for number in range(1, UNANALYSED_FILE_COUNT):
        (directory / f"{number}.mp3").write_bytes(content[: len(content) - 7 * number])


def start_analysis(player, services, directory):
    """Add `directory`, from `write_unanalysed_files`, and wait until its tracks are listed."""
    expected_count = len(services.library.snapshot.tracks) + UNANALYSED_FILE_COUNT
    output_offset = len(player.output)
    services.root_store.add_roots([directory])
    player.wait_for_text(format_count(expected_count, "track"), output_offset)
    services.library.reload_if_stale()


def is_analysing(services):
    return len(services.feature_cache.get_processed_ids()) < len(services.library.snapshot.by_id)


def list_search_steps(library):
    for track in library.tracks[:: len(library.tracks) // 8]:
        query = track.title.lower().partition(" ")[0][:8]
        counts = [len(library.search(query[:end])) for end in range(len(query) + 1)]
        for end, letter in enumerate(query, 1):
            is_narrowed = counts[end] != counts[end - 1]
            yield letter, format_count(counts[end], "track") if is_narrowed else query[:end]
        yield "\x15", format_count(counts[0], "track")


def list_scenarios(services):
    """Each starts and ends at the top of the list of artists."""
    library = services.library.snapshot
    artists = services.library.list_browse_groups("artists")[1 : PRESS_COUNT + 1]
    titles = [track.title[:8] for track in library.tracks[:121]]
    listed = services.playlists.resolve_tracks(services.playlists.get_playlist("Long"))
    total, back = format_count(len(library.tracks), "track"), [("1", "Artists ─")]
    to_tracks, to_artists = [("ll", "All artists")], [("ghh", "Artists ─")]

    def open_dialog(name, key, text):
        steps = [(key, text), (ESCAPE, titles[20])]
        return Scenario(f"open and close {name}", to_tracks, steps, to_artists)

    next_artist = [("j", artist.get_albums()[0][0].title[:8]) for artist in artists]
    views = {"2": "Queue ─", "3": "Playlists ─", "4": "◎", "5": "Answers ─", "6": "Sounds like ─"}
    lists = ["Recently added", "History ─", "Most played ─", "Never played ─"]
    modes = ["Genres ─", "Composers ─", "Folders ─", "Lists ─", "Sounds ─", "Artists ─"]
    return [
        Scenario("next artist", [], next_artist, [("g", total)]),
        Scenario("all artists", [], [next_artist[0], ("k", total)]),
        Scenario("scroll the tracks", to_tracks, [("j", text) for text in titles[1:]], to_artists),
        Scenario("change pane", [], [("l", "Albums ─"), ("h", "Artists ─")]),
        Scenario("browse by", [], [("B", text) for text in modes]),
        Scenario(
            "next list",
            [("B", text) for text in modes[:4]],
            [*(("j", text) for text in lists), ("g", "Favourites ─")],
            [("B", text) for text in modes[4:]],
        ),
        Scenario("switch view", [], [*views.items(), ("~", "By hour ─"), *back]),
        Scenario("open and close the search", [], [("/", "Search ─"), (ESCAPE, "Artists ─")]),
        Scenario(
            "each search letter",
            [("/", "Search ─")],
            list(list_search_steps(library)),
            [(ESCAPE, "Artists ─")],
        ),
        Scenario(
            "jump among all tracks",
            [*to_tracks, ("'", "Jump to")],
            [("m", "to: m▏"), ("o", "to: mo▏"), ("\x7f", "to: m▏"), ("\x7f", "to: ▏")],
            [(ESCAPE, "─"), *to_artists],
        ),
        Scenario("favourite", to_tracks, [("f", "♥"), ("f", titles[20])], to_artists),
        Scenario(
            "queue a track", to_tracks, [("ja", f"– {text}") for text in titles[1:41]], to_artists
        ),
        Scenario("volume", [], [("-", "vol 95"), ("+", "vol 100")]),
        Scenario("pause", [], [(" ", "‖"), (" ", "▶")]),
        Scenario(
            "queue: move", [("2", "Queue ─"), ("jj", "│")], [("J", "Why"), ("K", "Why")], back
        ),
        Scenario("playlists: next", [("3", "Long")], [("j", "Smart · "), ("k", "Long ─")], back),
        Scenario(
            "playlists: move a track",
            [("3l", "Long ─")],
            [("J", f"2  {listed[0].title[:8]}"), ("K", f"1  {listed[0].title[:8]}")],
            [("h", "Playlists ─"), *back],
        ),
        Scenario("map: move", [("4", "◎")], [(key, "◎") for key in "ljhk"], back),
        Scenario("map: zoom", [("4", "◎")], [(key, "◎") for key in "KKJJ"], back),
        Scenario("taste: move", [("5", "Answers ─")], [("j", "│"), ("k", "│")], back),
        Scenario("taste: statistics", [("5", "Answers ─")], [("S", "╭"), ("S", "╭")], back),
        Scenario("playing: move", [("6l", "Sounds like ─")], [("j", "│"), ("k", "│")], back),
        Scenario(
            "stats: section",
            [("~", "Top artists ─")],
            [("j", "Top albums ─"), ("k", "Top artists ─")],
            back,
        ),
        open_dialog("a choice", "*", "No rating"),
        open_dialog("a prompt", "O", "enter confirm"),
        open_dialog("the details", "i", "Analysis"),
        open_dialog("the mix dialog", "\x14", "Play this mix"),
        open_dialog("the columns", "|", "r reset"),
        open_dialog("the help", "?", "Pause or resume"),
        open_dialog("the palette", ":", "Add a music folder"),
        Scenario(
            "each letter in the help",
            [("?", "Pause or resume")],
            [("s", "Stop"), ("l", "Sleep"), ("\x7f", "Stop"), ("\x7f", "Pause or resume")],
            [(ESCAPE, "Artists ─")],
        ),
    ]


def time_scenarios(player, scenarios):
    """Yield each scenario's name and latencies in seconds. Its first round is not timed."""
    for name, setup, steps, teardown in scenarios:
        round_count = -(-PRESS_COUNT // len(steps))
        for step in *setup, *steps * (round_count > 1):
            time_key(player, *step)
        time.sleep(SETTLE_SECONDS)
        repeated_steps = islice(cycle(steps), round_count * len(steps))
        yield name, [time_key(player, *step) for step in repeated_steps]
        for step in teardown:
            time_key(player, *step)


def format_percentile(latencies, percentile):
    return f"{1000 * np.percentile(latencies, percentile):.0f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD")
    parser.add_argument("--analyse", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory, run_pulse_sink():
        os.environ["ODDLY_HOME"] = str(shutil.copytree(options.home, Path(directory, "home")))
        services = Services(AppPaths.from_environment())
        prepare_library(services)
        with run_in_terminal(columns=160, lines=45) as player:
            player.wait_for_text("All artists")
            time_key(player, "llmhh", "▶")
            if options.analyse:
                (unanalysed_directory := Path(directory, "unanalysed")).mkdir()
                write_unanalysed_files(unanalysed_directory)
                start_analysis(player, services, unanalysed_directory)
            scenarios = [
                scenario
                for scenario in list_scenarios(services)
                if any(word in scenario.name for word in options.only)
            ]
            time.sleep(10 * SETTLE_SECONDS)
            print("| Key | Median | 95th percentile |\n|---|---|---|")
            for name, latencies in time_scenarios(player, scenarios):
                figures = (format_percentile(latencies, percentile) for percentile in (50, 95))
                print("|", name, "|", " | ".join(figures), "|", flush=True)
            assert is_analysing(services) or not options.analyse, "the analysis ended early"


if __name__ == "__main__":
    main()
