"""Comparison of analytic gradients with finite differences."""

import numpy as np
from scipy.optimize import approx_fprime


def assert_gradient(function, point):
    """`function` returns a value and its gradient, for a `point` of any shape."""
    expected = approx_fprime(
        point.ravel(), lambda flat: function(flat.reshape(point.shape))[0], 1e-7
    )
    max_magnitude = np.abs(expected).max()
    assert max_magnitude > 1e-5
    np.testing.assert_allclose(function(point)[1].ravel(), expected, atol=1e-4 * max_magnitude)
