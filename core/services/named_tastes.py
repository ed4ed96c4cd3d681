"""Managing whole tastes: listing, switching, learning from groups, transfer and removal.

Modules that need NumPy are imported inside the methods, so that this one loads quickly.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from oddly.core.api import TasteChanged
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.library.file_walker import AUDIO_SUFFIXES
from oddly.core.library.playlists import PlaylistStore
from oddly.core.library.track import Track
from oddly.core.services.library import LibraryService
from oddly.core.services.similarity import SimilarityService
from oddly.core.store.exports import ExportStore
from oddly.core.taste.export_file import write_export
from oddly.core.taste.grouping import get_group_names, sample_groups
from oddly.core.taste.records import TasteData, TasteMethod
from oddly.core.taste.store import TasteRegistry


class TasteSummary(NamedTuple):
    name: str
    answer_count: int
    is_current: bool


class NamedTasteService:
    """A method without a name operates on the active taste. Every write publishes TasteChanged."""

    def __init__(
        self,
        registry: TasteRegistry,
        library: LibraryService,
        similarity: SimilarityService,
        playlist_store: PlaylistStore,
        export_store: ExportStore,
        events: EventBus,
    ) -> None:
        self._registry, self._library, self._similarity = registry, library, similarity
        self._playlist_store, self._export_store = playlist_store, export_store
        self._events = events

    def list_tastes(self) -> list[TasteSummary]:
        current_name = self._similarity.taste.name
        return [
            TasteSummary(store.name, len(store.get_data().answers), store.name == current_name)
            for store in map(self._registry.get_taste, self._registry.list_names())
        ]

    def use_taste(self, name: str) -> str:
        """Make `name` the current and active taste, creating it if needed. Return its name."""
        self._registry.set_current(self._registry.get_or_create(name).name)
        self._similarity.taste_name = None
        self._events.publish(TasteChanged())
        return self._similarity.taste.name

    def set_method(self, method: TasteMethod) -> None:
        self._similarity.get_or_create_taste().set_method(method)
        self._events.publish(TasteChanged())

    def learn_from_groups(self, grouping: str, name: str | None = None) -> str:
        """Set the groups of the taste `name`, by default "by GROUPING", and return its name.

        `grouping` is one of GROUPINGS. The taste keeps its answers.
        """
        analysed_rows = self._similarity.default_space.rows
        memberships = (
            (group_name, track.id)
            for group_name, track in self._iterate_memberships(grouping)
            if track.id in analysed_rows
        )
        if len(groups := sample_groups(grouping, memberships)) < 2:
            raise OddlyError(f"this needs two {grouping}s with at least two analysed tracks each")
        store = self._registry.get_or_create(name or f"by {grouping}")
        store.set_groups(groups)
        self._events.publish(TasteChanged())
        return store.name

    def export_taste(self, path: Path, force: bool = False) -> TasteData:
        """With `force`, replace a file that Oddly did not write, unless it is audio."""
        from oddly.core.taste.answer_features import renew_stored_vectors

        if Path(os.path.realpath(path)).suffix.lower() in AUDIO_SUFFIXES:
            raise OddlyError(f"{path} is the name of an audio file: choose another")
        store = self._similarity.taste
        renew_stored_vectors(store, self._similarity.sources)
        with self._export_store.guard_destination(path, None, force=force) as target:
            write_export(target, data := store.get_data())
        return data

    def import_taste(self, path: Path) -> tuple[TasteData, TasteData]:
        """Return the contents of the export `path`, and the records of it that were new.

        A taste without records also takes the export's method, unless that is the default.
        """
        from oddly.core.taste.importing import read_validated_export

        offered, store = read_validated_export(path), self._similarity.get_or_create_taste()
        if offered.method is not TasteMethod.BAYESIAN and not store.get_data().has_records:
            store.set_method(offered.method)
        added = store.add_records(offered)
        self._events.publish(TasteChanged())
        return offered, added

    def reset_taste(self) -> Path | None:
        """Remove all records. Return the path of their backup, or None if there were none."""
        backup_path = self._similarity.taste.reset()
        self._events.publish(TasteChanged())
        return backup_path

    def delete_taste(self, name: str) -> Path | None:
        """Return the same as `reset_taste`."""
        store = self._registry.get_taste(name)
        if store.name.casefold() == (self._similarity.taste_name or "").casefold():
            self._similarity.taste_name = None
        backup_path = store.delete()
        self._events.publish(TasteChanged())
        return backup_path

    def _iterate_memberships(self, grouping: str) -> Iterator[tuple[str, Track]]:
        library, context = self._library.snapshot, self._library.context
        if grouping == "playlist":
            for playlist in self._playlist_store.list_playlists():
                tracks = playlist.resolve_tracks(library, context)
                yield from ((playlist.name, track) for track in tracks)
        else:
            for track in library.tracks:
                yield from ((name, track) for name in get_group_names(track, grouping))
