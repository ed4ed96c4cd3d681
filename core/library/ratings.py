"""The ratings that the listener has set in Oddly."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from oddly.core.store.atomic import FileFingerprint
from oddly.core.store.cached_value import CachedValue
from oddly.core.store.database import Database
from oddly.core.store.documents import DocumentFile
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.ratings import RATINGS_SCHEMA, RATINGS_TABLE, RatingsRow


class RatingStore:
    """Stars by track id. A cleared rating is stored as 0, so that it overrides a tag."""

    def __init__(self, paths: AppPaths) -> None:
        self._file = DocumentFile(paths.data / "ratings.json", RATINGS_SCHEMA)
        self._ratings = CachedValue(
            lambda: _decode_ratings(self._file.read()), self.get_fingerprint
        )

    def get_fingerprint(self) -> FileFingerprint:
        return self._file.get_fingerprint()

    def get_ratings(self) -> Mapping[str, float]:
        return self._ratings.get_current()

    @contextmanager
    def edit_ratings(self) -> Iterator[dict[str, float]]:
        """Lock the file and yield its ratings, which are saved unless the block raises."""
        with self._file.edit() as database:
            yield (ratings := _decode_ratings(database))
            database.replace_rows(RATINGS_TABLE, [RatingsRow(ratings)])

    def reassign_tracks(self, id_pairs: list[tuple[str, str]], *, keeps_source: bool) -> None:
        """For each (source id, target id), give an unrated target the source's rating."""
        if self.get_ratings().keys() & dict(id_pairs):
            with self.edit_ratings() as ratings:
                for source_id, target_id in id_pairs:
                    if source_id in ratings:
                        stars = ratings[source_id] if keeps_source else ratings.pop(source_id)
                        ratings.setdefault(target_id, stars)


def _decode_ratings(database: Database) -> dict[str, float]:
    return (database.get_first_row(RATINGS_TABLE) or RatingsRow()).stars
