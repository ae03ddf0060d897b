"""Deterministic points that fill the unit cube more evenly than random ones."""

from functools import cache

import numpy as np
lazy from scipy.stats.qmc import Sobol

from helpers.aliases import Array

GOLDEN_RATIO = (np.sqrt(5) - 1) / 2


@cache
def make_uniform_points(count: int, dimension: int) -> Array:
    """Return the first `count` points of a scrambled Sobol sequence, as rows."""
    return np.asarray(Sobol(dimension, rng=0).random_base2((count - 1).bit_length())[:count])


def spread_points(low: float, high: float, start: int, stop: int) -> Array:
    """Return terms `start` to `stop` of a sequence that fills a range without a period."""
    return low + (high - low) * (np.arange(start + 1, stop + 1) * GOLDEN_RATIO % 1)
