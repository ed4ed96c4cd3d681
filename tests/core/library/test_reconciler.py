"""User data follows a recording through edits of its files, and never reaches another one."""

import os
import shutil
from pathlib import Path

import mediafile
import numpy as np
import pytest

from oddly.core.library.marks import Mark
from oddly.core.library.track_identifier import identify_file
from oddly.core.library.unregistered_tracks import read_directory, read_file
from oddly.core.playback.play_queue import QueueEntry
from oddly.core.playback.state_store import PlayerStateStore
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.player_state import PlayerStateRow
from oddly.core.taste.records import TasteData
from tests.audio_files import make_song, write_audio
from tests.golden import install_release_data
from tests.scanning import scan_tags
from tests.tastes import make_answer

RATE = 22050
TAGS = {"title": "Song", "artist": "Band", "album": "Album", "track": 1}
SONG, OTHER_SONG = make_song("bells", 1, 4), make_song("bells", 2, 4)


@pytest.fixture
def write(music):
    return lambda name, samples=SONG, **tags: write_audio(music / name, samples, RATE, **tags)


def get_identities(library):
    """Return (id, added date) by relative path."""
    return {track.relative_path: (track.id, track.added) for track in library.tracks}


def scan_single_file(scan, path):
    os.utime(path, (1e9, 1e9))  # An added date that a new track cannot receive by chance.
    (identity,) = get_identities(scan()).values()
    return identity


def update_tags(path, **tags):
    file = mediafile.MediaFile(path)
    file.update(tags)
    file.save()


def make_versions(first_second, last_second):
    """Return two 12-second songs that differ only between the two times."""
    song = make_song("beat", 1, 12)
    instrumental = song.copy()
    instrumental[round(first_second * RATE) : round(last_second * RATE)] *= 0.5
    return song, instrumental


def write_cue_sheet(music, starts):
    lines = ['PERFORMER "Band"', 'TITLE "Album"', 'FILE "image.flac" WAVE']
    for number, start in enumerate(starts, 1):
        lines += [
            f"TRACK {number:02} AUDIO",
            f'TITLE "Part {number}"',
            f"INDEX 01 00:{start:02}:00",
        ]
    (music / "image.cue").write_text("\n".join(lines))


@pytest.mark.parametrize("suffix", [".flac", ".wav", ".m4a", ".mp3", ".ogg", ".opus"])
@pytest.mark.parametrize("interval", [(8, 12), (9.3, 9.35)], ids=["long", "short"])
def test_versions_with_one_opening_and_equal_tags_are_two_tracks(write, scan, suffix, interval):
    paths = [
        write(f"{name}{suffix}", samples, **TAGS)
        for name, samples in zip("ab", make_versions(*interval), strict=True)
    ]
    before = get_identities(scan())
    assert len({track_id for track_id, _ in before.values()}) == 2
    paths[0].unlink()
    assert get_identities(scan()).items() < before.items()


def test_a_version_does_not_inherit_from_the_one_that_it_replaces(write, scan):
    song, instrumental = make_versions(8, 12)
    before = scan_single_file(scan, write("01.flac", song, **TAGS))
    write("01.flac", instrumental, **TAGS | {"title": "Backing track"})
    assert scan().tracks[0].id != before[0]


def test_a_version_outside_the_library_has_its_own_id(write, scan, tmp_path):
    song, instrumental = make_versions(8, 12)
    shutil.copy(write("01.flac", song), tmp_path / "copy.flac")
    write("../outside.flac", instrumental)
    by_id = scan().by_id
    assert read_file(tmp_path / "copy.flac", by_id)[0].id in by_id
    assert read_file(tmp_path / "outside.flac", by_id)[0].id not in by_id
    assert len({track.id for track in read_directory(tmp_path)}) == 2


@pytest.mark.parametrize("is_scanned_between", [False, True])
@pytest.mark.parametrize(
    ("old_tags", "name", "samples", "new_tags"),
    [
        pytest.param(TAGS, "01.flac", SONG, TAGS, id="other format"),
        pytest.param({}, "01.flac", SONG, {}, id="untagged"),
        pytest.param(TAGS, "01.flac", SONG, {}, id="tags lost"),
        pytest.param(TAGS, "01.flac", SONG, TAGS | {"title": "Sung"}, id="retagged"),
        pytest.param(TAGS, "new/song.opus", SONG, TAGS, id="moved"),
        pytest.param(TAGS, "new/song.m4a", SONG, TAGS | {"album": "Best"}, id="moved and retagged"),
        pytest.param(TAGS, "01.mp3", SONG / 2, TAGS, id="in place"),
        pytest.param({}, "01.mp3", SONG / 2, {}, id="in place and untagged"),
        pytest.param({}, "01.mp3", np.pad(SONG, 5 * RATE), {}, id="silence added"),
        pytest.param(TAGS, "01.mp3", SONG[RATE:], TAGS, id="opening cut"),
    ],
)
def test_an_edited_song_keeps_its_id_and_date(
    write, scan, old_tags, name, samples, new_tags, is_scanned_between
):
    path = write("01.mp3", **old_tags)
    before = scan_single_file(scan, path)
    path.unlink()
    (path.parent / "corrupt.mp3").touch()  # An empty root would count as unmounted.
    if is_scanned_between:
        assert not scan().tracks
    write(name, samples, **new_tags)
    assert get_identities(scan()) == {name: before}


@pytest.mark.parametrize("tags", [{}, TAGS], ids=["untagged", "equal tags"])
def test_another_song_at_the_same_path_is_a_new_track(write, scan, tags):
    before = scan_single_file(scan, write("01.flac", **tags))
    write("01.flac", OTHER_SONG, **tags)
    assert scan().tracks[0].id != before[0]
    write("restored.mp3", **tags | {"title": tags.get("title", "01")})
    assert get_identities(scan())["restored.mp3"] == before


def test_an_ambiguous_match_attaches_nothing(write, scan):
    path = write("01.mp3", **TAGS)
    track_id, _ = scan_single_file(scan, path)
    path.unlink()
    write("a.flac", **TAGS)
    write("b.opus", **TAGS)
    assert track_id not in scan().by_id


def test_files_that_swap_names_keep_their_ids(write, scan, music):
    first, second = write("a.flac"), write("b.flac", OTHER_SONG)
    before = get_identities(scan())
    first.rename(music / "temporary")
    second.rename(first)
    (music / "temporary").rename(second)
    assert get_identities(scan()) == {"a.flac": before["b.flac"], "b.flac": before["a.flac"]}


def test_a_moved_root_keeps_ids_and_dates_despite_new_tags(write, scan, music, home, tmp_path):
    before = scan_single_file(scan, write("01.m4a", **TAGS))
    music.rename(tmp_path / "moved")
    update_tags(tmp_path / "moved/01.m4a", title="Other", artist="Other", lyrics="la " * 9000)
    Services(home).root_store.add_roots([tmp_path / "moved"])
    assert [(t.id, t.added, t.available) for t in scan().tracks] == [(*before, True)]


def test_a_reencoded_copy_keeps_the_shared_id(write, scan, music):
    path = write("01.mp3", **TAGS)
    update_tags(shutil.copy(path, music / "compilation.mp3"), album="Hits")
    (track_id,) = scan().by_id
    path.unlink()
    write("01.flac", **TAGS)
    assert [track.id for track in scan().tracks] == [track_id, track_id]


@pytest.mark.parametrize("used_names", [["01.mp3"], ["01.flac"], ["01.mp3", "01.flac"]])
def test_deleting_the_older_of_two_encodings_merges_their_data(write, scan, home, used_names):
    path = write("01.mp3", **TAGS)
    _, added = scan_single_file(scan, path)
    write("01.flac", **TAGS)
    tracks = {track.relative_path: track for track in scan().tracks}
    assert tracks["01.mp3"].id != tracks["01.flac"].id
    services, marks = Services(home), dict(zip(used_names, Mark, strict=False))
    playlist = services.playlists.create_playlist("p", [tracks[name] for name in used_names])
    for name, mark in marks.items():
        services.library.set_mark(mark, [tracks[name]], True)
        services.history_store.record_play(tracks[name].id, 4, False)
    path.unlink()
    (track,) = scan().tracks
    services = Services(home)
    assert track.added == added
    assert all(services.mark_store.get_track_ids(mark) == {track.id} for mark in marks.values())
    assert services.library.context.play_counts == {track.id: len(used_names)}
    playlist = services.playlists.get_playlist(playlist.name)
    assert services.playlists.resolve_tracks(playlist) == [track] * len(used_names)


def test_merging_two_ids_keeps_the_bookmark_and_the_queue(write, scan, home):
    path = write("01.mp3", **TAGS)
    write("01.flac", **TAGS)
    library, store = scan(), PlayerStateStore(home)
    (flac,) = library.find_by_path(str(path.with_suffix(".flac")))
    store.save_state(PlayerStateRow(bookmarks={flac.id: 2.5}))
    entries = [QueueEntry(track, id=index) for index, track in enumerate(library.tracks, 1)]
    store.save_entries(entries, library)
    path.unlink()
    (track,) = (library := scan()).tracks
    assert track.id != flac.id
    assert store.load_state().bookmarks == {track.id: 2.5}
    assert [entry.track for entry in store.load_entries(library)] == [track, track]


@pytest.fixture
def image(write, scan, music):
    """Scan a three-track CUE image. Returns the tracks' samples and ids."""
    parts = [make_song("bells", seed, 4) for seed in range(3)]
    write("image.flac", np.concatenate(parts))
    write_cue_sheet(music, [0, 4, 8])
    return parts, [track.id for track in scan().tracks]


def test_a_corrected_cue_index_keeps_ids(image, scan, music):
    for starts in [0, 5, 8], [0, 2, 6], [0, 4, 8]:
        write_cue_sheet(music, starts)
        tracks = scan().tracks
        assert [track.start for track in tracks] == starts
        assert [track.id for track in tracks] == image[1]


@pytest.mark.parametrize("is_tagged", [True, False])
def test_a_split_image_keeps_ids(image, write, scan, music, is_tagged):
    for name in "image.flac", "image.cue":
        (music / name).unlink()
    for number, samples in enumerate(image[0], 1):
        tags = TAGS | {"title": f"Part {number}", "track": number}
        write(f"split-{number}.mp3", samples, **tags if is_tagged else {})
    assert [track.id for track in scan().tracks] == image[1]


@pytest.mark.parametrize("reference", ["mark", "answer"])
def test_a_partial_copy_that_user_data_names_keeps_its_id(write, scan, home, reference):
    path = write("01.mp3", make_song("beat", 1, 12))
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2])
    (partial,) = scan().tracks
    if reference == "mark":
        Services(home).library.set_mark(Mark.FAVOURITE, [partial], True)
    else:
        answer = make_answer([partial.id, "b", "c"])
        Services(home).taste_registry.get_current().add_records(TasteData((answer,)))
    path.write_bytes(content)
    assert list(scan().by_id) == [partial.id]


def test_filling_a_hole_between_two_samples_changes_the_fingerprint(write):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 60 * RATE).astype(np.float32)
    path = write("01.flac", noise, **TAGS)
    content = path.read_bytes()

    def read_fingerprint():
        return identify_file(str(path.parent), path.name)[0].audio.fingerprint

    complete_fingerprint = read_fingerprint()
    with path.open("wb") as file:
        file.write(content[: len(content) // 2 - 32768])
        file.seek(len(content) // 2 + 32768)
        file.write(content[file.tell() :])
    assert read_fingerprint() != complete_fingerprint
    path.write_bytes(content)
    assert read_fingerprint() == complete_fingerprint


def test_deleting_the_cache_changes_no_id_or_date(write, scan, home):
    scan_single_file(scan, path := write("01.mp3", **TAGS))
    path.unlink()
    write("01.flac", **TAGS)
    write("02.flac", OTHER_SONG)
    before, registry = scan().tracks, (home.data / "tracks.jsonl").read_bytes()
    shutil.rmtree(home.cache)
    assert scan().tracks == before
    assert (home.data / "tracks.jsonl").read_bytes() == registry


def test_browsing_and_an_idle_scan_do_not_read_the_registry(write, scan, home):
    write("01.flac")
    before = scan().tracks
    (home.data / "tracks.jsonl").write_text('{"format": 99}')
    assert scan().tracks == before


def test_a_new_encoding_setting_rereads_tags_and_keeps_ids(write, scan, home):
    write("01.mp3", **TAGS)
    before = get_identities(scan())
    (home.config / "settings.toml").write_text('legacy_tag_encoding = "cp1251"')
    assert (get_identities(scan()), scan.read) == (before, ["01.mp3"])
    assert (get_identities(scan()), scan.read) == (before, [])


@pytest.fixture
def release_paths(tmp_path):
    install_release_data(tmp_path / "release")
    return AppPaths.from_directory(tmp_path / "release/home")


def test_added_dates_of_release_0_1_0_outlast_its_cache(release_paths, oddly, monkeypatch):
    catalogue = (release_paths.cache / "catalogue.json").read_bytes()
    monkeypatch.setenv("ODDLY_HOME", str(release_paths.data))
    oddly("folders")  # It does not need the catalogue.
    shutil.rmtree(release_paths.cache)
    scan_tags(services := Services(release_paths))
    old_paths = AppPaths.from_directory(release_paths.data.parent / "old")
    old_paths.cache.mkdir(parents=True)
    (old_paths.cache / "catalogue.json").write_bytes(catalogue)
    expected = get_identities(Services(old_paths).library.snapshot)
    actual = get_identities(services.library.snapshot)
    changed_path, *others = (path for path in expected if actual[path] != expected[path])
    assert not others
    assert changed_path.startswith("shared-id/")
    assert actual[changed_path][1] == expected[changed_path][1]


@pytest.mark.parametrize("has_cache", [True, False])
def test_a_shared_id_of_release_0_1_0_is_split_without_loss(release_paths, has_cache):
    original = release_paths.data.with_name("original")
    shutil.copytree(release_paths.data, original)
    tracks = Services(AppPaths.from_directory(original)).library.search_tracks("path:shared-id/")
    if not has_cache:
        shutil.rmtree(release_paths.cache)
    services = Services(release_paths)
    services.library.set_mark(Mark.NEVER, tracks, True)
    services.playlists.create_playlist("both", tracks)
    scan_tags(services, batch_size=1)
    split_tracks = services.library.search_tracks("path:shared-id/")
    split_ids = {track.id for track in split_tracks}
    assert {track.id for track in tracks} < split_ids
    assert split_ids <= services.mark_store.get_track_ids(Mark.NEVER)
    playlist_tracks = services.playlists.resolve_tracks(services.playlists.get_playlist("both"))
    assert [Path(t.path).name for t in playlist_tracks] == [Path(t.path).name for t in tracks]
    assert {track.id for track in playlist_tracks} == split_ids
