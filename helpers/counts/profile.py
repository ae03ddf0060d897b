"""The profile for counts: at each c, a Poisson regression with a log link replaces least squares.

The deviance takes the place of the RSS. Correlated counts are handled by whitening the deviance
residuals, and overdispersion by quasi-likelihood (Wedderburn 1974), which weights the rows.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
lazy from scipy.special import chdtri, gammaln, xlogy

from helpers.aliases import Array
from helpers.counts.regression import compute_deviance_residuals, fit_poisson, scale_to_deviance
from helpers.engine.profile import Profile
from helpers.engine.search import search_term
from helpers.numerics.batching import map_batches
from helpers.numerics.linalg import solve_triangular, triangularize
from helpers.terms.base import Term

EXACT_SCAN_ELEMENTS = 100_000  # rows times candidates; a larger scan is screened first
MAX_EXACT_CANDIDATES = 256
SCREEN_CUTOFF = 20  # in log density
OVERDISPERSION_LEVEL = 0.05
MIN_COUNT_MEAN = 1e-4  # a zero with a lower mean says nothing about the dispersion


class Calibration(NamedTuple):
    """What the fit at the mode says. Arrays have an entry for each of the whitener's matrices."""

    means: Array  # of each row
    dispersion: Array
    deviance: Array
    dof: int
    is_dispersion_known: bool


class PoissonProfile(Profile):
    """Until `calibrate` is called, the objective is the deviance, which is enough for a search."""

    calibration: Calibration | None = None
    fast_path = None  # like the terms' closed forms and screens, it assumes least squares

    def find_optimum(self) -> None:
        return None

    def narrow(self) -> Self:
        return self

    def replace_terms(self, terms: Sequence[Term], fixed_columns: Array | None = None) -> Self:
        profile = super().replace_terms(terms, fixed_columns)
        profile.calibration = self.calibration
        return profile

    def calibrate(self, c: Array, is_test: bool = False) -> Profile:
        """Scale the deviance by Pearson's dispersion, or by 1 if the counts pass for Poisson."""
        if self.terms and not len(c):
            c = search_term(self, c)
        columns = self._stack_columns(c[:, None])
        means = self._fit(columns)[0]
        pearson = (self.whitener.whiten_all((self.y - means) / np.sqrt(means))[0] ** 2).sum(axis=1)
        deviance = self._factorize_weighted(columns, means, self.whitener.all_nodes)[0][-1, -1] ** 2
        dof = max(self.dof - np.count_nonzero(means < MIN_COUNT_MEAN), 1)
        is_poisson = pearson[0] < chdtri(dof, 0.5 if is_test else OVERDISPERSION_LEVEL)
        # Correlation moves the dispersion between nodes, so only its overall size is set to 1.
        pearson = np.maximum(pearson, 1e-300)
        dispersion = pearson / (pearson[0] if is_poisson else dof)
        profile = copy(self)
        is_known = bool(is_poisson) and not is_test
        profile.calibration = Calibration(means[0], dispersion, deviance[:, 0], self.dof, is_known)
        return profile

    def linearize(self, c: Array | None = None) -> Profile:
        columns = self.fixed_columns[:, None] if c is None else self._stack_columns(c[:, None])
        [means] = self._fit(columns)[0]
        weights = np.maximum(means, 1e-3 * self.y.mean())
        noise = replace(self.noise, row_scale=self.noise.row_scale / np.sqrt(weights))
        response = np.log(means) + (self.y - means) / weights
        return Profile(self.terms, self.own_columns, response, noise)

    def compute_objective(self, c: Array) -> Array:
        """In a long scan, refit only the candidates that the working regression ranks best."""
        if c.shape[1] <= max(EXACT_SCAN_ELEMENTS // len(self.y), 100) or len(c) > 1:
            return super().compute_objective(c)
        values = self.linearize().compute_objective(c)
        for _ in range(2):
            shortlist = np.argsort(values)[:16]
            best = shortlist[super().compute_objective(c[:, shortlist]).argmin()]
            values = self.linearize(c[:, best]).compute_objective(c)
        close_count = np.count_nonzero(self.dof / 2 * np.log(values / values[best]) < SCREEN_CUTOFF)
        shortlist = np.append(best, np.argsort(values)[: min(close_count, MAX_EXACT_CANDIDATES)])
        exact = super().compute_objective(c[:, shortlist])
        values = np.maximum(values * exact[0] / values[best], exact.min() * (1 + 1e-6))
        values[shortlist] = exact
        return values

    def draw(self, c: Array, node_index: Array, normals: Array, uniform: Array) -> Array:
        """Draw around Firth's (1993) estimate, which stays finite where a segment is all zeros."""
        assert self.calibration
        dispersion = self.calibration.dispersion[self.pair_nodes(node_index)[-1]]
        if not self.calibration.is_dispersion_known:
            dispersion = dispersion * self.dof / chdtri(self.dof, uniform)
        sigma = np.broadcast_to(np.sqrt(dispersion), uniform.shape)

        def draw_batch(c: Array, node_index: Array, normals: Array, sigma: Array) -> Array:
            columns = self._stack_columns(c)
            means, b = self._fit(columns, reduces_bias=True)
            nodes = self.pair_nodes(node_index)[-1:]
            triangle = self._factorize_weighted(columns, means, nodes)[0][:-1, :-1, 0]
            step = solve_triangular(triangle, sigma * normals)
            log_means, changes = np.einsum("kjm,jmr->kmr", [b, step], columns)
            return np.vstack([b + step * scale_to_deviance(log_means, changes), sigma])

        size = self.get_direct_batch_size(self.whitener.all_nodes[:1])
        return map_batches(draw_batch, size, c, node_index, normals, sigma)

    def compute_log_likelihood(self, c: Array) -> float:
        """Return the maximum for independent Poisson counts. No other noise defines one."""
        columns = self._stack_columns(c[:, None])
        [means], _ = fit_poisson(columns, self.y, self._guess_means(), np.ones(len(self.y)))
        return float((xlogy(self.y, means) - means - gammaln(self.y + 1)).sum())

    def estimate_sigma(self, c: Array) -> float:
        assert self.calibration
        return float(np.sqrt(self.calibration.dispersion[-1]))

    def get_fixed_log_determinants(self) -> Array:
        return np.zeros(self.whitener.node_count)  # each candidate's R includes the fixed columns

    def _stack_columns(self, c: Array) -> Array:
        fixed = np.repeat(self.fixed_columns[:, None], c.shape[1], axis=1)
        return np.concatenate([fixed, self.terms.evaluate_columns(self.noise.t, c)])

    def _guess_means(self) -> Array:
        if self.calibration:
            return np.asarray(np.maximum(self.calibration.means, self.y.mean() / 20))
        return np.asarray((self.y + self.y.mean()) / 2)

    def _fit(self, columns: Array, reduces_bias: bool = False) -> tuple[Array, Array]:
        return fit_poisson(columns, self.y, self._guess_means(), self.row_weights**2, reduces_bias)

    def _factorize_weighted(
        self, columns: Array, means: Array, nodes: Array
    ) -> tuple[Array, Array]:
        """Return R, with the root of the deviance in its corner, and the deviance residuals."""
        residuals = compute_deviance_residuals(self.y, means)
        rows = self.whitener.whiten(np.vstack([columns * np.sqrt(means), residuals[None]]), nodes)
        triangle = triangularize(rows)
        if self.noise.is_correlated:  # the projection stands for refitting b under correlation
            return triangle, rows[-1]
        residuals *= self.row_weights
        triangle[-1, -1] = np.linalg.norm(residuals, axis=-1)
        return triangle, residuals[None]

    def factorize_directly(self, c: Array, nodes: Array) -> tuple[Array, Array]:
        """Return all of R, since the weights make every column depend on c."""
        columns = self._stack_columns(c)
        means, b = self._fit(columns)
        triangle, residuals = self._factorize_weighted(columns, means, nodes)
        triangle[:-1, -1] = np.einsum("ijam,jm->iam", triangle[:-1, :-1], b)
        if self.calibration:
            # In place of the RSS, exp(x) makes the log density -deviance / (2 dispersion), and
            # 1 + x gives it the heavier tails of an estimated dispersion.
            _, dispersion, deviance, dof, is_dispersion_known = self.calibration
            scale = dof * dispersion[nodes]
            x = (triangle[-1, -1] ** 2 - deviance[nodes]) / scale
            ratio = np.where((x < 0) | is_dispersion_known, np.exp(np.minimum(x, 200)), 1 + x)
            triangle[-1, -1] = np.sqrt(scale * ratio)
        return triangle, residuals
