"""The listener's equaliser and speed, which streams read as they play."""

import math
import time
from collections.abc import Callable
from functools import lru_cache

from oddly.core.audio.effect_parameters import (
    CUSTOM_PRESET,
    FLAT_GAINS,
    MAX_BAND_GAIN_DB,
    MAX_SPEED,
    MIN_SPEED,
    PRESETS,
    BandGains,
    get_preset_name,
)
from oddly.core.errors import OddlyError
from oddly.core.library.track import Track

ADJUSTMENT_SECONDS = 60.0


class EffectControls:
    """Speech has one speed. Other tracks play at 1, except for the album in `album_speed`."""

    def __init__(self, is_speech: Callable[[Track], bool]) -> None:
        self.gains = self.custom_gains = FLAT_GAINS
        self.speech_speed = 1.0
        self.album_speed: tuple[str, float] | None = None  # An album's key, and its speed.
        self._is_speech = lru_cache(maxsize=2)(is_speech)  # The current and the next track.
        self._adjustment_deadline = 0.0

    @property
    def is_being_adjusted(self) -> bool:
        """Whether a control was set within ADJUSTMENT_SECONDS."""
        return time.monotonic() < self._adjustment_deadline

    def resolve_gains(self, setting: str | BandGains) -> BandGains:
        """`setting` is a preset's name or the gains. Raises OddlyError if it is invalid."""
        if isinstance(setting, str):
            presets = PRESETS | {CUSTOM_PRESET: self.custom_gains}
            if setting not in presets:
                names = ", ".join(presets)
                raise OddlyError(f"'{setting[:40]}' is not a preset: choose from {names}")
            return presets[setting]
        if len(setting) != len(FLAT_GAINS) or not all(abs(g) <= MAX_BAND_GAIN_DB for g in setting):
            raise OddlyError(
                f"the equaliser takes {len(FLAT_GAINS)} gains, "
                f"each from -{MAX_BAND_GAIN_DB} to {MAX_BAND_GAIN_DB} dB"
            )
        return setting

    def set_equaliser(self, setting: str | BandGains) -> None:
        self.gains = self.resolve_gains(setting)
        if get_preset_name(self.gains) == CUSTOM_PRESET:
            self.custom_gains = self.gains
        self._adjustment_deadline = time.monotonic() + ADJUSTMENT_SECONDS

    def get_speed(self, track: Track | None) -> float:
        """For None, the speed of speech."""
        if track and (album := self.album_speed) and album[0] == _get_album_key(track):
            return album[1]
        is_music = track and self.speech_speed != 1 and not self._is_speech(track)
        return 1.0 if is_music else self.speech_speed

    def set_speed(self, track: Track | None, speed: float) -> None:
        """`speed` is clamped to between MIN_SPEED and MAX_SPEED. NaN is ignored."""
        if math.isnan(speed):
            return
        speed = round(min(MAX_SPEED, max(MIN_SPEED, speed)), 2)
        if track and not self._is_speech(track):
            self.album_speed = _get_album_key(track), speed
        else:
            self.album_speed, self.speech_speed = None, speed
        self._adjustment_deadline = time.monotonic() + ADJUSTMENT_SECONDS

    def handle_track_start(self, track: Track) -> None:
        """An album's speed ends when a track from elsewhere starts."""
        if (album := self.album_speed) and album[0] != _get_album_key(track):
            self.album_speed = None


def _get_album_key(track: Track) -> str:
    """Without an album tag, a track's `album_key` may be shared by unrelated files."""
    return track.album_key if track.album and track.album_key else track.id
