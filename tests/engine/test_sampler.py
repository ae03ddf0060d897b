"""The posterior of several parameters."""

from itertools import combinations, combinations_with_replacement

import numpy as np
import pytest
from pytest import approx
from scipy.interpolate import CubicSpline

from helpers import change_of_slope, exponential, fit, level_shift, sinusoid
from tests import reference
from tests.series import NOISE, TABLES, T

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["importance sampling first", "chains only"])
def each_method(request, monkeypatch):
    if request.param == "chains only":
        monkeypatch.setattr("helpers.engine.sampler.MAX_LABELING_COUNT", 0)


@pytest.mark.slow
@pytest.mark.usefixtures("each_method")
@pytest.mark.parametrize(
    ("model", "c", "errors"),
    [
        (change_of_slope, [30, 80], "iid"),
        (change_of_slope, [30, 80], "ar1"),
        (sinusoid, [0.1, 0.11], "iid"),
        (exponential, [0.02, 0.2], "iid"),
    ],
)
def test_sampler_matches_dense_posterior(model, c, errors):
    terms = reference.make_design(model, T, c)[:, -2:]
    y = terms / terms.std(axis=0) @ [1, -1] + 0.1 * NOISE
    if model is sinusoid:
        y += np.cos(2 * np.pi * 0.1 * T)
    found = fit(model, T, y, terms=2, errors=errors).credible_interval(method="equal-tailed")
    grids = [np.linspace(1.6 * a - 0.6 * b, 1.6 * b - 0.6 * a, 24) for a, b in found]
    logp = np.array(
        [
            [reference.compute_log_posterior(model, T, y, [a, b], errors) for b in grids[1]]
            for a in grids[0]
        ]
    )
    if model is exponential:
        logp -= np.log(np.outer(*np.hypot(1, 119 * np.array(grids))))
    for term, grid in enumerate(grids):
        marginal = CubicSpline(grid, np.logaddexp.reduce(logp, axis=1 - term))
        fine = np.linspace(grid[0], grid[-1], 1000)  # 24 trapezoids would add 0.004 to each tail
        below = reference.compute_cdf(found[term], fine, marginal(fine))
        assert below == approx([0.025, 0.975], abs=0.01)


@pytest.mark.slow
@pytest.mark.usefixtures("each_method")
def test_sampler_follows_surplus_change_over_whole_range():
    y, grid = 0.1 * np.maximum(T - 50, 0) + 0.5 * NOISE, np.arange(1.25, 118, 0.5)
    mass = np.full((len(grid), len(grid)), -np.inf)
    for i, j in combinations(range(len(grid)), 2):
        mass[i, j] = reference.compute_log_posterior(change_of_slope, T, y, grid[[i, j]])
    mass = np.exp(mass - mass.max())
    result = fit(change_of_slope, T, y, terms=2, errors="iid")
    for level, tolerance in [(0.95, 0.01), (0.5, 0.03)]:
        for term, ends in enumerate(result.credible_interval(level, "equal-tailed")):
            below = np.interp(ends, grid + 0.25, mass.sum(axis=1 - term).cumsum() / mass.sum())
            assert below == approx([(1 - level) / 2, (1 + level) / 2], abs=tolerance)


@pytest.mark.usefixtures("each_method")
def test_three_weak_shifts_match_enumeration():
    t = T[:40]
    y = NOISE[:40] + 1.5 * (t > 12) - 2 * (t > 27)
    gaps = np.array(list(combinations_with_replacement(t[:-1] + 0.5, 3)))
    rss = np.array([reference.solve_rss(np.c_[t**0, t[:, None] > np.unique(c)], y) for c in gaps])
    orderings = np.array([0, 1, 3, 6])[[len(set(c)) for c in gaps]]
    mass = orderings * (rss / rss.min()) ** (-(len(t) - 4) / 2)
    draws = fit(level_shift, t, y, terms=3, errors="iid").sample(20_000, rng=0)
    for c, name in zip(gaps.T, ["c1", "c2", "c3"], strict=True):
        expected = [mass[c < end].sum() / mass.sum() for end in t]
        assert [(draws[name] < end).mean() for end in t] == approx(expected, abs=0.035)


@pytest.mark.usefixtures("each_method")
@pytest.mark.parametrize("errors", ["iid", "ar1"])
def test_two_terms_are_uniform_in_tiny_bounds(errors):
    result = fit(change_of_slope, T, NOISE, bounds=(30.2, 30.201), terms=2, errors=errors)
    first = 1 - np.sqrt([0.975, 0.025])  # for the smaller of two uniform numbers
    shares = (result.credible_interval(method="equal-tailed") - 30.2) / 0.001
    assert shares == approx(np.array([first, 1 - first[::-1]]), abs=0.03)


@pytest.mark.parametrize("bounds", [None, (0, 1e-4)])
def test_samples_near_zero_rate_are_finite(bounds):
    result = fit(exponential, T, 0.1 * T + NOISE, bounds=bounds, terms=2, errors="iid")
    assert np.isfinite(result.sample(20_000, rng=0)).all(axis=None)


def test_sampler_is_seeded_and_lazy(monkeypatch):
    first, second = (fit(*TABLES["california"], terms=2, errors="ar1") for _ in range(2))
    assert (first.credible_interval() == second.credible_interval()).all()
    assert list(first.sample(5)) == ["c1", "c2", "b0", "b1", "b2", "b3", "sigma", "rho"]
    monkeypatch.setattr("helpers.engine.posterior.sample_parameters", None)
    lazy = fit(*TABLES["california"], terms=2, errors="ar1")
    assert repr(lazy) == repr(first) and lazy.params.equals(first.params) and lazy.pvalue < 0.01


def test_unconverged_sampler_warns(monkeypatch):
    monkeypatch.setattr("helpers.engine.sampler.MAX_STEP_COUNT", 0)
    with pytest.warns(RuntimeWarning, match="did not converge"):
        assert "did NOT converge" in fit(sinusoid, T, NOISE + np.cos(T), terms=4).summary()


@pytest.mark.slow
def test_jump_between_two_rows_matches_analytic_posterior():
    t = np.arange(5000.0)
    y = np.random.default_rng(0).normal(size=len(t)) + 50 * (t > 1234)
    result = fit(change_of_slope, t, y, terms=2, errors="iid")
    assert result.rss <= reference.solve_rss(np.c_[t**0, t, t > 1234, t * (t > 1234)], y) * (
        1 + 1e-9
    )
    # Within the gap, every ordered pair fits alike, and outside it the fit falls off fast.
    pairs = np.sort(np.random.default_rng(0).uniform(1233.8, 1235.2, (200_000, 2)))
    ramp = np.clip((t[1234:1236] - pairs[:, :1]) / np.diff(pairs), 0, 1)
    weights = np.exp(-((y[1234:1236] - 50 * ramp) ** 2).sum(axis=1) / 2)
    for c, ends in zip(pairs.T, result.credible_interval(method="equal-tailed"), strict=True):
        below = [weights[c < end].sum() / weights.sum() for end in ends]
        assert below == approx([0.025, 0.975], abs=0.015)
