"""Ranking the image files near a track by how likely each is its front cover."""

import os
import re
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

from oddly.core.library.disc_names import split_disc_suffix
from oddly.core.library.file_walker import AUDIO_SUFFIXES
from oddly.core.library.track import Track, unescape_path
from oddly.core.text import make_natural_sort_key, normalise_text

IMAGE_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".webp",
    ".gif",
    ".bmp",
    ".tif",
    ".tiff",
    ".avif",
)

_ARTWORK_DIRECTORY = re.compile(
    r"[\W_]*(?:(?:album|cover|cd)[\W_]?)?"
    r"(?:art|artworks?|covers?|scans?|images?|img|pictures?|pics|booklet|thumbnails?)[\W_]*",
    re.IGNORECASE,
)
_FRONT = re.compile(r"front|\b(?:f|recto|frente|vorne)\b")
_COVER = re.compile(r"cover|folder|albumart|\b(?:album|art|artwork|jacket|sleeve|thumb)\b")
_NOT_FRONT = re.compile(
    r"back(?:\b|cover|side|drop|ground)|\b(?:rear|verso|inlay|inside|inner|inlet|insert|tray|spine"
    r"|booklet|obi|matrix|label|artist|band|logo|banner|fanart|spectro\w*|spectrum|proof)\b"
)
_MEDIUM = re.compile(r"\b(?:cd|dis[ck]|cdart|discart|media|medium|vinyl|side)\b")


class Rank(IntEnum):
    """Lower is better."""

    TRACK_NAME = 0  # Downloaders save a thumbnail under the track's name.
    FRONT = 1
    COVER = 2
    ALBUM_NAME = 3
    THUMBNAIL = 4
    UNLABELLED = 5


def find_cover_files(track: Track) -> list[tuple[Rank, Path]]:
    """Return candidates, best first, from the album's directories and their artwork directories."""
    path = Path(track.path)
    directories = [path.parent]
    is_format_directory = f".{path.parent.name.lower()}" in AUDIO_SUFFIXES  # As in "Album/FLAC".
    if is_format_directory or split_disc_suffix(path.parent.name)[1]:
        directories.append(path.parent.parent)
    # An unlabelled image among loose files, as in a downloads directory, could be anything.
    is_album = bool(track.album) and path.parent != Path(unescape_path(track.root))
    candidates = []
    for distance, directory in enumerate(directories):
        names = _list_names(directory)
        audio_stems = {Path(name).stem for name in names if name.lower().endswith(AUDIO_SUFFIXES)}
        files = [directory / name for name in names]
        for name in filter(_ARTWORK_DIRECTORY.fullmatch, names):
            files += (directory / name / child for child in _list_names(directory / name))
        for file in files:
            if file.suffix.lower() not in IMAGE_SUFFIXES or not file.is_file():
                continue
            if file.stem in (path.stem, path.name):
                rank: Rank | None = Rank.TRACK_NAME
            elif audio_stems.isdisjoint([file.stem, Path(file.stem).stem]):
                rank = _rank_name(file.stem, track)
            else:
                continue
            if rank is not None and (is_album or rank < Rank.UNLABELLED):
                is_nested = file.parent != directory
                # A labelled image in the disc's own directory beats the box set's.
                order = max(rank, Rank.ALBUM_NAME), distance, is_nested, rank
                length = 0 if rank == Rank.UNLABELLED else len(file.stem)
                candidates.append(((*order, length, make_natural_sort_key(file.name)), rank, file))
    return [(rank, file) for _, rank, file in sorted(candidates)]


def _list_names(directory: Path) -> list[str]:
    with suppress(OSError):
        return [name for name in os.listdir(directory) if not name.startswith("._")]
    return []


def _rank_name(stem: str, track: Track) -> Rank | None:
    """Return None if `stem` names another part of the packaging."""
    words, album = _extract_words(stem), _extract_words(track.album)
    has_album_name = bool(album) and f" {album} " in f" {words} "
    # "Back" in "Back in Black.jpg" does not label the image.
    for name in album, _extract_words(track.artist):
        if name and not (_FRONT.fullmatch(name) or _COVER.fullmatch(name)):
            words = f" {words} ".replace(f" {name} ", " ", 1).strip()
    if _NOT_FRONT.search(words):
        return Rank.THUMBNAIL if _FRONT.search(words) else None
    if _FRONT.search(words):
        return Rank.FRONT
    if _COVER.search(words):
        return Rank.THUMBNAIL if re.search("small|thumb", words) else Rank.COVER
    if _MEDIUM.search(words):
        return None
    return Rank.ALBUM_NAME if has_album_name else Rank.UNLABELLED


def _extract_words(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+|\d+", normalise_text(text)))
