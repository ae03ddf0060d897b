"""The profile: the posterior of c, for any terms under any noise.

At each c the linear coefficients are eliminated (variable projection; Golub and Pereyra 1973).
With W the whitening matrix at the noise's parameters theta,

    p(c, theta | y)  ~  |W| (|X'X| / |X'W'WX|)^(1/2) RSS_W^(-(n - p)/2).

Everything comes from R, the triangular factor of W [fixed columns, Z(c), y]. Only its columns for
Z(c) and y depend on c, so only they are computed for each candidate. They are called its factor.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Self

import numpy as np
lazy from scipy.special import chdtri

from helpers.aliases import Array
from helpers.engine.gram import GramEvaluator
from helpers.engine.term_list import TermList
from helpers.noise.base import Noise
from helpers.numerics.batching import map_batches
from helpers.numerics.linalg import (
    EPSILON,
    compute_norms,
    get_diagonal,
    log_sum_exp,
    solve_triangular,
    sum_log_diagonal,
    triangularize,
    triangularize_twice,
)
from helpers.terms.base import Term

type Formula = Callable[..., Array]  # (factor, nodes, *arrays) -> a value for each candidate

BATCH_ELEMENTS = 2**17  # chosen to fit the CPU cache
LOG_DENSITY_TOLERANCE = 5e-3
MAX_EXACT_ROWS = 5000
MIN_FAST_CANDIDATES = 4  # fewer do not repay the fast path's tables


class Profile:
    """Candidates `c` have shape (parameter, candidate).

    Coefficients `b` multiply the outliers' indicators, then `fixed_columns`, then each term.

    A node is a value of theta, and `node_index` counts those. `nodes` selects from the whitener's
    stack of matrices, which under correlated errors has one more in front, with only the weights.
    """

    def __init__(self, terms: Sequence[Term], fixed_columns: Array, y: Array, noise: Noise) -> None:
        self.terms = TermList(terms)
        self.bounds = self.terms.bounds
        self.noise = noise
        self.whitener = noise.whitener
        self.own_columns = fixed_columns
        self.fixed_columns = np.vstack([noise.indicator_columns, fixed_columns])
        self.y = y.copy()
        if noise.outliers:  # their values do not matter, and a huge one would cost digits
            self.y[list(noise.outliers)] = np.median(y)
        self.basis = self.whitener.whiten_all(np.vstack([self.fixed_columns, self.y]))
        self.data_norm = float(compute_norms(self.y / noise.row_scale)[0])
        self.fixed_triangle = triangularize_twice(self.basis)
        self.row_weights = 1 / noise.row_scale
        self.weighted_basis = self.basis[:, 0]
        self.column_count = self.terms.column_count
        fixed_rank = int(np.count_nonzero(self.fixed_triangle[..., 0].diagonal()[:-1]))
        self.dof = len(y) - fixed_rank - self.column_count
        self.min_rss = (4 * EPSILON * self.data_norm) ** 2 + 1e-300

    def replace_terms(self, terms: Sequence[Term], fixed_columns: Array | None = None) -> Self:
        columns = self.own_columns if fixed_columns is None else fixed_columns
        return type(self)(terms, columns, self.y, self.noise)

    def fix_terms(self, c: Array, free: Sequence[int]) -> Self:
        """Return the profile of the terms at indexes `free`, with the others fixed at `c`."""
        parts = self.terms.split(c[:, None])
        fixed = [i for i in range(len(self.terms)) if i not in free]
        if not fixed:
            return self
        columns = [self.terms[i].evaluate_columns(self.noise.t, parts[i])[:, 0] for i in fixed]
        free_terms = [self.terms[i] for i in free]
        return self.replace_terms(free_terms, np.vstack([self.own_columns, *columns]))

    def calibrate(self, c: Array, is_test: bool = False) -> Profile:
        """Return the profile whose density is the posterior, or gives a p-value.

        `c` is the mode, or is empty if it is a scalar that has not been located yet. Like
        `linearize`, this is for a subclass that is not least squares.
        """
        return self

    def linearize(self, c: Array | None = None) -> Profile:
        """Return the least-squares profile that approximates this one at `c`, or without terms."""
        return self

    def narrow(self) -> Self:
        """Return this profile of one term, if possible on less range that holds its posterior."""
        term = self.terms[0].narrow(self)
        return self if term is None else self.replace_terms([term])

    def find_optimum(self) -> Array | None:
        """Return the mode of c, if every term repeats one that has a closed form for it."""
        if len(self.terms.repeats) > 1 or len(self.noise.theta) > 1:
            return None
        return self.terms[0].find_optimum(self, len(self.terms))

    def compute_objective(self, c: Array) -> Array:
        """Return the posterior density of c to the power -2 / dof: in effect, a relative RSS."""

        # Least squares is searched to nine digits, wherever a pass over the rows is affordable.
        is_exact = self.whitener.node_count == 1 and len(self.y) <= MAX_EXACT_ROWS
        tolerance = 1e-9 if is_exact else None
        return self._map_formula(self._integrate, c, self.whitener.all_nodes, tolerance=tolerance)

    def compute_log_density(self, c: Array, node_index: Array | None = None) -> Array:
        """Return log p(c, theta) with shape (node, candidate), at every node or at one for each."""
        nodes = self.whitener.all_nodes if node_index is None else self.pair_nodes(node_index)
        return self._map_formula(self._compute_log_density, c, nodes)

    def compute_residuals(self, c: Array) -> Array:
        """Return the whitened residuals, scaled so that their sum of squares is the objective."""

        nodes = self.whitener.all_nodes

        def evaluate(c: Array) -> Array:
            factor, residuals = self.factorize_directly(c, nodes)
            norms = np.maximum(compute_norms(residuals[-1]), np.sqrt(self.min_rss))
            return np.asarray(residuals[-1].T * (np.sqrt(self._integrate(factor, nodes)) / norms))

        with np.errstate(all="ignore"):
            return map_batches(evaluate, self.get_direct_batch_size(nodes), c).T

    def factorize(self, c: Array, tolerance: float = 1e-10) -> Array:
        """Return R, with shape (column, column, node, candidate)."""
        nodes = self.whitener.all_nodes
        triangles = self._map_formula(self._expand_factor, c, nodes, tolerance=tolerance)
        return triangles[:, :, -len(self.noise.theta) :]

    def solve(self, c: Array) -> Array:
        """Return the generalized least-squares coefficients at one value of c."""
        triangle = self.factorize(c[:, None])[:, :, -1, 0]
        return solve_triangular(triangle[:-1, :-1], triangle[:-1, -1])

    def compute_log_likelihood(self, c: Array) -> float:
        """Return the log likelihood at one value of c, maximized over b and sigma."""
        variance = max(self.estimate_sigma(c) ** 2 * self.dof, self.min_rss) / len(self.y)
        log_determinant = self.whitener.log_determinants[-1]
        return float(log_determinant - len(self.y) / 2 * (np.log(2 * np.pi * variance) + 1))

    def estimate_sigma(self, c: Array) -> float:
        return float(self.factorize(c[:, None])[-1, -1, -1, 0] / np.sqrt(self.dof))

    def draw(self, c: Array, node_index: Array, normals: Array, uniform: Array) -> Array:
        """Return rows of b, then sigma. RSS / sigma^2 is chi-square, and given it b is normal."""

        def draw_batch(factor: Array, nodes: Array, normals: Array, chi_square: Array) -> Array:
            triangle = self._expand_factor(factor, nodes)[:, :, -1]
            sigma = np.maximum(triangle[-1, -1], np.sqrt(self.min_rss)) / np.sqrt(chi_square)
            b = solve_triangular(triangle[:-1, :-1], triangle[:-1, -1] + sigma * normals)
            return np.vstack([b, sigma])

        nodes = self.pair_nodes(node_index)[-1:]
        return self._map_formula(draw_batch, c, nodes, normals, chdtri(self.dof, uniform))

    def evaluate_design(self, c: Array) -> Array:
        """Return the columns of X at one value of c, without the outliers' indicators."""
        columns = self.terms.evaluate_columns(self.noise.t, c[:, None])
        return np.vstack([self.own_columns, columns[:, 0]])

    # The methods of ProfileView, for terms. They use the last node.

    def compute_triangle(self, c: Array) -> Array:
        """Return the rows of R for Z(c) and y, only accurately enough to rank the candidates."""
        size = self.column_count + 1
        nodes = self.whitener.all_nodes
        return self._map_formula(
            lambda factor, _: factor[-size:, :, -1], c, nodes, tolerance=np.inf
        )

    def residualize(self, columns: Array) -> Array:
        """Return `columns` and then y, whitened and orthogonal to the fixed columns."""
        basis = self.basis[:, -1]
        whitened = self.whitener.whiten(columns[None], self.whitener.all_nodes[-1:])[0, 0]
        whitened -= whitened @ basis[:-1].T @ basis[:-1]
        return np.vstack([whitened, basis[-1]])

    @cached_property
    def fast_path(self) -> GramEvaluator | None:
        return GramEvaluator.build(self.terms, self.whitener, self.basis)

    def _map_formula(
        self,
        formula: Formula,
        c: Array,
        nodes: Array,
        *arrays: Array,
        tolerance: float | None = None,
    ) -> Array:
        """Evaluate `formula` in batches, by the fast path wherever the RSS meets `tolerance`."""
        tolerance = tolerance or LOG_DENSITY_TOLERANCE / max(self.dof, 1)
        is_worthwhile = c.shape[1] >= MIN_FAST_CANDIDATES or "fast_path" in vars(self)  # cached
        fast_path = self.fast_path if is_worthwhile else None

        def get_nodes(index: Array) -> Array:
            return nodes if nodes.shape[1] == 1 else nodes[:, index]

        def factorize_directly(index: Array) -> Array:
            size = self.get_direct_batch_size(nodes)
            return map_batches(
                lambda i: self.factorize_directly(c[:, i], get_nodes(i))[0], size, index
            )

        def evaluate(index: Array, c: Array, *arrays: Array) -> Array:
            if fast_path is None:
                return formula(factorize_directly(index), get_nodes(index), *arrays)
            factor, is_inexact = fast_path.factorize(c, get_nodes(index), tolerance)
            if is_inexact.any():
                factor[..., is_inexact] = factorize_directly(index[is_inexact])
            return formula(factor, get_nodes(index), *arrays)

        factor_size = len(nodes) * (len(self.basis) + self.column_count) * (self.column_count + 1)
        batch_size = max(BATCH_ELEMENTS // factor_size, 256)
        with np.errstate(all="ignore"):
            return map_batches(evaluate, batch_size, np.arange(c.shape[1]), c, *arrays)

    def get_direct_batch_size(self, nodes: Array) -> int:
        return BATCH_ELEMENTS // (len(self.y) * len(nodes) * (self.column_count + 1))

    def factorize_directly(self, c: Array, nodes: Array) -> tuple[Array, Array]:
        """Return the columns of R for Z(c) and y, and the residuals, by orthogonalizing the rows.

        This is the reference that every fast path is tested against.
        """
        basis = self.basis[:, nodes]
        columns = np.empty((self.column_count + 1, len(nodes), c.shape[1], len(self.y)))
        columns[:-1] = self.whitener.whiten(self.terms.evaluate_columns(self.noise.t, c), nodes)
        columns[-1] = basis[-1]
        norms = compute_norms(columns[:-1])
        projections = np.zeros((len(basis) - 1, *columns.shape[:-1]))
        for projection, fixed_column in zip(projections, basis[:-1], strict=True):
            projection[:-1] = np.vecdot(columns[:-1], fixed_column)
            columns[:-1] -= projection[:-1, ..., None] * fixed_column
        triangle = triangularize(columns, np.maximum(norms, norms[:, :1]))
        return np.concatenate([projections, triangle]), columns[-1]

    def _expand_factor(self, factor: Array, nodes: Array) -> Array:
        """Complete R with the columns that do not depend on c."""
        count = len(factor) - factor.shape[1]
        triangle = np.zeros((len(factor), len(factor), *factor.shape[2:]))
        triangle[:, count:] = factor
        triangle[:count, :count] = self.fixed_triangle[:count, :count, nodes]
        triangle[:count, -1] = self.fixed_triangle[:count, -1, nodes]
        return triangle

    def pair_nodes(self, node_index: Array) -> Array:
        """Return the whitener's first matrix, which the prior needs, and each candidate's own."""
        if self.whitener.node_count == 1:
            return self.whitener.all_nodes
        return np.array([0 * node_index, node_index + 1])

    @cached_property
    def _log_node_weights(self) -> Array:
        """The factors of the density that do not depend on c, relative to the largest."""
        log_norms = np.log(self.fixed_triangle[-1, -1].clip(min=self.min_rss**0.5))
        weights = self.whitener.log_determinants - self.get_fixed_log_determinants()
        weights[-len(self.noise.theta) :] += self.noise.log_weights
        weights -= self.dof * (log_norms - log_norms[0])
        return np.asarray(weights - weights[-len(self.noise.theta) :].max())

    def get_fixed_log_determinants(self) -> Array:
        return sum_log_diagonal(self.fixed_triangle)

    def _compute_log_density(self, factor: Array, nodes: Array) -> Array:
        null_rss = np.maximum(self.fixed_triangle[-1, -1] ** 2, self.min_rss)[nodes]
        logp = -self.dof / 2 * np.log(np.maximum(factor[-1, -1] ** 2, self.min_rss) / null_rss)
        if len(nodes) > 1:
            norms = get_diagonal(factor[-factor.shape[1] :])[:-1]
            ratios = np.where((norms > 0) & (norms[:, :1] > 0), norms[:, :1] / norms, 1)
            logp = (logp + self._log_node_weights[nodes] + np.log(ratios).sum(axis=0))[1:]
        logp /= self.noise.variance_inflation
        return np.asarray(np.fmax(logp, -np.inf))  # a model that is not finite has no density

    def _integrate(self, factor: Array, nodes: Array) -> Array:
        """Return the objective, from the density summed over the nodes."""
        logp = log_sum_exp(self._compute_log_density(factor, nodes))
        return np.asarray(np.exp(np.minimum(-2 / self.dof * logp, 300)))
