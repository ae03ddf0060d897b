"""Poisson regression with a log link by Newton's method, for many design matrices at once."""

import numpy as np

from helpers.aliases import Array
from helpers.numerics.linalg import solve_triangular, triangularize

MAX_ITERATIONS = 40
MIN_LOG_MEAN = -30
MAX_LOG_STEP = 3  # a larger rise would overshoot, since exp is convex
DEVIANCE_TOLERANCE = 1e-7  # of the last step's gain; the gain that remains is about its square


def fit_poisson(
    columns: Array, y: Array, start: Array, weights: Array, reduces_bias: bool = False
) -> tuple[Array, Array]:
    """Return the means (candidate, row) and the coefficients (column, candidate).

    `columns` has shape (column, candidate, row), and `start` is a guess at the means. `weights`
    multiply each row's log likelihood. The columns are first made orthonormal under both, so that
    each Hessian is well conditioned. With `reduces_bias`, the estimate is Firth's (1993).
    """
    roots = np.sqrt(start * weights)
    response = np.broadcast_to(np.log(start) + y / start - 1, (1, *columns.shape[1:]))
    weighted = np.concatenate([columns, response]) * roots
    triangle = triangularize(weighted)
    basis = (weighted[:-1] / roots).swapaxes(0, 1)
    coefficients = triangle[:-1, -1].T.copy()
    log_means = np.vecmat(coefficients, basis)
    ridge = 1e-12 * np.eye(len(columns))  # a dependent column is all zeros
    active = np.arange(len(basis))
    for _ in range(MAX_ITERATIONS):
        means = np.exp(np.clip(log_means[active], MIN_LOG_MEAN, 300))
        scaled = basis * (weights * means)[:, None]
        inverse = np.linalg.inv(scaled @ basis.mT * (1 + ridge) + ridge)
        leverage = np.einsum("mjr,mjr->mr", inverse @ basis, scaled) if reduces_bias else 0
        gradient = np.matvec(basis, weights * (y - means) + leverage / 2)
        step = np.matvec(inverse, gradient)
        change = np.vecmat(step, basis)
        headroom = np.maximum(np.log(y.mean()) - log_means[active], MAX_LOG_STEP)
        fraction = 1 / np.maximum((change / headroom).max(axis=1, keepdims=True), 1)
        coefficients[active] += fraction * step
        log_means[active] += fraction * change
        is_active = np.vecdot(step, gradient) > (1e-2 if reduces_bias else DEVIANCE_TOLERANCE)
        if not is_active.any():
            break
        if not is_active.all():
            active = active[is_active]
            basis = basis[is_active]
    b = solve_triangular(triangle[:-1, :-1], coefficients.T)
    return np.exp(np.clip(log_means, MIN_LOG_MEAN, 300)), b


def scale_to_deviance(log_means: Array, changes: Array) -> Array:
    """Return the factor on each row of `changes` that undoes the normal approximation's error.

    Scaled by it, the changes in `log_means` raise the deviance by as much as its quadratic
    approximation says that they do unscaled. So no draw has a mean that the counts rule out.
    """
    means = np.exp(log_means)
    target = np.vecdot(means, changes**2)
    headroom = np.log1p(2 * means + target[:, None]) - log_means  # past it, one row is too much
    limits = 1 / np.maximum((changes / headroom).max(axis=1), 0.1)
    factors = np.minimum(limits, 1)
    for _ in range(MAX_ITERATIONS):  # Newton's method on the logarithms of the factor and the rise
        steps = factors[:, None] * changes
        gains = np.exp(log_means + steps) - means
        rises = 2 * (gains - means * steps).sum(axis=1).clip(min=1e-12)
        # The cubic term is negligible for small steps, and the rise is then rounding error.
        ratios = np.where(np.abs(changes).max(axis=1) < 0.01, 1, target / rises)
        previous = factors
        factors = np.minimum(factors * ratios ** (rises / 2 / np.vecdot(gains, steps)), limits)
        if np.allclose(factors, previous, rtol=0.01, atol=0):
            break
    return np.asarray(factors)


def compute_deviance_residuals(y: Array, means: Array) -> Array:
    squares: Array = 2 * (y * np.log(y.clip(min=1) / means) - y + means)
    return np.copysign(squares.clip(min=0) ** 0.5, y - means)
