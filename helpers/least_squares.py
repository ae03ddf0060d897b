"""Ordinary least squares of y on X(c), at every c of a grid at once.

The results are those of `sm.OLS(y, model(t, c)).fit()` in a loop over c. They come from the
triangular factor R of [X(c), y], which has X'X = R'R in its first columns and sqrt(RSS) last.
`Profile.factorize_directly` is the plain Gram-Schmidt that computes it.
"""

from functools import cached_property
from typing import Any

import numpy as np

from helpers.aliases import Array, ModelFunction
from helpers.binding import bind_to_grid, check_size
from helpers.engine.model import Model
from helpers.engine.profile import Profile
from helpers.inputs.observations import parse_observations
from helpers.noise.base import Noise
from helpers.numerics.linalg import get_diagonal, solve_triangular


class Solution:
    """Arrays have an entry for each c on their first axis.

    `rss` and `log_determinant` are floats for a single c.
    """

    def __init__(self, model: Model, c: Array, is_scalar: bool) -> None:
        data = model.data
        independent = Noise(data.t, np.ones(len(data.t)))
        profile = Profile(model.terms, model.fixed_columns, data.y, independent)
        self._model = model
        self._c = c
        self._is_scalar = is_scalar
        self._triangle = profile.factorize(c)[:, :, 0]  # independent errors have one node
        self.n = len(data.t)
        self.p = len(self._triangle) - 1
        self.rss = self._match_shape(np.maximum(self._triangle[-1, -1] ** 2, profile.min_rss))

    @cached_property
    def b(self) -> Array:
        """The least-squares coefficients, with shape (c, p)."""
        return self._to_lecture_coefficients(
            solve_triangular(self._triangle[:-1, :-1], self._triangle[:-1, -1])
        )

    @cached_property
    def covariance_root(self) -> Array:
        """A matrix L with L L' = (X'X)^-1, with shape (c, p, p)."""
        columns = [solve_triangular(self._triangle[:-1, :-1], unit) for unit in self._unit_vectors]
        return np.stack([self._to_lecture_coefficients(column) for column in columns], axis=-1)

    @cached_property
    def log_determinant(self) -> Any:
        """log |X'X|, which is -inf where X loses rank."""
        # The engine's columns are better conditioned than X, and are X times this matrix.
        conversion = np.stack(
            [self._to_lecture_coefficients(unit) for unit in self._unit_vectors], axis=-1
        )
        with np.errstate(divide="ignore"):
            log_norms = np.log(get_diagonal(self._triangle)[:-1]).sum(axis=0)
        return self._match_shape(2 * (log_norms - np.linalg.slogdet(conversion).logabsdet))

    @property
    def _unit_vectors(self) -> Array:
        return np.repeat(np.eye(self.p)[..., None], self._c.shape[1], axis=2)

    def _to_lecture_coefficients(self, b: Array) -> Array:
        return np.column_stack(list(self._model.convert_coefficients(self._c, b).named.values()))

    def _match_shape(self, values: Array) -> Any:
        return float(values[0]) if self._is_scalar else values


def solve_least_squares(model: ModelFunction, t: Any, y: Any, c: Any) -> Solution:
    """Regress y on model(t, c), for one c or for each c of a grid. Incomplete rows are left out."""
    data = parse_observations(t, y)
    term, grid = bind_to_grid(model, data, c, "c")
    bound_model = Model(data, components=[term], terms=[term])
    check_size(data, len(bound_model.is_kept) + term.column_count + 1, extra_row_count=0)
    bound_model.check_identifiable()
    return Solution(bound_model, term.from_user_units(grid[None]), np.ndim(c) == 0)


def resolve_grid(model: ModelFunction, t: Any, y: Any, grid: Any) -> Any:
    """Return `grid` or, if RSS(c) is a step function, two points that span each step within it."""
    data = parse_observations(t, y)
    term, _ = bind_to_grid(model, data, grid, "grid")
    if term.is_continuous:
        return grid
    starts, stops = term.make_grid().reshape(-1, 2).T
    margins = 1e-4 * (stops - starts)  # dates are rounded to a microsecond
    return data.axis.to_times(np.append(starts + margins, stops - margins))
