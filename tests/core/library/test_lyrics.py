import pytest
from mutagen import id3

from oddly.core.errors import OddlyError
from oddly.core.library.lyrics import MAX_LYRIC_LINES, parse_lyrics, read_lyrics
from oddly.core.library.text_files import MAX_SIDECAR_BYTES
from tests.audio_files import read_track


def test_an_lrc_file_beats_embedded_lyrics_unless_it_is_empty(put, music):
    track = read_track(put("1.mp3", lyrics="One\n[Chorus]"))
    (music / "1.lrc").write_text("[ar:X]\n")
    assert read_lyrics(track) == [(None, "One"), (None, "[Chorus]")]
    (music / "1.lrc").write_text("[ar:X]\n[offset:500]\n[00:02.50][01:00]Again\n[00:10]\x1bOnce")
    assert read_lyrics(track) == [(2, "Again"), (9.5, "Once"), (59.5, "Again")]


@pytest.mark.parametrize("name", ["lyrics", "UNSYNCEDLYRICS", "UNSYNCED LYRICS", "lyrics-eng"])
@pytest.mark.parametrize("suffix", [".mp3", ".flac", ".opus", ".mka", ".wv", ".wma"])
def test_embedded_lyrics_are_found_under_any_name(put, suffix, name):
    track = read_track(put(f"a{suffix}", metadata={name: "Größe\r\nTwo"}))
    assert read_lyrics(track) == [(None, "Größe"), (None, "Two")]


@pytest.mark.parametrize(
    "entries",
    [[("Hello", 1000), ("Again", 61_500)], [("Hel", 1000), ("lo", 1200), ("\nAgain", 61_500)]],
)
def test_synchronised_id3_lyrics_are_read_as_lines(put, entries):
    tag = id3.ID3(path := put("a.mp3", lyrics="Untimed"))
    tag.add(id3.SYLT(encoding=3, lang="eng", format=2, type=1, text=entries))
    tag.save()
    assert read_lyrics(read_track(path)) == [(1, "Hello"), (61.5, "Again")]


@pytest.mark.parametrize("encoding", [None, "cp1251"])
def test_lyrics_in_a_code_page_are_decoded(put, encoding):
    tag = id3.ID3(path := put("a.mp3"))
    tag.add(id3.USLT(encoding=0, text="Дорога домой".encode("cp1251").decode("latin-1")))
    tag.save()
    assert read_lyrics(read_track(path), encoding) == [(None, "Дорога домой")]


@pytest.mark.parametrize(
    ("text", "start_seconds"),
    [
        ("[00:07,50]One two", 7.5),
        ("[00:07:50]One two", 7.5),
        ("[0:7.500] One two", 7.5),
        ("[01:02:03.50]One two", 3723.5),
        ("[00:07.50]<00:07.50> One <00:08,00> two <00:09.00>", 7.5),
        ("[00:07.50]One [00:08.00]two[00:09.00]", 7.5),
        ("[00:07.50]<0,300>One <300,200>two", 7.5),
        ("[00:07.50]F: One two", 7.5),
        ("[00:07.50]v1:One two\n[bg:three]", 7.5),
        ("[ti:A [live]][offset: -500][00:07.00]One two", 7.5),
        ("[la:en]\n[re:editor]\n\nOne two", None),
    ],
)
def test_lrc_extensions_are_not_shown(text, start_seconds):
    assert parse_lyrics(text) == [(start_seconds, "One two")]


def test_a_section_label_is_not_a_header():
    assert parse_lyrics("[Chorus: Ann]") == [(None, "[Chorus: Ann]")]


def test_long_lyrics_are_cut_and_a_file_over_the_limit_is_refused(put, music):
    track = read_track(put("a.flac"))
    (music / "a.lrc").write_text("a\n" * (MAX_SIDECAR_BYTES // 2))
    assert len(read_lyrics(track)) == MAX_LYRIC_LINES
    (music / "a.lrc").write_text("a\n" * MAX_SIDECAR_BYTES)
    with pytest.raises(OddlyError, match="limit of 1 MB"):
        read_lyrics(track)
