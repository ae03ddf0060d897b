"""Poisson counts with a log link, and more variance where they are overdispersed."""

from collections.abc import Iterator

import numpy as np

from helpers.aliases import Array
from helpers.counts.profile import MIN_COUNT_MEAN, PoissonProfile
from helpers.engine.family import Family
from helpers.inputs.observations import Observations
from helpers.noise.base import Noise

MAX_COUNT = 1e13
MAX_POISSON_MEAN = 1e14  # NumPy's sampler fails somewhat above this
MAX_RELATIVE_VARIANCE = 100  # of the gamma distribution, over the square of its mean


class Poisson(Family):
    profile_class = PoissonProfile
    plain_method = "maximum likelihood"
    minimum = 0

    def check_response(self, data: Observations) -> None:
        if data.yerr is not None:
            raise ValueError(
                "yerr has no meaning with family='poisson': the mean sets a count's variance"
            )
        invalid = np.flatnonzero((data.y < 0) | (data.y > MAX_COUNT) | (data.y % 1 != 0))
        if len(invalid):
            row = invalid[data.input_rows[invalid].argmin()]
            raise ValueError(
                f"family='poisson' needs counts, which are whole numbers from 0 to {MAX_COUNT:g}, "
                f"but y is {data.y[row]:.15g} at position {data.input_rows[row]}"
            )

    def describe_fit(self, mean: Array) -> Iterator[str]:
        yield (
            "The model describes the logarithm of the counts' mean. Their variance is the "
            "dispersion times the mean, and the dispersion is 1 unless they vary more than "
            "Poisson counts would."
        )
        zero_count = np.count_nonzero(mean < MIN_COUNT_MEAN**2)
        if zero_count:
            yield (
                f"The fitted mean is 0 in {zero_count} of the rows. A coefficient that takes it "
                "there may have no finite estimate, and then only one end of its interval holds."
            )

    def to_mean(self, linear_predictor: Array) -> Array:
        return np.asarray(np.exp(np.minimum(linear_predictor, 700)))

    def compute_sd(self, mean: Array) -> Array:
        return np.asarray(np.sqrt(np.maximum(mean, 1e-12)))

    def name_scale(self, sigma: Array, innovation_sd: Array) -> dict[str, Array]:
        return {"dispersion": sigma**2}

    def simulate(self, mean: Array, sd: Array, normals: Array) -> Array:
        """Draw Poisson counts, mixed over a gamma distribution where the variance is larger."""
        mean = np.fmin(mean, MAX_POISSON_MEAN).clip(min=1e-12)  # fmin replaces an overflow's NaN
        excess = np.fmin(sd**2 / mean - 1, MAX_RELATIVE_VARIANCE * mean.clip(min=1)).clip(min=1e-9)
        counts = np.empty(mean.shape)
        for row in range(len(mean)):
            rng = np.random.default_rng(0)  # so that no time's band depends on the other times
            counts[row] = rng.poisson(rng.gamma(mean[row] / excess[row], excess[row]))
        return counts

    def count_noise_parameters(self, noise: Noise) -> int:
        return 0
