"""Reads and writes `playhead.json` and `queue.json`."""

import os
from collections.abc import Mapping, Sequence

from msgspec.structs import asdict, replace

from oddly.core.library.library import Library
from oddly.core.library.track import Track, unescape_path
from oddly.core.playback.play_queue import QueueEntry
from oddly.core.store.documents import DocumentFile
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.player_state import (
    PLAYER_STATE_SCHEMA,
    PLAYER_STATE_TABLE,
    QUEUE_SCHEMA,
    QUEUE_TABLE,
    ExternalTrackRow,
    OriginRow,
    PlayerStateRow,
    QueueRow,
)


class PlayerStateStore:
    """The state is small and saved every few seconds, so the entries have a file of their own."""

    def __init__(self, paths: AppPaths) -> None:
        self._state_file = DocumentFile(paths.data / "playhead.json", PLAYER_STATE_SCHEMA)
        self._queue_file = DocumentFile(paths.data / "queue.json", QUEUE_SCHEMA)

    def load_state(self) -> PlayerStateRow:
        return self._state_file.read().get_first_row(PLAYER_STATE_TABLE) or PlayerStateRow()

    def save_state(self, state: PlayerStateRow) -> None:
        with self._state_file.edit() as database:
            database.replace_rows(PLAYER_STATE_TABLE, [state])

    def count_entries(self) -> int:
        return len(self._read_queue().track_ids)

    def load_entries(self, library: Library) -> list[QueueEntry]:
        """Return the stored entries whose tracks still exist, each with the copy it had."""
        row = self._read_queue()
        count = len(row.track_ids)
        external_tracks = {track.id: Track(**asdict(track)) for track in row.external_tracks}
        has_ids = len(set(row.entry_ids)) == len(row.entry_ids) == count
        entry_ids = row.entry_ids if has_ids else range(1, count + 1)
        origins = {origin.entry_id: origin for origin in row.origins if has_ids}
        # Release 0.1.0 stored neither of these columns, and its ids are in unshuffled order.
        sequences = row.sequences if len(row.sequences) == count else entry_ids
        paths = row.escaped_paths if len(row.escaped_paths) == count else [""] * count
        entries = []
        for track_id, entry_id, sequence, path in zip(
            row.track_ids, entry_ids, sequences, paths, strict=True
        ):
            track = library.find_copy(track_id, unescape_path(path)) or external_tracks.get(
                track_id
            )
            if not track:
                continue
            entry = QueueEntry(track, id=entry_id, sequence=sequence)
            if origin := origins.get(entry_id):
                entry = entry._replace(
                    is_automatic=origin.is_automatic,
                    reason=origin.reason,
                    is_manual=origin.is_manual,
                )
            entries.append(entry)
        return entries

    def save_entries(self, entries: Sequence[QueueEntry], library: Library) -> None:
        """Tracks outside `library` are stored with their tags, the others by id and path."""
        row = QueueRow(
            track_ids=[entry.track.id for entry in entries],
            entry_ids=[entry.id for entry in entries],
            sequences=[entry.sequence for entry in entries],
            escaped_paths=[os.sep.join(entry.track.location) for entry in entries],
            origins=[
                OriginRow(entry.id, entry.is_automatic, entry.reason, entry.is_manual)
                for entry in entries
                if entry.is_automatic or entry.reason or entry.is_manual
            ],
            external_tracks=[
                ExternalTrackRow(
                    *(getattr(entry.track, name) for name in ExternalTrackRow.__struct_fields__)
                )
                for entry in entries
                if entry.track.id not in library.lookup
            ],
        )
        with self._queue_file.edit() as database:
            database.replace_rows(QUEUE_TABLE, [row])

    def reassign_tracks(self, new_ids: Mapping[str, str]) -> None:
        """Replace the ids that are keys of `new_ids`. Of two bookmarks, the newer is kept."""
        if not new_ids.keys().isdisjoint((state := self.load_state()).bookmarks):
            bookmarks = {new_ids.get(key, key): value for key, value in state.bookmarks.items()}
            self.save_state(replace(state, bookmarks=bookmarks))
        if not new_ids.keys().isdisjoint(self._read_queue().track_ids):
            with self._queue_file.edit() as database:
                row = database.get_first_row(QUEUE_TABLE) or QueueRow()
                track_ids = [new_ids.get(track_id, track_id) for track_id in row.track_ids]
                database.replace_rows(QUEUE_TABLE, [replace(row, track_ids=track_ids)])

    def _read_queue(self) -> QueueRow:
        return self._queue_file.read().get_first_row(QUEUE_TABLE) or QueueRow()
