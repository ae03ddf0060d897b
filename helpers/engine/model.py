"""A sum of terms, with the trend and the covariates: its fixed columns and its coefficients."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from math import comb
from typing import NamedTuple

import numpy as np

from helpers.aliases import Array
from helpers.engine.term_list import TermList
from helpers.inputs.observations import NewRows, Observations
from helpers.numerics.linalg import EPSILON, solve_triangular, triangularize_twice
from helpers.terms.base import Term

COEFFICIENT_NAME = re.compile(r"b\d+")
RESERVED_NAME = re.compile(r"b\d+|c\d*|sigma|rho\d*")


class Coefficients(NamedTuple):
    """Coefficients of the lectures' columns. The last axis of each array runs over draws."""

    trend: Array
    fixed: dict[Term, Array]
    varying: list[Array]  # for each entry of Model.terms
    named: dict[str, Array]  # all of them: b0, b1, ..., then the covariates


class Model:
    """`components` has one term for each distinct model, and `terms` one for each c to locate.

    The engine's coefficients `b` multiply `fixed_columns`, and then each term's columns.
    """

    def __init__(
        self, data: Observations, components: Sequence[Term], terms: Sequence[Term]
    ) -> None:
        self.data = data
        self.components = components
        self.terms = TermList(terms)
        self.degree = max(
            term.polynomial_degree if term in terms else term.get_implied_degree()
            for term in components
        )
        self.center = (data.t[0] + data.t[-1]) / 2
        self.half_span = (data.t[-1] - data.t[0]) / 2
        self._blocks = [term.make_fixed_columns(data.t) for term in components]
        self._covariate_names = [name for x in data.covariates for name in x.column_names]
        columns = np.vstack([self._make_trend(data.t), *self._blocks, data.covariate_columns])
        self._triangle = triangularize_twice(np.vstack([columns, data.y]))
        self.is_kept = self._triangle.diagonal()[:-1] > 0
        self.fixed_columns = columns[self.is_kept]

    def with_terms(self, terms: Sequence[Term]) -> Model:
        return Model(self.data, self.components, terms)

    @cached_property
    def name(self) -> str:
        return " + ".join(dict.fromkeys(term.name for term in self.components))

    def evaluate_curves(self, rows: NewRows, c: Array, b: Array) -> Array:
        """Return the linear predictor at new rows, with shape (row, draw)."""
        blocks = [term.make_fixed_columns(rows.t) for term in self.components]
        fixed = np.vstack([self._make_trend(rows.t), *blocks, rows.covariate_columns])[self.is_kept]
        with np.errstate(over="ignore", invalid="ignore"):  # growth, far from the data
            columns = self.terms.evaluate_columns(rows.t, c)
            varying = np.einsum("jdt,jd->td", columns, b[len(fixed) :])
            return np.asarray(varying + fixed.T @ b[: len(fixed)])

    def convert_coefficients(self, c: Array, b: Array) -> Coefficients:
        """Convert the engine's coefficients at each candidate."""
        sizes = [len(self.fixed_columns), *(term.column_count for term in self.terms)]
        kept_b, *blocks, _ = np.split(b, np.cumsum(sizes))
        fixed_b = np.zeros((len(self.is_kept), b.shape[1]))
        fixed_b[self.is_kept] = kept_b
        edges = np.cumsum([self.degree + 1, *map(len, self._blocks)])
        scaled_trend, *fixed, covariates = np.split(fixed_b, edges)
        trend = self._make_trend_conversion() @ scaled_trend
        varying = []
        for term, term_c, block in zip(self.terms, self.terms.split(c), blocks, strict=True):
            converted, addition = term.convert_coefficients(term_c, block)
            trend[: len(addition)] += addition
            varying.append(converted)

        _, *masks, is_covariate_kept = np.split(self.is_kept, edges)
        is_alone = len(self.components) == 1 and self.degree < 0  # so every column is listed
        rows = list(trend)
        for term, block, mask in zip(self.components, fixed, masks, strict=True):
            repeats = [varying[index] for index in self.terms.repeats.get(term, [])]
            rows += term.order_coefficients(block if is_alone else block[mask], repeats)
        named = {f"b{index}": row for index, row in enumerate(rows)}
        named |= compress(zip(self._covariate_names, covariates, strict=True), is_covariate_kept)
        return Coefficients(trend, dict(zip(self.components, fixed, strict=True)), varying, named)

    def check_identifiable(self) -> None:
        """Raise ValueError if a coefficient cannot be estimated, or nothing is left to fit."""
        trend_names = ["the intercept", "t", *(f"t^{power}" for power in range(2, self.degree + 1))]
        names = trend_names[: self.degree + 1]
        may_merge = [True] * len(names)  # a user's model can repeat the intercept, for example
        for term, block in zip(self.components, self._blocks, strict=True):
            names += [f"column {index} of {term.name}" for index in range(len(block))]
            may_merge += [term.parameter_count > 0] * len(block)
        for covariate in self.data.covariates:
            names += map(repr, covariate.column_names)
            may_merge += [False] * (len(covariate.column_names) - 1) + [bool(covariate.categories)]
        for index in np.flatnonzero(~self.is_kept & ~np.array(may_merge, bool)).tolist():
            kind = "covariate " * (index >= len(names) - len(self._covariate_names))
            cause = self._describe_dependence(index, names)
            raise ValueError(
                f"{kind}{names[index]} {cause}, so its coefficient cannot be estimated"
            )
        y = self.data.y
        rounding_error = 4 * EPSILON * np.sqrt(y @ y)
        if np.ptp(y) <= rounding_error / np.sqrt(len(y)):
            raise ValueError("y is constant, so there is nothing to locate")
        has_c = any(term.parameter_count for term in self.components)
        if has_c and self._triangle[-1, -1] <= 10 * rounding_error:
            raise ValueError(
                f"y is exactly linear in {' and '.join(names)}: there is nothing to locate"
            )

    def check_names(self) -> None:
        """Raise ValueError if two rows of the result's table would have one name."""
        for name in self._covariate_names:
            if RESERVED_NAME.fullmatch(name):
                raise ValueError(f"covariate {name!r} has the name of a parameter; rename it")
        for key in (key for term in self.components for key in term.parameter_names):
            if COEFFICIENT_NAME.fullmatch(key) or key in self._covariate_names:
                raise ValueError(
                    f"the key {key!r} of bounds is the name of another parameter; rename it"
                )

    def _describe_dependence(self, index: int, names: list[str]) -> str:
        triangle = self._triangle[:index, :index]
        sizes = np.abs(solve_triangular(triangle, self._triangle[:index, index]))
        sizes *= np.linalg.norm(triangle, axis=0)
        others = [names[j] for j in np.flatnonzero(sizes > 1e-8 * sizes.max(initial=0))]
        return f"is collinear with {' and '.join(others)}" if others else "is all zeros"

    def _make_trend(self, t: Array) -> Array:
        return np.vander((t - self.center) / self.half_span, self.degree + 1, increasing=True).T

    def _make_trend_conversion(self) -> Array:
        """Return the matrix from powers of (t - center) / half_span to powers of t."""
        matrix = np.zeros((self.degree + 1, self.degree + 1))
        for low, high in zip(*np.triu_indices(len(matrix)), strict=True):
            shift = (-self.center) ** (high - low)
            matrix[low, high] = comb(high, low) * shift / self.half_span**high
        return matrix
