"""Screen a long range of frequencies at low precision, before any is evaluated exactly."""

import numpy as np

from helpers.aliases import Array
from helpers.numerics.fourier import estimate_power
from helpers.numerics.refinement import LOG_DENSITY_CUTOFF
from helpers.terms.base import ProfileView
from helpers.terms.frequencies import FrequencyGrid

SAFETY_FACTOR = 4  # by which the periodogram may understate what a nearby frequency explains
MAX_BAND_STEPS = 32


def find_dominant_band(
    profile: ProfileView, t: Array, grid: FrequencyGrid, bounds: Array
) -> Array | None:
    """Return a narrow range within `bounds` that holds all of the posterior, if there is one.

    Schuster's (1898) periodogram, at every other point of `grid`, approximates the share of the
    RSS that each frequency explains.
    """
    step = 2 * grid.step
    first, last = np.rint(bounds / step).astype(int)
    turns = (t - grid.center) * step
    roots = profile.row_weights / np.linalg.norm(profile.row_weights)

    def compute_share(vector: Array) -> Array:
        return 2 * estimate_power(
            turns, roots * vector, first, last - first + 1, grid.fft_length // 2
        )

    _, *covariates, residuals = profile.weighted_basis
    explained = compute_share(residuals / np.linalg.norm(residuals))
    unexplained = max(1 - explained.max(), 0) * np.exp(2 * LOG_DENSITY_CUTOFF / len(t))
    threshold = (1 - unexplained) / SAFETY_FACTOR
    if threshold < 2 * np.log(len(explained)) / len(t):  # within reach of the noise's own peaks
        return None
    # A frequency that a covariate nearly fits can explain much with little power.
    independent = 1 - 2 * sum(map(compute_share, covariates))
    kept = first + np.flatnonzero(explained > threshold * independent)
    if kept[-1] - kept[0] > MAX_BAND_STEPS:
        return None
    return np.asarray(np.clip(step * (kept[[0, -1]] + [-2, 2]), *bounds))
