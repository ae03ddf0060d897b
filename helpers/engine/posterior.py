"""The joint posterior of c, the noise's parameters, sigma and the coefficients."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtri

from helpers.aliases import Array
from helpers.engine.estimation import Estimate
from helpers.engine.interpolation import accelerate_profile
from helpers.engine.sampler import Sample, sample_parameters
from helpers.numerics.density import GridDensity, extend_interval, find_shortest_interval
from helpers.numerics.sequences import make_uniform_points

FIXED_DRAW_COUNT = 2048
ANCHOR_COUNT = 64  # quantiles of a scalar c at which the nodes' probabilities are computed


class PosteriorDraws(NamedTuple):
    """The last axis of each array runs over draws."""

    c: Array
    b: Array
    outlier_b: Array
    sigma: Array  # the marginal standard deviation of a row of unit scale
    node_index: Array
    noise_parameters: dict[str, Array]  # sigma as it is reported, then rho and the like
    normals: Array  # for a new observation


class Posterior:
    """Nothing is computed until it is needed."""

    def __init__(self, estimate: Estimate) -> None:
        self.estimate = estimate
        self.profile = estimate.profile

    @cached_property
    def sample(self) -> Sample:
        """Draws of c and the node, for any model that has no single scalar c."""
        estimate = self.estimate
        is_point = estimate.is_exact and all(term.is_continuous for term in estimate.model.terms)
        if len(estimate.c) and not is_point:
            return sample_parameters(self.profile, estimate.mode_profile, estimate.c)
        c = np.repeat(estimate.c[:, None], FIXED_DRAW_COUNT, axis=1)
        uniform = (np.arange(FIXED_DRAW_COUNT) + 0.5) / FIXED_DRAW_COUNT
        return Sample(c, self._draw_nodes(c[:, :1], np.zeros(len(uniform), int), uniform), np.inf)

    @cached_property
    def densities(self) -> list[GridDensity]:
        """The marginal density of each entry of c."""
        density = self.estimate.density
        return [density] if density else list(map(GridDensity.from_draws, self.sample.c))

    def compute_intervals(self, level: float, method: str = "highest-density") -> Array:
        """Return a row of (low, high) for each entry of c, in the user's units."""
        return self.estimate.model.terms.to_user_units(self.find_intervals(level, method))

    def find_intervals(self, level: float, method: str = "highest-density") -> Array:
        """Like `compute_intervals`, in the engine's coordinates."""
        density = self.estimate.density
        tails = np.array([1 - level, 1 + level]) / 2
        if density and method == "equal-tailed":
            return density.compute_quantiles(tails)[None]
        if method == "equal-tailed":
            return np.quantile(self.sample.c, tails, axis=1).T
        if density:
            ends = density.find_highest_density_interval(level)[None]
        else:
            ends = np.reshape([find_shortest_interval(x, level) for x in self.sample.c], (-1, 2))
        # With several entries, a marginal's interval may miss the joint mode.
        return extend_interval(self.estimate.c, ends.T)[1:].T

    @property
    def dimension(self) -> int:
        """The count of uniform numbers that one draw takes."""
        profile = self.profile
        return 4 + profile.noise.theta.shape[1] + len(profile.fixed_columns) + profile.column_count

    @cached_property
    def fixed_draws(self) -> PosteriorDraws:
        """Quasi-random draws for bands and tables."""
        return self.draw(make_uniform_points(FIXED_DRAW_COUNT, self.dimension).T)

    def draw(self, uniform: Array) -> PosteriorDraws:
        """Turn uniform numbers into c, then theta given c, then sigma and b given both."""
        for_c, for_new, for_sigma, for_node = uniform[:4]
        density = self.estimate.density
        if density:
            c = density.compute_quantiles(for_c)[None]
            anchors = density.compute_quantiles((np.arange(ANCHOR_COUNT) + 0.5) / ANCHOR_COUNT)
            anchor_index = (for_c * ANCHOR_COUNT).astype(int)
            node_index = self._draw_nodes(anchors[None], anchor_index, for_node)
        else:
            chosen = (for_c * len(self.sample.node_index)).astype(int)
            c = self.sample.c[:, chosen]
            node_index = self.sample.node_index[chosen]
        noise = self.profile.noise
        for_theta, for_b = np.split(ndtri(uniform[4:]), [noise.theta.shape[1]])
        drawn = accelerate_profile(self.profile, c).draw(c, node_index, for_b, for_sigma)
        outlier_b, b, [sigma] = np.split(drawn, [len(noise.outliers), -1])
        named = self.estimate.family.name_scale(sigma, noise.innovation_sd[node_index])
        named |= noise.name_parameters(node_index, for_theta)
        return PosteriorDraws(c, b, outlier_b, sigma, node_index, named, ndtri(for_new))

    def _draw_nodes(self, anchors: Array, anchor_index: Array, uniform: Array) -> Array:
        if len(self.profile.noise.theta) == 1:
            return np.zeros(len(uniform), int)
        logp = self.profile.compute_log_density(anchors)
        cumulative = np.exp(logp - logp.max(axis=0)).cumsum(axis=0)
        node_index = np.zeros(len(uniform), int)
        for row in cumulative[:-1] / cumulative[-1]:
            node_index += row[anchor_index] < uniform
        return node_index
