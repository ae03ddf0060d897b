"""Correlated errors plus independent ones, such as the error of each measurement."""

import numpy as np

from helpers.aliases import Array
from helpers.noise.base import NoiseModel
from helpers.noise.spacing import Spacing

EXTRA_NEIGHBORS = 6
MAX_TIED_NEIGHBORS = 20


class WithNugget(NoiseModel):
    """Adds a nugget (white noise) to `correlated`. Rows at the same time need one to differ.

    The last entry of theta is an angle whose squared sine is the correlated share of the variance.
    """

    def __init__(self, correlated: NoiseModel, spacing: Spacing) -> None:
        self.correlated = correlated
        order = correlated.name.removeprefix("ar")
        self.name = correlated.name if spacing.has_ties else f"arma{order}{order}"
        self.label = f"{correlated.label} + white"
        self.bounds = np.column_stack([correlated.bounds, [0.1, np.pi / 2 - 0.003]])
        tied_count = int(np.unique_counts(spacing.positions).counts.max()) - 1
        extra_count = EXTRA_NEIGHBORS + min(3 * tied_count, MAX_TIED_NEIGHBORS)
        self.neighbor_count = min(correlated.neighbor_count + extra_count, len(spacing.t) - 1)

    def make_starts(self) -> Array:
        return np.pad(self.correlated.make_starts(), [(0, 0), (0, 1)], constant_values=1.0)

    def compute_correlation(self, theta: Array, distances: Array) -> Array:
        share = np.sin(theta[:, -1:]) ** 2
        return np.asarray(share * self.correlated.compute_correlation(theta[:, :-1], distances))

    def name_parameters(self, theta: Array) -> dict[str, Array]:
        named = self.correlated.name_parameters(theta[:, :-1])
        return named | {"white share": np.cos(theta[:, -1]) ** 2}

    def describe_parameters(self) -> str:
        return (
            f"The white share of the variance is independent, and the rest is "
            f"{self.correlated.label}. sigma is the size of each step's new noise."
        )
