"""Each job as its peer does it. Every function returns (c, RSS or deviance), or a frequency."""

from collections.abc import Callable
from typing import Any

import lmfit
import nifty_ls
import numpy as np
import pwlf
import ruptures
import statsmodels.api as sm
from scipy.optimize import differential_evolution

from helpers.aliases import Array


def loop_ols(t: Array, y: Array, grid: Array) -> Array:
    ones = np.ones_like(t)
    return np.array(
        [sm.OLS(y, np.column_stack([ones, t, np.maximum(t - c, 0)])).fit().ssr for c in grid]
    )


def run_pwlf(t: Array, y: Array, change_count: int = 1) -> tuple[Array, float]:
    model = pwlf.PiecewiseLinFit(t, y, seed=0)
    breaks = model.fit(change_count + 1)
    model.standard_errors(method="non-linear")
    return breaks[1:-1], model.ssr


def run_lmfit(t: Array, y: Array) -> tuple[Array, float]:
    model = lmfit.Model(lambda t, b0, b1, c: b0 + b1 * np.exp(-c * (t - t[0])))
    result = model.fit(y, t=t, b0=y[-1], b1=y[0] - y[-1], c=3 / np.ptp(t))
    result.conf_interval(p_names=["c"], sigmas=[0.95])
    return np.array([result.params["c"].value]), result.chisqr


def run_nifty_ls(t: Array, y: Array, max_frequency: float) -> float:
    span = np.ptp(t)
    count = int(5 * max_frequency * span)  # its default of five points to a peak
    result = nifty_ls.lombscargle(t, y, fmin=0.5 / span, fmax=max_frequency, Nf=count, nthreads=1)
    return float(result.freq()[result.power.argmax()])


def run_ruptures(t: Array, y: Array, shift_count: int) -> tuple[Array, float]:
    breaks = np.array(
        ruptures.KernelCPD("linear", min_size=1).fit_predict(y, n_bkps=shift_count)[:-1]
    )
    return (t[breaks - 1] + t[breaks]) / 2, sum(x.var() * len(x) for x in np.split(y, breaks))


def run_differential_evolution(
    t: Array, y: Array, model: Callable[..., Array], bounds: Any
) -> tuple[Array, float]:
    def compute_rss(c: Array) -> float:
        design = model(t, c)
        return float(np.sum((y - design @ np.linalg.lstsq(design, y)[0]) ** 2))

    result = differential_evolution(compute_rss, bounds, rng=0)
    return result.x, result.fun


def loop_glm(t: Array, y: Array) -> tuple[Array, float]:
    """Return the best gap and the RSS of its fitted means."""
    gaps = (t[1:] + t[:-1]) / 2

    def fit_glm(c: float) -> Any:
        return sm.GLM(y, np.column_stack([np.ones_like(t), t > c]), sm.families.Poisson()).fit()

    c = gaps[np.argmin([fit_glm(c).deviance for c in gaps])]
    return np.array([c]), float(np.sum(fit_glm(c).resid_response ** 2))
