"""The range of frequencies, aliases, and the screen of a long range."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from helpers import fit, sinusoid
from helpers.terms.sinusoid import Sinusoid
from tests import reference
from tests.series import NOISE, TABLES, T

pytestmark = pytest.mark.filterwarnings("error")


def test_frequency_above_nyquist_of_jittered_nights_is_found():
    rng = np.random.default_rng(0)
    t = np.sort(rng.choice(400, 160, replace=False)) + rng.uniform(-0.15, 0.15, 160)
    y = 0.4 * np.sin(2 * np.pi * 1.83 * t) + rng.normal(0, 0.05, 160)
    assert fit(sinusoid, t, y).c == approx(1.83, abs=1e-3)


@pytest.mark.parametrize(
    ("frequency", "unit", "cycles"), [("B", "D", 0.3), ("MS", "Y", 1.7), ("3D", "D", 0.1)]
)
def test_calendar_times_keep_nyquist_limit(frequency, unit, cycles):
    dates = pd.date_range("2000", periods=120, freq=frequency)
    t = (dates - dates[0]).days / (365.25 if unit == "Y" else 1)
    result = fit(sinusoid, dates, np.cos(2 * np.pi * cycles * t) + 0.3 * NOISE, unit=unit)
    assert result.credible_interval() == approx((cycles, cycles), rel=0.01)


def test_bounds_meant_as_periods_raise_value_error():
    with pytest.raises(ValueError, match=r"Nyquist frequency of t, 0\.5.*bounds=\(1 / 14, 1 / 8\)"):
        fit(*TABLES["sunspots"], bounds=(8, 14))


@pytest.mark.parametrize(("bounds", "expected"), [((0.01, 5000), 0.0796), ((1, 1.5), 1.0796)])
def test_bounds_on_even_times_select_one_alias(bounds, expected):
    y = np.cos(2 * np.pi * 0.0796 * T) + 0.1 * NOISE
    assert fit(sinusoid, T, y, bounds=bounds).c == approx(expected, abs=2e-4)


@pytest.mark.parametrize(
    ("spacing", "frequency"),
    [
        ("irregular", 0.0004),
        ("irregular", 0.21),
        ("irregular", 3.3),
        ("regular", 0.21),
        ("gapped", 0.4999),
    ],
)
@pytest.mark.parametrize("rival", [0, 0.98])
def test_screening_changes_nothing(spacing, frequency, rival, monkeypatch):
    rng = np.random.default_rng(0)
    t = reference.make_times(rng, 3000, spacing)
    y = np.cos(2 * np.pi * frequency * t + 1) + rival * np.cos(t) + 0.5 * rng.normal(size=len(t))
    screened = fit(sinusoid, t, y, covariates=t, errors="iid")
    monkeypatch.setattr(Sinusoid, "narrow", lambda self, profile: None)
    whole = fit(sinusoid, t, y, covariates=t, errors="iid")
    assert screened.rss == approx(whole.rss, rel=1e-9)
    ends = whole.credible_interval()
    assert screened.credible_interval() == approx(ends, abs=0.01 * np.ptp(ends))


def test_screening_keeps_cycle_that_covariate_nearly_fits():
    t = np.arange(4000.0)
    anomaly = np.random.default_rng(0).normal(size=len(t))
    temperature = 20 * np.cos(2 * np.pi * 0.1 * t) + anomaly
    result = fit(sinusoid, t, anomaly + np.cos(t), covariates=temperature, errors="iid")
    assert result.c == approx(0.1, abs=1e-5)
