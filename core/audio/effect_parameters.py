"""The equaliser's bands and presets, and the range of speeds. `oddly ctl` imports this module."""

type BandGains = tuple[float, ...]  # In dB, one for each of BAND_FREQUENCIES_HERTZ.

BAND_FREQUENCIES_HERTZ = (31, 62, 125, 250, 500, 1000, 2000, 4000, 8000, 16000)
MAX_BAND_GAIN_DB = 12
FLAT_GAINS: BandGains = (0,) * len(BAND_FREQUENCIES_HERTZ)
PRESETS: dict[str, BandGains] = {
    "off": FLAT_GAINS,
    "bass": (6, 6, 4, 2, 0, 0, 0, 0, 0, 0),
    "less-bass": (-8, -7, -5, -2, 0, 0, 0, 0, 0, 0),
    "treble": (0, 0, 0, 0, 0, 0, 1, 3, 5, 6),
    "less-treble": (0, 0, 0, 0, 0, 0, -1, -3, -5, -6),
    "loudness": (6, 5, 3, 1, 0, 0, 0, 1, 3, 4),
    "rock": (4, 4, 2, 0, -1, -1, 1, 3, 3, 3),
    "pop": (-1, 0, 1, 2, 3, 3, 2, 1, 0, 0),
    "jazz": (2, 3, 2, 1, -1, -1, 0, 1, 2, 2),
    "classical": (2, 2, 1, 0, 0, 0, -1, 0, 1, 2),
    "electronic": (5, 5, 2, 0, -2, -1, 0, 2, 4, 4),
    "speech": (-12, -9, -4, -1, 0, 1, 3, 3, 0, -3),
}
# Names any other gains. Selecting it restores the last such gains.
CUSTOM_PRESET = "custom"

MIN_SPEED = 0.5
MAX_SPEED = 3.0


def get_preset_name(gains: BandGains) -> str:
    return next((name for name, preset in PRESETS.items() if preset == gains), CUSTOM_PRESET)
