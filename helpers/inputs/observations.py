"""The table of observations: validated, without incomplete rows, and sorted by time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
lazy import pandas as pd

from helpers.aliases import Array
from helpers.inputs.covariates import Covariate, has_column_names, infer_covariate, split_covariates
from helpers.inputs.parsing import get_label, parse_column
from helpers.inputs.time_axis import TimeAxis, parse_dates

# Sums of squares of y, and of cubes of t, must neither overflow nor underflow.
MAGNITUDE_LIMITS = {"t": 1e40, "y": 1e120, "yerr": 1e120, "covariates": 1e120}


@dataclass(frozen=True)
class Observations:
    """The complete rows in order of time, and their positions in the caller's table."""

    t: Array
    y: Array
    yerr: Array | None
    covariate_columns: Array  # shape (column, row)
    covariates: tuple[Covariate, ...]
    axis: TimeAxis
    input_rows: Array
    input_row_count: int
    input_index: Any
    labels: tuple[str, str]

    @cached_property
    def distinct_times(self) -> Array:
        return self.t[np.append(True, np.diff(self.t) > 0)]

    @cached_property
    def median_gap(self) -> float:
        return float(np.median(np.diff(self.distinct_times)))

    @cached_property
    def lattice_slot_count(self) -> int:
        """The span in units of the shortest gap if every time is a multiple of it, or 0."""
        times = self.distinct_times
        span = times[-1] - times[0]
        count = np.rint(span / np.diff(times).min())
        positions = (times - times[0]) * (count / span)
        rounding_error = 8 * np.finfo(float).eps * max(-times[0], times[-1], span) * count / span
        is_whole = np.abs(positions - np.rint(positions)).max() <= min(rounding_error, 1e-9)
        return int(count) if count < 1e9 and is_whole else 0

    @cached_property
    def nyquist_frequency(self) -> float:
        """Half a cycle per step of even times, with or without gaps. For other times, inf."""
        gaps = np.diff(self.distinct_times) / self.median_gap
        is_nearly_even = np.abs(gaps - np.rint(gaps)).max() < 0.11 and gaps.min() > 0.5  # months
        step_count = np.rint(gaps).sum() if is_nearly_even else self.lattice_slot_count
        return float(0.5 * step_count / np.ptp(self.t)) or np.inf

    def select_rows(self, rows: Any) -> Self:
        return replace(
            self,
            t=self.t[rows],
            y=self.y[rows],
            yerr=None if self.yerr is None else self.yerr[rows],
            covariate_columns=self.covariate_columns[:, rows],
            input_rows=self.input_rows[rows],
        )

    def split_covariate_columns(self, columns: Array) -> Iterator[tuple[Covariate, Array]]:
        """Pair each covariate with its part of `columns`, whose first axis is the column."""
        edges = np.cumsum([len(x.column_names) for x in self.covariates], dtype=int)
        return zip(self.covariates, np.split(columns, edges), strict=False)

    def select_covariate_columns(self, is_kept: Array) -> Self:
        covariates = tuple(
            replace(x, categories=tuple(compress(x.categories, mask)))
            for x, mask in self.split_covariate_columns(is_kept)
            if mask.any()
        )
        return replace(
            self, covariates=covariates, covariate_columns=self.covariate_columns[is_kept]
        )

    def restore_input_order(self, values: Array, fill_value: Any = np.nan) -> Any:
        """Return one value for each row of the caller's table, with its pandas index if any."""
        restored = np.full(self.input_row_count, fill_value)
        restored[self.input_rows] = values
        return restored if self.input_index is None else pd.Series(restored, self.input_index)


class NewRows(NamedTuple):
    """Rows to predict. `yerr` is None if the fit had no error bars."""

    t: Array
    covariate_columns: Array
    yerr: Array | None = None

    def select_rows(self, rows: Any) -> NewRows:
        yerr = None if self.yerr is None else self.yerr[rows]
        return NewRows(self.t[rows], self.covariate_columns[:, rows], yerr)


def parse_observations(
    t: Any, y: Any, covariates: Any = None, yerr: Any = None, unit: str = "D"
) -> Observations:
    """Validate the data arguments of `fit` and of the lectures' functions."""
    for name, value in {"t": t, "y": y, "yerr": yerr, "covariates": covariates}.items():
        if isinstance(value, str):
            raise ValueError(
                f"{name} is the column name {value!r}. Pass its values, as in table[{value!r}]."
            )
    dates = parse_dates(t, "t")
    times = parse_column(t, "t") if dates is None else dates
    values = parse_column(y, "y")
    if len(times) != len(values):
        raise ValueError(f"t and y differ in length: t has {len(times)} and y has {len(values)}")
    errors = None if yerr is None else _parse_yerr(yerr, len(times))
    named = split_covariates(covariates, len(times))
    index = get_shared_index(covariates, t=t, y=y, yerr=yerr)

    is_complete = ~np.isnan(values) & ~(np.isnan(times) if dates is None else dates.isna())
    if errors is not None:
        is_complete &= ~np.isnan(errors)
    for name, column in named.items():
        encoding = infer_covariate(name, column, TimeAxis(), unit, slice(None))
        is_complete &= ~np.isnan(encoding.encode(column)[0])
    rows = np.flatnonzero(is_complete)
    if not len(rows):
        raise ValueError("too few rows: there is none in which t and y are both present")

    axis = TimeAxis.from_dates(None if dates is None else dates[rows], unit)
    encodings = tuple(infer_covariate(*item, axis, unit, rows) for item in named.items())
    if unit != "D" and all(x.origin is None for x in [axis, *(c.axis for c in encodings)]):
        raise ValueError(f"unit={unit!r} applies to dates, but t holds numbers. Omit unit.")
    times = times if dates is None else axis.to_numbers(dates, "t")
    columns = np.full((sum(len(c.column_names) for c in encodings), len(times)), np.nan)
    columns[:, rows] = _encode(encodings, [_take(x, rows) for x in named.values()], len(rows))
    labels = get_label(t, "t"), get_label(y, "y")
    positions = np.arange(len(times))
    data = Observations(
        times, values, errors, columns, encodings, axis, positions, len(times), index, labels
    )
    if len(rows) < len(times) or (times[1:] <= times[:-1]).any():
        data = data.select_rows(rows[_sort_rows(data.select_rows(rows))])
    _check_magnitudes(data)
    return data


def parse_new_rows(data: Observations, t: Any, covariates: Any, yerr: Any) -> NewRows:
    """Validate the arguments of `predict`."""
    times = data.axis.to_numbers(t, "t")
    named = split_covariates(covariates, len(times))
    names = [covariate.name for covariate in data.covariates]
    is_by_name = bool(names) and has_column_names(covariates)
    if is_by_name and set(names) <= set(named):
        named = {name: named[name] for name in names}
    elif len(named) != len(names) or (is_by_name and names[0] != "x1"):
        raise ValueError(f"covariates must be those of the fit, {names}, but are {list(named)}")
    columns = _encode(data.covariates, list(named.values()), len(times))
    if data.yerr is None:
        if yerr is not None:
            raise ValueError("yerr has no scale here, since the fit was made without yerr")
        return NewRows(times, columns)
    errors = _parse_yerr(np.median(data.yerr) if yerr is None else yerr, len(times))
    return NewRows(times, columns, errors)


def get_shared_index(covariates: Any, **others: Any) -> Any:
    """Return the arguments' pandas index, if any. Rows pair by position, so all must agree."""
    tables = covariates.values() if isinstance(covariates, Mapping) else [covariates]
    arguments = [*others.items(), *(("covariates", table) for table in tables)]
    indexes = [(name, value.index) for name, value in arguments if hasattr(value, "iloc")]
    for name, index in indexes[1:]:
        if not index.equals(indexes[0][1]):
            raise ValueError(
                f"{indexes[0][0]} and {name} have different indexes, so their rows may not match. "
                "Align them, or pass .to_numpy() to pair them by position."
            )
    return indexes[0][1] if indexes else None


def _parse_yerr(yerr: Any, row_count: int) -> Array:
    errors = parse_column(yerr, "yerr")
    if np.ndim(yerr) and len(errors) != row_count:
        raise ValueError(f"t and yerr differ in length: t has {row_count}, yerr has {len(errors)}")
    if (errors <= 0).any():
        position = (errors <= 0).argmax()
        raise ValueError(
            f"yerr must be positive, but is {errors[position]:g} at position {position}"
        )
    return np.broadcast_to(errors, row_count)


def _take(values: Any, rows: Array) -> Any:
    return values.take(rows) if hasattr(values, "take") else [values[row] for row in rows]


def _encode(encodings: tuple[Covariate, ...], columns: list[Any], row_count: int) -> Array:
    blocks = [encoding.encode(x) for encoding, x in zip(encodings, columns, strict=True)]
    return np.vstack([np.empty((0, row_count)), *blocks])


def _sort_rows(data: Observations) -> Array:
    """Return the order by time. Tied rows get a shuffle that the input order does not affect.

    A noise model conditions each row on its predecessors, so ties must not stay sorted by y.
    """
    order = np.argsort(data.t)
    if np.diff(data.t[order]).all():
        return order
    extra_keys = [] if data.yerr is None else [data.yerr]
    order = np.lexsort([*extra_keys, *data.covariate_columns, data.y, data.t])
    return order[np.lexsort([np.random.default_rng(0).random(len(order)), data.t[order]])]


def _check_magnitudes(data: Observations) -> None:
    columns = [("t", data.t), ("y", data.y), *(("covariates", x) for x in data.covariate_columns)]
    for name, values in columns if data.yerr is None else [*columns, ("yerr", data.yerr)]:
        magnitude = max(values.max(), -values.min())
        limit = MAGNITUDE_LIMITS[name]
        if magnitude and not 1 / limit <= magnitude <= limit:
            raise ValueError(
                f"the largest magnitude in {name} is {magnitude:.3g}, outside the limits "
                f"{1 / limit:g} to {limit:g}. Change the units of {name}."
            )
