"""The fast path of a profile: factor the terms' cross-products, without a pass over the rows."""

from functools import cache
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple, Self

import numpy as np

from helpers.aliases import Array
from helpers.engine.term_list import TermList
from helpers.numerics.linalg import factor_gram, get_diagonal
from helpers.numerics.whitening import Whitener
from helpers.terms.base import GramFunction, Projector, Term

MAX_PIVOT_ERROR = 1e-4  # relative


class GramEvaluator(NamedTuple):
    """Eliminates the fixed columns from Z(c)'QZ(c), and factors that Schur complement."""

    terms: TermList
    whitener: Whitener
    null_rss: Array
    projectors: list[Projector]
    gram_functions: dict[tuple[int, int], GramFunction]

    @classmethod
    def build(cls, terms: TermList, whitener: Whitener, basis: Array) -> Self | None:
        """Return None unless every term, and every pair of terms, has a fast path.

        `basis` holds the whitened fixed columns, orthonormalized, and then their residual.
        """
        vectors = whitener.multiply_transpose(basis)
        get_projector = cache(lambda term: term.make_projector(vectors))
        get_gram = cache(lambda term, other: _make_gram(whitener, term, other))
        if not terms or not all(map(get_projector, terms)):
            return None
        gram_functions = {}
        for i, j in combinations_with_replacement(range(len(terms)), 2):
            function = get_gram(terms[i], None if i == j else terms[j])
            if function is None:
                return None
            gram_functions[i, j] = function
        null_rss = np.vecdot(basis[-1], basis[-1])
        return cls(terms, whitener, null_rss, list(map(get_projector, terms)), gram_functions)

    def factorize(self, c: Array, nodes: Array, tolerance: float) -> tuple[Array, Array]:
        """Return the last columns of R, and mark candidates whose RSS may miss `tolerance`."""
        parts = self.terms.split(c)
        products = np.concatenate([self.projectors[i](x, nodes) for i, x in enumerate(parts)])
        width = len(products)
        fixed_count = products.shape[1] - 1
        factor = np.zeros((fixed_count + width + 1, width + 1, len(nodes), c.shape[1]))
        projections = factor[:fixed_count, :-1]
        projections[:] = products[:, :-1].swapaxes(0, 1)
        gram = factor[fixed_count:]
        edges = np.cumsum([0, *(term.column_count for term in self.terms)])
        blocks = [slice(*pair) for pair in pairwise(edges)]
        for (i, j), compute_gram in self.gram_functions.items():
            gram[blocks[i], blocks[j]] = compute_gram(parts[i], parts[j], nodes)
        # A term's sums share their rounding error, so its largest column sets the scale.
        magnitudes = np.abs(get_diagonal(gram)[:-1, :1])
        for columns in blocks:
            magnitudes[columns] = magnitudes[columns].max(axis=0)
        magnitudes = magnitudes * self.whitener.error_gains[nodes]
        gram[:-1, :-1] -= np.einsum("fi...,fj...->ij...", projections, projections)
        gram[:-1, -1] = products[:, -1]
        gram[-1, -1] = null_rss = self.null_rss[nodes]
        pivots = get_diagonal(factor_gram(gram)) ** 2
        rounding_error = max(term.rounding_error for term in self.terms)
        pivot_error = rounding_error * (magnitudes / pivots[:-1]).max(axis=0)
        rss_error = pivot_error * (null_rss - pivots[-1]) + rounding_error * null_rss
        is_accurate = (pivot_error < MAX_PIVOT_ERROR) & (rss_error / tolerance <= pivots[-1])
        return factor, ~is_accurate.all(axis=0)


def _make_gram(whitener: Whitener, term: Term, other: Term | None) -> GramFunction | None:
    """Either term of a pair may know how to multiply them."""
    function = term.make_gram(whitener, other)
    if function or other is None:
        return function
    reverse = other.make_gram(whitener, term)
    return reverse and (lambda c, other_c, nodes: reverse(other_c, c, nodes).swapaxes(0, 1))
