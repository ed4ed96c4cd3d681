import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddly.core.errors import OddlyError
from oddly.core.library.cue import MAX_CUE_TRACKS, parse_cue, read_cue_sheet
from oddly.core.library.text_files import MAX_SIDECAR_BYTES

SHEET = """REM GENRE Chanson
REM DATE 1961
PERFORMER "Édith Piaf"
TITLE "Récital à l'Olympia"
FILE "C:\\rips\\Récital.wav" WAVE
  TRACK 01 AUDIO
    TITLE "Les Mots d'amour"
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    TITLE "La Vie en rose (très célèbre)"
    PERFORMER "Théo"
    INDEX 00 00:00:70
    INDEX 01 00:01:15
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_a_cue_sheet_appears_as_tracks(put, scan, music, encoding):
    put("Récital.flac", seconds=3)
    assert len(scan().tracks) == 1
    (music / "rip.cue").write_bytes(SHEET.replace("\n", "\r\n").encode(encoding))
    library = scan()
    assert [(t.title, t.artist, t.start, t.end, t.duration) for t in library.tracks] == [
        ("Les Mots d'amour", "Édith Piaf", 0, 1.2, 1.2),
        ("La Vie en rose (très célèbre)", "Théo", 1.2, None, 1.8),
    ]
    assert {(t.album, t.year, t.genre) for t in library.tracks} == {
        ("Récital à l'Olympia", 1961, "Chanson")
    }


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["Кино", "Группа крови", "Закрой за мной дверь, я ухожу"]),
        ("cp932", ["宇多田ヒカル", "初恋", "あなたの誓い"]),
        ("cp1250", ["Kult", "Żółta łódź", "Śpiew o świcie"]),
        ("cp1253", ["Νίκος", "Θάλασσα", "Νύχτα"]),
        ("cp1254", ["Barış Manço", "Dağlar", "Gülpembe"]),
        ("cp932", ["Band", "①夜～", "さくら"]),
        ("cp936", ["周杰伦", "叶惠美", "晴天"]),
        ("cp949", ["아이유", "똠방각하", "사랑"]),
        ("cp950", ["張學友", "吻別", "情網"]),
        ("utf-16", ["Кино", "Größe", "初恋"]),
        ("cp1252", ["Motörhead", "Bomber", "Stone Dead Forever"]),
    ],
)
def test_cue_sheets_in_other_code_pages(put, scan, music, encoding, names):
    put("a.flac", seconds=2)
    lines = [f'PERFORMER "{names[0]}"', 'FILE "a.flac" WAVE']
    for number, title in enumerate(names[1:]):
        lines += [f"TRACK 0{number + 1} AUDIO", f'TITLE "{title}"', f"INDEX 01 00:0{number}:00"]
    (music / "a.cue").write_bytes("\r\n".join(lines).encode(encoding))
    tracks = scan().tracks
    assert [tracks[0].artist, *(track.title for track in tracks)] == names


@given(st.lists(st.sampled_from(SHEET.splitlines()) | st.text(max_size=12)))
def test_any_cue_sheet_gives_tracks_in_ascending_order(lines):
    starts = [track.start for track in parse_cue("\n".join(lines)).get_tracks("récital")]
    assert starts == sorted(set(starts))


def test_a_sheet_with_one_file_per_track_supplies_tags(put, scan, music):
    lines = ['PERFORMER "Ann"']
    for number, title in enumerate(["One", "Two"], 1):
        put(f"{number}.wav")
        lines += [f'FILE "{number}.wav" WAVE', f"TRACK {number} AUDIO", f"TITLE {title}"]
        lines += ["INDEX 01 00:00:00"]
    (music / "album.cue").write_text("\n".join(lines))
    assert [(t.label, t.start) for t in scan().tracks] == [("Ann – One", None), ("Ann – Two", None)]


def make_sheet(*starts, file_line='FILE "a.flac" WAVE', index="01"):
    tracks = (f"TRACK {n:02} AUDIO\nINDEX {index} {start}" for n, start in enumerate(starts, 1))
    return "\n".join([file_line, *tracks])


@pytest.mark.parametrize(
    ("first_start", "expected"),
    [("00:02:00", [(1, 2, 6), (2, 6, None)]), ("00:05:00", [(0, 0, 5), (1, 5, 6), (2, 6, None)])],
)
def test_a_long_pregap_is_a_hidden_track(put, scan, music, first_start, expected):
    put("01 - a.flac", seconds=7)
    (music / "01 - a.cue").write_text(make_sheet(first_start, "00:06:00"))
    library = scan()
    assert [(t.track_number, t.start, t.end) for t in library.tracks] == expected
    assert len(library.albums) == 1


@pytest.mark.parametrize(
    ("name", "sheet"),
    [
        ("CDImage.cue", make_sheet("00:00:00", "00:01:00", file_line="")),
        ("CDImage.flac.cue", make_sheet("00:00", "00:01", index="00")),
        ("rip.cue", make_sheet("00:00:00", "00:01:00", file_line="FILE Range.wav WAVE")),
        ("CDImage.cue", "track 1 audio\rtrack 2 audio\rindex 1 0:1:0\rREM TRACK 3 AUDIO\r\x1a"),
        ("CDImage.cue", make_sheet("0:0:0", "0:1:0") + "\nTRACK 03 MODE1/2352\nINDEX 01 0:1:50"),
    ],
)
def test_a_sheet_without_optional_lines_gives_an_album(put, scan, music, name, sheet):
    put("Dub Nights/CDImage.flac", seconds=2)
    (music / "Dub Nights" / name).write_text(sheet)
    assert [(t.album, t.title, t.duration) for t in scan().tracks] == [
        ("Dub Nights", "Track 1", 1),
        ("Dub Nights", "Track 2", 1),
    ]


def test_disc_images_with_one_title_play_in_order(put, scan, music):
    for disc in 1, 2:
        put(f"X CD{disc}.flac", seconds=2)
        sheet = make_sheet("0:0:0", "0:1:0", file_line=f'TITLE X\nFILE "X CD{disc}.wav" WAVE')
        (music / f"X CD{disc}.cue").write_text(sheet)
    (album,) = scan().albums
    assert [(t.disc, t.track_number) for t in album] == [(1, 1), (1, 2), (2, 1), (2, 2)]


@pytest.mark.parametrize("is_embedded", [False, True])
def test_the_gains_of_a_sheet_override_those_of_its_file(put, scan, music, is_embedded):
    sheet = "REM REPLAYGAIN_ALBUM_GAIN -7,50 dB\nREM REPLAYGAIN_ALBUM_PEAK 0.9\n"
    sheet += make_sheet("0:0:0", "0:1:0") + '\nREM REPLAYGAIN_TRACK_GAIN "-3.00 dB"'
    put("a.flac", seconds=2, metadata={"CUESHEET": sheet} if is_embedded else {}, rg_track_gain=-1)
    if not is_embedded:
        (music / "a.cue").write_text(sheet)
    gains = [(t.track_gain, t.album_gain, t.album_peak) for t in scan().tracks]
    assert gains == [(-1, -7.5, 0.9), (-3, -7.5, 0.9)]


@pytest.mark.parametrize(
    ("line", "count", "message"),
    [("A\n", MAX_SIDECAR_BYTES, "1 MB"), ("TRACK 1\n", MAX_CUE_TRACKS + 1, "999 tracks")],
)
def test_a_sheet_over_a_limit_is_refused(put, scan, music, line, count, message):
    put("a.flac", seconds=2)
    (music / "a.cue").write_text(make_sheet("0:0:0", "0:1:0") + "\n" + line * count)
    with pytest.raises(OddlyError, match=message):
        read_cue_sheet(music / "a.cue")
    assert len(scan().tracks) == 1
