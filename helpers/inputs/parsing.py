"""Convert one argument to numbers, or raise a ValueError that names the cause."""

import re
from numbers import Integral
from typing import Any

import numpy as np
lazy import pandas as pd

from helpers.aliases import Array

MAX_SAMPLE_SIZE = 10_000_000
ISO_DATE = re.compile(r"\d{4}([-/])\d\d?(\1\d\d?([T ].*)?)?")
OTHER_DATE = re.compile(r"\d\d?([-/. ])\w+\1\d{2,4}\b.*|[A-Za-z]{3,9}\.?[- ]\d.*|\d\d?/\d{4}")
PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE].\d*)?")
GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}([, '\xa0])\d{3}(\1\d{3})*(\.\d+)?")
COMMA_NUMBER = re.compile(r"[-+]?[\d. ]*,\d+")


def convert_to_array(values: Any, name: str) -> Array:
    """Return an array in which masked entries are missing and a single column is 1-D."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must be a flat list, but its rows differ in length") from None
    if array.dtype.kind in "UT":
        array = array.astype(object)
    mask = getattr(values, "mask", None)  # NumPy's and astropy's masked arrays
    if isinstance(mask, np.ndarray) and mask.any():
        missing: Any = array.dtype.type("NaT", "s") if array.dtype.kind in "Mm" else np.nan
        array = np.where(mask, missing, array)
    return array[:, 0] if array.shape[1:] == (1,) else array


def parse_numbers(values: Any, name: str, allowed_infinity: float = 0) -> Array:
    """Return a new array of floats, with NaN for each missing entry."""
    array = convert_to_array(values, name)
    if array.dtype.kind in "OS":
        array = np.where(pd.isna(array), np.nan, array.astype(object))
        texts = [value for value in array.flat if isinstance(value, str | bytes)]
        if texts:
            raise ValueError(describe_text_error(texts, name))
    try:
        numbers = array.astype(float, casting="unsafe" if array.dtype == object else "same_kind")
    except TypeError, ValueError:
        raise ValueError(f"{name} must hold real numbers, not {array.flat[:1]}") from None
    is_infinite = np.isinf(numbers) & (numbers != allowed_infinity)
    if is_infinite.any():
        position = f" at position {is_infinite.argmax()}" if numbers.ndim == 1 else ""
        raise ValueError(f"{name} is infinite{position}; use NaN for a value that is missing")
    return numbers


def parse_column(values: Any, name: str) -> Array:
    """Return a one-dimensional array of floats."""
    return flatten_column(parse_numbers(values, name), name)


def flatten_column(array: Array, name: str) -> Array:
    if array.ndim > 1:
        raise ValueError(f"{name} must be one-dimensional, but has shape {array.shape}")
    return array.reshape(-1)


def parse_number(value: Any, name: str) -> float:
    number = parse_numbers(value, name)
    if number.size != 1 or np.isnan(number).any():
        raise ValueError(f"{name} must be a single number, not {value!r}")
    return float(number.item())


def parse_probability(value: Any, name: str = "level") -> float:
    number = parse_number(value, name)
    if not 0 < number < 1:
        raise ValueError(f"{name} must be a probability between 0 and 1, not {value!r}")
    return number


def parse_count(count: Any, name: str, minimum: int = 1, maximum: float = np.inf) -> int:
    if not isinstance(count, Integral) or int(count) < minimum:
        raise ValueError(f"{name} must be a whole number, {minimum} or more, not {count!r}")
    if int(count) > maximum:
        raise ValueError(f"{name} is {count:,}, and the limit is {maximum:,}")
    return int(count)


def parse_sample_size(size: Any) -> int:
    return parse_count(size, "size", maximum=MAX_SAMPLE_SIZE)


def parse_choice(value: Any, name: str, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        actual = repr(value) if isinstance(value, str) else f"of type {type(value).__name__}"
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {actual}")
    return value


def parse_rng(rng: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except TypeError, ValueError:
        raise ValueError(f"rng must be a seed or a NumPy Generator, not {rng!r}") from None


def get_label(column: Any, default: str) -> str:
    """Return the name of a Series or of a one-column DataFrame."""
    name = column.columns[0] if hasattr(column, "columns") else getattr(column, "name", None)
    return default if name is None else str(name)


def describe_text_error(texts: list[Any], name: str) -> str:
    """Quote the value that made a column text, and the `read_csv` option that parses it."""
    texts = [str(text).strip() for text in texts]
    unparsed = [text for text in texts if not PLAIN_NUMBER.fullmatch(text)]
    with_comma = [text for text in unparsed if COMMA_NUMBER.fullmatch(text)]
    decimal = [text for text in with_comma if not GROUPED_NUMBER.fullmatch(text)]
    not_dates = [text for text in unparsed if not ISO_DATE.fullmatch(text)]
    text = (decimal or not_dates or unparsed or texts)[0]
    grouped = GROUPED_NUMBER.fullmatch(text)
    if not unparsed:
        option = "without dtype=str, or convert the column with pandas.to_numeric"
    elif decimal:
        option = 'with decimal=","' + (' and thousands="."' if "." in text else "")
    elif grouped:
        option = f'with thousands="{grouped[1]}"' + (' (or decimal=",")' * (text in with_comma))
    elif OTHER_DATE.fullmatch(text) or ISO_DATE.fullmatch(text):
        option = 'with parse_dates and date_format (such as "%d/%m/%Y") or dayfirst'
    elif re.search(r"\d", text):
        option = "with converters, to remove what is not part of the number"
    else:
        option = f'with na_values="{text}", if that marks a missing value'
    return f'{name} holds text, such as "{text}". Call pandas.read_csv {option}.'
