"""Selects the parser for a file."""

from typing import Any

from oddly.core.audio.raw_streams.flac import parse_flac_stream
from oddly.core.audio.raw_streams.mp3 import parse_mp3_stream
from oddly.core.audio.raw_streams.mp4 import parse_mp4_stream
from oddly.core.audio.raw_streams.ogg import parse_ogg_stream
from oddly.core.audio.raw_streams.stream import RawStream
from oddly.core.audio.signature import Signature


def parse_raw_stream(path: str, signature: Signature, mutagen_file: Any) -> RawStream | None:
    """Return None unless `path`, as mutagen opened it, is in a common and regular form."""
    with open(path, "rb", buffering=0) as file:
        match type(mutagen_file).__name__:
            case "MP3" if signature.is_mp3:
                return parse_mp3_stream(path, file, signature)
            case _ if signature.offset:  # An ID3v2 tag is in front of another container.
                return None
            case "FLAC":
                return parse_flac_stream(file, mutagen_file.info)
            case "OggOpus":
                return parse_ogg_stream(file, mutagen_file.info, "opus")
            case "OggVorbis":
                return parse_ogg_stream(file, mutagen_file.info, "vorbis")
            case "MP4":
                return parse_mp4_stream(file, mutagen_file.info)
            case _:
                return None
