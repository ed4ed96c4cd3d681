import pytest

from oddly.core.library.disc_names import split_disc_suffix
from oddly.core.library.tags.path_names import fill_from_path
from oddly.core.library.track import Track


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("Ann/First/CD2/03 - Song.mp3", ("Song", "Ann", "First", 2, 3)),
        ("First/07. Bo - Song.mp3", ("Song", "Bo", "First", 0, 7)),
        ("1-02 Song.mp3", ("Song", "", "", 1, 2)),
        ("X/Disc Two/01 - 1979.mp3", ("1979", "", "X", 2, 1)),
        ("X/CD1 - Early/Ann - 03 - Song.mp3", ("Song", "Ann", "X", 1, 3)),
        ("50 Cent - In Da Club.mp3", ("In Da Club", "50 Cent", "", 0, 0)),
        ("1999.mp3", ("1999", "", "", 0, 0)),
        ("7 Seconds.mp3", ("7 Seconds", "", "", 0, 0)),
    ],
)
def test_names_replace_missing_tags(path, expected):
    track = fill_from_path(Track("", "/music", path))
    assert (track.title, track.artist, track.album, track.disc, track.track_number) == expected


@pytest.mark.parametrize("path", ["X/CD2/03 a.mp3", "X/2-03 a.mp3", "X/203 - a.mp3"])
@pytest.mark.parametrize(("tagged_disc", "expected"), [(1, 2), (4, 4)])
def test_a_disc_in_the_path_replaces_only_a_tagged_one(path, tagged_disc, expected):
    track = Track("", "/music", path, title="a", disc=tagged_disc, track_number=3)
    assert fill_from_path(track).disc == expected


@pytest.mark.parametrize(
    "name",
    [
        "Dub Nights [QRS CD06]",
        "Dub (WARP-CD 92)",
        "Dub {QRS CD06} [FLAC]",
        "Dub (CD1-2345)",
        "ABCD 2",
    ],
)
def test_a_catalogue_number_is_not_a_disc(name):
    assert split_disc_suffix(name) == (name, 0)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("X [CD 2]", "X"),
        ("X, Disc 2 of 3", "X"),
        ("X (Disc 2: Live)", "X"),
        ("X (Disc 2) [Remastered]", "X [Remastered]"),
        ("X (Deluxe, CD 2)", "X (Deluxe)"),
        ("X [QRS CD06] (Disc 2)", "X [QRS CD06]"),
    ],
)
def test_a_disc_suffix_is_removed(name, expected):
    assert split_disc_suffix(name) == (expected, 2)
