import json
import shutil

import pytest

from oddly.core.errors import OddlyError
from oddly.core.library.library import Library
from oddly.core.library.playlists import PlaylistItem
from oddly.core.library.query.predicates import QueryError
from oddly.core.library.reordering import move_rows
from oddly.core.library.track import Track
from oddly.core.services.container import Services
from tests.audio_files import make_song, write_audio
from tests.libraries import scan_library

A, B, C = (Track(name, "/m", name, name.upper()) for name in "abc")


@pytest.fixture
def open_playlists(scanned):
    """Each call returns a new service on the same files, as another process would have."""
    return lambda: Services(scanned.paths).playlists


def get_ids(playlists, name="mine"):
    return "".join(item.track_id for item in playlists.get_playlist(name).items)


def test_every_edit_can_be_undone(open_playlists):
    playlists = open_playlists()
    playlists.create_playlist("mine", [A, B])
    playlists.append_tracks("mine", [C, A])
    playlists.rearrange_items(playlists.get_playlist("mine"), [2, 0])
    playlists.rename_playlist("mine", "yours")
    assert get_ids(open_playlists(), "yours") == "ca"
    playlists.delete_playlist("yours")
    for expected in [("yours", "ca"), ("mine", "ca"), ("mine", "abca"), ("mine", "ab")]:
        name = playlists.undo_edit()
        assert (name, get_ids(playlists, name)) == expected
    playlists.undo_edit()
    assert playlists.list_playlists() == playlists.list_deleted_playlists() == []


def test_a_concurrent_edit_is_never_lost(open_playlists):
    first, second = open_playlists(), open_playlists()
    snapshot = first.create_playlist("mine", [A, B])
    second.append_tracks("mine", [C])
    first.rearrange_items(snapshot, [1, 0])
    assert get_ids(first) == "bac"
    with pytest.raises(OddlyError, match="changed elsewhere"):
        second.rearrange_items(snapshot, [0])
    with pytest.raises(OddlyError, match="changed elsewhere"):
        second.undo_edit()
    with pytest.raises(OddlyError, match="already a playlist"):
        second.create_playlist("mine")
    assert get_ids(first) == "bac"


def test_deleted_playlists_are_restored_latest_first_and_replace_none(oddly, open_playlists):
    playlists = open_playlists()
    for tracks in [A], [B, C]:
        playlists.create_playlist("mine", tracks)
        playlists.delete_playlist("mine")
    assert oddly("playlist", "list", "--deleted").stdout == "mine\nmine\n"
    oddly("playlist", "restore", "mine")
    assert open_playlists().restore_playlist("mine").name == "mine 2"
    assert (get_ids(playlists), get_ids(playlists, "mine 2")) == ("bc", "a")
    with pytest.raises(OddlyError, match="no deleted playlist"):
        playlists.restore_playlist("mine")


def test_reassigned_ids_reach_deleted_playlists(scanned):
    playlists, store = scanned.playlists, scanned.playlist_store
    playlists.create_playlist("mine", [A, B])
    playlists.delete_playlist("mine")
    fingerprint = store.get_fingerprint()
    store.reassign_tracks(lambda track_id, label: track_id)
    assert store.get_fingerprint() == fingerprint
    store.reassign_tracks(lambda track_id, label: "x" if label == "B" else track_id)
    playlists.restore_playlist("mine")
    assert get_ids(playlists) == "ax"


def test_positions_are_those_that_show_prints(oddly, scanned):
    first, second, third = scanned.library.search_tracks("bells limit:3")
    scanned.playlists.create_playlist("mine", [A, first, B, second, third])
    assert oddly("playlist", "show", "mine").stdout.splitlines()[1] == second.path
    assert "only 3 tracks" in oddly("playlist", "remove", "mine", "4", status=1).stderr
    oddly("playlist", "remove", "mine", "2")
    assert get_ids(scanned.playlists) == f"a{first.id}b{third.id}"
    oddly("playlist", "remove", "mine", "--missing")
    assert get_ids(scanned.playlists) == first.id + third.id


def test_a_missing_track_keeps_its_row(scanned):
    track = scanned.library.snapshot.tracks[0]
    tracks = scanned.playlists.resolve_tracks(scanned.playlists.create_playlist("mine", [A, track]))
    assert [(t.title, t.available) for t in tracks] == [("A", False), (track.title, True)]


def test_a_playlist_keeps_the_selected_copy_after_a_move(home, tmp_path):
    music = tmp_path / "music"
    original = write_audio(music / "Album/01.flac", make_song("beat", 1), 22050, album="Album")
    (music / "Hits").mkdir()
    copy = shutil.copy(original, music / "Hits/07.flac")
    services = scan_library(home, music)
    services.playlists.create_playlist("mine", services.library.find_tracks(str(copy)))
    for destination in music / "Hits/07.flac", music / "Zed.flac":
        copy.rename(destination)
        playlists = scan_library(home, music).playlists
        tracks = playlists.resolve_tracks(playlists.get_playlist("mine"))
        assert [track.path for track in tracks] == [str(destination)]


ORIGINAL = Track("a", "/m", "Ann/Album/01.flac", album="Album")
COPY = Track("a", "/m", "Hits/07.flac", album="Hits")


@pytest.mark.parametrize(
    ("original_changes", "copy_changes", "expected_album"),
    [
        ({}, {}, "Hits"),
        ({}, {"relative_path": "Ann/Album/02.opus", "album": "Retagged"}, "Retagged"),
        ({"root": "/new"}, {"root": "/new", "album": "Retagged"}, "Retagged"),
        ({"relative_path": "x.flac"}, {"relative_path": "y.flac"}, "Hits"),
        ({}, {"available": False}, "Album"),
    ],
)
def test_an_item_resolves_to_its_copy(original_changes, copy_changes, expected_album):
    item = PlaylistItem.from_track(COPY, Library([[ORIGINAL], [COPY]]))
    library = Library([[ORIGINAL._replace(**original_changes)], [COPY._replace(**copy_changes)]])
    assert item.resolve_track(library).album == expected_album


def test_a_smart_playlist_follows_the_library(scanned):
    playlist = scanned.playlists.create_playlist("smart", query="bells track:..2")
    assert [t.title for t in scanned.playlists.resolve_tracks(playlist)] == ["bells 1", "bells 2"]


def test_a_mistyped_field_is_refused_when_new_and_tolerated_when_stored(scanned):
    with pytest.raises(QueryError, match="did you mean 'year:'"):
        scanned.playlists.create_playlist("new", query="yaer:2001")
    row = {"name": "old", "places": [], "query": "bells -yaer:2001"}
    document = {"format": 1, "tables": {"playlists": {"1": row}}}
    (scanned.paths.data / "playlists.json").write_text(json.dumps(document))
    (scanned.paths.config / "settings.toml").write_text('exclude = "drone OR yaer:2001"')
    services = Services(scanned.paths)
    assert len(services.playlists.resolve_tracks(services.playlists.get_playlist("old"))) == 6
    assert len(services.library.exclusions.queried) == 6


def test_rows_move_together_or_not_at_all():
    assert move_rows(4, [1, 3], -1) == [1, 0, 3, 2]
    assert move_rows(4, [1, 3], 1) == []
