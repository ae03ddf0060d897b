"""Every feature works with every other, and no arbitrary choice in the input changes a result."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from pytest import approx

from helpers import (
    change_of_slope,
    cross_validate,
    exponential,
    fit,
    level_shift,
    polynomial,
    seasonal,
    sinusoid,
)
from tests import reference
from tests.series import NOISE, T

pytestmark = pytest.mark.filterwarnings("error")


def peak(t, c):
    return np.c_[t**0, np.exp(-(((t - c[0]) / c[1]) ** 2))]


def sigmoid(t, c):
    return np.tanh((t - c) / 8)


SLOPE = np.maximum(T - 60, 0) / 30
WAVE = np.cos(2 * np.pi * 0.11 * T)
SEASON = np.sin(2 * np.pi * T / 12)
# name: the arguments of fit, the curve, and the true c
MODELS = {
    "shift": ({"model": level_shift}, 2.0 * (T > 70.5), [70.5]),
    "two shifts": ({"model": level_shift, "terms": 2}, 2.0 * (abs(T - 60) < 20.5), [39.5, 80.5]),
    "decay": ({"model": exponential}, 2 * np.exp(-0.03 * T), [0.03]),
    "no c": ({"model": [polynomial(2), seasonal(12, 2)]}, SEASON + (T / 100) ** 2, []),
    "slope + season": ({"model": [change_of_slope, seasonal(12)]}, SLOPE + SEASON, [60]),
    "cycle + slope": (
        {"model": [sinusoid, change_of_slope], "bounds": [(0.05, 0.3), None]},
        WAVE + SLOPE,
        [0.11, 60],
    ),
    "user + trend": (
        {"model": [sigmoid, polynomial(1)], "bounds": (10, 110)},
        sigmoid(T, 50),
        [50],
    ),
    "vector": (
        {"model": peak, "bounds": {"center": (0, 120), "width": (2, 40)}},
        2 * peak(T, (50, 12))[:, 1],
        [50, 12],
    ),
}
FEATURES = ["plain", "dates", "missing", "correlated", "yerr", "categories", "poisson"]


def make_arguments(curve, feature):
    rng = np.random.default_rng(5)
    arguments = {"t": T, "y": curve + 0.1 * NOISE}
    groups = np.resize(["b", "a", "c", "a"], len(T))
    match feature:
        case "dates":
            arguments["t"] = pd.date_range("2020-01-01", periods=len(T))
        case "missing":
            arguments["y"][[3, 30, 31, 100]] = np.nan
        case "correlated":
            arguments["y"] = curve + 0.1 * reference.make_ar1_noise(rng, len(T), 0.7)
        case "yerr":
            arguments["yerr"] = rng.uniform(0.02, 0.2, len(T))
            arguments["y"] = curve + arguments["yerr"] * NOISE
        case "categories":
            arguments["covariates"] = {"group": rng.permutation(groups)}
            arguments["y"] += 3 * (arguments["covariates"]["group"] == "c")
        case "poisson":
            arguments |= {"y": rng.poisson(np.exp(4 + curve)), "family": "poisson"}
    return arguments


@pytest.mark.slow
@pytest.mark.parametrize("feature", FEATURES)
@pytest.mark.parametrize("name", MODELS)
def test_feature_works_with_model(name, feature):
    options, curve, c = MODELS[name]
    arguments = make_arguments(curve, feature) | options
    result = fit(**arguments)
    found = [
        (x - arguments["t"][0]) / pd.Timedelta(days=1) if isinstance(x, pd.Timestamp) else x
        for x in np.ravel(np.array(result.c, object))
    ]
    assert found == approx(c, rel=0.12)
    assert np.size(result.credible_interval()) == 2 * len(c)
    table = result.to_frame()
    assert ((table.low <= table.estimate) & (table.estimate <= table.high)).all()
    assert not c or result.pvalue < 0.01
    assert "nan" not in result.summary() and np.isfinite([result.aic, *result.bse]).all()
    assert set(result.params.index) < set(result.sample(10))
    bands = result.predict(
        arguments["t"], covariates=arguments.get("covariates"), yerr=arguments.get("yerr")
    )
    is_used = ~np.isnan(arguments["y"])
    assert bands["mean"][is_used].tolist() == approx(result.fittedvalues[is_used])
    assert ((bands.low <= arguments["y"]) & (arguments["y"] <= bands.high))[is_used].mean() > 0.88
    for figure in (result.plot(), result.plot_diagnostics()):
        plt.close(figure)
    t, y = arguments.pop("t"), arguments.pop("y")
    scores = cross_validate({name: arguments}, t, y, initial=105, horizon=15)
    assert scores.rmse.item() < 0.4 * np.nanstd(y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit([sinusoid, level_shift], T, NOISE, terms=2), "repeats one model that has a c"),
        (lambda: fit(polynomial(1), T, NOISE, terms="auto"), "the list has 0"),
        (lambda: fit(polynomial(1), T, NOISE, bounds=(0, 1)), "no model in the list has a c"),
        (lambda: fit(polynomial(1), T, NOISE).pvalue, "this model has none"),
        (
            lambda: fit([sinusoid, level_shift], T, NOISE, bounds=(0, 1)),
            "an entry, or None, for each",
        ),
        (lambda: fit(seasonal("Y"), T, NOISE), "needs dates"),
        (lambda: fit(seasonal(12, 7), T, NOISE), "passes the Nyquist frequency"),
        (
            lambda: fit(peak, T, NOISE, bounds={"b0": (0, 9), "w": (1, 9)}),
            "name of another parameter",
        ),
        (
            lambda: fit(level_shift, T, NOISE, covariates=["a", "b"] * 60).predict(
                [1], covariates=["z"]
            ),
            "'z', a category that the fit did not have",
        ),
        (lambda: fit(level_shift, T, NOISE, covariates=["1,490"] * 120), 'thousands=","'),
    ],
)
def test_meaningless_combination_raises_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_all_harmonics_equal_monthly_indicators():
    months = pd.date_range("2000", periods=120, freq="MS")
    indicators = fit(
        polynomial(0), T, NOISE, covariates=pd.Series(months.month_name()), errors="iid"
    )
    assert fit(seasonal(12, 6), T + 0.5, NOISE, errors="iid").rss == approx(indicators.rss)
    assert fit(seasonal("Y", 6), months, NOISE, errors="iid").rss == approx(
        indicators.rss, rel=0.02
    )


def test_date_covariate_is_time_in_units():
    dates = pd.Series(pd.date_range("2020-01-01", periods=120), name="date")
    result = fit(sinusoid, dates, WAVE + 0.1 * T + 0.1 * NOISE, covariates=dates, unit="W")
    assert result.params["date"] == approx(0.7, abs=0.01)


def test_groups_go_into_one_table():
    table = pd.DataFrame({"site": np.repeat(list("xyz"), 120), "t": np.tile(T, 3)})
    table["y"] = (table.t > np.repeat([30, 60, 90], 120)) + 0.1 * np.tile(NOISE, 3)
    frames = {site: fit(level_shift, x.t, x.y).to_frame() for site, x in table.groupby("site")}
    assert pd.concat(frames).xs("c", level=1).estimate.tolist() == [30.5, 60.5, 90.5]


def draw_case(rng):
    """Return random models, times, values and options, with units that are all near 1."""
    n = int(rng.choice([6, 15, 40, 150]))
    t = reference.make_times(rng, n, rng.choice(["regular", "gapped", "tied", "irregular"]))
    searched = [change_of_slope, level_shift, exponential, sinusoid]
    models = list(rng.choice(searched, rng.choice([1, 1, 1, 2])))
    y = reference.make_ar1_noise(rng, n, rng.choice([0, 0.8])) * rng.choice([1, 10]) ** (t / n)
    for model in models:
        c = rng.uniform(0.3, 0.7) * (
            t[-1] if model in searched[:2] else 8 / n if model is exponential else 0.3
        )
        column = model(t, c)[:, -1]
        y += rng.choice([0, 30, 300]) * column / (np.ptp(column) or 1)
    options = {"errors": str(rng.choice(["auto", "auto", "iid", "ar1"]))}
    if rng.random() < 0.2:
        y = rng.poisson(np.exp(3 * (y - y.min()) / np.ptp(y))).astype(float)
        options["family"] = "poisson"
    y[rng.random(n) < rng.choice([0, 0.1])] = np.nan
    return models + [polynomial(2)] * (rng.random() < 0.2), t, y, options


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:the sampler did not converge")
@pytest.mark.parametrize("seed", range(60))
def test_random_fit_is_finite_consistent_and_invariant(seed):
    rng = np.random.default_rng(seed)
    models, t, y, options = draw_case(rng)
    try:
        result = fit(models, t, y, **options)
    except ValueError as error:
        assert str(error).startswith("too few")
        return
    table = result.to_frame()
    assert np.isfinite([result.rss, result.pvalue, *table.estimate]).all()
    assert table.estimate.between(table.low, table.high).all()
    bands = result.predict([t[0], t[-1] + 1])
    assert bands["mean"].between(bands.mean_low, bands.mean_high).all()

    order = rng.permutation(len(t))
    scale, offset = (1, 0) if "family" in options else (10.0 ** rng.integers(-9, 9), 50)
    moved = fit(models, 64 * (t[order] - 1000), scale * (y[order] + offset), **options)
    assert moved.errors == result.errors
    expected = approx(result.fittedvalues[order], abs=1e-3 * np.nanstd(y), nan_ok=True)
    assert moved.fittedvalues / scale - offset == expected
