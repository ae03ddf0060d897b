"""The lectures' functions, against statsmodels, the published values and plain least squares."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from helpers import (
    change_of_slope,
    credible_interval,
    exponential,
    level_shift,
    logpost,
    polynomial,
    rss,
    sample_posterior,
    sinusoid,
)
from tests import reference
from tests.series import NILE, NOISE, TABLES, T, user_step

pytestmark = pytest.mark.filterwarnings("error")


GRID = np.linspace(1, 125, 1000)[5:-5]


@pytest.mark.parametrize(
    ("table", "c", "expected"),
    [
        ("corn", 1, 1765.1484468041324),
        ("corn", 25, 1637.9835634183632),
        ("corn", 75, 874.8665318763375),
        ("weight", 0.002, 251.77772269274698),
        ("weight", 0.01, 585.3691417017087),
        ("california", 125, 6.188666219005153),
        ("california", 25, 2.9701688105057675),
        ("california", 75, 0.5429018431026456),
        ("sunspots", 1 / 10, 1079858.9542035519),
        ("sunspots", 1 / 11, 866129.2421378704),
        ("sunspots", 1 / 15, 1235555.4316413044),
    ],
)
def test_rss_matches_published_values(table, c, expected):
    assert isinstance(rss(*TABLES[table], c), float)
    assert rss(*TABLES[table], c) == approx(expected, rel=1e-12)
    assert rss(*TABLES[table], [c] * 20) == approx(expected, rel=1e-11)


@pytest.mark.parametrize(
    ("table", "grid", "c", "expected"),
    [
        ("corn", (1, 90, 1000), 70.75675675675676, 772.9049497954343),
        ("weight", (0.0001, 0.03, 1000), 0.004888788788788789, 39.24516434939978),
        ("california", (1, 125, 1000), 66.28928928928929, 0.3490460776066182),
    ],
)
def test_grid_minimum_matches_published_values(table, grid, c, expected):
    values = rss(*TABLES[table], grid := np.linspace(*grid))
    assert (grid[values.argmin()], values.min()) == approx((c, expected), rel=1e-11)


def test_california_posterior_matches_published_values():
    assert logpost(*TABLES["california"], [25, 75]) == approx([-78.74132145, 24.28884712], abs=1e-8)
    logp = logpost(*TABLES["california"], GRID)
    assert credible_interval(GRID + 1899, logp) == approx((1963.43, 1967.22), abs=0.006)
    around = credible_interval(GRID + 1899, logp, method="around-mode")
    assert around == approx((1963.43, 1967.15), abs=0.006)


@pytest.mark.parametrize(
    ("table", "grid"),
    [("corn", (2, 89)), ("weight", (-0.02, 0.03)), ("sunspots", (0.001, 0.499))],
)
def test_rss_and_logpost_match_statsmodels(table, grid):
    model, t, y = TABLES[table]
    fits = [sm.OLS(np.asarray(y), model(t, c)).fit() for c in np.linspace(*grid, 40)]
    logs = [
        -f.df_resid / 2 * np.log(f.ssr) + np.linalg.slogdet(f.normalized_cov_params)[1] / 2
        for f in fits
    ]
    assert rss(model, t, y, np.linspace(*grid, 40)) == approx([f.ssr for f in fits], rel=1e-10)
    assert logpost(model, t, y, np.linspace(*grid, 40)) == approx(logs, abs=1e-8)


@pytest.mark.slow
@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    model=st.sampled_from(reference.MODELS),
    spacing=st.sampled_from(["regular", "gapped", "tied", "irregular"]),
    n=st.integers(20, 450) | st.integers(450, 2500),
    noise=st.sampled_from([1e-4, 0.1, 10]),
    unit=st.sampled_from([1e-3, 1, 86400]),
    seed=st.integers(0, 1000),
)
def test_fast_paths_match_dense_least_squares(model, spacing, n, noise, unit, seed):
    rng = np.random.default_rng(seed)
    t = reference.make_times(rng, n, spacing) * unit
    grid = rng.choice(reference.make_default_grid(model, t, 2000)[20:-20], 25)
    y = reference.make_design(model, t, grid[0])[:, -1]
    y = y / np.ptp(y) + noise * rng.normal(size=n)
    assert rss(model, t, y, grid) == approx(
        [reference.compute_rss(model, t, y, c) for c in grid], rel=1e-8
    )


@pytest.mark.parametrize("n", [64, 65, 255, 256, 257, 258, 400, 513, 803])
def test_steep_rates_match_at_row_compression_thresholds(n):
    t, y = np.arange(float(n)), np.random.default_rng(0).normal(size=n)
    grid = reference.make_default_grid(exponential, t, 60)
    expected = [reference.compute_rss(exponential, t, y, c) for c in grid]
    assert rss(exponential, t, y, grid) == approx(expected, rel=1e-10)


def test_long_irregular_series_matches_dense_least_squares():
    rng = np.random.default_rng(0)
    t = reference.make_times(rng, 20_000, "irregular")
    y, grid = np.cos(t) + rng.normal(size=len(t)), np.linspace(0.01, 0.5, 3000)
    expected = [reference.compute_rss(sinusoid, t, y, c) for c in grid[::300]]
    assert rss(sinusoid, t, y, grid)[::300] == approx(expected, rel=1e-10)


@pytest.mark.parametrize("table", ["corn", "weight", "sunspots"])
@pytest.mark.parametrize("function", [rss, logpost])
def test_user_copy_of_model_gives_same_values(table, function):
    model, t, y = TABLES[table]
    grid = np.linspace(*((5, 80) if table == "corn" else (0.002, 0.1)), 30)
    own = function(lambda t, c: model(t, c), t, y, grid)
    assert own == approx(function(model, t, y, grid), rel=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize(
    ("model", "c", "columns"),
    [(change_of_slope, c, 2) for c in (-3, 0, 39, 50)]
    + [(exponential, 0, 1), (sinusoid, 0, 1), (sinusoid, 0.5, 2), (sinusoid, 1, 1)],
)
def test_rank_deficient_design_gives_smaller_model(model, c, columns, own):
    t = np.arange(40)
    y = (-1.0) ** t + 0.3 * np.sin(2 * np.pi * 0.2 * t)
    smaller = reference.solve_rss(model(t, c)[:, :columns], y)
    function = (lambda t, c: model(t, c)) if own else model
    for grid in ([c], [c, *np.linspace(0.1, 0.4, 20)]):
        assert rss(function, t, y, grid)[0] == approx(smaller, rel=1e-10)
        assert logpost(function, t, y, grid)[0] == -np.inf


def test_exponential_counts_time_from_first_observation():
    _, t, y = TABLES["weight"]
    grid = np.linspace(0.001, 0.02, 50)
    assert logpost(exponential, t + 19_000, y, grid) == approx(logpost(exponential, t, y, grid))


def test_uneven_grid_gives_same_interval_and_samples():
    even, uneven = np.linspace(55, 75, 2000), 55 + 20 * np.linspace(0, 1, 2000) ** 3
    data = TABLES["california"]
    intervals = [credible_interval(grid, logpost(*data, grid)) for grid in (even, uneven)]
    assert intervals[0] == approx(intervals[1], abs=1e-3)
    samples = [sample_posterior(*data, grid, rng=1) for grid in (even, uneven)]
    pd.testing.assert_frame_equal(*samples, rtol=1e-4)


def test_samples_at_fixed_c_follow_t_distribution():
    model, t, y = TABLES["california"]
    samples = sample_posterior(model, t, y, [66, 66 + 1e-9], size=100_000, rng=0)
    assert list(samples) == ["c", "b0", "b1", "b2", "sigma"]
    ols, b = sm.OLS(y, model(t, 66)).fit(), samples[["b0", "b1", "b2"]]
    standardised = (b - ols.params) / ols.bse
    assert standardised.quantile(0.975).tolist() == approx([stats.t(122).ppf(0.975)] * 3, abs=0.03)
    assert b.cov().to_numpy() == approx(ols.cov_params() * 122 / 120, rel=0.02)
    assert samples.sigma.median() ** 2 == approx(ols.ssr / stats.chi2(122).median(), rel=0.003)


def test_seed_and_generator_give_same_samples():
    seeded = sample_posterior(*TABLES["california"], GRID, rng=42)
    assert seeded.equals(
        sample_posterior(*TABLES["california"], GRID, rng=np.random.default_rng(42))
    )
    assert seeded.c.quantile([0.025, 0.975]).tolist() == approx([64.43, 68.22], abs=0.15)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: credible_interval([1, 2, 3], [0, 1]), "differ in length"),
        (lambda: credible_interval([1, 2, 3], [0, np.nan, 0]), "logp is NaN"),
        (lambda: credible_interval([1, 2], [-np.inf, -np.inf]), "not -inf"),
        (lambda: credible_interval([1, 2], [0, 0], level=95), "level .* between 0 and 1"),
        (lambda: credible_interval([1, 2], [0, 0], method="hpd"), "method must be"),
        (lambda: rss(*TABLES["corn"], []), "c must hold at least one"),
        (lambda: rss(*TABLES["corn"], np.nan), "c must .* missing"),
        (lambda: rss(polynomial(2), T, NOISE, 1), "Only fit takes sums"),
        (lambda: sample_posterior(*TABLES["california"], GRID, 10**10), "limit is 10,000,000"),
        (lambda: rss("line", [1, 2], [1, 2], 1), "model must be a function"),
        (lambda: sample_posterior(*TABLES["california"], GRID, size=0), "size must be"),
        (lambda: sample_posterior(*TABLES["california"], GRID, rng="x"), "rng must be"),
    ],
)
def test_invalid_argument_raises_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("scale", [np.sum, np.max, lambda p: np.trapezoid(p, GRID)])
def test_probabilities_in_place_of_logp_raise_value_error(scale):
    density = np.exp(logpost(*TABLES["california"], GRID))
    with pytest.raises(ValueError, match="holds probabilities.*logarithm"):
        credible_interval(GRID, density / scale(density))


def test_highest_density_interval_of_exponential_density_starts_at_zero():
    grid = np.linspace(0, 30, 301)
    interval = credible_interval(grid, -grid, method="highest-density")
    assert interval == approx((0, -np.log(0.05)), abs=0.01)


def test_level_shift_works_with_all_four_functions():
    grid = np.linspace(1880, 1920, 401)
    data = NILE.year, NILE.volume
    for function in (rss, logpost):
        assert function(level_shift, *data, grid) == approx(function(user_step, *data, grid))
    low, high = credible_interval(grid, logpost(level_shift, *data, grid))
    assert 1895 < low < 1898 < 1899 < high < 1901
    samples = sample_posterior(level_shift, *data, grid, rng=0)
    assert samples[["b0", "b1"]].median().tolist() == approx([1097.75, -247.8], abs=4)


@pytest.mark.parametrize("offset", [0, 0.5])
@pytest.mark.parametrize("is_dated", [False, True])
def test_samples_of_level_shift_are_exact_on_a_coarse_grid(offset, is_dated):
    t = np.arange(80.0)
    y = np.random.default_rng(0).normal(1.5 * (t > 40))
    logp = logpost(level_shift, t, y, t[:-1] + 0.5)
    expected = np.exp(logp - logp.max()) / np.exp(logp - logp.max()).sum()
    origin, unit = (pd.Timestamp("2020"), np.timedelta64(24, "h")) if is_dated else (0, 1)
    times, grid = (origin + pd.Index(x * unit) for x in (t, t[:-1] + offset))
    c = (sample_posterior(level_shift, times, y, grid, 20_000, rng=0).c - origin) / unit
    assert np.histogram(c, t)[0] / len(c) == approx(expected, abs=0.01)
