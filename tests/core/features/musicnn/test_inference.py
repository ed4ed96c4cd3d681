import numpy as np
import pytest

from oddly.core.audio.source import AudioSource
from oddly.core.features.extraction import run_extractors
from oddly.core.features.musicnn.extractor import MusicnnExtractor
from oddly.core.features.musicnn.inference import Network
from oddly.core.features.musicnn.specification import PATCH_SAMPLES, SAMPLE_RATE, TAGS
from tests.audio_files import make_song, write_audio

# The authors' TensorFlow code on `make_reference_patch()`: each output's first values and norm.
REFERENCE_OUTPUTS = {
    "msd_embedding": ([0.5505, 0.2943, -0.2848, -0.2751, -0.3532, 0.997, 1.6356, -0.4571], 7.7046),
    "msd_tags": ([0.0804, 0.1087, 0.0487, 0.0455, 0.2303, 0.1441, 0.2109, 0.018], 0.4336),
    "mtt_embedding": ([1.5465, 1.2568, -0.0923, 0.0896, -0.0787, -0.0351, -0.1058, -0.065], 9.9843),
    "mtt_tags": ([0.0304, 0.0003, 0.0045, 0.2225, 0.001, 0.0208, 0.1291, 0.0927], 0.3347),
}


def make_reference_patch():
    seconds = np.arange(PATCH_SAMPLES) / SAMPLE_RATE
    notes = 0.2 * np.sin(2 * np.pi * 220 * seconds) * np.exp(-6 * (seconds % 0.5))
    chirp = 0.1 * np.sin(2 * np.pi * (300 * seconds + 1200 * seconds**2))
    noise = 0.02 * np.random.default_rng(0).standard_normal(PATCH_SAMPLES)
    return (notes + chirp + noise).astype(np.float32)


def extract_outputs(graph_path, path, samples):
    source = AudioSource(str(write_audio(path, samples, 22050)))
    return run_extractors([MusicnnExtractor(graph_path)], source)["musicnn"]


def test_outputs_match_the_authors_implementation(graph_path):
    outputs = Network(graph_path).run_patches(make_reference_patch()[None])
    assert outputs.keys() == REFERENCE_OUTPUTS.keys()
    for name, (values, norm) in REFERENCE_OUTPUTS.items():
        tolerance = 0.002 * norm
        assert outputs[name][0, : len(values)] == pytest.approx(values, abs=tolerance), name
        assert np.linalg.norm(outputs[name]) == pytest.approx(norm, abs=tolerance), name


def test_level_does_not_change_the_outputs(graph_path, tmp_path):
    samples = make_song("beat", 1)
    loud = extract_outputs(graph_path, tmp_path / "loud.flac", samples)
    quiet = extract_outputs(graph_path, tmp_path / "quiet.flac", samples / 4)
    for name in loud:
        assert quiet[name] == pytest.approx(loud[name], abs=0.03), name


def test_a_track_shorter_than_a_patch_gets_probabilities(graph_path, tmp_path):
    outputs = extract_outputs(graph_path, tmp_path / "a.flac", make_song("beat", 1)[..., :50_000])
    for network, tags in TAGS.items():
        probabilities = outputs[f"{network}_tags"]
        assert (
            len(probabilities) == len(tags) and ((probabilities >= 0) & (probabilities < 1)).all()
        )
