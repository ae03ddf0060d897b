"""Estimate theta by restricted maximum likelihood (Patterson and Thompson 1971)."""

from typing import NamedTuple

import numpy as np

from helpers.aliases import Array
from helpers.noise.base import NoiseModel
from helpers.noise.spacing import Spacing
from helpers.numerics.linalg import sum_log_diagonal, triangularize
from helpers.numerics.whitening import Whitener

DIFFERENCE_STEP = 1e-4
LOG_LIKELIHOOD_TOLERANCE = 0.01
MAX_ITERATIONS = 12


class RemlFit(NamedTuple):
    model: NoiseModel
    theta: Array
    information: Array
    log_likelihood: float
    innovations: Array  # the whitened residuals, scaled to unit variance


def fit_reml(
    model: NoiseModel, spacing: Spacing, columns: Array, starts: Array | None = None
) -> RemlFit:
    """Maximize over theta by Fisher scoring. `columns` holds the rows of [X, y], already scaled."""
    starts = np.clip(model.make_starts() if starts is None else starts, *model.bounds)
    if len(starts) > 1:
        starts = starts[[_evaluate(model, spacing, columns, starts)[0].argmax()]]
    best, step = _score(model, spacing, columns, starts[0])
    for _ in range(MAX_ITERATIONS):
        if step @ best.information @ step / 2 < LOG_LIKELIHOOD_TOLERANCE:
            break
        trial, next_step = _score(model, spacing, columns, best.theta + step)
        step = step / 3
        if trial.log_likelihood > best.log_likelihood:
            best = trial
            step = next_step
    return best


def _score(
    model: NoiseModel, spacing: Spacing, columns: Array, theta: Array
) -> tuple[RemlFit, Array]:
    """Return the fit at `theta`, and the Fisher scoring step from there within the bounds."""
    points = theta + DIFFERENCE_STEP * np.eye(len(theta) + 1, len(theta), -1)
    log_likelihoods, innovations, log_diagonals = _evaluate(model, spacing, columns, points)
    gradient = (log_likelihoods[1:] - log_likelihoods[0]) / DIFFERENCE_STEP
    log_diagonals -= log_diagonals.mean(axis=1, keepdims=True)
    both = np.hstack([innovations, log_diagonals])
    slopes = (both[1:] - both[0]) / DIFFERENCE_STEP
    prior_precision = 12 / np.ptp(model.bounds, axis=0) ** 2
    information = slopes @ slopes.T + np.diag(prior_precision)
    is_free = np.where(gradient < 0, theta > model.bounds[0], theta < model.bounds[1])
    step = np.zeros(len(theta))
    step[is_free] = np.linalg.solve(information[np.ix_(is_free, is_free)], gradient[is_free])
    fit = RemlFit(model, theta, information, float(log_likelihoods[0]), innovations[0])
    return fit, np.clip(theta + step, *model.bounds) - theta


def _evaluate(
    model: NoiseModel, spacing: Spacing, columns: Array, theta: Array
) -> tuple[Array, Array, Array]:
    """Return the log likelihood, the innovations and log diag(W), for each row of `theta`."""
    coefficients = model.compute_whitening(theta, spacing)
    whitened = Whitener(coefficients).whiten_all(columns)
    triangle = triangularize(whitened)
    dof = columns.shape[1] - len(columns) + 1
    residual_sd = np.maximum(triangle[-1, -1], 1e-150) / np.sqrt(dof)
    log_diagonals = np.log(coefficients[:, 0])
    log_likelihoods = (
        log_diagonals.sum(axis=1) - sum_log_diagonal(triangle) - dof * np.log(residual_sd)
    )
    return log_likelihoods, whitened[-1] / residual_sd[:, None], log_diagonals
