"""The names that each tag dialect uses for a field, and lookup across a file's tags."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

type TagItems = Iterable[tuple[str, Iterable[str]]]  # The names in one tag, with their values.

# In order of preference: ID3, MP4, ASF, then Vorbis, APEv2, Matroska, TXXX and FFmpeg's names.
# Case, spaces and punctuation are ignored.
TAG_NAMES = {
    "title": "TIT2 ©nam TITLE",
    "artist": "TPE1 ©ART ARTIST AUTHOR ARTISTS WM/Artists LEAD_PERFORMER",
    "album": "TALB ©alb WM/AlbumTitle ALBUM ALBUM/TITLE",
    "album_artist": "TPE2 aART WM/AlbumArtist ALBUMARTIST ALBUMARTISTS WM/AlbumArtists",
    "composer": "TCOM ©wrt WM/Composer COMPOSER",
    "genre": "TCON ©gen WM/Genre GENRE",
    "date": "TDRC TDRL ©day WM/Year DATE YEAR DATE_RELEASED DATE_RELEASE RELEASEDATE DATE_RECORDED",
    "original_date": "TDOR WM/OriginalReleaseTime WM/OriginalReleaseYear ORIGINALDATE ORIGINALYEAR"
    " ORIGINAL/DATE_RELEASED ORIGYEAR ORIGDATE",
    "track": "TRCK trkn WM/TrackNumber TRACKNUMBER TRACK PART_NUMBER",
    "disc": "TPOS disk WM/PartOfSet DISCNUMBER DISC",
    "compilation": "TCMP cpil WM/IsCompilation COMPILATION",
    "artist_sort": "TSOP soar WM/ArtistSortOrder ARTISTSORT SORT_ARTIST ARTIST/SORT_WITH",
    "album_artist_sort": "TSO2 soaa WM/AlbumArtistSortOrder ALBUMARTISTSORT SORT_ALBUM_ARTIST"
    " ALBUM/ARTIST/SORT_WITH",
    "album_sort": "TSOA soal WM/AlbumSortOrder ALBUMSORT SORT_ALBUM ALBUM/TITLE/SORT_WITH",
    "composer_sort": "TSOC soco WM/ComposerSortOrder COMPOSERSORT SORT_COMPOSER COMPOSER/SORT_WITH",
    "bpm": "TBPM tmpo WM/BeatsPerMinute BPM",
    "key": "TKEY WM/InitialKey INITIALKEY KEY",
    "rating_fraction": "FMPS_RATING",
    "rating_asf": "WM/SharedUserRating",
    "rating": "POPM rate RATING",
    "lyrics": "SYLT SYNCEDLYRICS USLT ©lyr WM/Lyrics LYRICS UNSYNCEDLYRICS",
    "cue_sheet": "CUESHEET",
    "track_gain": "REPLAYGAIN_TRACK_GAIN REPLAYGAIN_GAIN",
    "track_peak": "REPLAYGAIN_TRACK_PEAK REPLAYGAIN_PEAK",
    "album_gain": "REPLAYGAIN_ALBUM_GAIN ALBUM/REPLAYGAIN_GAIN",
    "album_peak": "REPLAYGAIN_ALBUM_PEAK ALBUM/REPLAYGAIN_PEAK",
    "r128_track_gain": "R128_TRACK_GAIN",
    "r128_album_gain": "R128_ALBUM_GAIN",
    "sound_check": "iTunNORM",
}

_IGNORED_CHARACTERS = re.compile(r"[^A-Z0-9©]")


def _normalise_name(name: str) -> str:
    return _IGNORED_CHARACTERS.sub("", name.upper())


_FIELDS_AND_RANKS = {
    _normalise_name(name): (field, rank)
    for field, names in TAG_NAMES.items()
    for rank, name in enumerate(names.split())
}


@lru_cache(maxsize=1024)
def _find_field(name: str) -> tuple[str, int] | None:
    return _FIELDS_AND_RANKS.get(_normalise_name(name))


class FileTags:
    """The values of each field in TAG_NAMES, from `tags` in order of preference.

    Bytes whose code page is unknown are surrogate escapes: see `legacy_text`.
    """

    def __init__(self, tags: Iterable[TagItems]) -> None:
        self._values: dict[str, dict[tuple[int, int], list[str]]] = {}
        for tag_index, items in enumerate(tags):
            for name, values in items:
                if field_and_rank := _find_field(name[:64]):
                    field, rank = field_and_rank
                    if non_empty := [value for value in values if value.strip(" \t\r\n\0")]:
                        by_rank = self._values.setdefault(field, {})
                        by_rank.setdefault((tag_index, rank), []).extend(non_empty)

    def get_values(self, field: str) -> list[str]:
        """Return the values under the best name, preferring one that decoded without loss."""
        if field not in self._values:
            return []
        candidates = list(self._iterate_candidates(field))
        lossless = (values for values in candidates if "\ufffd" not in values[0])
        return next(lossless, candidates[0])

    def parse_first[T](self, field: str, parse: Callable[[str], T | None]) -> T | None:
        """Return the first result of `parse` that is not None, over all values of `field`."""
        if field not in self._values:
            return None
        results = (parse(value) for values in self._iterate_candidates(field) for value in values)
        return next((result for result in results if result is not None), None)

    def _iterate_candidates(self, field: str) -> Iterator[list[str]]:
        return (values for _, values in sorted(self._values[field].items()))
