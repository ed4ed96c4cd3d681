"""Finding the audio files below the library's root directories."""

import hashlib
import os
import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from oddly.core.library.track import Location, escape_path

# Whether one of these is audio-only is known only once it is opened.
AUDIO_OR_VIDEO_SUFFIXES = (".mp4", ".webm", ".asf")
AUDIO_SUFFIXES = (
    *(".mp3", ".mp2", ".mp1", ".mpa", ".flac", ".ogg", ".oga", ".opus", ".spx", ".m4a", ".m4b"),
    *(".aac", ".adts", ".mka", ".weba", ".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff"),
    *(".aifc", ".au", ".caf", ".wma", ".wv", ".ape", ".mpc", ".mp+", ".tta", ".tak", ".shn"),
    *(".dsf", ".dff", ".ac3", ".eac3", ".dts", *AUDIO_OR_VIDEO_SUFFIXES),
)
# Videos and unsupported audio, which are counted so that their absence is explained.
SKIPPED_SUFFIXES = (
    *(".mkv", ".m4v", ".mov", ".avi", ".wmv", ".flv", ".ogv", ".mpg", ".mpeg", ".vob", ".ts"),
    *(".m2ts", ".3gp", ".m4p", ".aa", ".aax", ".ra", ".rm", ".amr", ".ofr", ".mid", ".midi"),
    *(".mod", ".xm", ".it", ".s3m", ".sid"),
)
# Recycle bins, snapshots and metadata of operating systems, NAS devices and synchronisers. Other
# names that start with a dot are kept: albums and bands have them.
IGNORED_NAMES = re.compile(
    r"\._.*|\.Trash.*|\.git|\.stversions|\.AppleDouble|__MACOSX|@eaDir|\.@__thumb|\.zfs"
    r"|S-1-5-[\d-]+|System Volume Information|Network Trash Folder|lost\+found|\.dropbox\.cache"
    r"|(?i:\$recycle.*|[#@.]recycle(?:[._ ]?bin)?|[#@.~]snapshots?|@Recently-Snapshot|@sharebin)"
)

type Inode = tuple[int, int]  # The device and the inode number.


class FileInfo(NamedTuple):
    signature: int  # Changes with the file, and with the CUE sheets beside it.
    cue_paths: tuple[str, ...]


@dataclass
class WalkResult:
    files: dict[Location, FileInfo] = field(default_factory=dict)
    # Empty or unreadable directories and dangling links, where a drive may be unmounted.
    inaccessible_paths: set[str] = field(default_factory=set)
    # Directories on a different device than their parent.
    mount_points: set[Location] = field(default_factory=set)
    errors: dict[Location, str] = field(default_factory=dict)
    skipped_count: int = 0  # Files with one of SKIPPED_SUFFIXES.


class _Directory(NamedTuple):
    root: str  # Escaped.
    path: str
    prefix: str = ""  # Relative to `root`, with a trailing separator.
    parent_device: int = 0

    def get_location(self, name: str = "") -> Location:
        return self.root, escape_path(self.prefix + name)


def walk_roots(roots: Iterable[Path]) -> WalkResult:
    """Find each audio file once. Symbolic links are followed last, so that the real path wins."""
    return FileWalker(roots).run()


class FileWalker:
    def __init__(self, roots: Iterable[Path]) -> None:
        self._result = WalkResult()
        self._pending = deque(_Directory(escape_path(str(root)), str(root)) for root in roots)
        self._visited: set[Inode] = set()
        self._linked_files: list[tuple[Location, FileInfo, Inode]] = []

    def run(self) -> WalkResult:
        while self._pending:
            self._visit_directory(self._pending.popleft())
        for location, info, inode in self._linked_files:
            if inode not in self._visited:
                self._add_file(location, info, inode)
        return self._result

    def _visit_directory(self, directory: _Directory) -> None:
        result, entries = self._result, []
        try:
            status = os.stat(directory.path)
            if get_inode(status) in self._visited:
                return
            self._visited.add(get_inode(status))
            if directory.prefix and status.st_dev != directory.parent_device:
                result.mount_points.add(directory.get_location())
            with os.scandir(directory.path) as iterator:
                entries = [entry for entry in iterator if not IGNORED_NAMES.fullmatch(entry.name)]
        except OSError as error:
            result.errors[directory.get_location()] = str(error.strerror)
        if entries:
            self._add_entries(directory, status.st_dev, sorted(entries, key=attrgetter("name")))
        else:
            result.inaccessible_paths.add(directory.path)

    def _add_entries(
        self, directory: _Directory, device: int, entries: list[os.DirEntry[str]]
    ) -> None:
        audio_files, cue_states = [], {}
        for entry in entries:
            name = entry.name.lower()
            try:
                if entry.is_dir():
                    add = self._pending.append if entry.is_symlink() else self._pending.appendleft
                    prefix = f"{directory.prefix}{entry.name}{os.sep}"
                    add(_Directory(directory.root, entry.path, prefix, device))
                elif name.endswith(AUDIO_SUFFIXES) and entry.is_file():
                    audio_files.append((entry, entry.stat()))
                elif name.endswith(".cue") and entry.is_file():
                    cue_states[entry.path] = _format_state(entry.stat())
                elif name.endswith(SKIPPED_SUFFIXES) and entry.is_file():
                    self._result.skipped_count += 1
                elif entry.is_symlink():
                    self._result.inaccessible_paths.add(entry.path)
            except OSError as error:
                self._result.errors[directory.get_location(entry.name)] = str(error.strerror)
                self._result.inaccessible_paths.add(entry.path)
        cue_paths, cue_state = tuple(cue_states), b"".join(cue_states.values())
        for entry, status in audio_files:
            digest = hashlib.blake2b(_format_state(status) + cue_state, digest_size=8).digest()
            info = FileInfo(int.from_bytes(digest, signed=True), cue_paths)
            location = directory.get_location(entry.name)
            if entry.is_symlink():
                self._linked_files.append((location, info, get_inode(status)))
            else:
                self._add_file(location, info, get_inode(status))

    def _add_file(self, location: Location, info: FileInfo, inode: Inode) -> None:
        self._visited.add(inode)
        self._result.files[location] = info


def get_inode(status: os.stat_result) -> Inode:
    return status.st_dev, status.st_ino


def _format_state(status: os.stat_result) -> bytes:
    # The change time detects taggers that preserve the modification time, and permission changes.
    return b"%d:%d:%d;" % (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
