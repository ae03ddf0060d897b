"""Level shifts are exact under independent errors."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from helpers import fit, level_shift
from tests import reference
from tests.series import NILE

pytestmark = pytest.mark.filterwarnings("error")


def segment_without_pruning(t, y, shift_count):
    """Return the least RSS, by the plain O(k n^2) recursion."""
    edges = np.append(np.unique(t, return_index=True)[1], len(t))
    sums = np.append(0, np.cumsum(y))[edges]
    lengths = edges - edges[:, None]
    gains = np.where(lengths > 0, (sums - sums[:, None]) ** 2 / np.maximum(lengths, 1), -np.inf)
    best = gains[0]
    for _ in range(shift_count):
        best = (best[:, None] + gains).max(axis=0)
    return y @ y - best[-1]


def test_nile_matches_published_values():
    result = fit(level_shift, NILE.year, NILE.volume, errors="iid")
    assert (result.c, result.rss) == approx((1898.5, 1597457.1944))
    assert result.params.tolist() == approx([1097.75, -247.777778])


@pytest.mark.parametrize("shift_count", [1, 2, 3, 6])
@pytest.mark.parametrize("spacing", ["irregular", "tied"])
@pytest.mark.parametrize("size", [0, 0.4])
def test_shifts_match_plain_dynamic_programming(shift_count, spacing, size):
    rng = np.random.default_rng(shift_count)
    t = reference.make_times(rng, 700, spacing)
    y = size * np.sin(t / 70) + rng.normal(size=len(t))
    result = fit(level_shift, t, y, terms=shift_count, errors="iid")
    assert result.rss == approx(segment_without_pruning(t, y, shift_count), rel=1e-10)


def test_small_step_in_long_series_is_exact():
    t = np.arange(50_000)
    y = 0.2 * (t > 31_000) + np.random.default_rng(0).normal(size=len(t))
    gains = np.cumsum(y - y.mean())[:-1] ** 2 / (t[1:] * t[:0:-1])
    assert fit(level_shift, t, y, errors="iid").c == gains.argmax() + 0.5


def test_shift_on_dates_is_middle_of_gap():
    dates = pd.date_range("2020-01-01", periods=40, freq="2D")
    y = (np.arange(40) > 9) + np.random.default_rng(0).normal(0, 0.05, 40)
    result = fit(level_shift, dates, y)
    assert result.c == pd.Timestamp("2020-01-20")
    assert result.credible_interval() == (dates[9], dates[10])


def test_bounds_that_print_alike_stay_distinct():
    t = 1.7e9 + np.arange(40) / 10
    y = 5 * (t > t[22]) + 5 * (t > t[33]) + np.random.default_rng(0).normal(0, 0.1, 40)
    bounds = [1.7e9 + np.array([0, 2]), 1.7e9 + np.array([2, 4])]
    c = fit([level_shift, level_shift], t, y, bounds=bounds, errors="iid").c
    assert c[0] < bounds[0][1] < c[1]
