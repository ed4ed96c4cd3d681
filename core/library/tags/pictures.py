"""Pictures embedded in tags."""

import base64
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from mutagen import MutagenError, apev2, asf, flac, id3, mp4

from oddly.core.audio.probing import read_attached_pictures
from oddly.core.audio.signature import read_signature
from oddly.core.library.tags.loading import load_tags

# ID3's picture types, which FLAC, Vorbis and ASF share. Many taggers label a cover OTHER.
OTHER, FRONT_COVER, BACK_COVER = 0, 3, 4


class Picture(NamedTuple):
    picture_type: int
    data: bytes


def read_pictures(path: str) -> list[Picture]:
    """Return the embedded pictures of `path`, without validating their data."""
    file, tags = load_tags(path, read_signature(path))
    pictures = [Picture(block.type, block.data) for block in getattr(file, "pictures", ())]
    for tag in tags:
        pictures += _extract_pictures(tag)
    if file is None:  # Matroska, or a tag that mutagen cannot parse.
        pictures += (
            Picture(_guess_type(metadata.get("comment") or metadata.get("filename", "")), data)
            for metadata, data in read_attached_pictures(path)
        )
    return pictures


def _extract_pictures(tag: Any) -> Iterator[Picture]:
    match tag:
        case id3.ID3():
            yield from (Picture(frame.type, frame.data) for frame in tag.getall("APIC"))
        case mp4.MP4Tags():
            yield from (Picture(FRONT_COVER, bytes(cover)) for cover in tag.get("covr", ()))
        case apev2.APEv2():
            for name, value in tag.items():
                if name.lower().startswith("cover art") and value.kind == apev2.BINARY:
                    yield Picture(_guess_type(name), value.value.partition(b"\0")[2])
        case asf.ASFTags():
            for attribute in tag.get("WM/Picture", ()):
                with suppress(struct.error, TypeError):
                    picture_type, size = struct.unpack_from("<BI", attribute.value)
                    yield Picture(picture_type, attribute.value[-size:])
        case _:  # Vorbis comments.
            for value in tag.get("metadata_block_picture", ()):
                with suppress(ValueError, struct.error, MutagenError):
                    block = flac.Picture(base64.b64decode(value))
                    yield Picture(block.type, block.data)
            for value in tag.get("coverart", ()):
                with suppress(ValueError):
                    yield Picture(OTHER, base64.b64decode(value))


def _guess_type(label: str) -> int:
    label = label.lower()
    return BACK_COVER if "back" in label else FRONT_COVER if "cover" in label else OTHER
