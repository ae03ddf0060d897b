"""Outliers under correlated noise, by their deleted residuals."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtrit

from helpers.aliases import Array
from helpers.noise.base import Noise, Refit, WorkingFit
from helpers.numerics.linalg import triangularize_twice

MAX_OUTLIER_COUNT = 3
OUTLIER_LEVEL = 0.01  # for the whole series, by Bonferroni's inequality
MIN_RESIDUAL_DOF = 6
ABSORBED_LEVERAGE = 0.9
INFLUENTIAL_SHARE = 0.1  # of the RSS; removing a smaller outlier barely moves c


class Diagnostics(NamedTuple):
    innovations: Array  # the whitened residuals
    innovation_leverage: Array
    row_leverage: Array
    deletion_gains: Array  # the fall in the whitened RSS if each row got an indicator column
    dof: int

    @property
    def rss(self) -> float:
        return float(self.innovations @ self.innovations)


def compute_diagnostics(noise: Noise, fit: WorkingFit) -> Diagnostics:
    """Return the diagnostics of generalized least squares, with the noise's outliers left out."""
    whitener = noise.whitener
    columns = whitener.whiten_all(np.vstack([fit.design, noise.indicator_columns, fit.residuals]))
    triangularize_twice(columns)
    projections = whitener.multiply_transpose(columns)[:, -1]
    precisions = whitener.bands[0][-1]
    leverage = (projections[:-1] ** 2).sum(axis=0) / precisions
    gains = projections[-1] ** 2 / (precisions * np.maximum(1 - leverage, 1e-6))
    dof = len(noise.t) - len(columns) + 1 - len(fit.c)
    return Diagnostics(columns[-1, -1], (columns[:-1, -1] ** 2).sum(axis=0), leverage, gains, dof)


def _is_outlier(diagnostics: Diagnostics, gain: float) -> bool:
    """Test whether deleting one row lowers the whitened RSS by more than chance would."""
    dof = diagnostics.dof - 1
    if dof < MIN_RESIDUAL_DOF:
        return False
    limit = stdtrit(dof, OUTLIER_LEVEL / 2 / len(diagnostics.innovations)) ** 2
    return bool(gain * dof > limit * (diagnostics.rss - gain))


def select_outliers(
    noise: Noise, fit: WorkingFit, refit: Refit, min_residual: float
) -> tuple[Noise, WorkingFit]:
    """Test every row afresh, since the noise may have changed since its outliers were chosen."""
    previous = noise.outliers
    noise = replace(noise, outliers=())
    while len(noise.outliers) < MAX_OUTLIER_COUNT and not fit.is_exact(noise.outliers):
        diagnostics = compute_diagnostics(noise, fit)
        row = int(diagnostics.deletion_gains.argmax())
        gain = diagnostics.deletion_gains[row]
        is_large = row in previous or abs(fit.residuals[row]) > min_residual
        if is_large and _is_outlier(diagnostics, gain):
            noise = replace(noise, outliers=(*noise.outliers, row))
            if gain > INFLUENTIAL_SHARE * diagnostics.rss and row not in previous:
                fit = refit(noise, fit)
            continue
        # A term can fit an outlier exactly, at the cost of missing the signal.
        leverage = diagnostics.row_leverage.copy()
        leverage[list(noise.outliers)] = 0
        if leverage.max() < ABSORBED_LEVERAGE:
            break
        trial = replace(noise, outliers=(*noise.outliers, int(leverage.argmax())))
        trial_fit = refit(trial, fit)
        gain = diagnostics.rss - compute_diagnostics(trial, trial_fit).rss
        if not _is_outlier(diagnostics, gain):
            break
        noise = trial
        fit = trial_fit
    return noise, fit
