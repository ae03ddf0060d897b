"""The distribution of y around the curve."""

from collections.abc import Iterator

import numpy as np

from helpers.aliases import Array
from helpers.engine.profile import Profile
from helpers.inputs.observations import Observations
from helpers.noise.base import Noise


class Family:
    """Normal errors around the curve. A subclass is another distribution."""

    profile_class = Profile
    plain_method = "least squares"
    minimum = -np.inf

    def check_response(self, data: Observations) -> None:
        """Raise ValueError if `data.y` cannot come from this family."""

    def describe_fit(self, mean: Array) -> Iterator[str]:
        """Yield notes for the summary, given the fitted `mean` of each row."""
        yield from ()

    def to_mean(self, linear_predictor: Array) -> Array:
        return linear_predictor

    def compute_sd(self, mean: Array) -> Array:
        """Return the standard deviation of y at `mean`, up to a common factor."""
        return np.ones_like(mean)

    def name_scale(self, sigma: Array, innovation_sd: Array) -> dict[str, Array]:
        """Return the noise's size as it is reported, from its marginal standard deviation."""
        return {"sigma": sigma * innovation_sd}

    def simulate(self, mean: Array, sd: Array, normals: Array) -> Array:
        """Return new observations with shape (time, draw)."""
        return np.asarray(mean + sd * normals)

    def count_noise_parameters(self, noise: Noise) -> int:
        """Return how many parameters of `noise` the likelihood depends on."""
        return noise.parameter_count
