"""ReplayGain from its text tags, from Opus's R128 tags and from iTunes's Sound Check."""

import math
import re
from typing import NamedTuple

from oddly.core.library.tags.fields import FileTags
from oddly.core.library.tags.values import parse_number

# R128 gains are in 1/256 dB towards -23 LUFS; ReplayGain is in dB towards -18 LUFS.
R128_STEPS_PER_DB = 256
R128_TO_REPLAYGAIN_DB = 5
MAX_GAIN_DB = 128
SOUND_CHECK_REFERENCE = 1000
SOUND_CHECK_FULL_SCALE = 32768

_SOUND_CHECK_WORD = re.compile(r"[0-9A-Fa-f]{8}")


class ReplayGain(NamedTuple):
    """Gains in dB, and peaks as a fraction of full scale."""

    track_gain: float | None = None
    track_peak: float | None = None
    album_gain: float | None = None
    album_peak: float | None = None


def read_replay_gain(tags: FileTags) -> ReplayGain:
    """Skip values that are not numbers. Use Sound Check only if there is no other gain."""
    values = []
    for scope in "track", "album":
        gain = tags.parse_first(f"r128_{scope}_gain", _parse_r128_gain)
        values.append(tags.parse_first(f"{scope}_gain", _parse_gain) if gain is None else gain)
        values.append(tags.parse_first(f"{scope}_peak", _parse_peak))
    replay_gain = ReplayGain(*values)
    if replay_gain.track_gain is None and replay_gain.album_gain is None:
        return tags.parse_first("sound_check", _parse_sound_check) or replay_gain
    return replay_gain


def _parse_gain(text: str) -> float | None:
    gain = parse_number(text)
    return gain if gain is not None and abs(gain) <= MAX_GAIN_DB else None


def _parse_r128_gain(text: str) -> float | None:
    steps = parse_number(text)
    if steps is None or abs(steps) > MAX_GAIN_DB * R128_STEPS_PER_DB:
        return None
    return steps / R128_STEPS_PER_DB + R128_TO_REPLAYGAIN_DB


def _parse_peak(text: str) -> float | None:
    peak = parse_number(text)
    return peak if peak and peak > 0 else None


def _parse_sound_check(text: str) -> ReplayGain | None:
    """Of ten words, 0 and 1 are the channels' relative powers, and 6 and 7 their peaks."""
    matches = _SOUND_CHECK_WORD.findall(text[:200])
    words = [int.from_bytes(bytes.fromhex(word), signed=True) for word in matches]
    if len(words) != 10 or (power := max(words[:2])) <= 0:
        return None
    gain = -10 * math.log10(power / SOUND_CHECK_REFERENCE)
    return ReplayGain(
        round(gain, 2), round(max(0, *words[6:8]) / SOUND_CHECK_FULL_SCALE, 6) or None
    )
