"""A model that the user writes, with one nonlinear parameter or a vector of them."""

import numpy as np

from helpers.aliases import Array
from helpers.numerics.linalg import EPSILON, compute_norms, triangularize
from helpers.numerics.sequences import make_uniform_points, spread_points
from helpers.terms.base import Term
from helpers.terms.user_function import UserFunction

SCAN_SIZE = 200
MAX_SCAN_WORK = 2e8  # rows times candidates
POINTS_PER_PARAMETER = 128  # in the first scan of a vector c
PROBE_COUNT = 5


class UserTerm(Term):
    """Has no fast path. Columns that are equal at a few probe values of c count as fixed."""

    polynomial_degree = -1

    def __init__(self, function: UserFunction, bounds: Array, names: tuple[str, ...] = ()) -> None:
        super().__init__(function.data, bounds)
        self.function = function
        self.name = getattr(function.function, "__name__", "model").strip("<>")
        self.parameter_names = names
        self.probes = self._make_probes()
        function.check_row_order(self.probes)
        matrices = function.evaluate(self.t, self.probes)
        is_varying = (matrices != matrices[:, :1]).any(axis=(1, 2))
        self.is_fixed = ~is_varying & matrices.any(axis=(1, 2)) & (self.probes.shape[1] > 1)
        self.column_count = int((~self.is_fixed).sum())
        if not self.column_count:
            raise ValueError(self._describe_flat_objective())

    def _make_probes(self) -> Array:
        low, high = self.bounds[:, 0]
        return np.append([low, high], spread_points(low, high, 0, PROBE_COUNT - 2))[None]

    def make_fixed_columns(self, t: Array) -> Array:
        return self.function.evaluate(t, self.probes[:, :1], self.is_fixed)[:, 0]

    def evaluate_columns(self, t: Array, c: Array) -> Array:
        columns = self.function.evaluate(t, c, ~self.is_fixed)
        if t is not self.t or len(columns) == 1:
            return columns
        # A tiny column may be real, like exp(-100), or rounding error, like sin(pi t) at whole t.
        # Only rounding error changes altogether when the last digit of c does.
        norms = compute_norms(columns)
        is_tiny = (norms > 0) & (norms < 1e-8 * norms.max(axis=0))
        suspects = np.flatnonzero(is_tiny.any(axis=0))
        if len(suspects):
            moved = self.function.evaluate(t, c[:, suspects] * (1 - 4 * EPSILON), ~self.is_fixed)
            is_tiny[:, suspects] &= norms[:, suspects] < 100 * compute_norms(
                moved - columns[:, suspects]
            )
            columns[is_tiny] = 0
        return columns

    def make_grid(self) -> Array:
        """Scan in even steps, in even ratios and at the data's times."""
        low, high = self.bounds[:, 0]
        grids = [np.array([low, high]), spread_points(low, high, 0, SCAN_SIZE)]
        for near, far in [(max(low, 0), high), (min(high, 0), low)]:
            if low <= near <= high and abs(far) > 10 * abs(near):
                near = near or 1e-9 * far
                grids.append(np.geomspace(near, far, int(12 * np.log10(far / near)))[1:-1])
        times = self.data.distinct_times
        inside = times[(low < times) & (times < high)]
        if len(inside) <= 1000:
            grids += [inside, (inside[1:] + inside[:-1]) / 2]
        return np.unique(np.concatenate(grids))[None]

    def extend_grid(self, grid: Array, values: Array) -> Array:
        """Double the grid until the RSS looks smooth."""
        low, high = self.bounds[:, 0]
        is_lowest = values < values.min() * (1 + 1e-12)
        if np.trapezoid(is_lowest * 1.0, grid) > 0.98 * (high - low) and self._is_constant():
            raise ValueError(self._describe_flat_objective())
        if not _is_jagged(values) or len(grid) > 16 * len(self.t):
            return np.empty(0)
        if 2 * len(grid) * len(self.t) > MAX_SCAN_WORK:
            raise ValueError(
                f"RSS(c) has unresolved local minima in bounds=({low:g}, {high:g}) after "
                f"{len(grid):,} evaluations. Pass narrower bounds, or for a step use level_shift."
            )
        return spread_points(low, high, len(grid), 2 * len(grid))

    def order_coefficients(self, fixed: Array, repeats: list[Array]) -> list[Array]:
        """Follow the function's columns, unless some were merged, left out or repeated."""
        rows = super().order_coefficients(fixed, repeats)
        if len(repeats) != 1 or len(rows) != len(self.is_fixed):
            return rows
        return [rows[index] for index in np.argsort(np.argsort(~self.is_fixed, kind="stable"))]

    def get_implied_degree(self) -> int:
        """Columns such as t <= c and t > c add up to a constant, which then needs no c."""
        matrices = self.function.evaluate(self.t, self.probes)
        degree = self._find_spanned_degree(matrices)
        return degree if degree > self._find_spanned_degree(matrices[self.is_fixed]) else -1

    def _find_spanned_degree(self, matrices: Array) -> int:
        for degree in range(2):
            power = np.broadcast_to((self.t - self.t[0]) ** degree, matrices.shape[1:])
            residual_norms = triangularize(np.concatenate([matrices, power[None]]))[-1, -1]
            if (residual_norms > 1e-10 * compute_norms(power)).any():
                return degree - 1
        return 1

    def check_new_times(self, t: Array, c: Array) -> None:
        if c.size:
            self.function.check_new_times(t, c, slice(None))
        else:
            self.function.check_new_times(t, self.probes[:, :1], self.is_fixed)

    def _is_constant(self) -> bool:
        """Return whether the columns add the same to the fixed ones across the range."""
        c = np.interp([0.03, 0.4, 0.97], [0, 1], self.bounds[:, 0])[None]
        fixed = np.repeat(self.make_fixed_columns(self.t)[:, None], c.shape[1], axis=1)
        probe = np.random.default_rng(0).normal(size=len(self.t))
        columns = np.concatenate(
            [fixed, self.evaluate_columns(self.t, c), np.tile(probe, (1, 3, 1))]
        )
        norms = triangularize(columns)[-1, -1]
        return bool(np.ptp(norms) < 1e-10 * norms.max())

    def _describe_flat_objective(self) -> str:
        message = (
            "model does not change with c within bounds, so the RSS is flat and there is nothing "
            f"to locate. The model is given t from {self.t[0]:g} to {self.t[-1]:g}"
        )
        if self.data.axis.origin is None:
            return f"{message}."
        return f"{message}: it counts {self.data.axis.unit}s from the first date."


class VectorUserTerm(UserTerm):
    """c is an array. A point at which the model is not finite is outside the range."""

    is_vector = True

    def _make_probes(self) -> Array:
        points = self._fill_bounds(64)
        finite = points[:, np.isfinite(self.function.evaluate(self.t, points)).all(axis=(0, 2))]
        if finite.shape[1] < 2:
            raise ValueError("model returned a non-finite value at nearly every c within bounds")
        return finite[:, :: max(finite.shape[1] // PROBE_COUNT, 1)]

    def make_grid(self) -> Array:
        if self.parameter_count == 1:
            return super().make_grid()
        return self._fill_bounds(POINTS_PER_PARAMETER * self.parameter_count)

    def _fill_bounds(self, count: int) -> Array:
        """Spread half of the points evenly, and crowd the rest toward 0 or the nearest bound."""
        low, high = self.bounds
        points = low + (high - low) * make_uniform_points(count, self.parameter_count)
        origin = np.clip(0, low, high)
        # The second half of a Sobol sequence fills the range too. Its odd-numbered points do not.
        offsets = points[count // 2 :] - origin
        reach = np.where(offsets > 0, high - origin, origin - low)
        points[count // 2 :] = origin + offsets * (np.abs(offsets) / reach) ** 3
        return np.asarray(points.T)


class GridUserTerm(UserTerm):
    """For the lectures' functions, which evaluate given values of c and search nothing."""

    def _make_probes(self) -> Array:
        return self.bounds[:1]


def _is_jagged(values: Array) -> bool:
    """A curve sampled too coarsely looks like noise, with a minimum at every third point."""
    middle = values[1:-1] * (1 + 1e-12)
    return bool(((middle < values[:-2]) & (middle < values[2:])).sum() > len(values) / 10)
