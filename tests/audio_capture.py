"""Captures libVLC's real output, in this process or through a private PulseAudio server."""

import ctypes
import os
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from unittest import mock

import numpy as np

SAMPLE_RATE = 44100
MIN_AUDIBLE_RMS = 0.003


def wait_until(condition, timeout_seconds=20.0):
    """Return the first true value of `condition()`. Fail after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out waiting for the condition"
        time.sleep(0.005)
    return value


def measure_pitch(samples, rate=SAMPLE_RATE):
    """The strongest frequency in mono `samples`, in Hz."""
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(len(samples)), max(rate, len(samples))))
    return spectrum.argmax() * rate / max(rate, len(samples))


def measure_rms(samples):
    return float(np.sqrt(np.mean(np.square(samples)))) if len(samples) else 0.0


def measure_discontinuity(samples, frequency):
    """The largest deviation of a sample from the `frequency` Hz sine through the previous two."""
    coefficient = 2 * np.cos(2 * np.pi * frequency / SAMPLE_RATE)
    return np.abs(np.convolve(samples, [1, -coefficient, 1], "valid")).max()


def trim_silence(samples, threshold=0.0):
    """`samples`, of shape (frames,) or (frames, 2), without the silence at both ends."""
    audible = np.nonzero(np.abs(samples) > threshold)[0]
    return samples[audible[0] : audible[-1] + 1] if len(audible) else samples[:0]


class Recording:
    """Integer stereo samples of `dtype`, which grow while they are read."""

    def __init__(self, sample_rate=SAMPLE_RATE, dtype="<i2"):
        self.sample_rate, self._dtype = sample_rate, np.dtype(dtype)
        self._frame_bytes = 2 * self._dtype.itemsize
        self._bytes = bytearray()

    @property
    def frame_count(self):
        return len(self._bytes) // self._frame_bytes

    def get_stereo(self, start_frame=0):
        """(frames, 2) from frame `start_frame` on, with full scale at 1."""
        data = self._bytes[self._frame_bytes * start_frame : self._frame_bytes * self.frame_count]
        return np.frombuffer(data, self._dtype).reshape(-1, 2) / -np.iinfo(self._dtype).min

    def get_mono(self, start_frame=0):
        return self.get_stereo(start_frame)[:, 0]

    def get_latest(self, seconds=0.25):
        return self.get_mono(max(0, self.frame_count - round(seconds * self.sample_rate)))

    def has_tone(self, frequency):
        """Whether the latest audio is a tone of `frequency` Hz."""
        samples = self.get_latest()
        return (
            measure_rms(samples) > MIN_AUDIBLE_RMS
            and abs(measure_pitch(samples, self.sample_rate) - frequency) < 5
        )

    def clear(self):
        self._bytes.clear()


class AudioCapture(Recording):
    """Pass as a runtime's `output`: libVLC then plays here, in real time, with no device.

    Audio arrives about 0.4 s before it is due. While nothing plays, nothing arrives.
    """

    def __init__(self):
        import vlc

        super().__init__()
        self._gain = 1.0
        # Created once, because every player that received them keeps a pointer to them.
        self._on_samples = vlc.CallbackDecorators.AudioPlayCb(self._receive_samples)
        self._on_volume = vlc.CallbackDecorators.AudioSetVolumeCb(self._set_volume)

    def __call__(self, media_player):
        media_player.audio_set_callbacks(self._on_samples, None, None, None, None, None)
        media_player.audio_set_volume_callback(self._on_volume)
        media_player.audio_set_format("S16N", SAMPLE_RATE, 2)

    def _receive_samples(self, _opaque, samples, frame_count, _timestamp):
        block = np.frombuffer(ctypes.string_at(samples, 4 * frame_count), "<i2")
        self._bytes += (block * self._gain).astype("<i2").tobytes()

    def _set_volume(self, _opaque, volume, _muted):
        """libVLC leaves the volume to the device, on this cubic scale."""
        self._gain = volume**3


class PulseSink(Recording):
    """A private PulseAudio server, whose null sink plays in real time and records silence too."""

    def __init__(self, directory, sample_rate, bit_depth):
        super().__init__(sample_rate, "<i2" if bit_depth == 16 else "<i4")
        self._sink_options = f"norewinds=1 rate={sample_rate} format=s{bit_depth}le"
        self.address = f"unix:{directory}/socket"
        self.arrivals = []  # (time, frames recorded by then)
        self._environment = os.environ | {
            "PULSE_SERVER": self.address,
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={directory}/no-bus",
            "HOME": directory,
            "XDG_RUNTIME_DIR": directory,
            "XDG_CONFIG_HOME": directory,
        }
        self._socket = f"{directory}/socket"
        self._processes = []

    def start(self):
        self._spawn_process(
            "pulseaudio",
            "-n",
            "--daemonize=no",
            "--exit-idle-time=-1",
            "--high-priority=no",
            "--realtime=no",
            "--use-pid-file=no",
            "--disable-shm=yes",
            f"--load=module-native-protocol-unix auth-anonymous=1 socket={self._socket}",
            f"--load=module-null-sink sink_name=first {self._sink_options}",
        )
        wait_until(lambda: "first" in self.run_pactl("list", "short", "sinks"))
        recorder = self._spawn_process(
            "parec",
            "-d",
            "first.monitor",
            f"--format=s{8 * self._dtype.itemsize}le",
            f"--rate={self.sample_rate}",
            "--latency-msec=10",
        )
        frames = self.frame_count
        threading.Thread(
            target=self._record_output, args=[recorder.stdout], name="recorder", daemon=True
        ).start()
        wait_until(lambda: self.frame_count > frames)

    def stop(self):
        while self._processes:
            process = self._processes.pop()
            process.kill()
            process.wait()

    def run_pactl(self, *arguments):
        command = ["pactl", *arguments]
        return subprocess.run(command, env=self._environment, capture_output=True, text=True).stdout

    def get_frame_time(self, frame):
        """When `frame` had been played, on the monotonic clock."""
        return next(seconds for seconds, count in self.arrivals if count > frame)

    def clear(self):
        super().clear()
        self.arrivals.clear()

    def _spawn_process(self, *command):
        process = subprocess.Popen(
            command, env=self._environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self._processes.append(process)
        return process

    def _record_output(self, pipe):
        with pipe:
            while data := pipe.read1():
                self._bytes += data
                self.arrivals.append((time.monotonic(), self.frame_count))


@contextmanager
def run_pulse_sink(sample_rate=SAMPLE_RATE, bit_depth=16):
    """A running PulseSink, which is this process's default audio device meanwhile."""
    with ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="pulse"))
        sink = PulseSink(directory, sample_rate, bit_depth)
        stack.enter_context(mock.patch.dict(os.environ, PULSE_SERVER=sink.address))
        stack.callback(sink.stop)
        sink.start()
        yield sink
