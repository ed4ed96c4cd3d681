"""The precision of the top 20 for genre and mood words, and the time of a `sound:` key press.

    ODDLY_HOME=SCRATCH python -m tests.benchmarks.sound_words EMOTIFY GTZAN

SCRATCH needs the network (`oddly model install`). Constants were chosen on the even clips in path
order, so only the odd ones are reported. The mood facet is refitted on the even ones, because the
shipped model has seen every vote. A clip has a mood if it is in the top third by listeners' votes.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from oddly.core.features.descriptors.layout import split_groups
from oddly.core.library.library import Library
from oddly.core.library.query.context import AnalysisSource, FieldContext
from oddly.core.library.sound.index import SoundIndex
from oddly.core.library.sound.scores import compute_mood_scores
from oddly.core.library.sound.vocabulary import MOOD_WORDS, parse_phrase
from oddly.core.library.track import Track
from oddly.core.metric.facets import MOOD, compute_facet_blocks, fit_facets
from oddly.core.store.paths import AppPaths
from oddly.core.training.corpus import Corpus
from tests.libraries import scan_library

TOP_COUNT = 20
LARGE_TRACK_COUNT = 50_000


def list_clips(services, directory):
    tracks = services.library.snapshot.find_in_directory(str(directory))
    return sorted({track.id: track for track in tracks}.values(), key=lambda track: track.path)


def report_genres(services, directory):
    genre_by_id = {t.id: Path(t.path).parent.name for t in list_clips(services, directory)[1::2]}
    genres = list(genre_by_id.values())
    for genre in sorted({genre for genre in genres if genres.count(genre) >= TOP_COUNT}):
        ranked = dict.fromkeys(t.id for t in services.library.search_tracks(f"sound:{genre}"))
        top = [genre_by_id[key] for key in ranked if key in genre_by_id][:TOP_COUNT]
        print(f"{directory.name} {genre}: {top.count(genre) / TOP_COUNT:.2f}")


def report_moods(services, directory):
    corpus, clips = Corpus.read([directory]), list_clips(services, directory)
    votes_by_path = dict(zip((t.path for t in corpus.tracks), corpus.emotion_votes, strict=True))
    votes = np.array([votes_by_path[track.path] for track in clips])
    ids = [track.id for track in clips]
    raw = services.feature_cache.read_raw(ids)
    arrays = fit_facets(split_groups(raw[::2]), votes[::2])
    facet = compute_facet_blocks(split_groups(raw[1::2]), arrays)[MOOD] @ arrays["mood_axes"].T
    strengths = services.sound.get_strength_matrix(ids[1::2])
    for mood in MOOD_WORDS.values():
        column = list(corpus.emotions).index(mood.emotion)
        has_mood = votes[1::2, column] >= np.quantile(votes[1::2, column], 2 / 3)
        both, network = (
            has_mood[np.argsort(-compute_mood_scores(mood, strengths, scores))[:TOP_COUNT]].mean()
            for scores in (facet[:, column], None)
        )
        print(f"mood {mood.name}: {both:.2f} (network {network:.2f}, chance {has_mood.mean():.2f})")


def report_speed(services):
    """Repeat the clips' strengths up to a large library, and rank without any cached result."""
    tracks = [Track(str(row), "/music", f"{row}.mp3") for row in range(LARGE_TRACK_COUNT)]
    strengths = services.sound.get_strength_matrix(services.network_cache.get_analysed_ids())
    rows = np.arange(LARGE_TRACK_COUNT) % len(strengths)
    index = SoundIndex([track.id for track in tracks], strengths[rows])

    class RepeatedClips(AnalysisSource):
        def rank_tracks(self, keyword, text):
            return [index.rank_word(*term) for term in parse_phrase(text)]

    library, context = Library([tracks]), FieldContext(analysis=RepeatedClips())
    for query in "sound:piano", "sound:jazz", 'sound:"female vocals guitar" -sound:rock':
        start = time.process_time()
        count = len(library.search(query, context))
        print(f"{query}: {count:,} tracks in {1000 * (time.process_time() - start):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("emotify", type=Path)
    parser.add_argument("gtzan", type=Path)
    arguments = parser.parse_args()
    services = scan_library(AppPaths.from_environment(), arguments.emotify, arguments.gtzan)
    report_genres(services, arguments.emotify)
    report_genres(services, arguments.gtzan)
    report_moods(services, arguments.emotify)
    report_speed(services)


if __name__ == "__main__":
    main()
