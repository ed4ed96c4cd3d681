"""Linear gains that normalise tracks and albums to one loudness."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

from oddly.core.library.track import Track

TARGET_LUFS = -18.0  # ReplayGain's reference level.
# For a track not measured yet: about the gain of a typical modern master.
UNKNOWN_GAIN = 0.5
MAX_BOOST_DB = 18.0
# A quiet track's highest peaks may exceed full scale by this much, for the limiter to reduce.
MAX_LIMITING_DB = 3.0


class LoudnessMeasurement(Protocol):
    @property
    def loudness_lufs(self) -> float: ...

    @property
    def peak(self) -> float: ...


type LoudnessLookup = Callable[[str], LoudnessMeasurement | None]  # By track id.


def compute_gain(gain_db: float, peak: float | None, limiting_db: float = MAX_LIMITING_DB) -> float:
    """Convert `gain_db` to a factor that takes `peak` at most `limiting_db` over full scale."""
    headroom_db = limiting_db - 20 * math.log10(peak) if peak and peak > 0 else math.inf
    return float(10 ** (min(gain_db, headroom_db, MAX_BOOST_DB) / 20))


def compute_track_gain(track: Track, get_loudness: LoudnessLookup) -> float | None:
    """The factor for a track played outside its album, or None while its loudness is unknown."""
    if track.track_gain is not None:
        return compute_gain(track.track_gain, track.track_peak, 0)
    if measurement := get_loudness(track.id):
        return compute_gain(TARGET_LUFS - measurement.loudness_lufs, measurement.peak)
    return None if track.album_gain is None else compute_gain(track.album_gain, track.album_peak, 0)


def compute_album_gain(
    track: Track, album: Sequence[Track], get_loudness: LoudnessLookup
) -> float | None:
    """One factor for the entire album, so that its quiet tracks stay quiet."""
    if track.album_gain is not None:
        return compute_gain(track.album_gain, track.album_peak, 0)
    if not (track.credits and track.track_number):  # Possibly a directory of unrelated files.
        return compute_track_gain(track, get_loudness)
    energy = seconds = peak = 0.0
    for other in album:
        if other.track_gain is not None:
            lufs, other_peak = TARGET_LUFS - other.track_gain, other.track_peak or 0.0
        elif measurement := get_loudness(other.id):
            lufs, other_peak = measurement.loudness_lufs, measurement.peak
        else:
            continue
        energy += other.duration * 10 ** (lufs / 10)
        seconds += other.duration
        peak = max(peak, other_peak)
    if not energy:
        return compute_track_gain(track, get_loudness)
    return compute_gain(TARGET_LUFS - 10 * math.log10(energy / seconds), peak, 0)
