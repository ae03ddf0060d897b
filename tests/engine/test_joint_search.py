"""The search for several terms, and the choice of their number."""

from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from helpers import change_of_slope, exponential, fit, sinusoid
from tests import reference
from tests.series import NOISE, TABLES, T, user_step

pytestmark = pytest.mark.filterwarnings("error")


def test_two_changes_in_california_match_published_values():
    result = fit(*TABLES["california"], terms=2, errors="iid")
    assert result.c + 1899 == approx([1961.3514666, 2000.4384976], abs=1e-7)
    assert result.rss == approx(0.1986733659, abs=1e-10)


@pytest.mark.parametrize("seed", range(5))
def test_two_user_steps_match_enumeration(seed):
    t = np.arange(40.0)
    y = 2.0 * (t > 12) - 3.0 * (t > 30) + np.random.default_rng(seed).normal(size=40)
    best = min(reference.compute_rss(user_step, t, y, pair) for pair in combinations(t[:-1], 2))
    assert fit(user_step, t, y, bounds=(0, 39), terms=2, errors="iid").rss == approx(best)


def test_two_sunspot_cycles_match_published_values():
    result = fit(*TABLES["sunspots"], terms=2, errors="iid")
    assert 1 / result.c == approx([11.0196, 10.0207], abs=1e-4)
    assert result.rss == approx(701562.32, abs=0.01)


@pytest.mark.parametrize("n", [120, 3000])
@pytest.mark.parametrize(
    ("model", "c"),
    [
        (sinusoid, [24, 24.4]),
        (sinusoid, [10, 10.1]),
        (sinusoid, [10, 10.7, 11.5]),
        (exponential, [3, 4]),
        (exponential, [5, 5.5]),
        (exponential, [-2, 20]),
        (change_of_slope, [0.4031, 0.4517, 0.8111]),
    ],
)
@pytest.mark.slow
def test_close_terms_converge_to_six_digits(model, c, n):
    t, c = np.arange(float(n)), np.array(c) * (n if model is change_of_slope else 1 / n)
    X = reference.make_design(model, t, c)
    result = fit(model, t, X @ np.cos(np.arange(X.shape[1])), terms=len(c))
    assert result.c == approx(c, rel=1e-6)
    assert result.credible_interval() == approx(np.c_[c, c], rel=1e-6)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_three_changes_in_noise_match_enumeration(seed):
    t, y = np.arange(20.0), np.random.default_rng(seed).normal(size=20)
    found = fit(change_of_slope, t, y, terms=3, errors="iid").rss
    assert found == approx(reference.enumerate_changes(t, y, 3), rel=1e-9)


def test_two_changes_find_small_step_in_long_series():
    t = np.arange(5000.0)
    y = 0.3 * (t > 1234) + np.random.default_rng(0).normal(size=len(t))
    at_the_step = reference.compute_rss(change_of_slope, t, y, [1234, 1235])
    assert fit(change_of_slope, t, y, terms=2, errors="iid").rss <= at_the_step


@pytest.mark.parametrize("spacing", ["regular", "irregular", "tied"])
@pytest.mark.slow
def test_two_changes_match_enumeration(spacing):
    rng = np.random.default_rng(0)
    for _ in range(3):
        t, y = reference.make_random_series(change_of_slope, rng, 60, spacing, 2)
        best = reference.enumerate_changes(t, y, 2)
        assert fit(change_of_slope, t, y, terms=2, errors="iid").rss <= best * (1 + 1e-10)


@pytest.mark.parametrize("model", [exponential, sinusoid])
@pytest.mark.slow
def test_multistart_finds_no_better_pair(model):
    rng = np.random.default_rng(1)
    t, y = reference.make_random_series(model, rng, 60, "irregular", 2)
    best = reference.search_from_many_starts(model, t, y, 2, rng, start_count=15)
    assert fit(model, t, y, terms=2, errors="iid").rss <= best * (1 + 1e-9)


def test_asymmetric_spike_is_found():
    rng = np.random.default_rng(0)
    for trial in range(22):
        spacing = ["regular", "irregular", "tied"][trial % 3]
        t, y = reference.make_random_series(change_of_slope, rng, 1000, spacing, 4)
    by_pwlf = reference.compute_rss(change_of_slope, t, y, [296.52, 563.75, 564.98, 575])
    assert fit(change_of_slope, t, y, terms=4, errors="iid").rss <= by_pwlf


@pytest.mark.parametrize(("width", "height"), [(1, 9), (1, 300), (20, 2)])
@pytest.mark.slow
def test_three_changes_find_narrow_spike(width, height):
    t = np.arange(20_000.0)
    noise = np.random.default_rng(0).normal(size=len(t))
    y = noise + t / 1000 + height * np.isin(t, 7123 + np.arange(width))
    result = fit(change_of_slope, t, y, terms=3, errors="iid")
    assert result.c == approx(7123 + width / 2, abs=width + 1)
    assert result.rss < noise @ noise + 0.3 * width * height**2


@pytest.mark.parametrize("count", range(4))
@pytest.mark.parametrize(
    ("model", "c"), [(change_of_slope, [30, 60, 90]), (sinusoid, [0.05, 0.17, 0.31])]
)
@pytest.mark.slow
def test_auto_selects_true_term_count(model, c, count):
    y = 0.5 * NOISE + sum((-1) ** j * model(T, c[j])[:, -1] for j in range(count))
    result = fit(model, T, y, terms="auto")
    assert result.c == approx(c[:count], rel=0.05)
    assert result.credible_interval().shape == (count, 2)
    assert f"\n{count} (kept)" in result.summary()


def test_auto_stays_finite_on_tied_indicator():
    t = reference.make_times(np.random.default_rng(0), 60, "tied")
    y = np.arange(60) == 59
    result = fit(change_of_slope, t, y, terms="auto", errors="ar1")
    assert len(result.c) <= 1
    assert "nan" not in result.summary()
