"""Transitions and gains, checked in the mixer's output samples."""

import numpy as np
import pytest

from oddly.core.audio.loudness import measure_loudness
from oddly.core.playback.limiter import Limiter
from oddly.core.playback.transitions import TrackBoundary
from oddly.core.playback.waveform import compute_waveform
from tests.audio_capture import SAMPLE_RATE, measure_discontinuity, measure_rms
from tests.audio_files import make_song, make_tone
from tests.player_fixture import create_services, mix_tracks


def render_tracks(player_fixture, tracks, offset_seconds=0.0, **settings):
    """The left channel, and for each later track its start frame and its offset in seconds."""
    services = create_services(player_fixture.paths, **{"even_loudness": False} | settings)
    blocks, boundaries = [], []
    for item in mix_tracks(services, tracks, offset_seconds)[1]:
        if isinstance(item, TrackBoundary):
            boundaries.append((sum(map(len, blocks)), item.offset_seconds))
        else:
            blocks.append(item[:, 0])
    return np.concatenate(blocks), boundaries


def add_album(player_fixture, parts, suffix=".flac", rates=(SAMPLE_RATE,) * 9, **tags):
    for number, (part, rate) in enumerate(zip(parts, rates, strict=False), 1):
        player_fixture.write_audio(
            f"{number}{suffix}", part, rate, album="A", artist="A", track=number, **tags
        )
    return player_fixture.scan_tracks()


@pytest.mark.parametrize("suffix", [".flac", ".mp3", ".opus", ".ogg", ".m4a"])
@pytest.mark.parametrize("offset", [0, 7.25])
def test_an_album_is_gapless_to_the_sample(player_fixture, suffix, offset):
    signal = make_tone(997, 16, 48000)
    tracks = add_album(player_fixture, np.split(signal, [400_003]), suffix, [48000] * 2)
    output, _ = render_tracks(player_fixture, tracks, offset)
    signal = signal[round(offset * 48000) :]
    assert len(output) == len(signal)
    # A shift by one sample would leave 0.023.
    assert measure_rms(output[-20_000:-4000] - signal[-20_000:-4000]) < 0.01


@pytest.mark.parametrize("split_frame", [44100, 50_000, 61_234])
@pytest.mark.parametrize("suffix", [".aac", ".wma", ".mp2", ".ac3"])
def test_tracks_with_unknown_padding_join_without_a_click(player_fixture, suffix, split_frame):
    for index, part in enumerate(np.split(make_tone(180, 2.5), [split_frame])):
        player_fixture.write_audio(f"{index}{suffix}", [part, part])
    output, [(frame, _)] = render_tracks(player_fixture, player_fixture.scan_tracks())
    join = output[frame - 3000 : frame + 3000]
    assert measure_discontinuity(join, 180) < 0.003
    assert min(map(measure_rms, np.array_split(join, 24))) > 0.25 / 2**0.5 / 2


def test_a_change_of_rate_leaves_no_click(player_fixture):
    rates = [44100, 96000, 96000, 48000, 44100]
    parts = [make_tone(440.25, n + 1, rate)[n * rate :] for n, rate in enumerate(rates)]
    output, _ = render_tracks(player_fixture, add_album(player_fixture, parts, rates=rates))
    np.testing.assert_allclose(output, make_tone(440.25, 5), atol=1e-3)


@pytest.mark.parametrize(
    ("rate", "expected_rate"), [(6000, 48000), (22050, 22050), (88200, 88200), (352800, 176400)]
)
def test_a_stream_has_its_tracks_rate_and_ends_at_a_silent_change_of_rate(
    player_fixture, rate, expected_rate
):
    first = np.concatenate([make_tone(300, 1, rate), np.zeros(rate)])
    tracks = add_album(player_fixture, [first, make_tone(300, 1, 96000)], ".wav", [rate, 96000])
    sample_rate, items = mix_tracks(
        create_services(player_fixture.paths, even_loudness=False), tracks
    )
    assert sample_rate == expected_rate
    assert sum(map(len, items)) == pytest.approx(2 * expected_rate, abs=1)


def test_cue_tracks_concatenate_to_their_file(player_fixture):
    signal = make_tone(997, 3)
    player_fixture.write_audio("live.flac", signal)
    (player_fixture.music_directory / "live.cue").write_text(
        'FILE "live.flac" WAVE\n'
        "TRACK 01 AUDIO\nINDEX 01 00:00:00\nTRACK 02 AUDIO\nINDEX 01 00:01:37\n"
    )
    first, second = player_fixture.scan_tracks()
    np.testing.assert_allclose(render_tracks(player_fixture, [first, second])[0], signal, atol=1e-4)
    assert len(render_tracks(player_fixture, [first])[0]) == SAMPLE_RATE * 112 // 75


def test_unrelated_tracks_crossfade_at_equal_power_without_their_silence(player_fixture):
    player_fixture.write_audio(
        "a/a.wav", np.concatenate([make_tone(300, 10), np.zeros(6 * SAMPLE_RATE)])
    )
    player_fixture.write_audio(
        "b/b.wav", np.concatenate([np.zeros(3 * SAMPLE_RATE), make_tone(700, 10)])
    )
    tracks = player_fixture.scan_tracks()
    output, [(frame, offset)] = render_tracks(player_fixture, tracks, crossfade_seconds=2)
    assert (len(output) / SAMPLE_RATE, frame / SAMPLE_RATE, offset) == pytest.approx(
        (18, 8, 3), abs=0.02
    )
    levels = [measure_rms(part) for part in np.array_split(output, 180)]
    assert levels == pytest.approx([0.25 / 2**0.5] * 180, rel=0.02)
    assert len(render_tracks(player_fixture, tracks, crossfade_seconds=0)[0]) == 29 * SAMPLE_RATE


def test_replaygain_is_by_album_within_it_and_by_track_elsewhere(player_fixture):
    gains = {"rg_track_gain": -12.0, "rg_album_gain": -6.0}
    first, second = add_album(player_fixture, [make_tone(300, 2), make_tone(400, 2)], **gains)
    for tracks, decibels in ([first, second], -6), ([second, first], -12):
        output, _ = render_tracks(player_fixture, tracks, even_loudness=True, crossfade_seconds=0)
        assert 20 * np.log10(output.max() / 0.25) == pytest.approx(decibels, abs=0.05)


def test_untagged_tracks_are_normalised_by_their_analysis(player_fixture):
    for name, style, scale in ("a", "drone", 1.8), ("b", "bells", 0.1), ("c", "beat", 1.5):
        player_fixture.write_audio(
            f"{name}/{name}.wav", np.stack([make_song(style, 0)] * 2) * scale, 22050
        )
    for track in player_fixture.scan_tracks(analyses=True):
        output, _ = render_tracks(player_fixture, [track], even_loudness=True)
        assert measure_loudness(np.stack([output] * 2), SAMPLE_RATE) == pytest.approx(-18, abs=1)


def test_an_album_without_replaygain_keeps_its_quiet_tracks_quiet(player_fixture):
    add_album(player_fixture, [make_tone(300, 4, level=0.5), make_tone(400, 4, level=0.05)])
    output, _ = render_tracks(
        player_fixture, player_fixture.scan_tracks(analyses=True), even_loudness=True
    )
    assert measure_rms(output[: 3 * SAMPLE_RATE]) / measure_rms(
        output[-3 * SAMPLE_RATE :]
    ) == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize("peak", [{}, {"rg_track_peak": 0.9}])
def test_a_boost_never_clips(player_fixture, peak):
    player_fixture.write_audio("a.flac", make_tone(100, 2, level=0.9), rg_track_gain=9.0, **peak)
    output, _ = render_tracks(player_fixture, player_fixture.scan_tracks(), even_loudness=True)
    assert 0.98 < np.abs(output).max() <= 1
    assert measure_rms(output) == pytest.approx(0.707, abs=0.02)  # Still a sine, with no flat tops.


def test_the_limiter_touches_nothing_far_from_a_peak():
    samples = np.stack([make_tone(300, 3)] * 2, axis=1)
    samples[SAMPLE_RATE] = 2
    limiter = Limiter(SAMPLE_RATE)
    blocks = [*map(limiter.limit_block, np.array_split(samples, 37)), limiter.flush()]
    changed = np.flatnonzero((np.concatenate(blocks) != samples).any(axis=1))
    assert SAMPLE_RATE - 600 < changed[0] < changed[-1] < 2 * SAMPLE_RATE
    assert np.concatenate(blocks).max() == 1


def test_the_waveform_follows_the_level(player_fixture):
    player_fixture.write_audio(
        "a.mp3", np.concatenate([make_tone(300, 20, level=level) for level in (0.1, 0.8, 0)])
    )
    [track] = player_fixture.scan_tracks()
    assert compute_waveform(track.source, 9)[1::3] == pytest.approx([0.125, 1, 0], abs=0.03)
    assert not compute_waveform(track.source._replace(path="/no/such/file"), 9).any()
