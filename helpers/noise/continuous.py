"""Autoregressions in continuous time, for uneven gaps."""

import numpy as np

from helpers.aliases import Array
from helpers.noise.base import NoiseModel
from helpers.noise.spacing import Spacing


class OrnsteinUhlenbeck(NoiseModel):
    """AR(1) in continuous time: the correlation is exp(-gap / timescale).

    theta is the logarithm of the timescale, in median gaps.
    """

    name = "ar1"
    label = "AR(1)"
    neighbor_count = 1

    def __init__(self, spacing: Spacing) -> None:
        self.step = spacing.step
        gaps = np.diff(spacing.positions)
        self.bounds = np.log([[gaps[gaps > 0].min() / 5], [spacing.positions[-1]]])

    def make_starts(self) -> Array:
        return np.log([[0.03], [0.3], [1], [4], [20], [200]])

    def compute_correlation(self, theta: Array, distances: Array) -> Array:
        return np.asarray(np.exp(-distances * np.exp(-theta[:, :1])))

    def name_parameters(self, theta: Array) -> dict[str, Array]:
        return {"rho": np.exp(-np.exp(-theta[:, 0])), "timescale": self.step * np.exp(theta[:, 0])}

    def describe_parameters(self) -> str:
        return (
            "The gaps are uneven, so errors have correlation exp(-gap / timescale). Over the "
            "median gap that is rho, and the new noise has size sigma."
        )


class DampedOscillator(OrnsteinUhlenbeck):
    """AR(2) in continuous time: noise with cycles of its own, whose phase drifts.

    theta holds the logarithms of the timescale and of the angular frequency.
    """

    name = "ar2"
    label = "AR(2)"
    neighbor_count = 6

    def __init__(self, spacing: Spacing) -> None:
        self.step = spacing.step
        span = spacing.positions[-1]
        self.bounds = np.log([[0.2, 2 * np.pi / span], [span / 4, np.pi]])

    def make_starts(self) -> Array:
        frequencies = np.geomspace(0.02, 2.5, 12)
        return np.log(np.column_stack([2 / frequencies, frequencies]))

    def compute_correlation(self, theta: Array, distances: Array) -> Array:
        timescale, frequency = np.exp(theta.T)[..., None]
        angle = frequency * distances
        oscillation = np.cos(angle) + np.sin(angle) / (frequency * timescale)
        return np.asarray(np.exp(-distances / timescale) * oscillation)

    def name_parameters(self, theta: Array) -> dict[str, Array]:
        timescale, frequency = np.exp(theta.T)
        return {
            "timescale": self.step * timescale,
            "noise period": self.step * 2 * np.pi / frequency,
        }

    def describe_parameters(self) -> str:
        return (
            "The errors oscillate with the noise period, and lose their phase over the timescale."
        )
