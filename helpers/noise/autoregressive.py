"""AR(p) errors on a lattice of times."""

import numpy as np

from helpers.aliases import Array
from helpers.noise.base import NoiseModel
from helpers.noise.spacing import Spacing


class Autoregressive(NoiseModel):
    """AR(p) whose partial autocorrelations are zero except at `lags` (McLeod and Zhang 2006).

    theta holds their arcsines, so every theta is stationary, and for AR(1) it is arcsin(rho).
    """

    def __init__(self, spacing: Spacing, lags: tuple[int, ...] = (1,)) -> None:
        self.lags = lags
        self.order = max(lags)
        self.is_seasonal = 1 not in lags or (self.order >= 12 and len(lags) <= 3)
        self.name = f"ar{self.order}"
        self.label = f"AR({self.order})"
        limit = np.arcsin(1 - 1 / len(spacing.t))
        self.bounds = np.outer([-limit, limit], np.ones(len(lags)))
        is_markov = self.order == 1 or (np.diff(spacing.positions) == 1).all()
        self.neighbor_count = self.order if is_markov else self.order + 2

    def make_starts(self) -> Array:
        return np.outer(np.arcsin([0.1, 0.6, 0.9]), np.array(self.lags) == 1)

    def compute_correlation(self, theta: Array, distances: Array) -> Array:
        coefficients, autocorrelations = self._run_levinson(theta)
        steps = np.minimum(distances, 2**40).astype(int)
        if steps.max() <= self.order:
            return autocorrelations[:, steps]
        # Advance the recursion by powers of its companion matrix, one bit of `steps` at a time.
        companion = np.tile(np.eye(self.order, k=-1), (len(theta), 1, 1))
        companion[:, :, -1] = coefficients[:, ::-1]
        states = np.repeat(autocorrelations[:, None, :-1], len(steps), axis=1)
        while steps.any():
            states[:, steps % 2 == 1] @= companion
            companion = companion @ companion
            steps = steps // 2
        return states[..., 0]

    def name_parameters(self, theta: Array) -> dict[str, Array]:
        names = ["rho" if lag == 1 else f"rho{lag}" for lag in self.lags]
        return dict(zip(names, np.sin(theta.T), strict=True))

    def describe_parameters(self) -> str:
        if self.order == 1:
            return "Each error is rho times the last, plus noise of size sigma."
        return (
            "rho is the correlation of neighbouring errors, rhoK their partial correlation at "
            "lag K, and sigma the size of each step's new noise."
        )

    def _run_levinson(self, theta: Array) -> tuple[Array, Array]:
        """Return the AR coefficients and the autocorrelations at lags 0 to p (Durbin-Levinson)."""
        partials = np.zeros((len(theta), self.order))
        partials[:, np.array(self.lags) - 1] = np.sin(theta)
        coefficients = np.zeros_like(partials)
        autocorrelations = np.ones((len(theta), self.order + 1))
        variance = np.ones(len(theta))
        for k, partial in enumerate(partials.T):
            earlier = coefficients[:, :k]
            predicted = np.vecdot(earlier, autocorrelations[:, k:0:-1])
            autocorrelations[:, k + 1] = predicted + partial * variance
            coefficients[:, :k] = earlier - partial[:, None] * earlier[:, ::-1]
            coefficients[:, k] = partial
            variance = variance * (1 - partial**2)
        return coefficients, autocorrelations
