import pytest
from click.testing import CliRunner
from mutagen import id3

from oddly.core.services.container import Services
from oddly.core.settings import get_settings_path
from oddly.tui.commands import doctor, scan
from tests.audio_files import make_tone, read_track, write_audio

TONE = make_tone(440, 0.3)


def append_id3v1(path, title):
    with path.open("ab") as file:
        file.write(b"TAG" + title[:30].ljust(124, b"\0") + b"\xff")
    return path


def write_raw_title(directory, container, title):
    """Write a file whose title is the bytes `title`, declared as Latin-1."""
    if container == "id3v1":
        return append_id3v1(write_audio(directory / "a.mp3", TONE), title)
    if container == "riff":
        placeholder = "@" * len(title)
        path = write_audio(directory / "a.wav", TONE, metadata={"title": placeholder})
        path.write_bytes(path.read_bytes().replace(placeholder.encode(), title, 1))
        return path
    tag = id3.ID3(path := write_audio(directory / "a.mp3", TONE))
    tag.add(id3.TIT2(encoding=0, text=title.decode("latin-1")))
    tag.save(v2_version=3)
    return path


@pytest.mark.parametrize("container", ["id3v1", "id3v2", "riff"])
@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Größe der Nacht", "utf-8"),
        ("Größe der Nacht", "cp1252"),
        ("Don’t Go", "cp1252"),
        ("Mylène", "cp1252"),
    ],
)
def test_utf8_and_western_text_need_no_setting(tmp_path, container, title, encoding):
    track = read_track(write_raw_title(tmp_path, container, title.encode(encoding)))
    assert (track.title, track.has_legacy_text) == (title, False)


@pytest.mark.parametrize("container", ["id3v1", "id3v2", "riff"])
@pytest.mark.parametrize(
    ("title", "encoding"), [("Дорога домой", "cp1251"), ("Miłość", "cp1250"), ("表のソラ", "cp932")]
)
def test_another_code_page_is_flagged_until_it_is_set(tmp_path, container, title, encoding):
    path = write_raw_title(tmp_path, container, title.encode(encoding))
    assert read_track(path).has_legacy_text
    track = read_track(path, legacy_encoding=encoding)
    assert (track.title, track.has_legacy_text) == (title, False)


def test_utf8_is_recognised_despite_the_setting_and_a_split_character(tmp_path):
    path = write_raw_title(tmp_path, "id3v1", ("a" + "д" * 20).encode())
    assert read_track(path, legacy_encoding="cp1251").title == "a" + "д" * 14


def test_a_unicode_frame_is_unaffected_and_hides_id3v1(tmp_path):
    path = append_id3v1(write_audio(tmp_path / "a.mp3", TONE, title="Björk"), b"\xc4\xee\xf0\xee")
    assert not read_track(path).has_legacy_text
    assert read_track(path, legacy_encoding="cp1251").title == "Björk"


def test_scan_and_doctor_name_the_setting_until_it_is_set(home, music, tmp_path):
    raw_title = "Дорога домой".encode("cp1251")
    write_raw_title(music, "id3v2", raw_title)
    outside_path = write_raw_title(tmp_path / "outside", "id3v1", raw_title)

    def run_commands():
        commands = (scan.command, ["--tags-only", str(music)]), (doctor.command, [])
        return ["legacy_tag_encoding" in CliRunner().invoke(*call).output for call in commands]

    assert run_commands() == [True, True]
    home.config.mkdir(exist_ok=True)
    get_settings_path(home).write_text('legacy_tag_encoding = "cp1251"')
    assert run_commands() == [False, False]
    library = Services(home).library
    tracks = library.snapshot.tracks + library.find_playable_tracks(str(outside_path))
    assert [track.title for track in tracks] == ["Дорога домой"] * 2


def test_utf8_is_recognised_in_a_terminated_field_with_a_split_character(tmp_path):
    path = write_raw_title(tmp_path, "id3v1", "Дорога домой через поля".encode()[:29])
    assert read_track(path).title == "Дорога домой че"
