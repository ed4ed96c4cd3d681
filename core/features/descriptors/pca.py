"""Principal component analysis."""

import numpy as np

from oddly.core.arrays import Floats


def compute_principal_axes(centred: Floats, count: int) -> tuple[Floats, Floats]:
    """Return the `count` leading components of `centred`, (n_samples, n_features).

    The variances are (count,), in descending order, and the axes are (n_features, count).
    """
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    return np.maximum(variances[::-1][:count], 0), np.ascontiguousarray(axes[:, ::-1][:, :count])
