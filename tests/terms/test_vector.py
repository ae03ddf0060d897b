"""A user's model with several nonlinear parameters."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import curve_fit

from helpers import fit, load
from tests import reference
from tests.series import NOISE, T

pytestmark = pytest.mark.filterwarnings("error")
BOUNDS = {"rate": (0, 0.2), "midpoint": (1800, 2100)}


def logistic(t, c):
    rate, midpoint = c
    return 1 / (1 + np.exp(-rate * (t - midpoint)))


def two_peaks(t, c):
    return np.c_[np.exp(-c[0] * t), np.exp(-(((t[:, None] - c[1:3]) / c[3:]) ** 2))]


def test_census_matches_published_values():
    table = load("us_census_population")
    result = fit(logistic, table.year, table.population / 1e6, bounds=BOUNDS, errors="iid")
    assert [*result.c, result.params.b0, result.rss] == approx(
        [0.02056302, 1987.8769, 499.3444, 531.3025342], rel=3e-7
    )
    assert list(result.to_frame().index[:2]) == list(result.sample(1))[:2] == list(BOUNDS)


def test_intervals_match_linearized_ones_where_model_is_nearly_linear():
    t = 1850 + 2 * T
    y = 100 * logistic(t, (0.04, 1960)) + 0.5 * NOISE
    values, covariance = curve_fit(
        lambda t, r, m, b: b * logistic(t, (r, m)), t, y, [0.04, 1960, 100]
    )
    table = fit(logistic, t, y, bounds=BOUNDS, errors="iid").to_frame()[:3]
    errors = np.sqrt(covariance.diagonal())
    assert table.std_err.tolist() == approx(errors, rel=0.06)
    assert ((table.high - table.low) / errors).tolist() == approx([3.96] * 3, rel=0.06)
    assert table.estimate.tolist() == approx(values, rel=1e-6)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_five_parameters_are_found_from_wide_bounds(seed):
    rng = np.random.default_rng(seed)
    c = np.array([0.02, rng.uniform(20, 50), rng.uniform(60, 100), *rng.uniform(3, 12, 2)])
    y = two_peaks(T, c) @ [90, 60, 40] + 2 * NOISE
    result = fit(
        two_peaks, T, y, bounds=[(0, 0.5), (0, 120), (0, 120), (1, 60), (1, 60)], errors="iid"
    )
    assert result.rss <= 4 * NOISE @ NOISE


@pytest.mark.slow
def test_overlapping_peaks_are_split_from_very_wide_bounds():
    t = np.arange(250.0)
    noise = 2.5 * np.random.default_rng(0).normal(size=len(t))
    y = two_peaks(t, np.array([0.011, 112, 148, 23, 20])) @ [99, 100, 74] + noise
    bounds = [(0, 0.3), (0, 250), (0, 250), (0, 500), (0, 500)]
    assert fit(two_peaks, t, y, bounds=bounds, errors="iid").rss <= noise @ noise


def pulse(t, c):
    return np.c_[t**0, (t > c[0]) & (t < c[0] + c[1])]


def delayed_decay(t, c):
    return np.c_[t**0, (t > c[0]) * np.exp(-c[1] * np.abs(t - c[0]))]


def chirp(t, c):
    phase = 2 * np.pi * (c[0] * t + c[1] * t**2)
    return np.c_[np.cos(phase), np.sin(phase)]


@pytest.mark.parametrize(
    ("model", "c", "bounds"),
    [
        (pulse, [40.5, 19], [(0, 100), (1, 60)]),
        (delayed_decay, [33.3, 0.1], [(0, 100), (0, 2)]),
        (chirp, [0.1, 0.002], [(0, 0.5), (0, 0.005)]),
        (chirp, [0.21, 0.0009], [(0, 0.5), (0, 0.005)]),
    ],
)
@pytest.mark.parametrize("n", [200, 500])
@pytest.mark.slow
def test_optimum_is_found_despite_steps_or_many_minima(model, c, bounds, n):
    t = np.linspace(0, 100, n)
    y = np.random.default_rng(n).normal(model(t, c) @ [1, 3], 0.4)
    expected = reference.solve_rss(model(t, c), y)
    assert fit(model, t, y, bounds=bounds, errors="iid").rss <= expected * (1 + 1e-9)


@pytest.mark.slow
def test_interval_of_a_step_spans_its_gap():
    y = 5 * pulse(T, [40.5, 19])[:, 1] + 0.1 * NOISE
    result = fit(pulse, T, y, bounds=[(0, 100), (1, 60)], errors="iid")
    assert result.credible_interval(0.99)[0] == approx([40, 41], abs=0.05)


def test_points_where_model_is_not_finite_are_outside_range():
    def model(t, c):
        return np.c_[t**0, (t - c[0]) ** c[1]]

    y = 3 * np.sqrt(T + 10) + 0.01 * NOISE
    result = fit(model, T, y, bounds=[(-50, 100), (0.1, 2.5)])
    assert result.c == approx([-10, 0.5], rel=0.03) and np.isfinite(result.sample(50)).all(
        axis=None
    )
    with pytest.raises(ValueError, match="non-finite value at nearly every c"):
        fit(model, T, y, bounds=[(5, 100), (0.1, 0.9)])


@pytest.mark.parametrize("row_count", [6, 60])
def test_vector_of_one_entry_matches_scalar(row_count):
    t = np.linspace(0, 10, row_count)
    y = 5 * np.exp(-0.3 * t) + 0.1 * NOISE[:row_count]
    vector = fit(lambda t, c: np.exp(-c[0] * t), t, y, bounds={"rate": (0, 1)}, errors="iid")
    scalar = fit(lambda t, c: np.exp(-c * t), t, y, bounds=(0, 1), errors="iid")
    assert vector.credible_interval()[0] == approx(scalar.credible_interval())


def test_more_than_six_parameters_raise_value_error():
    with pytest.raises(ValueError, match="7 pairs, and c may have 1 to 6"):
        fit(logistic, T, NOISE, bounds=[(0, 1)] * 7)
