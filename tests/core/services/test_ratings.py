import mutagen
import pytest
from mutagen import id3, mp4

from oddly.core.errors import OddlyError
from oddly.core.library.query.parser import parse_query
from oddly.core.library.stars import parse_stars
from oddly.core.services.container import Services
from tests.audio_files import make_song, make_tone, read_track, write_audio
from tests.scanning import scan_tags

WINDOWS = "Windows Media Player 9 Series"


def write_tagged_file(path, samples, tags):
    """`tags` are ID3 frames in a list, or values by name."""
    file = mutagen.File(write_audio(path, samples))
    if file.tags is None:
        file.add_tags()
    if isinstance(tags, dict):
        file.update(tags)
    else:
        for frame in tags:
            file.tags.add(frame)
    file.save()
    return path


@pytest.mark.parametrize(
    ("suffix", "tags", "expected"),
    [
        ("mp3", [id3.POPM(WINDOWS, 1)], 1),
        ("mp3", [id3.POPM(WINDOWS, 196)], 4),
        ("mp3", [id3.POPM("MusicBee", 186)], 3.5),
        ("mp3", [id3.POPM("traktor@native-instruments.de", 51)], 1),
        ("mp3", [id3.POPM("a", 0), id3.POPM("b", 255)], 5),
        ("mp3", [id3.POPM("a", 0)], None),
        ("mp3", [id3.POPM("a", 255), id3.TXXX(desc="FMPS_Rating", text="0.3")], 1.5),
        ("flac", {"RATING": "80"}, 4),
        ("flac", {"RATING": "3"}, 3),
        ("flac", {"RATING": "255"}, None),
        ("flac", {"RATING": "good", "FMPS_RATING": "-1"}, None),
        ("flac", {"RATING:someone@example.org": "1.0"}, 5),
        ("m4a", {"rate": "60"}, 3),
        ("m4a", {"----:com.apple.iTunes:FMPS_Rating": mp4.MP4FreeForm(b"0.9")}, 4.5),
        ("m4a", {"rtng": [1]}, None),
        ("wma", {"WM/SharedUserRating": 75}, 4),
    ],
)
def test_rating_tags(tmp_path, suffix, tags, expected):
    path = write_tagged_file(tmp_path / f"a.{suffix}", make_tone(440, 0.5), tags)
    assert read_track(path).tagged_rating == expected


def test_a_tag_is_only_the_starting_value(home, tmp_path):
    path = write_tagged_file(tmp_path / "music/a.flac", make_song("drone", 1), {"RATING": "80"})
    contents = path.read_bytes()
    scan_tags(services := Services(home), roots=[path.parent])
    [track] = services.library.snapshot.tracks
    assert services.ratings.get_ratings_by_id() == {track.id: 4}
    for step_count, expected in (1, 4.5), (5, 5), (-9, 0.5), (-1, None):
        services.ratings.change_rating([track, track], step_count)
        assert services.ratings.get_rating(track) == expected
    assert Services(home).library.search_tracks("rating:0") == [track]
    assert path.read_bytes() == contents


def test_ratings_in_queries(scanned):
    low, high, middle, *unrated = scanned.library.snapshot.tracks
    for track, stars in (low, 0.5), (high, 5), (middle, 3.5):
        scanned.ratings.set_rating([track], stars)
    search_tracks = Services(scanned.paths).library.search_tracks
    assert search_tracks("rating:>=3.5") == search_tracks("rating:>3") == [high, middle]
    assert search_tracks("rating:<3.5") == [low]
    assert search_tracks("rating:3") == []
    assert search_tracks("rating:0") == unrated
    assert search_tracks("sort:rating") == [low, middle, high, *unrated]
    assert parse_query("sort:r").sort_key == "random"
    with pytest.raises(OddlyError, match="not '6'"):
        search_tracks("rating:6")


@pytest.mark.parametrize("text", ["6", "-1", "3.3", "nan", "", "four"])
def test_an_invalid_rating_is_refused(text):
    with pytest.raises(OddlyError, match=f"not '{text}'"):
        parse_stars(text)
