import json
import os
import shutil

import numpy as np
import pytest

from tests.audio_files import make_song, write_audio


def list_imported_modules(oddly, *arguments):
    result = oddly(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    return {line.split()[-1] for line in result.stderr.splitlines()}


def test_a_scan_reports_bad_files_once_and_changes_no_distance(oddly, scanned, tmp_path):
    before = json.loads(oddly("similar", '"beat 1"', "--json").stdout)
    bad = tmp_path / "bad"
    write_audio(bad / "silent.flac", np.zeros(10 * 22050), 22050)
    write_audio(bad / "blip.flac", make_song("beat", 99, 1.0), 22050)
    (bad / "empty.mp3").touch()
    (bad / "noise.ogg").write_bytes(np.random.default_rng(0).bytes(9000))
    reasons = {
        os.path.basename(problem["path"]): problem["reason"]
        for problem in json.loads(oddly("scan", bad, "--json").stdout)["problems"]
    }
    assert set(reasons) == {"silent.flac", "empty.mp3", "noise.ogg"}
    assert "silent" in reasons["silent.flac"]
    rescan = json.loads(oddly("scan", "--json").stdout)
    assert (rescan["tracks"], rescan["read"], rescan["problems"]) == (20, 0, [])
    assert json.loads(oddly("similar", '"beat 1"', "--json").stdout) == before
    assert "silent" in oddly("similar", bad / "silent.flac", status=1).stderr
    assert "too short" in oddly("similar", bad / "blip.flac", status=1).stderr


def test_a_moved_file_is_not_analysed_again(oddly, tmp_path):
    path = write_audio(tmp_path / "music/a.flac", make_song("beat", 1), 22050)
    content = path.read_bytes()
    assert json.loads(oddly("scan", path.parent, "--json").stdout)["analysed"] == 1
    path = path.rename(path.with_name("caf\udce9\n.flac"))
    assert json.loads(oddly("scan", "--json").stdout)["analysed"] == 0
    assert oddly("list", "-0").stdout == f"{path}\0"
    assert json.loads(oddly("list", "--json").stdout)[0]["path"] == str(path)
    assert path.read_bytes() == content


def test_list_takes_a_query_in_shell_words(oddly, scanned, songs):
    output = oddly("list", "artist:Droner 2", "-genre:bells", "year:2001..2003").stdout
    assert output == f"{songs}/drone/2.flac\n"


def test_similar_and_vectors_measure_alike(oddly, scanned, songs, tmp_path):
    oddly(
        "taste",
        "answer",
        *(songs / name for name in ("beat/1.flac", "bells/1.flac", "beat/2.flac")),
    )
    neighbours = json.loads(oddly("similar", songs / "bells/2.flac", "-n", "17", "--json").stdout)
    assert [track["album"] for track in neighbours[:3]] == ["Bells"] * 3
    oddly("vectors", tmp_path / "v.npz")
    with np.load(tmp_path / "v.npz") as saved:
        vectors = dict(zip(saved["paths"], saved["vectors"], strict=True))
    seed = vectors[f"{songs}/bells/2.flac"]
    distances = [np.linalg.norm(vectors[track["path"]] - seed) for track in neighbours]
    assert [track["distance"] for track in neighbours] == pytest.approx(sorted(distances), abs=1e-4)


def test_the_users_data_outlives_the_caches(oddly, scanned, home):
    oddly("playlist", "create", "Mine", "drone limit:2")
    oddly("mark", "favourite", '"beat 3"')
    oddly("mark", "never", '"beat 4"')
    oddly("taste", "answer", '"beat 1"', '"bells 1"', '"beat 2"')
    commands = [
        ("playlist", "show", "Mine"),
        ("list", "is:favourite OR is:never"),
        ("taste", "answers"),
    ]
    before = [oddly(*command).stdout for command in commands]
    assert all(before)
    for file in home.cache.rglob("*.*"):
        if file.is_file():
            file.write_bytes(file.read_bytes()[:50])
    oddly("scan")
    assert [oddly(*command).stdout for command in commands] == before
    shutil.rmtree(home.cache)
    oddly("scan")
    assert [oddly(*command).stdout for command in commands] == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["scan", "/no/such\nfolder"], "is not a folder"),
        (["similar", "no such song"], "no track matches"),
        (["list", "year:soon"], "'year:' takes"),
        (["list", "yaer:1999"], "did you mean 'year:'"),
        (["vectors", "song.flac"], "must end in .npz"),
        (["playlist", "show", "x"], "no playlist called 'x'"),
        (["ctl", "next"], "not running"),
        ([], "needs a terminal"),
    ],
)
def test_an_error_is_one_line(oddly, scanned, arguments, message):
    result = oddly(*arguments, status=1)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert message in result.stderr


def test_an_ambiguous_track_lists_the_candidates(oddly, scanned):
    assert oddly("similar", "drone", status=1).stderr.count("/drone/") == 6


def test_without_libvlc_doctor_says_what_to_do_and_the_rest_works(oddly, scanned):
    options = {"env": os.environ | {"PYTHON_VLC_LIB_PATH": "/no/libvlc.so"}}
    assert "Install VLC" in oddly("doctor", status=1, **options).stdout
    assert len(oddly("mix", '"beat 1"', "-n", "5", **options).stdout.splitlines()) == 5


def test_shell_completion_knows_the_commands(oddly):
    variables = {
        "_ODDLY_COMPLETE": "bash_complete",
        "COMP_WORDS": "oddly ctl vo",
        "COMP_CWORD": "2",
    }
    assert oddly(env=os.environ | variables).stdout == "plain,volume\n"


@pytest.mark.parametrize("command", [["similar"], ["mix"]])
def test_selecting_tracks_loads_no_decoder(oddly, scanned, command):
    modules = list_imported_modules(oddly, *command, '"beat 1"')
    assert "numpy" in modules and modules.isdisjoint({"av", "scipy", "textual", "vlc"})


def test_a_locale_that_cannot_hold_a_name_is_named_as_the_cause(oddly, tmp_path):
    oddly("scan", write_audio(tmp_path / "music/Jóga.flac", make_song("beat", 1), 22050).parent)
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "use a UTF-8 locale" in oddly("list", env=ascii_only, status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "file_name"),
    [
        (["playlist", "export", "Mine"], "a.m3u8"),
        (["mix", '"beat 1"', "-n", "2", "-o"], "a.m3u8"),
        (["vectors"], "a.npz"),
    ],
)
def test_a_command_replaces_only_its_own_output(oddly, scanned, tmp_path, arguments, file_name):
    scanned.playlists.create_playlist("Mine", query="bells")
    (path := tmp_path / file_name).write_bytes(b"by hand")
    assert "--force" in oddly(*arguments, path, status=1).stderr
    assert path.read_bytes() == b"by hand"
    oddly(*arguments, path, "--force")
    assert path.read_bytes() != b"by hand"
    oddly(*arguments, path)


def test_training_refuses_a_foreign_file_before_it_starts(oddly, tmp_path):
    (path := tmp_path / "a.npz").write_bytes(b"by hand")
    assert "--force" in oddly("model", "train", tmp_path, "-o", path, status=1).stderr


@pytest.mark.parametrize("arguments", [["--help"], ["ctl", "--help"]])
def test_help_and_remote_control_load_no_services(oddly, arguments):
    modules = list_imported_modules(oddly, *arguments)
    assert "click" in modules and modules.isdisjoint({"numpy", "textual", "oddly.core.services"})
