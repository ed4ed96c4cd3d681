"""Analysis of one track: its raw feature vector, audio summary and speech classification."""

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.audio.excerpts import AudioReader, Excerpts
from oddly.core.audio.sampling import CLIP_SECONDS, FIRST_STAGE_SAMPLING
from oddly.core.audio.source import AudioSource
from oddly.core.features.descriptors.frame_statistics import (
    average_equal_bands,
    compute_mean,
    compute_std,
)
from oddly.core.features.descriptors.harmony import extract_harmony_features
from oddly.core.features.descriptors.layout import THESIS, join_groups, split_groups
from oddly.core.features.descriptors.model import FeatureModel
from oddly.core.features.descriptors.partials import (
    STEADINESS_LAG_4_COLUMNS,
    extract_partial_features,
)
from oddly.core.features.descriptors.results import Analysis, AudioSummary
from oddly.core.features.descriptors.rhythm import extract_rhythm_features
from oddly.core.features.descriptors.spectra import Spectra, crop_excerpts
from oddly.core.features.descriptors.speech import is_speech
from oddly.core.features.descriptors.thesis import extract_thesis_features
from oddly.core.features.descriptors.timbre import extract_timbre_features

# An excerpt is noise if its partials are unsteady and the level of every band is constant.
MAX_NOISE_STEADINESS = 0.05
MAX_NOISE_LEVEL_STD_DB = 1.6


def analyse_track(source: AudioSource, model: FeatureModel) -> Analysis:
    return analyse_audio(AudioReader(source), model)


def analyse_audio(audio: AudioReader, model: FeatureModel) -> Analysis:
    """Raises AudioError if the track is unreadable, empty, silent or too short."""
    excerpts = audio.read_excerpts(FIRST_STAGE_SAMPLING)
    spectra = Spectra.from_samples(crop_excerpts(excerpts.samples), model.banks)
    groups, thesis_track_groups = extract_thesis_features(spectra)
    for extract_features in (
        extract_timbre_features,
        extract_partial_features,
        extract_rhythm_features,
        extract_harmony_features,
    ):
        groups |= extract_features(spectra)
    windows = join_groups(groups | {"learnt": model.rbm_features.extract_features(spectra.mel_db)})
    raw = windows.mean(axis=0)
    raw[THESIS] = np.hstack(list(thesis_track_groups.values()))[0]
    return Analysis(
        raw, windows, _summarise_audio(excerpts, spectra, windows), is_speech(spectra, windows)
    )


def _summarise_audio(excerpts: Excerpts, spectra: Spectra, windows: Floats) -> AudioSummary:
    """Select the medoid of the excerpts that are not noise as the clip for questions.

    `windows` has shape (n_excerpts, RAW_WIDTH).
    """
    steadiness = split_groups(windows)["steadiness"][:, STEADINESS_LAG_4_COLUMNS].mean(axis=1)
    level_std_db = compute_std(average_equal_bands(spectra.mel_db, 4)).max(axis=1)
    is_noise = (steadiness < MAX_NOISE_STEADINESS) & (level_std_db < MAX_NOISE_LEVEL_STD_DB)
    mean_mfccs = compute_mean(spectra.mfcc)
    distance_sums = np.linalg.norm(mean_mfccs[:, None] - mean_mfccs, axis=2).sum(axis=1)
    medoid = np.lexsort((distance_sums, is_noise))[0]
    starts, extra_seconds = excerpts.starts, CLIP_SECONDS - FIRST_STAGE_SAMPLING.seconds
    return AudioSummary(
        loudness_lufs=excerpts.loudness_lufs,
        peak=excerpts.peak,
        excerpt_start=max(
            starts[0], min(starts[medoid] - extra_seconds / 2, starts[-1] - extra_seconds)
        ),
        is_answerable=not is_noise[medoid],
    )
