"""The exact least-squares segmentation into constant means, by dynamic programming.

This is segment neighborhood search (Auger and Lawrence 1989) with functional pruning
(Rigaill 2015), applied to a block of segment ends at a time.
"""

import numpy as np

from helpers.aliases import Array
from helpers.numerics.batching import track_progress

BLOCK_SIZE = 64


def segment_means(weights: Array, totals: Array, break_count: int) -> Array:
    """Return the indexes of the best breaks, from cumulative weights and weighted sums.

    Both arrays start at 0. A segment from i to j explains (difference of totals)^2 over the
    difference of weights.
    """
    gains = np.append(-np.inf, totals[1:] ** 2 / weights[1:])
    predecessors = []
    for first in track_progress(range(1, break_count), "segmenting"):
        gains, best_starts = _add_segment(weights, totals, gains, first)
        predecessors.append(best_starts)
    last_gains = (totals[-1] - totals[:-1]) ** 2 / (weights[-1] - weights[:-1])
    breaks = [int((gains[:-1] + last_gains).argmax())]
    for best_starts in reversed(predecessors):
        breaks.append(best_starts[breaks[-1]])
    return np.array(breaks[::-1])


def _add_segment(weights: Array, totals: Array, gains: Array, first: int) -> tuple[Array, Array]:
    """Return the best gain with one more segment ending at each index, and where it starts."""
    new_gains = np.full(len(gains), -np.inf)
    best_starts = np.zeros(len(gains), int)
    starts = np.array([first])
    lows, highs = np.array([[-np.inf], [np.inf]])  # the means at which each start can still win
    dominated = np.zeros((2, 1))
    for block_start in range(first + 1, len(gains), BLOCK_SIZE):
        ends = np.arange(block_start, min(block_start + BLOCK_SIZE, len(gains)))
        starts = np.append(starts, ends)
        lengths = weights[ends, None] - weights[starts]
        lengths[lengths <= 0] = np.nan
        means = (totals[ends, None] - totals[starts]) / lengths
        candidates = np.fmax(gains[starts] + means * means * lengths, -np.inf)
        rows = np.arange(len(ends))
        best = candidates.argmax(axis=1)
        best_starts[ends] = starts[best]
        new_gains[ends] = candidates[rows, best]
        # A start beats a later one only for means within a radius of the mean between them.
        excess = (candidates - gains[ends, None]) / lengths
        radii = np.sqrt(np.maximum(excess, 0))
        lows = np.fmax(np.append(lows, np.full(len(ends), -np.inf)), np.fmax.reduce(means - radii))
        highs = np.fmin(np.append(highs, np.full(len(ends), np.inf)), np.fmin.reduce(means + radii))
        # Nor can a start win at a mean where its own best predecessor beats it.
        dominated = np.hstack([dominated, means[rows, best] + np.outer([-1, 1], radii[rows, best])])
        lows = np.where((dominated[0] < lows) & (lows < dominated[1]), dominated[1], lows)
        highs = np.where((dominated[0] < highs) & (highs < dominated[1]), dominated[0], highs)
        is_kept = lows < highs
        dominated = dominated[:, is_kept]
        starts = starts[is_kept]
        lows = lows[is_kept]
        highs = highs[is_kept]
    return new_gains, best_starts
