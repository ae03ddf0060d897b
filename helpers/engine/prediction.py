"""The fitted curve at new times, its band, and forecasts of new observations."""

import numpy as np

from helpers.aliases import Array
from helpers.engine.estimation import Estimate
from helpers.engine.posterior import Posterior
from helpers.engine.profile import Profile
from helpers.inputs.observations import NewRows
from helpers.numerics.batching import map_batches
from helpers.numerics.density import extend_interval

TIMES_PER_BATCH = 256


def predict_mean(estimate: Estimate, rows: NewRows) -> Array:
    model = estimate.model
    for term in model.components:
        positions = model.terms.locate(model.terms.repeats.get(term, []))
        term.check_new_times(rows.t, estimate.c[positions.T])
    return _evaluate_means(estimate, rows, estimate.c[:, None], estimate.b[:, None])[:, 0]


def predict_points(estimate: Estimate, rows: NewRows) -> Array:
    """Return the curve, and the forecast, which adds what should remain of the last residuals."""
    c = estimate.c[:, None]
    mean = predict_mean(estimate, rows)
    profile = estimate.mode_profile
    if not profile.whitener.bandwidth:
        return np.array([mean, mean])
    residuals = _get_last_residuals(estimate, profile, c, profile.solve(estimate.c)[:, None])

    def krige(t: Array) -> Array:
        return np.asarray(residuals[:, 0] @ profile.noise.forecast_residuals(t)[0][..., 0])

    scale = _get_scale(estimate, rows, mean) * estimate.family.compute_sd(mean)
    forecast = mean + scale * map_batches(krige, TIMES_PER_BATCH, rows.t)
    return np.array([mean, np.maximum(forecast, estimate.family.minimum)])


def predict_bands(posterior: Posterior, rows: NewRows, level: float) -> Array:
    """Return rows of mean, mean_low, mean_high, forecast, low and high."""
    estimate = posterior.estimate
    family = estimate.family
    draws = posterior.fixed_draws
    noise = posterior.profile.noise
    points = predict_points(estimate, rows)
    row_scales = _get_scale(estimate, rows, points[0])
    allowances = noise.compute_scale_allowance(row_scales)
    all_b = np.vstack([draws.outlier_b, draws.b])
    residuals = _get_last_residuals(estimate, posterior.profile, draws.c, all_b)

    def compute_bands(index: Array) -> Array:
        means = _evaluate_means(estimate, rows.select_rows(index), draws.c, draws.b)
        scales = row_scales[index, None] * family.compute_sd(means)
        weights, remaining_sd = noise.forecast_residuals(rows.t[index])
        carried = sum(w[:, draws.node_index] * x for w, x in zip(weights, residuals, strict=True))
        sd = scales * allowances[index, None] * draws.sigma * remaining_sd[:, draws.node_index]
        new = family.simulate(means + scales * carried, sd, draws.normals)
        return np.array([_compute_ends(means, level), _compute_ends(new, level)])

    with np.errstate(over="ignore", invalid="ignore"):  # growth, far from the data
        ends = map_batches(compute_bands, TIMES_PER_BATCH, np.arange(len(rows.t)))
    return np.vstack(list(map(extend_interval, points, ends, strict=True)))


def predict_curve_band(posterior: Posterior, rows: NewRows, level: float) -> Array:
    """Return rows of mean, mean_low and mean_high."""
    estimate = posterior.estimate
    draws = posterior.fixed_draws

    def compute_band(index: Array) -> Array:
        means = _evaluate_means(estimate, rows.select_rows(index), draws.c, draws.b)
        return _compute_ends(means, level)

    ends = map_batches(compute_band, TIMES_PER_BATCH, np.arange(len(rows.t)))
    return extend_interval(predict_mean(estimate, rows), ends)


def _compute_ends(draws: Array, level: float) -> Array:
    """Return the order statistics at the ends of the central interval. Counts stay whole."""
    tail_count = min(round((1 - level) / 2 * draws.shape[1] - 0.5), draws.shape[1] // 2)
    ends = np.sort(draws, axis=1)[:, [tail_count, -1 - tail_count]].T
    return np.asarray(np.fmin(ends, np.inf))  # two growing terms can overflow to inf - inf


def _evaluate_means(estimate: Estimate, rows: NewRows, c: Array, b: Array) -> Array:
    return estimate.family.to_mean(estimate.model.evaluate_curves(rows, c, b))


def _get_scale(estimate: Estimate, rows: NewRows, mean: Array) -> Array:
    if estimate.noise.scale:
        return estimate.noise.scale.evaluate(rows.t, mean, rows.yerr)
    return np.ones(len(rows.t)) if rows.yerr is None else rows.yerr


def _get_last_residuals(estimate: Estimate, profile: Profile, c: Array, b: Array) -> Array:
    """Return the scaled residuals that a forecast is conditioned on, with shape (row, draw)."""
    rows = np.arange(len(profile.y) - profile.whitener.bandwidth, len(profile.y))
    if not len(rows):
        return np.empty((0, c.shape[1]))
    fixed_count = len(profile.fixed_columns)
    columns = profile.terms.evaluate_columns(profile.noise.t[rows], c)
    varying = np.einsum("jdt,jd->td", columns, b[fixed_count:])
    means = estimate.family.to_mean(profile.fixed_columns[:, rows].T @ b[:fixed_count] + varying)
    scales = profile.noise.row_scale[rows, None] * estimate.family.compute_sd(means)
    return np.asarray((profile.y[rows, None] - means) / scales)
