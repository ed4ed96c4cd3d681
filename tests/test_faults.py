import subprocess

from tests.crash_recovery import (
    PLAYLIST_NAME,
    check_killed_migrations,
    check_killed_writers,
    read_stored_edits,
    start_writer,
)
from tests.driving import ODDLY_COMMAND


def test_kills_lose_no_acknowledged_edit(scanned):
    assert check_killed_writers(scanned.paths, kill_count=6, seed=1) >= 4


def test_a_killed_migration_loses_nothing(tmp_path):
    assert check_killed_migrations(tmp_path, stride=5) >= 6


def test_concurrent_writers_and_a_scan_lose_no_update(scanned):
    scanned.playlists.create_playlist(PLAYLIST_NAME)
    (scanned.paths.cache / "catalogue.json").touch()
    with subprocess.Popen([*ODDLY_COMMAND, "scan"], stdout=subprocess.DEVNULL) as scan:
        writers = [start_writer(name, round_count=6) for name in "abc"]
        printed = {line for writer in writers for line in writer.communicate()[0].splitlines(True)}
    assert scan.returncode == 0
    assert len(printed) == 3 * 6 * 4
    assert read_stored_edits(scanned.paths) == printed


def test_an_unwritable_data_directory_gives_a_one_line_error(scanned, oddly):
    oddly("playlist", "create", "Mine", "drone")
    # Permissions do not restrict root, but a directory at the temporary file's path does.
    (scanned.paths.data / ".playlists.json.backup.draft").mkdir()
    message = oddly("playlist", "add", "Mine", "beat", status=1).stderr
    assert message.startswith("oddly: cannot write") and message.count("\n") == 1
    assert len(oddly("playlist", "show", "Mine").stdout.splitlines()) == 6
