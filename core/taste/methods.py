"""The learner and the question selector of each TasteMethod."""

from collections.abc import Callable, Iterable

from oddly.core.features.descriptors.cache import DescriptorCache
from oddly.core.metric.space_loader import LibraryEmbedding
from oddly.core.taste.group_metric import fit_group_space
from oddly.core.taste.learners.bayesian import BayesianLearner
from oddly.core.taste.learners.protocol import Learner
from oddly.core.taste.learners.thesis import ThesisEmbedding, ThesisLearner
from oddly.core.taste.questions.bayesian import BayesianQuestionSelector
from oddly.core.taste.questions.protocol import QuestionPool, QuestionSelector
from oddly.core.taste.questions.thesis import GenreQuestionSelector
from oddly.core.taste.records import TasteData, TasteMethod
from oddly.core.taste.triplets import Triplets


def create_learner(
    cache_name: str, data: TasteData, default: LibraryEmbedding, feature_cache: DescriptorCache
) -> Learner:
    is_thesis = data.method is TasteMethod.THESIS
    embedding = ThesisEmbedding(default, feature_cache) if is_thesis else default
    triplets = Triplets.from_answers(
        data.answers, embedding.space, feature_cache.version, embedding.embed_features
    )
    base_space = fit_group_space(data.groups, embedding.space, feature_cache.directory / "groups")
    if is_thesis:
        cache_directory = feature_cache.directory / "thesis" / "tastes" / cache_name
        return ThesisLearner(base_space, triplets, cache_directory)
    return BayesianLearner(base_space, triplets)


def create_question_selector(
    learner: Learner, pool: QuestionPool, get_genres: Callable[[str], Iterable[str]]
) -> QuestionSelector:
    """Information gain needs a posterior, so any other learner gets the genre design."""
    if isinstance(learner, BayesianLearner):
        return BayesianQuestionSelector(learner, pool)
    return GenreQuestionSelector(learner.base_space, get_genres, pool)
