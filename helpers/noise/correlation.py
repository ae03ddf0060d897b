"""Choose a correlation model by penalized restricted likelihood."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtr, ndtri

from helpers.aliases import Array
from helpers.noise.arma import Arma
from helpers.noise.autoregressive import Autoregressive
from helpers.noise.base import NoiseModel
from helpers.noise.continuous import DampedOscillator, OrnsteinUhlenbeck
from helpers.noise.lags import NEXT_LAG_PENALTY, select_lags
from helpers.noise.nugget import WithNugget
from helpers.noise.reml import RemlFit, fit_reml
from helpers.noise.spacing import Spacing

# Penalties are on the scale of twice the log likelihood.
NEGATIVE_RHO_PENALTY = 6.6  # ignoring it only makes most intervals too wide
MIXED_PENALTY = 2.0  # for white noise beside AR(1)
MOVING_AVERAGE_PENALTY = 4.0
WEAK_CORRELATIONS = (0.25, 0.5)
MIN_ROWS_FOR_HIGHER_ORDER = 30
MAX_SELECTION_ROWS = 2000


class Criterion(NamedTuple):
    is_first_order: bool = False  # whether nothing past AR(1) is considered
    margin: float = 0  # a further penalty for each parameter
    informative_share: float = 1  # of the rows; the likelihood counts the others too


def make_first_order_model(spacing: Spacing) -> NoiseModel:
    """Return AR(1) for these times."""
    model = Autoregressive(spacing) if spacing.is_lattice else OrnsteinUhlenbeck(spacing)
    return _allow_ties(model, spacing)


def make_mixed_model(spacing: Spacing) -> NoiseModel:
    """Return AR(1) plus white noise, or ARMA(1, 1) where the times allow it."""
    if spacing.has_ties:
        return make_first_order_model(spacing)
    return Arma(spacing) if spacing.is_lattice else WithNugget(OrnsteinUhlenbeck(spacing), spacing)


def select_correlation(
    spacing: Spacing, columns: Array, criterion: Criterion
) -> tuple[RemlFit, str]:
    """Return the best model for [X, y], and the reason."""
    if len(spacing.t) > MAX_SELECTION_ROWS:
        columns = columns[-1:]  # with this many rows, fitting X barely biases theta
    independent = fit_reml(NoiseModel(), spacing, columns)
    first = fit_reml(make_first_order_model(spacing), spacing, columns)
    level = _get_test_level(len(spacing.t))
    penalty = ndtri(level) ** 2 + (len(first.theta) - 1) * MIXED_PENALTY
    is_negative = _get_lag_one(first) < 0
    candidates = [(independent, 0.0), (first, NEGATIVE_RHO_PENALTY if is_negative else penalty)]
    if len(spacing.t) >= MIN_ROWS_FOR_HIGHER_ORDER and not criterion.is_first_order:
        larger = _fit_larger_models(first, independent.innovations, spacing, columns, criterion)
        candidates += [(fit, candidates[1][1] + extra) for fit, extra in larger]
    weight = 2 * criterion.informative_share
    scores = [
        weight * fit.log_likelihood - penalty - criterion.margin * len(fit.theta)
        for fit, penalty in candidates
    ]
    best = candidates[np.argmax(scores)][0]

    residuals = independent.innovations
    lag_one = residuals[1:] @ residuals[:-1] / (residuals @ residuals)
    statistic = f"the residuals' lag-one correlation, {lag_one:z.2f},"
    if best is independent:
        return best, f"as {statistic} is within what chance gives"
    if best is first:
        pvalue = ndtr(-np.sqrt(2 * max(first.log_likelihood - independent.log_likelihood, 0)))
        evidence = "p < 0.001" if pvalue < 0.001 else f"p = {pvalue:.2g}"
        return best, f"as {statistic} is too far from 0 to ignore ({evidence})"
    gain = 2 * (best.log_likelihood - first.log_likelihood)
    if gain < MIXED_PENALTY:
        return best, f"as {statistic} may be a slow correlation that white noise weakens"
    return best, f"as AR(1) leaves correlation in the residuals (likelihood ratio {gain:.1f})"


def _get_test_level(row_count: int) -> float:
    """Return the one-sided level. A short series has little power, so its level is looser."""
    return float(np.interp(row_count, [20, 60], [0.35, 0.05]))


def _get_lag_one(fit: RemlFit) -> float:
    return float(fit.model.compute_correlation(fit.theta[None], np.ones(1)).item())


def _allow_ties(model: NoiseModel, spacing: Spacing) -> NoiseModel:
    return WithNugget(model, spacing) if spacing.has_ties else model


def _fit_larger_models(
    first: RemlFit, residuals: Array, spacing: Spacing, columns: Array, criterion: Criterion
) -> Iterator[tuple[RemlFit, float]]:
    """Yield larger models than AR(1), each with its additional penalty."""
    best = first
    if spacing.is_lattice:
        partials, penalty = select_lags(residuals, spacing, criterion.margin)
        if max(partials, default=1) > 1:
            model = _allow_ties(Autoregressive(spacing, tuple(partials)), spacing)
            start = np.append(np.arcsin(list(partials.values())), first.theta[1:])
            best = fit_reml(model, spacing, columns, start[None])
            yield best, penalty
    # A long series shows any further correlation in the innovations, which saves two fits.
    is_complete = len(best.theta) <= 2 and _score_innovations(best.innovations) < 2.5
    if len(residuals) > MAX_SELECTION_ROWS and is_complete:
        return
    if not spacing.is_lattice:
        oscillator = _allow_ties(DampedOscillator(spacing), spacing)
        yield fit_reml(oscillator, spacing, columns), NEXT_LAG_PENALTY
    may_win = (
        _score_innovations(first.innovations) > 1
        or 0.05 < _get_lag_one(first) < WEAK_CORRELATIONS[1]
    )
    if not spacing.has_ties and (may_win or not spacing.is_lattice):
        mixed = fit_reml(make_mixed_model(spacing), spacing, columns)
        # Only the slower decay that white noise hides makes intervals too narrow if it is ignored.
        near, far = mixed.model.compute_correlation(mixed.theta[None], np.array([1, 2]))[0]
        # The weaker the correlation, the less the data can show of its shape.
        share = np.interp(_get_lag_one(first), WEAK_CORRELATIONS, [0, 1])
        yield mixed, share * MIXED_PENALTY if far > near**2 else MOVING_AVERAGE_PENALTY


def _score_innovations(innovations: Array) -> float:
    """Return the largest z score of their correlation at lag 1, at lag 2, and over lags 2 to 6."""
    products = [innovations[lag:] @ innovations[:-lag] for lag in range(1, 7)]
    sums = [products[0], products[1], sum(products[1:]) / 2]
    return float(np.abs(sums).max() / np.sqrt(len(innovations)))
