import av
import numpy as np
import pytest
import soundfile

from oddly.core.audio import duration
from oddly.core.audio.decoding import open_decoder
from oddly.core.audio.probing import probe_stream
from oddly.core.errors import AudioError
from oddly.core.playback.pcm_reader import read_track as read_pcm
from tests.audio_capture import wait_until
from tests.audio_files import decode_audio, make_tone, read_track, write_audio

RATE = 44100


def get_frequency(samples, rate):
    return np.abs(np.fft.rfft(samples[0, : rate // 4], rate)).argmax()


def count_played_seconds(path, offset=0.0):
    return sum(len(block) / rate for block, rate, *_ in read_pcm(read_track(path), offset))


def write_segments(path, codec, muxer, segments):
    """Concatenate raw streams of (frequency, seconds, kbit/s), with no header."""
    with path.open("wb") as file:
        for frequency, seconds, bitrate in segments:
            options = {"write_xing": "0", "id3v2_version": "0"} if muxer == "mp3" else {}
            with av.open(file, "w", muxer, options) as container:
                stream = container.add_stream(codec, RATE, layout="mono", bit_rate=1000 * bitrate)
                samples = make_tone(frequency, seconds)
                samples += 0.02 * np.random.default_rng(0).standard_normal(len(samples), np.float32)
                frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
                frame.rate, frame.pts = RATE, 0
                container.mux(stream.encode(frame) + stream.encode(None))
    return path


@pytest.mark.parametrize("bitrates", [(32, 192, 192), (192, 32, 32), (192, 32, 192)], ids=str)
@pytest.mark.parametrize(
    ("suffix", "codec", "muxer"),
    [("mp3", "libmp3lame", "mp3"), ("mp2", "mp2", "mp2"), ("aac", "aac", "adts")],
)
def test_a_headerless_vbr_stream_has_its_length_and_seeks(tmp_path, suffix, codec, muxer, bitrates):
    segments = zip((300, 500, 700), (4, 6, 4), bitrates, strict=True)
    path = write_segments(tmp_path / f"a.{suffix}", codec, muxer, segments)
    assert read_track(path).duration == pytest.approx(14, abs=0.2)
    assert count_played_seconds(path) == pytest.approx(14, abs=0.2)
    for start, expected in (3.5, 300), (4.3, 500), (9.6, 500), (10.4, 700):
        assert get_frequency(*decode_audio(path, start, exact=False)) == expected


def write_vbr_mp3(path, seconds=8):
    noise = np.random.default_rng(0).standard_normal(seconds * RATE)
    samples = make_tone(440, seconds) + 0.05 * noise
    soundfile.write(path, samples, RATE, bitrate_mode="VARIABLE", compression_level=0.5)
    assert b"Xing" in path.read_bytes()
    return path


@pytest.mark.parametrize("factor", [0, 0.3, 4])
@pytest.mark.parametrize("header", [b"Info", b"Xing"])
def test_an_mp3_with_a_wrong_frame_count_is_measured(tmp_path, header, factor):
    path = tmp_path / "a.mp3"
    write_vbr_mp3(path) if header == b"Xing" else write_audio(path, make_tone(440, 8))
    content = bytearray(path.read_bytes())
    field = slice(content.index(header) + 8, content.index(header) + 12)
    content[field] = round(int.from_bytes(content[field]) * factor).to_bytes(4)
    path.write_bytes(content)
    assert read_track(path).duration == pytest.approx(8, abs=0.1)
    assert count_played_seconds(path) == pytest.approx(8, abs=0.1)


def test_concatenated_mp3_files_have_their_total_length(tmp_path):
    first = write_vbr_mp3(tmp_path / "1.mp3", 3).read_bytes()
    (path := tmp_path / "a.mp3").write_bytes(first + write_vbr_mp3(path).read_bytes())
    assert read_track(path).duration == pytest.approx(11, abs=0.2)


@pytest.mark.parametrize("stated_seconds", [0, 3, 40])
def test_a_flac_file_with_a_wrong_sample_count_is_measured(tmp_path, stated_seconds):
    path = write_audio(tmp_path / "a.flac", np.append(make_tone(300, 6), make_tone(700, 2)))
    content = bytearray(path.read_bytes())
    content[22:26] = (stated_seconds * RATE).to_bytes(4)
    path.write_bytes(content)
    assert read_track(path).duration == 8
    assert count_played_seconds(path, 6.5) == pytest.approx(1.5)
    with open_decoder(str(path), exact=False) as decoder:
        assert decoder.duration == pytest.approx(8)


@pytest.mark.parametrize("stated_bytes", [0, 2 * RATE, 100 * RATE, 0xFFFFFFFF - 100])
def test_a_wav_file_with_a_wrong_size_is_measured(tmp_path, stated_bytes):
    path = write_audio(tmp_path / "a.wav", make_tone(440, 8))
    content = bytearray(path.read_bytes())
    offset = content.index(b"data") + 4
    content[offset : offset + 4] = stated_bytes.to_bytes(4, "little")
    content[4:8] = (stated_bytes + offset - 4).to_bytes(4, "little")
    path.write_bytes(content)
    assert read_track(path).duration == pytest.approx(8, abs=0.01)
    assert count_played_seconds(path) == pytest.approx(8, abs=0.01)


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        (".webm", {"live": "1"}),
        (".mka", {"live": "1"}),
        (".m4a", {"movflags": "empty_moov", "frag_duration": "1000000"}),
    ],
)
def test_a_streamed_container_is_measured(tmp_path, suffix, options):
    samples = np.append(make_tone(300, 6), make_tone(700, 2))
    path = write_audio(tmp_path / f"a{suffix}", samples, options=options)
    assert read_track(path).duration == pytest.approx(8, abs=0.05)
    assert get_frequency(*decode_audio(path, 6.2)) == 700


@pytest.mark.parametrize("suffix", [".mp3", ".flac"])
def test_a_file_that_ends_inside_a_frame_is_reported(tmp_path, suffix):
    path = write_audio(tmp_path / f"a{suffix}", make_tone(440, 12))
    path.write_bytes(path.read_bytes()[:30_001])
    assert read_track(path).duration == pytest.approx(12, abs=0.1)
    with pytest.raises(AudioError, match="truncated"):
        count_played_seconds(path)


@pytest.mark.parametrize("name", ["a.mp3", "vbr.mp3", "raw.mp3", "a.flac", "a.m4a", "a.wav"])
def test_a_correct_header_is_verified_without_reading_the_file(tmp_path, monkeypatch, name):
    path = tmp_path / name
    options = {"write_xing": "0"} if name == "raw.mp3" else None
    if name == "vbr.mp3":
        write_vbr_mp3(path, 14)
    else:
        write_audio(path, make_tone(440, 14), options=options)
    monkeypatch.setattr(duration, "open_container", None)
    assert probe_stream(str(path)).duration == pytest.approx(14, abs=0.1)


@pytest.mark.parametrize("options", [None, {"fflags": "+bitexact"}], ids=["serials", "one serial"])
@pytest.mark.parametrize(
    "codecs", [[None] * 3, ["libopus"] * 3, ["flac", None, "libopus"]], ids=str
)
def test_a_chained_ogg_file_plays_and_seeks_across_links(tmp_path, codecs, options):
    links = [(300, 2, 22050, 1), (500, 7, 48000, 2), (700, 3, 32000, 1)]
    with (path := tmp_path / "radio.ogg").open("wb") as file:
        for codec, (frequency, seconds, rate, channels) in zip(codecs, links, strict=True):
            samples = [make_tone(frequency, seconds, rate)] * channels
            link = write_audio(tmp_path / "link.ogg", samples, rate, codec, options=options)
            file.write(link.read_bytes())
    assert read_track(path).duration == pytest.approx(12, abs=0.01)
    assert count_played_seconds(path) == pytest.approx(12, abs=0.03)
    for start, expected in (1.7, 300), (2.05, 500), (8.7, 500), (9.05, 700):
        samples, rate = decode_audio(path, start)
        assert (len(samples), rate, get_frequency(samples, rate)) == (2, 48000, expected)
        assert samples.shape[1] / rate == pytest.approx(12 - start, abs=0.03)


def test_an_ogg_file_chained_to_itself_has_twice_its_length(tmp_path):
    path = write_audio(tmp_path / "a.ogg", make_tone(440, 7))
    path.write_bytes(2 * path.read_bytes())
    assert read_track(path).duration == pytest.approx(14, abs=0.01)


def test_a_player_seeks_in_a_headerless_mp3_and_finishes_a_chain(player_fixture):
    links = [
        player_fixture.write_audio("2.ogg", make_tone(frequency, 1, rate), rate).read_bytes()
        for frequency, rate in [(900, 22050), (1100, 48000)]
    ]
    (player_fixture.music_directory / "2.ogg").write_bytes(b"".join(links))
    segments = [(300, 30, 32), (700, 2, 320)]
    write_segments(player_fixture.music_directory / "1.mp3", "libmp3lame", "mp3", segments)
    player = player_fixture.start_player()
    player.queue.play_tracks(player_fixture.scan_tracks())
    wait_until(lambda: player_fixture.capture.has_tone(300))
    player.playback.seek_to(30.8)
    for frequency in 700, 900, 1100:
        wait_until(lambda frequency=frequency: player_fixture.capture.has_tone(frequency))
    wait_until(lambda: player.playback.get_status().state == "stopped")
    assert player_fixture.error_messages == []
