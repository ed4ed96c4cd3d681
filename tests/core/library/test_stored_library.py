import weakref

import pytest

from oddly.core.library import stored_library
from oddly.core.library.album_codec import disable_gc
from oddly.core.library.catalogue import Catalogue, FileRecord
from oddly.core.library.library import Library
from oddly.core.library.stored_library import map_attribute
from oddly.core.library.track import Track
from oddly.core.services.mix import MixRequest


def make_track(track_id, album, **fields):
    path = f"{album}/{track_id}.flac"
    return Track(track_id, "/music", path, track_id, "A", album, credits="a")._replace(**fields)


TRACKS = [
    make_track("copied", "First", available=False, tagged_rating=1.0, duration=30.0),
    make_track("plain", "First", duration=10.0),
    make_track("copied", "Second", tagged_rating=4.0, duration=30.0),
    make_track("copied", "Third", duration=30.0),
    make_track("unmounted", "Fourth", available=False, credits="b"),
]


@pytest.fixture
def catalogue(home):
    catalogue = Catalogue(home)
    with catalogue.edit() as contents:
        contents.files |= {track.location: FileRecord(2, [track]) for track in TRACKS}
    return catalogue


def test_reading_on_demand_equals_reading_everything(catalogue):
    library, expected = catalogue.read_library(), Library(catalogue.read_albums())
    assert dict(library.lookup) == expected.by_id
    assert library.median_duration == expected.median_duration == 30
    for attribute in "tagged_rating", "credits", "year":
        assert map_attribute(library.lookup, attribute) == map_attribute(expected.by_id, attribute)
    for track in [*expected.tracks, make_track("outside", "Other")]:
        assert library.get_copies(track.id) == expected.get_copies(track.id)
        assert library.get_album(track) == expected.get_album(track)
        assert library.find_copy(track.id, track.path) == expected.find_copy(track.id, track.path)
        assert library.find_by_path(track.path) == expected.find_by_path(track.path)
    indices = [1, 0, 4, 1, 2, 2, 3]
    assert list(library.read_tracks(indices)) == [expected.tracks[index] for index in indices]
    assert library.track_count == expected.track_count == len(TRACKS)
    assert not (library.is_loaded or library.is_empty)
    assert library.tracks == expected.tracks
    assert dict(library.lookup) == expected.by_id


def test_a_burst_of_lookups_loads_every_track(catalogue, monkeypatch):
    monkeypatch.setattr(stored_library, "MAX_BURST_ALBUMS", 2)
    monkeypatch.setattr(stored_library, "BURST_GAP_SECONDS", 60)
    library = catalogue.read_library()
    assert library.lookup["copied"].album == "Second"
    assert library.is_loaded


def test_a_changed_byte_is_not_read(catalogue, home):
    path = home.cache / "catalogue.json"
    path.write_bytes(path.read_bytes().replace(b"Second", b"Secone"))
    assert catalogue.read_library().is_empty


def test_a_mix_does_not_load_every_track(scanned):
    assert len(scanned.mixes.create_mix(MixRequest(count=5)).picks) == 5
    assert not scanned.library.snapshot.is_loaded


def test_a_replaced_library_is_freed_without_the_cycle_collector(catalogue):
    with disable_gc():
        library = catalogue.read_library()
        assert library.lookup["plain"]
        reference = weakref.ref(library)
        del library
        assert reference() is None


def test_of_two_copies_in_one_album_the_first_available_one_is_mapped(catalogue):
    copies = [
        make_track("twice", "Fifth", relative_path=f"Fifth/{n}.flac", tagged_rating=float(n))
        for n in (1, 2)
    ]
    with catalogue.edit() as contents:
        contents.files |= {track.location: FileRecord(2, [track]) for track in copies}
    assert map_attribute(catalogue.read_library().lookup, "tagged_rating")["twice"] == 1
