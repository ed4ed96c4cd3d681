"""Exactness, effects, delay, dropouts, loudness, CPU and memory, on a real-time PulseAudio sink.

    python -m tests.benchmarks.playback DIRECTORY [--only NAME...] [--minutes 2]

DIRECTORY holds full-length music. Needs the pulseaudio, pactl, parec and ffmpeg programs.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
import soxr
from scipy.signal import correlate

from oddly.core.audio.effect_parameters import MAX_SPEED, MIN_SPEED, PRESETS
from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.mix_builder import MixBuilder
from oddly.core.features.musicnn.graph_file import get_graph_path
from oddly.core.library.unregistered_tracks import read_directory
from oddly.core.playback.output_text import format_output
from oddly.core.playback.pcm_reader import read_stereo
from oddly.core.runtime import PlayerRuntime
from oddly.core.store.paths import AppPaths
from tests.audio_capture import (
    SAMPLE_RATE,
    measure_discontinuity,
    measure_pitch,
    measure_rms,
    run_pulse_sink,
    trim_silence,
    wait_until,
)
from tests.audio_files import make_tone, write_audio, write_split_noise
from tests.benchmarks.analysis_speed import run_ffmpeg
from tests.driving import ODDLY_COMMAND, run_in_terminal
from tests.libraries import scan_library
from tests.player_fixture import create_services, mix_tracks

MIN_TRACK_SECONDS = 90
INTRO_SECONDS = 30  # Omitted, since a recording cannot be located in a silent opening.
FORMATS = ("flac", "mp3", "opus", "ogg", "m4a")
KEYS_PER_SECOND = 30
DELAY_ROUNDS = 3
DELAY_RECORDING_FRAMES = 3 * SAMPLE_RATE // 2
EXACT_FORMATS = (44100, 16), (48000, 24), (88200, 24), (96000, 24), (192000, 24)
EFFECT_TONE_HERTZ = 180
EFFECT_CHANGE_COUNT = 24


class PlaybackBenchmark:
    def __init__(self, services, sink, scratch_directory, minutes):
        self.services, self.sink = services, sink
        self.scratch_directory, self.minutes = scratch_directory, minutes
        library = services.library.snapshot.by_id.values()
        self.tracks = [track for track in library if track.duration > MIN_TRACK_SECONDS]

    @contextmanager
    def run_player(self, **settings):
        player = create_services(self.services.paths, **settings)
        with closing(PlayerRuntime(player)) as runtime:
            runtime.start()
            wait_until(player.playback.list_devices)
            yield player
            player.playback.set_equaliser("off")  # The next player would restore both.
            player.playback.set_speed(1)

    def measure_exactness(self):
        """Full-scale noise split across two FLAC files, on a sink of the files' own format."""
        results = []
        for sample_rate, bit_depth in EXACT_FORMATS:
            directory = self.scratch_directory / f"noise{sample_rate}"
            signal = write_split_noise(directory, 6, sample_rate, bit_depth)
            with run_pulse_sink(sample_rate, bit_depth) as sink:
                with self.run_player(even_loudness=False, auto_queue=False) as player:
                    player.queue.play_tracks(read_directory(directory))
                    wait_until(lambda: player.playback.get_status().position_seconds > 2)
                    description = format_output(player.playback.get_status())
                    wait_until(lambda: player.playback.get_status().state == "stopped")
                recorded = trim_silence(sink.get_stereo())
            mismatches = np.count_nonzero(recorded[-len(signal) :] != signal[-len(recorded) :])
            results.append(
                f"{description}: {len(recorded) - len(signal)} frames added, "
                f"{mismatches} of {signal.size:,} samples changed"
            )
        return "".join(f"\n  {result}" for result in results)

    def measure_effects(self):
        """A loud tone plays while the equaliser and the speed are set at random, in turn."""
        directory, rng = self.scratch_directory / "tone", np.random.default_rng(0)
        write_audio(directory / "tone.flac", make_tone(EFFECT_TONE_HERTZ, 120, level=0.98))
        with self.run_player(even_loudness=False, auto_queue=False) as player:
            player.queue.play_tracks(read_directory(directory))
            wait_until(lambda: self.sink.has_tone(EFFECT_TONE_HERTZ))
            time.sleep(3)  # Lets the buffers fill.
            self.sink.clear()
            delays = []
            for index in range(EFFECT_CHANGE_COUNT // 2):
                speed = 1 if index % 3 == 2 else round(rng.uniform(MIN_SPEED, MAX_SPEED), 2)
                player.playback.set_equaliser(tuple(rng.uniform(-6, 6, 10).tolist()))
                start_time = time.monotonic()
                player.playback.set_speed(speed)
                wait_until(lambda s=speed: player.playback.get_status().position_rate == s)
                delays.append(time.monotonic() - start_time)
                player.playback.set_equaliser(rng.choice(list(PRESETS)).item())
                time.sleep(0.5)
            recorded = self.sink.get_mono()
        residual = measure_discontinuity(recorded, EFFECT_TONE_HERTZ)
        silent_count = np.count_nonzero((recorded[1:] == 0) & (recorded[:-1] == 0))
        return (
            f"{EFFECT_CHANGE_COUNT} changes: {silent_count} silent samples, highest sample "
            f"{np.abs(recorded).max():.3f}, largest discontinuity {20 * np.log10(residual):.0f} "
            f"dBFS, pitch {measure_pitch(recorded):.1f} Hz of {EFFECT_TONE_HERTZ}; in effect after "
            f"{delays[0]:.1f} s at first, then {np.median(delays[1:]):.1f} s"
        )

    def measure_delay(self):
        """From a key in the real app's terminal to the sink playing what that key asked for."""
        tracks, delays = self._transcode_tracks(), {"play": [], "skip": [], "seek": []}
        signals = [_decode_track(track) for track in tracks]
        with self._run_app(tracks * DELAY_ROUNDS) as app:
            for audio in (signals * DELAY_ROUNDS)[1:]:
                delays["skip"].append(self._measure_key_delay(app, "n", audio))
                delays["seek"].append(self._measure_key_delay(app, ">", audio))
                app.send_keys(" ")
                wait_until(lambda: not self.sink.get_latest().any())
                delays["play"].append(self._measure_key_delay(app, " ", audio))
        return "; ".join(
            f"{name} {np.median(times):.0f} ms (worst of {len(times)}: {max(times):.0f})"
            for name, times in delays.items()
        )

    def measure_dropouts(self):
        """Every half second of the sink's audio must continue exactly where the last one ended."""
        tracks = [
            track for track in self.tracks if next(read_stereo(track.source))[1] == SAMPLE_RATE
        ]
        self.sink.clear()
        with self._run_app(tracks) as app, self._load_all_cores():
            app.send_keys("2")
            presses = round(60 * self.minutes * KEYS_PER_SECOND)
            psutil.cpu_percent()
            for press in range(presses):
                app.send_keys("jk"[press // 50 % 2])
                time.sleep(1 / KEYS_PER_SECOND)
            load, recorded = psutil.cpu_percent(), self.sink.get_mono().astype(np.float32)
        blocks, frames = [], 0
        for block in self._render_tracks(tracks)[1]:
            blocks.append(block[:, 0].copy())
            if (frames := frames + len(block)) > len(recorded) + 10 * SAMPLE_RATE:
                break
        expected, window, dropouts = np.concatenate(blocks), SAMPLE_RATE // 2, 0
        lag = (
            _find_offset(expected[2 * SAMPLE_RATE : 5 * SAMPLE_RATE], recorded[: 15 * SAMPLE_RATE])
            - 2 * SAMPLE_RATE
        )
        for frame in range(lag + window, len(recorded) - 3 * SAMPLE_RATE, window):
            if (
                measure_rms(
                    recorded[frame : frame + window] - expected[frame - lag : frame - lag + window]
                )
                > 1e-3
            ):
                dropouts += 1
                next_window = expected[frame - lag + window : frame - lag + 2 * window]
                lag += _find_offset(next_window, recorded[frame : frame + 3 * SAMPLE_RATE]) - window
        minutes = len(recorded) / SAMPLE_RATE / 60
        return f"{dropouts} in {minutes:.1f} minutes, {presses:,} keys, CPU at {load:.0f}%"

    def measure_loudness(self):
        """Of entire tracks as the mixer renders them, by FFmpeg's meter, with ReplayGain unread."""
        pool = CandidatePool(
            self.services.similarity.space,
            {track.id: track for track in self.tracks},
            self.services.library.exclusions,
        )
        builder = MixBuilder(pool, len(self.tracks), rng=np.random.default_rng(0))
        tags = dict.fromkeys(["track_gain", "track_peak", "album_gain", "album_peak"])
        levels, peak = [], 0.0
        for pick in builder.build_from_seeds(self.tracks[:1]):
            track = pick.track._replace(**tags)
            rate, blocks = self._render_tracks([track])
            samples = np.concatenate(list(blocks))
            levels.append(_measure_lufs(samples, rate))
            peak = max(peak, np.abs(samples).max())
        steps = np.abs(np.diff(levels))
        return (
            f"{np.mean(steps <= 2):.0%} of {len(steps)} steps within 2 LU "
            f"(median {np.median(steps):.1f} LU); highest sample {peak:.3f}"
        )

    def measure_cpu(self):
        fractions = {}
        with self.run_player() as player:
            for track in self._transcode_tracks():
                player.queue.play_tracks([track])
                time.sleep(2)
                fractions[Path(track.relative_path).suffix[1:]] = _measure_cpu_fraction(10)
            player.playback.set_equaliser("rock")
            player.playback.set_speed(1.5)
            player.playback.seek_to(0)
            time.sleep(2)
            fractions["the last with both effects"] = _measure_cpu_fraction(10)
            player.playback.pause()
            time.sleep(1)
            fractions["paused"] = _measure_cpu_fraction(10)
        return ", ".join(f"{name} {fraction:.1%}" for name, fraction in fractions.items())

    def measure_memory(self):
        sizes = []
        with self.run_player() as player:
            player.auto_queue.start_mix(self.tracks[:1])
            for change in range(1101):
                wait_until(
                    lambda: (
                        player.playback.get_status().position_seconds > 0
                        and player.queue.snapshot.upcoming
                    )
                )
                player.playback.skip_to_next()
                self.sink.clear()
                if change % 250 == 100:
                    sizes.append(f"{psutil.Process().memory_info().rss / 1e6:.0f}")
        return f"{', '.join(sizes)} MB, every 250 track changes"

    def _transcode_tracks(self):
        """Five different tracks, each transcoded to one of FORMATS."""
        directory = self.scratch_directory / "formats"
        if not directory.exists():
            directory.mkdir()
            longest = sorted(self.tracks, key=lambda track: abs(track.duration - 300))
            for track, suffix in zip(longest, FORMATS, strict=False):
                target = directory / f"{suffix}.{suffix}"
                rate = 48000 if suffix == "opus" else SAMPLE_RATE
                options = "-vn", "-map_metadata", -1, "-t", MIN_TRACK_SECONDS, "-ar", rate
                run_ffmpeg("-ss", INTRO_SECONDS, "-i", track.path, *options, output=target)
        return read_directory(directory)

    @contextmanager
    def _run_app(self, tracks):
        """The real player in a terminal of its own, playing `tracks`."""
        home = {"ODDLY_HOME": str(self.services.paths.data)}
        home["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={self.scratch_directory}/no-bus"
        with mock.patch.dict(os.environ, home), run_in_terminal(*(t.path for t in tracks)) as app:
            wait_until(lambda: self.sink.get_latest().any())
            time.sleep(3)
            yield app

    def _measure_key_delay(self, app, key, audio):
        """Finds the later audio in the track, then how far back the two agree."""
        self.sink.clear()
        pressed = time.monotonic()
        app.send_keys(key)
        wait_until(lambda: self.sink.frame_count > DELAY_RECORDING_FRAMES)
        recorded = self.sink.get_mono()[:DELAY_RECORDING_FRAMES]
        first = _find_offset(recorded[SAMPLE_RATE:], audio) - SAMPLE_RATE
        assert first >= 0, (
            f"after {key!r}, the recording (level {measure_rms(recorded)}) is not the track"
        )
        expected = audio[first:][: len(recorded)]
        expected = (
            expected
            * (recorded[SAMPLE_RATE:] @ expected[SAMPLE_RATE:])
            / (expected[SAMPLE_RATE:] @ expected[SAMPLE_RATE:])
        )
        error, size = (
            samples[:SAMPLE_RATE].reshape(-1, 441).std(axis=1)
            for samples in (recorded - expected, expected)
        )
        mismatches = np.flatnonzero(error > 0.5 * size + 1e-4)
        # Silence before a track begins is no part of it.
        start = max(441 * (mismatches.max(initial=-1) + 1), SAMPLE_RATE - first)
        return 1000 * (self.sink.get_frame_time(start) - pressed)

    def _render_tracks(self, tracks):
        """The rate and the blocks that the player would send to libVLC for `tracks`."""
        rate, parts = mix_tracks(self.services, tracks)
        return rate, (part for part in parts if isinstance(part, np.ndarray))

    @contextmanager
    def _load_all_cores(self):
        """Two `oddly scan`s analyse the directory repeatedly, with the network if installed."""
        done, runs = threading.Event(), count()

        def scan_repeatedly():
            while not done.is_set():
                paths = AppPaths.from_directory(self.scratch_directory / f"scan{next(runs)}")
                if (graph_path := get_graph_path(AppPaths.from_environment())).exists():
                    shutil.copytree(graph_path.parent, get_graph_path(paths).parent)
                environment = os.environ | {"ODDLY_HOME": str(paths.data)}
                command = [*ODDLY_COMMAND, "scan", self.tracks[0].root]
                subprocess.run(command, env=environment, capture_output=True, check=True)

        with ThreadPoolExecutor() as threads:
            scans = [threads.submit(scan_repeatedly) for _ in range(2)]
            try:
                yield
            finally:
                done.set()
        for future in scans:
            future.result()


def _decode_track(track):
    """The left channel at SAMPLE_RATE, after a second of silence."""
    blocks = list(read_stereo(track.source))
    left = np.concatenate([block[:, 0] for block, *_ in blocks])
    return np.pad(soxr.resample(left, blocks[0][1], SAMPLE_RATE), (SAMPLE_RATE, 0))


def _find_offset(part, signal):
    """The frame of `signal` at which `part` fits best."""
    energy = np.cumsum(np.square(signal, dtype=float))
    energy = energy[len(part) - 1 :] - np.concatenate([[0], energy[: -len(part)]])
    return int(np.argmax(correlate(signal, part, "valid") / np.sqrt(energy + 1e-9)))


def _measure_lufs(samples, rate):
    command = ["ffmpeg", "-f", "f32le", "-ac", "2", "-ar", str(rate), "-i", "-", "-af", "ebur128"]
    report = subprocess.run(
        [*command, "-f", "null", "-"], input=samples.tobytes(), capture_output=True
    )
    return float(re.findall(rb"I: +(\S+) LUFS", report.stderr)[-1])


def _measure_cpu_fraction(seconds):
    """Of this process, less the thread that records the sink."""

    def get_cpu_seconds():
        recorder = next(thread for thread in threading.enumerate() if thread.name == "recorder")
        return time.process_time() - time.clock_gettime(time.pthread_getcpuclockid(recorder.ident))

    before = get_cpu_seconds()
    time.sleep(seconds)
    return (get_cpu_seconds() - before) / seconds


def main():
    names = ["exactness", "effects", "delay", "cpu", "memory", "loudness", "dropouts"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--minutes", type=float, default=2, help="of listening for dropouts")
    parser.add_argument("--home", type=Path, help="keeps the analysis for another run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch_directory, run_pulse_sink() as sink:
        services = scan_library(
            AppPaths.from_directory(arguments.home or Path(scratch_directory, "home")),
            arguments.directory,
        )
        benchmark = PlaybackBenchmark(services, sink, Path(scratch_directory), arguments.minutes)
        for name in arguments.only:
            print(f"{name}: {getattr(benchmark, f'measure_{name}')()}", flush=True)


if __name__ == "__main__":
    main()
