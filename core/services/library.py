"""Searching the library, and editing its roots and marks."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oddly.core.api import (
    ExclusionsChanged,
    HistoryChanged,
    LibraryChanged,
    MarksChanged,
    RootsChanged,
    StoreEvent,
)
from oddly.core.autoqueue.exclusions import Exclusions, classify_spoken_track, get_exclusion_reason
from oddly.core.errors import TOO_SHORT_REASON
from oddly.core.event_bus import EventBus
from oddly.core.features.spoken_tracks import SpokenTrackStore
from oddly.core.library.browsing import BrowseGroup, list_browse_groups, split_album_runs
from oddly.core.library.catalogue import Catalogue, FileRecord
from oddly.core.library.history import HistoryStore
from oddly.core.library.imported_history import ImportedHistoryStore
from oddly.core.library.library import Library
from oddly.core.library.marks import Mark, MarkStore
from oddly.core.library.query.context import AnalysisSource, FieldContext, merge_ratings
from oddly.core.library.query.parser import parse_query
from oddly.core.library.ratings import RatingStore
from oddly.core.library.roots import RootStore
from oddly.core.library.track import Location, Track, escape_path
from oddly.core.settings import Settings
from oddly.core.store.cached_value import CachedValue

if TYPE_CHECKING:
    from oddly.core.features.descriptors.cache import DescriptorCache


class LibraryService:
    """`snapshot`, `context` and `exclusions` are immutable; `reload_if_stale` replaces them."""

    def __init__(
        self,
        catalogue: Catalogue,
        root_store: RootStore,
        mark_store: MarkStore,
        history_store: HistoryStore,
        rating_store: RatingStore,
        imported_store: ImportedHistoryStore,
        spoken_store: SpokenTrackStore,
        analysis: AnalysisSource,
        events: EventBus,
        get_settings: Callable[[], Settings],
        get_feature_cache: Callable[[], DescriptorCache],
    ) -> None:
        self._catalogue, self._root_store, self._mark_store = catalogue, root_store, mark_store
        self._spoken_store, self._events = spoken_store, events
        self._get_settings, self._get_feature_cache = get_settings, get_feature_cache
        self._last_snapshot: Library | None = None
        self._snapshot = CachedValue(self._load_snapshot, catalogue.get_fingerprint)
        # The slow parts of the context are cached separately, so a new mark does not reload them.
        history = CachedValue(
            lambda: FieldContext.from_history(history_store, imported_store),
            lambda: (history_store.get_fingerprint(), imported_store.get_fingerprint()),
        )
        self._analysis_revision = CachedValue(analysis.refresh, analysis.refresh)
        self._context = CachedValue(
            lambda: replace(
                history.get_cached(),
                marked_ids={mark: mark_store.get_track_ids(mark) for mark in Mark},
                ratings=merge_ratings(rating_store, imported_store),
                analysis=analysis,
            ),
            lambda: (
                history.get_current(),
                mark_store.get_fingerprint(),
                rating_store.get_fingerprint(),
                self._analysis_revision.get_cached(),
            ),
        )
        self._exclusions = CachedValue(
            self._load_exclusions,
            lambda: (
                self.snapshot,
                self.context,
                mark_store.get_fingerprint(),
                spoken_store.get_fingerprint(),
            ),
        )

    @property
    def snapshot(self) -> Library:
        return self._snapshot.get_cached()

    @property
    def context(self) -> FieldContext:
        return self._context.get_cached()

    @property
    def exclusions(self) -> Exclusions:
        return self._exclusions.get_cached()

    def get_current_exclusions(self) -> Exclusions:
        """Unlike `exclusions`, include the marks that were stored since the last reload."""
        return self._exclusions.get_current()

    def reload_if_stale(self) -> list[StoreEvent]:
        """Reload the snapshots whose files changed, and return an event for each."""
        changes = self.reload_catalogue()
        self.reload_analysis()
        return changes + self.reload_user_data()

    def reload_catalogue(self) -> list[StoreEvent]:
        return [LibraryChanged()] if self._snapshot.reload_if_stale() else []

    def reload_analysis(self) -> None:
        """The next `reload_user_data` reports the change."""
        self._analysis_revision.reload_if_stale()

    def reload_user_data(self) -> list[StoreEvent]:
        """Reload `context` and `exclusions`, which is quick whatever the library's size."""
        values: dict[StoreEvent, CachedValue[Any]] = {
            HistoryChanged(): self._context,
            ExclusionsChanged(): self._exclusions,
        }
        return [event for event, value in values.items() if value.reload_if_stale()]

    def is_speech(self, track: Track) -> bool:
        """Whether the tags or path of `track` indicate speech, or most of its album's audio."""
        if classify_spoken_track(track):
            return True
        album = self.snapshot.get_album(track) if track.album else [track]
        spoken_ids = self._spoken_store.read_ids()
        spoken_seconds = sum(other.duration for other in album if other.id in spoken_ids)
        return spoken_seconds > sum(other.duration for other in album) / 2

    def search_tracks(self, query: str) -> list[Track]:
        return self.snapshot.search(query, self.context)

    def find_tracks(self, *references: str) -> list[Track]:
        """Return the tracks that each id, path or query names. Raise OddlyError if one has none."""
        library, context = self.snapshot, self.context
        return [track for text in references for track in library.find_tracks(text, context)]

    def resolve_track(self, reference: str) -> Track:
        """Like `find_tracks`, but raise AmbiguousTrackError for more than one track."""
        return self.snapshot.resolve_track(reference, self.context)

    def find_playable_tracks(self, reference: str) -> list[Track]:
        """Like `find_tracks`, but a path may be a playlist file or be outside the library."""
        from oddly.core.library.path_resolver import resolve_path

        if os.path.exists(reference):
            legacy_encoding = self._get_settings().legacy_tag_encoding or None
            return resolve_path(Path(reference), self.snapshot, legacy_encoding)
        return self.find_tracks(reference)

    def find_excluded_tracks(self) -> dict[Track, str]:
        """Return the tracks that mixes never select, each with the reason."""
        exclusions = self.exclusions
        return {
            track: reason
            for track in self.snapshot.tracks
            if (reason := get_exclusion_reason(track, exclusions))
        }

    def list_browse_groups(self, browse_mode: str) -> list[BrowseGroup]:
        """Return the groups of one of BROWSE_MODES, such as one per artist."""
        groups = list_browse_groups(self.snapshot, browse_mode, self.context)
        if browse_mode == "lists":
            get_albums = cache(lambda: split_album_runs(self.find_excluded_tracks()))
            groups.append(BrowseGroup("Not auto-played", get_albums))
        return groups

    def get_analysis_status(self, track: Track) -> str:
        """Return "done", "waiting", or the reason why the analysis of `track` failed."""
        feature_cache = self._get_feature_cache()
        if feature_cache.get_summary(track.id):
            return "done"
        return feature_cache.get_failures().get(track.id, "waiting")

    def get_problems(self) -> dict[str, str]:
        """Return the reason, by path, for each file that could not be read or analysed."""
        failures = self._get_feature_cache().get_failures()
        return self._catalogue.read_problems() | {
            track.path: failures[track.id]
            for track in self.snapshot.tracks
            if track.id in failures and not failures[track.id].startswith(TOO_SHORT_REASON)
        }

    def get_roots(self) -> list[Path]:
        return self._root_store.get_roots()

    def add_roots(self, directories: Iterable[Path]) -> None:
        self._root_store.add_roots(directories)
        self._events.publish(RootsChanged())

    def remove_root(self, directory: Path) -> None:
        self._root_store.remove_root(directory)
        roots = {escape_path(str(root)) for root in self.get_roots()}
        self._remove_files(lambda key, _: key[0] not in roots)
        self._events.publish(RootsChanged())

    def forget_unavailable(self) -> int:
        """Remove the files of unmounted drives from the catalogue, and return their count."""
        return self._remove_files(
            lambda _, record: not all(track.available for track in record.tracks)
        )

    def set_mark(self, mark: Mark, tracks: Iterable[Track], is_marked: bool) -> None:
        self._mark_store.set_mark(mark, (track.id for track in tracks), is_marked)
        self._events.publish(MarksChanged())

    def toggle_favourite(self, tracks: Sequence[Track]) -> bool:
        """Mark all `tracks` as favourites, or unmark them if all are. True if now marked."""
        favourite_ids = self._mark_store.get_track_ids(Mark.FAVOURITE)
        is_marked = any(track.id not in favourite_ids for track in tracks)
        self.set_mark(Mark.FAVOURITE, tracks, is_marked)
        return is_marked

    def toggle_auto_play(self, tracks: Sequence[Track]) -> bool:
        """Exclude `tracks` from mixes, or allow them if all are excluded. True if now allowed."""
        exclusions = self.get_current_exclusions()
        is_allowed = all(get_exclusion_reason(track, exclusions) for track in tracks)
        self.set_mark(Mark.NEVER, tracks, not is_allowed)
        unmarked = replace(exclusions, never=frozenset())
        if is_allowed and (excluded := [t for t in tracks if get_exclusion_reason(t, unmarked)]):
            self.set_mark(Mark.ALWAYS, excluded, True)
        return is_allowed

    def _remove_files(self, predicate: Callable[[Location, FileRecord], bool]) -> int:
        feature_cache = self._get_feature_cache()
        analysed_ids = set(feature_cache.get_analysed_ids())
        with self._catalogue.edit() as contents:
            files = contents.files
            removed_keys = [key for key, record in files.items() if predicate(key, record)]
            for key in removed_keys:
                del files[key]
        remaining_ids = {track.id for track in contents.get_tracks()}
        feature_cache.tombstones.update_ids(analysed_ids, remaining_ids)
        return len(removed_keys)

    def _load_snapshot(self) -> Library:
        """Decode every track now if the last snapshot did, so that no key press waits for it."""
        last, library = self._last_snapshot, self._catalogue.read_library()
        if last and last.is_loaded and not last.is_empty:
            _ = library.tracks
        self._last_snapshot = library
        return library

    def _load_exclusions(self) -> Exclusions:
        text = self._get_settings().exclude.strip()
        query = parse_query(text, is_saved=True)
        return Exclusions.from_library(
            self.snapshot.median_duration,
            self._mark_store,
            self.snapshot.index.find_tracks(query, self.context) if text else (),
            self._spoken_store.read_ids(),
        )
