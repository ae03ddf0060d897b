"""errors="auto" for counts: a hidden rate that may vary, plus the white noise of counting."""

from dataclasses import replace

import numpy as np
lazy from scipy.special import chdtri

from helpers.aliases import Array
from helpers.counts.profile import MIN_COUNT_MEAN, OVERDISPERSION_LEVEL
from helpers.noise.base import Noise, ScaleModel, WorkingFit
from helpers.noise.correlation import Criterion, make_mixed_model
from helpers.noise.scale import select_scale
from helpers.noise.selection import DEFAULT_CRITERION, AutomaticSelector

LENIENT_CRITERION = Criterion(is_first_order=True, margin=-2)
MIN_NONZERO_COUNT = 5
# Pairs of nonzero counts at each lag, by chance. With fewer, a coincidence passes for a pattern.
MIN_PAIR_COUNT = 10


class CountSelector(AutomaticSelector):
    min_outlier_steps = np.inf  # counts are skewed, so only a row that a term fits alone is tested

    def get_skip_reason(self, noise: Noise, fit: WorkingFit) -> str:
        if np.count_nonzero(self.data.y) < MIN_NONZERO_COUNT:
            return "there are too few nonzero counts"
        return super().get_skip_reason(noise, fit)

    def update_correlation(
        self, noise: Noise, fit: WorkingFit, criterion: Criterion = DEFAULT_CRITERION
    ) -> Noise:
        is_sparse = int(np.count_nonzero(self.data.y)) ** 2 < MIN_PAIR_COUNT * len(self.data.y)
        share = float(np.mean(fit.curve > MIN_COUNT_MEAN))
        criterion = Criterion(criterion.is_first_order or is_sparse, criterion.margin, share)
        return super().update_correlation(noise, fit, criterion)

    def select_for_test(self, noise: Noise, larger: WorkingFit, smaller: WorkingFit) -> list[Noise]:
        """Also test under the larger model's scale, which discounts a few high counts."""
        choices = super().select_for_test(noise, larger, smaller)
        if noise.scale:
            choices.append(replace(choices[0], row_scale=noise.row_scale))
        return choices

    def remove_terms_from_scale(self, noise: Noise, smaller: WorkingFit) -> Noise:
        """Keep a scale that follows the mean. One chosen afresh could absorb a strong signal."""
        if noise.scale and noise.scale.predictor == "mean":
            return replace(noise, row_scale=noise.scale.compute(smaller.curve))
        return super().remove_terms_from_scale(noise, smaller)

    def select_leniently(self, noise: Noise, larger: WorkingFit, smaller: WorkingFit) -> Noise:
        # With a scale the rate varies, and counting hides its correlation.
        if noise.scale and not noise.is_correlated:
            noise = self.update_correlation(noise, larger, LENIENT_CRITERION)
        if noise.theta.size != 1:
            return super().select_leniently(noise, larger, smaller)
        return self.fit_model(make_mixed_model(self.spacing), noise, larger)

    def select_scale(self, t: Array, curve: Array, squares: Array) -> ScaleModel | None:
        """Favor the negative binomial's variance, mean + alpha mean^2, if there is overdispersion.

        `squares` are those of Pearson residuals, whose variance is 1 for Poisson counts.
        """
        is_informative = curve > MIN_COUNT_MEAN
        if squares.sum() < chdtri(is_informative.sum(), OVERDISPERSION_LEVEL):
            return None
        alpha = (squares.sum() - is_informative.sum()) / curve.sum()
        model = ScaleModel("mean", lambda mean: np.sqrt(1 + alpha * mean), 0, "rises with the mean")
        # Rounding to whole numbers hides the noise of a small mean, as in a run of zeros.
        return select_scale(t, curve, np.maximum(squares, 1 / np.maximum(12 * curve, 1)), [model])
