"""MusiCNN as a second-stage extractor."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from oddly.core.audio.sampling import SECOND_STAGE_SAMPLING
from oddly.core.features.extractor import ArraySpec, Outputs
from oddly.core.features.musicnn.graph_file import read_graph
from oddly.core.features.musicnn.specification import OUTPUT_WIDTHS, WHEEL_SHA256

if TYPE_CHECKING:
    from oddly.core.audio.excerpts import AudioReader

# Increment this whenever the code gives other outputs for the same audio and weights.
REVISION = 1


@dataclass(frozen=True)
class MusicnnExtractor:
    """Each network's embedding, and its probabilities in the order of TAGS, as means of patches."""

    graph_path: Path

    name = "musicnn"
    version = f"{REVISION}-{WHEEL_SHA256[:10]}"
    stage = 2
    outputs = {name: ArraySpec((width,), np.float16) for name, width in OUTPUT_WIDTHS.items()}

    @property
    def is_available(self) -> bool:
        return read_graph(self.graph_path) is not None

    def extract_features(self, audio: AudioReader) -> Outputs:
        from oddly.core.features.musicnn.inference import cut_patches, load_network

        network = load_network(self.graph_path)
        patches = cut_patches(audio.read_excerpts(SECOND_STAGE_SAMPLING).samples)
        return {name: rows.mean(axis=0) for name, rows in network.run_patches(patches).items()}
