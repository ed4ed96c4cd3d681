import subprocess
import sys

import numpy as np
import pytest

from oddly.core.audio.sampling import SAMPLE_RATE
from oddly.core.features.descriptors.layout import RAW_WIDTH, THESIS, split_groups
from oddly.core.metric.distances import compute_pairwise_squared_distances
from tests.analyses import make_adapted_space
from tests.audio_files import STYLES, make_song, make_tone, write_audio
from tests.models import METRIC_MODEL, MODELS

SECONDS = 10
TIME = np.arange(SECONDS * SAMPLE_RATE) / SAMPLE_RATE
NOISE = 0.1 * np.random.default_rng(0).standard_normal(len(TIME))


@pytest.fixture
def extract_groups(analyse_samples):
    return lambda samples: split_groups(analyse_samples(samples).raw)


def make_drums(bpm, decay=30):
    return 2 * NOISE * np.exp(-decay * (TIME % (60 / bpm)))


def make_chord(*semitones):
    return sum(make_tone(440 * 2 ** (value / 12), SECONDS, SAMPLE_RATE, 0.1) for value in semitones)


def test_the_thesis_features_of_a_tone_and_of_noise(extract_groups):
    assert (THESIS.start, THESIS.stop) == (0, 53)
    pure, noise = extract_groups(make_tone(1760, SECONDS, SAMPLE_RATE)), extract_groups(NOISE)
    assert pure["centroid"] == pytest.approx([1760, 0, 1760, 1760, 1760], abs=30)
    assert pure["roll_off"][3] == pytest.approx(1760, abs=25)
    assert pure["zero_crossings"][0] == pytest.approx(2 * 1760 / SAMPLE_RATE, rel=0.01)
    assert pure["chroma"].argmax() == 9  # A
    assert pure["flatness"][0] < -50
    assert noise["centroid"][0] == pytest.approx(SAMPLE_RATE / 4, rel=0.02)
    assert noise["roll_off"][0] == pytest.approx(0.85 * SAMPLE_RATE / 2, rel=0.02)
    assert noise["zero_crossings"][0] == pytest.approx(0.5, abs=0.01)
    assert noise["flatness"][0] == pytest.approx(-2.51, abs=0.1)  # Euler's constant, in dB.


@pytest.mark.parametrize("bpm", [60, 93, 120, 147, 165])
def test_tempo(extract_groups, bpm):
    overall, _, _, _, median, _ = extract_groups(make_drums(bpm))["tempo"]
    assert [overall, median] == pytest.approx([bpm, bpm], rel=0.02)


def test_rhythm_descriptors_separate_beats_swells_and_noise(extract_groups):
    beat, swell, noise = (
        extract_groups(make_drums(120)),
        extract_groups(make_drums(120)[::-1]),
        extract_groups(NOISE),
    )
    assert beat["beat_loudness"][0] > 3 * noise["beat_loudness"][0]
    assert beat["pulse"][0] > 0.5 > noise["pulse"][0]
    assert (beat["suddenness"][:8] > 0).all() and (swell["suddenness"][:8] < 0).all()
    tremolo = extract_groups(NOISE * (1.1 + np.sin(2 * np.pi * 5.3 * TIME)))
    assert (tremolo["modulation"].reshape(8, 10).argmax(axis=1) == 6).all()  # 4.4 to 6.4 Hz
    loop = extract_groups(np.resize(NOISE[: 40 * 512], len(TIME)))
    assert (loop["repetition"][:4] > 0.9).all() and (noise["repetition"][:4] < 0.3).all()
    assert (loop["recurrence"] > noise["recurrence"] + 1).all()


def test_partial_descriptors_separate_steady_tones_vibrato_and_noise(extract_groups):
    def make_harmonics(depth):
        phase = 2 * np.pi * 220 * (TIME + depth * np.sin(2 * np.pi * 4 * TIME))
        return sum(0.03 * np.sin(k * phase) for k in range(1, 25)) + NOISE / 50

    steady, vibrato, noise = (
        extract_groups(make_harmonics(0)),
        extract_groups(make_harmonics(0.0005)),
        extract_groups(NOISE),
    )
    assert (steady["contrast"][3:7] > noise["contrast"][3:7] + 3).all()
    assert (steady["steadiness"][24:30] > 0.8).all()
    assert (np.abs(noise["steadiness"][24:30]) < 0.1).all()
    assert (vibrato["glide"][3:] > steady["glide"][3:] + 1).all()


def test_harmony_is_key_invariant_and_identifies_the_triad(extract_groups):
    major, shifted, minor = (
        extract_groups(make_chord(*n)) for n in ((0, 4, 7), (5, 9, 12), (0, 3, 7))
    )
    assert shifted["harmony"][:12] == pytest.approx(major["harmony"][:12], abs=0.08)
    assert [value["chords"][:9].argmax() for value in (major, shifted, minor)] == [0, 0, 1]
    assert major["tuning"][1] > 0.9 > 0.2 > extract_groups(make_chord(0, 4.33, 7.67))["tuning"][1]


def test_encodings_of_one_recording_are_nearest_neighbours(analyse_samples):
    recording = make_song("bells", 0, 12, 48000) + make_song("beat", 0, 12, 48000) / 2
    extensions = "flac", "mp3", "opus", "m4a", "ogg"
    copies = {
        extension: analyse_samples(recording, f"a.{extension}", 48000) for extension in extensions
    }
    copies["quiet"] = analyse_samples(recording / 4, "quiet.flac", 48000)
    copies["surround"] = analyse_samples(np.tile(recording / 2, (6, 1)), "six.flac", 48000)
    others = {
        f"{s}{n}": analyse_samples(make_song(s, n) + make_song("beat", n + 9) / 2)
        for s in STYLES
        for n in range(1, 5)
    }
    distances = compute_pairwise_squared_distances(
        make_adapted_space(METRIC_MODEL, copies | others).project_rows()
    )
    assert distances[:7, :7].max() < distances[:7, 7:].min()
    assert copies["quiet"].summary.loudness_lufs == pytest.approx(
        copies["flac"].summary.loudness_lufs - 12.04, abs=0.05
    )


@pytest.mark.parametrize(
    "samples",
    [
        np.full(len(TIME), 0.5),
        np.sign(np.sin(2 * np.pi * 30 * TIME)) * 0.99,
        (TIME % 3 == 0) * 0.9,
        make_song("drone", 1, 2.1),
        make_song("beat", 1) / 300,
    ],
    ids=["constant", "square", "clicks", "shortest", "faint"],
)
def test_degenerate_signals_give_vectors_within_float16_range(analyse_samples, samples):
    analysis = analyse_samples(samples)
    assert analysis.raw.shape == analysis.windows.shape[1:] == (RAW_WIDTH,)
    assert np.abs(analysis.windows).max() < np.finfo(np.float16).max


def test_question_clip_avoids_noise_and_silence(analyse_samples):
    assert not analyse_samples(NOISE).summary.is_answerable
    assert all(analyse_samples(make_song(style, 1)).summary.is_answerable for style in STYLES)
    summary = analyse_samples(
        np.concatenate([NOISE, NOISE, NOISE, make_song("bells", 1, 20)])
    ).summary
    assert summary.is_answerable and 30 <= summary.excerpt_start <= 42
    assert (
        59.9
        <= analyse_samples(
            np.concatenate([np.zeros(60 * SAMPLE_RATE), make_song("beat", 1)])
        ).summary.excerpt_start
        <= 64
    )


def test_analysis_imports_neither_librosa_nor_scipy(tmp_path):
    path = write_audio(tmp_path / "a.flac", make_song("beat", 1), SAMPLE_RATE)
    code = "import sys, pathlib; from oddly.core.features.descriptors.analysis import *; "
    code += "analyse_track(AudioSource(sys.argv[1]), FeatureModel.read(pathlib.Path(sys.argv[2])))"
    code += "; sys.exit(bool({'librosa', 'scipy'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code, path, MODELS.path]).returncode == 0
