"""Validate a log density that a caller has tabulated on a grid of c."""

from typing import Any

import numpy as np

from helpers.aliases import Array
from helpers.inputs.parsing import parse_numbers
from helpers.inputs.time_axis import TimeAxis, parse_dates


def parse_log_density(grid: Any, logp: Any) -> tuple[Array, Array, TimeAxis]:
    """Return the sorted grid as floats, the log density on it, and the grid's axis."""
    axis = TimeAxis.from_dates(parse_dates(grid, "grid"), "D")
    grid = axis.to_numbers(grid, "grid")
    logp = parse_numbers(logp, "logp", allowed_infinity=-np.inf)
    if grid.shape != logp.shape:
        raise ValueError(f"grid and logp differ in length or shape: {grid.shape} and {logp.shape}")
    for name, values in (("grid", grid), ("logp", logp)):
        if np.isnan(values).any():
            raise ValueError(f"{name} is NaN at position {np.isnan(values).argmax()}")
    grid, order = np.unique(grid, return_index=True)
    logp = logp[order]
    is_finite = np.isfinite(logp)
    if not (is_finite[1:] & is_finite[:-1]).any():
        raise ValueError("grid needs two neighbouring values of c at which logp is not -inf")
    if _looks_like_probabilities(grid, logp):
        raise ValueError(
            "logp holds probabilities, but it takes their logarithm. Pass np.log(probabilities)."
        )
    return grid, logp, axis


def _looks_like_probabilities(grid: Array, values: Array) -> bool:
    """Detect values that are scaled to a sum, an integral or a maximum of 1."""
    if values.min() < 0:
        return False
    has_tail = len(values) > 3 and values.min() < 0.2 * values.max()
    has_unit_integral = abs(float(np.trapezoid(values, grid)) - 1) < 0.02
    return bool(
        abs(values.sum() - 1) < 1e-6 or (has_tail and (has_unit_integral or values.max() == 1))
    )
