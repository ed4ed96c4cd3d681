"""Reading the tracks of one audio file. This runs in worker processes."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from oddly.core.audio.probing import StreamInfo, compute_bitrate, probe_stream
from oddly.core.audio.raw_streams.parsing import parse_raw_stream
from oddly.core.audio.raw_streams.stream import RawStream
from oddly.core.audio.signature import read_signature
from oddly.core.errors import AudioError
from oddly.core.library.cue_tracks import apply_cue_sheets
from oddly.core.library.file_walker import AUDIO_OR_VIDEO_SUFFIXES
from oddly.core.library.opening_hash import get_stated_seconds
from oddly.core.library.tags.dialects import convert_tags
from oddly.core.library.tags.legacy_text import decode_legacy_text
from oddly.core.library.tags.loading import load_tags
from oddly.core.library.tags.mapping import fill_from_tags
from oddly.core.library.tags.path_names import fill_from_path
from oddly.core.library.track import Track, join_path


class FileContents(NamedTuple):
    tracks: list[Track]  # With empty ids.
    stated_seconds: float | None  # See `get_stated_seconds`.
    raw_stream: RawStream | None


def read_file_contents(
    root: str,
    relative_path: str,
    cue_paths: Sequence[str] = (),
    legacy_encoding: str | None = None,
    *,
    accept_video: bool = False,
) -> FileContents:
    """Like `read_tagged_contents`, with missing names guessed from the path."""
    contents = read_tagged_contents(
        root, relative_path, cue_paths, legacy_encoding, accept_video=accept_video
    )
    return contents._replace(tracks=list(map(fill_from_path, contents.tracks)))


def read_tagged_contents(
    root: str,
    relative_path: str,
    cue_paths: Sequence[str],
    legacy_encoding: str | None,
    *,
    accept_video: bool,
) -> FileContents:
    """Return the file's track, or the several that a CUE sheet defines.

    `legacy_encoding` is the code page of tag text that is declared as Latin-1. Raises AudioError,
    or unless `accept_video` is set, VideoFileError.
    """
    path = join_path(root, relative_path)
    if not (file_size := os.path.getsize(path)):
        raise AudioError("the file is empty")
    may_be_video = path.lower().endswith(AUDIO_OR_VIDEO_SUFFIXES)
    signature = read_signature(path)
    mutagen_file, _ = loaded_tags = load_tags(path, signature)
    # Where mutagen finds no tags, FFmpeg may find some.
    has_tags = bool(mutagen_file is not None and mutagen_file.tags)
    raw_stream = parse_raw_stream(path, signature, mutagen_file) if has_tags else None
    if raw_stream:
        picture_bytes = sum(len(picture.data) for picture in getattr(mutagen_file, "pictures", ()))
        duration, codec, rate = raw_stream.duration, raw_stream.codec, raw_stream.samplerate
        bitrate = raw_stream.bitrate or compute_bitrate(file_size - picture_bytes, duration)
        info = StreamInfo(duration, codec, rate, bitrate, {})
    else:
        info = probe_stream(path, refuse_video=may_be_video and not accept_video)
    tags = convert_tags(path, signature, loaded_tags, info.metadata)
    track = Track(
        "",
        root,
        relative_path,
        duration=round(info.duration, 3),
        codec=info.codec,
        bitrate=info.bitrate,
        samplerate=info.samplerate,
    )
    track = fill_from_tags(track, tags, legacy_encoding)
    embedded_sheet = decode_legacy_text("\n".join(tags.get_values("cue_sheet")), legacy_encoding)
    tracks = apply_cue_sheets(track, cue_paths, embedded_sheet)
    return FileContents(tracks, get_stated_seconds(mutagen_file), raw_stream)
