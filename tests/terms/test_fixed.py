"""A season has every harmonic up to the Nyquist frequency, and none past it."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from helpers import fit, seasonal
from tests.series import NOISE, T

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("period", "harmonics", "coefficient_count"),
    [(24, 12, 24), (24, 11, 23), (2.1, 1, 3), (2, 1, 2), (7, 3, 7)],
)
def test_sine_is_dropped_only_at_nyquist_frequency(period, harmonics, coefficient_count):
    result = fit(seasonal(period, harmonics), T, NOISE, errors="iid")
    angles = 2 * np.pi * np.outer(T, np.arange(1, harmonics + 1)) / period
    design = np.column_stack([T**0, np.cos(angles), np.sin(angles)])
    assert len(result.params) == coefficient_count
    assert result.fittedvalues == approx(design @ np.linalg.lstsq(design, NOISE, 1e-8)[0])


@pytest.mark.parametrize(("frequency", "harmonics"), [("MS", 6), ("ME", 6), ("QS", 2)])
@pytest.mark.parametrize("row_count", [26, 35, 120])
def test_yearly_season_on_calendar_dates_reaches_nyquist_frequency(frequency, harmonics, row_count):
    dates = pd.date_range("2001-01-01", periods=row_count, freq=frequency)
    assert len(fit(seasonal("Y", harmonics), dates, NOISE[:row_count]).params) == 2 * harmonics


@pytest.mark.parametrize(("period", "harmonics"), [(7, 4), (1.5, 1), (1, 1), (24, 13)])
def test_harmonic_past_nyquist_frequency_raises_value_error(period, harmonics):
    with pytest.raises(ValueError, match="passes the Nyquist frequency"):
        fit(seasonal(period, harmonics), T, NOISE)


def test_period_in_days_on_monthly_dates_raises_value_error():
    with pytest.raises(ValueError, match="passes the Nyquist frequency"):
        fit(seasonal(12), pd.date_range("2001", periods=len(T), freq="MS"), NOISE)


def test_peak_on_business_days_is_not_in_the_weekend():
    days = pd.bdate_range("2020", periods=len(T))
    table = fit(seasonal("W", 2), days, (days.day_of_week == 0) + 0.01 * NOISE).to_frame()
    assert table.estimate["seasonal(W) peak at"].day_name() == "Monday"
    assert table.estimate["seasonal(W) amplitude"] == approx(0.5, abs=0.05)


def test_seasons_that_share_a_harmonic_raise_value_error():
    with pytest.raises(ValueError, match=r"seasonal\(6\) is collinear with .* seasonal\(12\)"):
        fit([seasonal(12, 2), seasonal(6)], T, NOISE)
