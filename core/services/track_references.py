"""Keeps user data attached to its recordings when a scan splits or merges track ids."""

import re
from collections.abc import Callable, Mapping, Sequence, Set

from oddly.core.library.history import HistoryStore
from oddly.core.library.imported_history import ImportedHistoryStore
from oddly.core.library.marks import Mark, MarkStore
from oddly.core.library.playlists import PlaylistStore
from oddly.core.library.ratings import RatingStore
from oddly.core.library.reconciler import IdChanges
from oddly.core.library.stickers import StickerStore
from oddly.core.library.track_registry import REGISTRY_FILE_NAME
from oddly.core.playback.state_store import PlayerStateStore
from oddly.core.store.paths import AppPaths
from oddly.core.taste.store import TasteRegistry

_QUOTED_ID = re.compile(rb'"([0-9a-f]{16}(?:-\d+)?)"')
_USER_DATA_PATTERNS = ("*.json", "*.jsonl", "tastes/*.json", "tastes/answers/*.jsonl")


class TrackReferenceService:
    """Every operation is idempotent, because a killed scan repeats it."""

    def __init__(
        self,
        paths: AppPaths,
        mark_store: MarkStore,
        history_store: HistoryStore,
        playlist_store: PlaylistStore,
        taste_registry: TasteRegistry,
        per_track_stores: Sequence[RatingStore | ImportedHistoryStore | StickerStore],
    ) -> None:
        self._per_track_stores = per_track_stores
        self._paths, self._mark_store, self._history_store = paths, mark_store, history_store
        self._playlist_store, self._taste_registry = playlist_store, taste_registry

    def find_referenced_ids(self) -> set[str]:
        """Search the data files as text, which also covers the queue and the bookmarks."""
        return {
            track_id.decode()
            for pattern in _USER_DATA_PATTERNS
            for path in self._paths.data.glob(pattern)
            if path != self._paths.data / REGISTRY_FILE_NAME
            for track_id in _QUOTED_ID.findall(path.read_bytes())
        }

    def apply_changes(self, changes: IdChanges) -> None:
        if changes.splits:
            self._split_ids(changes.splits)
        if changes.merges:
            self._merge_ids(changes.merges)

    def _split_ids(self, splits: Mapping[tuple[str, str], Set[str]]) -> None:
        """Copy marks, ratings and plays, which applied to both recordings; route items by label."""
        self._history_store.copy_plays(splits)
        for store in self._per_track_stores:
            store.reassign_tracks(list(splits), keeps_source=True)
        for mark in Mark:
            marked_ids = self._mark_store.get_track_ids(mark)
            if new_ids := [new_id for shared_id, new_id in splits if shared_id in marked_ids]:
                self._mark_store.set_mark(mark, new_ids, True)
        routes = {
            (shared_id, label): new_id
            for (shared_id, new_id), labels in splits.items()
            for label in labels
        }
        self._reassign_items(lambda track_id, label: routes.get((track_id, label), track_id))

    def _merge_ids(self, new_ids: Mapping[str, str]) -> None:
        for mark in Mark.FAVOURITE, Mark.ALWAYS, Mark.NEVER:
            marked_ids = self._mark_store.get_track_ids(mark)
            if old_ids := marked_ids & new_ids.keys():
                target_ids = {new_ids[old_id] for old_id in old_ids}
                if mark is Mark.ALWAYS:  # Of two opposite marks, NEVER prevails.
                    target_ids -= self._mark_store.get_track_ids(Mark.NEVER)
                self._mark_store.set_mark(mark, target_ids, True)
                self._mark_store.set_mark(mark, old_ids, False)
        self._history_store.reassign_tracks(new_ids)
        for store in self._per_track_stores:
            store.reassign_tracks(list(new_ids.items()), keeps_source=False)
        PlayerStateStore(self._paths).reassign_tracks(new_ids)
        self._reassign_items(lambda track_id, _: new_ids.get(track_id, track_id))

    def _reassign_items(self, choose_id: Callable[[str, str], str]) -> None:
        self._playlist_store.reassign_tracks(choose_id)
        for name in self._taste_registry.list_names():
            self._taste_registry.get_taste(name).reassign_tracks(choose_id)
