"""Small factorizations for many candidates at once.

A batch of matrices has shape (row, column, *batch), so each step is one vectorized operation.
Unlike LAPACK's routines, these give a linearly dependent column a row of zeros in R.
"""

import numpy as np

from helpers.aliases import Array

EPSILON = float(np.finfo(float).eps)
RANK_TOLERANCE = 1e-12  # the relative norm that rounding may leave of a dependent column


def invert_nonzero(values: Array) -> Array:
    """Return 1 / values, with 0 where values is 0."""
    return np.asarray(1 / np.where(values == 0, np.inf, values))


def get_diagonal(matrices: Array) -> Array:
    """Return the diagonals, with shape (column, *batch)."""
    index = np.arange(len(matrices))
    return matrices[index, index]


def compute_norms(columns: Array) -> Array:
    """Return norms along the last axis, also where the squares would overflow or underflow."""
    with np.errstate(over="ignore"):
        norms = np.atleast_1d(np.sqrt(np.vecdot(columns, columns)))
    is_extreme = (norms < 1e-140) | (norms > 1e140)
    if is_extreme.any():
        exact = np.hypot.reduce(np.atleast_2d(columns)[is_extreme], axis=-1)
        norms[is_extreme] = exact * (exact > 1e-280)  # subnormal entries have too few digits
    return norms


def triangularize(columns: Array, reference_norms: Array | None = None) -> Array:
    """Factor [X, y] = QR by modified Gram-Schmidt, in place, and return R.

    `columns` has shape (column, *batch, row). It ends as X's orthonormal columns and y's
    residual. A column is dependent if little is left of its norm in `reference_norms`.
    """
    if reference_norms is None:
        reference_norms = compute_norms(columns[:-1])
    triangle = np.zeros((len(columns), *columns.shape[:-1]))
    for j, column in enumerate(columns[:-1]):
        norm = compute_norms(column).reshape(column.shape[:-1])
        triangle[j, j] = norm * (norm > RANK_TOLERANCE * reference_norms[j])
        column *= invert_nonzero(triangle[j, j])[..., None]
        triangle[j, j + 1 :] = np.vecdot(columns[j + 1 :], column)
        columns[j + 1 :] -= triangle[j, j + 1 :, ..., None] * column
    triangle[-1, -1] = np.vecdot(columns[-1], columns[-1]) ** 0.5
    return triangle


def triangularize_twice(columns: Array) -> Array:
    """Like `triangularize`, with a second pass that makes Q orthogonal to rounding error."""
    first = triangularize(columns)
    first[-1, -1] = 1  # the residual is not normalized between the passes
    return np.asarray(np.einsum("ij...,jk...->ik...", triangularize(columns), first))


def factor_gram(gram: Array) -> Array:
    """Overwrite the upper triangle of `gram` with its Cholesky factor R, and zero the rest."""
    for j in range(len(gram)):
        if j:
            gram[j, j:] -= np.einsum("i...,ik...->k...", gram[:j, j], gram[:j, j:])
            gram[j, :j] = 0
        gram[j, j] = np.maximum(gram[j, j], 0) ** 0.5
        gram[j, j + 1 :] *= invert_nonzero(gram[j, j])
    return gram


def solve_triangular(triangle: Array, right: Array) -> Array:
    """Solve R b = right by back-substitution. A dependent column's coefficient is 0."""
    solution = right.copy()
    for j in reversed(range(len(solution))):
        known = np.einsum("i...,i...->...", triangle[j, j + 1 :], solution[j + 1 :])
        solution[j] = (solution[j] - known) * invert_nonzero(triangle[j, j])
    return solution


def sum_log_diagonal(triangle: Array) -> Array:
    """Return log|X'X| / 2 from the R of [X, y], without X's dependent columns."""
    diagonal = get_diagonal(triangle)[:-1]
    return np.asarray(np.log(np.where(diagonal > 0, diagonal, 1)).sum(axis=0))


def log_sum_exp(values: Array) -> Array:
    """Reduce the first axis. SciPy's logsumexp costs 0.2 ms a call, which the searches notice."""
    if len(values) == 1:
        return np.asarray(values[0])
    maximum = np.maximum(values.max(axis=0), -1e300)
    with np.errstate(divide="ignore"):
        return np.asarray(maximum + np.log(np.exp(values - maximum).sum(axis=0)))
