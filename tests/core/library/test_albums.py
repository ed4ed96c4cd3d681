import pytest

from oddly.core.library.albums import group_albums
from oddly.core.library.artists import parse_credits
from oddly.core.library.browsing import list_browse_groups
from oddly.core.library.query.context import FieldContext
from oddly.core.library.track import Track


def list_albums(library):
    return [
        (album[0].effective_album_artist, [track.title for track in album])
        for album in library.albums
    ]


def test_a_compilation_without_an_album_artist_is_one_album(put, scan):
    for number, artist in enumerate("CBA", 1):
        put(f"mix/{artist}.mp3", title=artist, artist=artist, album="Mix", track=number)
    assert list_albums(scan()) == [("Various Artists", ["C", "B", "A"])]


def test_a_guest_does_not_make_a_compilation(put, scan):
    put("x/1.flac", title="1", artist="Ann", album="X", track=1)
    put("x/2.flac", title="2", artist="ann feat. Bo", album="X", track=2)
    assert list_albums(scan()) == [("Ann", ["1", "2"])]


@pytest.mark.parametrize("tags", [{}, {"disc": 1, "disctotal": 1}, {"disc": 3}], ids=str)
@pytest.mark.parametrize("discs", [("CD1", "CD2"), ("Disc 2", "Disc 10"), ("X (CD 1)", "X (CD 2)")])
def test_disc_directories_play_in_order_whatever_the_disc_tags(put, scan, discs, tags):
    for disc in discs:
        for number in 1, 2:
            title = f"{disc}.{number}"
            put(f"x/{disc}/{number}.flac", title=title, album="X", track=number, **tags)
    assert list_albums(scan()) == [("", [f"{disc}.{n}" for disc in discs for n in (1, 2)])]


@pytest.mark.parametrize(
    ("directories", "artists"), [("ab", "AB"), ("aa", "AB"), ("ab", "AA")], ids=str
)
def test_two_albums_with_one_title_stay_separate(put, scan, directories, artists):
    for index, (directory, artist) in enumerate(zip(directories, artists, strict=True)):
        for number in 1, 2:
            tags = {"artist": artist, "album": "Greatest Hits", "track": number}
            put(f"{directory}/{index}{number}.flac", title=f"{index}{number}", **tags)
    assert list_albums(scan()) == [(artists[0], ["01", "02"]), (artists[1], ["11", "12"])]


def test_an_album_that_spans_artist_directories_is_one_album(put, scan):
    for number, artist in enumerate("BA", 1):
        tags = {"title": artist, "artist": artist, "album": "Mix", "track": number, "comp": True}
        put(f"{artist}/Mix/x.m4a", **tags)
    assert list_albums(scan()) == [("Various Artists", ["B", "A"])]


def test_the_sides_of_a_record_play_in_order(put, scan):
    for name, position in zip("wxyz", ["B1", "A10", "B2", "A2"], strict=True):
        put(f"lp/{name}.flac", metadata={"title": position, "album": "LP", "track": position})
    assert list_albums(scan()) == [("", ["A2", "A10", "B1", "B2"])]


def test_albums_are_ordered_by_sort_name_then_by_original_release(put, scan):
    albums = {
        "remaster": {"date": "2015", "ORIGINALDATE": "1971", "ALBUMARTISTSORT": "Abbot, Zoe"},
        "spring": {"date": "1974-03-01"},
        "autumn": {"date": "1974-10-01"},
        "other": {"date": "1960", "album_artist": "Bo"},
    }
    for name, metadata in albums.items():
        put(f"{name}/1.flac", metadata={"album": name, "album_artist": "Zoe Abbot"} | metadata)
    assert [album[0].album for album in scan().albums] == list(albums)


def test_a_joint_album_is_listed_in_each_artists_release_order(put, scan):
    for year, artist in (1970, "Ann"), (1971, "Bo; Ann"), (1972, "Ann"):
        put(f"{year}/1.flac", album=str(year), albumartist=artist, year=year)
    groups = list_browse_groups(scan(), "artists", FieldContext())[1:]
    years = {group.name: [album[0].year for album in group.get_albums()] for group in groups}
    assert years == {"Ann": [1970, 1971, 1972], "Bo": [1971]}


def test_the_sort_name_of_a_lead_artist_orders_an_album_without_an_album_artist():
    tracks = [
        Track("", "/music", "a/1", artist="Bo"),
        Track("", "/music", "b/1", artist="Zoe Abbot feat. Al", artist_sort="Abbot, Zoe feat. Al"),
    ]
    artists = [album[0].effective_album_artist for album in group_albums(tracks)]
    assert artists == ["Zoe Abbot", "Bo"]


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("AC/DC", "ac/dc"),
        ("A feat. B", "a;b"),
        ("Björk (ft. Thom Yorke)", "bjork;thom yorke"),
        ("Ann; Bob / Cat", "ann;bob;cat"),
        ("Eno/Byrne", "eno;byrne"),
        ("The Who", "who"),
        ("Little Feat Band", "little feat band"),
        ("Duke Ellington & His Orchestra", "duke ellington"),
        ("Unknown Artist", ""),
    ],
)
def test_credits_are_parsed(tag, expected):
    assert parse_credits(tag) == expected


@pytest.mark.parametrize(("directory_count", "expected"), [(3, []), (20, ["name 0"])])
def test_only_many_untagged_directories_count_as_artists(put, scan, directory_count, expected):
    for index in range(directory_count):
        put(f"Name {index}/Album/song.wav", seconds=0.05)
    assert scan().tracks[0].artists == expected
