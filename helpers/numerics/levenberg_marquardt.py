"""Bounded Levenberg-Marquardt (Marquardt 1963) from several starts at once.

SciPy's `least_squares` takes one start and one point per call. Here a single call of the residual
function serves every start and every finite difference.
"""

from collections.abc import Callable

import numpy as np

from helpers.aliases import Array

type ResidualFunction = Callable[[Array], Array]  # (parameter, candidate) -> (candidate, row)


class Linearization:
    """The sum of squares, J'J and J'r at points `x` of shape (start, parameter)."""

    def __init__(self, function: ResidualFunction, x: Array, step: Array, bounds: Array) -> None:
        size = x.shape[1]
        offsets = np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])
        points = np.clip(x[:, None] + offsets * step[:, None], *bounds)
        residuals = function(points.reshape(-1, size).T).reshape(*points.shape[:2], -1)
        squares = np.nan_to_num(np.vecdot(residuals, residuals), nan=np.inf, posinf=np.inf)
        change = np.nan_to_num(residuals[:, 1 : size + 1] - residuals[:, size + 1 :])
        distance = np.diagonal(points[:, 1 : size + 1] - points[:, size + 1 :], axis1=1, axis2=2)
        jacobian = change / np.maximum(distance, 1e-300)[..., None]
        self.value = squares[:, 0]
        self.change = np.sqrt(np.vecdot(change, change))
        self.hessian = jacobian @ jacobian.mT
        self.gradient = np.matvec(jacobian, np.nan_to_num(residuals[:, 0]))
        # At a corner the objective rises to first order on both sides, so J'r is no guide.
        with np.errstate(invalid="ignore"):
            rise = np.minimum(squares[:, 1 : size + 1], squares[:, size + 1 :]) - squares[:, :1]
        is_blocked = np.where(self.gradient > 0, x <= bounds[0], x >= bounds[1])
        self.is_free = ~is_blocked & ~(rise > 100 * self.change**2 + 1e-13 * squares[:, :1])

    def solve_step(self, damping: Array) -> Array:
        diagonal = np.diagonal(self.hessian, axis1=1, axis2=2)
        scale = self.is_free / np.sqrt(np.where(diagonal > 0, diagonal, np.inf))
        matrix = self.hessian * scale[:, None] * scale[..., None]
        matrix += damping[:, None, None] * np.eye(scale.shape[1])
        return np.asarray(
            -scale * np.linalg.solve(matrix, (scale * self.gradient)[..., None])[..., 0]
        )

    def update(self, rows: Array, other: Linearization, other_rows: Array) -> None:
        for name, values in vars(self).items():
            values[rows] = vars(other)[name][other_rows]


def minimize_residuals(
    function: ResidualFunction,
    starts: Array,
    bounds: Array,
    max_iterations: int,
    cull_interval: int,
) -> Array:
    """Return the local minima from `starts` (parameter, start), best first.

    Every `cull_interval` iterations, the worse half of the starts is dropped.
    The residuals should be relative to the data, since that sets their rounding error.
    """
    x = starts.T.copy()
    step, state = linearize_residuals(function, x, bounds)
    damping = np.full(len(x), 1e-4)
    active = np.flatnonzero(np.isfinite(state.value))
    for iteration in range(1, max_iterations + 1):
        move = state.solve_step(damping)
        predicted_gain = -np.vecdot(move, state.gradient)
        active = active[(predicted_gain > 1e-14 * state.value)[active] & (damping[active] < 1e6)]
        if iteration % cull_interval == 0:
            keep_count = max(len(x) >> (iteration // cull_interval), 2)
            active = np.intersect1d(active, np.argsort(state.value)[:keep_count])
        if not len(active):
            break
        trial_x = np.clip(x + move, *bounds)[active]
        trial_step = _adapt_step(step, state.change, bounds)[active]
        trial = Linearization(function, trial_x, trial_step, bounds)
        is_better = trial.value < state.value[active]
        x[active[is_better]] = trial_x[is_better]
        step[active[is_better]] = trial_step[is_better]
        state.update(active[is_better], trial, is_better)
        damping[active] = np.maximum(damping[active] * np.where(is_better, 0.1, 30), 1e-14)
    return x[np.argsort(state.value)].T


def linearize_residuals(
    function: ResidualFunction, x: Array, bounds: Array
) -> tuple[Array, Linearization]:
    """Return finite-difference steps for points `x` (start, parameter), and the linearization."""
    step = np.minimum(1e-7 * (bounds[1] - bounds[0]), np.where(x == 0, np.inf, 1e-4 * np.abs(x)))
    step = np.maximum(step, 4 * np.spacing(np.abs(x)))
    return step, Linearization(function, x, step, bounds)


def _adapt_step(step: Array, change: Array, bounds: Array) -> Array:
    """Rescale each step so that it changes the residuals by a millionth."""
    factor = np.clip(1e-6 / np.maximum(change, 1e-12), 1e-3, 1e3)
    return np.asarray(np.minimum(step * factor, 1e-5 * (bounds[1] - bounds[0])))
