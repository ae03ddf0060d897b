"""Slow, obvious versions of what `helpers` computes, which share no code with it."""

from itertools import combinations

import numpy as np
from scipy.optimize import least_squares, minimize_scalar
from scipy.signal import lfilter
from scipy.special import logsumexp

from helpers import change_of_slope, exponential, sinusoid

MODELS = [change_of_slope, exponential, sinusoid]


def make_ar1_noise(rng, n, rho=0.0):
    """Stationary noise with a standard deviation of 1."""
    shocks = rng.normal(size=n)
    shocks[1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], shocks)


def make_times(rng, n, spacing):
    if spacing == "regular":
        return np.arange(1.0, n + 1)
    if spacing == "gapped":
        return np.sort(rng.choice(3 * n // 2, n, replace=False)) + 1.0
    if spacing == "tied":
        return np.sort(rng.integers(1, n // 2 + 1, n)) * 2.0
    return np.sort(rng.uniform(1, n, n))


def make_design(model, t, c):
    """X at one or several values of c. Growth is counted from the end, so that none overflows."""
    if model is exponential:
        columns = [np.exp(-rate * (t - (t.min() if rate > 0 else t.max()))) for rate in np.ravel(c)]
        return np.column_stack([np.ones(len(t)), *columns])
    fixed = 2 if model is change_of_slope else 1
    first, *others = (model(t, value) for value in np.ravel(c))
    return np.hstack([first, *(X[:, fixed:] for X in others)])


def solve_rss(X, y):
    X = X / np.maximum(np.abs(X).max(axis=0), 1e-3)
    return float(np.sum((y - X @ np.linalg.lstsq(X, y, rcond=1e-11)[0]) ** 2))


def compute_rss(model, t, y, c):
    return solve_rss(make_design(model, t, c), y)


def make_default_grid(model, t, size):
    """An even grid over the documented range of c, in the coordinate where the prior is flat."""
    u, span = np.unique(t), np.ptp(t)
    if model is change_of_slope:
        return np.linspace(u[1], u[-2], size)
    if model is sinusoid:
        return np.linspace(0.5 / span, 0.5 / np.median(np.diff(u)), size)
    ends = np.arcsinh([-10 * span / (u[-1] - u[-2]), 10 * span / (u[1] - u[0])])
    return np.sinh(np.linspace(*ends, size)) / span


def search_rss(model, t, y, grid):
    """Brute force: polish each of the lowest local minima on a fine grid."""
    values = np.array([compute_rss(model, t, y, c) for c in grid])
    padded = np.r_[np.inf, values, np.inf]
    minima = np.flatnonzero((values <= padded[:-2]) & (values <= padded[2:]))
    polished = [
        minimize_scalar(
            lambda c: compute_rss(model, t, y, c),
            bounds=(grid[max(i - 1, 0)], grid[min(i + 1, len(grid) - 1)]),
            options={"xatol": 1e-12},
        ).fun
        for i in minima[np.argsort(values[minima])[:5]]
    ]
    return min(values.min(), *polished)


def enumerate_changes(t, y, changes):
    """Exact enumeration (Hudson, 1966). A change is on a time, or else within a gap, at the point
    where lines fitted freely on its two sides cross."""
    u = np.unique(t)[1:-1]
    cells = [(a, a) for a in u] + list(zip(u[:-1], u[1:], strict=True))
    best = np.inf
    for chosen in combinations(cells, changes):
        columns = [np.maximum(t - c, 0) for a, b in chosen for c in sorted({a, b})]
        X = np.column_stack([np.ones(len(t)), t, *columns])
        b = np.linalg.lstsq(X, y, rcond=1e-11)[0]
        if (value := np.sum((y - X @ b) ** 2)) < best:
            slopes = iter(b[2:])
            if all([next(slopes) * (next(slopes) if a < z else 0) >= 0 for a, z in chosen]):
                best = value
    return best


def whiten_ar1(rows, correlations):
    """Whiten rows, given the correlation of each with the one before it."""
    rows = np.reshape(rows, (len(rows), -1))
    correlations = correlations[:, None]
    return np.vstack(
        [rows[:1], (rows[1:] - correlations * rows[:-1]) / np.sqrt(1 - correlations**2)]
    )


def list_ar1_correlations(t):
    """Return the neighbors' correlations at 160 points that are even in the documented prior."""
    gaps = np.diff(t)
    midpoints = (np.arange(160)[:, None] + 0.5) / 160
    if np.allclose(gaps, np.rint(gaps)):
        return np.sin(np.arcsin(1 - 1 / len(t)) * (2 * midpoints - 1)) ** np.rint(gaps)
    shortest = gaps.min() / 5
    return np.exp(-gaps / (shortest * (np.ptp(t) / shortest) ** midpoints))


def compute_log_posterior(model, t, y, c, errors="iid"):
    """Return `fit`'s log posterior at c, up to a constant."""
    X = make_design(model, t, c)
    n, p = X.shape
    if errors == "iid":
        return -(n - p) / 2 * np.log(solve_rss(X, y))
    columns = np.column_stack([np.linalg.qr(X)[0], y])
    logs = []
    for correlations in list_ar1_correlations(t):
        diagonal = np.log(np.abs(np.linalg.qr(whiten_ar1(columns, correlations), "r").diagonal()))
        log_determinant = -np.log(1 - correlations**2).sum() / 2
        logs.append(log_determinant - diagonal[:-1].sum() - (n - p) * diagonal[-1])
    return logsumexp(logs)


def compute_cdf(ends, grid, logp):
    """The probability below each end, on a grid that is even in the prior's coordinate."""
    density = np.exp(np.asarray(logp) - np.max(logp))
    below = np.r_[0, np.cumsum(density[1:] + density[:-1])]
    return np.interp(ends, grid, below / below[-1])


def make_random_series(model, rng, n, spacing, term_count=1):
    """Return t and y with terms anywhere in the range, from a fifth to five times the noise."""
    t = make_times(rng, n, spacing)
    ranges = {change_of_slope: (n / 10, n * 0.9), exponential: (-8 / n, 20 / n)}
    values = rng.uniform(*ranges.get(model, (1 / n, 0.25)), term_count)
    columns = np.array([model(t, c)[:, 2 if model is change_of_slope else 1] for c in values])
    sizes = rng.choice([-1, 1], term_count) * 5 ** rng.uniform(-1, 1, term_count)
    return t, sizes / columns.std(axis=1) @ columns + rng.normal(size=n)


def search_from_many_starts(model, t, y, term_count, rng, start_count):
    """Return the least RSS that SciPy finds in the default range, solving for b at each c."""
    grid = make_default_grid(model, t, 1000)

    def compute_residuals(c):
        X = make_design(model, t, c)
        return y - X @ np.linalg.lstsq(X, y, rcond=1e-11)[0]

    starts = rng.choice(grid, (start_count, term_count))
    optima = [least_squares(compute_residuals, start, bounds=grid[[0, -1]]).x for start in starts]
    return min(compute_rss(model, t, y, c) for c in optima)
