"""A fast path for any smooth term near its posterior: Chebyshev interpolation in c."""

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from helpers.aliases import Array
from helpers.engine.profile import Profile
from helpers.numerics.linalg import compute_norms
from helpers.numerics.whitening import Whitener
from helpers.terms.base import GramFunction, Projector, Term, select_nodes

POINT_COUNTS = (8, 20)  # the second is tried if the first is too few
CHECK_COUNT = 16
COLUMN_TOLERANCE = 1e-9  # relative
MIN_ROW_COUNT = 200  # with fewer, direct evaluation is as fast


class InterpolatedTerm(Term):
    """Within (low, high), each column is a polynomial in c. Elsewhere it is evaluated directly."""

    def __init__(self, term: Term, low: float, high: float, point_count: int) -> None:
        super().__init__(term.data, term.bounds)
        self.term = term
        self.column_count = term.column_count
        self.center = (low + high) / 2
        self.radius = (high - low) / 2
        self.degree = point_count - 1
        points = chebpts1(point_count)
        values = term.evaluate_columns(term.t, self.center + self.radius * points[None])
        # The coefficients have shape (column, degree, row).
        self.series = np.linalg.solve(chebvander(points, self.degree), values)

    def evaluate_columns(self, t: Array, c: Array) -> Array:
        return self.term.evaluate_columns(t, c)

    def is_accurate(self, c: Array) -> bool:
        """Compare with the term itself, which may do anything between the interpolation points."""
        exact = self.evaluate_columns(self.t, c)
        errors = compute_norms(self._evaluate_polynomials(c) @ self.series - exact)
        return bool((errors < COLUMN_TOLERANCE * compute_norms(exact)).all())

    def make_projector(self, vectors: Array) -> Projector:
        products = np.einsum("jdr,vkr->jvkd", self.series, vectors, optimize=True)
        return lambda c, nodes: select_nodes(products @ self._evaluate_polynomials(c).T, nodes)

    def make_gram(self, whitener: Whitener, other: Term | None) -> GramFunction | None:
        rows = self.series.reshape(-1, len(self.t))
        project = (other or self).make_projector(whitener.multiply_precision(rows))
        if project is None:
            return None

        def compute_gram(c: Array, other_c: Array, nodes: Array) -> Array:
            products = project(other_c, nodes)
            products = products.reshape(len(products), *self.series.shape[:2], *products.shape[2:])
            return np.asarray(np.einsum("md,jidam->ijam", self._evaluate_polynomials(c), products))

        return compute_gram

    def _evaluate_polynomials(self, c: Array) -> Array:
        x = (c[0] - self.center) / self.radius
        return chebvander(np.where(np.abs(x) <= 1, x, np.nan), self.degree)


def accelerate_profile(profile: Profile, draws: Array) -> Profile:
    """Return an equal profile that is fast around `draws`, if `profile` is not and that works."""
    if len(profile.y) < MIN_ROW_COUNT or profile.fast_path:
        return profile
    pairs = zip(profile.terms, profile.terms.split(draws), strict=True)
    return profile.replace_terms([_interpolate(term, values) for term, values in pairs])


def _interpolate(term: Term, draws: Array) -> Term:
    if not term.is_smooth or len(draws) > 1:
        return term
    checks = np.quantile(draws, np.linspace(0.01, 0.99, CHECK_COUNT))
    width = checks[-1] - checks[0]
    low, high = np.clip([checks[0] - width / 2, checks[-1] + width / 2], *term.bounds)
    for point_count in POINT_COUNTS if width else ():
        with np.errstate(all="ignore"):
            interpolated = InterpolatedTerm(term, low, high, point_count)
            if interpolated.is_accurate(checks[None]):
                return interpolated
    return term
