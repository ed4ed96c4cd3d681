"""Finding and parsing a file's tags with mutagen."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import mutagen
from mutagen.apev2 import APENoHeaderError, APEv2
from mutagen.flac import FLAC
from mutagen.id3 import ID3, ID3NoHeaderError
from mutagen.mp3 import MP3
from mutagen.mp4 import MP4
from mutagen.oggopus import OggOpus
from mutagen.oggvorbis import OggVorbis

from oddly.core.audio.raw_streams.stream import get_file_size, read_bytes
from oddly.core.audio.signature import Signature

type LoadedTags = tuple[Any, list[Any]]

TAIL_BYTES = 256  # Covers an ID3v1 tag and the footer of a tag before it.
# By suffix: the parser, and the offset and bytes of the magic number that it requires.
_PARSERS: dict[str, tuple[Callable[[str], Any], int, bytes]] = {
    ".flac": (FLAC, 0, b"fLaC"),
    ".opus": (OggOpus, 28, b"OpusHead"),
    ".ogg": (OggVorbis, 28, b"\x01vorbis"),
    ".m4a": (MP4, 4, b"ftyp"),
}

log = logging.getLogger(__name__)


def load_tags(path: str, signature: Signature) -> LoadedTags:
    """Return mutagen's file object, or None, and its tag objects, the native one first.

    Besides its native tag, any file may have a leading ID3v2 tag and a trailing APEv2 tag.
    A tag that cannot be parsed is left out.
    """
    # mutagen takes any file that starts with an ID3v2 tag for an MP3.
    file = None if signature.has_foreign_id3 else _parse(_select_parser(path, signature), path)
    native = getattr(file, "tags", None)
    is_id3v1 = isinstance(native, ID3) and native.version < (2,)
    markers = signature.head[:8] + _read_tail(path)
    may_have_apev2 = b"APETAGEX" in markers or b"LYRICS200" in markers
    may_have_id3 = signature.offset or b"TAG" in markers
    apev2 = _parse(APEv2, path) if may_have_apev2 and not isinstance(native, APEv2) else None
    id3 = _parse(ID3, path) if may_have_id3 and not isinstance(native, ID3) else None
    # ID3v1 has fields of 30 bytes and no encoding, so APEv2 is better.
    tags = [apev2, native] if is_id3v1 else [native, apev2, id3]
    return file, [tag for tag in tags if tag]


def _select_parser(path: str, signature: Signature) -> Callable[[str], Any]:
    """Skip mutagen's detection, which takes as long as parsing, if name and content agree."""
    suffix, head = os.path.splitext(path)[1].lower(), signature.head
    if suffix == ".mp3" and signature.is_mp3:
        return MP3
    parser, magic_offset, magic = _PARSERS.get(suffix, (mutagen.File, 0, b""))
    is_plain = not signature.offset and head.startswith(magic, magic_offset)
    detect_type: Callable[[str], Any] = mutagen.File
    return parser if is_plain else detect_type


def _read_tail(path: str) -> bytes:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return read_bytes(file, get_file_size(file) - TAIL_BYTES, TAIL_BYTES)
    return b""


def _parse(parser: Callable[[str], Any], path: str) -> Any:
    try:
        return parser(path)
    except APENoHeaderError, ID3NoHeaderError:
        return None
    except MemoryError:
        raise
    except Exception:  # Malformed tags also raise struct.error, IndexError and others.
        log.debug("%s cannot parse %s", parser.__name__, path, exc_info=True)
        return None
