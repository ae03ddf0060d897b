"""Numbers, dates and tables as text."""

from typing import Any

import numpy as np

from helpers.aliases import Array
from helpers.inputs.time_axis import DAY, TimeAxis

LINE_WIDTH = 78


def format_table(rows: list[list[str]]) -> list[str]:
    """Return ruled lines with names on the left and columns on the right, under a heading."""
    width = max(12, *(len(cell) + 2 for row in rows for cell in row[1:]))
    name_width = max(LINE_WIDTH - width * (len(rows[0]) - 1), *(len(row[0]) for row in rows))
    lines = [
        (name.ljust(name_width) + "".join(x.rjust(width) for x in cells)).rstrip()
        for name, *cells in rows
    ]
    return ["=" * LINE_WIDTH, lines[0], "-" * LINE_WIDTH, *lines[1:]]


def format_estimate(values: Array, axis: TimeAxis) -> list[str]:
    """Format an estimate and its interval, to three digits of the interval's width."""
    width = np.ptp(values)
    magnitude = np.abs(values).max()
    if axis.origin is not None:
        times = axis.to_list(values)
        seconds = width * axis.unit_seconds
        if seconds > 2 * DAY and hasattr(times[0], "date"):
            return [str(time.date()) for time in times]
        resolution = "min" if seconds > 3600 else "s" if seconds > 10 or not seconds else "us"
        return [str(_round_time(time, resolution)).removesuffix(" 00:00:00") for time in times]
    if not 0 < magnitude < np.inf or width < 1e-11 * magnitude:
        return [f"{value:z.{10 if width else 7}g}" for value in values]
    decimals = 2 - int(np.floor(np.log10(min(width, abs(values[0]) or width))))
    if 1e-4 < magnitude < 1e12 and decimals < 12:
        return [f"{value:z.{max(decimals, 0)}f}" for value in values]
    return [f"{value:z.{2 + max(int(np.log10(magnitude / width)), 0)}e}" for value in values]


def _round_time(time: Any, resolution: str) -> Any:
    """Round in UTC, since a local time is ambiguous where the clocks go back."""
    zone = getattr(time, "tz", None)
    return (
        time.tz_convert("UTC").round(resolution).tz_convert(zone)
        if zone
        else time.round(resolution)
    )


def format_value(value: float, axis: TimeAxis) -> str:
    return format_estimate(np.array([value]), axis)[0]


def format_probability(probability: float) -> str:
    return "< 0.0001" if probability < 1e-4 else f"{probability:#.2g}"
