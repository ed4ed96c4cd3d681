import shutil
import sqlite3
from contextlib import closing

import pytest

from oddly.core.errors import OddlyError
from oddly.core.library.importers import source_files
from oddly.core.library.importers.sources import SOURCES
from oddly.core.library.reconciler import IdChanges
from oddly.core.services.container import Services
from tests.audio_files import make_song, write_audio
from tests.other_players import WRITERS, Song, write_itunes, write_rhythmbox, write_strawberry
from tests.scanning import scan_tags


@pytest.fixture
def tracks(scanned):
    return scanned.library.snapshot.tracks


@pytest.fixture
def source_directory(tmp_path):
    (directory := tmp_path / "other player #1?").mkdir()
    return directory


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in paths}


def search_titles(services, query):
    return [track.title for track in Services(services.paths).library.search_tracks(query)]


def get_playlist_titles(services):
    playlists = services.playlists
    return {
        playlist.name: [track.title for track in playlists.resolve_tracks(playlist)]
        for playlist in playlists.list_playlists()
    }


@pytest.mark.parametrize("source_name", WRITERS)
def test_an_import_adds_to_own_data_once(scanned, tracks, source_directory, source_name):
    first, second, third = tracks[:3]
    scanned.history_store.record_play(first.id, 12, False)
    scanned.ratings.set_rating([second], 1)
    songs = [
        Song.from_track(first, stars=4.5, play_count=7),
        Song.from_track(second, stars=5, added=2**32 - 1),
        Song.from_track(third, path="/C:/Users/é/renamed.mp3", play_count=2),
        Song("/elsewhere/unknown.mp3", "Unknown", "Nobody", "", 12, stars=3),
    ]
    path = WRITERS[source_name](source_directory, songs, {"Früh": [2, 0, 3, 2], "None": [3]})
    source_before, home_before = read_files(source_directory), read_files(scanned.paths.data)

    preview = scanned.imports.import_library(source_name, path, is_dry_run=True)
    assert read_files(scanned.paths.data) == home_before
    report = scanned.imports.import_library(source_name, path)
    assert preview.format_summary() == report.format_summary()
    assert (report.tracks, report.matched, report.matched_by_tags) == (4, 3, 1)
    assert (report.ratings, report.ratings_kept, report.plays, report.added_dates) == (1, 1, 9, 2)
    assert [name.rpartition("/")[2] for name in report.unmatched] == ["unknown.mp3"]
    assert scanned.ratings.get_ratings_by_id() == {first.id: 4.5, second.id: 1}
    assert search_titles(scanned, "plays:8 played:1d") == [first.title]
    assert search_titles(scanned, "plays:2 played:2011") == [third.title]
    assert search_titles(scanned, "added:2008") == [first.title, third.title]
    assert get_playlist_titles(scanned) == {"Früh": [third.title, first.title, third.title]}
    assert len(scanned.history_store.get_plays()) == 1

    home_before = read_files(scanned.paths.data)
    repeat = Services(scanned.paths).imports.import_library(source_name, path)
    assert (repeat.ratings, repeat.plays, repeat.added_dates) == (0, 0, 0)
    assert read_files(scanned.paths.data) == home_before
    assert read_files(source_directory) == source_before


def test_added_dates_survive_deleting_the_cache(scanned, tracks, source_directory):
    path = write_itunes(source_directory, [Song.from_track(tracks[0])], {})
    scanned.imports.import_library("itunes", path)
    shutil.rmtree(scanned.paths.cache)
    scan_tags(Services(scanned.paths))
    assert search_titles(scanned, "added:2008") == [tracks[0].title]


def test_counts_add_across_sources_and_follow_a_source(scanned, tracks, source_directory):
    for source_name, play_count in ("itunes", 3), ("rhythmbox", 4), ("itunes", 5):
        songs = [Song.from_track(tracks[0], play_count=play_count)]
        path = WRITERS[source_name](source_directory, songs, {})
        scanned.imports.import_library(source_name, path)
    assert search_titles(scanned, "plays:9") == [tracks[0].title]


def test_only_an_unedited_imported_playlist_is_replaced(scanned, tracks, source_directory):
    def import_playlists(indices):
        playlists = dict.fromkeys(["Own", "Edited", "Deleted", "Untouched"], indices)
        path = write_itunes(source_directory, list(map(Song.from_track, tracks)), playlists)
        return [row.status for row in scanned.imports.import_library("itunes", path).playlists]

    titles = [track.title for track in tracks]
    scanned.playlists.create_playlist("Own", [tracks[5]])
    assert import_playlists([0]) == ["created"] * 4
    scanned.playlists.append_tracks("Edited", [tracks[4]])
    scanned.playlists.delete_playlist("Deleted")
    assert import_playlists([1]) == ["updated", "kept", "kept", "updated"]
    assert get_playlist_titles(scanned) == {
        "Own": [titles[5]],
        "Own (itunes)": [titles[1]],
        "Edited": [titles[0], titles[4]],
        "Untouched": [titles[1]],
    }


def test_playlists_with_equal_names_are_all_imported(scanned, tracks, source_directory):
    songs = list(map(Song.from_track, tracks))
    path = write_itunes(source_directory, songs, {"Mix": [0], "Mix ": [1], "Mix 2": [2]})
    for _ in range(2):
        scanned.imports.import_library("itunes", path)
    assert list(get_playlist_titles(scanned)) == ["Mix", "Mix 2", "Mix 2 2"]


@pytest.mark.parametrize(
    "changes",
    [{"seconds": 30}, {"seconds": 0}, {"album": "Live"}, {"artist": "Other"}, {"artist": ""}],
)
def test_tags_that_disagree_do_not_match(scanned, tracks, source_directory, changes):
    song = Song.from_track(tracks[0], path="/elsewhere/x.mp3", **changes)
    path = write_itunes(source_directory, [song], {})
    assert scanned.imports.import_library("itunes", path).matched == 0


def test_ambiguous_tags_and_cue_tracks(home, tmp_path, source_directory):
    music = tmp_path / "music"
    for seed in 1, 2:
        write_audio(music / f"{seed}.flac", make_song("drone", seed), 22050, title="T", artist="A")
    write_audio(music / "disc/image.flac", make_song("drone", 3), 22050)
    (music / "disc/image.cue").write_text(
        'FILE "image.flac" WAVE\nTRACK 01 AUDIO\nTITLE "One"\nINDEX 01 00:00:00\n'
        'TRACK 02 AUDIO\nTITLE "Two"\nINDEX 01 00:06:00\n'
    )
    scan_tags(services := Services(home), roots=[music])
    songs = [
        Song("/elsewhere/x.mp3", "T", "A", "", 12, stars=1),
        Song(str(music / "disc/image.flac"), "Two", seconds=6, start_seconds=6, stars=4),
        Song(str(music / "1.flac"), "Not split here", seconds=6, start_seconds=6, stars=2),
    ]
    services.imports.import_library("strawberry", write_strawberry(source_directory, songs, {}))
    assert search_titles(services, "rating:>0") == search_titles(services, "rating:4") == ["Two"]


def test_an_inherited_itunes_rating_is_ignored(scanned, tracks, source_directory):
    songs = [Song.from_track(tracks[0], stars=3)]
    path = write_itunes(source_directory, songs, {}, {"Rating Computed": True})
    assert scanned.imports.import_library("itunes", path).ratings == 0


@pytest.mark.parametrize("journal_mode", ["WAL", "DELETE"])
@pytest.mark.parametrize("is_changing", [False, True])
def test_a_database_in_use_gives_its_committed_state(
    scanned, tracks, source_directory, monkeypatch, journal_mode, is_changing
):
    path = write_strawberry(source_directory, [Song.from_track(tracks[0])], {})
    if is_changing:
        monkeypatch.setattr(source_files, "get_file_fingerprint", lambda _: object())
    with closing(sqlite3.connect(path, autocommit=True)) as database:
        database.execute(f"PRAGMA locking_mode = {'NORMAL' if is_changing else 'EXCLUSIVE'}")
        database.execute(f"PRAGMA journal_mode = {journal_mode}")
        database.executescript(
            "UPDATE songs SET playcount = 5; BEGIN; UPDATE songs SET playcount = 99;"
        )
        assert scanned.imports.import_library("strawberry", path).plays == 5


def test_no_file_appears_beside_a_closed_wal_database(scanned, tracks, source_directory):
    path = write_strawberry(source_directory, [Song.from_track(tracks[0])], {})
    with closing(sqlite3.connect(path, autocommit=True)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    assert scanned.imports.import_library("strawberry", path).matched == 1
    assert list(source_directory.iterdir()) == [path]


@pytest.mark.parametrize("file_source", WRITERS)
def test_a_wrong_or_truncated_file_changes_nothing(scanned, tracks, source_directory, file_source):
    songs = [Song.from_track(track, stars=3) for track in tracks]
    path = WRITERS[file_source](source_directory, songs, {"List": [0]})
    before, data = read_files(scanned.paths.data), path.read_bytes()
    for source_name in SOURCES.keys() - {file_source}:
        with pytest.raises(OddlyError, match=path.name):
            scanned.imports.import_library(source_name, path)
    for length in 0, 50, len(data) * 3 // 4 - 1:
        path.write_bytes(data[:length])
        with pytest.raises(OddlyError, match="is damaged"):
            scanned.imports.import_library(file_source, path)
    assert read_files(scanned.paths.data) == before


def test_a_damaged_second_file_changes_nothing(scanned, tracks, source_directory):
    path = write_rhythmbox(source_directory, [Song.from_track(tracks[0], stars=3)], {})
    path.with_name("playlists.xml").write_text("<rhythmdb-playlists><playlist")
    with pytest.raises(OddlyError, match=r"playlists\.xml is damaged"):
        scanned.imports.import_library("rhythmbox", path)
    assert scanned.ratings.get_ratings_by_id() == {}


@pytest.mark.parametrize(("source_name", "tag"), [("itunes", "plist"), ("rhythmbox", "rhythmdb")])
def test_external_entities_and_oversized_files_are_refused(scanned, tmp_path, source_name, tag):
    (other := tmp_path / "other.txt").write_text("text")
    path = tmp_path / "library.xml"
    path.write_text(f'<!DOCTYPE x [<!ENTITY e SYSTEM "{other.as_uri()}">]><{tag}>&e;</{tag}>')
    with pytest.raises(OddlyError, match="entity"):
        scanned.imports.import_library(source_name, path)
    with path.open("wb") as file:
        file.truncate(source_files.MAX_PARSED_BYTES + 1)
    with pytest.raises(OddlyError, match="limit of 256 MB"):
        scanned.imports.import_library(source_name, path)


def test_ratings_and_counts_follow_splits_and_merges(scanned, tracks, source_directory):
    first, second = (track.id for track in tracks[:2])
    songs = [Song.from_track(tracks[0], play_count=3), Song.from_track(tracks[1], play_count=4)]
    scanned.imports.import_library("itunes", write_itunes(source_directory, songs, {}))
    scanned.ratings.set_rating(tracks[:1], 2)
    changes = IdChanges(splits={(first, "new"): set()}, merges={first: second})
    for _ in range(2):
        scanned.track_references.apply_changes(changes)
    assert scanned.rating_store.get_ratings() == {"new": 2, second: 2}
    assert scanned.imported_store.get_totals().play_counts == {"new": 3, second: 7}
