"""The search over a vector c: multistart from scattered points, then restarts around the best.

A rugged objective, with steps or with several minima of similar depth, gets many more restarts.
"""

import numpy as np
lazy from scipy.optimize import differential_evolution

from helpers.aliases import Array
from helpers.engine.profile import Profile
from helpers.numerics.levenberg_marquardt import minimize_residuals
from helpers.numerics.refinement import find_local_minima

START_COUNTS = (4, 10)  # for each parameter; the second is for more than MAX_SMOOTH_SIZE
AXIS_POINT_COUNTS = (48, 128)  # the second is for a rugged objective
SCATTER_COUNT = 1024
MAX_SMOOTH_MINIMA = 3  # along one axis
MIN_DOMINANCE_RATIO = 2  # the second minimum over the best, unless the objective is rugged
MAX_SMOOTH_SIZE = 3  # with more parameters, the scattered points are too sparse to rely on
STEP_PROBE = 1e-5  # of each range
MAX_ITERATIONS = 300
RESTART_ITERATIONS = 20
MAX_ROUNDS = 20
MAX_IDLE_ROUNDS = 3


def polish(profile: Profile, starts: Array, max_iterations: int = MAX_ITERATIONS) -> Array:
    """Return the local minimum from each column of `starts`, best first."""
    if not any(term.is_continuous for term in profile.terms):
        return _rank(profile, starts)
    # A start needs longer to show its worth if one term has many parameters.
    cull_interval = max(3, *(term.parameter_count + 1 for term in profile.terms))
    return minimize_residuals(
        profile.compute_residuals, starts, profile.bounds, max_iterations, cull_interval
    )


def search_vector(profile: Profile, start: Array) -> Array:
    """Return the mode of one term's vector c. `start` is an earlier search's result, or empty."""
    rng = np.random.default_rng(0)
    grid = profile.terms[0].make_grid()
    size = len(grid)
    is_rugged = size > MAX_SMOOTH_SIZE
    start_count = START_COUNTS[is_rugged] * size
    starts = _rank(profile, np.hstack([grid, start.reshape(size, -1)]))[:, :start_count]
    best = polish(profile, starts)[:, :1]
    idle_count = MAX_IDLE_ROUNDS if len(start) else 0
    for _ in range(MAX_ROUNDS):
        [value] = profile.compute_objective(best)
        count = AXIS_POINT_COUNTS[is_rugged]
        minima = [_scan_axis(profile, best, grid, axis, count) for axis in range(size)]
        starts = np.hstack([x[:, : 3 if is_rugged else 1] for x in minima])
        if any(x.shape[1] > MAX_SMOOTH_MINIMA for x in minima):
            is_rugged |= bool(profile.compute_objective(starts).min() < MIN_DOMINANCE_RATIO * value)
        has_steps = _has_steps(profile, best, value)
        is_rugged |= has_steps
        if is_rugged:
            starts = np.hstack([starts, _scatter(profile, best, grid, start_count, rng)])
        trial = best
        if has_steps:
            trial = _evolve(profile, np.hstack([best, starts]), rng)
        elif starts.size:
            trial = polish(profile, starts, RESTART_ITERATIONS)[:, :1]
        idle_count += 1
        if profile.compute_objective(trial)[0] < value * (1 - 1e-6):
            best = polish(profile, trial)
            idle_count = 0
        if idle_count > MAX_IDLE_ROUNDS * is_rugged:
            break
    return best[:, 0]


def _rank(profile: Profile, points: Array) -> Array:
    return points[:, np.argsort(profile.compute_objective(points))]


def _scan_axis(profile: Profile, center: Array, grid: Array, axis: int, count: int) -> Array:
    """Return the local minima along one axis through `center`, best first, other than its own."""
    line = np.repeat(center, count, axis=1)
    line[axis] = np.quantile(grid[axis], np.linspace(0, 1, count))
    minima = find_local_minima(profile.compute_objective(line))
    return line[:, minima[np.abs(minima - np.abs(line[axis] - center[axis]).argmin()) > 1]]


def _scatter(
    profile: Profile, center: Array, grid: Array, count: int, rng: np.random.Generator
) -> Array:
    """Return the best new points, and a sample of the better ones, which is more varied.

    Some are new altogether. The rest redraw half of the entries of `center`, which can move one
    component of the model, at times to beside another, which can split a peak in two.
    """
    fresh = np.array([np.quantile(row, rng.random(SCATTER_COUNT)) for row in grid])
    copied = rng.choice(center[:, 0], fresh.shape) * rng.lognormal(0, 0.3, fresh.shape)
    is_copied = copied == np.clip(copied, *profile.bounds[..., None])
    is_copied[:, 1::2] = False
    is_redrawn = np.argsort(rng.random(fresh.shape), axis=0) < max((len(center) + 1) // 2, 2)
    perturbed = np.where(is_redrawn, np.where(is_copied, copied, fresh), center)
    ranked = _rank(profile, np.hstack([rng.permuted(fresh, axis=1), perturbed]))
    varied = rng.choice(SCATTER_COUNT // 4, count // 2, replace=False)
    return ranked[:, np.append(np.arange(count // 2), varied)]


def _has_steps(profile: Profile, center: Array, value: float) -> bool:
    """Return whether the objective fails to rise on some side of a polished `center`."""
    offsets = np.diag(STEP_PROBE * np.ptp(profile.bounds, axis=0))
    points = center + np.hstack([offsets, -offsets])
    is_inside = (points == np.clip(points, *profile.bounds[..., None])).all(axis=0)
    return bool((profile.compute_objective(points[:, is_inside]) <= value).any())


def _evolve(profile: Profile, population: Array, rng: np.random.Generator) -> Array:
    """Differential evolution (Storn and Price 1997) needs no gradient."""
    solution = differential_evolution(
        profile.compute_objective,
        profile.bounds.T,
        maxiter=100,
        tol=0.01 / profile.dof,
        rng=rng,
        polish=False,
        init=population.T,
        updating="deferred",
        vectorized=True,
    )
    return np.asarray(solution.x[:, None])
