"""What a change of slope and a level shift share: cumulative sums give every c at once."""

from functools import cached_property

import numpy as np

from helpers.aliases import Array
from helpers.inputs.observations import Observations
from helpers.numerics.whitening import Whitener
from helpers.terms.base import Draws, GramFunction, Projector, Quantity, Term, make_suffixes


class Breakpoint(Term):
    """A column that is linear in t on one side of c, and zero on the other.

    The nonzero side is the one toward the nearer end of the series. Beside the trend both sides
    fit alike, and the shorter one avoids cancellation. On it, the column is a + b * distance,
    where distance is measured from that end.
    """

    axis_label = "c ({time})"
    is_time = True
    is_smooth = False

    def __init__(self, data: Observations, bounds: Array) -> None:
        super().__init__(data, bounds)
        self.distances = np.array([self.t - self.t[0], self.t[-1] - self.t])
        # Off center, since a change is so often simulated exactly in the middle.
        self.switch_time = self.t[0] + 0.987 * self.distances[0].mean()

    @cached_property
    def knots(self) -> Array:
        """The ends of the range, and every time between them."""
        low, high = self.bounds[:, 0]
        times = self.data.distinct_times
        return np.concatenate([[low], times[(low < times) & (times < high)], [high]])

    def get_line(self, c: Array) -> tuple[Array | float, float]:
        """Return (a, b) for each value of c."""
        raise NotImplementedError

    def is_late(self, c: Array) -> Array:
        return np.asarray(c > self.switch_time)

    def make_projector(self, vectors: Array) -> Projector:
        sums = self._accumulate(*(np.array([vectors, vectors * x]) for x in self.distances))

        def project(c: Array, nodes: Array) -> Array:
            a, b = self.get_line(c[0])
            totals, moments = self._look_up(sums, c[0], nodes)
            return np.asarray(a * totals + b * moments)[None]

        return project

    def make_gram(self, whitener: Whitener, other: Term | None) -> GramFunction | None:
        if other is None:
            return self._make_own_gram(whitener)
        return self._make_cross_gram(whitener, other) if isinstance(other, Breakpoint) else None

    def derive_quantities(self, draws: Draws) -> list[Quantity]:
        """Return the slope or the level in each segment, unless the trend makes it vary."""
        if len(draws.trend) > self.polynomial_degree + 1:
            return []
        changes = np.take_along_axis(draws.b, draws.c.argsort(axis=0), axis=0)
        values = np.cumsum([draws.trend[-1], *changes], axis=0)
        suffixes = make_suffixes(len(changes))
        sides = [*(f" before{x}" for x in suffixes[:1]), *(f" after{x}" for x in suffixes)]
        name = "slope" if self.polynomial_degree else "level"
        values = values if self.polynomial_degree else draws.to_mean(values)
        return [Quantity(name + x, row) for x, row in zip(sides or [""], values, strict=True)]

    def _make_own_gram(self, whitener: Whitener) -> GramFunction:
        # An entry of Q counts once both of its rows are on the nonzero side.
        early, late = np.zeros((2, 3, whitener.node_count, len(self.t)))
        for lag, band in enumerate(whitener.bands):
            stop = len(self.t) - lag
            for table, x in zip((early[..., lag:], late[..., :stop]), self.distances, strict=True):
                powers = np.array([np.ones(stop), x[:stop] + x[lag:], x[:stop] * x[lag:]])
                table += powers[:, None] * (2 * band if lag else band)
        sums = self._accumulate(early, late)

        def compute_gram(c: Array, _: Array, nodes: Array) -> Array:
            a, b = self.get_line(c[0])
            constant, linear, square = self._look_up(sums, c[0], nodes)
            return np.asarray(a * (a * constant + b * linear) + b * b * square)[None, None]

        return compute_gram

    def _make_cross_gram(self, whitener: Whitener, other: Breakpoint) -> GramFunction:
        # Wherever the shorter column is nonzero, the longer one is a line.
        lines = np.vstack([np.ones(len(self.t)), self.distances])
        ones, *sides = whitener.multiply_precision(lines)
        pairs = zip(sides, self.distances, strict=True)
        sums = self._accumulate(*(np.array([ones, ones * x, side, side * x]) for side, x in pairs))

        def compute_gram(c: Array, other_c: Array, nodes: Array) -> Array:
            is_late = self.is_late(c[0])
            is_shorter = (c[0] > other_c[0]) == is_late
            a, b = self.get_line(c[0])
            other_a, other_b = other.get_line(other_c[0])
            shorter = np.where(is_shorter, c[0], other_c[0])
            constant, own, across, square = self._look_up(sums, shorter, nodes)
            gram = a * other_a * constant + b * other_b * square
            gram += a * other_b * np.where(is_shorter, across, own)
            gram += b * other_a * np.where(is_shorter, own, across)
            gram *= is_late == other.is_late(other_c[0])
            if whitener.bandwidth:  # Q reaches past the longer column's breakpoint
                rows = self.t.searchsorted([c[0], other_c[0]], "right")
                gram[:, np.abs(rows[0] - rows[1]) < whitener.bandwidth] = np.nan
            return np.asarray(gram)[None, None]

        return compute_gram

    def _accumulate(self, early: Array, late: Array) -> Array:
        """Accumulate `early` from the first row and `late` from the last, up to the switch."""
        split = int(self.t.searchsorted(self.switch_time, "right"))
        sums = np.zeros((*early.shape[:-1], len(self.t) + 2))
        np.cumsum(early[..., :split], axis=-1, out=sums[..., 1 : split + 1])
        np.cumsum(late[..., : split - 1 : -1], axis=-1, out=sums[..., -2:split:-1])
        return sums

    def _look_up(self, sums: Array, c: Array, nodes: Array) -> Array:
        index = self.t.searchsorted(c, "right") + self.is_late(c) + nodes * sums.shape[-1]
        return sums.reshape(*sums.shape[:-2], -1).take(index, axis=-1)


def clip_bounds(data: Observations, bounds: Array | None, low: float, high: float) -> Array:
    """Return the user's `bounds` within the range (low, high) that the data can locate."""
    if bounds is None:
        return np.array([low, high])
    if bounds[0] >= high or bounds[1] <= low:
        ends = data.axis.to_list(np.array([low, high]))
        raise ValueError(f"bounds must overlap the data, {ends[0]} to {ends[1]}")
    return np.clip(bounds, low, high)
