"""The exact best pair of hinges, by Hudson's (1966) enumeration.

A hinge between two neighboring knots is a blend of the hinges at them. So regress on both: if
their coefficients have one sign, their ratio locates the hinge. Each hinge of the best pair is
either at a knot or located in that way.
"""

import numpy as np

from helpers.aliases import Array
from helpers.numerics.batching import map_batches
from helpers.numerics.linalg import factor_gram, get_diagonal, solve_triangular


def find_best_pair(columns: Array) -> Array:
    """Return fractional knot indexes, from the residualized hinge at each knot and then y."""
    gram = columns @ columns.T
    knot_count = len(columns) - 1

    def solve(first: Array, second: Array, sizes: tuple[int, int]) -> Array:
        return map_batches(
            lambda *knots: _regress(gram, np.array(knots), sizes), 4096, first, second
        )

    first, second = np.triu_indices(knot_count, 1)
    results = [solve(first, second, (1, 1))]
    # A pair of cells whose unconstrained fit is worse than the best pair of knots cannot win.
    first, second = np.triu_indices(knot_count - 1, 1)
    results.append(solve(first, second, (2, 2)))
    is_open = (results[-1][1] < results[0][0].min()) | (second == first + 1)
    for shift in (0, 1):
        results.append(solve(first[is_open] + shift, second[is_open], (1, 2)))
        results.append(solve(first[is_open], second[is_open] + shift, (2, 1)))
    rss, _, *positions = np.hstack(results)
    return np.array(positions)[:, rss.argmin()]


def _regress(gram: Array, knots: Array, sizes: tuple[int, int]) -> Array:
    """Regress y on `sizes[i]` consecutive hinges from each `knots[i]`.

    Return rows of the RSS (inf if infeasible), the unconstrained RSS, and both positions.
    """
    index = [
        knot + offset for knot, size in zip(knots, sizes, strict=True) for offset in range(size)
    ]
    rows = np.array([*index, np.full(knots.shape[1], len(gram) - 1)])
    triangle = factor_gram(gram.take(rows[:, None] * len(gram) + rows))
    is_feasible = (get_diagonal(triangle)[:-1] ** 2 > 1e-13 * gram.diagonal()[rows[:-1]]).all(
        axis=0
    )
    unconstrained = np.where(is_feasible, triangle[-1, -1] ** 2, 0)
    coefficients = solve_triangular(triangle[:-1, :-1], triangle[:-1, -1])
    positions = knots.astype(float)
    for position, blend in zip(positions, np.split(coefficients, sizes[:1]), strict=True):
        if len(blend) == 2:
            is_feasible &= blend[0] * blend[1] > 0
            position += blend[1] / np.where(is_feasible, blend.sum(axis=0), np.inf)
    return np.array([np.where(is_feasible, unconstrained, np.inf), unconstrained, *positions])
