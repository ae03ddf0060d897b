"""Choose the lags of an autoregression from partial autocorrelations, by Burg's (1968) method."""

from collections.abc import Collection

import numpy as np

from helpers.aliases import Array
from helpers.noise.spacing import Spacing

# Penalties are on the scale of twice the log likelihood.
NEXT_LAG_PENALTY = 4.0
ADJACENT_LAG_PENALTY = 5.0  # a seasonal lag times AR(1) has partial correlations beside it
SEASONAL_LAG_PENALTY = 7.0
OTHER_LAG_PENALTY = 12.0
SEASONAL_LAGS = (4, 7, 12, 24, 52)
MAX_LAG = 60
MAX_LAG_COUNT = 8
MAX_PATTERN_ELEMENTS = 400_000  # in the windows' correlation matrices, which gaps multiply


def select_lags(
    residuals: Array, spacing: Spacing, margin: float
) -> tuple[dict[int, float], float]:
    """Return the partial autocorrelation at each chosen lag, and the penalty for those past 1.

    A lag's likelihood ratio must exceed its penalty by `margin`.
    """
    gaps = np.minimum(np.diff(spacing.positions), MAX_LAG + 1).astype(int)
    lags = np.arange(1, min(MAX_LAG, len(residuals) // 4) + 1)
    pattern_counts = np.minimum(lags * (1 + np.count_nonzero(gaps != 1)), len(residuals))
    max_lag = int(lags[(pattern_counts * lags**2 <= MAX_PATTERN_ELEMENTS) | (lags <= 13)].max())
    slots = np.append(0, np.cumsum(gaps))
    with np.errstate(invalid="ignore"):
        series = np.bincount(slots, residuals) / np.bincount(slots)  # NaN where a time is missing
    partials, penalty = _run_burg(series, max_lag, margin, ())
    if max(partials, default=0) > len(partials):
        return _run_burg(series, max_lag, margin, partials)
    return partials, penalty


def _run_burg(
    series: Array, max_lag: int, margin: float, known: Collection[int]
) -> tuple[dict[int, float], float]:
    """Keep each lag whose likelihood ratio exceeds its penalty, and filter it out of the errors."""
    forward = backward = series
    partials: dict[int, float] = {}
    total_penalty = 0.0
    for lag in range(1, max_lag + 1):
        forward = forward[1:]
        backward = backward[:-1]
        is_valid = ~np.isnan(forward + backward)
        ahead = forward[is_valid]
        behind = backward[is_valid]
        partial = 2 * (ahead @ behind) / max(ahead @ ahead + behind @ behind, 1e-300)
        partial = min(max(partial, -0.9999), 0.9999)
        penalty = SEASONAL_LAG_PENALTY if lag in SEASONAL_LAGS else OTHER_LAG_PENALTY
        if lag <= 2:
            penalty = SEASONAL_LAG_PENALTY
        if len(partials) == lag - 1 and (not known or abs(partials.get(1, 0)) > 0.3):
            penalty = NEXT_LAG_PENALTY
        elif abs(partials.get(1, 0)) > 0.3 and (lag - 1 in partials or lag + 1 in known):
            penalty = ADJACENT_LAG_PENALTY
        if len(ahead) > 10 and -len(ahead) * np.log1p(-(partial**2)) > penalty + margin:
            partials[lag] = partial
            total_penalty += penalty
            forward, backward = forward - partial * backward, backward - partial * forward
        if len(partials) == MAX_LAG_COUNT:
            break
    return partials, total_penalty - NEXT_LAG_PENALTY
