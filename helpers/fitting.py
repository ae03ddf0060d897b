"""fit(): from its arguments to terms, a family and a rule for the noise."""

from typing import Any

import numpy as np

from helpers.binding import bind_models, check_size, parse_models
from helpers.counts.family import Poisson
from helpers.counts.selection import CountSelector
from helpers.engine.estimation import Estimator
from helpers.engine.family import Family
from helpers.engine.model import Model
from helpers.engine.selection import select_term_count
from helpers.inputs.observations import Observations, parse_observations
from helpers.inputs.parsing import parse_choice, parse_count
from helpers.noise.selection import AutomaticSelector, FirstOrderSelector, IndependentSelector
from helpers.results.analysis import Analysis
from helpers.results.result import Result
from helpers.terms.base import Term

type SelectorClass = type[IndependentSelector]

MAX_AUTO_TERMS = 8
FAMILIES: dict[str, tuple[Family, SelectorClass]] = {  # each with its rule for errors="auto"
    "gaussian": (Family(), AutomaticSelector),
    "poisson": (Poisson(), CountSelector),
}


def fit(
    model: Any,
    t: Any,
    y: Any,
    *,
    bounds: Any = None,
    errors: str = "auto",
    terms: int | str = 1,
    covariates: Any = None,
    yerr: Any = None,
    family: str = "gaussian",
    unit: str = "D",
) -> Result:
    """Find the most probable c and its posterior, with no start values.

    Parameters
    ----------
    model : callable or list
        `change_of_slope`, `level_shift`, `exponential`, `sinusoid` or your own function of t and
        c. A list is a sum of such models, and may include `seasonal` and `polynomial`.
    t, y : array_like of shape (n,)
        The times (numbers or dates) and the values. Rows with a missing entry are left out.
    bounds : optional
        (low, high) for c, which your own model needs. A list or dict of pairs gives your model
        a vector c. With several models that have a c, a list with an entry or None for each.
    errors : {"auto", "iid", "ar1"}
        "iid" is plain least squares. "auto" chooses the noise's correlation, how its size varies,
        and any outliers.
    terms : int or "auto", default 1
        The number of changes, cycles or rates.
    covariates : array_like, DataFrame or dict, optional
        Further linear columns: numbers, categories or dates.
    yerr : array_like of shape (n,), optional
        Each row's standard deviation, up to a common factor.
    family : {"gaussian", "poisson"}
        "poisson" is for counts. The model then describes the logarithm of their mean.
    unit : str, default "D"
        With dates, the time that slopes, rates and frequencies are per: "D", "W", "Y", ...

    Returns
    -------
    Result

    Examples
    --------
    >>> from helpers import exponential, load
    >>> weights = load("weight_loss")
    >>> result = fit(exponential, weights.Days, weights.Weight, errors="iid")
    >>> print(f"{result.c:.7f}", [round(end, 5) for end in result.credible_interval()])
    0.0048844 [0.00452, 0.00525]
    """
    models = parse_models(model)
    data = parse_observations(t, y, covariates, yerr, unit)
    return Result(analyze_data(models, data, bounds, errors, terms, family))


def analyze_data(
    models: list[Any],
    data: Observations,
    bounds: Any = None,
    errors: str = "auto",
    terms: int | str = 1,
    family: str = "gaussian",
) -> Analysis:
    """Run `fit` on validated data."""
    distribution, automatic_selector = FAMILIES[parse_choice(family, "family", tuple(FAMILIES))]
    distribution.check_response(data)
    selector = _parse_errors(errors, automatic_selector)(data)
    components = bind_models(models, data, bounds)
    searched = [term for term in components if term.parameter_count]
    term_count = _parse_term_count(terms, searched)
    model = Model(data, list(dict.fromkeys(components)), searched)
    max_count = _check_model_size(model, term_count or 1)  # even with none, pvalue tries one
    model.check_names()
    model.check_identifiable()

    estimator = Estimator(model, distribution, selector)
    if term_count is None:
        max_count = int(min(max_count, searched[0].max_count, MAX_AUTO_TERMS))
        estimate, comparisons = select_term_count(estimator, max_count)
        return Analysis(estimator, estimate, is_single=False, comparisons=comparisons)
    estimate = estimator.repeat_terms(term_count).estimate()
    return Analysis(estimator, estimate, is_single=term_count == 1)


def _parse_errors(errors: Any, automatic_selector: SelectorClass) -> SelectorClass:
    if np.ndim(errors):
        raise ValueError(
            "errors names a noise model: 'auto', 'iid' or 'ar1'. Pass error bars as yerr."
        )
    selectors = {"auto": automatic_selector, "iid": IndependentSelector, "ar1": FirstOrderSelector}
    return selectors[parse_choice(errors, "errors", tuple(selectors))]


def _parse_term_count(terms: Any, searched: list[Term]) -> int | None:
    """Return None for "auto"."""
    is_auto = isinstance(terms, str) and terms == "auto"
    count = None if is_auto else parse_count(terms, "terms, unless it is 'auto',", minimum=0)
    if len(searched) != 1 and count != 1 and not (searched and count == 0):
        raise ValueError(
            f"terms={terms!r} repeats one model that has a c, but the list has {len(searched)}. "
            "List each model as often as it occurs."
        )
    for term in searched:
        total = (count or 0) * sum(other.name == term.name for other in searched)
        if total > term.max_count:
            raise ValueError(
                f"terms can be at most {term.max_count} for the {term.name}, not {total}"
            )
    return count


def _check_model_size(model: Model, count: int) -> int:
    """Raise ValueError if the data cannot support `count` repeats, and return how many they can."""
    data = model.data
    per_repeat = sum(term.column_count + term.parameter_count for term in model.terms)
    covariate_count = len(data.covariate_columns) - sum(bool(x.categories) for x in data.covariates)
    fixed_count = len(model.is_kept) - len(data.covariate_columns)
    check_size(data, fixed_count + count * per_repeat, covariate_count + 1)
    available = min(len(data.distinct_times), len(data.t) - covariate_count - 1) - fixed_count
    return available // max(per_repeat, 1)
