"""The rule behind `errors=`: alternate between choosing the noise and searching for c again."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from helpers.aliases import Array
from helpers.inputs.observations import Observations
from helpers.noise.base import Noise, NoiseModel, Refit, ScaleModel, WorkingFit
from helpers.noise.correlation import Criterion, make_first_order_model, select_correlation
from helpers.noise.outliers import (
    ABSORBED_LEVERAGE,
    MAX_OUTLIER_COUNT,
    compute_diagnostics,
    select_outliers,
)
from helpers.noise.reml import RemlFit, fit_reml
from helpers.noise.scale import select_error_floor, select_scale, widen_jumps
from helpers.noise.spacing import Spacing
from helpers.numerics.linalg import triangularize_twice

MAX_ROUNDS = 3
MIN_ROWS_FOR_SCALE = 20
MIN_DOF_FOR_CORRELATION = 3
DEFAULT_CRITERION = Criterion()
FIRST_ORDER_CRITERION = Criterion(is_first_order=True)
STRICT_CRITERION = Criterion(margin=6)


class IndependentSelector:
    """errors="iid"."""

    def __init__(self, data: Observations) -> None:
        self.data = data
        self.plain_noise = Noise(data.t, np.ones(len(data.t)) if data.yerr is None else data.yerr)

    @cached_property
    def spacing(self) -> Spacing:
        return Spacing(self.data.t)

    def select(self, fit: WorkingFit, refit: Refit) -> tuple[Noise, WorkingFit]:
        return self.plain_noise, fit

    def update_parameters(self, noise: Noise, fit: WorkingFit) -> Noise:
        columns = _scale_columns(noise, fit)
        return self._apply(noise, fit_reml(noise.model, self.spacing, columns, noise.theta))

    def select_for_test(self, noise: Noise, larger: WorkingFit, smaller: WorkingFit) -> list[Noise]:
        return [noise.make_quadrature()]

    def fit_model(self, model: NoiseModel, noise: Noise, fit: WorkingFit) -> Noise:
        """Return `noise` with the correlation of `model`, at its best theta."""
        return self._apply(noise, fit_reml(model, self.spacing, _scale_columns(noise, fit)))

    def _apply(self, noise: Noise, estimate: RemlFit) -> Noise:
        return replace(
            noise,
            model=estimate.model,
            spacing=self.spacing if estimate.theta.size else None,
            theta=estimate.theta[None],
            theta_spread=np.linalg.cholesky(np.linalg.inv(estimate.information)),
        )


class FirstOrderSelector(IndependentSelector):
    """errors="ar1"."""

    def select(self, fit: WorkingFit, refit: Refit) -> tuple[Noise, WorkingFit]:
        if fit.dof < 1:
            raise ValueError(f"too few rows for errors='ar1': t has {len(self.data.t)}")
        noise = self.fit_model(make_first_order_model(self.spacing), self.plain_noise, fit)
        fit = refit(noise, fit)
        return self.update_parameters(noise, fit), fit


class AutomaticSelector(IndependentSelector):
    """errors="auto"."""

    min_outlier_steps = 1.5  # of the rounding of y, so that a rare 1 among zeros is no outlier

    def select(self, fit: WorkingFit, refit: Refit) -> tuple[Noise, WorkingFit]:
        noise = self.plain_noise
        for round_index in range(MAX_ROUNDS):
            previous = noise
            if not self.get_skip_reason(noise, fit):
                min_residual = self.min_outlier_steps * self._rounding_step
                noise, fit = select_outliers(noise, fit, refit, min_residual)
            skip_reason = self.get_skip_reason(noise, fit)
            if skip_reason:
                plain = replace(self.plain_noise, correlation_reason=f"as {skip_reason}")
                return replace(plain, outliers=noise.outliers), fit
            # Least squares may have fitted a drift in the noise and left the signal in the
            # residuals. A higher-order model would then absorb the signal, so AR(1) comes first.
            if not round_index:
                noise = self.update_correlation(noise, fit, FIRST_ORDER_CRITERION)
            noise = self._update_scale(noise, fit)
            if round_index or _has_same_structure(noise, previous):
                noise = self.update_correlation(noise, fit)
            is_settled = _has_same_structure(noise, previous)
            if is_settled and noise.outliers == previous.outliers and not noise.scale:
                break
            fit = refit(noise, fit)
            if is_settled and round_index:
                break
        return noise, fit

    def select_for_test(self, noise: Noise, larger: WorkingFit, smaller: WorkingFit) -> list[Noise]:
        """The terms were fitted to the noise too, so the test must hold under two choices of it.

        Terms absorb slow correlation, so the first allows for it on weak evidence. They also
        leave patterns in the residuals, so the second keeps only what is beyond doubt.
        """
        if self.get_skip_reason(noise, larger):
            return [noise.make_quadrature()]
        # A scale that follows the terms would favor them, and they can fit what yerr leaves out.
        if noise.scale or self.data.yerr is not None:
            noise = self.remove_terms_from_scale(noise, smaller)
        lenient = self.select_leniently(noise, larger, smaller)
        strict = noise
        if noise.is_correlated:
            strict = self.update_correlation(noise, larger, STRICT_CRITERION)
        choices = [lenient] if _has_same_structure(lenient, strict) else [lenient, strict]
        return [self._spread_nodes(choice, smaller) for choice in choices]

    def _spread_nodes(self, noise: Noise, smaller: WorkingFit) -> Noise:
        """A p-value is large where theta suits the smaller model, so the nodes must reach there."""
        if not noise.is_correlated:
            return noise
        centers = [noise.theta, self.update_parameters(noise, smaller).theta]
        return replace(noise, theta=np.vstack(centers)).make_quadrature()

    def remove_terms_from_scale(self, noise: Noise, smaller: WorkingFit) -> Noise:
        return self._update_scale(noise, smaller)

    def select_leniently(self, noise: Noise, larger: WorkingFit, smaller: WorkingFit) -> Noise:
        if noise.is_correlated:
            return noise
        if self.update_correlation(noise, smaller, FIRST_ORDER_CRITERION).is_correlated:
            return self.fit_model(make_first_order_model(self.spacing), noise, larger)
        return noise

    def get_skip_reason(self, noise: Noise, fit: WorkingFit) -> str:
        """Return why the residuals cannot show correlation, or an empty string."""
        if fit.is_exact(noise.outliers):
            return "the fit is exact"
        return "there are too few rows" if fit.dof < MIN_DOF_FOR_CORRELATION else ""

    def update_correlation(
        self, noise: Noise, fit: WorkingFit, criterion: Criterion = DEFAULT_CRITERION
    ) -> Noise:
        columns = _scale_columns(noise, fit)
        estimate, reason = select_correlation(self.spacing, columns, criterion)
        return self._apply(replace(noise, correlation_reason=reason), estimate)

    def _update_scale(self, noise: Noise, fit: WorkingFit) -> Noise:
        t = self.data.t
        yerr = self.data.yerr
        if len(t) < MIN_ROWS_FOR_SCALE:
            return noise
        diagnostics = compute_diagnostics(noise, fit)
        kept = diagnostics.row_leverage < ABSORBED_LEVERAGE
        if kept.sum() < MIN_ROWS_FOR_SCALE - MAX_OUTLIER_COUNT:
            return noise
        squares = (diagnostics.innovations * noise.row_scale) ** 2
        squares /= np.maximum(1 - diagnostics.innovation_leverage, 1 - ABSORBED_LEVERAGE)
        if yerr is None:
            scale = self.select_scale(t[kept], fit.curve[kept], squares[kept])
        else:
            scale = select_error_floor(yerr[kept], squares[kept])
        row_scale = (
            widen_jumps(scale.evaluate(t, fit.curve, yerr)) if scale else self.plain_noise.row_scale
        )
        return replace(noise, row_scale=row_scale, scale=scale)

    def select_scale(self, t: Array, curve: Array, squares: Array) -> ScaleModel | None:
        # Rounding can hide the noise altogether, which is no evidence that there is none.
        return select_scale(t, curve, np.maximum(squares, self._rounding_step**2 / 12))

    @cached_property
    def _rounding_step(self) -> float:
        return float(np.diff(np.unique(self.data.y)).min())


def _scale_columns(noise: Noise, fit: WorkingFit) -> Array:
    """Return an orthonormal basis of the weighted design, then the weighted residual."""
    columns = np.vstack([fit.design, noise.indicator_columns, fit.residuals]) / noise.row_scale
    is_independent = triangularize_twice(columns).diagonal()[:-1] > 0
    return np.asarray(columns[np.append(is_independent, True)])


def _has_same_structure(noise: Noise, other: Noise) -> bool:
    return noise.model.label == other.model.label and noise.parameter_count == other.parameter_count
