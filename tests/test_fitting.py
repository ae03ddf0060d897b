"""`fit` with one term: the optimum, the interval, covariates and invalid options."""

import re
import subprocess
import sys

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

from helpers import (
    change_of_slope,
    exponential,
    fit,
    polynomial,
    seasonal,
    sinusoid,
)
from tests import reference
from tests.series import COVARIATES, CYCLE, NOISE, RAIN, TABLES, TAILS, T

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("table", "c", "least", "interval", "within"),
    [
        ("corn", 70.73285526, 772.9030989138, (67.83, 72.96), 0.006),
        ("weight", 0.0048844014, 39.244698565, (0.00452, 0.00525), 6e-6),
        ("california", 66.33238362, 0.3490377132666, (64.43, 68.22), 0.015),
        ("sunspots", 0.0908922015, 866089.56427, (0.090616, 0.091170), 6e-7),
    ],
)
def test_iid_fit_matches_published_values(table, c, least, interval, within):
    model, t, y = TABLES[table]
    result = fit(model, t, y, errors="iid")
    assert result.c == approx(c, rel=3e-8 if table == "weight" else 1e-9)
    assert result.rss == approx(least, rel=1e-10)
    assert result.credible_interval(method="equal-tailed") == approx(interval, abs=within)
    ols = sm.OLS(np.asarray(y), model(t, result.c)).fit()
    assert result.params.tolist() == approx(ols.params, rel=1e-9)
    assert np.asarray(result.resid) == approx(ols.resid, abs=1e-8)


def test_ar1_fit_of_california_matches_released_values():
    result = fit(*TABLES["california"], errors="ar1")
    assert result.errors == "ar1"
    assert result.credible_interval(method="equal-tailed") == approx((62.4, 67.0), abs=0.06)
    assert result.sample(rng=0).rho.median() == approx(0.99, abs=0.01)
    millions = np.exp(result.predict([126]).iloc[0]) / 1000
    assert millions[["low", "high"]].tolist() == approx([39, 41], abs=0.3)


@pytest.mark.slow
@pytest.mark.parametrize("model", reference.MODELS)
@pytest.mark.parametrize("spacing", ["regular", "gapped", "irregular"])
@pytest.mark.parametrize(("errors", "n"), [("iid", 60), ("ar1", 60), ("ar1", 1200)])
def test_interval_matches_dense_posterior(model, spacing, errors, n):
    rng = np.random.default_rng(1)
    t = reference.make_times(rng, n, spacing)
    c = {change_of_slope: 0.4 * n, exponential: 3 / n, sinusoid: 0.11}[model]
    signal = reference.make_design(model, t, c)[:, -1]
    y = 3 * signal / signal.std() + 0.5 * reference.make_ar1_noise(rng, n, 0.6)
    low, high = fit(model, t, y, errors=errors).credible_interval(method="equal-tailed")
    grid = np.linspace(2 * low - high, 2 * high - low, 70)
    if model is change_of_slope and n < 100:  # whose tails are heavy
        grid = reference.make_default_grid(model, t, 2000 if errors == "iid" else 600)
    logp = [reference.compute_log_posterior(model, t, y, c, errors) for c in grid]
    if model is exponential:  # whose prior is flat in asinh
        logp -= np.log(np.hypot(1, grid * np.ptp(t)))
    assert reference.compute_cdf([low, high], grid, logp) == TAILS


@pytest.mark.parametrize("model", reference.MODELS)
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_interval_spans_all_modes_of_pure_noise(model, seed):
    t, y = np.arange(40.0), np.random.default_rng(seed).normal(size=40)
    grid = reference.make_default_grid(model, t, 4000)
    logp = [reference.compute_log_posterior(model, t, y, c) for c in grid]
    assert (
        reference.compute_cdf(
            fit(model, t, y, errors="iid").credible_interval(method="equal-tailed"), grid, logp
        )
        == TAILS
    )


@pytest.mark.parametrize("model", reference.MODELS)
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_default_interval_is_hull_of_highest_density_set(model, seed):
    t = np.arange(40.0)
    y = 0.5 * np.cos(0.2 * t) + np.random.default_rng(seed).normal(size=40)
    grid = reference.make_default_grid(model, t, 4000)
    logp = np.array([reference.compute_log_posterior(model, t, y, c) for c in grid])
    order = np.argsort(-logp)
    mass = np.cumsum(np.exp(logp[order] - logp.max()))
    inside = order[: np.searchsorted(mass, 0.8 * mass[-1])]
    found = np.searchsorted(grid, fit(model, t, y, errors="iid").credible_interval(0.8))
    assert found == approx([inside.min(), inside.max()], abs=15)


def test_interval_spans_and_summary_lists_two_narrow_modes():
    t = np.arange(5000.0)
    y = np.cos(2 * np.pi * 0.1 * (t - 2499.5)) + np.cos(2 * np.pi * 0.3 * (t - 2499.5))
    result = fit(sinusoid, t, y, errors="iid")
    assert result.credible_interval() == approx((0.1, 0.3), abs=1e-5)
    assert len(re.findall(r"\(4\d%\)", result.summary())) == 2


@pytest.mark.slow
@pytest.mark.parametrize("model", reference.MODELS)
@pytest.mark.parametrize(("n", "noise"), [(1_000_000, 0.5), (20_000, 1e-7), (300, 1e-7)])
def test_narrow_posterior_matches_asymptotic_normal(model, n, noise):
    t = np.arange(float(n))
    c = {change_of_slope: 0.61803 * n, exponential: 2 / n, sinusoid: 0.123456}[model]
    scale = 10 / n if model is change_of_slope else 1
    y = scale * model(t, c)[:, -1] + noise * np.random.default_rng(0).normal(size=n)
    result = fit(model, t, y, errors="iid")
    h = {change_of_slope: 1e-3, exponential: 1e-5 / n, sinusoid: 1e-4 / n}[model]
    X, moved = model(t, result.c), model(t, result.c + h) - model(t, result.c - h)
    slope = moved @ result.params.to_numpy() / (2 * h)
    error = np.sqrt(result.rss / n / reference.solve_rss(X, slope))
    ends = (np.array(result.credible_interval()) - result.c) / error
    assert ends == approx([-1.96, 1.96], abs=0.06)


def test_bounds_limit_search_and_summary_notes_it():
    result = fit(*TABLES["corn"], bounds=(10, 50))
    assert result.c == 50
    assert "estimate is at the upper end" in result.summary()
    assert "end of the range" not in fit(*TABLES["corn"]).summary()


def test_iid_fit_imports_no_heavy_library():
    code = (
        "import sys, helpers; helpers.fit(helpers.change_of_slope, range(6), [0, 1, 0, 2, 5, 7],"
        "errors='iid');"
        "print({'pandas', 'matplotlib', 'scipy', 'statsmodels', 'finufft'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("model", reference.MODELS)
def test_covariates_match_ols_columns(model):
    y = 0.05 * np.maximum(T - 50, 0) + np.sin(T) + 2 * RAIN + 0.3 * NOISE
    result = fit(model, T, y, covariates=COVARIATES[["rain"]], errors="iid")
    ols = sm.OLS(y, np.c_[model(T, result.c), RAIN]).fit()
    assert result.params.tolist() == approx(ols.params, rel=1e-7)
    grid = reference.make_default_grid(model, T, 1000)
    best = min(
        reference.solve_rss(np.c_[reference.make_design(model, T, c), RAIN], y) for c in grid
    )
    assert ols.ssr == approx(result.rss) and result.rss <= best


def test_covariate_names_reach_params_and_predict():
    result = fit(sinusoid, T, CYCLE, covariates=COVARIATES)
    assert list(result.params.index) == ["b0", "b1", "b2", "trend", "rain"]
    assert "\nrain " in result.summary() and "rain" in result.sample(5)
    for new in (COVARIATES, COVARIATES[["rain", "trend"]], COVARIATES.to_numpy()):
        assert result.predict(T, covariates=new)["mean"].tolist() == approx(result.fittedvalues)
    with pytest.raises(ValueError, match="covariates must be those of the fit.*trend"):
        result.predict(T)


def test_missing_covariate_drops_row():
    result = fit(sinusoid, T, CYCLE, covariates=COVARIATES.mask(COVARIATES == 7))
    kept = T != 7
    assert result.c == fit(sinusoid, T[kept], CYCLE[kept], covariates=COVARIATES[kept]).c


@pytest.mark.parametrize(
    ("model", "covariates", "message"),
    [
        (sinusoid, COVARIATES.assign(both=T - RAIN), "'both' is collinear with 'trend' and 'rain'"),
        (sinusoid, COVARIATES.assign(one=3), "'one' is collinear with the intercept"),
        (change_of_slope, COVARIATES, "'trend' is collinear with .*t,"),
        (sinusoid, COVARIATES[:50], "differ in length"),
        (sinusoid, COVARIATES.assign(sigma=NOISE), "'sigma' has the name of a parameter"),
    ],
)
def test_invalid_covariates_raise_value_error(model, covariates, message):
    with pytest.raises(ValueError, match=message):
        fit(model, T, CYCLE, covariates=covariates)


@pytest.mark.parametrize("factory", [seasonal, polynomial])
def test_model_factory_that_is_not_called_raises_value_error(factory):
    with pytest.raises(ValueError, match=f"call it, as in {factory.__name__}"):
        fit([sinusoid, factory], T, CYCLE)
