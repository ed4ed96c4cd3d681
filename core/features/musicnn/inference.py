"""Running the installed graph. Only second-stage workers import this module, and onnxruntime."""

from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.frame_statistics import compute_power_spectra
from oddly.core.features.musicnn.graph_file import read_graph
from oddly.core.features.musicnn.specification import FRAME_SAMPLES, HOP_SAMPLES, PATCH_SAMPLES

# The networks respond to level, and a quieter copy must get the same outputs. This is -20 dBFS,
# about the median level of Emotify and GTZAN.
TARGET_RMS = 0.1


class Network:
    def __init__(self, graph_path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The worker processes already fill the cores.
        self._session = onnxruntime.InferenceSession(
            read_graph(graph_path), options, ["CPUExecutionProvider"]
        )

    def run_patches(self, patches: Floats) -> dict[str, Floats]:
        """Map audio at 16 kHz, (n_patches, PATCH_SAMPLES), to each output, (n_patches, width)."""
        frames = sliding_window_view(patches, FRAME_SAMPLES, axis=1)[:, ::HOP_SAMPLES]
        names = [output.name for output in self._session.get_outputs()]
        results = [self._session.run(names, {"power": compute_power_spectra(f)}) for f in frames]
        return dict(zip(names, map(np.vstack, zip(*results, strict=True)), strict=True))


load_network = cache(Network)


def cut_patches(excerpts: Floats) -> Floats:
    """Map (n_excerpts, n_samples) to (n_excerpts, PATCH_SAMPLES), jointly scaled to TARGET_RMS."""
    patches = excerpts[:, :PATCH_SAMPLES]
    scaled: Floats = patches * (TARGET_RMS / np.sqrt(np.square(patches).mean() + 1e-20))
    return scaled
