"""The track registry: user data that maps files, past and present, to track ids and added dates."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from oddly.core.library.track import Location, Track
from oddly.core.store.paths import AppPaths
from oddly.core.store.record_log import RecordLog
from oddly.core.store.schemas.track_registry import RegistryEntry

REGISTRY_FILE_NAME = "tracks.jsonl"
CHROMA_BAND_COUNT = 24  # Semitones, folded over two octaves.
# The log is compacted when it has more lines per entry, which keeps the total cost linear.
MAX_LINES_PER_ENTRY = 1.5


class AudioIdentity(NamedTuple):
    """What identifies a track's audio. The hashes are those of its whole file."""

    opening_hash: str  # See `opening_hash.py`.
    fingerprint: str = ""  # See `fingerprint.py`.
    head_hash: str = ""  # See `hash_stream_head`.
    onset_seconds: float = 0.0  # See `chroma_signature.py`.
    chroma_signature: str | None = None  # None if it was not computed.


class IdentifiedTrack(NamedTuple):
    """A track as read from its file. `track.id` is the preferred id, until it is reconciled."""

    track: Track
    audio: AudioIdentity


def make_track_id(file_hash: str, start: float | None) -> str:
    """Append a CUE track's `start`, in milliseconds, to `file_hash`."""
    return file_hash if start is None else f"{file_hash}-{round(start * 1000)}"


class EntryTable:
    """The registry's current entries, indexed. Records its changes for `TrackRegistry.edit`."""

    def __init__(self, rows: Iterable[RegistryEntry]) -> None:
        latest = {row.key: row for row in rows}
        self.entries = {key: row for key, row in latest.items() if row.state != "removed"}
        self._next_key = max(latest, default=0) + 1
        self._indexes: dict[str, dict[Hashable, dict[int, RegistryEntry]]] = {}
        self._changes: dict[int, RegistryEntry] = {}
        self._originals: dict[int, RegistryEntry | None] = {}

    def find_by_id(self, track_id: str) -> Iterable[RegistryEntry]:
        return self._find_entries("track_id", track_id)

    def find_by_location(self, location: Location) -> Iterable[RegistryEntry]:
        return self._find_entries("location", location)

    def find_by_fingerprint(self, fingerprint: str) -> Iterable[RegistryEntry]:
        return self._find_entries("fingerprint", fingerprint)

    def find_by_head_hash(self, head_hash: str) -> Iterable[RegistryEntry]:
        return self._find_entries("head_hash", head_hash)

    def create_entry(self, track: Track, audio: AudioIdentity) -> RegistryEntry:
        """Return an entry with an unused key, for `put_entry`."""
        self._next_key += 1
        return RegistryEntry(
            key=self._next_key - 1,
            track_id=track.id,
            root=track.root,
            relative_path=track.relative_path,
            added=track.added,
            start=track.start,
            end=track.end,
            duration=track.duration,
            title=track.title,
            artist=track.artist,
            album=track.album,
            disc=track.disc,
            track_number=track.track_number,
            is_tagged=bool(track.credits),
            **audio._asdict(),
        )

    def put_entry(self, entry: RegistryEntry, **changes: object) -> RegistryEntry:
        """Store and return `entry` with `changes`, replacing the entry with the same key."""
        entry = replace(entry, **changes)
        previous = self.entries.pop(entry.key, None)
        self._originals.setdefault(entry.key, previous)
        self._changes[entry.key] = entry
        for attribute, index in self._indexes.items():
            if previous:
                del index[getattr(previous, attribute)][entry.key]
            if entry.state != "removed":
                index[getattr(entry, attribute)][entry.key] = entry
        if entry.state != "removed":
            self.entries[entry.key] = entry
        return entry

    def import_tracks(self, tracks: Iterable[Track]) -> None:
        """Add an entry without a fingerprint for each of `tracks` whose id is not registered."""
        known_ids = {entry.track_id for entry in self.entries.values()}
        for track in tracks:
            if track.id not in known_ids:
                self.put_entry(self.create_entry(track, AudioIdentity(track.id.partition("-")[0])))

    def pop_changes(self) -> list[RegistryEntry]:
        changes = [entry for key, entry in self._changes.items() if entry != self._originals[key]]
        self._changes, self._originals = {}, {}
        return changes

    def _find_entries(self, attribute: str, value: Hashable) -> Iterable[RegistryEntry]:
        """Return a live view, which must not be iterated during `put_entry`."""
        if attribute not in self._indexes:
            get_value: Callable[[RegistryEntry], Hashable] = attrgetter(attribute)
            index = self._indexes[attribute] = defaultdict(dict)
            for key, entry in self.entries.items():
                index[get_value(entry)][key] = entry
        return self._indexes[attribute].get(value, {}).values()


class TrackRegistry:
    """Only scans load it. Browsing reads ids and added dates from the catalogue."""

    def __init__(self, paths: AppPaths) -> None:
        self._log = RecordLog[RegistryEntry](paths.data / REGISTRY_FILE_NAME, RegistryEntry)
        self._cached: tuple[list[RegistryEntry], EntryTable] | None = None

    @contextmanager
    def edit(self) -> Iterator[EntryTable]:
        """Lock the registry, and save the table's changes unless the block raises.

        Successive edits yield the same table unless another process has written in between.
        """
        with self._log.lock():
            rows, cached, self._cached = self._log.read_rows(), self._cached, None
            table = cached[1] if cached and cached[0] is rows else EntryTable(rows)
            yield table
            changes = table.pop_changes()
            if changes and len(rows) + len(changes) > MAX_LINES_PER_ENTRY * len(table.entries):
                self._log.replace_rows(list(table.entries.values()))
            else:
                self._log.append_rows(changes)
            self._cached = self._log.read_rows(), table
