"""An approximation to the posterior of several nonlinear parameters, to draw proposals from.

It mixes t distributions, which capture correlation, with a product of each parameter's conditional
posterior, which captures separate modes and long tails.
"""

from collections.abc import Iterator
from math import lgamma, log, pi

import numpy as np

from helpers.aliases import Array
from helpers.engine.profile import Profile
from helpers.engine.search import search_posterior
from helpers.numerics.density import GridDensity, mix_densities
from helpers.numerics.levenberg_marquardt import linearize_residuals
from helpers.numerics.linalg import log_sum_exp

DOF = 3
INFLATION = 2  # of a fitted covariance, so that draws reach along a curved ridge
SCAN_DISTANCES = np.geomspace(1e-9, 1, 40)  # as fractions of an entry's range
MIN_SHARE = 0.1  # of each component, before they are normalized


class StudentT:
    """A multivariate t distribution, with its center and scale rounded to `spacing`."""

    def __init__(self, center: Array, covariance: Array, spacing: Array) -> None:
        scaled = covariance / spacing / spacing.T
        self.root = np.rint(np.linalg.cholesky(scaled + np.diag(1 + 1e-10 * scaled.diagonal())))
        self.center = np.rint(center[:, None] / spacing)
        self.spacing = spacing

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        normals = rng.standard_normal((len(self.root), count))
        scales = np.sqrt(DOF / rng.chisquare(DOF, count))
        return np.asarray((self.center + self.root @ normals * scales) * self.spacing)

    def compute_log_density(self, c: Array) -> Array:
        power = (DOF + len(c)) / 2
        squares = (np.linalg.inv(self.root) @ (c / self.spacing - self.center)) ** 2
        constant = lgamma(power) - lgamma(DOF / 2) - len(c) / 2 * log(DOF * pi)
        log_volume = np.log(self.root.diagonal() * self.spacing[:, 0]).sum()
        return np.asarray(constant - log_volume - power * np.log1p(squares.sum(axis=0) / DOF))


class Product:
    """Independent parameters."""

    def __init__(self, factors: list[GridDensity]) -> None:
        self.factors = factors

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Return a Latin hypercube sample, which has less error in each parameter's tails."""
        strata = [(rng.permutation(count) + rng.random(count)) / count for _ in self.factors]
        return np.array(list(map(GridDensity.compute_quantiles, self.factors, strata, strict=True)))

    def compute_log_density(self, c: Array) -> Array:
        return np.asarray(sum(map(GridDensity.compute_log_density, self.factors, c, strict=True)))


class Proposal:
    """Draws are rounded to a fine lattice.

    Otherwise rounding errors would grow along a chain, and another machine would print other
    intervals.
    """

    def __init__(self, profile: Profile, mode: Array) -> None:
        conditionals = list(_find_conditionals(profile, mode))
        precision = _estimate_precision(profile, mode, conditionals)
        spacing = 2 ** np.floor(np.log2(precision.diagonal() ** -0.5 / 64))
        self.spacing = np.maximum(spacing, 2 * np.spacing(np.abs(mode)))[:, None]
        self.tempered = list(map(_temper, conditionals, profile.bounds.T, strict=True))
        self.product = Product(self.tempered)
        self.local = StudentT(mode, _invert_precision(precision), self.spacing)
        self.components: list[Product | StudentT] = [self.product, self.local]
        self.shares = np.array([0.5, 0.5])

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        counts = rng.multinomial(count, self.shares).tolist()
        c = np.hstack([x.draw(rng, size) for x, size in zip(self.components, counts, strict=True)])
        return self.round(rng.permutation(c, axis=1))

    def compute_log_density(self, c: Array) -> Array:
        return log_sum_exp(self._evaluate_components(c) + np.log(self.shares)[:, None])

    def adapt(self, draws: Array) -> None:
        """Fit a t distribution to posterior `draws`, and the shares by a step of EM."""
        fitted = StudentT(
            draws.mean(axis=1), INFLATION * np.atleast_2d(np.cov(draws)), self.spacing
        )
        self.components = [self.product, self.local, fitted]
        logp = self._evaluate_components(draws)
        shares = np.exp(logp - log_sum_exp(logp)).mean(axis=1) ** 2
        shares = np.maximum(shares / shares.sum(), MIN_SHARE).round(2)
        self.shares = shares / shares.sum()

    def widen_product(self, draws: Array) -> None:
        """Blend each conditional posterior with the marginal one, from many `draws`."""
        pairs = zip(self.tempered, map(GridDensity.from_draws, draws), strict=True)
        self.product = Product([mix_densities(pair, [0.5, 0.5]) for pair in pairs])

    def round(self, c: Array) -> Array:
        """Round to the middle of a cell, so never to a rate of exactly 0."""
        return np.asarray((np.floor(c / self.spacing) + 0.5) * self.spacing)

    def _evaluate_components(self, c: Array) -> Array:
        return np.array([component.compute_log_density(c) for component in self.components])


def _find_conditionals(profile: Profile, mode: Array) -> Iterator[GridDensity]:
    """Yield the posterior of each entry of c, given the others."""
    for index, term in enumerate(profile.terms):
        [entries] = profile.terms.locate([index])
        partial = profile.fix_terms(mode, [index])
        if term.parameter_count == 1:
            yield search_posterior(partial, mode[entries]).density
        else:
            yield from (_scan_entry(partial, mode[entries], x) for x in range(len(entries)))


def _scan_entry(profile: Profile, mode: Array, entry: int) -> GridDensity:
    """Tabulate the posterior along one entry of a vector, at every scale around the mode."""
    low, high = profile.bounds[:, entry]
    offsets = np.outer([-1, 1], (high - low) * SCAN_DISTANCES)
    grid = np.union1d(np.linspace(low, high, 33), np.clip(mode[entry] + offsets, low, high))
    line = np.repeat(mode[:, None], len(grid), axis=1)
    line[entry] = grid
    return GridDensity(grid, -profile.dof / 2 * np.log(profile.compute_objective(line)))


def _estimate_precision(profile: Profile, mode: Array, conditionals: list[GridDensity]) -> Array:
    """Return the Gauss-Newton precision at the mode, plus that of the uniform prior."""
    _, linearization = linearize_residuals(profile.compute_residuals, mode[None], profile.bounds)
    precision = profile.dof * linearization.hessian[0] / max(linearization.value[0], 1e-30)
    precision += np.diag(12 / np.ptp(profile.bounds, axis=0) ** 2)
    for index, density in enumerate(conditionals):  # a flat top has no curvature at its mode
        width = np.ptp(density.compute_quantiles(np.array([0.1, 0.9])))
        precision[index, index] = max(precision[index, index], max(width, 1e-100) ** -2)
    return np.asarray(precision)


def _invert_precision(precision: Array) -> Array:
    scales = np.outer(*[precision.diagonal() ** -0.5] * 2)
    return np.asarray(np.linalg.inv(precision * scales + 1e-13 * np.eye(len(precision))) * scales)


def _temper(density: GridDensity, bounds: Array) -> GridDensity:
    """Mix powers of `density`, so that draws also reach its tails and its minor modes."""
    uniform = GridDensity(bounds, np.zeros(2))
    powers = [GridDensity(density.grid, power * density.logp) for power in (1, 1 / 2, 1 / 8)]
    return mix_densities([*powers, uniform], [0.65, 0.15, 0.15, 0.05])
