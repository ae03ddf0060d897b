"""Exponential decay or growth: exp(-c t)."""

from functools import cached_property, partial

import numpy as np

from helpers.aliases import Array
from helpers.inputs.observations import Observations
from helpers.numerics.compression import RowCompressor
from helpers.numerics.whitening import Whitener
from helpers.terms.base import (
    Draws,
    GramFunction,
    Projector,
    Quantity,
    Term,
    make_suffixes,
    select_nodes,
)

GRID_STEP = 0.2
MIN_FAST_RATE = 1e-3  # times the span; below it, the identity for lagged products cancels


class Exponential(Term):
    """The column is exp(-|rate| x) - 1, where x is the distance from the steeper end.

    It never overflows within the series, and keeps its digits as it tends to a line. The prior
    is uniform in c = arcsinh(rate * span), since the RSS levels off at large rates.
    """

    name = "exponential"
    parameter_label = "rate{}"
    axis_label = "rate c (per {unit})"
    max_count = 2

    @classmethod
    def resolve_bounds(cls, data: Observations, bounds: Array | None) -> Array:
        times = data.distinct_times
        default = np.array([-10 / (times[-1] - times[-2]), 10 / (times[1] - times[0])])
        return default if bounds is None else bounds

    def to_user_units(self, c: Array) -> Array:
        return np.asarray(np.sinh(c) / self.span)

    def from_user_units(self, c: Array) -> Array:
        return np.asarray(np.arcsinh(c * self.span))

    def evaluate_columns(self, t: Array, c: Array) -> Array:
        return self._evaluate_elapsed(t - self.t[0], c)

    def make_grid(self) -> Array:
        low, high = self.bounds[:, 0]
        grid = np.linspace(low, high, 9 + int((high - low) / GRID_STEP))
        # At exactly 0 the column vanishes, and next to it the coefficients cancel.
        return np.where(np.abs(grid) < 1e-9 * (high - low), 1e-9 * (high + low or high), grid)[None]

    @cached_property
    def compressor(self) -> RowCompressor:
        return RowCompressor(self.t - self.t[0])

    def make_projector(self, vectors: Array) -> Projector:
        weights = self.compressor.compress(vectors)
        evaluate = partial(self._evaluate_elapsed, self.compressor.points)
        return lambda c, nodes: select_nodes(weights @ evaluate(c)[0].T, nodes)[None]

    def make_gram(self, whitener: Whitener, other: Term | None) -> GramFunction | None:
        if whitener.bandwidth:
            return self._make_lagged_gram(whitener) if other is None else None
        if not isinstance(other or self, Exponential):
            return None
        points = self.compressor.points
        weights = self.compressor.compress(whitener.bands[0])

        def compute_gram(c: Array, other_c: Array, nodes: Array) -> Array:
            z = self._evaluate_elapsed(points, c)[0]
            other_z = z if other is None else self._evaluate_elapsed(points, other_c)[0]
            return select_nodes(weights @ (z * other_z).T, nodes)[None, None]

        return compute_gram

    def _make_lagged_gram(self, whitener: Whitener) -> GramFunction:
        """Use z(s) z(t) = z(m) (z(m) + 2) - z(s) - z(t), where m is the midpoint of s and t."""
        earlier, later, entries = whitener.list_entries(self.t - self.t[0])
        midpoints = (earlier + later) / 2
        order = np.argsort(midpoints, kind="stable")
        starts = np.flatnonzero(np.diff(midpoints[order], prepend=-1))
        compressor = RowCompressor(midpoints[order[starts]])
        weights = compressor.compress(np.add.reduceat(entries[:, order], starts, axis=1))
        project = self.make_projector(whitener.multiply_precision(np.ones((1, len(self.t)))))

        def compute_gram(c: Array, _: Array, nodes: Array) -> Array:
            z = self._evaluate_elapsed(compressor.points, c)[0]
            gram = select_nodes(weights @ (z * (z + 2)).T, nodes) - 2 * project(c, nodes)
            return np.where(np.abs(c[0]) < MIN_FAST_RATE, np.nan, gram)

        return compute_gram

    def _evaluate_elapsed(self, elapsed: Array, c: Array) -> Array:
        rate = self.to_user_units(c)[..., None]
        exponent = (np.where(rate > 0, 0, self.span) - elapsed) * rate
        return np.asarray(np.expm1(exponent, out=exponent))

    def convert_coefficients(self, c: Array, b: Array) -> tuple[Array, Array]:
        return b * np.exp(np.minimum(np.sinh(c), 0)), -b

    def has_unbounded_coefficients(self, c_interval: Array) -> bool:
        """Near a rate of 0 the curve is a line, which has no asymptote."""
        return bool(c_interval.min() * self.span <= 1e-8 and c_interval.max() * self.span >= -1e-8)

    def derive_quantities(self, draws: Draws) -> list[Quantity]:
        quantities = []
        suffixes = make_suffixes(len(draws.c))
        for suffix, rates, interval in zip(suffixes, draws.c, draws.c_intervals, strict=True):
            sign = -1 if rates[0] < 0 else 1
            name = f"{'half-life' if sign > 0 else 'doubling time'}{suffix}"
            with np.errstate(divide="ignore"):
                ends = np.sort(np.log(2) / np.maximum(sign * interval, 0))
                ends[1] = np.inf if self.has_unbounded_coefficients(interval) else ends[1]
                quantities.append(Quantity(name, np.log(2) / np.abs(rates), ends))
        if len(draws.c) and len(draws.trend) == 1:
            is_unbounded = any(map(self.has_unbounded_coefficients, draws.c_intervals))
            interval = np.array([-np.inf, np.inf]) if is_unbounded else None
            quantities.append(Quantity("asymptote", draws.to_mean(draws.trend[0]), interval))
        return quantities

    def describe_origin(self) -> str:
        note = f"In the exponent, time is counted from the first observation, at {self.t[0]:.10g}."
        return note if self.t[0] else ""
