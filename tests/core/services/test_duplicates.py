import json
import shutil

import numpy as np
import pytest

from oddly.core.autoqueue.duplicate_groups import CHROMA_STD, label_recordings
from oddly.core.features.descriptors.layout import COLUMNS, RAW_WIDTH
from oddly.core.library.track import Track
from oddly.core.metric.space import MetricSpace
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from tests.audio_files import make_song, read_track, write_audio
from tests.driving import run_app
from tests.libraries import scan_library

SONG = Track("a", "", "a.flac", "Song", "Band", duration=200.0, credits="band")
UNTAGGED = {"artist": "", "credits": ""}


def count_recordings(tracks, offsets):
    """The distance between two tracks' signatures is the difference of their `offsets`."""
    ids = [track.id for track in tracks]
    space = MetricSpace(ids, np.zeros((len(ids), 1)), {"key": slice(1)}, np.eye(1))
    raw = np.repeat(np.float32(offsets)[:, None], RAW_WIDTH, axis=1)
    raw[:, COLUMNS["chroma"]] *= CHROMA_STD
    return len(set(label_recordings(space, tracks, lambda keys: raw[[*map(ids.index, keys)]])))


@pytest.mark.parametrize(
    ("changes", "distance", "is_duplicate"),
    [
        ({}, 0.08, True),
        ({}, 0.12, False),
        ({"duration": 202.0, "title": "Song (2009 Remaster)"}, 0.08, True),
        ({"duration": 210.0}, 0, False),
        ({"title": "x1", **UNTAGGED}, 0.08, True),
        ({"title": "Other (Remix)", "credits": "other"}, 0.08, True),
        ({"title": "Live Forever"}, 0, True),
        ({"title": "Song (Live Version)"}, 0, False),
        ({"title": "Song - Instrumental"}, 0, False),
        ({"title": "song_instrumental", **UNTAGGED}, 0, False),
    ],
)
def test_audio_duration_and_version_must_all_agree(changes, distance, is_duplicate):
    tracks = [SONG, SONG._replace(id="b", **changes)]
    assert count_recordings(tracks, [0, distance]) == (1 if is_duplicate else 2)


@pytest.mark.parametrize(
    ("other_seed", "padding_seconds", "distance", "is_duplicate"),
    [(0, 0, 0.05, True), (1, 0, 0.05, False), (0, 1, 0.2, True), (1, 1, 0.2, False)],
    ids=["transcode", "similar statistics", "edition", "namesake"],
)
def test_the_waveforms_decide(tmp_path, other_seed, padding_seconds, distance, is_duplicate):
    other = np.pad(make_song("beat", other_seed) / 4, (padding_seconds * 22050, 0))
    tracks = [
        read_track(write_audio(tmp_path / name, samples, 22050, title="Song", artist="Band"))
        for name, samples in (("a.flac", make_song("beat", 0)), ("b.mp3", other))
    ]
    tracks = [track._replace(id=track.relative_path) for track in tracks]
    assert count_recordings(tracks, [0, distance]) == (1 if is_duplicate else 2)


def test_more_copies_than_neighbours_form_one_group():
    assert count_recordings([SONG._replace(id=str(n)) for n in range(60)], [0] * 60) == 1


@pytest.fixture(scope="module")
def copies_home(tmp_path_factory):
    directory = tmp_path_factory.mktemp("copies")
    music, samples = directory / "music", make_song("bells", 1)
    tags = {"title": "Song", "artist": "Band"}
    write_audio(music / "z.flac", samples, 22050, **tags)
    write_audio(music / "quiet.ogg", samples / 2, 22050)
    write_audio(music / "namesake.flac", make_song("bells", 2), 22050, **tags)
    shutil.copy(music / "quiet.ogg", music / "quiet copy.ogg")
    (music / "link.flac").symlink_to("z.flac")
    return scan_library(AppPaths.from_directory(directory / "home"), music).paths


def test_the_command_lists_the_best_copy_first(copies_home, oddly, monkeypatch):
    monkeypatch.setenv("ODDLY_HOME", str(copies_home.data))
    ((best, *others),) = json.loads(oddly("duplicates", "--json").stdout)
    assert [track["codec"] for track in (best, *others)] == ["flac", "vorbis", "vorbis"]
    assert best["size"] == (copies_home.data.with_name("music") / "z.flac").stat().st_size


def test_an_empty_library_has_no_duplicates(home):
    assert Services(home).duplicates.find_duplicates() == ([], 0)


async def test_the_player_lists_the_copies(copies_home):
    async with run_app(copies_home) as oddly:
        await oddly.press("tilde", "end")
        await oddly.wait_for_text("3 copies")
        assert "vorbis" in oddly.text
        assert " MB" in oddly.text
