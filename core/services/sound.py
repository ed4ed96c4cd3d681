"""What the analysis hears in tracks: tempo, key, words and moods, for queries and descriptions."""

import math
from collections.abc import Callable, Mapping, Sequence, Set
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from oddly.core.features.cache_layout import get_extractor_fingerprint
from oddly.core.features.musicnn.specification import INSTALL_HINT, TAG_NAMES, TAGS
from oddly.core.features.tempo_key.estimates import TempoKeyEstimates
from oddly.core.library.library import Library
from oddly.core.library.query.context import AnalysisSource, FieldContext
from oddly.core.library.query.fields import FIELDS
from oddly.core.library.query.parser import add_term
from oddly.core.library.query.predicates import QueryError
from oddly.core.library.sound.ranking import Ranking
from oddly.core.library.sound.vocabulary import MOOD_WORDS, SOUND_WORDS, PhraseTerm, parse_phrase
from oddly.core.library.track import Track
from oddly.core.store.cached_value import CachedValue
from oddly.core.store.paths import AppPaths

if TYPE_CHECKING:  # Most of these import numpy, which browsing the library does not need.
    from oddly.core.arrays import Floats
    from oddly.core.features.cache import FeatureCache
    from oddly.core.library.sound.index import SoundIndex
    from oddly.core.metric.model import MetricModel
    from oddly.core.services.library import LibraryService
    from oddly.core.services.similarity import SimilarityService

# `like:` matches a tenth of the library, within these bounds, but never more than half.
MIN_LIKE_COUNT, MAX_LIKE_COUNT = 25, 500
MAX_LIKE_SEEDS = 200
MIN_MIX_POOL_SIZE = 50  # Twice a default mix, which leaves room to keep artists apart.
_TAG_OUTPUTS = [f"{network}_tags" for network in TAGS]


class NetworkMissingError(QueryError):
    def __init__(self) -> None:
        super().__init__(f"searching by sound needs the neural network: {INSTALL_HINT}")


class SoundService(AnalysisSource):
    """Loads each part on first use. The parts are snapshots, which ``refresh`` replaces."""

    def __init__(
        self,
        paths: AppPaths,
        get_library: Callable[[], LibraryService],
        get_similarity: Callable[[], SimilarityService],
        get_metric_model: Callable[[], MetricModel],
        get_network_cache: Callable[[], FeatureCache],
        get_tempo_key_cache: Callable[[], FeatureCache],
        is_network_installed: Callable[[], bool],
    ) -> None:
        self._get_library, self._get_similarity = get_library, get_similarity
        self._get_metric_model, self._is_network_installed = get_metric_model, is_network_installed
        get_network_fingerprint = partial(get_extractor_fingerprint, paths, "musicnn")
        get_tempo_key_fingerprint = partial(get_extractor_fingerprint, paths, "tempo_key")
        self._estimates = CachedValue(
            lambda: TempoKeyEstimates(
                get_tempo_key_cache() if get_tempo_key_fingerprint() else None
            ),
            get_tempo_key_fingerprint,
        )
        self._index = CachedValue(lambda: _load_index(get_network_cache()), get_network_fingerprint)
        # While this is empty, descriptions need neither numpy nor the index.
        self._segment_names = CachedValue(get_network_fingerprint, get_network_fingerprint)
        self._space = CachedValue(lambda: get_similarity().space, lambda: get_similarity().space)
        self._revision = 0
        self._read_strengths = lru_cache(maxsize=64)(
            lambda track_id: _read_strengths(get_network_cache(), track_id)
        )
        # Queries run again at every key press.
        self._rank_term = lru_cache(maxsize=16)(self._compute_term_ranking)
        self._rank_neighbours = lru_cache(maxsize=4)(self._compute_neighbour_ranking)

    def refresh(self) -> int:
        parts: list[CachedValue[Any]] = [
            self._estimates,
            self._segment_names,
            self._index,
            self._space,
        ]
        if sum(part.reload_if_stale() for part in parts):
            self._read_strengths.cache_clear()
            self._rank_term.cache_clear()
            self._rank_neighbours.cache_clear()
            self._revision += 1
        return self._revision

    def warm_up(self) -> None:
        """Load the word strengths, before a `sound:` key press or many `get_strengths`."""
        if self._segment_names.get_cached():
            self.get_strength_matrix([])

    def get_tempos(self) -> Mapping[str, float]:
        return self._estimates.get_cached().tempos

    def get_keys(self) -> Mapping[str, int]:
        return self._estimates.get_cached().keys

    def rank_tracks(self, keyword: str, text: str) -> list[Ranking]:
        if keyword == "like":
            return [self._rank_neighbours(text, self._get_library().snapshot)]
        return [self._rank_term(term) for term in parse_phrase(text)]

    def get_strength_matrix(self, track_ids: Sequence[str]) -> Floats:
        """Return word strengths, (len(track_ids), n_words), with NaN for unanalysed tracks."""
        return self._index.get_cached().get_strengths(track_ids).astype("float32")

    def get_strengths(self, track_id: str) -> Floats | None:
        """Return one track's word strengths, (n_words,), or None if the network has not run."""
        if not self._segment_names.get_cached():
            return None
        if not self._index.is_loaded:  # It takes 10 MB at 50,000 tracks.
            return self._read_strengths(track_id)
        strengths: Floats = self.get_strength_matrix([track_id])[0]
        return None if math.isnan(strengths[0]) else strengths

    def get_scores(self, word: str, track_ids: Sequence[str]) -> Floats:
        """Return z-scores among ``track_ids`` for one word, mood or synonym, or NaN if unknown."""
        from oddly.core.library.sound.scores import compute_mood_scores, compute_word_scores

        ((name, _),) = parse_phrase(word)
        strengths = self._index.get_cached().get_strengths(track_ids)
        if name in SOUND_WORDS:
            self._require_index()
            return compute_word_scores(name, strengths)
        mood = MOOD_WORDS[name]
        return compute_mood_scores(mood, strengths, self._project_facet(mood.emotion, track_ids))

    def build_mix_query(
        self, phrase: str, within_query: str | None = None, track_count: int | None = None
    ) -> str:
        """Return the query for a mix of ``track_count`` among the best matches of ``phrase``."""
        words = " ".join("no " * negated + name for name, negated in parse_phrase(phrase))
        if not words:
            raise QueryError(f"'{phrase}' names no sound: try 'calm piano'")
        query = add_term(within_query or "", f'sound:"{words}"')
        if not (match_count := len(self._get_library().search_tracks(query))):
            raise QueryError(f"no track sounds like '{phrase}'")
        pool_size = max(match_count // 2, 2 * track_count if track_count else MIN_MIX_POOL_SIZE)
        return f"limit:{pool_size} {query}"

    def list_sound_groups(self) -> dict[str, Callable[[], Set[str]]]:
        index = self._index.get_cached()
        names = index.list_confident_words()
        return {name: partial(index.find_confident_ids, name) for name in names}

    def describe_track(self, track: Track) -> str:
        """Return what is confident of "mellow jazz, piano, no vocals, 92 bpm, F minor"."""
        phrases = []
        if (strengths := self.get_strengths(track.id)) is not None:
            from oddly.core.library.sound.scores import list_describing_phrases

            phrases = list_describing_phrases(strengths)
        estimates = self._estimates.get_cached()
        for name, template in ("bpm", "{} bpm"), ("key", "{}"):
            # Without the analysis in its context, a field gives only the file's own tag.
            is_doubtful = estimates.is_doubtful(name, track.id)
            context = FieldContext() if is_doubtful else FieldContext(analysis=self)
            if text := FIELDS[name].format_value(track, context):
                phrases.append(template.format(text))
        return ", ".join(phrases)

    def _compute_term_ranking(self, term: PhraseTerm) -> Ranking:
        from oddly.core.library.sound.index import MIN_MOOD_Z_SCORE, rank_values

        if term.name in MOOD_WORDS:
            ids = self._space.get_cached().ids
            return rank_values(
                ids, self.get_scores(term.name, ids), MIN_MOOD_Z_SCORE, term.is_negated
            )
        return self._require_index().rank_word(*term)

    def _require_index(self) -> SoundIndex:
        if (index := self._index.get_cached()).ids:
            return index
        if not self._is_network_installed():
            raise NetworkMissingError
        raise QueryError("the neural network has not analysed a track yet: a scan does that")

    def _project_facet(self, emotion: str, track_ids: Sequence[str]) -> Floats | None:
        """Return (len(track_ids),), or None for a model without votes for ``emotion``."""
        import numpy as np

        from oddly.core.metric.facets import MOOD

        if (direction := self._get_metric_model().get_emotion_direction(emotion)) is None:
            return None
        space = self._space.get_cached()
        scores = np.append(space.features[:, space.facets[MOOD]] @ direction, np.nan)
        if track_ids is space.ids:
            return scores[:-1]
        return scores[[space.rows.get(track_id, -1) for track_id in track_ids]]

    def _compute_neighbour_ranking(self, reference: str, library: Library) -> Ranking:
        """Rank by distance from the centroid of the tracks that ``reference`` names."""
        import numpy as np

        from oddly.core.library.sound.index import rank_values

        if "like:" in reference.lower() and reference not in library.by_id:
            raise QueryError(f"'like:' cannot hold another 'like:', as '{reference}' does")
        seeds, space = self._get_library().find_tracks(reference), self._space.get_cached()
        if not (rows := [space.rows[seed.id] for seed in seeds if seed.id in space.rows]):
            raise self._get_similarity().make_unanalysed_error(seeds[0])
        sample = rows[:: math.ceil(len(rows) / MAX_LIKE_SEEDS)]
        closeness = -space.compute_squared_distances(space.project_rows(sample).mean(axis=0))
        closeness[rows] = np.nan
        track_count = len(space.ids)
        count = min(max(track_count // 10, MIN_LIKE_COUNT), MAX_LIKE_COUNT, track_count // 2)
        # NaN sorts last, and a threshold of NaN matches nothing.
        nearest = np.sort(-closeness)[: max(1, count)]
        return rank_values(space.ids, closeness, -np.fmax.reduce(nearest))


def _load_index(cache: FeatureCache) -> SoundIndex:
    from oddly.core.library.sound.index import SoundIndex

    return SoundIndex(*cache.map_outputs(_TAG_OUTPUTS, _convert_probabilities))


def _read_strengths(cache: FeatureCache, track_id: str) -> Floats | None:
    import numpy as np

    if not (outputs := cache.read_track(_TAG_OUTPUTS, track_id)):
        return None
    strengths: Floats = _convert_probabilities(np.hstack(outputs)[None])[0].astype(np.float32)
    return strengths


def _convert_probabilities(probabilities: Floats) -> Floats:
    """Return word strengths, at the precision at which `probabilities` are stored."""
    from oddly.core.library.sound.scores import compute_strengths

    return compute_strengths(probabilities, TAG_NAMES).astype("float16")
