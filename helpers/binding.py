"""From the `model` and `bounds` arguments to terms that are bound to the data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from helpers.aliases import Array
from helpers.inputs.observations import Observations
from helpers.inputs.time_axis import TimeAxis
from helpers.models import (
    PolynomialModel,
    SeasonalModel,
    change_of_slope,
    exponential,
    level_shift,
    polynomial,
    seasonal,
    sinusoid,
)
from helpers.terms.base import Term
from helpers.terms.exponential import Exponential
from helpers.terms.fixed import Polynomial, Season
from helpers.terms.hinge import Hinge
from helpers.terms.level_shift import LevelShift
from helpers.terms.sinusoid import Sinusoid
from helpers.terms.user import GridUserTerm, UserTerm, VectorUserTerm
from helpers.terms.user_function import UserFunction

TERM_CLASSES: list[tuple[Any, type[Term]]] = [
    (change_of_slope, Hinge),
    (level_shift, LevelShift),
    (exponential, Exponential),
    (sinusoid, Sinusoid),
]
MAX_PARAMETER_COUNT = 6


def parse_models(model: Any) -> list[Any]:
    """Return the models of a sum, or the one model in a list."""
    models = list(model) if isinstance(model, list | tuple) else [model]
    for each in models:
        if each is seasonal or each is polynomial:
            example = "seasonal(12)" if each is seasonal else "polynomial(2)"
            raise ValueError(f"{each.__name__} returns a model, so call it, as in {example}")
        if not callable(each) and has_c(each):
            raise ValueError(
                "model must be a function of t and c, or a list of models, not "
                f"{type(each).__name__}. The order of the arguments is model, t, y."
            )
    if not models:
        raise ValueError("model is an empty list")
    return models


def has_c(model: Any) -> bool:
    return not isinstance(model, PolynomialModel | SeasonalModel)


def bind_models(models: list[Any], data: Observations, bounds: Any) -> list[Term]:
    """Return a term for each model. Repeats of a model with equal bounds share one term."""
    remaining_bounds = iter(_split_bounds(bounds, models))
    distinct: dict[Any, Term] = {}
    terms = []
    for model in models:
        term = _bind_model(model, data, next(remaining_bounds) if has_c(model) else None)
        terms.append(
            distinct.setdefault((id(model), term.bounds.tobytes(), term.parameter_names), term)
        )
    return terms


def bind_to_grid(model: Any, data: Observations, c: Any, name: str) -> tuple[Term, Array]:
    """Return the term and the values of `c` as floats, for the lectures' functions."""
    if isinstance(model, list | tuple) or not has_c(model):
        raise ValueError(
            "model must be one function of t and c here. Only fit takes sums of terms."
        )
    term_class = _find_term_class(parse_models(model)[0])
    grid = _get_axis(term_class, data).to_numbers(c, name)
    if not len(grid) or np.isnan(grid).any():
        raise ValueError(f"{name} must hold at least one value, and none that is missing")
    check_size(data, _count_parameters(term_class), extra_row_count=0)
    if term_class is None:
        function = UserFunction(model, data, is_vector=False)
        return GridUserTerm(function, np.full((2, 1), grid[len(grid) // 2])), grid
    return term_class(data, np.array([[grid.min()], [grid.max()]])), grid


def check_size(data: Observations, parameter_count: int, extra_row_count: int) -> None:
    """Raise ValueError unless there is a distinct time for each parameter, and rows to spare."""
    row_count = parameter_count + extra_row_count
    if len(data.t) < row_count:
        raise ValueError(
            f"too few rows: t and y have {len(data.t)} complete, and this needs {row_count}"
        )
    if len(data.distinct_times) < parameter_count:
        raise ValueError(
            f"too few distinct times: t has {len(data.distinct_times)}, and this needs "
            f"{parameter_count}"
        )


def _bind_model(model: Any, data: Observations, bounds: Any) -> Term:
    term_class = _find_term_class(model)
    check_size(data, _count_parameters(term_class), extra_row_count=1)
    if isinstance(model, PolynomialModel):
        return Polynomial(data, model.degree)
    if isinstance(model, SeasonalModel):
        return Season(data, model.period, model.harmonics)
    if term_class is not None:
        pair = None if bounds is None else _parse_pair(bounds, _get_axis(term_class, data))
        return term_class(data, term_class.resolve_bounds(data, pair)[:, None])
    if bounds is None:
        raise ValueError("your own model needs bounds=(low, high), the range of c to search")
    if not _holds_pairs(bounds):
        pair = _parse_pair(bounds, TimeAxis())
        return UserTerm(UserFunction(model, data, is_vector=False), pair[:, None])
    names = tuple(map(str, bounds)) if isinstance(bounds, Mapping) else ()
    pairs = list(bounds.values() if isinstance(bounds, Mapping) else bounds)
    if not 1 <= len(pairs) <= MAX_PARAMETER_COUNT:
        raise ValueError(
            f"bounds has {len(pairs)} pairs, and c may have 1 to {MAX_PARAMETER_COUNT} values"
        )
    limits = np.column_stack([_parse_pair(pair, TimeAxis()) for pair in pairs])
    return VectorUserTerm(UserFunction(model, data, is_vector=True), limits, names)


def _find_term_class(model: Any) -> type[Term] | None:
    return next((term_class for function, term_class in TERM_CLASSES if model is function), None)


def _count_parameters(term_class: type[Term] | None) -> int:
    """Count the coefficients and c. A user's model has at least one of each."""
    if term_class is None:
        return 2
    return (term_class.polynomial_degree + 1) + term_class.column_count + 1


def _get_axis(term_class: type[Term] | None, data: Observations) -> TimeAxis:
    return data.axis if term_class and term_class.is_time else TimeAxis()


def _split_bounds(bounds: Any, models: list[Any]) -> Sequence[Any]:
    """Return an entry of `bounds` for each model that has a c."""
    searched = [model for model in models if has_c(model)]
    if bounds is None:
        return [None] * len(searched)
    if not searched:
        raise ValueError("bounds has no meaning here, since no model in the list has a c")
    is_list = isinstance(bounds, list | tuple) and all(
        x is None or _is_collection(x) for x in bounds
    )
    if is_list and len(bounds) == len(models) > len(searched):
        pairs = list(zip(models, bounds, strict=True))
        if all(has_c(model) or entry is None for model, entry in pairs):
            return [entry for model, entry in pairs if has_c(model)]
    if len(searched) == 1:
        is_wrapped = (
            is_list
            and len(bounds) == 1
            and (_find_term_class(searched[0]) or _holds_pairs(bounds[0]))
        )
        return bounds if is_wrapped else [bounds]
    if not is_list or len(bounds) != len(searched):
        raise ValueError(
            f"bounds must be a list with an entry, or None, for each of the {len(searched)} "
            f"models that have a c, not {bounds!r}"
        )
    return list(bounds)


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | Mapping) or np.ndim(value) > 0


def _holds_pairs(bounds: Any) -> bool:
    return isinstance(bounds, Mapping) or (
        _is_collection(bounds) and any(map(_is_collection, bounds))
    )


def _parse_pair(bounds: Any, axis: TimeAxis) -> Array:
    limits = np.empty(0) if _holds_pairs(bounds) else axis.to_numbers(bounds, "bounds")
    if len(limits) != 2 or np.isnan(limits).any():
        raise ValueError(f"bounds must be a pair (low, high), not {bounds!r}")
    if limits[0] >= limits[1]:
        raise ValueError(f"bounds are reversed or equal: low must be below high, not {bounds!r}")
    return limits
