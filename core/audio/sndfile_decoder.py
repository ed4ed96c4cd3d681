"""Decoding through libsndfile."""

import os
from collections.abc import Iterator

from oddly.core.arrays import Floats
from oddly.core.audio.ffmpeg_decoder import BLOCK_FRAMES
from oddly.core.errors import AudioError


class SndfileDecoder:
    """The constructor raises RuntimeError if libsndfile cannot open `path`."""

    def __init__(self, path: str, block_seconds: float = 0.0) -> None:
        import soundfile

        self._file = soundfile.SoundFile(os.fsencode(path))
        self.rate: int = self._file.samplerate
        self.channels: int = 2 if self._file.channels == 2 else 1
        self.bit_depth: int | None = None
        self.is_padding_estimated = False
        self._block_frames = round(block_seconds * self.rate) or BLOCK_FRAMES
        self.is_downmixed = self._file.channels > 2
        self.duration: float | None = self._file.frames / self.rate
        self.codec: str = "flac" if self._file.format == "FLAC" else self._file.subtype.lower()

    def read_blocks(self, start: float = 0.0) -> Iterator[Floats]:
        try:
            self._file.seek(min(round(start * self.rate), self._file.frames))
            while len(block := self._file.read(self._block_frames, "float32", always_2d=True)):
                yield block.T if self.channels == 2 else block.mean(axis=1)[None]
        except RuntimeError as error:
            raise AudioError("decoding failed: the file is corrupt") from error

    def is_duration_plausible(self) -> bool:
        return True

    def close(self) -> None:
        self._file.close()
