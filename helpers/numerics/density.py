"""A one-dimensional density, tabulated as its logarithm and log-linear between grid points."""

from collections.abc import Sequence
from typing import Self

import numpy as np
lazy from scipy.special import ndtr

from helpers.aliases import Array

INTERVAL_METHODS = ("highest-density", "equal-tailed")


class GridDensity:
    """A density from an increasing grid and the log density on it, up to a constant."""

    def __init__(self, grid: Array, logp: Array) -> None:
        self.grid = grid
        self.logp = np.maximum(logp - logp.max(), -1e300)  # finite, so differences are defined
        self.rise = np.diff(self.logp)
        self.steepness = np.maximum(np.abs(self.rise), 1e-12)
        higher_end = np.exp(np.maximum(self.logp[1:], self.logp[:-1]))
        self.mass = np.diff(grid) * higher_end * -np.expm1(-self.steepness) / self.steepness
        self.cumulative_mass = np.append(0, np.cumsum(self.mass))

    @classmethod
    def from_draws(cls, draws: Array) -> Self:
        """Return a histogram with bins between quantiles, which adapts to narrow modes."""
        probabilities = ndtr(np.linspace(-3.2, 3.2, 25))
        edges, first = np.unique(np.quantile(draws, probabilities), return_index=True)
        if len(edges) == 1:
            return cls(edges.repeat(2), np.zeros(2))
        logp = np.log(np.diff(probabilities[first]) / np.diff(edges))
        return cls(edges.repeat(2)[1:-1], logp.repeat(2))

    def compute_quantiles(self, probabilities: Array) -> Array:
        """Invert the distribution function."""
        if not self.cumulative_mass[-1]:  # the grid has no width
            return np.full(np.shape(probabilities), self.grid[self.logp.argmax()])
        target = np.maximum(probabilities, 1e-300) * self.cumulative_mass[-1]
        cell = np.searchsorted(self.cumulative_mass[1:], target)
        is_rising = self.rise[cell] > 0
        steepness = self.steepness[cell]
        # Measure from the cell's denser end, where nothing overflows.
        above = (self.cumulative_mass[cell + 1] - target) / self.mass[cell]
        share = np.clip(np.where(is_rising, above, 1 - above), 0, 1 - 1e-16)
        width = self.grid[cell + 1] - self.grid[cell]
        distance = np.log1p(share * np.expm1(-steepness)) / -steepness * width
        return np.where(is_rising, self.grid[cell + 1] - distance, self.grid[cell] + distance)

    def compute_probability(self, low: float, high: float) -> float:
        below = np.interp([low, high], self.grid, self.cumulative_mass)
        return float((below[1] - below[0]) / self.cumulative_mass[-1])

    def find_highest_density_interval(self, level: float) -> Array:
        """Return (low, high), the hull of the highest-density set."""
        return self.find_highest_density_set(level).ravel()[[0, -1]]

    def find_highest_density_set(self, level: float) -> Array:
        """Return the set's pieces as rows of (low, high), by Hyndman's (1996) density quantile."""
        count = int(np.clip(100 / (1 - level), 2000, 200_000))
        points = self.compute_quantiles((np.arange(count) + 0.5) / count)
        heights = np.sort(np.interp(points, self.grid, self.logp))
        threshold = heights[min(int((1 - level) * count), count - 1)] - 1e-9
        is_inside = self.logp >= threshold
        cell = np.flatnonzero(is_inside[1:] != is_inside[:-1])
        fraction = (threshold - self.logp[cell]) / self.rise[cell]
        crossings = self.grid[cell] + fraction * (self.grid[cell + 1] - self.grid[cell])
        ends = [self.grid[:1][is_inside[:1]], crossings, self.grid[-1:][is_inside[-1:]]]
        return np.concatenate(ends).reshape(-1, 2)

    def compute_log_density(self, points: Array) -> Array:
        logp = np.interp(points, self.grid, self.logp, left=-np.inf, right=-np.inf)
        return np.asarray(logp - np.log(self.cumulative_mass[-1]))

    def find_window_around_mode(self, level: float) -> Array:
        """Return the smallest window of grid points, centered on the mode, that holds `level`."""
        mass = np.exp(self.logp) * np.gradient(self.grid)
        distance = np.abs(self.grid - self.grid[self.logp.argmax()])
        order = np.argsort(distance)
        cumulative_mass = np.cumsum(mass[order])
        radius = distance[order[np.searchsorted(cumulative_mass, level * cumulative_mass[-1])]]
        return np.asarray(self.grid[distance <= radius + 1e-3 * np.diff(self.grid).min()][[0, -1]])


def mix_densities(densities: Sequence[GridDensity], shares: Sequence[float]) -> GridDensity:
    """Return the mixture, tabulated on all of their grids. One of them must cover the range."""
    grid = np.unique(np.concatenate([density.grid for density in densities]))
    mixture = np.zeros(len(grid))
    for density, share in zip(densities, shares, strict=True):
        if density.cumulative_mass[-1]:
            mixture += share * np.exp(density.compute_log_density(grid))
    return GridDensity(grid, np.log(mixture))


def extend_interval(mode: Array, ends: Array) -> Array:
    """Return rows of mode, low and high. A skewed density can leave its mode outside `ends`."""
    return np.array([mode, np.minimum(ends[0], mode), np.maximum(ends[1], mode)])


def find_shortest_interval(draws: Array, level: float) -> Array:
    """Return the shortest interval that holds `level` of the draws (Chen and Shao 1999).

    For a density with one mode, it is the highest-density interval. The widths are smoothed,
    since their minimum is flat and so its position is noisy.
    """
    lower_tails = np.linspace(0, 1 - level, 41)
    ends = np.quantile(draws, [lower_tails, np.minimum(lower_tails + level, 1)])
    padded = np.pad(ends[1] - ends[0], 5, "reflect", reflect_type="odd")
    return np.asarray(ends[:, np.convolve(padded, np.ones(11), "valid").argmin()])
