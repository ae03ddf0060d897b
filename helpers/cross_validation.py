"""Compare models by how well they forecast rows that they have not seen."""

from collections.abc import Mapping
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
lazy import pandas as pd

from helpers.binding import parse_models
from helpers.engine.prediction import predict_points
from helpers.fitting import analyze_data
from helpers.inputs.observations import NewRows, Observations, parse_observations
from helpers.inputs.parsing import parse_count
from helpers.numerics.batching import track_progress

DATA_OPTIONS = ("covariates", "yerr", "unit")


def cross_validate(
    models: Any,
    t: Any,
    y: Any,
    *,
    initial: int | None = None,
    horizon: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Return rolling-origin forecast errors, searching for c afresh at each origin.

    Parameters
    ----------
    models : list or dict
        The models to compare, each as `fit` takes it, so a sum of terms is an inner list. A dict
        maps a name to a model, or to a dict of arguments for `fit`.
    t, y : array_like of shape (n,)
        The times and the values.
    initial : int, optional
        The number of distinct times in the first fit. By default, half of them.
    horizon : int, optional
        The number of distinct times in each forecast. By default, a tenth of the rest.
    **options
        Arguments for every fit.

    Returns
    -------
    DataFrame
        A row for each model, with the columns rmse, mae, bias (forecast less observed) and
        forecasts (their count). A row is not forecast if its category is new to the fit.

    Examples
    --------
    >>> from helpers import exponential, load, polynomial
    >>> weights = load("weight_loss")
    >>> models = {"line": polynomial(1), "decay": exponential}
    >>> cross_validate(models, weights.Days, weights.Weight, errors="iid").rmse.idxmin()
    'decay'
    """
    named = _name_models(models, options)
    tables = {
        name: parse_observations(
            t, y, **{key: arguments.pop(key) for key in DATA_OPTIONS if key in arguments}
        )
        for name, arguments in named.items()
    }
    # Every model is fitted to the same rows, whatever its covariates lack, and scored on the same.
    uses = np.bincount(np.concatenate([data.input_rows for data in tables.values()]))
    by_model = {}
    for name, data in tables.items():
        shared = data.select_rows(uses[data.input_rows] == len(tables))
        windows = _split_windows(shared, initial, horizon)
        by_model[name] = _compute_errors(name, named[name], shared, windows)
    errors = pd.concat(by_model, axis=1, join="inner")
    if errors.empty:
        raise ValueError("every row to forecast has a category that the rows before it lack")
    scores = {
        "rmse": np.sqrt((errors**2).mean(skipna=False)),
        "mae": errors.abs().mean(skipna=False),
        "bias": errors.mean(skipna=False),
        "forecasts": len(errors),
    }
    return pd.DataFrame(scores).rename_axis("model")


def _name_models(models: Any, options: dict[str, Any]) -> dict[str, dict[str, Any]]:
    if not isinstance(models, Mapping):
        listed = list(models) if isinstance(models, list | tuple | set) else [models]
        models = {
            " + ".join(getattr(x, "__name__", str(x)) for x in parse_models(model)): model
            for model in listed
        }
        if len(models) < len(listed):
            raise ValueError("models share a name; pass a dict that gives each its own")
    named = {
        name: options | dict(x if isinstance(x, Mapping) else {"model": x})
        for name, x in models.items()
    }
    if not named or not all("model" in arguments for arguments in named.values()):
        raise ValueError("models must hold model functions, or dicts with one under 'model'")
    return named


def _split_windows(
    data: Observations, initial: int | None, horizon: int | None
) -> list[tuple[int, int]]:
    """Return the first row and the end of each window to forecast."""
    starts = np.unique(data.t, return_index=True)[1]
    initial = len(starts) // 2 if initial is None else parse_count(initial, "initial")
    if initial >= len(starts):
        raise ValueError(f"initial must leave some of the {len(starts)} distinct times to forecast")
    horizon = parse_count(
        ceil((len(starts) - initial) / 10) if horizon is None else horizon, "horizon"
    )
    return list(pairwise([*starts[initial::horizon], len(data.t)]))


def _compute_errors(
    name: str, arguments: dict[str, Any], data: Observations, windows: list[tuple[int, int]]
) -> pd.Series:
    """Return forecast less observed, by input row.

    A row has no forecast if it needs a covariate, or a category, that has only been 0 so far.
    """
    models = parse_models(arguments.pop("model"))
    errors = []
    for origin, stop in track_progress(windows, f"forecasting with {name}"):
        is_seen = data.covariate_columns[:, :origin].any(axis=1)
        known = data.select_covariate_columns(is_seen)
        try:
            estimate = analyze_data(models, known.select_rows(slice(origin)), **arguments).estimate
        except ValueError as error:
            raise ValueError(f"{name}, on the first {origin} rows: {error}") from error
        future = known.select_rows(slice(origin, stop))
        _, forecasts = predict_points(
            estimate, NewRows(future.t, future.covariate_columns, future.yerr)
        )
        is_novel = data.covariate_columns[~is_seen, origin:stop].any(axis=0)
        errors.append(pd.Series(forecasts - future.y, future.input_rows)[~is_novel])
    return pd.concat(errors)
