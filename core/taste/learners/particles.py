"""The prior of the Bayesian learner: a fixed set of hypothetical listeners, called particles.

A particle has d² = Σ w_g d_g², a sensitivity to d and a lapse rate. One that judges by category
also clips d, since all tracks of one category are equally near and all others equally far.

The constants were chosen with simulated listeners on Emotify and GTZAN.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from oddly.core.arrays import Floats, Indices, Mask
from oddly.core.metric.facets import MOOD
from oddly.core.metric.model import EMBEDDING
from oddly.core.metric.tag_facets import ATMOSPHERE, GENRE
from oddly.core.metric.triplet_model import apply_lapse_rate, compute_choice_probabilities
from oddly.core.taste.learners.basis import Basis


class Family(NamedTuple):
    """`size` particles that share `probability`, with facet weights from a Dirichlet distribution.

    A facet that is not in `concentrations` has `other_concentration`. `uneven_fraction` of the
    particles weight the components of a facet unevenly, and `categorical_fraction` clip distances.
    """

    size: int
    probability: float
    concentrations: Mapping[str, float]
    other_concentration: float
    lapse_rates: tuple[float, ...]
    uneven_fraction: float = 0.0
    categorical_fraction: float = 0.0
    is_style: bool = False


# A criterion that the features measure badly looks like a high lapse rate. That is likely only for
# style and mood: among all facets, some would explain noisy answers by chance.
FINE_STYLE_FAMILY = Family(
    size=150,
    probability=0.17,
    concentrations={EMBEDDING: 7.0, GENRE: 3.0, "instruments": 0.2, "voice": 0.2},
    other_concentration=0.002,
    lapse_rates=(0.15, 0.25),
    categorical_fraction=0.75,
    is_style=True,
)
# Where answers follow the sound only loosely, broad genres predict them better than its detail.
BROAD_STYLE_FAMILY = FINE_STYLE_FAMILY._replace(
    probability=0.15,
    concentrations={EMBEDDING: 2.5, GENRE: 5.0, "instruments": 0.2, "voice": 0.2},
    lapse_rates=(0.5, 0.7),
)
MOOD_FAMILY = Family(
    size=200,
    probability=0.18,
    concentrations={EMBEDDING: 0.5, ATMOSPHERE: 2.5, MOOD: 0.1, "energy": 0.1},
    other_concentration=0.002,
    lapse_rates=(0.15, 0.4, 0.65),
    categorical_fraction=0.5,
)
# Most of these weight one or two facets, often with the embedding.
SPARSE_FAMILY = Family(
    size=1200,
    probability=0.48,
    concentrations={EMBEDDING: 0.15},
    other_concentration=0.04,
    lapse_rates=(0.15,),
    uneven_fraction=0.4,
)
# Without these, many answers that no particle fits well would look like repeated changes of taste.
NOISY_SPARSE_FAMILY = SPARSE_FAMILY._replace(size=300, probability=0.02, lapse_rates=(0.5,))
# Uneven weights often select a single component.
COMPONENT_CONCENTRATION = 0.2
# Log odds gained by a pair that is closer by one standard deviation of distances.
SENSITIVITY_RANGE = (1.6, 6.0)
# The clipping interval of a categorical particle: its centre as a z-score of distances, its width
# in standard deviations, and the log odds between its ends.
BOUNDARY_CENTRE_RANGE = (-1.3, 0.0)
BOUNDARY_WIDTH_RANGE = (1.2, 2.8)
BOUNDARY_LOG_ODDS_RANGE = (2.0, 7.0)


@dataclass(frozen=True, eq=False)
class Particles:
    """`weights` is (n_particles, n_components), with rows that sum to 1.

    The others are (n_particles,). `scales` convert distances under `weights` to log odds, which
    are clipped to `lower_bounds` and `upper_bounds`. `priors` sum to 1.
    """

    weights: Floats
    scales: Floats
    sensitivities: Floats
    lapse_rates: Floats
    lower_bounds: Floats
    upper_bounds: Floats
    priors: Floats
    is_style: Mask
    is_categorical: Mask

    @classmethod
    def draw(cls, basis: Basis) -> Self:
        sample = _sample_prior(basis.names, len(basis.facet_fractions))
        fractions = basis.facet_fractions
        # A narrow facet's distances vary more, so it needs less weight for the same effect.
        facet_weights = sample.facet_weights / basis.compute_distance_std(fractions.T)
        within_facet = sample.component_weights * fractions.sum(axis=1)
        facet_factors = facet_weights / (within_facet @ (fractions > 0))
        weights = within_facet * (facet_factors @ (fractions.T > 0))
        weights /= weights.sum(axis=1, keepdims=True)
        scales = compute_log_odds_scale(basis, weights, sample.sensitivities)
        return cls(
            weights=weights.astype(np.float32),
            scales=scales.astype(np.float32),
            sensitivities=sample.sensitivities,
            lapse_rates=sample.lapse_rates,
            # The mean distance is about 1, and so `scales` in log odds.
            lower_bounds=(scales + sample.sensitivities * sample.lower_z_scores).astype(np.float32),
            upper_bounds=(scales + sample.sensitivities * sample.upper_z_scores).astype(np.float32),
            priors=sample.priors / sample.priors.sum(),
            is_style=sample.is_style > 0,
            is_categorical=np.isfinite(sample.upper_z_scores),
        )

    def select_subset(self, indices: Indices) -> Self:
        return type(self)(*(getattr(self, field.name)[indices] for field in fields(self)))

    def predict_answers(self, squared_distances: Floats) -> Floats:
        """Return P(i is odd) for squared distances under `weights`.

        Both arrays are (3, n_questions, n_particles).
        """
        log_odds = np.sqrt(squared_distances) * self.scales
        np.clip(log_odds, self.lower_bounds, self.upper_bounds, out=log_odds)
        return apply_lapse_rate(compute_choice_probabilities(log_odds), self.lapse_rates)


def compute_log_odds_scale(basis: Basis, weights: Floats, sensitivities: Floats | float) -> Floats:
    """Return the factor from distance to log odds. Near d² = 1, std(d) is std(d²) / 2."""
    return 2 * sensitivities / basis.compute_distance_std(weights)


class _PriorSample(NamedTuple):
    """The part of the particles that does not depend on the library. Each array has a row each."""

    facet_weights: Floats
    component_weights: Floats
    sensitivities: Floats
    lapse_rates: Floats
    lower_z_scores: Floats
    upper_z_scores: Floats
    priors: Floats
    is_style: Floats


@cache
def _sample_prior(facet_names: tuple[str, ...], component_count: int) -> _PriorSample:
    """Draw with a fixed seed, so that equal answers give an equal L."""
    rng, mood_family = np.random.default_rng(0), MOOD_FAMILY
    if ATMOSPHERE not in facet_names:  # Without the network, MOOD is the only facet of its kind.
        concentrations = MOOD_FAMILY.concentrations
        mood_family = MOOD_FAMILY._replace(
            concentrations={**concentrations, MOOD: concentrations[ATMOSPHERE]}
        )
    samples = [
        _sample_family(family, facet_names, component_count, rng)
        for family in (
            FINE_STYLE_FAMILY,
            BROAD_STYLE_FAMILY,
            mood_family,
            SPARSE_FAMILY,
            NOISY_SPARSE_FAMILY,
        )
    ]
    return _PriorSample(
        *(np.concatenate(arrays, dtype=np.float32) for arrays in zip(*samples, strict=True))
    )


def _sample_family(
    family: Family, facet_names: tuple[str, ...], component_count: int, rng: np.random.Generator
) -> _PriorSample:
    count = family.size
    concentrations = [
        family.concentrations.get(name, family.other_concentration) for name in facet_names
    ]
    component_weights = rng.gamma(COMPONENT_CONCENTRATION, size=(count, component_count)) + 1e-6
    component_weights[rng.random(count) >= family.uneven_fraction] = 1
    is_categorical = rng.random(count) < family.categorical_fraction
    centres = rng.uniform(*BOUNDARY_CENTRE_RANGE, count)
    widths = rng.uniform(*BOUNDARY_WIDTH_RANGE, count)
    half_widths = np.where(is_categorical, widths / 2, np.inf)
    return _PriorSample(
        facet_weights=rng.dirichlet(concentrations, count) + 1e-12,
        component_weights=component_weights,
        sensitivities=np.where(
            is_categorical,
            np.geomspace(*BOUNDARY_LOG_ODDS_RANGE, count) / widths,
            np.geomspace(*SENSITIVITY_RANGE, count),
        ),
        lapse_rates=np.resize(family.lapse_rates, count),
        lower_z_scores=centres - half_widths,
        upper_z_scores=centres + half_widths,
        priors=np.full(count, family.probability / count),
        is_style=np.full(count, float(family.is_style)),
    )
