import os
import shutil
import tempfile

import mediafile
import pytest

from oddly.core.errors import OddlyError
from oddly.core.services.container import Services

UNUSUAL_NAMES = [
    "caf\udce9",
    "cafe\u0301",
    "100%41 #1?",
    'a:b "c"',
    "two\nlines",
    "東京🎵",
    "-x",
    "a\\b",
]


def list_paths(library):
    return sorted(track.relative_path for track in library.tracks)


def test_only_changed_files_are_read_again(put, scan, music):
    put("a.flac")
    retagged = put("b.flac", title="Old")
    (music / "corrupt.mp3").write_text("not audio")
    scan()
    assert len(scan.read) == 3
    status = retagged.stat()
    tags = mediafile.MediaFile(retagged)
    tags.title = "New"
    tags.save()
    os.utime(retagged, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert {track.title for track in scan().tracks} == {"a", "New"}
    assert scan.read == ["b.flac"]


def test_unreadable_files_are_listed_with_reasons(put, scan, music, home):
    put("good.flac")
    (music / "empty.mp3").touch()
    (music / "text.flac").write_text("not audio")
    assert list_paths(scan()) == ["good.flac"]
    problems = Services(home).library.get_problems()
    assert problems[str(music / "empty.mp3")] == "the file is empty"
    assert set(problems) == {str(music / "empty.mp3"), str(music / "text.flac")}


def test_a_moved_file_keeps_its_id_and_date(put, scan, music):
    path = put("old/a.flac")
    os.utime(path, (1e9, 1e9))
    (before,) = scan().tracks
    (music / "new").mkdir()
    path.rename(music / "new/b.flac")
    (after,) = scan().tracks
    assert (after.id, after.added, after.relative_path) == (before.id, 10**9, "new/b.flac")


def test_a_deleted_file_leaves_the_library(put, scan):
    put("album/a.flac")
    put("album/b.flac").unlink()
    deleted = put("album/c.flac")
    scan()
    deleted.unlink()
    assert list_paths(scan()) == ["album/a.flac"]


@pytest.mark.parametrize("mount", ["", "usb"])
@pytest.mark.parametrize("remainder", ["nothing", "an empty directory", "a dangling link"])
def test_an_unmounted_drive_deletes_nothing(put, scan, music, tmp_path, mount, remainder):
    if mount and remainder == "nothing":
        remainder = "an empty directory"  # Inside a library, a missing directory was deleted.
    put("usb/album/a.flac")
    put("local/b.flac")
    before = scan().tracks
    mount_point = music / mount
    mount_point.rename(tmp_path / "unmounted")
    if remainder == "an empty directory":
        mount_point.mkdir()
    elif remainder == "a dangling link":
        mount_point.symlink_to(tmp_path / "nowhere")
    availability = {track.relative_path: track.available for track in scan().tracks}
    assert availability == {"usb/album/a.flac": False, "local/b.flac": bool(mount)}
    if remainder != "nothing":
        mount_point.unlink() if mount_point.is_symlink() else mount_point.rmdir()
    (tmp_path / "unmounted").rename(mount_point)
    assert scan().tracks == before
    assert scan.read == []


def test_links_pipes_and_ignored_names_add_no_tracks(put, scan, music):
    put("real/a.flac")
    put("...And Justice/LOUD.MP3")
    shutil.copy(music / "real/a.flac", music / "real/._a.flac")
    (music / "a link").symlink_to("real")
    (music / "a.flac").symlink_to("real/a.flac")
    (music / "real/loop").symlink_to("..")
    (music / "self.mp3").symlink_to("self.mp3")
    (music / "dangling.mp3").symlink_to("nowhere")
    os.mkfifo(music / "x.mp3")
    assert list_paths(scan()) == ["...And Justice/LOUD.MP3", "real/a.flac"]


def test_an_album_linked_from_outside_is_found(put, scan, music):
    put("../outside/a.flac")
    (music / "linked").symlink_to("../outside")
    assert list_paths(scan()) == ["linked/a.flac"]


@pytest.mark.parametrize("name", UNUSUAL_NAMES)
def test_unusual_names_survive_storage(put, scan, name):
    path = put(f"{name}/{name}.mp3")
    scan()
    library = scan()
    (track,) = library.tracks
    assert (track.path, scan.read) == (str(path), [])
    assert track.title.isprintable()
    assert library.resolve_track(str(path)) == track


def test_nested_roots_hold_each_track_once(put, scan, music, home):
    put("inner/a.flac")
    root_store = Services(home).root_store
    root_store.add_roots([music / "inner"])
    assert list_paths(scan()) == ["inner/a.flac"]
    root_store.add_roots([music.parent])
    assert root_store.get_roots() == [music.parent]
    assert list_paths(scan()) == ["music/inner/a.flac"]


def test_removing_a_root_keeps_the_files(put, scan, music, home):
    path = put("a.flac")
    scan()
    Services(home).library.remove_root(music)
    assert Services(home).library.snapshot.tracks == []
    assert path.exists()
    with pytest.raises(OddlyError, match="not one of the library's folders"):
        Services(home).library.remove_root(music)


@pytest.mark.parametrize("content", [b"", b'{"format": 1, "tables": {"albums": {"1": {"x": 1}}}}'])
def test_a_corrupt_catalogue_is_rebuilt(put, scan, home, content):
    put("a.flac")
    before = scan().tracks
    (home.cache / "catalogue.json").write_bytes(content)
    assert scan().tracks == before


def test_a_directory_that_cannot_be_read_is_a_problem_until_it_can(
    put, scan, music, home, tmp_path
):
    put("a.flac")
    scan()
    music.rename(tmp_path / "unmounted")
    scan()
    assert Services(home).library.get_problems() == {f"{music}/": "No such file or directory"}
    (tmp_path / "unmounted").rename(music)
    scan()
    assert Services(home).library.get_problems() == {}


def test_a_drive_whose_mount_point_disappears_deletes_nothing(put, scan, music, home):
    if not os.path.ismount("/dev/shm"):
        pytest.skip("needs a second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as drive:
        shutil.copy(put("a.flac"), drive)
        (music / "usb").symlink_to(drive)
        scan()
        (music / "usb").unlink()
    assert {t.relative_path: t.available for t in scan().tracks} == {
        "a.flac": True,
        "usb/a.flac": False,
    }
    assert Services(home).library.forget_unavailable() == 1
    assert list_paths(scan()) == ["a.flac"]


def test_files_moved_out_of_a_root_do_not_become_unavailable(put, scan, music, home, tmp_path):
    path = put("../inbox/a.flac")
    Services(home).root_store.add_roots([tmp_path / "inbox"])
    scan()
    path.rename(music / "b.flac")
    assert list_paths(scan()) == ["b.flac"]
