"""What errors="auto" chooses, and what the result says about it."""

import numpy as np
import pytest
from pytest import approx
from scipy.signal import lfilter

from helpers import change_of_slope, exponential, fit, level_shift, sinusoid
from tests.series import NOISE, T

pytestmark = pytest.mark.filterwarnings("error")
TIMES = np.arange(600.0)
SHOCKS = np.random.default_rng(4).normal(size=600)
SIGNAL = 0.05 * np.maximum(TIMES - 300, 0)


def get_notes(result):
    return " ".join(result.summary().split())


@pytest.mark.parametrize(
    ("ma", "ar", "name", "parameters"),
    [
        ([1], [1], "iid", {}),
        ([1], [1, -0.7], "ar1", {"rho": 0.7}),
        ([1], [1, -1.2, 0.5], "ar2", {"rho": 0.8, "rho2": -0.5}),
        ([1], [1, *[0] * 11, -0.6], "ar12", {"rho12": 0.6}),
        ([1, 0.8], [1], "arma11", {"moving average": 0.8}),
    ],
)
def test_auto_recovers_correlation(ma, ar, name, parameters):
    result = fit(change_of_slope, TIMES, SIGNAL + lfilter(ma, ar, SHOCKS))
    assert result.errors == name
    estimates = result.to_frame().estimate
    assert estimates[[*parameters, "sigma"]].tolist() == approx([*parameters.values(), 1], abs=0.08)
    assert "The intervals assume" in get_notes(result)


def test_uneven_gaps_give_timescale():
    t = np.sort(np.random.default_rng(0).uniform(0, 600, 600))
    noise = np.linalg.cholesky(np.exp(-np.abs(t[:, None] - t) / 3)) @ SHOCKS
    table = fit(change_of_slope, t, 0.05 * np.maximum(t - 300, 0) + noise).to_frame()
    assert table.low["timescale"] < 3 < table.high["timescale"] < 5


def test_calendar_months_count_as_even():
    months = np.arange("1970-01", "2020-01", dtype="M8[M]")
    y = SIGNAL + lfilter([1], [1, *[0] * 11, -0.6], SHOCKS)
    assert fit(change_of_slope, months, y).errors == "ar12"


@pytest.mark.parametrize(
    "sd",
    [np.geomspace(0.2, 2, 600), 0.2 + SIGNAL / 8, np.where(TIMES > 400, 2, 0.5)],
    ids=["time", "level", "step"],
)
def test_forecast_band_follows_size_of_noise(sd):
    result = fit(change_of_slope, TIMES, SIGNAL + sd * SHOCKS)
    bands = result.predict([50, 590])
    assert (bands.high - bands.low).tolist() == approx(3.92 * sd[[50, 590]], rel=0.2)
    assert "The size of the noise" in get_notes(result)


@pytest.mark.parametrize("rows", [[30], [0], [119], [20, 21, 90]])
@pytest.mark.parametrize("value", [-9999, 1e15])
def test_outliers_are_named_and_do_not_move_c(rows, value):
    y = 0.5 * np.maximum(T - 60, 0) + NOISE
    y[rows] = value
    result = fit(change_of_slope, T[::-1], y[::-1])
    assert result.c == approx(60, abs=2) and result.pvalue < 1e-10
    assert sorted(119 - np.flatnonzero(result.outliers)) == rows
    assert result.resid[::-1][rows] == approx(value, abs=50)
    assert f"row {119 - rows[0]} (t = {rows[0]})" in repr(result)
    assert f"row {119 - rows[0]} (t = {rows[0]})" in get_notes(result)
    assert result.predict([120]).high.item() == approx(32, abs=1.5)


def test_real_change_near_end_is_not_taken_for_outliers():
    result = fit(change_of_slope, T, 20 * np.maximum(T - 117.5, 0) + NOISE)
    assert result.c == approx(117.5, abs=0.2) and not result.outliers.any()


@pytest.mark.slow
def test_scale_that_follows_spurious_term_does_not_make_it_significant():
    series = np.random.default_rng(0).normal(size=(400, 120))
    results = [fit(exponential, T, y) for y in series]
    weighted = [x for x in results if "size of the noise" in get_notes(x)]
    assert len(weighted) >= 5 and np.mean([x.pvalue < 0.05 for x in weighted]) < 0.35


def test_scatter_beyond_error_bars_gives_no_false_cycle():
    rng = np.random.default_rng(0)
    yerr = rng.uniform(0.1, 2, len(T))
    results = [fit(sinusoid, T, rng.normal(0, np.hypot(yerr, 1)), yerr=yerr) for _ in range(10)]
    assert sum(result.pvalue < 0.05 for result in results) <= 2
    bands = results[0].predict([130, 131], yerr=[0.1, 2])
    assert (bands.high - bands.low).tolist() == approx(3.92 * np.hypot([0.1, 2], 1), rel=0.3)


def test_rare_ones_among_zeros_are_not_outliers():
    assert not fit(level_shift, T, np.isin(T, [1, 4, 34, 40, 83, 84])).outliers.any()


@pytest.mark.slow
def test_interval_covers_a_shift_that_also_changes_the_noise():
    series = np.random.default_rng(0).normal(5 * (T > 50), 1 + 4 * (T > 50), (100, len(T)))
    intervals = [fit(level_shift, T, y).credible_interval() for y in series]
    assert sum(low < 50.5 < high for low, high in intervals) >= 88


@pytest.mark.parametrize(
    ("model", "curve"), [(level_shift, 5 * (T // 24 % 2)), (change_of_slope, abs(T % 48 - 24))]
)
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_four_changes_are_not_taken_for_correlation(model, curve, seed):
    assert len(fit(model, T, np.random.default_rng(seed).normal(curve), terms="auto").c) == 4


@pytest.mark.parametrize(("model", "seed"), [(level_shift, 17), (change_of_slope, 24)])
@pytest.mark.slow
def test_correlation_is_not_taken_for_many_changes(model, seed):
    y = lfilter([0.6], [1, -0.8], np.random.default_rng(seed).normal(size=150))[50:]
    assert len(fit(model, T[:100], y, terms="auto").c) == 0
