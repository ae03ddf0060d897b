"""Adaptive refinement of a grid, until it resolves a density and the minimum of its objective.

The density is objective^(-dof/2). The objective, like an RSS, is nearly a parabola around each
local minimum even where the density is far narrower than the grid, so the bounds are on it.
"""

from collections.abc import Callable

import numpy as np

from helpers.aliases import Array
from helpers.numerics.linalg import EPSILON

LOG_DENSITY_CUTOFF = 35  # a log density this far below the maximum has negligible mass
CELL_MASS_TOLERANCE = 2e-5  # the fraction of the total mass by which one cell may be wrong
MAX_ROUNDS = 60


def refine_grid(
    compute_objective: Callable[[Array], Array],
    grid: Array,
    values: Array,
    dof: float,
    batch_size: int,
    tolerance: float,
) -> tuple[Array, Array]:
    """Return a finer grid and the objective on it, adding about `batch_size` points a round.

    The minimum is resolved to a relative `tolerance`. With dof=inf, nothing else is.
    """
    for round_index in range(MAX_ROUNDS):
        best = values.min()
        lower_bound, bend = _bound_cells(grid, values)
        width = np.diff(grid)
        must_split = lower_bound < best * (1 - tolerance)
        if round_index > 3 and must_split.sum() > 16:  # so many fine minima are rounding error
            must_split &= lower_bound <= np.partition(lower_bound, 15)[15]
        if np.isfinite(dof):
            mass = width * _compute_density(np.maximum(values[1:], values[:-1]), best, dof)
            max_mass = width * _compute_density(lower_bound, best, dof)
            relative_error = np.minimum(dof / 24 * bend / np.maximum(lower_bound, best), 1)
            must_split |= max_mass * relative_error > CELL_MASS_TOLERANCE * mass.sum()
        float_count = width / (EPSILON * np.maximum(-grid[:-1], grid[1:]))
        cells = np.flatnonzero(must_split & (float_count > 16))
        if not len(cells):
            break
        part_count = int(max(min(batch_size / len(cells), float_count[cells].min() / 2), 4))
        points = grid[cells, None] + width[cells, None] * (np.arange(1, part_count) / part_count)
        index = np.repeat(cells + 1, part_count - 1)
        grid = np.insert(grid, index, points.ravel())
        values = np.insert(values, index, compute_objective(points.ravel()))
    return grid, values


def locate_minimum(
    compute_objective: Callable[[Array], Array], grid: Array, values: Array
) -> float:
    """Return the middle of the lowest flat stretch, or the vertex of a parabola if it is lower."""
    index = int(values.argmin())
    limit = values[index] * (1 + 1e-13)
    first, last = _find_stretch(values, index, limit)
    is_flat = last - first > 1 and values[first] == values[last]
    # The parabola's outer points must rise well above rounding error.
    before, after = _find_stretch(values, index, values[index] * (1 + 1e-11)) + [-1, 1]
    if is_flat or before < 0 or after == len(grid):
        return float(grid[first] + grid[last]) / 2 if is_flat else float(grid[index])
    left, right = grid[[before, after]] - grid[index]
    left_slope, right_slope = (values[[before, after]] - values[index]) / [left, right]
    offset = (left_slope * right - right_slope * left) / (left_slope - right_slope) / 2
    vertex = grid[index : index + 1] + offset
    return float(vertex[0] if compute_objective(vertex)[0] <= limit else grid[index])


def find_local_minima(values: Array) -> Array:
    """Return the indexes of the local minima, lowest first."""
    padded = np.concatenate([[np.inf], values, [np.inf]])
    indexes = np.flatnonzero((values < padded[:-2]) & (values <= padded[2:]))
    return indexes[np.argsort(values[indexes])]


def _find_stretch(values: Array, index: int, limit: float) -> Array:
    """Return the first and last indexes of the run around `index` that is at most `limit`."""
    higher = np.flatnonzero(values > limit)
    first = higher[higher < index].max(initial=-1) + 1
    return np.array([first, higher[higher > index].min(initial=len(values)) - 1])


def _compute_density(values: Array, best: float, dof: float) -> Array:
    log_density: Array = dof / 2 * np.log(best / np.maximum(values, best))
    return np.exp(log_density.clip(min=-700)) * (log_density > -2 * LOG_DENSITY_CUTOFF)


def _bound_cells(grid: Array, values: Array) -> tuple[Array, Array]:
    """Return a lower bound on the objective in each cell, and its deviation from a line.

    A convex curve lies above the chords of the neighboring cells, extended across this one.
    """
    width = np.diff(grid)
    step = np.diff(values)
    ratio = width[1:] / width[:-1]
    from_left, from_right = np.full((2, len(width)), np.nan)
    # A much shorter chord says little about a wide cell, and its slope may be rounding error.
    from_left[1:] = values[1:-1] + step[:-1] * np.minimum(ratio, 64)
    from_right[:-1] = values[1:-1] - step[1:] * np.minimum(1 / ratio, 64)
    # A narrow minimum may be convex only next to its lowest point, so trust that side's chord.
    bound = np.where(step > 0, from_left, from_right)
    bound = np.fmin(bound, np.fmax(from_left, from_right))
    bend = np.fmin(np.abs(from_left - values[1:]), np.abs(from_right - values[:-1]))
    lower_ends: Array = np.minimum(values[1:], values[:-1])
    return np.fmin(bound, lower_ends), bend
