"""The contract: every term under every noise model agrees with dense generalized least squares."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.linalg import solve_discrete_lyapunov

from helpers import change_of_slope, exponential, level_shift, sinusoid
from helpers.binding import bind_models
from helpers.engine.interpolation import accelerate_profile
from helpers.engine.model import Model
from helpers.engine.profile import Profile
from helpers.inputs.observations import parse_observations
from helpers.noise.arma import Arma
from helpers.noise.autoregressive import Autoregressive
from helpers.noise.base import Noise
from helpers.noise.continuous import DampedOscillator, OrnsteinUhlenbeck
from helpers.noise.nugget import WithNugget
from helpers.noise.spacing import Spacing
from tests import reference

pytestmark = pytest.mark.filterwarnings("error")
N = 300


def bump(t, c):
    return np.column_stack([np.ones(len(t)), np.exp(-(((t - c) / 20) ** 2))])


def compute_ar2_correlation(distances):
    """Partial autocorrelations of 0.8 and -0.5 are the coefficients 1.2 and -0.5."""
    companion = np.array([[1.2, -0.5], [1, 0]])
    covariance = solve_discrete_lyapunov(companion, np.diag([1.0, 0]))
    lags = range(int(distances.max()) + 1)
    table = np.array([(np.linalg.matrix_power(companion, k) @ covariance)[0, 0] for k in lags])
    return table[distances.astype(int)] / table[0]


# name: spacing, the model, theta, the correlation at a distance in steps, and the tolerance.
# The last four condition on a few neighbors only, so they are approximate.
NOISES = {
    "independent": ("irregular", None, [], lambda d: 0 * d, 1e-8),
    "tied": ("tied", None, [], lambda d: 0 * d, 1e-8),
    "AR(1)": ("regular", Autoregressive, np.arcsin([0.95]), lambda d: 0.95**d, 1e-8),
    "AR(1), gaps": ("gapped", Autoregressive, np.arcsin([-0.6]), lambda d: (-0.6) ** d, 1e-8),
    "AR(2)": (
        "regular",
        lambda s: Autoregressive(s, (1, 2)),
        np.arcsin([0.8, -0.5]),
        compute_ar2_correlation,
        1e-8,
    ),
    "seasonal": (
        "regular",
        lambda s: Autoregressive(s, (12,)),
        np.arcsin([0.6]),
        lambda d: 0.6 ** (d / 12) * (d % 12 == 0),
        1e-8,
    ),
    "continuous": ("irregular", OrnsteinUhlenbeck, np.log([3]), lambda d: np.exp(-d / 3), 1e-8),
    "AR(2), gaps": (
        "gapped",
        lambda s: Autoregressive(s, (1, 2)),
        np.arcsin([0.8, -0.5]),
        compute_ar2_correlation,
        0.01,
    ),
    "ARMA": ("regular", Arma, np.arcsin([0, 0.5]), lambda d: 0.4 * (d == 1), 0.01),
    "nugget": (
        "tied",
        lambda s: WithNugget(Autoregressive(s), s),
        [np.arcsin(0.5), np.pi / 4],
        lambda d: 0.5 * 0.5**d,
        0.01,
    ),
    "oscillator": (
        "irregular",
        DampedOscillator,
        np.log([0.5, 1]),
        lambda d: np.exp(-2 * d) * (np.cos(d) + 2 * np.sin(d)),
        0.01,
    ),
}
SUMS = [
    *([model] for model in (change_of_slope, level_shift, exponential, sinusoid, bump)),
    *([model] * 2 for model in (change_of_slope, level_shift, exponential, sinusoid)),
    [change_of_slope, level_shift],
    [change_of_slope, sinusoid, bump],
]


def build_case(models, noise_name):
    """Return a profile with weights and a covariate, the dense whitening matrix and the model."""
    spacing_name, make_model, theta, correlate, _ = NOISES[noise_name]
    rng = np.random.default_rng(0)
    t = reference.make_times(rng, N, spacing_name)
    data = parse_observations(t, rng.normal(size=N), covariates=rng.normal(size=N))
    bounds = [
        (20, 280) if model is bump else (-0.1, 0.2) if model is exponential else None
        for model in models
    ]
    terms = bind_models(models, data, bounds if len(models) > 1 else bounds[0])
    model = Model(data, list(dict.fromkeys(terms)), terms)
    spacing = Spacing(data.t)
    noise = Noise(data.t, np.exp(rng.normal(0, 0.3, N)))
    if make_model:
        noise = replace(noise, model=make_model(spacing), spacing=spacing, theta=np.array([theta]))
    correlation = correlate(np.abs(spacing.positions[:, None] - spacing.positions))
    np.fill_diagonal(correlation, 1)
    root = np.linalg.cholesky(correlation * np.outer(noise.row_scale, noise.row_scale))
    return Profile(terms, model.fixed_columns, data.y, noise), np.linalg.inv(root), model


def compute_dense_rss(models, model, whitening, c):
    data = model.data
    values = model.terms.to_user_units(c)
    designs = [
        reference.make_design(each, data.t, value)
        for each, value in zip(models, values, strict=True)
    ]
    return reference.solve_rss(
        whitening @ np.column_stack([*designs, *data.covariate_columns]), whitening @ data.y
    )


@pytest.mark.parametrize("noise_name", NOISES)
@pytest.mark.parametrize("models", SUMS, ids=lambda x: "+".join(model.__name__ for model in x))
def test_profile_matches_dense_generalized_least_squares(models, noise_name):
    profile, whitening, model = build_case(models, noise_name)
    low, high = model.terms.bounds[..., None]
    c = low + (high - low) * np.random.default_rng(1).uniform(0.02, 0.98, (len(low), 10))
    expected = [compute_dense_rss(models, model, whitening, column) for column in c.T]
    direct = [profile.factorize(column[:, None])[-1, -1, 0, 0] ** 2 for column in c.T]
    assert direct == approx(expected, rel=NOISES[noise_name][-1])
    # A batch takes the fast path, and the loose tolerance keeps it from falling back.
    assert profile.factorize(c, tolerance=1)[-1, -1, 0] ** 2 == approx(direct, rel=1e-8)


@pytest.mark.parametrize("noise_name", ["independent", "AR(2)", "continuous"])
def test_interpolated_profile_matches_direct_one(noise_name):
    profile, _, _ = build_case([change_of_slope, sinusoid, bump], noise_name)
    draws = np.random.default_rng(1).normal([[100], [0.2], [150]], [[20], [1e-4], [1]], (3, 200))
    accelerated = accelerate_profile(profile, draws)
    assert accelerated.fast_path and not profile.fast_path
    assert accelerated.compute_log_density(draws) == approx(
        profile.compute_log_density(draws), abs=1e-6
    )
