"""Merging matched tracks and playlists into Oddly's data, such that a repeat changes nothing."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count

from oddly.core.library.imported_history import ImportedData
from oddly.core.library.importers.records import ImportedTrack
from oddly.core.library.importers.report import ImportReport, PlaylistStatus
from oddly.core.library.playlists import Playlist, PlaylistData
from oddly.core.library.stars import convert_to_stars
from oddly.core.library.track import Track
from oddly.core.store.schemas.imports import ImportedPlaylistRow, SourceRow
from oddly.core.text import format_count

type MatchedTracks = Sequence[tuple[ImportedTrack, Track]]


def merge_source_ratings(
    matches: MatchedTracks, row: SourceRow, own_ratings: Mapping[str, float], report: ImportReport
) -> None:
    """Update `row` and `report`. Of several source tracks with one id, the best rating prevails."""
    ratings: dict[str, float] = {}
    invalid_count = 0
    for imported, track in matches:
        if stars := convert_to_stars(imported.rating, report.rating_scale):
            ratings[track.id] = max(stars, ratings.get(track.id, 0))
        elif imported.rating:
            invalid_count += 1
    for track_id, stars in ratings.items():
        report.ratings += track_id not in own_ratings and row.ratings.get(track_id) != stars
        report.ratings_kept += own_ratings.get(track_id, stars) != stars
    row.ratings.update(ratings)
    if invalid_count:
        invalid = format_count(invalid_count, "rating")
        report.notes.append(f"left out {invalid} above {report.rating_scale:g}")


def merge_counts(matches: MatchedTracks, row: SourceRow, report: ImportReport) -> None:
    """Update `row` and `report`. The source's counts are totals, so they replace lower ones."""
    play_counts, skip_counts = Counter[str](), Counter[str]()
    now = time.time()
    for imported, track in matches:
        play_counts[track.id] += imported.play_count
        skip_counts[track.id] += imported.skip_count
        if row.last_play_times.get(track.id, 0) < imported.last_played <= now:
            row.last_play_times[track.id] = imported.last_played
    report.plays = _raise_counts(row.play_counts, play_counts)
    report.skips = _raise_counts(row.skip_counts, skip_counts)


def find_earlier_dates(matches: MatchedTracks) -> dict[str, int]:
    """Return the added dates that precede the library's, by track id."""
    dates: dict[str, int] = {}
    for imported, track in matches:
        if 0 < imported.added < dates.get(track.id, track.added):
            dates[track.id] = imported.added
    return dates


def merge_playlist(
    playlist: Playlist, source_name: str, playlists: PlaylistData, imported: ImportedData
) -> tuple[str, PlaylistStatus]:
    """Add or update `playlist`, and return its name in Oddly with the outcome.

    Only a playlist that an import created, and that has not been edited since, is replaced.
    """
    digest = _compute_digest(playlist)
    status: PlaylistStatus
    if record := imported.playlists.get((source_name, playlist.name)):
        name, current = record.name, playlists.by_name.get(record.name)
        if current is None or _compute_digest(current) != record.digest:
            return name, "kept"
        if digest == record.digest:
            return name, "unchanged"
        status = "updated"
    else:
        for name in _generate_names(playlist.name, source_name):
            if name not in playlists.by_name:
                break
            if _compute_digest(playlists.by_name[name]) == digest:
                return name, "unchanged"
        status = "created"
    playlists.by_name[name] = Playlist(name, playlist.items)
    record = ImportedPlaylistRow(source_name, playlist.name, name, digest)
    imported.playlists[source_name, playlist.name] = record
    return name, status


def _raise_counts(stored: dict[str, int], counts: Mapping[str, int]) -> int:
    """Raise each of `stored` to its value in `counts`, and return the total increase."""
    higher = {key: value for key, value in counts.items() if value > stored.get(key, 0)}
    increase = sum(value - stored.get(key, 0) for key, value in higher.items())
    stored.update(higher)
    return increase


def _generate_names(name: str, source_name: str) -> Iterable[str]:
    numbered = (f"{name} ({source_name} {number})" for number in count(2))
    return chain([name, f"{name} ({source_name})"], numbered)


def _compute_digest(playlist: Playlist) -> str:
    text = " ".join([repr(playlist.query), *(item.track_id for item in playlist.items)])
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
