"""Check the noise model: if it is right, the whitened residuals are independent standard normal."""

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

from helpers.noise.outliers import compute_diagnostics
from helpers.plots import COLORS
from helpers.results.analysis import Analysis
from helpers.results.axes import (
    convert_for_plot,
    get_time_label,
    label_axes,
    make_panels,
    plot_points,
)

MAX_LAG = 30


def plot_diagnostics(analysis: Analysis) -> Figure:
    data = analysis.data
    estimate = analysis.estimate
    innovations = compute_diagnostics(estimate.noise, estimate.working_fit).innovations
    residuals = np.delete(innovations, estimate.noise.outliers)
    residuals /= np.sqrt(np.mean(residuals**2)) or 1
    times = convert_for_plot(np.delete(data.t, estimate.noise.outliers), data.axis)
    figure, (over_time, correlogram, quantiles) = make_panels(
        [["time", "time"], ["lags", "quantiles"]]
    )

    plot_points(over_time, times, residuals)
    over_time.axhline(0, color="black", lw=0.8)
    label_axes(over_time, get_time_label(data), "whitened residual")

    lags = np.arange(1, min(MAX_LAG, len(residuals) // 2) + 1)
    autocorrelations = [residuals[lag:] @ residuals[:-lag] / len(residuals) for lag in lags]
    limit = ndtri(0.975) / np.sqrt(len(residuals))
    correlogram.axhspan(
        -limit, limit, color=COLORS[0], alpha=0.15, lw=0, label="95% range if independent"
    )
    correlogram.vlines(lags, 0, autocorrelations, color=COLORS[0], lw=2)
    correlogram.axhline(0, color="black", lw=0.8)
    correlogram.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False, fontsize=9)
    label_axes(correlogram, "lag (rows)", "autocorrelation")

    expected = ndtri((np.arange(len(residuals)) + 0.5) / len(residuals))
    plot_points(quantiles, expected, np.sort(residuals))
    quantiles.axline((0, 0), slope=1, color=COLORS[0], lw=1)
    label_axes(quantiles, "normal quantile", "sorted whitened residual")
    return figure
