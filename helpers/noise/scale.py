"""Heteroscedasticity: choose how the noise's standard deviation varies, by BIC."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
lazy from scipy.ndimage import maximum_filter1d

from helpers.aliases import Array
from helpers.noise.base import ScaleModel

BIN_COUNT = 256  # longer series are averaged into this many bins first
KNOT_COUNTS = (2, 3, 5)
LEVEL_RATIOS = np.exp(np.linspace(-6, 6, 61))
MIN_SEGMENT_FRACTION = 0.1
MIN_SEGMENT_ROWS = 8
SHAPE_PENALTY = 2.0  # beyond BIC, since the best of several shapes is taken
MIN_LEVEL_FRACTION = 0.03
MIN_JUMP_RATIO = 1.5
JUMP_WINDOW = 10  # rows
FLOOR_PENALTY = 2.7  # a one-sided test at 5%: ignoring a floor costs more than a needless one


def select_scale(
    t: Array, curve: Array, squares: Array, favored: Sequence[ScaleModel] = ()
) -> ScaleModel | None:
    """Return the best model for the squared innovations, or None for a constant size.

    A `favored` model wins unless another is clearly better. Each likelihood ratio is divided by
    the excess that heavy tails give it (Koenker 1981).
    """
    squares = np.maximum(squares / squares.mean(), 1e-12)

    def compute_score(model: ScaleModel) -> float:
        variances = model.evaluate(t, curve) ** 2
        ratios = squares / variances
        statistic = -np.log(variances).sum() - len(t) * np.log(ratios.mean())
        kurtosis_factor = max(ratios.var() / ratios.mean() ** 2 / 2, 1)
        penalty = model.parameter_count * np.log(len(t)) + SHAPE_PENALTY
        bonus = SHAPE_PENALTY if model in favored else -penalty
        return float(statistic / kurtosis_factor + bonus)

    models = [*_fit_splines(t, squares), *_fit_step(t, squares), *_fit_level(curve, squares)]
    best = max([*favored, *models], key=compute_score)
    if compute_score(best) <= 0:
        return None
    typical = np.exp(np.log(best.evaluate(t, curve)).mean())
    return best._replace(compute=lambda x: best.compute(x) / typical)


def select_error_floor(yerr: Array, squares: Array) -> ScaleModel | None:
    """Return a model that adds a constant to yerr^2, or None if yerr alone fits the squares.

    Error bars seldom include the scatter of the quantity itself, which astronomers call jitter.
    """
    floors = np.append(0, np.geomspace(yerr.min() / 3, 3 * yerr.max(), 30))
    variances = yerr**2 + floors[:, None] ** 2
    deviances = np.log(variances).sum(axis=1) + len(yerr) * np.log(
        (squares / variances).mean(axis=1)
    )
    if deviances[0] - deviances.min() < FLOOR_PENALTY:
        return None
    floor = floors[deviances.argmin()]
    description = f"follows the root of yerr^2 + {floor:.3g}^2"
    return ScaleModel("yerr", lambda yerr: np.hypot(yerr, floor), 1, description)


def widen_jumps(row_scale: Array) -> Array:
    """Give the rows near a jump its higher side, since the jump's time is only an estimate."""
    is_jump = np.abs(np.diff(np.log(row_scale))) > np.log(MIN_JUMP_RATIO)
    if is_jump.mean() > 0.5 / JUMP_WINDOW:  # the scale is rough throughout
        return row_scale
    heights = is_jump * np.maximum(row_scale[1:], row_scale[:-1])
    return np.asarray(np.maximum(row_scale, maximum_filter1d(np.append(heights, 0), JUMP_WINDOW)))


def _average_bins(x: Array, squares: Array) -> tuple[Array, Array]:
    """Average sorted `x` and `squares` over bins of nearly equal counts."""
    starts = np.unique(np.linspace(0, len(x), BIN_COUNT, endpoint=False).astype(int))
    means = np.add.reduceat([x, squares], starts, axis=1) / np.diff(starts, append=len(x))
    return means[0], means[1]


def _fit_splines(t: Array, squares: Array) -> Iterator[ScaleModel]:
    """Fit log variance as piecewise linear in time: a gamma regression, by Fisher scoring."""
    times, means = _average_bins(t, squares)
    for count in KNOT_COUNTS:
        knots = np.unique(np.quantile(t, np.linspace(0, 1, count)))
        if len(knots) < count or len(t) < MIN_SEGMENT_ROWS * count:
            return
        basis = np.array([np.interp(times, knots, row) for row in np.eye(count)]).T
        inverse = np.linalg.pinv(basis)
        heights = inverse @ np.log(means + 1e-4 * np.median(means)) + 1
        for _ in range(8):
            heights += np.clip(inverse @ (means * np.exp(-basis @ heights) - 1), -1, 1)
        trend = "rises" if heights[-1] > heights[0] else "falls"
        description = f"{trend if count == 2 else 'varies'} with time"
        yield ScaleModel("t", _make_spline(knots, heights / 2), count - 1, description)


def _make_spline(knots: Array, log_scales: Array) -> Callable[[Array], Array]:
    """Past either end, a rising scale keeps rising for one more segment. A falling one stays."""
    outer_knots = 2 * knots[[0, -1]] - knots[[1, -2]]
    rises: Array = log_scales[[0, -1]] - log_scales[[1, -2]]
    outer_values = log_scales[[0, -1]] + rises.clip(min=0)
    knots = np.insert(outer_knots, 1, knots)
    log_scales = np.insert(outer_values, 1, log_scales)
    return lambda t: np.exp(np.interp(t, knots, log_scales))


def _fit_step(t: Array, squares: Array) -> Iterator[ScaleModel]:
    """Fit one variance up to a time, and another after it."""
    margin = max(int(MIN_SEGMENT_FRACTION * len(t)), MIN_SEGMENT_ROWS)
    counts = np.arange(margin, len(t) - margin + 1)
    early = np.cumsum(squares)[counts - 1] / counts
    late = np.cumsum(squares[::-1])[len(t) - counts - 1] / (len(t) - counts)
    deviances = counts * np.log(early) + (len(t) - counts) * np.log(late)
    best = deviances.argmin()
    # Average over the time of the step, or a noisy row just past it could get a large weight.
    late_probabilities = np.exp((deviances[best] - deviances) / 2).cumsum()
    late_probabilities = np.append(0, late_probabilities / late_probabilities[-1])
    times = t[margin - 1 : len(t) - margin + 1]
    scales = np.sqrt(early[best] + (late[best] - early[best]) * late_probabilities)
    description = f"steps {'up' if late[best] > early[best] else 'down'} part of the way through"
    yield ScaleModel("t", lambda t: np.interp(t, times, scales), 3, description)


def _fit_level(curve: Array, squares: Array) -> Iterator[ScaleModel]:
    """Fit a standard deviation, and a variance, that is linear in the fitted value."""
    # The small end of the scale is level over several rows, or one lucky residual would set it.
    tail = max(MIN_LEVEL_FRACTION, min(MIN_SEGMENT_ROWS / len(curve), 0.2))
    lowest, highest = np.quantile(curve, [tail, 1 - tail])
    extent = highest - lowest
    if extent <= 1e-9 * np.abs(curve).max():
        return

    def compute_scale(ratio: Array, power: float, curve: Array) -> Array:
        # Past the data, where the power is unknown, the scale grows as the faster one would.
        levels = (curve - lowest) / extent
        line = _interpolate_scale(levels, ratio**power)
        return line.clip(min=_interpolate_scale(levels, ratio) ** power)

    order = np.argsort(curve, kind="stable")
    levels, means = _average_bins((curve[order] - lowest) / extent, squares[order])
    for power in (1, 1 / 2):
        variances = _interpolate_scale(levels, LEVEL_RATIOS[:, None]) ** (2 * power)
        deviances = np.log(variances).mean(axis=1) + np.log((means / variances).mean(axis=1))
        ratio = LEVEL_RATIOS[deviances.argmin()]
        description = f"{'rises' if ratio > 1 else 'falls'} with the fitted value"
        yield ScaleModel("mean", partial(compute_scale, ratio, power), 1, description)


def _interpolate_scale(levels: Array, ratio: Array) -> Array:
    """Return a scale from 1 at level 0 to `ratio` at level 1, and never below both."""
    line: Array = 1 + (ratio - 1) * levels
    return line.clip(min=np.minimum(ratio, 1))
