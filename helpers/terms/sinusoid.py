"""A cycle: cos(2 pi c t) and sin(2 pi c t). Its sums are Fourier transforms."""

from functools import cached_property

import numpy as np

from helpers.aliases import Array
from helpers.inputs.observations import Observations
from helpers.numerics.fourier import OVERSAMPLING, FourierSum
from helpers.numerics.linalg import RANK_TOLERANCE
from helpers.numerics.whitening import Whitener
from helpers.terms.base import (
    Draws,
    GramFunction,
    ProfileView,
    Projector,
    Quantity,
    Term,
    make_suffixes,
)
from helpers.terms.frequencies import (
    FrequencyGrid,
    get_max_grid_size,
    make_frequency_grid,
    resolve_frequency_bounds,
)
from helpers.terms.periodogram import find_dominant_band

MIN_FILL = 0.4  # below it, the times count as separate seasons
MIN_SCREENED_GRID = 5000
MAX_DISTINCT_GAPS = 64  # in Q, each of which needs a table for products of two frequencies


class Sinusoid(Term):
    name = "sinusoid"
    parameter_label = "frequency{}"
    axis_label = "frequency c (cycles per {unit})"
    column_count = 2
    rounding_error = 1e-13

    @classmethod
    def resolve_bounds(cls, data: Observations, bounds: Array | None) -> Array:
        return resolve_frequency_bounds(data, bounds)

    @cached_property
    def grid(self) -> FrequencyGrid:
        return make_frequency_grid(self.data)

    @property
    def fill(self) -> float:
        """The fraction of the span that the times would cover if every gap were the median."""
        return len(self.data.distinct_times) * self.data.median_gap / self.span

    def evaluate_columns(self, t: Array, c: Array) -> Array:
        turns = c[0, :, None] * (t - self.grid.center)
        turns -= np.rint(turns)
        # The tangent of the half angle gives both columns for the cost of one.
        tangent = np.tan(np.pi * turns)
        factor = 2 / (1 + tangent * tangent)
        columns = np.array([factor - 1, factor * tangent])
        # A column that should vanish holds the rounding error of its angles.
        tolerance = RANK_TOLERANCE + 1e-14 * np.abs(c[0]) * max(-self.t[0], self.t[-1])
        columns[np.vecdot(columns, columns) < tolerance**2 * len(t)] = 0
        return columns

    def make_grid(self) -> Array:
        low, high = self.bounds[:, 0]
        step = self.grid.step
        if high - low < 8 * step:
            return np.linspace(low, high, 9)[None]
        grid = step * np.arange(round(low / step), round(high / step) + 1)
        grid[[0, -1]] = low, high
        fill = self.fill
        if fill > MIN_FILL:
            return grid[None]
        # Seasons far apart can all meet a slow wave at one phase. The RSS then varies over a
        # small fraction of the distance to frequency 0, or to the Nyquist frequency.
        count = min(int(6 / fill * np.log(12 / fill)), len(grid), 100_000)
        distances = np.geomspace(1 / 7.9, np.pi / 2 / fill, count) / self.span
        extra = np.append(distances, 0.5 / self.data.median_gap - distances)
        return np.union1d(grid, extra[(low < extra) & (extra < high)])[None]

    def narrow(self, profile: ProfileView) -> Term | None:
        is_short = np.ptp(self.bounds) < MIN_SCREENED_GRID * self.grid.step
        if is_short or profile.whitener.bandwidth or self.fill <= MIN_FILL:
            return None
        band = find_dominant_band(profile, self.t, self.grid, self.bounds[:, 0])
        return None if band is None else Sinusoid(self.data, band[:, None])

    def make_projector(self, vectors: Array) -> Projector | None:
        low, high = self.bounds[:, 0]
        if low < 0 or (high - low) / self.grid.step > get_max_grid_size(self.data):
            return None
        fourier_sum = self._tabulate(self.t - self.grid.center, vectors, low, high)

        def project(c: Array, nodes: Array) -> Array:
            sums = fourier_sum(c[0], nodes)
            return np.array([sums.real, sums.imag])

        return project

    def make_gram(self, whitener: Whitener, other: Term | None) -> GramFunction | None:
        if other is None:
            return self._make_own_gram(whitener)
        return self._make_cross_gram(whitener, other) if isinstance(other, Sinusoid) else None

    def _make_own_gram(self, whitener: Whitener) -> GramFunction:
        """A product of waves at two times is a wave at their sum plus one at their difference."""
        low, high = self.bounds[:, 0]
        earlier, later, entries = whitener.list_entries(self.t - self.grid.center)
        midpoints = (earlier + later) / 2
        length = self.grid.fft_length * (2 if whitener.bandwidth else 1)  # they halve the lattice
        at_midpoints = FourierSum(
            midpoints, entries[None], self.grid.step, 2 * low, 2 * high, length
        )
        gaps = later - earlier
        at_gaps = None
        if whitener.bandwidth:
            gap_step = 1 / (2 * OVERSAMPLING * gaps.max())
            at_gaps = FourierSum(gaps, entries[None], gap_step, low, high)
        totals = entries.sum(axis=1)

        def compute_gram(c: Array, _: Array, nodes: Array) -> Array:
            differences = at_gaps(c[0], nodes)[0].real if at_gaps else totals[nodes]
            return _split_products(at_midpoints(2 * c[0], nodes)[0], differences)

        return compute_gram

    def _make_cross_gram(self, whitener: Whitener, other: Sinusoid) -> GramFunction | None:
        """Entries of Q whose two times are the same distance apart share a Fourier sum."""
        if whitener.bandwidth and not self.grid.fft_length:
            return None
        earlier, later, entries = whitener.list_entries(self.t - self.grid.center)
        slots = np.rint((later - earlier) * self.grid.step * self.grid.fft_length)
        _, first, group = np.unique(slots, return_index=True, return_inverse=True)
        if len(first) > MAX_DISTINCT_GAPS:
            return None
        gaps = (later - earlier)[first, None, None]
        values = entries * (group == np.arange(len(first))[:, None, None])
        fourier_sum = self._tabulate(earlier, values, 0, self.bounds.max() + other.bounds.max())

        def compute_gram(c: Array, other_c: Array, nodes: Array) -> Array:
            turns: Array = gaps * np.array([c, other_c])[:, None]
            shift, other_shift = np.exp(2j * np.pi * turns)
            sums = fourier_sum(c[0] + other_c[0], nodes) * (shift + other_shift)
            differences = fourier_sum(c[0] - other_c[0], nodes) * (shift + other_shift.conj())
            return _split_products(sums.sum(axis=0) / 2, differences.sum(axis=0) / 2)

        return compute_gram

    def _tabulate(self, x: Array, values: Array, low: float, high: float) -> FourierSum:
        return FourierSum(x, values, self.grid.step, low, high, self.grid.fft_length)

    def convert_coefficients(self, c: Array, b: Array) -> tuple[Array, Array]:
        rotated = (b[0] + 1j * b[1]) * np.exp(2j * np.pi * (c[0] * self.grid.center % 1))
        return np.array([rotated.real, rotated.imag]), b[:0]

    def derive_quantities(self, draws: Draws) -> list[Quantity]:
        quantities = []
        for index, suffix in enumerate(make_suffixes(len(draws.c))):
            frequencies = draws.c[index]
            cosine, sine = draws.b[2 * index : 2 * index + 2]
            with np.errstate(divide="ignore", invalid="ignore"):
                interval = 1 / draws.c_intervals[index, ::-1]
                quantities.append(Quantity(f"period{suffix}", 1 / frequencies, interval))
                peaks = locate_peak(np.arctan2(sine, cosine) / (2 * np.pi), frequencies, self.t)
            quantities.append(Quantity(f"amplitude{suffix}", np.hypot(cosine, sine)))
            quantities.append(Quantity(f"peak{suffix} at", peaks, is_time=True))
        return quantities

    def get_period(self, c: Array) -> float:
        return float(1 / c[0]) if c[0] else np.inf


def locate_peak(phases: Array, frequencies: Array, t: Array) -> Array:
    """Return the estimate's peak nearest the middle of `t`, then each draw's peak nearest that.

    A wave peaks where frequency * time - phase is a whole number.
    """
    middle = (t[0] + t[-1]) / 2
    peak = (phases[0] + np.rint(frequencies[0] * middle - phases[0])) / frequencies[0]
    return np.asarray((phases + np.rint(frequencies * peak - phases)) / frequencies)


def _split_products(sums: Array, differences: Array) -> Array:
    """Return the 2 x 2 products of (cos, sin), from those of E E and E conj(E), E = cos + i sin."""
    products = np.empty((2, 2, *sums.shape))
    products[0, 0] = differences.real + sums.real
    products[0, 1] = sums.imag - differences.imag
    products[1, 0] = sums.imag + differences.imag
    products[1, 1] = differences.real - sums.real
    return products / 2
