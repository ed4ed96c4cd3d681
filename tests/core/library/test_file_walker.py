import io
import wave

import av
import mediafile
import numpy as np
import pytest
from PIL import Image

from oddly.core.errors import VideoFileError
from oddly.core.library.file_walker import walk_roots
from tests.audio_files import decode_audio, read_track

IGNORED_DIRECTORIES = [
    *("#recycle", "#snapshot", "@Recycle", ".recycle", "$Recycle.Bin", "$RECYCLE.BIN"),
    *("@Recently-Snapshot", ".snapshots", ".Trash-1000", "RECYCLER/S-1-5-21-42"),
]


def test_recycle_bins_are_ignored_and_skipped_media_is_counted(music):
    kept = ["Recycler/a.mp3", "Snapshot/a.mp3", "#1 Record/a.mp3"]
    ignored = [f"{name}/Album/a.mp3" for name in IGNORED_DIRECTORIES]
    for name in *kept, *ignored, "a.MKV", "a.mid", "cover.jpg", "#recycle/b.avi":
        (music / name).parent.mkdir(parents=True, exist_ok=True)
        (music / name).touch()
    result = walk_roots([music])
    assert ({path for _, path in result.files}, result.skipped_count) == (set(kept), 2)


@pytest.mark.parametrize("suffix", [".webm", ".weba", ".mp4", ".asf", ".bwf"])
def test_an_audio_only_file_is_listed(put, scan, suffix):
    put(f"a{suffix}", metadata={"title": "Song"})
    assert [track.title for track in scan().tracks] == ["Song"]


def test_an_mp1_file_is_listed(music, scan):
    silent_frame = bytes.fromhex("FFFF44C0").ljust(128, b"\0")  # 128 kbit/s, 384 samples at 48 kHz.
    (music / "a.mp1").write_bytes(silent_frame * 250)
    assert [(track.codec, track.duration) for track in scan().tracks] == [("mp1", 2)]


def write_shorten(path, block_count):
    """Write Shorten version 2: a mono WAV header at 8 kHz, and blocks of 256 zero samples."""

    def encode_rice(value, width):
        return "0" * (value >> width) + "1" + format(value, f"0{width}b")[-width:]

    with wave.open(buffer := io.BytesIO(), "wb") as header:
        header.setparams((1, 2, 8000, 0, "NONE", ""))
    # Sample type, channels, block size, LPC order, mean count and skipped bytes.
    bits = "".join(encode_rice(9, 2) + encode_rice(value, 9) for value in (5, 1, 256, 0, 0, 0))
    verbatim, zero_block, end = (encode_rice(command, 2) for command in (9, 8, 4))
    bits += verbatim + encode_rice(44, 5) + "".join(encode_rice(b, 8) for b in buffer.getvalue())
    bits += zero_block * block_count + end
    bits += "0" * (-len(bits) % 32)
    path.write_bytes(b"ajkg\2" + int(bits, 2).to_bytes(len(bits) // 8))


def test_a_shorten_file_is_listed_with_its_length(music, scan):
    write_shorten(music / "a.shn", 125)
    assert [(track.codec, track.duration) for track in scan().tracks] == [("shorten", 4)]
    assert decode_audio(music / "a.shn", 3)[0].shape == (1, 8000)


def test_a_cover_does_not_make_a_video(put):
    Image.new("RGB", (40, 40)).save(buffer := io.BytesIO(), "PNG")
    path = put("a.mp4", title="Song", images=[mediafile.Image(buffer.getvalue())])
    assert read_track(path).title == "Song"


@pytest.mark.parametrize(
    ("suffix", "video_codec", "audio_codec"),
    [(".mp4", "mpeg4", "aac"), (".asf", "msmpeg4", "aac"), (".webm", "libvpx-vp9", "libopus")],
)
def test_a_video_is_not_listed_but_can_be_played(music, scan, suffix, video_codec, audio_codec):
    with av.open(path := music / f"a{suffix}", "w") as container:
        video = container.add_stream(video_codec, 10, width=32, height=32)
        audio = container.add_stream(audio_codec, 48000, layout="mono")
        for _ in range(5):
            container.mux(video.encode(av.VideoFrame.from_image(Image.new("RGB", (32, 32)))))
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.float32), "fltp", "mono")
        frame.rate, frame.pts = 48000, 0
        container.mux(video.encode(None) + audio.encode(frame) + audio.encode(None))
    with pytest.raises(VideoFileError):
        read_track(path)
    assert read_track(path, accept_video=True).samplerate == 48000
    assert scan().tracks == []
