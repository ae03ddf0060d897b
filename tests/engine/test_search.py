"""The search for one term's c, on series that hide their minima."""

import numpy as np
import pytest
from pytest import approx

from helpers import change_of_slope, fit, rss, sinusoid
from tests import reference

pytestmark = pytest.mark.filterwarnings("error")


def make_two_seasons(n, apart, size, f, seed):
    t = np.arange(float(n)) + apart * n * (np.arange(n) > n // 2)
    return t, size * np.cos(2 * np.pi * f * t + 1) + np.random.default_rng(seed).normal(size=n)


@pytest.mark.slow
@pytest.mark.parametrize("spacing", ["regular", "gapped", "irregular"])
def test_narrow_minima_are_found_in_short_series(spacing):
    for seed in range(400):
        rng = np.random.default_rng(seed)
        t, y = reference.make_times(rng, 8, spacing), rng.normal(size=8)
        best = rss(sinusoid, t, y, reference.make_default_grid(sinusoid, t, 3000)).min()
        assert fit(sinusoid, t, y, errors="iid").rss <= best * (1 + 1e-8), seed


def test_fit_recovers_frequency_under_ar1_noise():
    t, overruled = np.arange(125), 0
    for seed in range(10):
        noise = reference.make_ar1_noise(np.random.default_rng(seed), 125, 0.9)
        result = fit(sinusoid, t, y := 0.5 * np.cos(2 * np.pi * 0.2 * t) + noise)
        assert result.c == approx(0.2, abs=0.003)
        assert result.rss == approx(np.sum((y - result.fittedvalues) ** 2))
        overruled += "least squares gives c = 0.0" in " ".join(result.summary().split())
    assert overruled >= 8


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("n", "spacing", "size"), [(300, "regular", 1), (1200, "gapped", 0.3)])
def test_rounding_error_makes_no_mode_at_nyquist(n, spacing, size, seed):
    rng, f = np.random.default_rng(seed), 1.3 / (2 * np.pi)
    t = reference.make_times(rng, n, spacing) + 100 * n * (np.arange(n) > n // 2)
    result = fit(sinusoid, t, size * np.cos(1.3 * t) + rng.normal(size=n), errors="ar1")
    low, high = result.credible_interval()
    assert (low, high) == approx((f, f), abs=0.005)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("n", "apart", "size", "f"),
    [(1500, 30, 200, 3e-5), (300, 5, 3000, 0.003), (300, 30, 300, 0.001)],
)
@pytest.mark.slow
def test_ar1_search_finds_narrow_fringe(n, apart, size, f, seed):
    data = make_two_seasons(n, apart, size, f, seed)
    independent = fit(sinusoid, *data, errors="iid").credible_interval()
    found = fit(sinusoid, *data, errors="ar1").credible_interval()
    assert found == approx(independent, abs=0.15 * np.ptp(independent))


@pytest.mark.parametrize("size", [50, 6000])
@pytest.mark.parametrize("cycles", [1.01, 2.02, 4.01, -1.01, -2.02])
def test_minima_are_found_where_seasons_are_in_phase(cycles, size):
    f = cycles / 37_199 % 0.5
    t, y = make_two_seasons(1200, 30, size, f, 0)
    assert fit(sinusoid, t, y, errors="iid").rss <= reference.compute_rss(sinusoid, t, y, f)


def test_nearly_dependent_cycle_matches_dense_posterior():
    t, y = make_two_seasons(1200, 30, 50, 0.5 - 1.01 / 37_199, 0)
    ends = fit(sinusoid, t, y, errors="iid").credible_interval(method="equal-tailed")
    grid = 0.5 - np.r_[2.035:2.005:-2e-5, 1.015:1.005:-2e-5] / 37_199  # the two fringes with mass
    logp = [reference.compute_log_posterior(sinusoid, t, y, c) for c in grid]
    assert reference.compute_cdf(ends, grid, logp) == approx([0.025, 0.975], abs=0.002)


@pytest.mark.parametrize("model", reference.MODELS)
@pytest.mark.parametrize("spacing", ["regular", "irregular", "tied"])
@pytest.mark.slow
def test_brute_force_finds_no_lower_rss(model, spacing):
    rng = np.random.default_rng(0)
    for _ in range(8):
        t, y = reference.make_random_series(model, rng, 60, spacing)
        if model is change_of_slope:
            best = reference.enumerate_changes(t, y, 1)
        else:
            best = reference.search_rss(model, t, y, reference.make_default_grid(model, t, 1000))
        assert fit(model, t, y, errors="iid").rss <= best * (1 + 1e-10)
