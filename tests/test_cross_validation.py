"""Rolling-origin forecasts."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from helpers import (
    change_of_slope,
    cross_validate,
    exponential,
    fit,
    polynomial,
    seasonal,
    sinusoid,
)
from tests.series import COVARIATES, CYCLE, NOISE, TABLES, T

pytestmark = pytest.mark.filterwarnings("error")


def test_cross_validate_refits_on_each_window():
    model, t, y = TABLES["corn"]
    models = {"line": {"model": model, "terms": 0}, "bend": model}
    table = cross_validate(models, t[::-1], y[::-1], initial=70, horizon=8)
    errors = np.concatenate(
        [
            fit(model, t[:k], y[:k]).predict(t[k : k + 8]).forecast - y[k : k + 8]
            for k in (70, 78, 86)
        ]
    )
    expected = [np.sqrt(np.mean(errors**2)), abs(errors).mean(), errors.mean(), 20]
    assert table.loc["bend"].tolist() == approx(expected)
    assert list(table.index) == ["line", "bend"]


def test_cross_validate_reproduces_weight_loss_holdout():
    _, t, y = TABLES["weight"]
    dates = pd.Timestamp("2020") + pd.to_timedelta(t, "D")
    models = {"line": {"model": change_of_slope, "terms": 0}, "decay": exponential}
    table = cross_validate(models, dates, y, initial=t[:42].nunique(), horizon=10, errors="iid")
    assert table.rmse["line"] == approx(10.406896668707475)
    assert table.rmse["decay"] == approx(1.097, abs=0.03)  # the lecture's c is from a grid


def test_cross_validate_accepts_covariates():
    models = {"alone": sinusoid, "with": {"model": sinusoid, "covariates": COVARIATES}}
    table = cross_validate(models, T, CYCLE)
    assert table.rmse["with"] == approx(0.3, abs=0.08) and table.rmse["alone"] > 2


def test_cross_validate_names_sums_of_terms():
    y = 0.1 * T + np.cos(2 * np.pi * T / 12) + 0.2 * NOISE
    table = cross_validate([polynomial(1), [polynomial(1), seasonal(12)]], T, y, errors="iid")
    assert table.rmse.idxmin() == "polynomial(1) + seasonal(12, harmonics=1)"


@pytest.mark.parametrize("late_label", ["A", "C"])  # the baseline, and another category
def test_rows_of_a_new_category_are_scored_for_no_model(late_label):
    labels = np.where(T >= 93, late_label, np.where(T % 2, "B", "D"))
    y = 0.1 * T + 50 * (T >= 93) + 0.2 * NOISE
    models = {"alone": polynomial(1), "with": {"model": polynomial(1), "covariates": labels}}
    table = cross_validate(models, T, y, errors="iid")
    assert table.forecasts.tolist() == [57, 57]  # rows 93 to 95 end the window that starts at 90
    assert table.rmse["with"] == approx(0.2, abs=0.06)
