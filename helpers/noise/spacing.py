"""The spacing of the times, measured in the steps that the correlation depends on."""

from functools import cache
from typing import NamedTuple

import numpy as np

from helpers.aliases import Array

LATTICE_TOLERANCE = 0.2  # of a step, so that calendar months count as even
MIN_LATTICE_FILL = 0.2  # the step over the median gap


class Neighborhoods(NamedTuple):
    """The distances within each row's window: its predecessors, earliest first, then the row.

    Rows whose windows have equal distances share a pattern, so even times have very few.
    """

    distances: Array  # the distinct distances
    distance_index: Array  # shape (window, window, pattern); -1 before the first row
    row_pattern: Array


class Spacing:
    """Positions of sorted times. On a lattice (even times, maybe with gaps) they are integers."""

    def __init__(self, t: Array) -> None:
        self.t = t
        gaps = np.diff(t)
        self.has_ties = not gaps.all()
        lattice_step = _find_lattice_step(gaps[gaps > 0])
        self.is_lattice = lattice_step is not None
        self.step = lattice_step or float(np.median(gaps[gaps > 0]))
        self.positions = np.append(0, np.cumsum(self.count_steps(gaps)))
        self.get_neighborhoods = cache(self._build_neighborhoods)

    def count_steps(self, gaps: Array) -> Array:
        """Convert gaps in t to steps. On a lattice, a positive gap is at least one whole step."""
        steps = gaps / self.step
        return np.maximum(np.rint(steps), gaps > 0) if self.is_lattice else steps

    def _build_neighborhoods(self, neighbor_count: int) -> Neighborhoods:
        padded = np.append(np.full(neighbor_count, np.nan), self.positions)
        windows = np.lib.stride_tricks.sliding_window_view(padded, neighbor_count + 1)
        offsets = windows - windows[:, -1:]
        multipliers = np.sqrt(np.arange(neighbor_count + 1) + np.pi)  # incommensurate, as a hash
        keys = np.nan_to_num(offsets, nan=1.0) @ multipliers
        _, first_rows, row_pattern = np.unique(keys, return_index=True, return_inverse=True)
        patterns = offsets[first_rows].T
        pair_distances = np.abs(patterns[:, None] - patterns)
        distances, index = np.unique(pair_distances, return_inverse=True)
        index[np.isnan(pair_distances)] = -1
        return Neighborhoods(distances[~np.isnan(distances)], index, row_pattern)


def _find_lattice_step(gaps: Array) -> float | None:
    shortest = gaps[gaps < 1.5 * gaps.min()]
    step = float(shortest.mean())
    multiples = gaps / step
    is_whole = np.abs(multiples - np.rint(multiples)) < LATTICE_TOLERANCE + 0.01 * multiples
    return step if is_whole.all() and step >= MIN_LATTICE_FILL * np.median(gaps) else None
