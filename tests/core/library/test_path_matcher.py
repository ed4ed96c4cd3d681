from pathlib import Path

import pytest

from oddly.core.library import path_matcher
from oddly.core.library.path_matcher import PathMatcher
from oddly.core.library.playlist_parser import PlaylistEntry
from oddly.core.library.track import Track

TRACKS = [
    Track(key, root, path, title, artist, album, duration=seconds, effective_album_artist=artist)
    for key, root, path, title, artist, album, seconds in [
        ("gold", "/m", "ABBA/Gold/CD1/01.opus", "Dancing Queen", "ABBA", "Gold", 36),
        ("hits", "/m", "Queen/Greatest Hits/02 Intro.mp3", "Intro", "Queen", "Greatest Hits", 60),
        ("help", "/m", "Rock/The Beatles/Help/03 Help.mp3", "Help!", "The Beatles", "Help", 140),
        ("now", "/m", "Various Artists/Now 5/04.mp3", "Kayleigh", "Marillion", "Now 5", 210),
        ("flat", "/m", "Jóga.flac", "Jóga", "Björk", "", 305),
        ("bare", "/m", "05.mp3", "05", "", "", 100),
        ("root", "/Moby", "Play/06.mp3", "Rushing", "Moby", "Play", 180),
        ("twin1", "/m", "A/Live/07.mp3", "One", "Ann", "Live", 100),
        ("twin2", "/m", "B/Live/07.mp3", "Two", "Bob", "Live", 200),
    ]
]


@pytest.mark.parametrize(
    ("location", "title", "seconds", "expected_id"),
    [
        # Moved libraries.
        (r"D:\Music\ABBA\Gold\CD1\01.opus", "", None, "gold"),
        ("/home/ann/Stuff/abba/GOLD/cd1/01.OPUS", "Abba - Dancing Queen", 37, "gold"),
        (r"\\nas\share\Gold\CD1\01.opus", "ABBA - Dancing Queen", 36, "gold"),
        ("../Music/Gold/CD1/01.opus", "01", None, "gold"),
        ("file://nas/m/ABBA/Gold/CD1/01.opus", "", None, "gold"),
        ("file://nas/m/05.mp3", "", None, "bare"),
        ("file:///D:/ABBA/Gold/CD1/01.opus", "", None, "gold"),
        ("/x/Pop/The Beatles/Help/03 Help.mp3", "", None, "help"),
        ("/x/Beatles/Help/03 Help.mp3", "Beatles - Help (Mono)", 141, "help"),
        ("/x/Compilations/Now 5/04.mp3", "Marillion - Kayleigh", 210, "now"),
        ("/x/My Stuff/Jo\u0301ga.flac", "", None, "flat"),
        (r"D:\Music\05.mp3", "", None, "bare"),
        ("/x/Moby/Play/06.mp3", "", None, "root"),
        ("01.opus", "ABBA - Dancing Queen", 36, "gold"),
        (r"D:\Live\07.mp3", "Bob - Two", 200, "twin2"),
        # Transcoded.
        ("/x/ABBA/Gold/CD1/01.flac", "ABBA - Dancing Queen", 36, "gold"),
        ("/x/ABBA/Gold/CD1/01.flac", "", None, None),
        # Contradicted by the length or the title.
        (r"D:\Music\Slayer\Decade\CD1\01.opus", "", 540, None),
        ("/x/ABBA/Gold/CD1/01.opus", "", 540, None),
        ("/x/ABBA/Gold/CD1/01.opus", "ABBA - Waterloo", 36, None),
        ("/x/ABBA/Gold/CD1/01.opus", "Sugarcubes - Dancing Queen", 36, None),
        ("/x/My Stuff/Jóga.flac", "Björk - Jóga", 400, None),
        # Contradicted by a directory.
        (r"D:\Music\Slayer\Decade\CD1\01.opus", "", 36, None),
        ("/x/ABBA/Gold/CD2/01.opus", "", None, None),
        ("/x/Slayer/Gold/CD1/01.opus", "", None, None),
        ("/x/Slayer/Greatest Hits/02 Intro.mp3", "Intro", 60, None),
        ("/x/Slayer/Play/06.mp3", "", None, None),
        # No evidence, or ambiguous.
        ("01.opus", "", None, None),
        ("CD1/01.opus", "", 36, None),
        ("/x/Slayer/Decade/05.mp3", "", None, None),
        (r"D:\Live\07.mp3", "", None, None),
        ("http://radio.example/m/05.mp3", "", None, None),
        ("file://[/m/05.mp3", "", None, None),
        ("file:///m/%00", "", None, None),
    ],
)
def test_a_match_needs_evidence_and_no_contradiction(location, title, seconds, expected_id):
    entry = PlaylistEntry(location, title, seconds)
    tracks = PathMatcher(TRACKS).match_entry(entry, Path("/nowhere/lists"))
    assert [track.id for track in tracks] == ([expected_id] if expected_id else [])


def test_the_work_per_entry_is_independent_of_the_number_of_namesakes(monkeypatch):
    comparisons = []
    monkeypatch.setattr(path_matcher, "is_supported_match", lambda *args: comparisons.append(args))
    matcher = PathMatcher(Track(str(n), "/m", f"Album {n}/CD1/01.mp3") for n in range(500))
    for number in range(1000):
        matcher.match_entry(PlaylistEntry(f"D:/Album {number}/CD1/01.mp3"), Path("/nowhere"))
    assert len(comparisons) == 500
