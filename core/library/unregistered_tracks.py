"""Reads files in this process without registering them, to play or evaluate them once."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from oddly.core.errors import AudioError, OddlyError
from oddly.core.library.albums import group_albums
from oddly.core.library.file_walker import walk_roots
from oddly.core.library.track import Track, escape_path
from oddly.core.library.track_identifier import identify_file, identify_tracks
from oddly.core.library.track_reader import read_file_contents
from oddly.core.library.track_registry import IdentifiedTrack, make_track_id


def read_directory(
    directory: Path, library_tracks: Mapping[str, Track] = {}, legacy_encoding: str | None = None
) -> list[Track]:
    """Return the readable tracks below `directory`, in library order. See `_assign_ids`."""
    tracks = []
    for location, info in walk_roots([directory.absolute()]).files.items():
        with suppress(AudioError, OSError):
            tracks += identify_file(*location, info.cue_paths, legacy_encoding)
    return [track for album in group_albums(_assign_ids(tracks, library_tracks)) for track in album]


def read_file(
    path: Path, library_tracks: Mapping[str, Track], legacy_encoding: str | None = None
) -> list[Track]:
    cue_paths = list_cue_paths(path)
    try:
        location = escape_path(str(path.parent)), escape_path(path.name)
        contents = read_file_contents(*location, cue_paths, legacy_encoding, accept_video=True)
        tracks = identify_tracks(contents, needs_chroma=False)
    except AudioError as error:
        raise OddlyError(f"{path}: {error}") from error
    return _assign_ids(tracks, library_tracks)


def list_cue_paths(audio_path: Path) -> list[str]:
    return [str(cue_path) for cue_path in audio_path.parent.glob("*.[cC][uU][eE]")]


def _assign_ids(
    tracks: Iterable[IdentifiedTrack], library_tracks: Mapping[str, Track]
) -> list[Track]:
    """Keep each preferred id unless different audio has it, in `tracks` or in `library_tracks`."""
    fingerprints: dict[str, str] = {}  # By opening hash.
    assigned = []
    for track, audio in tracks:
        if audio.opening_hash not in fingerprints and (other := library_tracks.get(track.id)):
            with suppress(AudioError, OSError, IndexError):
                other_audio = identify_file(*other.location)[0].audio
                if other_audio.opening_hash == audio.opening_hash:
                    fingerprints[audio.opening_hash] = other_audio.fingerprint
        if fingerprints.setdefault(audio.opening_hash, audio.fingerprint) != audio.fingerprint:
            track = track._replace(id=make_track_id(audio.fingerprint, track.start))
        assigned.append(track)
    return assigned
