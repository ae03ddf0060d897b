"""A result's predictions, samples, summary and figure."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

from helpers import (
    change_of_slope,
    exponential,
    fit,
    level_shift,
    polynomial,
    sinusoid,
)
from tests import reference
from tests.series import CYCLE, NILE, NOISE, RAIN, TABLES, T

pytestmark = pytest.mark.filterwarnings("error")


def parse_summary_row(result, name):
    """Return the estimate and its interval, from the summary."""
    return [float(x) for x in re.search(rf"^{name}  (.*)", result.summary(), re.M)[1].split()]


def test_bands_at_fixed_c_match_ols():
    model, t, y = TABLES["corn"]
    found = fit(model, t, y, bounds=(70, 70 + 1e-9), errors="iid").predict([10, 70, 120], 0.9)
    assert list(found) == ["mean", "mean_low", "mean_high", "forecast", "low", "high"]
    ols = sm.OLS(y, model(t, 70)).fit().get_prediction(model([10, 70, 120], 70)).summary_frame(0.1)
    columns = ["mean", "mean_ci_lower", "mean_ci_upper", "mean", "obs_ci_lower", "obs_ci_upper"]
    assert found.to_numpy() == approx(ols[columns].to_numpy(), abs=0.15)


@pytest.mark.parametrize("table", TABLES)
def test_band_matches_sampled_curves(table):
    model, t, y = TABLES[table]
    result, new = fit(model, t, y), np.array([20, 68, 400])
    samples = result.sample(8000, rng=0)
    b = samples.filter(regex=r"^b\d").to_numpy()
    curves = [model(new, c) @ row for c, row in zip(samples.c, b, strict=True)]
    expected = np.quantile(curves, [0.025, 0.975], axis=0)
    found = result.predict(new)[["mean_low", "mean_high"]].to_numpy().T
    assert (abs(found - expected) < 0.04 * np.ptp(expected, axis=0)).all()
    assert ("rho" in samples) == (result.errors != "iid")


@pytest.mark.parametrize("table", TABLES)
def test_prediction_is_independent_of_other_times(table):
    result, times = fit(*TABLES[table]), [400, 3.5, np.nan, 127, 326, -10, 3.5]
    alone = pd.concat([result.predict([time]) for time in times], ignore_index=True)
    pd.testing.assert_frame_equal(result.predict(times), alone, rtol=1e-12)
    assert alone.isna().any(axis=1).tolist() == [False, False, True] + [False] * 4


def test_ar1_forecast_decays_from_last_residual():
    result = fit(*TABLES["sunspots"], errors="ar1")
    table, rho = result.predict([100, 326, 500]), result.sample(rng=0).rho.mean()
    expected = [0, rho * result.resid[-1], 0]
    assert (table.forecast - table["mean"]).tolist() == approx(expected, rel=0.02, abs=1e-3)
    width = table.high - table.low
    assert width[1] < 0.7 * width[2]


def test_exponential_prediction_keeps_origin():
    _, t, y = TABLES["weight"]
    moved = fit(exponential, t + 1900, y).predict([2200])
    assert moved.to_numpy() == approx(fit(exponential, t, y).predict([300]).to_numpy())


def test_summary_reports_derived_quantities():
    corn, weight, sunspots = (
        fit(*TABLES[name], errors="iid") for name in ("corn", "weight", "sunspots")
    )
    assert parse_summary_row(corn, "change at") == approx(
        [corn.c, *corn.credible_interval()], abs=0.006
    )
    assert parse_summary_row(corn, "slope after")[0] == approx(
        corn.params.b1 + corn.params.b2, abs=0.001
    )
    slopes = corn.sample(20_000, rng=0).b1.quantile([0.025, 0.975]).tolist()
    assert parse_summary_row(corn, "slope before")[1:] == approx(slopes, abs=0.002)
    rates = np.array([weight.c, *weight.credible_interval()[::-1]])
    assert parse_summary_row(weight, "half-life") == approx(np.log(2) / rates, abs=0.06)
    assert parse_summary_row(sunspots, "period")[0] == approx(11.002, abs=0.001)
    assert parse_summary_row(sunspots, "amplitude")[0] == approx(
        np.hypot(*sunspots.params[1:]), abs=0.06
    )
    assert repr(corn).startswith("<change of slope: c = 70.73 (95% interval 67.")


@pytest.mark.parametrize("model", reference.MODELS)
@pytest.mark.parametrize("terms", [0, 1, 2])
@pytest.mark.parametrize("dates", [False, True])
@pytest.mark.slow
def test_plot_shows_data_curve_band_posterior_and_residuals(model, terms, dates):
    t = np.arange(60.0)
    c = {change_of_slope: [20, 40], exponential: [0.02, 0.4], sinusoid: [0.05, 0.13]}[model]
    y = reference.make_design(model, t, c)[:, -2:] @ [1, -2] + np.random.default_rng(0).normal(
        0, 0.02, 60
    )
    times = pd.date_range("2020", periods=60) if dates else t
    result = fit(model, times, pd.Series(y, name="$ in, $^ out"), terms=terms, errors="iid")
    figure = result.plot()
    figure.canvas.draw()
    plt.close(figure)
    top, posterior, residuals = figure.axes
    assert top.lines[0].get_ydata() == approx(y)
    assert top.lines[1].get_ydata()[[0, -1]] == approx(result.fittedvalues.iloc[[0, -1]].tolist())
    assert len(top.collections) == 1
    assert len(posterior.collections) == terms
    assert residuals.lines[0].get_ydata() == approx(result.resid.tolist())


@pytest.mark.parametrize("weighted", [False, True])
def test_statsmodels_attributes_match_without_c(weighted):
    yerr = np.exp(0.5 * RAIN) if weighted else None
    result = fit(polynomial(1), T, CYCLE, covariates=RAIN, yerr=yerr, errors="iid")
    expected = sm.WLS(CYCLE, np.c_[T**0, T, RAIN], 1 if yerr is None else yerr**-2).fit()
    assert result.params.tolist() == approx(expected.params)
    for name in ("rsquared", "llf", "aic", "bic"):
        assert getattr(result, name) == approx(getattr(expected, name)), name
    assert result.bse.tolist() == approx(expected.bse, rel=0.03)
    error = np.abs(result.conf_int(0.1).to_numpy() - expected.conf_int(0.1))
    assert (error < 0.08 * expected.bse[:, None]).all()
    assert result.to_frame().estimate["sigma"] == approx(np.sqrt(expected.scale))


def test_criteria_count_c_and_rho():
    result = fit(*TABLES["california"], errors="ar1")
    assert result.aic == approx(-2 * result.llf + 2 * 5)
    rho = result.to_frame().estimate["rho"]
    correlation = rho ** np.abs(np.subtract.outer(np.arange(125), np.arange(125)))
    _, t, y = TABLES["california"]
    expected = sm.GLS(y, change_of_slope(t, result.c), correlation).fit()
    assert result.llf == approx(expected.llf)
    assert result.params.tolist() == approx(expected.params)


def test_to_frame_holds_the_numbers_of_the_summary():
    result = fit(*TABLES["weight"])
    table = result.to_frame()
    assert list(table) == ["estimate", "std_err", "low", "high"]
    assert list(table.index) == ["c", "half-life", "asymptote", "b0", "b1", "sigma"]
    for name in table.index[1:]:
        expected = table.loc[name, ["estimate", "low", "high"]].tolist()
        assert parse_summary_row(result, name) == approx(expected, rel=2e-3)


def test_peak_is_near_middle_and_at_maximum_of_curve():
    y = 3 * np.cos(2 * np.pi * (T - 63.4) / 17) + 0.1 * NOISE
    table = fit(sinusoid, T, y).to_frame()
    assert table.loc["peak at", ["estimate", "low", "high"]].tolist() == approx([63.4] * 3, abs=0.1)


def test_plot_draws_on_given_axes_with_series_names():
    figure, ax = plt.subplots()
    assert fit(level_shift, NILE.year, NILE.volume).plot(ax=ax) is figure
    plt.close(figure)
    assert figure.axes == [ax]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("year", "volume")
    assert ax.lines[0].get_ydata() == approx(NILE.volume.tolist())


def test_plot_diagnostics_shows_whitened_residuals():
    y = np.maximum(T - 60, 0) + reference.make_ar1_noise(np.random.default_rng(0), 120, 0.8)
    lag_one = {}
    for errors in ("iid", "ar1"):
        figure = fit(change_of_slope, T, y, errors=errors).plot_diagnostics()
        plt.close(figure)
        over_time, correlogram, quantiles = figure.axes
        assert quantiles.lines[0].get_ydata() == approx(np.sort(over_time.lines[0].get_ydata()))
        lag_one[errors] = correlogram.collections[0].get_segments()[0][1, 1]
    assert lag_one["iid"] > 0.6 > 0.15 > abs(lag_one["ar1"])


@pytest.mark.parametrize("errors", ["auto", "iid", "ar1"])
@pytest.mark.parametrize(
    "y",
    [np.log(sm.datasets.macrodata.load_pandas().data.cpi), np.exp(TABLES["california"][2])],
    ids=["log cpi", "california"],
)
def test_estimates_lie_inside_their_intervals(y, errors):
    t = np.arange(len(y))
    result = fit(change_of_slope, t, y, errors=errors)
    table = result.to_frame()
    assert (table.low < table.estimate)[:6].all() and (table.estimate < table.high)[:6].all()
    assert table.estimate.between(table.low, table.high).all()
    bands = result.predict(t)
    assert bands["mean"].between(bands.mean_low, bands.mean_high, inclusive="neither").all()


def test_plot_removes_offsets_of_categories_and_folds_many_cycles():
    t = np.sort(np.random.default_rng(0).uniform(0, 500, len(T)))
    labels = np.where(T % 3, "B", "A")
    y = np.sin(2 * np.pi * t / 4) + 1000 * (labels == "A") + 0.05 * NOISE
    figure = fit(sinusoid, t, y, covariates={"site": labels}).plot()
    plt.close(figure)
    x, shown = figure.axes[0].lines[0].get_data()
    assert len(x) == len(t) and np.ptp(x) == approx(4, abs=0.2)
    assert shown == approx(np.sin(2 * np.pi * x / 4), abs=0.2)
    assert figure.axes[0].get_ylabel().endswith("adjusted to site[B]")


def test_plot_does_not_fold_cycles_on_a_trend():
    t = np.arange(1000)
    y = np.random.default_rng(0).normal(np.sin(t) + t / 100, 0.1)
    figure = fit([polynomial(1), sinusoid], t, y).plot()
    plt.close(figure)
    assert figure.axes[0].get_title("right") == "the start of the series"


def test_users_names_do_not_overwrite_other_rows_of_the_table():
    table = fit(sinusoid, T, np.sin(T) + RAIN + 0.1 * NOISE, covariates={"period": RAIN}).to_frame()
    assert table.estimate[["period", "sinusoid period"]].tolist() == approx(
        [1, 2 * np.pi], rel=0.03
    )

    def peak(t, c):
        return np.exp(-(((t - c[0]) / c[1]) ** 2) / 2)

    y = 10 * peak(T, [50, 8]) + 0.1 * NOISE
    result = fit(peak, T, y, bounds={"mu": (0, 120), "sigma": (1, 30)}, errors="iid")
    for values in (result.to_frame().estimate, result.sample(rng=0).median()):
        assert values[["sigma", "noise sigma"]].tolist() == approx([8, 0.1], rel=0.1)


@pytest.mark.parametrize(
    ("start", "frequency", "expected"),
    [
        ("2024-11-03 00:30", "min", "2024-11-03 01:30:30-07:00"),  # in the hour that repeats
        ("2024-01-01", "ms", "2024-01-01 00:00:00.060500-08:00"),
    ],
)
def test_repr_shows_time_of_shift(start, frequency, expected):
    times = pd.date_range(start, periods=len(T), freq=frequency, tz="America/Los_Angeles")
    assert f"c = {expected} " in repr(fit(level_shift, times, 20 * (T > 60) + NOISE, unit="s"))


def test_prediction_with_missing_error_bar_is_missing():
    table = fit(level_shift, T, NOISE, yerr=1 + T).predict([5, 6], yerr=[1, np.nan])
    assert table.notna().sum(axis=1).tolist() == [6, 0]


def test_exact_fit_of_two_terms_has_summary():
    result = fit(change_of_slope, T, np.clip(T, 30, 60), terms=2)
    assert parse_summary_row(result, "change 2 at") == approx([60] * 3)
