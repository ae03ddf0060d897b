"""Everything that one call to `fit` found, shared by the result's numbers, text and figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from helpers.aliases import Array
from helpers.engine.estimation import Estimate, Estimator
from helpers.engine.model import Model
from helpers.engine.posterior import Posterior
from helpers.engine.selection import Comparison
from helpers.engine.significance import compute_pvalue, select_test_noises
from helpers.inputs.observations import Observations
from helpers.inputs.time_axis import TimeAxis
from helpers.noise.base import Noise
from helpers.terms.base import Term


@dataclass(frozen=True)
class Analysis:
    estimator: Estimator  # of the model with each term once
    estimate: Estimate
    is_single: bool  # whether terms=1
    comparisons: Sequence[Comparison] = ()

    @property
    def data(self) -> Observations:
        return self.estimate.model.data

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior(self.estimate)

    @property
    def has_c(self) -> bool:
        return any(term.parameter_count for term in self.estimate.model.components)

    @cached_property
    def pvalue(self) -> float:
        if not self.has_c:
            raise ValueError(
                "pvalue tests the terms that have a c, and this model has none. See conf_int()."
            )
        return compute_pvalue(*self._hypotheses, self.test_noises)

    @cached_property
    def test_noises(self) -> list[Noise]:
        """The noises that `pvalue` assumes. The first may allow for more than the estimate's."""
        return select_test_noises(*self._hypotheses)

    @cached_property
    def _hypotheses(self) -> tuple[Estimate, Model, Array]:
        larger = self.estimate if self.estimate.model.terms else self.estimator.estimate()
        return larger, larger.model.with_terms([]), np.empty(0)

    @cached_property
    def owners(self) -> list[Term]:
        """The term of each entry of c."""
        return [term for term in self.estimate.model.terms for _ in range(term.parameter_count)]

    @cached_property
    def axes(self) -> list[TimeAxis]:
        """The axis on which each entry of c is reported."""
        return [self.data.axis if term.is_time else TimeAxis() for term in self.owners]

    @cached_property
    def parameter_names(self) -> list[str]:
        """c, or c1, c2, ..., or the keys of `bounds`, which are numbered if they repeat."""
        terms = self.estimate.model.terms
        keys = [key for x in terms for key in x.parameter_names or [""] * x.parameter_count]
        if keys == [""] and self.is_single:
            return ["c"]
        names = []
        for index, key in enumerate(keys, 1):
            suffix = f" {keys[:index].count(key)}" if keys.count(key) > 1 else ""
            names.append(key + suffix if key else f"c{index}")
        return names

    def qualify_name(self, name: str, owner: str) -> str:
        """Put `owner` before the name of a quantity, if a covariate or an entry of c has it too."""
        is_taken = name in [*self.parameter_names, *(x.name for x in self.data.covariates)]
        return f"{owner} {name}" if is_taken else name

    def to_user_units(self, c: Array) -> Array:
        return self.estimate.model.terms.to_user_units(c)

    @cached_property
    def rsquared(self) -> float:
        """1 - RSS / TSS, with both sums weighted by any error bars."""
        y = self.data.y
        yerr = self.estimator.selector.plain_noise.row_scale
        weights = (yerr.min() / yerr) ** 2
        total = weights @ (y - np.average(y, weights=weights)) ** 2
        return float(1 - weights @ self.estimate.residuals**2 / total)
