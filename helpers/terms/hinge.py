"""A change of slope: the hinge (t - c)+."""

import numpy as np

from helpers.aliases import Array
from helpers.inputs.observations import Observations
from helpers.numerics.hinge_pairs import find_best_pair
from helpers.numerics.refinement import find_local_minima
from helpers.numerics.sequences import spread_points
from helpers.terms.base import ProfileView
from helpers.terms.breakpoint import Breakpoint, clip_bounds

MAX_GRID_KNOTS = 150
MAX_EXACT_PAIR_KNOTS = 500
MAX_EXACT_PAIR_ELEMENTS = 1_000_000  # in the fixed columns, since tied rows can be many
# Two close changes make a jump, and three a spike. Shapes are offsets in distinct times.
JUMP_SHAPES = np.array([[0, 1], [0, 2], [0, 6], [0, 18]])
SPIKE_SHAPES = np.array(
    [[0, 1, 2], [0, 2, 4], *([0, top, end] for end in (12, 36) for top in (1, end // 2, end - 1))]
)
SITE_COUNT = 5


class Hinge(Breakpoint):
    name = "change of slope"
    parameter_label = "change{} at"
    polynomial_degree = 1

    @classmethod
    def resolve_bounds(cls, data: Observations, bounds: Array | None) -> Array:
        return clip_bounds(data, bounds, data.distinct_times[1], data.distinct_times[-2])

    def evaluate_columns(self, t: Array, c: Array) -> Array:
        column = t - c[..., None]
        column *= np.where(self.is_late(c), 1, -1)[..., None]
        return np.asarray(np.maximum(column, 0, out=column))

    def get_line(self, c: Array) -> tuple[Array, float]:
        return np.where(self.is_late(c), self.t[-1] - c, c - self.t[0]), -1

    def convert_coefficients(self, c: Array, b: Array) -> tuple[Array, Array]:
        early = b[0] * ~self.is_late(c[0])  # (c - t)+ = (t - c)+ + c - t
        return b, np.array([early * c[0], -early])

    def make_grid(self) -> Array:
        knots = self.knots
        if len(knots) > MAX_GRID_KNOTS:  # near an end, the RSS varies on the scale of the distance
            near_end = np.geomspace(1, len(knots) / 50, 12).astype(int)
            even = np.linspace(0, len(knots) - 1, MAX_GRID_KNOTS - 24).astype(int)
            knots = knots[np.concatenate([near_end, even, -1 - near_end])]
        return np.union1d(knots, spread_points(knots.min(), knots.max(), 0, 40))[None]

    def normalize_repeats(self, c: Array) -> Array:
        """Any two changes within one gap make the same jump. Its ends give the gentlest slope."""
        c = np.sort(c)
        for pair in (c[0, index : index + 2] for index in range(c.shape[1] - 1)):
            gap = np.clip(self.knots.searchsorted(pair.mean()), 1, len(self.knots) - 1)
            ends = self.knots[gap - 1 : gap + 1]
            if ends[0] <= pair[0] < pair[1] <= ends[1]:
                pair[:] = ends
        return c

    def find_optimum(self, profile: ProfileView, count: int) -> Array | None:
        """Between two knots the explained sum of squares is linear^2 / quadratic, with one peak."""
        if count > 1:
            return None
        knots = self.knots
        c = np.repeat(knots, 2)[:-1]
        c[1::2] += np.diff(knots) / 2
        norm, explained = profile.compute_triangle(c[None])[0]
        numerator = norm * explained
        denominator = norm**2
        # Both as polynomials in x, which runs from -1 to 1 across each cell.
        n0 = numerator[1::2]
        n1 = (numerator[2::2] - numerator[:-1:2]) / 2
        d0 = denominator[1::2]
        d1 = (denominator[2::2] - denominator[:-1:2]) / 2
        d2 = (denominator[2::2] + denominator[:-1:2]) / 2 - d0
        with np.errstate(all="ignore"):
            x = (n0 * d1 - 2 * n1 * d0) / (n1 * d1 - 2 * n0 * d2)
            peaks = (n0 + n1 * x) ** 2 / (d0 + x * (d1 + x * d2))
            inside = np.flatnonzero((np.abs(x) < 1) & (d0 + x * (d1 + x * d2) > 1e-9 * d0))
        candidates = np.append(knots, c[1::2][inside] + x[inside] * np.diff(knots)[inside] / 2)
        return candidates[[np.append(explained[::2] ** 2, peaks[inside]).argmax()]]

    def propose_starts(self, profile: ProfileView, current: Array) -> list[Array]:
        """Propose the best pair, or the close triples that make a spike."""
        knots = self.knots
        if len(current) == 3:
            return list(self._find_best_runs(profile, SPIKE_SHAPES, is_jump=False).T[:3])
        if len(current) != 2:
            return []
        if (
            len(knots) > MAX_EXACT_PAIR_KNOTS
            or profile.fixed_columns.size > MAX_EXACT_PAIR_ELEMENTS
        ):
            jumps = self._find_best_runs(profile, JUMP_SHAPES, is_jump=True)[0, :3]
            index = knots.searchsorted(np.append(current, jumps))[:, None] + np.arange(-8, 9)
            knots = np.union1d(knots.take(index, mode="clip"), self.make_grid()[0, ::3])
        columns = profile.residualize(self.evaluate_columns(self.t, knots[None])[0])
        return [np.interp(find_best_pair(columns), np.arange(len(knots)), knots)]

    def _find_best_runs(self, profile: ProfileView, shapes: Array, is_jump: bool) -> Array:
        """Try each shape where a step, or a box as wide, explains most. Return c, best first."""
        rows = np.insert(profile.weighted_basis, -1, profile.row_weights, 0) * profile.row_weights
        sums = np.cumsum(rows, axis=1)[:, self.t.searchsorted(self.knots, "right") - 1]
        runs = []
        for shape in shapes:
            stops = np.arange(len(self.knots)) + shape[-1] - 1
            *projections, total, product = (
                sums if is_jump else sums.take(stops, 1, mode="clip") - sums
            )
            norms = np.maximum(total - np.square(projections).sum(axis=0), 1e-9 * sums[-2, -1])
            sites = find_local_minima(-(product**2) / norms)[:SITE_COUNT]
            offsets = np.rint(np.array([-0.5, -0.25, 0, 0.25]) * shape[-1]).astype(int)
            runs.append(
                self.knots.take(np.unique(sites + offsets[:, None]) + shape[:, None], mode="clip")
            )
        c = np.hstack(runs)
        c = c[:, np.argsort(profile.compute_triangle(c)[-1, -1])]
        _, distinct = np.unique(self.knots.searchsorted(c[0]) // shapes.max(), return_index=True)
        return c[:, np.sort(distinct)]
