"""libVLC as a sink for raw samples. One thread makes every call."""

import contextlib
import ctypes
from collections.abc import Callable
from typing import Any, NamedTuple

from oddly.core.errors import OddlyError

# Raw samples need no scripts, video, art or time stretching, and so nothing that goes online.
OPTIONS = (
    "--quiet",
    "--ignore-config",
    "--no-video",
    "--no-lua",
    "--no-metadata-network-access",
    "--no-sub-autodetect-file",
    "--no-audio-time-stretch",
    # The default resampler filters the audio even when the rates match.
    "--audio-resampler=soxr,any",
)
ERROR_LOG_LEVEL = 4
# The log messages with which libVLC starts and stops resampling to correct the device's timing.
DRIFT_START_SUFFIXES = b"up-sampling", b"down-sampling"
DRIFT_END_PREFIXES = b"resampling stopped", b"timing screwed", b"playback way too"
PREFETCH_BYTES = 2**21  # 1.4 s at 192 kHz.
PREBUFFER_SECONDS = 0.3  # libVLC starts once it has read this much.

INSTALL_ADVICE = (
    "Install VLC 3 (on Debian and Ubuntu: sudo apt install libvlc5 libvlc-bin vlc-plugin-base)."
)
NO_LIBVLC_MESSAGE = f"libVLC is missing, so nothing can play. {INSTALL_ADVICE}"
NO_PLUGINS_MESSAGE = f"libVLC lacks some of its plugins, so nothing can play. {INSTALL_ADVICE}"

# Called with libVLC's media player before it plays, to redirect the audio away from a device.
type OutputConfigurator = Callable[[Any], None]

# ALSA prints its errors over the screen unless it has a handler.
_IGNORE_ALSA_ERROR = ctypes.CFUNCTYPE(None)(lambda: None)


class AudioDevice(NamedTuple):
    id: str
    name: str


class LibVlc:
    def __init__(self, configurator: OutputConfigurator | None = None) -> None:
        with contextlib.suppress(OSError):
            ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(_IGNORE_ALSA_ERROR)
        try:
            import vlc

            self.version: str = vlc.libvlc_get_version().decode()
        # python-vlc raises any of these for a missing library.
        except (OSError, NameError, NotImplementedError, SystemExit) as error:
            raise OddlyError(NO_LIBVLC_MESSAGE) from error
        # Version 4 gives other arguments to functions of the same names.
        if not self.version.startswith("3."):
            raise OddlyError(f"Oddly needs libVLC 3, and found {self.version}. {INSTALL_ADVICE}")
        self._instance = vlc.Instance(*OPTIONS, *(["--aout=adummy"] if configurator else []))
        if self._instance is None:
            raise OddlyError(NO_PLUGINS_MESSAGE)
        self._has_device_failed = self._is_log_monitored = self.is_correcting_drift = False
        self._vlc = vlc
        self._read: Callable[[int], bytes] = bytes
        callbacks = vlc.CallbackDecorators
        self._on_log = callbacks.LogCb(self._handle_log_message)
        self._on_read = callbacks.MediaReadCb(self._fill_buffer)
        # Without a seek callback, even one that refuses, libVLC drops audio.
        self._on_seek = callbacks.MediaSeekCb(lambda _opaque, _offset: -1)
        self._instance.set_user_agent("Oddly", "Oddly")
        self._instance.set_app_id("oddly", "", "audio-x-generic")
        self._player = self._instance.media_player_new()
        # Sound servers remember a volume for each role, and the default one is video.
        self._player.set_role(vlc.MediaPlayerRole.Music.value)
        if configurator:
            configurator(self._player)

    def play(self, read: Callable[[int], bytes], rate: int) -> None:
        """Plays the stereo float32 that `read` returns, at `rate` Hz, until it returns no bytes."""
        self._read = read
        media = self._instance.media_new_callbacks(None, self._on_read, self._on_seek, None, None)
        media.add_options(
            "demux=rawaud", "rawaud-fourcc=f32l", "rawaud-channels=2", f"rawaud-samplerate={rate}"
        )
        # The buffer is never smaller than one read, and both default to 16 MiB.
        media.add_options(
            f"prefetch-buffer-size={PREFETCH_BYTES // 1024}", f"prefetch-read-size={PREFETCH_BYTES}"
        )
        self._player.set_media(media)
        media.release()
        self._player.play()

    def stop(self) -> None:
        """Waits for a blocked `read`. Unlike libVLC's own stop, this keeps volume and device."""
        self._instance.log_unset()
        self._has_device_failed = self._is_log_monitored = self.is_correcting_drift = False
        is_muted = self._player.audio_get_mute() == 1  # In the system's mixer.
        self._player.set_media(None)
        self._player.audio_set_mute(is_muted)

    def has_device_failed(self) -> bool:
        """Only libVLC's log reports this, and it repeats the error while it plays.

        The log is monitored from the first call on, which should come once a stream has started:
        starting logs some fifty lines, each of which would wait for the GIL.
        """
        if not self._is_log_monitored:
            self._instance.log_set(self._on_log, None)
            self._is_log_monitored = True
        return self._has_device_failed

    @property
    def played_seconds(self) -> float:
        """Lags by up to 0.3 s."""
        return float(self._player.get_time() / 1000)

    @property
    def has_ended(self) -> bool:
        """True at once if a required plugin is missing."""
        return self._player.get_state() in (self._vlc.State.Ended, self._vlc.State.Error)

    @property
    def volume(self) -> int:
        """Follows `set_volume` after a moment, and the system's mixer. Negative if unknown."""
        return int(self._player.audio_get_volume())

    def set_volume(self, volume: int) -> None:
        self._player.audio_set_volume(volume)

    def subscribe_to_changes(self, on_change: Callable[[], object]) -> None:
        """Call `on_change`, on one of libVLC's threads, when the device or the volume changes."""
        self._events = self._player.event_manager()  # Owns the callback.
        for event_type in "MediaPlayerAudioDevice", "MediaPlayerAudioVolume":
            self._events.event_attach(
                getattr(self._vlc.EventType, event_type), lambda _: on_change()
            )

    def set_device(self, device: str) -> None:
        self._player.audio_output_device_set(None, device)

    def list_devices(self) -> list[AudioDevice]:
        devices = []
        head = node = self._player.audio_output_device_enum()
        while node:
            names = node.contents.device, node.contents.description
            devices.append(AudioDevice(*(name.decode(errors="replace") for name in names)))
            node = node.contents.next
        if head:
            self._vlc.libvlc_audio_output_device_list_release(head)
        return devices

    def close(self) -> None:
        self._player.release()
        self._instance.log_unset()
        self._instance.release()

    def _fill_buffer(self, _opaque: int, buffer: Any, size: int) -> int:
        data = self._read(size)
        ctypes.memmove(buffer, data, len(data))
        return len(data)

    def _handle_log_message(
        self, _data: int, level: int, context: Any, template: bytes, _args: int
    ) -> None:
        if template.endswith(DRIFT_START_SUFFIXES):
            self.is_correcting_drift = True
        elif template.startswith(DRIFT_END_PREFIXES):
            self.is_correcting_drift = False
        if level >= ERROR_LOG_LEVEL:
            object_type = ctypes.c_char_p()
            self._vlc.dll.libvlc_log_get_object(context, ctypes.byref(object_type), None, None)
            self._has_device_failed |= object_type.value == b"audio output"
