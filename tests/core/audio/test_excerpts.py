import numpy as np
import pytest
import soundfile

from oddly.core.audio.excerpts import AudioReader, read_excerpts
from oddly.core.audio.loudness import measure_loudness
from oddly.core.audio.sampling import EXCERPT_SECONDS, SAMPLE_RATE, Sampling
from oddly.core.audio.source import AudioSource
from oddly.core.errors import AudioError
from tests.audio_files import make_song, make_tone, write_audio

SAMPLING = Sampling(SAMPLE_RATE, 5, EXCERPT_SECONDS)


def read_default_excerpts(source):
    return read_excerpts(source, SAMPLING)


def make_chirp(seconds, rate=SAMPLE_RATE):
    """Return a tone that rises by 20 Hz per second from 200 Hz: its frequency encodes the time."""
    time = np.arange(seconds * rate) / rate
    return 0.3 * np.sin(2 * np.pi * (200 + 10 * time) * time)


def estimate_starts(excerpts):
    window = excerpts.samples[:, : SAMPLE_RATE // 5] * np.hanning(SAMPLE_RATE // 5)
    return (np.abs(np.fft.rfft(window, SAMPLE_RATE)).argmax(axis=1) - 202) / 20


def make_silence(seconds):
    return np.zeros(seconds * SAMPLE_RATE)


def write_and_read_excerpts(path, samples, rate=SAMPLE_RATE):
    return read_default_excerpts(AudioSource(str(write_audio(path, samples, rate))))


STARTS_IN_40_SECONDS = [1.75, 9.75, 17.75, 25.75, 33.75]


@pytest.mark.parametrize(
    ("suffix", "rate"),
    [
        ("flac", 8000),
        ("wav", 192000),
        ("mp3", SAMPLE_RATE),
        ("opus", 48000),
        ("m4a", SAMPLE_RATE),
        ("ogg", SAMPLE_RATE),
    ],
)
def test_excerpts_are_spread_evenly_and_report_their_starts(tmp_path, suffix, rate):
    excerpts = write_and_read_excerpts(tmp_path / f"a.{suffix}", make_chirp(40, rate), rate)
    assert excerpts.samples.shape == (5, SAMPLING.frame_count)
    assert excerpts.starts == pytest.approx(STARTS_IN_40_SECONDS, abs=0.15)
    assert estimate_starts(excerpts) == pytest.approx(STARTS_IN_40_SECONDS, abs=0.3)


def test_a_cue_track_stays_within_its_range(tmp_path):
    path = str(write_audio(tmp_path / "a.flac", make_chirp(70), SAMPLE_RATE))
    excerpts = read_default_excerpts(AudioSource(path, 20, 60))
    assert excerpts.starts == pytest.approx(STARTS_IN_40_SECONDS)
    assert estimate_starts(excerpts) - 20 == pytest.approx(STARTS_IN_40_SECONDS, abs=0.1)
    assert estimate_starts(read_default_excerpts(AudioSource(path, 30, 36))) == pytest.approx(
        [30, 31.5], abs=0.1
    )


@pytest.mark.parametrize(("before", "between"), [(200, 0), (0, 300)])
def test_long_silences_are_skipped(tmp_path, before, between):
    first, hidden = np.split(make_chirp(40), [24 * SAMPLE_RATE])
    samples = np.concatenate([make_silence(before), first, make_silence(between), hidden])
    excerpts = write_and_read_excerpts(tmp_path / "a.flac", samples)
    assert estimate_starts(excerpts) == pytest.approx(STARTS_IN_40_SECONDS, abs=4)
    assert excerpts.starts[-1] > before + between + 24


def test_a_few_seconds_of_audio_between_the_probes_are_found(tmp_path):
    excerpts = write_and_read_excerpts(
        tmp_path / "a.flac", np.concatenate([make_silence(6), make_chirp(3), make_silence(471)])
    )
    assert excerpts.starts == pytest.approx([6])


@pytest.mark.parametrize("claimed_fraction", [0, 0.02, 0.4, 5])
def test_an_mp3_with_a_wrong_duration_is_still_covered(tmp_path, claimed_fraction):
    path = write_audio(tmp_path / "a.mp3", make_chirp(40), SAMPLE_RATE)
    content = bytearray(path.read_bytes())
    tag = content.index(b"Info")
    content[tag : tag + 4] = b"Xing"
    count = slice(tag + 8, tag + 12)
    content[count] = round(int.from_bytes(content[count]) * claimed_fraction).to_bytes(4)
    path.write_bytes(content)
    excerpts = read_default_excerpts(AudioSource(str(path)))
    assert excerpts.starts == pytest.approx(STARTS_IN_40_SECONDS, abs=0.3)
    assert estimate_starts(excerpts) == pytest.approx(STARTS_IN_40_SECONDS, abs=0.3)


@pytest.mark.parametrize("suffix", ["mp3", "flac"])
def test_a_truncated_file_gives_excerpts_of_its_remainder(tmp_path, suffix):
    path = write_audio(tmp_path / f"a.{suffix}", make_chirp(80), SAMPLE_RATE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    excerpts = read_default_excerpts(AudioSource(str(path)))
    assert 28 < excerpts.starts[-1] < 45 - EXCERPT_SECONDS
    assert estimate_starts(excerpts) == pytest.approx(excerpts.starts, abs=0.3)


def test_channels_in_opposite_phase_keep_their_loudness(tmp_path):
    left = make_song("bells", 1, 20)
    excerpts = write_and_read_excerpts(tmp_path / "a.wav", np.stack([left, -left]))
    assert excerpts.samples.std() == pytest.approx(left.std(), rel=0.1)
    assert excerpts.loudness_lufs == pytest.approx(
        measure_loudness(np.stack([left, -left]), SAMPLE_RATE), abs=0.5
    )
    assert excerpts.peak == pytest.approx(0.5, abs=0.01)


def test_nan_samples_do_not_propagate(tmp_path):
    samples = make_chirp(20)
    samples[::50_000] = np.nan
    soundfile.write(tmp_path / "a.wav", samples, SAMPLE_RATE, "FLOAT")
    assert np.isfinite(read_default_excerpts(AudioSource(str(tmp_path / "a.wav"))).samples).all()


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (make_silence(30), "^silent$"),
        (make_tone(440, 1, SAMPLE_RATE), "too short"),
        (make_tone(440, 0.01, SAMPLE_RATE), "too short"),
        (np.concatenate([make_tone(440, 0.5, SAMPLE_RATE), make_silence(30)]), "too short"),
    ],
)
def test_audio_that_cannot_be_analysed_gives_the_reason(tmp_path, samples, reason):
    with pytest.raises(AudioError, match=reason):
        write_and_read_excerpts(tmp_path / "a.flac", samples)


def test_mono_is_as_loud_as_the_same_samples_on_both_channels(tmp_path):
    samples = make_song("bells", 1, 20)
    both = write_and_read_excerpts(tmp_path / "both.wav", np.stack([samples, samples]))
    mono = write_and_read_excerpts(tmp_path / "mono.wav", samples)
    assert mono.loudness_lufs == pytest.approx(both.loudness_lufs, abs=0.01)


def test_a_reader_decodes_each_sampling_once(tmp_path):
    samples = np.random.default_rng(0).uniform(-0.5, 0.5, 10 * SAMPLE_RATE)
    reader = AudioReader(AudioSource(str(write_audio(tmp_path / "a.wav", samples, SAMPLE_RATE))))
    excerpts = reader.read_excerpts(Sampling(8000, 2, 3.0))
    assert excerpts.samples.shape == (2, 24_000) and excerpts.starts == [1.0, 6.0]
    (tmp_path / "a.wav").unlink()
    assert reader.read_excerpts(Sampling(8000, 2, 3.0)) is excerpts
