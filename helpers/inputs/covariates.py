"""Encode covariates as float columns: numbers as they are, dates as time, categories as 0 or 1."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
lazy import pandas as pd

from helpers.aliases import Array
from helpers.inputs.parsing import OTHER_DATE, convert_to_array, flatten_column, get_label
from helpers.inputs.time_axis import TimeAxis, parse_dates

MAX_CATEGORY_COUNT = 500
NUMERIC_TEXT = re.compile(r"[-+$€£]?[\d.,' \xa0]*\d([eE][-+]?\d+)? ?%?")


@dataclass(frozen=True)
class Covariate:
    """The encoding of one covariate, which `predict` applies again to new values."""

    name: str
    axis: TimeAxis = field(default_factory=TimeAxis)
    categories: tuple[Any, ...] = ()  # the baseline is last, so an intercept makes it redundant

    @property
    def column_names(self) -> list[str]:
        return [f"{self.name}[{category}]" for category in self.categories] or [self.name]

    def encode(self, values: Any) -> Array:
        """Return an array of shape (column, row), with NaN in each row whose value is missing."""
        label = f"covariate {self.name!r}"
        if not self.categories:
            return self.axis.to_numbers(values, label)[None]
        labels = read_labels(values, label)
        codes = pd.Index(self.categories).get_indexer(labels)
        unknown = labels[(codes < 0) & pd.notna(labels)]
        if len(unknown):
            raise ValueError(f"{label} holds {unknown[0]!r}, a category that the fit did not have")
        return np.where(codes < 0, np.nan, codes == np.arange(len(self.categories))[:, None])


def infer_covariate(name: str, values: Any, time_axis: TimeAxis, unit: str, rows: Any) -> Covariate:
    """Choose an encoding from the type of `values`. Only `rows` contribute categories."""
    label = f"covariate {name!r}"
    dates = parse_dates(values, label)
    if dates is not None:
        axis = TimeAxis.from_dates(dates, unit)
        is_like_t = type(axis.origin) is type(time_axis.origin)
        return Covariate(name, time_axis if is_like_t else axis)
    is_categorical = str(getattr(values, "dtype", "")) == "category"
    if not is_categorical and not _holds_words(convert_to_array(values, label)):
        return Covariate(name)
    present = {value for value in read_labels(values, label)[rows] if pd.notna(value)}
    order = values.dtype.categories if is_categorical else sorted(present, key=str)
    if len(present) > MAX_CATEGORY_COUNT:
        raise ValueError(
            f"{label} has {len(present):,} categories, and the limit is {MAX_CATEGORY_COUNT}"
        )
    categories = [value for value in order if value in present]
    return Covariate(name, categories=(*categories[1:], *categories[:1]))


def read_labels(values: Any, name: str) -> Array:
    """Return category labels without surrounding spaces. An empty label is missing."""
    labels = flatten_column(convert_to_array(values, name), name)
    return np.array([x.strip() or None if isinstance(x, str) else x for x in labels], object)


def split_covariates(covariates: Any, row_count: int) -> dict[str, Any]:
    """Return each covariate's values by name. Unnamed ones are x1, x2, ..."""
    if covariates is None:
        return {}
    if has_column_names(covariates):
        pairs = [(str(name), column) for name, column in covariates.items()]
    elif convert_to_array(covariates, "covariates").ndim == 2:
        table = convert_to_array(covariates, "covariates")
        pairs = [(f"x{index}", column) for index, column in enumerate(table.T, 1)]
    else:
        pairs = [(get_label(covariates, "x1"), covariates)]
    names = [name for name, _ in pairs]
    for name, column in pairs:
        if names.count(name) > 1:
            raise ValueError(f"two covariates are named {name!r}")
        if np.size(column) != row_count:
            raise ValueError(
                f"t and covariates differ in length: t has {row_count} rows and {name!r} has "
                f"{np.size(column)}. Each covariate is a column of values."
            )
    return dict(pairs)


def has_column_names(covariates: Any) -> bool:
    return isinstance(covariates, Mapping) or hasattr(covariates, "columns")


def _holds_words(array: Array) -> bool:
    """Return False for numbers and for numbers or dates held as text, which are an error."""
    if array.dtype != object:
        return False
    values = [x for x in read_labels(array, "covariates") if pd.notna(x)]
    texts = [x for x in values if isinstance(x, str)]
    words = [x for x in texts if not (NUMERIC_TEXT.fullmatch(x) or _is_numeric_date(x))]
    return len(words) > len(values) / 2


def _is_numeric_date(text: str) -> bool:
    return text[0].isdigit() and bool(OTHER_DATE.fullmatch(text))
