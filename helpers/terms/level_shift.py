"""A level shift: the step [t > c]."""

import numpy as np

from helpers.aliases import Array
from helpers.inputs.observations import Observations
from helpers.numerics.segmentation import segment_means
from helpers.terms.base import ProfileView
from helpers.terms.breakpoint import Breakpoint, clip_bounds


class LevelShift(Breakpoint):
    name = "level shift"
    parameter_label = "shift{} at"
    is_continuous = False

    @classmethod
    def resolve_bounds(cls, data: Observations, bounds: Array | None) -> Array:
        return clip_bounds(data, bounds, data.t[0], np.nextafter(data.t[-1], -np.inf))

    def evaluate_columns(self, t: Array, c: Array) -> Array:
        return np.asarray((t > c[..., None]) == self.is_late(c)[..., None], float)

    def get_line(self, c: Array) -> tuple[float, float]:
        return 1, 0

    def convert_coefficients(self, c: Array, b: Array) -> tuple[Array, Array]:
        is_late = self.is_late(c)  # [t <= c] = 1 - [t > c]
        return np.where(is_late, b, -b), b * ~is_late

    def make_grid(self) -> Array:
        """Return both ends of each gap, since the posterior is constant within it."""
        ends = np.column_stack([self.knots[:-1], np.nextafter(self.knots[1:], -np.inf)])
        return ends.reshape(1, -1)

    def normalize(self, c: Array) -> Array:
        gap = np.clip(self.knots.searchsorted(c, "right"), 1, len(self.knots) - 1)
        upper = np.where(
            self.knots[gap] == np.nextafter(self.t[-1], -np.inf), self.t[-1], self.knots[gap]
        )
        return np.asarray((self.knots[gap - 1] + upper) / 2)

    def find_optimum(self, profile: ProfileView, count: int) -> Array | None:
        is_exact = len(profile.fixed_columns) == 1 and not profile.whitener.bandwidth
        return self._segment(profile, count) if is_exact and 1 < count < len(self.knots) else None

    def propose_starts(self, profile: ProfileView, current: Array) -> list[Array]:
        return [self._segment(profile, len(current))] if len(current) < len(self.knots) else []

    def _segment(self, profile: ProfileView, count: int) -> Array:
        """Return the best segmentation: exact for independent errors and no other columns."""
        weights = profile.row_weights**2 * ~_mark_indicated_rows(profile.fixed_columns)
        rows = np.concatenate([[0], self.t.searchsorted(self.knots[:-1], "right"), [len(self.t)]])
        total_weights = np.append(0, np.cumsum(weights + 1e-9 * weights.mean()))[rows]
        totals = np.append(0, np.cumsum(profile.row_weights * profile.weighted_basis[-1]))[rows]
        return self.normalize(self.knots[segment_means(total_weights, totals, count) - 1])


def _mark_indicated_rows(columns: Array) -> Array:
    """Mark the rows that a column fits alone, as an outlier's indicator does."""
    return np.asarray(columns[np.count_nonzero(columns, axis=1) == 1].any(axis=0))
