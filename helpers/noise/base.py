"""The interface of a noise model, and the fitted noise that the engine uses."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol, Self

import numpy as np
lazy from scipy.special import ndtri

from helpers.aliases import Array
from helpers.noise.spacing import Spacing
from helpers.numerics.linalg import factor_gram, log_sum_exp, solve_triangular
from helpers.numerics.sequences import make_uniform_points
from helpers.numerics.whitening import Whitener

MAX_NODE_COUNT = 32
NODE_BUDGET = 50_000  # nodes times rows: a longer series has a narrower posterior of theta
INFLATION_PER_PARAMETER = 6  # set by simulation
MIN_INNOVATION_SD = 1e-7


class NoiseModel:
    """Independent errors. A subclass defines a stationary correlation with parameters theta.

    The prior on theta is uniform within `bounds`. Arrays of theta have shape (node, parameter).
    """

    name = "iid"
    label = "independent"
    bounds = np.empty((2, 0))
    neighbor_count = 0  # the earlier rows that each row is conditioned on
    is_seasonal = False  # whether a long lag dominates the correlation

    def compute_correlation(self, theta: Array, distances: Array) -> Array:
        """Return the correlation of two different rows, with shape (node, distance)."""
        return np.zeros((len(theta), len(distances)))

    def make_starts(self) -> Array:
        """Return values of theta, of which the likeliest starts the search for the mode."""
        return np.empty((1, 0))

    def name_parameters(self, theta: Array) -> dict[str, Array]:
        return {}

    def describe_parameters(self) -> str:
        return ""

    def compute_whitening(self, theta: Array, spacing: Spacing) -> Array:
        """Return W's coefficients, with shape (node, lag, row), for errors of unit variance.

        Each row is conditioned on its `neighbor_count` predecessors (Vecchia 1988). That is
        exact for AR(p) on even times and for AR(1) on any times.
        """
        distances, distance_index, row_pattern = spacing.get_neighborhoods(self.neighbor_count)
        correlations = np.vstack(
            [self.compute_correlation(theta, distances).T, np.zeros(len(theta))]
        )
        weights, sd = _condition_last_row(correlations[distance_index])
        coefficients = np.concatenate([np.ones((1, *sd.shape)), -weights[::-1]]) / sd
        return np.asarray(coefficients.transpose(2, 0, 1).take(row_pattern, axis=2))


class WorkingFit(NamedTuple):
    """The linear regression at one value of c, from which the noise is estimated."""

    c: Array
    b: Array
    design: Array  # shape (column, row)
    residuals: Array
    curve: Array

    @property
    def dof(self) -> int:
        return len(self.residuals) - len(self.design) - len(self.c)

    def is_exact(self, outliers: tuple[int, ...]) -> bool:
        """Return whether the other rows' residuals are rounding error."""
        largest = np.abs(np.delete(self.residuals, outliers)).max()
        low, high = np.quantile(self.curve, [0.1, 0.9])  # a term may have fitted a huge outlier
        return bool(largest <= 1e-9 * (high - low) + 1e-14 * max(abs(low), abs(high)))


class ScaleModel(NamedTuple):
    predictor: Literal["t", "mean", "yerr"]
    compute: Callable[[Array], Array]  # from it to the standard deviation, up to a factor
    parameter_count: int
    description: str

    def evaluate(self, t: Array, mean: Array, yerr: Any = None) -> Array:
        return self.compute({"t": t, "mean": mean, "yerr": yerr}[self.predictor])


@dataclass(frozen=True)
class Noise:
    """A noise model fitted to a series, at the mode of theta or at quadrature nodes around it."""

    t: Array  # the data's own array, which a user's term tells from new times by identity
    row_scale: Array  # each row's standard deviation, up to a common factor
    model: NoiseModel = field(default_factory=NoiseModel)
    spacing: Spacing | None = None
    theta: Array = field(default_factory=lambda: np.empty((1, 0)))
    log_weights: Array = field(default_factory=lambda: np.zeros(1))
    theta_spread: Array = field(default_factory=lambda: np.empty((0, 0)))  # a covariance's root
    scale: ScaleModel | None = None  # which gave row_scale
    outliers: tuple[int, ...] = ()
    correlation_reason: str = "as requested"

    @cached_property
    def whitener(self) -> Whitener:
        """A matrix for each row of theta. The first matrix of the stack has only the weights."""
        if self.spacing is None:
            return Whitener(1 / self.row_scale[None, None])
        coefficients = self.model.compute_whitening(self.theta, self.spacing)
        stack = np.concatenate([np.zeros_like(coefficients[:1]), coefficients])
        stack[0, 0] = 1
        for lag in range(stack.shape[1]):
            stack[:, lag, lag:] /= self.row_scale[: len(self.t) - lag]
        return Whitener(stack)

    @property
    def is_correlated(self) -> bool:
        return self.spacing is not None

    @property
    def is_plain(self) -> bool:
        """Whether nothing about it was estimated: no correlation, no scale and no outliers."""
        return not (self.is_correlated or self.scale or self.outliers)

    @property
    def parameter_count(self) -> int:
        return self.theta.shape[1] + (self.scale.parameter_count if self.scale else 0)

    @property
    def indicator_columns(self) -> Array:
        """A column for each outlier, which takes its row out of the fit."""
        return np.asarray(np.arange(len(self.t)) == np.array(self.outliers)[:, None], float)

    def make_quadrature(self) -> Self:
        """Return this noise at nodes that integrate over theta, around each row of `theta`."""
        size = self.theta.shape[1]
        if not size:
            return self
        cost = len(self.t) * np.sqrt(self.model.neighbor_count)
        count = int(np.clip(NODE_BUDGET // cost, 1, MAX_NODE_COUNT)) * len(self.theta)
        if size == 1:  # the midpoint rule; each further row of theta widens it around the first
            radius = max(1.25 * np.sqrt(count), count / 3) * self.theta_spread.item()
            low, high = np.clip(
                [self.theta[0, 0] - radius, self.theta[0, 0] + radius], *self.model.bounds
            )
            step = (high - low) / count
            theta = low + step * (np.arange(count)[:, None] + 0.5)
            spread = np.array([[step / np.sqrt(12)]])
            return replace(self, theta=theta, log_weights=np.zeros(count), theta_spread=spread)
        # Antithetic importance sampling, from normals that are wider than the posterior.
        normals = ndtri(make_uniform_points(4 * MAX_NODE_COUNT, size))
        normals = np.vstack([np.zeros(size), np.hstack([normals, -normals]).reshape(-1, size)])
        root = (1 + 1 / size) * self.theta_spread
        theta = (self.theta + (normals @ root.T)[:, None]).reshape(-1, size)
        theta = theta[(theta == np.clip(theta, *self.model.bounds)).all(axis=1)][:count]
        distances = np.linalg.solve(root, (theta - self.theta[:, None]).mT)
        log_weights = -log_sum_exp(-(distances**2).sum(axis=1) / 2)
        spread = self.theta_spread * max(0.3, 1 / np.sqrt(len(theta)))
        return replace(self, theta=theta, log_weights=log_weights, theta_spread=spread)

    def select_node(self, index: int | np.intp) -> Self:
        return replace(self, theta=self.theta[index, None], log_weights=np.zeros(1))

    def name_parameters(self, node_index: Array, normals: Array) -> dict[str, Array]:
        """Return named draws of theta: nodes, smoothed over the region that each stands for."""
        theta = self.theta[node_index] + (self.theta_spread @ normals).T
        return self.model.name_parameters(np.clip(theta, *self.model.bounds))

    @cached_property
    def innovation_sd(self) -> Array:
        """For each node, a typical row's conditional standard deviation over its marginal one."""
        diagonal = self.whitener.coefficients[-len(self.theta) :, 0]
        return np.asarray(1 / np.median(diagonal * self.row_scale, axis=-1))

    @property
    def variance_inflation(self) -> float:
        """The factor by which estimated weights add to the variance of c (Rothenberg 1984)."""
        count = self.scale.parameter_count + 1 if self.scale else 0
        return 1 + INFLATION_PER_PARAMETER * count / len(self.t)

    def compute_scale_allowance(self, scales: Array) -> Array:
        """Return the factor by which bands widen at new rows, since their `scales` are estimates.

        The variance of a log scale is its leverage over 2. A normal quantile at 95% grows by 1.4
        times that, which is doubled for the choice among the scale's shapes.
        """
        log_scales = np.log(self.row_scale)
        if not self.scale or not log_scales.std():
            return np.ones(len(scales))
        leverage = (1 + (np.log(scales) - log_scales.mean()) ** 2 / log_scales.var()) / len(self.t)
        return np.asarray(1 + 1.4 * np.minimum(leverage, 0.3))

    def forecast_residuals(self, t: Array) -> tuple[Array, Array]:
        """Return kriging weights on the last scaled residuals, and the sd that they leave.

        The shapes are (neighbor, time, node) and (time, node). Up to the last observed time, a
        new observation is independent of the old ones.
        """
        count = self.model.neighbor_count
        if self.spacing is None:
            return np.zeros((0, len(t), 1)), np.ones((len(t), 1))
        is_future = t > self.t[-1]
        past = self.spacing.positions[-count:] - self.spacing.positions[-1]
        steps = self.spacing.count_steps(np.where(is_future, t - self.t[-1], 0))
        positions = np.vstack([np.repeat(past[:, None], len(t), axis=1), steps])
        distances, index = np.unique(np.abs(positions[:, None] - positions), return_inverse=True)
        matrices = self.model.compute_correlation(self.theta, distances).T[index]
        matrices[:-1, -1, ~is_future] = 0
        return _condition_last_row(matrices)


type Refit = Callable[[Noise, WorkingFit], WorkingFit]  # searches for c again, under a new noise


class NoiseSelector(Protocol):
    """The rule by which `fit` chooses the noise, from the fit under `plain_noise`."""

    plain_noise: Noise

    def select(self, fit: WorkingFit, refit: Refit) -> tuple[Noise, WorkingFit]: ...

    def update_parameters(self, noise: Noise, fit: WorkingFit) -> Noise: ...

    def select_for_test(
        self, noise: Noise, larger: WorkingFit, smaller: WorkingFit
    ) -> list[Noise]: ...


def _condition_last_row(matrices: Array) -> tuple[Array, Array]:
    """Return the regression of the last variable on the others, and its residual sd."""
    diagonal = np.arange(len(matrices))
    matrices[diagonal, diagonal] = 1
    triangle = factor_gram(matrices)
    weights = solve_triangular(triangle[:-1, :-1], triangle[:-1, -1])
    return weights, np.maximum(triangle[-1, -1], MIN_INNOVATION_SD)
