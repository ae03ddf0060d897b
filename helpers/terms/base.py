"""The interface of a term: the columns Z(c) that a model adds to the design matrix.

Inside the engine, c is in the coordinate in which its prior is uniform, and has shape
(parameter, candidate). A term may use any columns that span the same fits as the lectures' do.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from helpers.aliases import Array
from helpers.inputs.observations import Observations
from helpers.numerics.whitening import Whitener

type Projector = Callable[[Array, Array], Array]  # (c, nodes) -> (column, vector, node, candidate)
type GramFunction = Callable[[Array, Array, Array], Array]  # (c, other_c, nodes) -> (column, ...)


class ProfileView(Protocol):
    """What a term may ask of a profile, to locate its optimum or to propose starts."""

    fixed_columns: Array
    row_weights: Array  # 1 over each row's scale
    weighted_basis: Array  # the fixed columns times row_weights, orthonormalized; then y's residual
    whitener: Whitener

    def compute_triangle(self, c: Array) -> Array: ...

    def residualize(self, columns: Array) -> Array: ...


class Draws(NamedTuple):
    """The parameters of the terms of one class, in the user's units. The last axis is the draw."""

    c: Array  # shape (entry of c, draw)
    b: Array  # shape (column, draw)
    fixed_b: Array  # shape (fixed column, draw)
    trend: Array  # the polynomial's coefficients, from the intercept up
    c_intervals: Array  # shape (entry of c, 2)
    to_mean: Callable[[Array], Array]  # the inverse link


class Quantity(NamedTuple):
    """A derived quantity. The first entry of `values` is the estimate, and the rest are draws."""

    name: str
    values: Array
    interval: Array | None = None  # in place of the draws' quantiles
    is_time: bool = False


class Term:
    """A term bound to sorted times, with `bounds` of shape (2, parameter) in the user's units.

    A subclass defines `resolve_bounds`, `evaluate_columns` and `make_grid`. The rest is optional.
    """

    name = "term"
    parameter_label = ""  # in the summary, with {} for the term's number
    axis_label = "c"  # in a figure, with {time} for the name of t and {unit} for its unit
    column_count = 1
    polynomial_degree = 0  # of the trend that comes with the term, or -1 for no intercept
    max_count: float = np.inf
    is_vector = False  # whether c is reported as an array
    is_time = False  # whether c is a time, and so a date on dates
    is_continuous = True  # in c
    is_smooth = True  # whether the columns are analytic in c
    rounding_error = 1e-15  # relative, of the fast path

    def __init__(self, data: Observations, bounds: Array) -> None:
        self.data = data
        self.t = data.t
        self.span = float(data.t[-1] - data.t[0])
        self.bounds = self.from_user_units(bounds)
        self.parameter_count = bounds.shape[1]
        self.parameter_names: tuple[str, ...] = ()

    @classmethod
    def resolve_bounds(cls, data: Observations, bounds: Array | None) -> Array:
        """Return (low, high) to search, from the user's `bounds` or by default."""
        raise NotImplementedError

    def evaluate_columns(self, t: Array, c: Array) -> Array:
        """Return Z(c), with shape (column, candidate, row)."""
        raise NotImplementedError

    def make_grid(self) -> Array:
        """Return candidates so close that no local minimum of the RSS hides between them."""
        raise NotImplementedError

    def extend_grid(self, grid: Array, values: Array) -> Array:
        """Return more values of a scalar c to scan, given the objective's `values` on `grid`."""
        return np.empty(0)

    def make_fixed_columns(self, t: Array) -> Array:
        """Return the columns without c, apart from the trend, with shape (column, row)."""
        return np.empty((0, len(t)))

    def make_projector(self, vectors: Array) -> Projector | None:
        """Fast path: return a function for Z(c)'V, where V has shape (vector, node, row)."""
        return None

    def make_gram(self, whitener: Whitener, other: Term | None) -> GramFunction | None:
        """Fast path: return a function for Z(c)' Q Z_other(other_c), or for Z(c)' Q Z(c).

        The function may return NaN for a candidate, which is then evaluated directly.
        """
        return None

    def narrow(self, profile: ProfileView) -> Term | None:
        """Fast path: return this term on a far narrower range that holds all of its posterior."""
        return None

    def find_optimum(self, profile: ProfileView, count: int) -> Array | None:
        """Return the c with the least RSS for `count` repeats, if it has a closed form."""
        return None

    def propose_starts(self, profile: ProfileView, current: Array) -> list[Array]:
        """Return replacements for the `current` c of several repeats, which grids might miss."""
        return []

    def normalize(self, c: Array) -> Array:
        """Return the value to report among those that give the same columns as `c`."""
        return c

    def normalize_repeats(self, c: Array) -> Array:
        """Like `normalize`, for the values (parameter, repeat) of all of this term's repeats."""
        return self.normalize(c)

    def to_user_units(self, c: Array) -> Array:
        return c

    def from_user_units(self, c: Array) -> Array:
        return c

    def convert_coefficients(self, c: Array, b: Array) -> tuple[Array, Array]:
        """Return the lectures' coefficients of the term, and what it adds to the trend's."""
        return b, np.zeros((0, *b.shape[1:]))

    def order_coefficients(self, fixed: Array, repeats: list[Array]) -> list[Array]:
        """Return the rows of the fixed columns' and each repeat's coefficients, as reported."""
        return list(np.concatenate([fixed, *repeats]))

    def get_implied_degree(self) -> int:
        """Return the degree of the polynomial that the columns span at every c, or -1."""
        return self.polynomial_degree

    def check_new_times(self, t: Array, c: Array) -> None:
        """Raise ValueError if the columns cannot be evaluated at new times."""

    def has_unbounded_coefficients(self, c_interval: Array) -> bool:
        return False

    def derive_quantities(self, draws: Draws) -> list[Quantity]:
        """Return slopes, half-lives and the like, for all of a model's terms of this class."""
        return []

    def describe_origin(self) -> str:
        """Return a note for the summary, if the formula counts numeric times from elsewhere."""
        return ""

    def get_period(self, c: Array) -> float:
        """Return the length of the curve's cycle, which sets the resolution of a plot."""
        return np.inf


def make_suffixes(count: int) -> list[str]:
    """Return what follows a quantity's name for each of `count` terms."""
    return [""] if count == 1 else [f" {index + 1}" for index in range(count)]


def select_nodes(values: Array, nodes: Array) -> Array:
    """Index `values` of shape (..., node, candidate) by `nodes`, as a Whitener does."""
    return np.asarray(values[..., nodes, np.arange(values.shape[-1])])
