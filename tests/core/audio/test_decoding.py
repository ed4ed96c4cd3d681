from itertools import pairwise

import mutagen.mp4
import numpy as np
import pytest
import soundfile
from mutagen.ogg import OggPage

from oddly.core.audio.decoding import open_decoder
from oddly.core.errors import AudioError
from tests.audio_files import decode_audio, make_tone, write_audio

RATE = 48000
FRAMES = 20 * RATE + 999


def make_noise():
    """Noise has no period, so a shift by one sample is detectable."""
    white = np.random.default_rng(0).standard_normal(FRAMES)
    return np.convolve(white, np.full(4, 0.05), "same")


@pytest.mark.parametrize("suffix", [".flac", ".mp3", ".opus", ".ogg", ".m4a", ".wav", ".wv"])
def test_is_exact_to_the_sample_from_the_start_and_after_any_seek(tmp_path, suffix):
    original = make_noise()
    with open_decoder(str(write_audio(tmp_path / f"a{suffix}", original, RATE))) as decoder:
        for start in 0, 9.123, 0.1, 19.9, 0.7, 0:
            decoded = np.concatenate(list(decoder.read_blocks(start)), axis=1)[0]
            expected = original[round(start * RATE) :]
            assert len(decoded) == len(expected)
            assert np.correlate(decoded[:4600], expected[300:4300]).argmax() == 300


@pytest.mark.parametrize("seconds", [0.3, 1.01, 2.5])
def test_a_vorbis_file_of_one_page_keeps_its_length(tmp_path, seconds):
    samples = make_tone(440, seconds)
    assert decode_audio(write_audio(tmp_path / "a.ogg", samples))[0].shape[1] == len(samples)


def test_seeks_exactly_in_vorbis_whose_pages_start_within_a_packet(tmp_path):
    path = write_audio(
        tmp_path / "a.ogg", np.random.default_rng(0).uniform(-0.3, 0.3, (2, 20 * 44100))
    )
    with path.open("rb") as file:
        pages = [OggPage(file) for _ in range(path.read_bytes().count(b"OggS"))]
    for page, following in pairwise(pages[2:]):
        if len(packet := following.packets[0]) > 255 and len(page.packets) < 100:
            page.packets.append(packet[:255])
            following.packets[0], page.complete, following.continued = packet[255:], False, True
    assert any(page.continued for page in pages)
    path.write_bytes(b"".join(page.write() for page in pages))
    samples, rate = decode_audio(path)
    for start in range(7, 14):
        np.testing.assert_allclose(
            decode_audio(path, start)[0], samples[:, start * rate :], atol=1e-4
        )


def test_uses_the_length_in_the_itunsmpb_tag(tmp_path):
    path = write_audio(tmp_path / "a.m4a", make_tone(440, 1))
    tagged = mutagen.mp4.MP4(path)
    gapless_info = f" 00000000 00000400 {44100 - 43900:08X} {43900:016X} 00000000"
    tagged["----:com.apple.iTunes:iTunSMPB"] = [gapless_info.encode()]
    tagged.save()
    assert decode_audio(path)[0].shape[1] == 43900


def test_reads_past_corrupt_packets(tmp_path):
    path = write_audio(tmp_path / "a.m4a", make_noise(), RATE)
    content = bytearray(path.read_bytes())
    content[50_000:53_000] = np.random.default_rng(0).bytes(3000)
    path.write_bytes(content)
    assert FRAMES - RATE < decode_audio(path)[0].shape[1] < FRAMES


def test_follows_a_change_of_rate_and_channels(tmp_path):
    first = write_audio(tmp_path / "1.mp3", np.stack([make_tone(440, 2, 32000)] * 2), 32000)
    second = write_audio(tmp_path / "2.mp3", make_tone(440, 2, 22050), 22050)
    (joined := tmp_path / "joined.mp3").write_bytes(first.read_bytes() + second.read_bytes())
    with open_decoder(str(joined)) as decoder:
        samples = np.concatenate(list(decoder.read_blocks()), axis=1)[0]
        assert len(samples) / decoder.rate == pytest.approx(4, abs=0.2)
        tail = samples[-decoder.rate * 3 // 2 :][: decoder.rate]
    assert np.abs(np.fft.rfft(tail)).argmax() == 440


def test_follows_a_change_of_layout_with_the_same_channel_count(tmp_path):
    with (joined := tmp_path / "broadcast.ac3").open("wb") as file:
        for layout in "3.0", "2.1":
            part = write_audio(
                tmp_path / "a.ac3", [make_tone(440, 1)] * 3, codec="ac3", layout=layout
            )
            file.write(part.read_bytes())
    assert decode_audio(joined)[0].shape[1] == pytest.approx(2 * 44100, rel=0.05)


@pytest.mark.parametrize("suffix", [".flac", ".wav"])
def test_downmixes_surround_channels_to_the_correct_sides(tmp_path, suffix):
    silence = np.zeros(44100)
    centre, back_left = make_tone(500, 1), make_tone(900, 1)
    channels = np.stack([silence, silence, centre, silence, back_left, silence])
    soundfile.write(path := tmp_path / f"a{suffix}", channels.T, 44100)
    left, right = np.abs(np.fft.rfft(decode_audio(path)[0]))
    assert left[500] == pytest.approx(right[500]) and left[500] > 1000
    assert left[900] > 1000 and right[900] < 1


def test_refuses_a_file_that_is_not_audio(tmp_path):
    (path := tmp_path / "a.mp3").write_text("not audio at all")
    with pytest.raises(AudioError):
        decode_audio(path)
