"""A track's stickers, of which `rating` is its rating in Oddly."""

from collections.abc import Set

from oddly.core.errors import OddlyError
from oddly.core.library.stickers import StickerStore
from oddly.core.library.track import Track
from oddly.core.services.ratings import RatingService

RATING_NAME = "rating"
POINTS_PER_STAR = 2  # The convention of rmpc, Cantata and myMPD.
MAX_RATING_POINTS = 10


class StickerValueError(OddlyError):
    pass


class StickerService:
    def __init__(self, store: StickerStore, ratings: RatingService) -> None:
        self._store, self._ratings = store, ratings

    def get_stickers(self, track: Track) -> dict[str, str]:
        stickers = dict(self._store.get_stickers().get(track.id, {}))
        if stars := self._ratings.get_rating(track):
            stickers[RATING_NAME] = _format_rating(stars)
        return stickers

    def find_values(self, name: str) -> dict[str, str]:
        """Return the values of the sticker `name`, by track id."""
        if name == RATING_NAME:
            ratings = self._ratings.get_ratings_by_id()
            return {track_id: _format_rating(stars) for track_id, stars in ratings.items()}
        stickers = self._store.get_stickers()
        return {track_id: values[name] for track_id, values in stickers.items() if name in values}

    def set_sticker(self, track: Track, name: str, value: str) -> None:
        """A rating of 0 clears it."""
        if name != RATING_NAME:
            self._store.set_sticker(track.id, name, value)
        elif value.isdecimal() and int(value) <= MAX_RATING_POINTS:
            self._ratings.set_rating([track], int(value) / POINTS_PER_STAR)
        else:
            raise StickerValueError(f"a rating must be from 0 to {MAX_RATING_POINTS}, not {value}")

    def delete_stickers(self, track: Track, names: Set[str]) -> None:
        if RATING_NAME in names:
            self._ratings.set_rating([track], 0)
        if stored_names := names - {RATING_NAME}:
            self._store.delete_stickers(track.id, stored_names)


def _format_rating(stars: float) -> str:
    return str(round(stars * POINTS_PER_STAR))
