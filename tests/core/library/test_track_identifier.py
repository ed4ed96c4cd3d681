from contextlib import suppress
from pathlib import Path

import av
import mediafile
import numpy as np
import pytest
from mutagen.apev2 import APEv2
from mutagen.id3 import ID3

from oddly.core.errors import AudioError
from oddly.core.library import track_reader
from oddly.core.library.track_identifier import identify_file
from tests.audio_files import CODECS, make_song, write_audio

SAMPLE_DIRECTORY = Path(__file__).parents[2] / "stored/ids"


def read_hashes(path):
    """Return the preferred id and the fingerprint."""
    track, audio = identify_file(str(path.parent), path.name)[0]
    return track.id, audio.fingerprint


def read_id(path):
    return read_hashes(path)[0]


@pytest.mark.parametrize("suffix", [*CODECS, ".ogg"])
def test_the_hashes_survive_a_move_and_new_tags(put, suffix):
    path = put(f"a{suffix}", seconds=3, title="Before")
    before = read_hashes(path)
    tags = mediafile.MediaFile(path)
    tags.update({"title": "After", "lyrics": "la " * 30_000})
    tags.save()
    assert read_hashes(path.rename(path.with_name(f"b{suffix}"))) == before
    assert set(read_hashes(put(f"other{suffix}", seconds=3))).isdisjoint(before)


def test_tags_at_the_end_of_an_mp3_do_not_count(put):
    path = put("a.mp3", title="Song")
    before = read_hashes(path)
    ape = APEv2()
    ape["replaygain_track_gain"] = "-3 dB"
    ape.save(path)
    ID3(path).save(path, v1=2)
    assert path.read_bytes()[-128:].startswith(b"TAG")
    assert read_hashes(path) == before


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3"])
def test_leading_silence_does_not_make_tracks_collide(music, suffix):
    silence = np.zeros(30 * 22050, np.float32)
    songs = [np.concatenate([silence, make_song("beat", seed, 1)]) for seed in (1, 2)]
    paths = [write_audio(music / f"{n}{suffix}", samples, 22050) for n, samples in enumerate(songs)]
    assert read_id(paths[0]) != read_id(paths[1])


@pytest.mark.parametrize("suffix", [".flac", ".mp3"])
def test_a_longer_edit_is_another_track(music, suffix):
    samples = make_song("beat", 1, 30)
    short = write_audio(music / f"short{suffix}", samples[: 25 * 22050], 22050)
    assert read_id(short) != read_id(write_audio(music / f"long{suffix}", samples, 22050))


def test_ids_stay_what_they_were_in_the_first_release(music):
    """Answers, plays and playlists are stored by id."""
    noise = np.random.default_rng(0).integers(-128, 128, 100_000) / 256
    assert read_id(write_audio(music / "noise.wav", noise)) == "ac82bc16d332cd29"


@pytest.mark.parametrize("path", sorted(SAMPLE_DIRECTORY.iterdir()), ids=lambda path: path.suffix)
def test_ids_of_coded_files_outlast_a_new_ffmpeg(path):
    """Each is a synthetic note named by its id, kept because encoders' bytes change."""
    assert read_id(path) == path.stem


@pytest.mark.parametrize("suffix", [".flac", ".mp3", ".m4a", ".opus", ".ogg", ".wav"])
def test_a_fingerprint_survives_remultiplexing(put, music, suffix):
    path = put(f"a{suffix}", seconds=5)
    with av.open(path) as source, av.open(music / f"b{suffix}", "w") as target:
        target.metadata["title"] = "Remultiplexed"
        stream = target.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux(audio=0):
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    assert read_hashes(music / f"b{suffix}")[1] == read_hashes(path)[1]


@pytest.mark.parametrize("seconds", [3, 20])
@pytest.mark.parametrize("suffix", [".flac", ".mp3", ".m4a", ".opus", ".ogg"])
def test_raw_streams_give_the_results_of_ffmpeg(music, monkeypatch, suffix, seconds):
    samples = make_song("beat", 1, seconds, 44100)
    path = write_audio(music / f"a{suffix}", samples, title="Song", artist="Band")
    assert track_reader.read_file_contents(str(music), path.name).raw_stream
    ((track, audio),) = identify_file(str(music), path.name)
    monkeypatch.setattr(track_reader, "parse_raw_stream", lambda *arguments: None)
    ((expected_track, expected_audio),) = identify_file(str(music), path.name)
    assert audio == expected_audio
    assert track.duration == pytest.approx(expected_track.duration, abs=0.0011)
    assert track._replace(duration=0) == expected_track._replace(duration=0)


@pytest.mark.parametrize("suffix", [".flac", ".mp3", ".m4a", ".opus", ".ogg"])
def test_a_truncated_file_is_left_to_ffmpeg(music, suffix):
    path = write_audio(music / f"a{suffix}", make_song("beat", 1, 5, 44100), title="Song")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with suppress(AudioError):
        assert not track_reader.read_file_contents(str(music), path.name).raw_stream
