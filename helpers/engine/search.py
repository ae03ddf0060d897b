"""The global search over one term's c: a scan, then refinement of each minimum that matters."""

from typing import NamedTuple

import numpy as np

from helpers.aliases import Array
from helpers.engine.profile import Profile
from helpers.engine.vector_search import search_vector
from helpers.numerics.density import GridDensity
from helpers.numerics.refinement import locate_minimum, refine_grid

OBJECTIVE_TOLERANCE = 1e-10  # relative
SMOOTH_TOLERANCE = 1e-8  # a parabola then supplies the remaining digits


class TermPosterior(NamedTuple):
    c: Array
    density: GridDensity
    profile: Profile  # which may cover only the range that holds the density


def search_posterior(profile: Profile, hints: Array) -> TermPosterior:
    """Return the mode of a scalar c, and its density. `hints` are added to the scan."""
    profile = profile.narrow()
    [term] = profile.terms
    optimum = profile.find_optimum()
    hints = np.clip(hints if optimum is None else np.append(optimum, hints), *term.bounds)
    tolerance = SMOOTH_TOLERANCE if term.is_smooth and profile.fast_path else OBJECTIVE_TOLERANCE
    grid, values = _tabulate(profile, hints, profile.dof, tolerance)
    density = GridDensity(grid, -profile.dof / 2 * np.log(values / values.min()))
    # A closed form has more digits than a search, unless its sums have cancelled.
    if optimum is not None and np.interp(optimum, grid, values) <= values.min() * (1 + 1e-12):
        return TermPosterior(optimum, density, profile)
    return TermPosterior(_locate_mode(profile, grid, values), density, profile)


def search_term(profile: Profile, start: Array, tolerance: float = OBJECTIVE_TOLERANCE) -> Array:
    """Return the mode of one term's c, scalar or vector. `start` is a candidate, or empty."""
    [term] = profile.terms
    if term.parameter_count > 1:
        return search_vector(profile, start)
    optimum = profile.find_optimum()
    if optimum is not None:
        return optimum
    return _locate_mode(profile, *_tabulate(profile, start, np.inf, tolerance))


def scan_term(profile: Profile, hints: Array) -> tuple[Array, Array]:
    """Return a sorted grid for a scalar c, and the objective on it."""
    [term] = profile.terms
    grid = term.make_grid()[0]
    if not term.is_continuous:  # its grid has both ends of every step
        return grid, profile.compute_objective(grid[None, ::2]).repeat(2)
    grid = np.union1d(grid, hints) if len(hints) else grid
    values = profile.compute_objective(grid[None])
    points = term.extend_grid(grid, values)
    while len(points):
        grid, order = np.unique(np.append(grid, points), return_index=True)
        values = np.append(values, profile.compute_objective(points[None]))[order]
        points = term.extend_grid(grid, values)
    return grid, values


def _tabulate(profile: Profile, hints: Array, dof: float, tolerance: float) -> tuple[Array, Array]:
    """Scan, then resolve the minimum to `tolerance` and, unless `dof` is inf, the density."""
    grid, values = scan_term(profile, hints)
    if not profile.terms[0].is_continuous:
        return grid, values
    cost = profile.whitener.node_count * (1 if profile.fast_path else len(profile.y) // 20)
    batch_size = int(np.clip(1000 // max(cost, 1), 16, 96))
    return refine_grid(
        lambda c: profile.compute_objective(c[None]), grid, values, dof, batch_size, tolerance
    )


def _locate_mode(profile: Profile, grid: Array, values: Array) -> Array:
    mode = locate_minimum(lambda c: profile.compute_objective(c[None]), grid, values)
    return profile.terms[0].normalize(np.array([mode]))
