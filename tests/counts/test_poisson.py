"""Counts: the Poisson profile against statsmodels' GLM."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.stats import nbinom

from helpers import change_of_slope, exponential, fit, level_shift, load, sinusoid
from tests import reference
from tests.series import T

pytestmark = pytest.mark.filterwarnings("error")
COAL = load("coal_disasters")


def fit_glm(model, t, y, c):
    return sm.GLM(y, reference.make_design(model, t, c), sm.families.Poisson()).fit(tol=1e-12)


def test_coal_disasters_match_published_values():
    result = fit(level_shift, COAL.year, COAL.disasters, family="poisson")
    assert (result.c, result.llf) == approx((1891.5, -168.5759972))
    levels = result.to_frame().estimate[["level before", "level after"]]
    assert levels.tolist() == approx([127 / 41, 64 / 71])
    assert result.credible_interval() == approx((1886, 1897))
    assert result.pvalue < 1e-4


@pytest.mark.parametrize(
    ("model", "c"),
    [(change_of_slope, 70), (level_shift, 40.5), (exponential, 0.03), (sinusoid, 0.13)],
)
@pytest.mark.parametrize("n", [120, 1500])
@pytest.mark.slow
def test_likelihood_and_posterior_match_glm(model, c, n):
    t = np.linspace(0, 119, n)
    column = model(t, c)[:, -1]
    y = np.random.default_rng(3).poisson(np.exp(1 + column / np.ptp(column)))
    result = fit(
        model,
        t,
        y,
        family="poisson",
        errors="iid",
        bounds=(0.01, 0.5) if model is sinusoid else None,
    )
    expected = fit_glm(model, t, y, result.c)
    assert result.llf == approx(expected.llf, rel=1e-9)
    assert result.fittedvalues == approx(expected.fittedvalues, rel=1e-5)
    low, high = result.credible_interval(method="equal-tailed")
    grid = np.linspace(max(1.8 * low - 0.8 * high, 1e-4), min(1.8 * high - 0.8 * low, 117.9), 150)
    logp = np.array([fit_glm(model, t, y, value).llf for value in grid])
    assert logp.max() <= result.llf + 1e-7
    if model is sinusoid:  # the others have tails beyond the grid, or steps within its cells
        assert reference.compute_cdf([low, high], grid, logp) == approx([0.025, 0.975], abs=0.003)


def test_forecasts_are_finite_and_not_negative_after_counts_stop():
    y = np.random.default_rng(0).poisson(5.0 * (T < 60))
    for model in (level_shift, change_of_slope):
        table = fit(model, T, y, family="poisson").predict([100, 130])
        assert (table >= 0).all(axis=None) and (table.high <= 1).all()


@pytest.mark.parametrize("seed", range(4))
def test_band_stays_near_zero_within_a_run_of_zeros(seed):
    y = np.append(np.random.default_rng(seed).poisson(5, 40), np.zeros(40))
    result = fit(change_of_slope, np.arange(80), y, family="poisson", errors="iid")
    assert result.predict([50, 70, 79]).mean_high.max() < 0.1
    assert "no finite estimate" in " ".join(result.summary().split())


def test_upper_limit_after_counts_stop_is_the_exact_poisson_limit():
    y = np.append(np.random.default_rng(0).poisson(5, 40), np.zeros(40))
    table = fit(level_shift, np.arange(80), y, family="poisson").to_frame()
    assert table.high["level after"] == approx(-np.log(0.025) / 40, rel=0.15)


def test_sparse_counts_get_no_higher_order_noise():
    series = np.random.default_rng(0).poisson(0.05, (12, 300))
    chosen = {fit(level_shift, np.arange(300), y, family="poisson").errors for y in series}
    assert chosen <= {"iid", "ar1"}
    assert fit(change_of_slope, T, T == 40, family="poisson").errors == "iid"


def test_overdispersion_widens_intervals():
    rng = np.random.default_rng(0)
    means = np.where(T > 60, 40, 20)

    def measure(rates):
        table = fit(level_shift, T, rng.poisson(rates), family="poisson").to_frame()
        return table.estimate["dispersion"], table.std_err["b1"]

    plain = np.median([measure(means) for _ in range(7)], axis=0)
    mixed = np.median([measure(rng.gamma(means / 3, 3)) for _ in range(7)], axis=0)
    assert [plain[0], mixed[0]] == approx([1, 4], rel=0.15)
    assert mixed[1] == approx(2 * plain[1], rel=0.15)


@pytest.mark.parametrize("rho", [0, 0.6])
@pytest.mark.parametrize(
    ("model", "log_means", "c"),
    [
        (level_shift, np.where(T > 50, 7, 1.6), 50.5),
        (change_of_slope, 0.2 * T - 0.27 * np.maximum(T - 40, 0), 40),
        (exponential, 1 + 6 * np.exp(-T / 30), 1 / 30),
    ],
)
@pytest.mark.slow
def test_strong_signal_in_overdispersed_counts_is_found(model, log_means, c, rho):
    rng = np.random.default_rng(0)
    for _ in range(5):
        y = rng.poisson(np.exp(log_means + 0.25 * reference.make_ar1_noise(rng, len(T), rho)))
        result = fit(model, T, y, family="poisson")
        assert result.c == approx(c, rel=0.3) and result.pvalue < 0.01
    assert result.llf == approx(fit_glm(model, T, y, result.c).llf)


@pytest.mark.parametrize("row", [0, -1])
def test_spike_at_an_end_is_an_outlier_and_does_not_set_c(row):
    y = np.random.default_rng(0).poisson(np.exp(4 - 0.04 * abs(T - 60)))
    y[row] += 300
    result = fit(change_of_slope, T, y, family="poisson")
    assert result.c == approx(60, abs=3) and result.outliers.nonzero()[0].tolist() == [T[row]]


def test_only_nonzero_count_is_not_an_outlier():
    assert not fit(level_shift, T, 500 * (T == 0), family="poisson").outliers.any()


def test_sparse_counts_keep_a_dispersion_near_one():
    for mean, seed in [(0.1, 82), (0.06, 0)]:
        y = np.random.default_rng(seed).poisson(mean, 100)
        assert fit(level_shift, T[:100], y, family="poisson").predict([101]).high.item() <= 2


def test_aic_of_correlated_counts_is_that_of_glm_with_one_more_parameter():
    y = np.random.default_rng(0).poisson(np.exp(2 + (T > 60) + 0.5 * np.sin(T / 3)))
    result = fit(level_shift, T, y, family="poisson")
    assert result.errors != "iid"
    assert result.aic == approx(fit_glm(level_shift, T, y, result.c).aic + 2)


def test_band_of_large_overdispersed_counts_is_wide():
    y = np.random.default_rng(0).poisson(np.random.default_rng(1).gamma(4, 1e6 / 4, len(T)))
    band = fit(level_shift, T, y, family="poisson").predict([60])
    assert [band.low.item(), band.high.item()] == approx([0.27e6, 2.19e6], rel=0.35)


def test_short_series_with_one_event_has_pvalue():
    assert 0 < fit(exponential, T[:9], [1, *[0] * 8], family="poisson").pvalue <= 1


def test_band_of_negative_binomial_counts_grows_with_mean():
    t = np.arange(600)
    means = np.where(t > 300, 100, 5)
    y = np.random.default_rng(0).negative_binomial(4, 4 / (4 + means))
    bands = fit(level_shift, t, y, family="poisson").predict([100, 500])
    expected = nbinom.ppf(0.975, 4, 4 / (4 + np.array([5, 100])))
    assert bands.high.tolist() == approx(expected, rel=0.15)


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [
        (-1, {}, "y is -1 at position 7"),
        (2.5, {}, "y is 2.5 at position 7"),
        (2e13, {}, r"to 1e\+13, but y is 20000000000000"),
        (1, {"yerr": 1}, "yerr has no meaning"),
    ],
)
def test_invalid_counts_raise_value_error(value, options, message):
    with pytest.raises(ValueError, match=message):
        fit(level_shift, T, np.where(T == 7, value, T % 3), family="poisson", **options)
