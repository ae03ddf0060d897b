"""terms="auto": add terms while they are significant."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from helpers.engine.estimation import Estimate, Estimator
from helpers.engine.significance import compute_pvalue, select_test_noises
from helpers.numerics.batching import track_progress

SIGNIFICANCE_LEVEL = 0.01
LOOK_AHEAD = 2  # two changes of slope can make a bump that neither makes alone
# Higher-order noise can absorb a signal of three terms. They can absorb it too, so the bar is high.
CORRELATED_LOOK_AHEAD = 3
MANY_TERMS_LEVEL = 1e-8
MAX_SHORT_ROWS = 600  # in a longer series, each change is significant alone


class Comparison(NamedTuple):
    estimate: Estimate
    baseline_count: int | None  # the number of terms that it was tested against
    pvalue: float


def select_term_count(estimator: Estimator, max_count: int) -> tuple[Estimate, list[Comparison]]:
    """Return the estimate to keep, and every test."""
    kept = estimator.repeat_terms(0).estimate()
    comparisons = [Comparison(kept, None, 1.0)]
    [term] = estimator.model.terms
    has_close_changes = term.is_time and len(term.t) <= MAX_SHORT_ROWS
    get_largest = cache(estimator.repeat_terms(max_count).estimate)
    for count in track_progress(range(1, max_count + 1), "adding terms"):
        added_count = count - len(kept.model.terms)
        look_ahead = CORRELATED_LOOK_AHEAD if kept.noise.theta.size > 1 else LOOK_AHEAD
        if kept.is_exact:
            break
        if added_count > look_ahead:
            # Many close changes can pass for correlation until all of them are fitted.
            may_hide_terms = kept.noise.is_correlated and has_close_changes
            if not may_hide_terms or _compare(get_largest(), kept) > MANY_TERMS_LEVEL:
                break
        estimate = estimator.repeat_terms(count).estimate(comparisons[-1].estimate.c)
        pvalue = _compare(estimate, kept)
        comparisons.append(Comparison(estimate, len(kept.model.terms), pvalue))
        if pvalue < (SIGNIFICANCE_LEVEL if added_count <= LOOK_AHEAD else MANY_TERMS_LEVEL):
            kept = estimate
    return kept, comparisons


def _compare(estimate: Estimate, kept: Estimate) -> float:
    """Return the p-value of the terms that `estimate` has beyond those of `kept`."""
    noises = select_test_noises(estimate, kept.model, kept.c)
    selector = estimate.estimator.selector
    if len(estimate.model.terms) > len(kept.model.terms) + CORRELATED_LOOK_AHEAD:
        # So many terms can absorb AR(1) and leave other lags, so start from plain noise too.
        plain = replace(estimate, noise=selector.plain_noise)
        noises += select_test_noises(plain, kept.model, kept.c)
    if not kept.noise.is_correlated:  # overfitting can pass for negative correlation
        noises.append(kept.noise)
    elif kept.noise.model.is_seasonal:  # a few cycles can absorb a seasonal lag
        refitted = selector.update_parameters(kept.noise, estimate.working_fit)
        noises.append(refitted.make_quadrature())
    return compute_pvalue(estimate, kept.model, kept.c, noises)
