"""Reads a file's tracks with the evidence that identifies them. Runs in worker processes."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, tee
from typing import BinaryIO

import av
from av.container import InputContainer

from oddly.core.audio.container import get_audio_stream, get_header_duration, open_container
from oddly.core.audio.decoding import open_decoder
from oddly.core.audio.raw_streams.stream import RawStream
from oddly.core.errors import AudioError, VideoFileError
from oddly.core.library.chroma_signature import AudioPacket, compute_chroma_signature
from oddly.core.library.fingerprint import compute_fingerprint
from oddly.core.library.opening_hash import (
    hash_path,
    hash_samples_opening,
    hash_stream_head,
    hash_stream_opening,
)
from oddly.core.library.track import Track
from oddly.core.library.track_reader import FileContents, read_file_contents
from oddly.core.library.track_registry import AudioIdentity, IdentifiedTrack, make_track_id

SEEK_PREROLL_SECONDS = 0.25
FLAC_MD5 = slice(18, 34)  # Of the decoded samples, in STREAMINFO.

type FileArguments = tuple[str, str, Sequence[str]]  # The first three of `identify_file`.


def identify_file(
    root: str,
    relative_path: str,
    cue_paths: Sequence[str] = (),
    legacy_encoding: str | None = None,
    needs_chroma: bool = False,
) -> list[IdentifiedTrack]:
    """Read and identify the tracks of a file. A video has none. Raises AudioError.

    A chroma signature costs five times as much as all the rest. Without `needs_chroma`, it is
    computed only for a file that names no artist, whose tags cannot identify it.
    """
    try:
        contents = read_file_contents(root, relative_path, cue_paths, legacy_encoding)
    except VideoFileError:
        return []
    return identify_tracks(contents, needs_chroma or not contents.tracks[0].credits)


def identify_files(
    files: Sequence[FileArguments], legacy_encoding: str | None, needs_chroma: bool
) -> list[list[IdentifiedTrack] | None]:
    """Call `identify_file` for each of `files`. If one of several fails, its result is None."""
    results: list[list[IdentifiedTrack] | None] = []
    for arguments in files:
        try:
            results.append(identify_file(*arguments, legacy_encoding, needs_chroma))
        except Exception:
            if len(files) == 1:
                raise
            results.append(None)
    return results


def identify_tracks(contents: FileContents, needs_chroma: bool) -> list[IdentifiedTrack]:
    """Add identities and preferred ids to the tracks of one file. Raises AudioError."""
    tracks, path = contents.tracks, contents.tracks[0].path
    with open(path, "rb", buffering=0) as file:
        if contents.raw_stream and contents.stated_seconds:
            hashes = _hash_raw_stream(file, contents.raw_stream, contents.stated_seconds)
        else:
            hashes = _hash_with_ffmpeg(path, file, contents.stated_seconds)
    identities = [hashes] * len(tracks)
    if needs_chroma:
        identities = [
            hashes._replace(onset_seconds=onset_seconds, chroma_signature=signature)
            for onset_seconds, signature in _compute_signatures(path, tracks)
        ]
    return [
        IdentifiedTrack(track._replace(id=make_track_id(audio.opening_hash, track.start)), audio)
        for track, audio in zip(tracks, identities, strict=True)
    ]


def _hash_raw_stream(file: BinaryIO, stream: RawStream, stated_seconds: float) -> AudioIdentity:
    return AudioIdentity(
        hash_stream_opening(
            file, stream.format_name, stream.start, stream.read_payloads(file), stated_seconds
        ),
        compute_fingerprint(
            file, stream.format_name, stream.start, stream.read_payloads(file), stream.flac_md5
        ),
        hash_stream_head(stream.read_payloads(file)),
    )


def _hash_with_ffmpeg(path: str, file: BinaryIO, stated_seconds: float | None) -> AudioIdentity:
    try:
        container = open_container(path)
    except MemoryError:
        raise
    except av.FFmpegError:
        return _hash_samples(path)
    with container:
        extradata = get_audio_stream(container).codec_context.extradata or b""
        packets = _demux_packets(container)
        if (first_packet := next(packets, None)) is None:
            return AudioIdentity(path_hash := hash_path(path), path_hash)
        format_name, start = container.format.name.partition(",")[0], first_packet.pos or 0
        seconds = stated_seconds or round(get_header_duration(container) or 0)
        # Each reader starts at the first packet. `pop` releases it, so that `tee` stops buffering.
        readers = list(tee(map(bytes, chain([first_packet], packets)), 3))
        head_hash = hash_stream_head(readers.pop())
        return AudioIdentity(
            hash_stream_opening(file, format_name, start, readers.pop(), seconds),
            compute_fingerprint(file, format_name, start, readers.pop(), extradata[FLAC_MD5]),
            head_hash,
        )


def _hash_samples(path: str) -> AudioIdentity:
    """Identify a file that only libsndfile can open, from its decoded samples."""
    with open_decoder(path) as decoder:
        opening_hash = hash_samples_opening(decoder)
        digest = hashlib.sha256()
        with suppress(AudioError):  # A truncated file is identified by the samples that it has.
            for block in decoder.read_blocks():
                digest.update(block.tobytes())
    return AudioIdentity(opening_hash, digest.hexdigest()[: len(opening_hash)])


def _compute_signatures(path: str, tracks: Sequence[Track]) -> list[tuple[float, str]]:
    """Return the onset and the signature of each track, or "" where FFmpeg cannot reach it."""
    signatures = []
    with suppress(av.FFmpegError), open_container(path) as container:
        for track in tracks:
            if start := track.start or 0.0:
                container.seek(int(max(0, start - SEEK_PREROLL_SECONDS) * av.time_base))
            signatures.append(compute_chroma_signature(_demux_packets(container), start))
    return signatures + [(0.0, "")] * (len(tracks) - len(signatures))


def _demux_packets(container: InputContainer) -> Iterator[AudioPacket]:
    """Yield the first audio stream's packets. A corrupt file ends at the corruption."""
    try:
        yield from (packet for packet in container.demux(audio=0) if packet.size)
    except MemoryError:
        raise
    except av.FFmpegError:
        return
