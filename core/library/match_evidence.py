"""Whether a playlist entry whose path does not exist here names a given file of the library.

Each comparison gives True (evidence), False (a contradiction) or None (neither).
"""

import os
import re
from collections.abc import Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from oddly.core.library.disc_names import split_disc_suffix
from oddly.core.library.playlist_parser import PlaylistEntry
from oddly.core.library.track import Track, unescape_path
from oddly.core.text import normalise_text

# Playlists state whole seconds, and encoders add padding or trim silence.
DURATION_TOLERANCE_SECONDS = 3.0
DURATION_TOLERANCE_FRACTION = 0.01

# Directories that hold a collection, and so say nothing about its music. All normalised.
_CONTAINER_NAME = re.compile(
    r"|\.\.?|[a-z]:|(?:my |itunes )?(?:musi(?:c|k|ca|que)|media|audio|library|collection)"
    r"|albums|artists|songs|downloads|mp3s?|flac|opus|ogg|aac|lossless|lossy"
    r"|mnt|volumes|sdcard|storage|users|home"
)
_PLACEHOLDER_NAME = re.compile(
    r"(?:\d+[ ._-]*)*+(?:(?:audio ?)?track|piste|titel|untitled|unknown(?: \w+)?)?[ ._-]*\d*"
)
_FILLER_WORDS = frozenset(
    {"the", "a", "and", "feat", "ft", "unknown", "artist", "artists", "various"}
)
_BRACKETS = re.compile(r"[(\[][^()\[\]]*[)\]]")
_DASH = re.compile(" [-–—] ")


class PathComparison(NamedTuple):
    """An entry's path and a file's, normalised and compared from the file name upwards."""

    stem: str
    is_transcoded: bool  # The extensions differ.
    shared_directories: Sequence[str]
    # The first directories that differ. `entry_directory` is "" if the playlist states no more.
    entry_directory: str
    file_directory: str


def is_supported_match(
    entry: PlaylistEntry, paths: PathComparison, tracks: Sequence[Track]
) -> bool:
    """Return whether some evidence says that ``entry`` names ``tracks``, and none says otherwise.

    ``tracks`` is the file's track, or those of its CUE tracks that ``entry`` selects.
    """
    track = tracks[0]
    duration = compare_duration(entry.duration_seconds, tracks)
    title = _compare_title(entry.title, paths.stem, track) if len(tracks) == 1 else None
    if duration is False or title is False or (paths.is_transcoded and not duration):
        return False
    has_equal_tags = bool(title and duration)
    directories = _compare_directories(paths, track, entry.title if has_equal_tags else "")
    return has_equal_tags if directories is None else directories


def compare_duration(seconds: float | None, tracks: Sequence[Track]) -> bool | None:
    actual = sum(track.duration for track in tracks)
    if not (seconds and actual):
        return None
    tolerance = max(DURATION_TOLERANCE_SECONDS, DURATION_TOLERANCE_FRACTION * actual)
    return abs(seconds - actual) <= tolerance


def _compare_title(stated: str, stem: str, track: Track) -> bool | None:
    stated_words = _split_words(_BRACKETS.sub(" ", stated))
    # For an untagged file, players write its name.
    if not stated_words or _get_stem(stated) == stem or normalise_text(stated) == stem:
        return None
    known_words = _get_tag_words(track) | _split_words(
        f"{track.title} {track.track_number} {unescape_path(track.relative_path)}"
    )
    title_words = _split_words(_DASH.split(_BRACKETS.sub(" ", track.title))[0])
    if title_words and not _PLACEHOLDER_NAME.fullmatch(normalise_text(track.title)):
        return title_words <= stated_words and (not track.artist or stated_words <= known_words)
    stated_artist, *rest = _DASH.split(stated)
    has_other_artist = rest and track.artist and not _split_words(stated_artist) <= known_words
    return False if has_other_artist else None


def _compare_directories(paths: PathComparison, track: Track, confirmed_title: str) -> bool | None:
    """``confirmed_title`` is the entry's title if it and the length agree with ``track``."""
    specific = [name for name in paths.shared_directories if _is_specific_directory(name)]
    is_whole_relative_path = len(paths.shared_directories) >= track.relative_path.count(os.sep)
    artist_words = _split_words(f"{track.artist} {track.effective_album_artist}")
    tag_words, file_words = _get_tag_words(track), _split_words(paths.file_directory)
    entry_words = _split_words(paths.entry_directory)
    is_container = bool(_CONTAINER_NAME.fullmatch(paths.entry_directory))

    # Above the artist's directory, or a library root, each machine has its own layout.
    if (
        is_container
        or _is_subset(entry_words, tag_words | file_words)
        or any(_is_subset(_split_words(name), artist_words) for name in specific)
    ):
        is_contradicted = False
    elif _is_subset(file_words, artist_words):
        is_contradicted = not (specific and file_words <= _split_words(confirmed_title))
    elif is_whole_relative_path and not _is_subset(file_words, tag_words):
        is_contradicted = False
    else:
        is_contradicted = len(specific) + bool(confirmed_title) < 2
    if is_contradicted:
        return False
    is_under_root = is_container and bool(paths.entry_directory)
    has_specific_name = not _PLACEHOLDER_NAME.fullmatch(paths.stem)
    return (
        bool(specific) or (is_whole_relative_path and (has_specific_name or is_under_root)) or None
    )


def _is_specific_directory(name: str) -> bool:
    title, _ = split_disc_suffix(name)
    return not (_CONTAINER_NAME.fullmatch(title) or title.startswith(("unknown", "untitled")))


def _get_stem(name: str) -> str:
    return os.path.splitext(normalise_text(name))[0]


def _get_tag_words(track: Track) -> frozenset[str]:
    names = track.artist, track.effective_album_artist, track.album, track.composer, track.genre
    return _split_words(f"{' '.join(names)} {track.year}")


@lru_cache(maxsize=1024)
def _split_words(text: str) -> frozenset[str]:
    """Return the normalised words of ``text``, without punctuation, fillers or leading zeros."""
    words = re.findall(r"\w+", normalise_text(text).replace("'", "").replace("_", " "))
    return frozenset(word.lstrip("0") for word in words) - _FILLER_WORDS


def _is_subset(words: Set[str], other_words: Set[str]) -> bool:
    """Like ``<=``, but an empty ``words`` is no evidence."""
    return bool(words) and words <= other_words
