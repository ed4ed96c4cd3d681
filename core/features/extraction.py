"""The job of a worker process: running one stage's extractors on one track."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from oddly.core.audio.excerpts import AudioReader
from oddly.core.audio.source import AudioSource
from oddly.core.features.extractor import Extractor, Outputs


def run_extractors(extractors: Sequence[Extractor], source: AudioSource) -> dict[str, Outputs]:
    """Return each extractor's outputs by its name, in their stored types, or raise AudioError."""
    _raise_mmap_threshold()
    audio, results = AudioReader(source), {}
    for extractor in extractors:
        outputs = extractor.extract_features(audio)
        results[extractor.name] = {
            name: np.asarray(outputs[name], spec.dtype).reshape(spec.shape)
            for name, spec in extractor.outputs.items()
        }
    return dict(results)


@cache
def _raise_mmap_threshold() -> None:
    """Free one large block, so that glibc reuses smaller ones. This saves 8 ms per track."""
    np.empty(30 << 20, np.uint8)
