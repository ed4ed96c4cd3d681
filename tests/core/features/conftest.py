import pytest

from oddly.core.audio.sampling import SAMPLE_RATE
from oddly.core.audio.source import AudioSource
from oddly.core.features.descriptors.analysis import analyse_track
from tests.audio_files import write_audio
from tests.models import FEATURE_MODEL


@pytest.fixture
def analyse_samples(tmp_path):
    def analyse(samples, name="a.wav", rate=SAMPLE_RATE):
        return analyse_track(
            AudioSource(str(write_audio(tmp_path / name, samples, rate))), FEATURE_MODEL
        )

    return analyse
