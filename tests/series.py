"""Series and models that several test modules use."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from pytest import approx

from helpers import change_of_slope, exponential, load, sinusoid

CORN = load("corn_yield").query("year <= 1955").yield_bushels_per_acre.to_numpy()
WEIGHT = load("weight_loss").query("Days <= 246")
CALIFORNIA = np.log(load("ca_population").CAPOP.to_numpy()[:125])
SUNSPOTS = load("sunspots").sunspots.to_numpy()[:325]
TABLES = {
    "corn": (change_of_slope, np.arange(1, 91), CORN),
    "weight": (exponential, WEIGHT.Days, WEIGHT.Weight),
    "california": (change_of_slope, np.arange(1, 126), CALIFORNIA),
    "sunspots": (sinusoid, np.arange(1, 326), SUNSPOTS),
}
NILE = sm.datasets.nile.load_pandas().data

T = np.arange(120.0)
RAIN = np.random.default_rng(1).normal(size=120)
NOISE = np.random.default_rng(2).normal(size=120)
COVARIATES = pd.DataFrame({"trend": T, "rain": RAIN})
CYCLE = 0.1 * T + 2 * RAIN + np.sin(2 * np.pi * 0.07 * T) + 0.3 * NOISE

TAILS = approx([0.025, 0.975], abs=0.002)


def user_step(t, c):
    return np.column_stack([np.ones(len(t)), t > c])
