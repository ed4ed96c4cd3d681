"""The recall of speech detection, and its false positives on music.

    python -m tests.benchmarks.speech VOICES MUSIC...

VOICES has a subdirectory of utterances for each voice. They are joined into recordings of 40 s,
which are then analysed under several conditions.
"""

import argparse
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import soxr
from scipy.signal import fftconvolve, lfilter

from oddly.core.audio.sampling import SAMPLE_RATE
from oddly.core.audio.source import AudioSource
from oddly.core.errors import AudioError
from oddly.core.features.descriptors.analysis import analyse_track
from oddly.core.playback.pcm_reader import read_stereo
from oddly.core.store.paths import AppPaths
from tests.audio_capture import trim_silence
from tests.audio_files import write_audio
from tests.libraries import scan_library
from tests.models import FEATURE_MODEL

SAMPLE_COUNT = 40 * SAMPLE_RATE
RECORDINGS_PER_VOICE = 3
MIN_MUSIC_SECONDS = 20


def read_mono(path):
    blocks, rates, *_ = zip(*read_stereo(AudioSource(str(path))), strict=True)
    samples = soxr.resample(np.concatenate(blocks).mean(axis=1), rates[0], SAMPLE_RATE)
    return trim_silence(samples, 0.03 * np.abs(samples).max()) / (samples.std() + 1e-9)


def join_utterances(utterances, rng):
    parts = []
    while sum(map(len, parts)) < SAMPLE_COUNT:
        with suppress(AudioError):
            parts += [
                read_mono(rng.choice(utterances)),
                np.zeros(rng.integers(SAMPLE_RATE // 10, SAMPLE_RATE)),
            ]
    return np.concatenate(parts)[:SAMPLE_COUNT]


def create_conditions(music, rng):
    def mix_signals(speech, other, db):
        return speech / speech.std() + other / other.std() * 10 ** (db / 20)

    def add_reverb(speech, seconds, db):
        time = np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
        response = rng.standard_normal(len(time)) * 10 ** (-3 * time / seconds)
        return mix_signals(speech, fftconvolve(speech, response)[:SAMPLE_COUNT], db)

    def compress_dynamics(speech):
        return speech / (np.sqrt(lfilter([0.002], [1, -0.998], speech**2)) + 0.05) ** 0.7

    return {
        "As recorded": lambda speech: speech,
        "In a room": lambda speech: add_reverb(speech, 0.5, -6),
        "In a hall": lambda speech: add_reverb(speech, 1.1, -3),
        "Hiss at −25 dB": lambda speech: mix_signals(
            speech, rng.standard_normal(SAMPLE_COUNT), -25
        ),
        "Heavily compressed": compress_dynamics,
        "Music at −20 dB": lambda speech: mix_signals(
            speech, np.resize(read_mono(rng.choice(music)), SAMPLE_COUNT), -20
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voices", type=Path)
    parser.add_argument("music", type=Path, nargs="+")
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as temporary_directory:
        services = scan_library(
            AppPaths.from_directory(Path(temporary_directory)), *arguments.music
        )
        tracks = services.library.snapshot.by_id.values()
        music = [track for track in tracks if track.duration >= MIN_MUSIC_SECONDS]
        false_positives = [
            track.path for track in music if track.id in services.library.exclusions.spoken
        ]
        print(
            f"Music taken for speech: {len(false_positives)} of {len(music)}",
            *false_positives,
            sep="\n",
        )
        voices = [sorted(voice.iterdir()) for voice in sorted(arguments.voices.iterdir())]
        recordings = [
            join_utterances(voice, rng) for voice in voices for _ in range(RECORDINGS_PER_VOICE)
        ]
        for name, degrade in create_conditions(sorted(track.path for track in music), rng).items():
            detected_count = 0
            for speech in map(degrade, recordings):
                path = write_audio(
                    Path(temporary_directory, "talk.mp3"),
                    speech / np.abs(speech).max(),
                    SAMPLE_RATE,
                )
                detected_count += analyse_track(AudioSource(str(path)), FEATURE_MODEL).is_spoken
            print(f"{name}: {detected_count} of {len(recordings)}")


if __name__ == "__main__":
    main()
