"""The lectures' formulas: RSS(c), the posterior of c, its interval, and samples from it.

Each function fixes c, regresses y on the design matrix X(c) = model(t, c), and reads off what
lectures 2 and 4 derive. `solve_least_squares` is that regression, for a whole grid of c at once.
"""

from typing import Any

import numpy as np
lazy import pandas as pd

from helpers.aliases import ModelFunction, Seed
from helpers.inputs.grids import parse_log_density
from helpers.inputs.parsing import parse_choice, parse_probability, parse_rng, parse_sample_size
from helpers.least_squares import resolve_grid, solve_least_squares
from helpers.numerics.density import INTERVAL_METHODS, GridDensity


def rss(model: ModelFunction, t: Any, y: Any, c: Any) -> Any:
    """Return RSS(c) = min over b of |y - X(c) b|^2 (lecture 2).

    Parameters
    ----------
    model : callable
        A function of t and c that returns the design matrix X(c).
    t, y : array_like of shape (n,)
        The times and the values.
    c : float or array_like of shape (m,)
        One value of c, or a grid.

    Returns
    -------
    float or ndarray of shape (m,)
        Where X(c) loses rank, the RSS of the smaller model.

    Examples
    --------
    >>> from helpers import change_of_slope
    >>> t, y = [0, 1, 2, 3, 4], [0, 0, 0, 1, 2]
    >>> rss(change_of_slope, t, y, [1, 2, 3]).round(3)
    array([0.3, 0. , 0.3])

    The same at c = 1, one step at a time:

    >>> X = change_of_slope(t, 1)
    >>> b = np.linalg.solve(X.T @ X, X.T @ y)
    >>> print(np.sum((y - X @ b) ** 2).round(3))
    0.3
    """
    solution = solve_least_squares(model, t, y, c)  # b = (X'X)^-1 X'y
    return solution.rss  # |y - X b|^2


def logpost(model: ModelFunction, t: Any, y: Any, c: Any) -> Any:
    """Return the log posterior of c, for flat priors on b, log sigma and c (lecture 4).

    Parameters
    ----------
    model, t, y, c
        As for `rss`.

    Returns
    -------
    float or ndarray of shape (m,)
        -(n - p)/2 log RSS(c) - 1/2 log |X'X|, or -inf where X(c) loses rank.

    Examples
    --------
    >>> from helpers import change_of_slope
    >>> logpost(change_of_slope, [0, 1, 2, 3, 4], [0, 0, 0, 1, 2], [0, 1, 3]).round(3)
    array([  -inf, -0.294, -0.294])
    """
    solution = solve_least_squares(model, t, y, c)
    n = solution.n
    p = solution.p
    logp = -(n - p) / 2 * np.log(solution.rss) - solution.log_determinant / 2
    return np.nan_to_num(logp, nan=-np.inf, posinf=-np.inf, neginf=-np.inf)  # where |X'X| = 0


def credible_interval(
    grid: Any, logp: Any, level: float = 0.95, method: str = "equal-tailed"
) -> tuple[Any, Any]:
    """Return (low, high) such that P(low < c < high) = level (lecture 4).

    Parameters
    ----------
    grid : array_like of shape (m,)
        Values of c. They need not be evenly spaced.
    logp : array_like of shape (m,)
        The log posterior density at each, up to a constant.
    level : float, default 0.95
        The probability inside the interval.
    method : {"equal-tailed", "around-mode", "highest-density"}
        Leave (1 - level)/2 on each side; take the smallest window of grid points that is centered
        on the mode; or span the values of c whose density is highest, as `fit` does.

    Returns
    -------
    tuple of two floats, or of two dates if `grid` holds dates

    Examples
    --------
    >>> grid = np.linspace(-5, 5, 1001)
    >>> np.round(credible_interval(grid, -(grid**2) / 2), 2)
    array([-1.96,  1.96])
    """
    level = parse_probability(level)
    method = parse_choice(method, "method", (*INTERVAL_METHODS, "around-mode"))
    grid, logp, axis = parse_log_density(grid, logp)

    posterior = GridDensity(grid, logp)  # exp(logp), divided by its integral
    if method == "equal-tailed":
        ends = posterior.compute_quantiles(np.array([(1 - level) / 2, (1 + level) / 2]))
    elif method == "around-mode":
        ends = posterior.find_window_around_mode(level)
    else:
        ends = posterior.find_highest_density_interval(level)
    low, high = axis.to_list(ends)
    return low, high


def sample_posterior(
    model: ModelFunction, t: Any, y: Any, grid: Any, size: int = 4000, rng: Seed = None
) -> pd.DataFrame:
    """Return samples from the joint posterior of c, b and sigma (lecture 4).

    Parameters
    ----------
    model, t, y
        As for `rss`.
    grid : array_like of shape (m,)
        Values of c that cover its posterior.
    size : int, default 4000
        The number of samples.
    rng : int or numpy.random.Generator, optional
        The source of randomness.

    Returns
    -------
    DataFrame
        A row for each sample, with the columns c, b0, b1, ... and sigma.

    Examples
    --------
    >>> from helpers import exponential
    >>> t, y = [0, 1, 2, 3, 4, 5], [9.0, 5.01, 2.99, 2.0, 1.5, 1.25]
    >>> samples = sample_posterior(exponential, t, y, np.linspace(0.6, 0.8, 200), rng=42)
    >>> samples.median().round(1).to_dict()
    {'c': 0.7, 'b0': 1.0, 'b1': 8.0, 'sigma': 0.0}
    """
    size = parse_sample_size(size)
    rng = parse_rng(rng)
    grid = resolve_grid(model, t, y, grid)  # a level shift's posterior jumps at each time
    grid, logp, axis = parse_log_density(grid, logpost(model, t, y, grid))

    # Step 1: c, from its posterior.
    c = axis.to_times(GridDensity(grid, logp).compute_quantiles(rng.random(size)))
    solution = solve_least_squares(model, t, y, c)

    # Step 2: given c, RSS(c) / sigma^2 is chi-square with n - p degrees of freedom.
    sigma = np.sqrt(solution.rss / rng.chisquare(solution.n - solution.p, size))

    # Step 3: given both, b is normal around least squares, with covariance sigma^2 (X'X)^-1.
    normals = rng.standard_normal((size, solution.p))
    b = solution.b + sigma[:, None] * np.matvec(solution.covariance_root, normals)

    coefficients = {f"b{j}": b[:, j] for j in range(solution.p)}
    return pd.DataFrame({"c": c, **coefficients, "sigma": sigma})
