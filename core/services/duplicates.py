"""Finding the files that hold one recording. Nothing is deleted."""

import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from oddly.core.autoqueue.duplicate_groups import label_recordings
from oddly.core.features.descriptors.cache import DescriptorCache
from oddly.core.library.track import Track
from oddly.core.services.library import LibraryService
from oddly.core.services.similarity import SimilarityService

# As FFmpeg names them.
UNCOMPRESSED_PREFIXES = ("pcm_s", "pcm_u", "pcm_f", "dsd_")
LOSSLESS_CODECS = {"flac", "alac", "ape", "wavpack", "tta", "tak", "shorten", "wmalossless"}


class RecordingCopy(NamedTuple):
    track: Track
    size_bytes: int  # Of the whole file, also for a CUE track.

    def format_size(self) -> str:
        return f"{self.size_bytes / 1e6:,.1f} MB"


class DuplicateReport(NamedTuple):
    groups: list[list[RecordingCopy]]  # In library order, each with the best copy first.
    unanalysed_count: int  # Of these tracks, only exact copies are found.


class DuplicateService:
    def __init__(
        self, library: LibraryService, similarity: SimilarityService, feature_cache: DescriptorCache
    ) -> None:
        self._library, self._similarity, self._feature_cache = library, similarity, feature_cache

    def find_duplicates(self) -> DuplicateReport:
        """Files that cannot be reached are left out, so that no group relies on a missing copy."""
        library, space = self._library.snapshot, self._similarity.default_space
        available = [track for track in library.by_id.values() if track.available]
        analysed = [track for track in available if track.id in space.rows]
        labels = label_recordings(space, analysed, self._feature_cache.read_raw).tolist()
        label_by_id = {track.id: label for track, label in zip(analysed, labels, strict=True)}
        tracks_by_label: defaultdict[int | str, list[Track]] = defaultdict(list)
        for track in library.tracks:
            if track.available:
                tracks_by_label[label_by_id.get(track.id, track.id)].append(track)
        resolve_directory = cache(os.path.realpath)
        groups = (
            _rank_copies(tracks, resolve_directory)
            for tracks in tracks_by_label.values()
            if len(tracks) > 1
        )
        return DuplicateReport([g for g in groups if len(g) > 1], len(available) - len(analysed))


def _rank_copies(
    tracks: list[Track], resolve_directory: Callable[[str], str]
) -> list[RecordingCopy]:
    """Return the best first. Symbolic links to one file are one copy."""
    copies: dict[tuple[str, float | None], RecordingCopy] = {}
    for track in sorted(tracks, key=_get_quality, reverse=True):
        with suppress(OSError):
            path = track.path
            copy = RecordingCopy(track, os.path.getsize(path))
            directory, name = os.path.split(
                os.path.realpath(path) if os.path.islink(path) else path
            )
            key = os.path.join(resolve_directory(directory), name), track.start
            if key not in copies or key[0] == path:
                copies[key] = copy
    return list(copies.values())


def _get_quality(track: Track) -> tuple[int, ...]:
    """Lossless files rank by sample rate and then compression; lossy ones by bitrate."""
    if track.codec in LOSSLESS_CODECS or track.codec.startswith(UNCOMPRESSED_PREFIXES):
        return 1, track.samplerate, track.codec in LOSSLESS_CODECS, track.bitrate
    return 0, track.bitrate
