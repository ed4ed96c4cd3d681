from oddly.core.library.browsing import find_artist_group, list_browse_groups
from oddly.core.library.library import Library
from oddly.core.library.query.context import FieldContext
from oddly.core.library.track import Track

TRACKS = [
    Track(key, "/m", key, genre=genre, effective_album_artist=artist, album_artist_sort=sort_name)
    for key, artist, sort_name, genre in [
        ("a", "Zoe Abbot; Bob", "Abbot, Zoe; Bob", "Jazz;Soul"),
        ("b", "BOB", "", "jazz; ; Jazz"),
        ("c", "", "", ""),
    ]
]
LIBRARY = Library([track] for track in TRACKS)


def list_group_contents(mode):
    groups = list_browse_groups(LIBRARY, mode, FieldContext())
    return [(group.name, "".join(album[0].id for album in group.get_albums())) for group in groups]


def test_an_album_is_listed_under_each_value_in_the_order_of_sort_names():
    assert list_group_contents("artists") == [
        ("All artists", "abc"),
        ("Zoe Abbot", "a"),
        ("Bob", "ab"),
        ("Unknown artist", "c"),
    ]
    assert list_group_contents("genres")[1:] == [("Jazz", "ab"), ("Soul", "a"), ("No genre", "c")]


def test_a_track_is_located_under_its_first_album_artist():
    groups = list_browse_groups(LIBRARY, "artists", FieldContext())
    assert [find_artist_group(groups, track) for track in TRACKS] == [1, 2, 3]


def test_sorting_uses_sort_names():
    assert [track.id for track in LIBRARY.search("sort:albumartist")] == ["a", "b", "c"]
