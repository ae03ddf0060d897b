"""Conversion between dates and the floats that the engine uses."""

import datetime
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
lazy import pandas as pd

from helpers.aliases import Array
from helpers.inputs.parsing import ISO_DATE, convert_to_array, flatten_column, parse_column

DAY = 86400.0
UNITS = {  # code: (name, seconds)
    "ms": ("millisecond", 0.001),
    "s": ("second", 1.0),
    "min": ("minute", 60.0),
    "h": ("hour", 3600.0),
    "D": ("day", DAY),
    "W": ("week", 7 * DAY),
    "M": ("month", 365.25 * DAY / 12),
    "Q": ("quarter", 365.25 * DAY / 4),
    "Y": ("year", 365.25 * DAY),
}
# The zone of times that came with several UTC offsets. A time without one is then ambiguous.
MIXED_OFFSETS = datetime.timezone(datetime.timedelta(0), "UTC (from several offsets)")


@dataclass(frozen=True)
class TimeAxis:
    """Dates or durations as a number of units since `origin`. Without an origin, t is numeric."""

    origin: Any = None
    unit: str = "unit of t"
    unit_seconds: float = 1.0

    @classmethod
    def from_dates(cls, dates: Any, unit: str) -> Self:
        """Return the axis that starts at the earliest of `dates`, which may be None."""
        name, seconds = parse_unit(unit)
        return cls() if dates is None else cls(dates.min(), name, seconds)

    def to_numbers(self, times: Any, name: str) -> Array:
        """Convert times of this axis's kind to floats."""
        dates = parse_dates(times, name, getattr(self.origin, "tz", None))
        if dates is None:
            numbers = parse_column(times, name)
            if self.origin is not None and len(numbers):
                raise ValueError(f"{name} must hold dates, since the data's times are dates")
            return numbers
        if self.origin is None:
            raise ValueError(f"{name} must hold numbers here, not dates")
        try:
            elapsed = (dates - self.origin).to_numpy()
            return np.asarray(elapsed / np.timedelta64(round(self.unit_seconds * 1e6), "us"))
        except TypeError as error:
            raise ValueError(f"{name} is not of the kind of the data's times: {error}") from None

    def to_times(self, numbers: Array) -> Any:
        """Convert an array of floats to an array or a pandas index of times."""
        if self.origin is None:
            return numbers
        microseconds = np.rint(numbers * self.unit_seconds * 1e6).astype("m8[us]")
        return self.origin + pd.TimedeltaIndex(microseconds)

    def to_list(self, numbers: Array) -> list[Any]:
        """Convert an array of floats to a list of floats, Timestamps or Timedeltas."""
        return list(self.to_times(numbers).tolist())


def parse_unit(unit: Any, name: str = "unit") -> tuple[str, float]:
    """Return the name of a unit of time and its length in seconds."""
    for code, (unit_name, seconds) in UNITS.items():
        if isinstance(unit, str) and unit in (code, unit_name, unit_name + "s"):
            return unit_name, seconds
    raise ValueError(f"{name} must be one of {', '.join(UNITS)}, not {unit!r}")


def parse_dates(values: Any, name: str, zone: Any = None) -> Any:
    """Return a pandas index of dates or of durations, or None if `values` holds neither.

    Dates without a time zone are taken to be in `zone`.
    """
    if getattr(getattr(values, "dtype", None), "tz", None):  # np.asarray would box each value
        return pd.DatetimeIndex(values).as_unit("us")
    array = convert_to_array(values, name)
    if array.dtype.kind not in "MmO":
        return None
    array = flatten_column(array, name)
    if array.dtype == object:
        array = np.array([x.strip() or None if isinstance(x, str) else x for x in array], object)
        array[pd.isna(array)] = None
    kind = pd.api.types.infer_dtype(array)
    if kind.startswith("timedelta"):
        return pd.TimedeltaIndex(array).as_unit("us")
    if kind == "period":
        array = pd.PeriodIndex(array).to_timestamp().to_numpy()
    elif kind == "empty" or not (kind.startswith("date") or all(map(_is_date_or_none, array))):
        return None
    try:
        return _convert_dates(array, zone).as_unit("us")
    except ValueError as error:
        raise ValueError(f"{name} holds a date that cannot be read: {error}") from None


def _is_date_or_none(value: Any) -> bool:
    if isinstance(value, str):
        return bool(ISO_DATE.fullmatch(value))
    return value is None or isinstance(value, datetime.date | np.datetime64)


def _convert_dates(array: Array, zone: Any) -> Any:
    try:
        return _localize(pd.DatetimeIndex(pd.to_datetime(array, format="ISO8601")), zone)
    except ValueError:  # pandas converts dates in several zones only one at a time
        dates = [_localize(pd.Timestamp(value), zone) for value in array if value is not None]
    if any(date.tz is None for date in dates):
        raise ValueError("some dates have a UTC offset and others have none")
    remaining = iter(dates)
    restored = [None if value is None else next(remaining) for value in array]
    return pd.to_datetime(restored, utc=True).tz_convert(MIXED_OFFSETS)


def _localize(dates: Any, zone: Any) -> Any:
    if dates.tz is not None or zone is None:
        return dates
    if str(zone) == str(MIXED_OFFSETS):
        raise ValueError("it needs a UTC offset, since the data's times have several")
    return dates.tz_localize(zone)
