"""Tag text whose bytes are not in the encoding that the tag declares.

ID3v1, RIFF INFO and many ID3v2 frames claim Latin-1 and hold the tagger's code page or UTF-8.
Readers keep such bytes as surrogate escapes until the values to use have been selected.
"""

import codecs
import re
from collections.abc import Iterable

from oddly.core.library.text_files import decode_text

# Some taggers reserve the last byte of a field for a terminator.
ID3V1_FULL_FIELD_LENGTHS = 29, 30
# Windows taggers write its punctuation where Latin-1 has control codes.
DEFAULT_ENCODING = "cp1252"

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_NON_LATIN_WORD = re.compile(rb"(?<![A-Za-z])[\xc0-\xff]{3}")


def escape_latin1(text: str) -> str:
    """Turn the non-ASCII characters of Latin-1 `text` back into bytes, as surrogate escapes."""
    return text.encode("latin-1", "replace").decode("ascii", "surrogateescape")


class LegacyTextDecoder:
    """Decodes the escaped bytes in one file's `values`: as UTF-8 if valid, else as `encoding`."""

    def __init__(self, values: Iterable[str], encoding: str | None) -> None:
        raw_values = [_get_bytes(value) for value in values if _ESCAPED_BYTE.search(value)]
        self._non_utf8_bytes = b"\n".join(raw for raw in raw_values if _decode_utf8(raw) is None)
        self._encoding = encoding

    def decode(self, value: str) -> str:
        if not _ESCAPED_BYTE.search(value):
            return value
        raw = _get_bytes(value)
        # A short value in a double-byte code page can be valid UTF-8 by chance.
        is_legacy = self._encoding and self._non_utf8_bytes
        text = None if is_legacy else _decode_utf8(raw)
        return text or raw.decode(self._encoding or DEFAULT_ENCODING, "replace")

    def needs_encoding(self) -> bool:
        """Whether no encoding was given and the text appears not to be in DEFAULT_ENCODING."""
        raw = self._non_utf8_bytes
        if self._encoding or not raw:
            return False
        # One differing character is no evidence: the detector misjudges "Mylène" and "Maître".
        misread = set(raw.decode(DEFAULT_ENCODING, "replace")) - set(decode_text(raw))
        return len(misread) > 1 or bool(_NON_LATIN_WORD.search(raw))


def decode_legacy_text(text: str, encoding: str | None) -> str:
    """Decode a long `text`, such as lyrics. Without `encoding`, its code page is detected."""
    if not _ESCAPED_BYTE.search(text):
        return text
    raw = _get_bytes(text)
    return _decode_utf8(raw) or (raw.decode(encoding, "replace") if encoding else decode_text(raw))


def _get_bytes(value: str) -> bytes:
    return value.encode("utf-8", "surrogateescape")


def _decode_utf8(raw: bytes) -> str | None:
    """Return None unless `raw` is UTF-8. A full ID3v1 field may end inside a character."""
    is_complete = len(raw) not in ID3V1_FULL_FIELD_LENGTHS
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(raw, is_complete)
    except UnicodeDecodeError:
        return None
    return None if text.isascii() else text
