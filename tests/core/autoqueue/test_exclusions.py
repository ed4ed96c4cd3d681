import pytest

from oddly.core.autoqueue.exclusions import Exclusions, get_exclusion_reason
from tests.points import make_track


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"genre": "Audiobook"}, "looks like an audiobook"),
        ({"genre": "Hörbuch"}, "looks like an audiobook"),
        ({"relative_path": "Dune/01.M4B"}, "looks like an audiobook"),
        ({"relative_path": "Audio Books/Dune/01.mp3"}, "looks like an audiobook"),
        ({"genre": "News; Podcast"}, "looks like a podcast"),
        ({"relative_path": "Podcasts/1.mp3"}, "looks like a podcast"),
        ({"genre": "Spoken Word"}, "looks like speech"),
        ({"duration": 3500.0}, "45 minutes or longer"),
        ({"duration": 6.0}, "only a few seconds long"),
        ({"duration": 50.0, "title": "Phone Call (Skit)"}, "looks like a skit"),
        ({"duration": 25 * 60.0, "genre": "Classical"}, None),
        ({"duration": 50.0, "title": "Skittles"}, None),
        ({"relative_path": "The Podcast Blues/Speech.mp3", "title": "Speech"}, None),
    ],
)
def test_exclusion_reason_follows_tags_path_and_duration(fields, reason):
    assert get_exclusion_reason(make_track("a", **fields), Exclusions()) == reason


def test_marks_override_other_exclusions():
    book, song = make_track("book", genre="Audiobook"), make_track("song")
    assert get_exclusion_reason(book, Exclusions(always={"book"}, queried={"book"})) is None
    assert get_exclusion_reason(song, Exclusions(never={"song"})) == "marked never to auto-play"
    assert (
        get_exclusion_reason(song, Exclusions(queried={"song"})) == "matches your exclusion query"
    )
