"""Nonlinear regression for time series: fix c, run least squares, and study RSS(c).

Start reading at `inference` and `models`, which are the lectures' formulas. `fit` is in `fitting`,
and docs/architecture.md follows one call to it through the layers below.
"""

from helpers.cross_validation import cross_validate
from helpers.datasets import load
from helpers.fitting import fit
from helpers.inference import credible_interval, logpost, rss, sample_posterior
from helpers.models import change_of_slope, exponential, level_shift, polynomial, seasonal, sinusoid

__all__ = [
    "change_of_slope",
    "credible_interval",
    "cross_validate",
    "exponential",
    "fit",
    "level_shift",
    "load",
    "logpost",
    "polynomial",
    "rss",
    "sample_posterior",
    "seasonal",
    "sinusoid",
]
