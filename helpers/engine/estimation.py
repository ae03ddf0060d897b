"""From a model to its estimate: search for c, choose the noise, and find the posterior mode."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from helpers.aliases import Array
from helpers.engine.family import Family
from helpers.engine.joint_search import search_jointly
from helpers.engine.model import Model
from helpers.engine.profile import Profile
from helpers.engine.search import OBJECTIVE_TOLERANCE, search_posterior, search_term
from helpers.noise.base import Noise, NoiseSelector, WorkingFit
from helpers.numerics.density import GridDensity

NO_START = np.empty(0)
ROUGH_TOLERANCE = 0.01  # in residual variances, for a search that only guides the selector


@dataclass(frozen=True)
class Estimate:
    """The posterior mode `c` under the chosen noise, and generalized least squares there."""

    estimator: Estimator
    noise: Noise
    mode_profile: Profile  # with the noise's parameters at their mode
    profile: Profile  # integrated over them
    density: GridDensity | None  # of a single scalar c
    working_fit: WorkingFit
    least_squares_c: Array

    @property
    def model(self) -> Model:
        return self.estimator.model

    @property
    def family(self) -> Family:
        return self.estimator.family

    @property
    def c(self) -> Array:
        return self.working_fit.c

    @property
    def b(self) -> Array:
        return self.working_fit.b

    @cached_property
    def residuals(self) -> Array:
        return np.asarray(self.model.data.y - self.working_fit.curve)

    @cached_property
    def rss(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def is_exact(self) -> bool:
        """Whether the residuals are rounding error."""
        y = self.model.data.y
        return bool(self.rss <= 1e-19 * y.var() * len(y) + 1e-28 * (y @ y))


@dataclass(frozen=True)
class Estimator:
    model: Model
    family: Family
    selector: NoiseSelector

    def repeat_terms(self, count: int) -> Estimator:
        if count == 1:
            return self
        return replace(self, model=self.model.with_terms(self.model.terms * count))

    def estimate(self, start: Array = NO_START) -> Estimate:
        """Start from least squares. `start` may hold values of c for the model's first terms."""
        profile = self.build_profile(self.selector.plain_noise)
        if profile.bounds.shape[1] > 1:  # `_locate_mode` searches for a scalar c
            start = _search(profile, start)
        plain = self._locate_mode(profile, start)
        noise, fit = self.selector.select(plain.working_fit, self.refit)
        if noise.is_plain:
            return replace(plain, noise=noise)

        estimate = self._locate_mode(self.build_profile(noise), fit.c)
        density = estimate.density
        if density and noise.is_correlated and np.interp(fit.c[0], density.grid, density.logp) < -1:
            # The nodes were placed for a c far from the mode, so place them again.
            noise = self.selector.update_parameters(noise, estimate.working_fit)
            estimate = self._locate_mode(self.build_profile(noise), estimate.c)
        return replace(estimate, least_squares_c=plain.c)

    def build_profile(self, noise: Noise) -> Profile:
        model = self.model
        return self.family.profile_class(model.terms, model.fixed_columns, model.data.y, noise)

    def refit(self, noise: Noise, previous: WorkingFit) -> WorkingFit:
        profile = self.build_profile(noise)
        return self.regress(profile, _search(profile, previous.c, ROUGH_TOLERANCE / profile.dof))

    def regress(self, profile: Profile, c: Array) -> WorkingFit:
        """Return the regression at `c`, from which the noise is estimated."""
        design = profile.evaluate_design(c)
        b = profile.solve(c)[len(profile.noise.outliers) :]
        curve = self.family.to_mean(b @ design)
        sd = self.family.compute_sd(curve)
        return WorkingFit(c, b, design * sd, (self.model.data.y - curve) / sd, curve)

    def _locate_mode(self, mode_profile: Profile, c: Array) -> Estimate:
        """Integrate over theta, and search for a scalar c with `c` as a hint. Any other is kept."""
        noise = mode_profile.noise
        profile = (
            self.build_profile(noise.make_quadrature()) if noise.is_correlated else mode_profile
        )
        profile = profile.calibrate(c)
        density = None
        if profile.bounds.shape[1] == 1:
            c, density, profile = search_posterior(profile, c)
        fit = self.regress(mode_profile, c)
        mode_profile = mode_profile.calibrate(c) if noise.is_correlated else profile
        return Estimate(self, noise, mode_profile, profile, density, fit, c)


def _search(profile: Profile, start: Array, tolerance: float = OBJECTIVE_TOLERANCE) -> Array:
    if len(profile.terms) == 1:
        return search_term(profile, start, tolerance)
    return search_jointly(profile, start) if profile.terms else start
