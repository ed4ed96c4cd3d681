"""Data stored by any release opens without loss, also after a bad edit."""

import shutil
from pathlib import Path

import orjson
import pytest

from oddly.core.library.marks import Mark
from oddly.core.playback.state_store import PlayerStateStore
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from tests.golden import install_release_data, read_user_data

SAMPLE_DIRECTORY = Path(__file__).with_name("stored")
DOCUMENT_NAMES = [
    *("folders.json", "playlists.json", "marks.json", "current-taste.json", "tastes/party.json"),
    *("invitations.json", "playhead.json", "queue.json"),
]


@pytest.fixture
def paths(tmp_path):
    return install_release_data(tmp_path)


@pytest.fixture
def expected_data(paths):
    """The user data as read without a fault. Reading it does not migrate the files in `paths`."""
    copy = AppPaths.from_directory(paths.data.with_name("copy"))
    shutil.copytree(paths.data, copy.data)
    return read_user_data(copy)


def edit_rows(path, edit_row, keeps_checksum=False):
    document = orjson.loads(path.read_bytes())
    for table in document["tables"].values():
        for row in table.values():
            edit_row(row)
    if not keeps_checksum:
        del document["checksum"]
    path.write_bytes(orjson.dumps(document))


def test_the_small_format_1_sample_opens_without_loss(tmp_path, caplog):
    paths = AppPaths.from_directory(tmp_path / "home")
    shutil.copytree(SAMPLE_DIRECTORY / "format-1", paths.data)
    data = read_user_data(paths)
    assert data["roots"] == [Path("/music/caf\udce9 100%")]
    evening, smart = data["playlists"]
    assert [item.label for item in evening.items] == ["Beatr 1 – beat 1", "Bellsr 1 – bells 1"]
    assert (evening.name, smart.name, smart.query) == ("Evening", "Smart", "genre:drone")
    beat_id, bells_id = (item.track_id for item in evening.items)
    assert (data["marks"][Mark.FAVOURITE], data["marks"][Mark.NEVER]) == ({beat_id}, {bells_id})
    (play,) = data["plays"]
    assert (play.track_id, play.listened_seconds, play.is_skipped) == (beat_id, 12, False)
    (answer,) = data["tastes"][data["current taste"]].answers
    assert answer.items[answer.odd_index].label == "Bellsr 1 – bells 1"
    assert data["player state"].volume == 65
    assert [entry.track.title for entry in data["queue"]] == ["bells 1", "beat 1"]
    assert not caplog.records


def test_values_that_no_command_prints_are_read(paths, caplog):
    data = read_user_data(paths)
    assert data["invitation interval"] == 4
    assert data["player state"].overrides.wander == (0.4, 0.8)
    assert data["player state"].listened_seconds == 2
    assert [(e.track.title, e.is_manual, e.is_automatic, e.reason) for e in data["queue"]] == [
        ("beat 1", False, False, ""),
        ("outside", True, False, ""),
        ("encore", False, False, ""),
        ("bells 1", False, True, "similar timbre"),
    ]
    assert [len(data["marks"][mark]) for mark in Mark] == [4, 2, 1]
    assert len(data["plays"]) == 7
    assert [item.label for item in data["playlists"][1].items][1] == "Nobody – deleted"
    assert not caplog.records


def test_an_export_of_format_1_imports(oddly):
    oddly("taste", "import", SAMPLE_DIRECTORY / "export-1.json")
    taste = Services(AppPaths.from_environment()).taste_registry.get_current()
    assert len(taste.get_data().answers) == 1


@pytest.mark.parametrize("keeps_checksum", [True, False])
def test_an_unknown_key_in_every_file_loses_nothing(paths, expected_data, keeps_checksum):
    for name in DOCUMENT_NAMES:
        edit_rows(paths.data / name, lambda row: row.update(unknown=[1]), keeps_checksum)
    assert read_user_data(paths) == expected_data


@pytest.mark.parametrize("name", DOCUMENT_NAMES)
def test_an_invalid_value_is_restored_from_the_backup(paths, expected_data, name, caplog):
    shutil.copy(paths.data / name, paths.data / f"{name}.backup")
    edit_rows(paths.data / name, lambda row: row.update({next(iter(row)): [[None]]}))
    assert read_user_data(paths) == expected_data
    assert "its backup was restored" in caplog.text


def test_an_invalid_value_without_a_backup_loses_only_itself(paths):
    def add_invalid_values(row):
        row["repeat"] = "bogus"
        row["bookmarks"]["other"] = "soon"

    edit_rows(paths.data / "playhead.json", add_invalid_values)
    state = PlayerStateStore(paths).load_state()
    assert (state.volume, state.repeat_mode, [*state.bookmarks.values()]) == (65, "off", [754.5])


def test_bookmarks_survive_a_corrupt_file(paths):
    store = PlayerStateStore(paths)
    store.save_state(state := store.load_state())
    (paths.data / "playhead.json").write_bytes(bytes(100))
    assert store.load_state() == state


def test_a_directory_that_cannot_be_written_is_read_without_loss(paths, expected_data):
    # Permissions do not restrict root, but a directory in place of each lock file does.
    locked_names = [*DOCUMENT_NAMES, "tracks.jsonl", "tastes/main.json", "cache/catalogue.json"]
    locked_names += ["tastes/by genre.json", "tastes/answers/party.jsonl"]
    for path in map(paths.data.joinpath, locked_names):
        path.with_name(f".{path.name}.lock").mkdir(parents=True)
    assert read_user_data(paths) == expected_data
    assert not list(paths.data.rglob("*.format-1"))


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("folders.json", ["scan"]),
        ("playlists.json", ["playlist", "create", "New"]),
        ("marks.json", ["mark", "favourite", "beat"]),
        ("tastes/party.json", ["taste", "reset", "--yes"]),
        ("cache/catalogue.json", ["scan"]),
        ("plays.jsonl", ["list", "plays:1"]),
    ],
)
def test_data_from_a_newer_version_is_refused_and_not_modified(paths, oddly, name, command):
    (paths.data / name).write_bytes(content := orjson.dumps({"format": 99}))
    assert "newer Oddly" in oddly(*command, status=1).stderr
    assert (paths.data / name).read_bytes() == content
