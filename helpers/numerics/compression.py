"""Row compression: replace a weighted sum over many rows by one over a few hundred points."""

from itertools import pairwise

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from helpers.aliases import Array

DEGREE = 18
CHEBYSHEV_POINTS = chebpts1(DEGREE + 1)
VALUES_TO_SERIES = np.linalg.inv(chebvander(CHEBYSHEV_POINTS, DEGREE))
SHORT_BLOCK = 32  # rows; a block this short is kept as it is
MAX_BLOCK = 2**13  # rows, so that a block's polynomials fit the CPU cache


class RowCompressor:
    """For sorted `x`, compress(weights) @ f(points) equals weights @ f(x).

    Blocks halve in length toward each end of x, so within each block any exponential f that is at
    most 1 over the range is a polynomial to 14 digits. Its weights move to Chebyshev points.
    """

    def __init__(self, x: Array) -> None:
        self.blocks: list[tuple[slice, Array | None]] = []
        points = []
        for start, stop in pairwise(_find_edges(x)):
            block = x[start:stop]
            polynomials = None
            if len(block) > SHORT_BLOCK:
                width = block[-1] - block[0]
                polynomials = chebvander((block - block[0]) * (2 / (width or 1)) - 1, DEGREE)
                block = block[0] + width * (CHEBYSHEV_POINTS + 1) / 2
            self.blocks.append((slice(start, stop), polynomials))
            points.append(block)
        self.points = np.concatenate(points)

    def compress(self, weights: Array) -> Array:
        rows = weights.reshape(-1, weights.shape[-1])
        parts = [
            rows[:, block]
            if polynomials is None
            else rows[:, block] @ polynomials @ VALUES_TO_SERIES
            for block, polynomials in self.blocks
        ]
        return np.hstack(parts).reshape(*weights.shape[:-1], -1)


def _find_edges(x: Array) -> Array:
    distances = (x[-1] - x[0]) / 2.0 ** np.arange(1, 60)
    early = np.searchsorted(x, x[0] + distances)
    late = np.searchsorted(x, x[-1] - distances, "right")
    early = early[: (early > SHORT_BLOCK).sum() + 1]
    late = late[: (late < len(x) - SHORT_BLOCK).sum() + 1]
    return np.unique([*range(0, len(x), MAX_BLOCK), len(x), *early, *late])
