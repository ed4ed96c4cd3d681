"""Reading and setting ratings."""

from collections.abc import Callable, Iterable

from oddly.core.api import MarksChanged
from oddly.core.event_bus import EventBus
from oddly.core.library.imported_history import ImportedHistoryStore
from oddly.core.library.query.context import FieldContext, merge_ratings
from oddly.core.library.query.fields import FIELDS
from oddly.core.library.ratings import RatingStore
from oddly.core.library.stars import MAX_STARS, STAR_STEP, validate_stars
from oddly.core.library.stored_library import map_attribute
from oddly.core.library.track import Track
from oddly.core.services.library import LibraryService
from oddly.core.store.cached_value import CachedValue


class RatingService:
    """A track's rating is the one set in Oddly, else an imported one, else its file's tag.

    Every method reads what is stored at that moment, in stars from 0.5 to 5.
    """

    def __init__(
        self,
        store: RatingStore,
        imported_store: ImportedHistoryStore,
        library: LibraryService,
        events: EventBus,
    ) -> None:
        self._store, self._library, self._events = store, library, events
        self._imported_store = imported_store
        self._getter = CachedValue(
            lambda: FIELDS["rating"].make_getter(
                FieldContext(ratings=merge_ratings(store, imported_store))
            ),
            lambda: (store.get_fingerprint(), imported_store.get_fingerprint()),
        )
        self._by_id = CachedValue(
            self._load_ratings_by_id, lambda: (library.snapshot, self._getter.get_current())
        )

    def get_rating(self, track: Track) -> float | None:
        stars: float | None = self._getter.get_current()(track)
        return stars

    def get_ratings_by_id(self) -> dict[str, float]:
        """Return the library's rated tracks. It is the same object until a rating changes."""
        return self._by_id.get_current()

    def set_rating(self, tracks: Iterable[Track], stars: float) -> None:
        """0 clears the rating, also if it came from a tag or an import."""
        validate_stars(stars)
        self._update_ratings(tracks, lambda _: stars)

    def change_rating(self, tracks: Iterable[Track], step_count: int) -> None:
        """Add `step_count` half stars to each of `tracks`, within 0 to 5."""
        self._update_ratings(
            tracks, lambda stars: min(max(stars + step_count * STAR_STEP, 0), MAX_STARS)
        )

    def _update_ratings(self, tracks: Iterable[Track], transform: Callable[[float], float]) -> None:
        get_rating = self._getter.get_current()
        with self._store.edit_ratings() as ratings:
            ratings |= {t.id: transform(ratings.get(t.id, get_rating(t) or 0)) for t in tracks}
        self._events.publish(MarksChanged())

    def _load_ratings_by_id(self) -> dict[str, float]:
        tracks = self._library.snapshot.lookup
        ratings = map_attribute(tracks, "tagged_rating") | merge_ratings(
            self._store, self._imported_store
        )
        return {key: stars for key, stars in ratings.items() if stars and key in tracks}
