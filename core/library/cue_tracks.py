"""Applying CUE sheets to an audio file."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from oddly.core.errors import OddlyError
from oddly.core.library.cue import CueSheet, CueTrack, parse_cue, read_cue_sheet
from oddly.core.library.disc_names import split_disc_suffix
from oddly.core.library.file_walker import AUDIO_SUFFIXES
from oddly.core.library.tags.fields import FileTags
from oddly.core.library.tags.mapping import fill_from_tags
from oddly.core.library.tags.values import join_values
from oddly.core.library.text_files import MAX_SIDECAR_BYTES
from oddly.core.library.track import Track

log = logging.getLogger(__name__)

# The tag names of CUE commands, in a track and before the first track. Remarks keep their names.
_TRACK_TAG_NAMES = {"PERFORMER": ["ARTIST"], "SONGWRITER": ["COMPOSER"]}
_SHEET_TAG_NAMES = _TRACK_TAG_NAMES | {"PERFORMER": ["ARTIST", "ALBUMARTIST"], "TITLE": ["ALBUM"]}
# Rippers' default names for a disc image.
_GENERIC_STEM = re.compile(r"(?:cd ?)?image|range|cd|album|audio|disc|", re.IGNORECASE)


def apply_cue_sheets(
    file_track: Track, cue_paths: Sequence[str], embedded_sheet: str
) -> list[Track]:
    """Split `file_track` by the first sheet that has several tracks in its file.

    A sheet with one track in the file supplies its ReplayGain, and its tags if it has no title.
    """
    for sheet, cue_tracks in _find_cue_tracks(file_track, cue_paths, embedded_sheet):
        if len(cue_tracks) > 1:
            ends = [cue_track.start for cue_track in cue_tracks[1:]] + [None]
            return [
                _make_track(file_track, sheet, cue_track, end)
                for cue_track, end in zip(cue_tracks, ends, strict=True)
            ]
        if cue_tracks:
            return [_merge_single_track(file_track, sheet, cue_tracks[0])]
    return [file_track]


def _find_cue_tracks(
    file_track: Track, cue_paths: Sequence[str], embedded_sheet: str
) -> Iterator[tuple[CueSheet, list[CueTrack]]]:
    """Yield each sheet with those of its tracks that start within the file."""
    if not (cue_paths or embedded_sheet):
        return
    path = Path(file_track.path)
    sheets = [(Path(cue_path).stem, _load_sheet(cue_path)) for cue_path in cue_paths]
    with suppress(OddlyError):
        sheets.append((path.stem, parse_cue(embedded_sheet[:MAX_SIDECAR_BYTES])))
    for sheet_stem, sheet in sheets:
        cue_tracks = sheet.get_tracks(path.stem)
        is_guess = False
        if not cue_tracks and len(sheet.stems) == 1:  # The file was renamed after ripping.
            is_guess = sheet_stem not in (path.stem, path.name)
            cue_tracks = sheet.get_tracks(*sheet.stems)
        duration = file_track.duration
        inside = [track for track in cue_tracks if not duration or (track.start or 0) < duration]
        if not is_guess or (len(inside) == len(cue_tracks) > 1 and _is_only_audio_file(path)):
            yield sheet, inside


def _is_only_audio_file(path: Path) -> bool:
    names = (name for name in os.listdir(path.parent) if not name.startswith("._"))
    return sum(name.lower().endswith(AUDIO_SUFFIXES) for name in names) == 1


def _load_sheet(path: str) -> CueSheet:
    """Return an empty sheet if `path` is unreadable: the file then plays as one track."""
    try:
        status = os.stat(path)
    except OSError:
        return CueSheet()
    return _read_sheet(path, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=16)  # Every audio file in a directory is compared with every sheet in it.
def _read_sheet(path: str, _size: int, _ctime_ns: int) -> CueSheet:
    try:
        return read_cue_sheet(Path(path))
    except OddlyError as error:
        log.warning("ignoring the CUE sheet %s: %s", os.path.basename(path), error)
        return CueSheet()


def _fill_from_sheet(track: Track, sheet: CueSheet, cue_track: CueTrack) -> Track:
    tags = FileTags(
        [
            [(name, [value]) for key, value in fields.items() for name in names.get(key, [key])]
            for fields, names in [
                (cue_track.fields, _TRACK_TAG_NAMES),
                (sheet.fields, _SHEET_TAG_NAMES),
            ]
        ]
    )
    filled = fill_from_tags(track, tags, None)._replace(track_number=cue_track.number)
    return filled if filled.artist == track.artist else filled._replace(artist_sort="")


def _merge_single_track(file_track: Track, sheet: CueSheet, cue_track: CueTrack) -> Track:
    filled = _fill_from_sheet(file_track, sheet, cue_track)
    if not file_track.title:
        return filled
    if file_track.track_gain is not None or file_track.album_gain is not None:
        return file_track
    return file_track._replace(
        track_gain=filled.track_gain,
        track_peak=filled.track_peak,
        album_gain=filled.album_gain,
        album_peak=filled.album_peak,
    )


def _make_track(
    file_track: Track, sheet: CueSheet, cue_track: CueTrack, end: float | None
) -> Track:
    start = cue_track.start or 0.0
    template = file_track._replace(
        title=f"Track {cue_track.number}",
        album=file_track.album or file_track.title or guess_album_name(Path(file_track.path)),
        duration=round(max(0.0, (end or file_track.duration) - start), 3),
        start=start,
        end=end,
        tagged_bpm=None,
        tagged_key="",
        tagged_rating=None,
    )
    if file_track.album_gain is None:  # The gain of a disc image is the gain of its album.
        template = template._replace(
            album_gain=file_track.track_gain, album_peak=file_track.track_peak
        )
    return _fill_from_sheet(template, sheet, cue_track)


def guess_album_name(path: Path) -> str:
    """Return the nearest name in `path` that is neither a ripper's default nor only a disc."""
    names = path.stem, path.parent.name, path.parent.parent.name
    specific = (name for name in names if not _GENERIC_STEM.fullmatch(split_disc_suffix(name)[0]))
    return join_values([next(specific, path.stem)])
