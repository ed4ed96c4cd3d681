import struct

import mutagen
import pytest
from mutagen import apev2, id3

from oddly.core.library.tags.values import MAX_TAG_LENGTH, normalise_key, parse_date, parse_position
from tests.audio_files import decode_audio, make_tone, prepend_id3, read_track, write_audio

TONE = make_tone(440, 0.3)
TAGGED_SUFFIXES = [".mp3", ".flac", ".ogg", ".opus", ".m4a", ".wma", ".wv", ".wav", ".aiff"]


@pytest.mark.parametrize("suffix", TAGGED_SUFFIXES)
def test_every_field_is_read_in_every_dialect(tmp_path, suffix):
    expected = {"title": "Größe", "artist": "Ann", "album": "X", "year": 2015, "disc": 2}
    expected |= {"artist_sort": "Ann, A", "composer_sort": "Cat, C", "original_year": 1971}
    tags = {"albumartist": "Bo", "albumartist_sort": "Bo, B", "composers": ["Cat"], "track": 3}
    tags |= {"genres": ["Dub"], "bpm": 120, "initial_key": "8A"}
    track = read_track(write_audio(tmp_path / f"a{suffix}", TONE, **expected, **tags))
    expected |= {"album_artist": "Bo", "album_artist_sort": "Bo, B", "composer": "Cat"}
    expected |= {"track_number": 3, "genre": "Dub", "tagged_bpm": 120, "tagged_key": "Am"}
    assert {name: getattr(track, name) for name in expected} == expected


@pytest.mark.parametrize(
    "suffix", [".mka", ".webm", ".caf", ".au", ".tta", ".wav", ".asf", ".mp4", ".aac", ".mp3"]
)
def test_tags_written_by_ffmpeg_are_read(tmp_path, suffix):
    metadata = {"title": "Größe", "artist": "Ann", "album": "X", "track": "3", "genre": "Dub"}
    options = {"write_apetag": "1"} if suffix == ".aac" else None
    path = write_audio(tmp_path / f"a{suffix}", TONE, metadata=metadata, options=options)
    track = read_track(path)
    actual = track.title, track.artist, track.album, str(track.track_number), track.genre
    assert actual == tuple(metadata.values())


@pytest.mark.parametrize(
    ("suffix", "codec", "bitrate"), [(".mp3", "mp3", 64), (".wav", "pcm_s16le", 706)]
)
def test_stream_properties_are_read(tmp_path, suffix, codec, bitrate):
    track = read_track(write_audio(tmp_path / f"a{suffix}", make_tone(440, 2)))
    assert (track.codec, track.bitrate, track.samplerate) == (codec, bitrate, 44100)


@pytest.mark.parametrize(
    ("suffix", "names"),
    [
        (".flac", "ALBUMARTIST ARTIST GENRE COMPOSER"),
        (".ogg", "album_artist artist genre composer"),
        (".wv", "AlbumArtist Artist Genre Composer"),
        (".m4a", "aART ©ART ©gen ©wrt"),
        (".wma", "WM/AlbumArtist Author WM/Genre WM/Composer"),
        (".mp3", "TPE2 TPE1 TCON TCOM"),
        (".aiff", "TPE2 TPE1 TCON TCOM"),
    ],
)
def test_all_values_of_a_tag_are_kept(tmp_path, suffix, names):
    file = mutagen.File(path := write_audio(tmp_path / f"a{suffix}", TONE, title="T"))
    for name in names.split():
        is_id3 = name in id3.Frames
        file[name] = id3.Frames[name](encoding=3, text=["Ann", "Bo"]) if is_id3 else ["Ann", "Bo"]
    file.save()
    track = read_track(path)
    assert {track.album_artist, track.artist, track.genre, track.composer} == {"Ann; Bo"}


def test_matroska_names_with_a_language_are_read(tmp_path):
    metadata = {"TITLE-eng": "Song", "ARTIST-eng": "Ann", "ARTIST-ger": "Anna"}
    metadata |= {"DATE_RELEASED": "1999-03-04", "PART_NUMBER": "7"}
    track = read_track(write_audio(tmp_path / "a.mka", TONE, metadata=metadata))
    assert (track.title, track.artist, track.year, track.track_number) == ("Song", "Ann", 1999, 7)


def make_element(element_id, *contents):
    content = b"".join(contents)
    return bytes.fromhex(element_id) + (1 << 56 | len(content)).to_bytes(8) + content


def make_matroska_tag(level, *pairs):
    simple_tags = (
        make_element("67C8", make_element("45A3", name), make_element("4487", value))
        for name, value in pairs
    )
    targets = make_element("63C0", make_element("68CA", bytes([level])))
    return make_element("7373", targets, *simple_tags)


def test_matroska_target_levels_and_repeated_values_are_read(tmp_path):
    path = write_audio(tmp_path / "a.mka", TONE, options={"live": "1"})
    tags = make_element(
        "1254C367",
        make_matroska_tag(30, (b"TITLE", b"Song"), (b"ARTIST", b"Cat"), (b"PART_NUMBER", b"7")),
        make_matroska_tag(50, (b"TITLE", b"X"), (b"ARTIST", b"Ann"), (b"ARTIST", b"Bo")),
    )
    cluster_id = bytes.fromhex("1F43B675")
    path.write_bytes(path.read_bytes().replace(cluster_id, tags + cluster_id, 1))
    track = read_track(path)
    actual = track.title, track.artist, track.album, track.album_artist, track.track_number
    assert actual == ("Song", "Cat", "X", "Ann; Bo", 7)


def test_a_nameless_txxx_frame_is_ignored(tmp_path):
    tag = id3.ID3(path := write_audio(tmp_path / "a.mp3", TONE, title="Song"))
    tag.add(id3.TXXX(encoding=3, desc="", text="x"))
    tag.save()
    assert read_track(path).title == "Song"


@pytest.mark.parametrize("name_length", [None, 0, 0xFFFF])
def test_a_nameless_or_malformed_mp4_atom_is_ignored(tmp_path, name_length):
    file = mutagen.File(path := write_audio(tmp_path / "a.m4a", TONE, title="Song"))
    file["----:com.apple.iTunes:"] = [b"x"]
    file.save()
    if name_length is not None:
        header = struct.pack(">I", name_length) + b"name"
        path.write_bytes(path.read_bytes().replace(b"\0\0\0\x0cname", header))
    assert read_track(path).title == "Song"


def test_a_tag_that_mutagen_refuses_is_read_by_ffmpeg(tmp_path):
    path = write_audio(tmp_path / "a.wv", TONE, title="Song", artist="Bjork")
    path.write_bytes(path.read_bytes().replace(b"Bjork", b"Bj\xf6rk"))
    with pytest.raises(apev2.error):
        apev2.APEv2(path)
    track = read_track(path)
    assert (track.title, track.artist) == ("Song", "Björk")


@pytest.mark.parametrize("padding", [0, 5000])
@pytest.mark.parametrize("suffix", [".wv", ".m4a", ".wma", ".mka", ".flac", ".caf"])
def test_a_container_behind_an_id3_tag_is_read_and_decoded(tmp_path, suffix, padding):
    path = write_audio(tmp_path / f"a{suffix}", make_tone(440, 1), metadata={"title": "Native"})
    expected, _ = decode_audio(path, 0.5)
    frames = id3.TIT2(encoding=3, text="Foreign"), id3.TALB(encoding=3, text="X")
    track = read_track(prepend_id3(path, *frames, padding=padding))
    assert (track.title, track.album) == ("Native", "X")
    assert (decode_audio(path, 0.5)[0] == expected).all()


def test_tags_become_single_printable_lines_of_limited_length(tmp_path):
    tags = {"title": "\x1b[31mRed\nline\u202e", "album": "x" * 1_000_000}
    track = read_track(write_audio(tmp_path / "a.flac", TONE, **tags))
    assert (track.title, track.album) == ("[31mRed line", "x" * MAX_TAG_LENGTH)


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("C", ["C", "C major", "Cmaj", "CM", "C-Dur", "8B", "08B", "1d"]),
        ("Am", ["Am", "a minor", "Amin", "a-Moll", "8A", "1m", "8A - Am"]),
        ("F#m", ["F#m", "G♭m", "F sharp minor", "11A", "4m", "4M"]),
        ("Bb", ["Bb", "A#", "bb", "B-flat major", "6B", "11d"]),
        ("Bm", ["bm", "10A"]),
        (None, ["", "o", "13A", "unknown", "Hm"]),
    ],
)
def test_keys_are_normalised(expected, spellings):
    assert set(map(normalise_key, spellings)) == {expected}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1971", 19710000),
        ("1971-11-08T07:00:00Z", 19711108),
        ("1971/11", 19711100),
        ("19711108", 19711108),
        ("08.11.1971", 19710000),
        ("1971-1974", 19710000),
        ("0000", 0),
    ],
)
def test_dates_are_parsed(text, expected):
    assert parse_date(text) == expected


def test_positions_are_parsed():
    assert list(map(parse_position, ["3/12", "B1", "none"])) == [(0, 3), (2, 1), (0, 0)]
