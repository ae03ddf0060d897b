"""ARMA(1, 1) errors on a lattice of times: AR(1) plus white noise, or a moving average."""

import numpy as np

from helpers.aliases import Array
from helpers.noise.base import NoiseModel
from helpers.noise.spacing import Spacing

NEIGHBOR_COUNT = 10
MAX_MOVING_AVERAGE = 0.9  # beyond it, that many rows no longer approximate the past
FAINTEST_DRIFT = 2.2  # over the whole series, in units of the white noise


class Arma(NoiseModel):
    """e[i] = phi e[i - 1] + z[i] + psi z[i - 1]. theta holds the arcsines of phi and psi."""

    name = "arma11"
    label = "ARMA(1,1)"

    def __init__(self, spacing: Spacing) -> None:
        self.neighbor_count = min(NEIGHBOR_COUNT, len(spacing.t) - 1)
        # With phi near 1, a lower psi is a drift so faint that this many rows cannot rule it out.
        # Allowing it would leave no trend significant.
        min_psi = max(FAINTEST_DRIFT / np.sqrt(len(spacing.t)) - 1, -MAX_MOVING_AVERAGE)
        max_phi = 1 - 1 / len(spacing.t)
        self.bounds = np.arcsin([[-max_phi, min_psi], [max_phi, MAX_MOVING_AVERAGE]])

    def make_starts(self) -> Array:
        return np.arcsin([[0.9, -0.7], [0.9, -0.4], [0.7, 0], [0.4, 0.5], [0, 0.6], [0, -0.5]])

    def compute_correlation(self, theta: Array, distances: Array) -> Array:
        phi, psi = np.sin(theta.T)[..., None]
        lag_one = (phi + psi) * (1 + phi * psi) / (1 + 2 * phi * psi + psi**2)
        return np.asarray(lag_one * phi ** np.maximum(distances - 1, 0))

    def name_parameters(self, theta: Array) -> dict[str, Array]:
        return {"rho": np.sin(theta[:, 0]), "moving average": np.sin(theta[:, 1])}

    def describe_parameters(self) -> str:
        return (
            "Each error is rho times the last, plus new noise of size sigma, plus the moving "
            "average coefficient times the last step's new noise."
        )
