"""Converting each tag dialect to names and text values."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from mutagen import apev2, asf, id3, mp4

from oddly.core.audio.signature import Signature, read_signature
from oddly.core.library.tags.fields import FileTags, TagItems
from oddly.core.library.tags.legacy_text import escape_latin1
from oddly.core.library.tags.loading import LoadedTags, load_tags
from oddly.core.library.tags.matroska import MATROSKA_MAGIC, read_matroska_tags
from oddly.core.library.tags.rating import convert_popm_rating

RVA2_MASTER_CHANNEL = 1
SYLT_MILLISECONDS_FORMAT = 2

# FFmpeg appends a tag's language to its name, as in "TITLE-eng" and "lyrics-description-XXX".
_LANGUAGE_SUFFIX = re.compile(r"(?<=^lyrics)-.*|-[a-z]{2,3}$", re.IGNORECASE)


def read_tags(path: str, ffmpeg_metadata: Mapping[str, str]) -> FileTags:
    """Read all tags of `path`. `ffmpeg_metadata` supplies what the other parsers do not."""
    signature = read_signature(path)
    return convert_tags(path, signature, load_tags(path, signature), ffmpeg_metadata)


def convert_tags(
    path: str, signature: Signature, loaded: LoadedTags, ffmpeg_metadata: Mapping[str, str]
) -> FileTags:
    """Like `read_tags`, for a caller that has loaded the tags already."""
    tags: list[TagItems] = []
    if signature.head.startswith(MATROSKA_MAGIC):
        with suppress(OSError), open(path, "rb") as file:
            tags += read_matroska_tags(file, signature.offset)
    file_type, mutagen_tags = loaded
    # FFmpeg reports MP4's content advisory, where 1 means explicit, as "rating".
    ignored_name = "rating" if isinstance(file_type, mp4.MP4) else None
    ffmpeg_items = [(key, [value]) for key, value in ffmpeg_metadata.items() if key != ignored_name]
    for tag in mutagen_tags:
        # Behind a stray ID3v2 tag, only FFmpeg finds a container's own tag, which is preferred.
        if file_type is None and isinstance(tag, id3.ID3) and _has_native_tag(signature):
            tags.append(ffmpeg_items)
        tags.append(_convert_tag(tag))
    tags += (_convert_rva2(tag) for tag in mutagen_tags if isinstance(tag, id3.ID3))
    tags.append(ffmpeg_items)
    translations = reversed(list(ffmpeg_metadata.items()))  # The first language is kept.
    tags.append(
        {
            _LANGUAGE_SUFFIX.sub("", name): [value] for name, value in translations if "-" in name
        }.items()
    )
    return FileTags(tags)


def _has_native_tag(signature: Signature) -> bool:
    return signature.has_foreign_id3 or signature.head.startswith((b"OggS", b"RIFF"))


def _convert_tag(tag: Any) -> TagItems:
    match tag:
        case id3.ID3():
            return _convert_id3(tag)
        case mp4.MP4Tags():
            # A freeform atom is named "----:com.apple.iTunes:NAME".
            return (
                (name.rpartition(":")[2], map(_format_mp4_value, _as_list(values)))
                for name, values in tag.items()
            )
        case apev2.APEv2():
            return ((name, value) for name, value in tag.items() if value.kind == apev2.TEXT)
        case asf.ASFTags():
            return (
                (name, [str(attribute.value)])
                for name, attribute in tag
                if not isinstance(attribute.value, bytes)
            )
        case _:  # Vorbis comments.
            # Quod Libet's "RATING:<e-mail>" has the scale of FMPS_RATING.
            return (
                ("FMPS_RATING" if name[:7].upper() == "RATING:" else name, [value])
                for name, value in tag
            )


def _convert_id3(tag: Any) -> Iterator[tuple[str, list[str]]]:
    for frame in tag.values():
        name = frame.FrameID
        if name == "POPM":
            yield name, [str(convert_popm_rating(frame.email, frame.rating))]
            continue
        if name == "TXXX" or (name == "COMM" and frame.desc == "iTunNORM"):
            name, values = frame.desc, frame.text
        elif name == "USLT":
            values = [frame.text]
        elif name == "SYLT" and frame.format == SYLT_MILLISECONDS_FORMAT:
            values = [_format_as_lrc(frame.text)]
        elif name.startswith("T"):
            values = frame.genres if name == "TCON" else getattr(frame, "text", ())
        else:
            continue
        texts = map(str, values)
        yield name, list(map(escape_latin1, texts) if frame.encoding == 0 else texts)


def _convert_rva2(tag: Any) -> Iterator[tuple[str, list[str]]]:
    """Yield the volume adjustments of the master channel as ReplayGain tags."""
    for frame in tag.getall("RVA2"):
        if frame.channel == RVA2_MASTER_CHANNEL:
            scope = "ALBUM" if frame.desc.lower() == "album" else "TRACK"
            yield f"REPLAYGAIN_{scope}_GAIN", [f"{frame.gain:f}"]
            yield f"REPLAYGAIN_{scope}_PEAK", [f"{frame.peak:f}"]


def _format_as_lrc(entries: list[tuple[str, int]]) -> str:
    """Format SYLT's (text, milliseconds). If any text starts a new line, they are syllables."""
    has_syllables = any(text.startswith(("\n", "\r")) for text, _ in entries)
    parts = []
    for index, (text, milliseconds) in enumerate(entries):
        if not (has_syllables and index) or text.startswith(("\n", "\r")):
            parts.append(f"\n[{milliseconds // 60_000}:{milliseconds % 60_000 / 1000:06.3f}]")
        parts.append(text.strip("\r\n").replace("\n", " "))
    return "".join(parts)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _format_mp4_value(value: Any) -> str:
    match value:
        case bytes():
            return value.decode(errors="surrogateescape")
        case (number, _total):
            return str(number or "")
        case _:
            return str(value)
