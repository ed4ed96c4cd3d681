import pytest
from PIL import Image

from tests.audio_capture import run_pulse_sink, wait_until
from tests.audio_files import make_tone, write_audio
from tests.driving import run_in_terminal

DEVICE_QUERY, VERSION_QUERY = "\x1b[c", "\x1b[>0q"
SIXEL_START, KITTY_PLACEHOLDER, HALF_BLOCK = "\x1bP", "\U0010eeee", "▀"


def make_kitty_replies(version):
    return {
        "\x1b_G": "\x1b_Gi=31;OK\x1b\\",
        DEVICE_QUERY: "\x1b[?62;c",
        VERSION_QUERY: f"\x1bP>|kitty({version})\x1b\\",
    }


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ({DEVICE_QUERY: "\x1b[?62;4c"}, SIXEL_START),
        (make_kitty_replies("0.32.2"), KITTY_PLACEHOLDER),
        (make_kitty_replies("0.26.5"), HALF_BLOCK),
    ],
    ids=["sixel", "kitty", "old kitty"],
)
def test_the_cover_uses_only_graphics_that_the_terminal_draws(tmp_path, replies, expected):
    path = write_audio(tmp_path / "song.flac", make_tone(440, 30, level=0), title="Quiet")
    Image.new("RGB", (64, 64), "red").save(tmp_path / "cover.png")
    # Without a device, a warning would cover part of the image and delay it.
    with run_pulse_sink(), run_in_terminal(path, replies=replies) as player:
        player.wait_for_text("Quiet")
        player.send_keys("6")
        wait_until(lambda: expected.encode() in player.output)
