import pytest

from tests.audio_files import make_tone, write_audio


@pytest.fixture
def title():
    return "$(touch pwned); `x` 東京"


@pytest.fixture
def audio_path(tmp_path, title):
    """A file outside the library, whose name is not valid UTF-8."""
    path = tmp_path / "caf\udce9 #1%41.flac"
    return write_audio(path, make_tone(600, 60), title=title, artist="Ann")
