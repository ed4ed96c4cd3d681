"""Reading playlists, CUE sheets and lyrics files, whatever their encoding."""

import re
from pathlib import Path

import chardetng_py
import webencodings

from oddly.core.errors import OddlyError

MAX_TEXT_BYTES = 32 << 20
# The limit for CUE sheets and lyrics, which are parsed line by line and are a few KB in practice.
MAX_SIDECAR_BYTES = 1 << 20
DETECTION_SAMPLE_BYTES = 1 << 16

_ASCII_PREFIX = re.compile(rb"[\0-\x7f]*")


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Raise OddlyError if `path` is not a readable file of at most `max_bytes`."""
    try:
        if not path.is_file():
            raise OddlyError(f"{path} is not a file")
        if path.stat().st_size > max_bytes:
            raise OddlyError(f"{path} is larger than the limit of {max_bytes >> 20} MB")
        data = path.read_bytes()
    except OSError as error:
        raise OddlyError(f"cannot read {path}: {error.strerror}") from error
    return decode_text(data)


def decode_text(data: bytes) -> str:
    """Decode `data` as a browser would: by its BOM, as UTF-8, or in a detected code page."""
    return str(webencodings.decode(data, _detect_encoding(data))[0])


def _detect_encoding(data: bytes) -> str:
    """Return a WHATWG encoding label, from a sample that starts near the first non-ASCII byte."""
    ascii_prefix = _ASCII_PREFIX.match(data)
    start = max(0, (ascii_prefix.end() if ascii_prefix else 0) - 64)
    end = start + DETECTION_SAMPLE_BYTES
    detector = chardetng_py.EncodingDetector()
    detector.feed(data[start:end], last=end >= len(data))
    return str(detector.guess(tld=None, allow_utf8=True))
