"""The search for several terms. With the others fixed, each is a search for one."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from helpers.aliases import Array
from helpers.engine.exchange import find_exchange_starts
from helpers.engine.profile import Profile
from helpers.engine.search import search_term
from helpers.engine.vector_search import polish

EXCHANGE_START_COUNT = 6
SWEPT_START_COUNT = 3
SWEEP_MARGIN = 3  # residual variances above the best
SCREENING_ITERATIONS = 10
MAX_ROUNDS = 6
MAX_SWEEPS = 10


def search_jointly(profile: Profile, start: Array) -> Array:
    """Return the mode of c. `start` holds values for none, some or all of the first terms."""
    optimum = profile.find_optimum()
    if optimum is not None:
        return optimum
    rng = np.random.default_rng(0)
    c = _add_terms(profile, start.copy())
    value = _evaluate(profile, c)
    seen: list[float] = []
    for round_index in range(MAX_ROUNDS):
        linear = profile.linearize(c)
        exchanged = find_exchange_starts(linear, c, EXCHANGE_START_COUNT, rng)
        include_all = not round_index or len(profile.terms.repeats) > 1
        starts = np.column_stack([c, exchanged, *_propose_starts(linear, c, include_all)])
        previous = value
        for polished in polish(linear, starts, SCREENING_ITERATIONS).T[:SWEPT_START_COUNT]:
            start_value = _evaluate(profile, polished)
            # A sweep gains little, except where the polish has stalled at a corner.
            is_new = all(abs(start_value / other - 1) > 1e-9 for other in seen)
            if is_new and start_value < value * (1 + SWEEP_MARGIN / profile.dof):
                trial, trial_value = _sweep_terms(profile, polished, start_value)
                seen += [start_value, trial_value]
                if trial_value < value:
                    c = trial
                    value = trial_value
        # The first round's starts were built around a c that may have been far from any mode.
        if value > previous * (1 - 0.01 / profile.dof) and (round_index or len(start) == len(c)):
            break
    for term, indexes in profile.terms.repeats.items():
        rows = profile.terms.locate(indexes).T
        c[rows] = term.normalize_repeats(c[rows])
    return profile.terms.sort_repeats(c[:, None])[:, 0]


def _evaluate(profile: Profile, c: Array) -> float:
    residuals = profile.compute_residuals(c[:, None])[0]
    return max(float(residuals @ residuals), 1e-300)


def _add_terms(profile: Profile, c: Array) -> Array:
    """Complete `c` greedily, one term at a time."""
    for count in range(1, len(profile.terms) + 1):
        terms = profile.terms[:count]
        if sum(term.parameter_count for term in terms) > len(c):
            partial = profile.replace_terms(terms).fix_terms(c, [count - 1])
            c = np.append(c, search_term(partial, c[:0]))
    return c


def _propose_starts(profile: Profile, c: Array, include_all: bool) -> Iterator[Array]:
    """Let each term replace the pair and the triple that matter least, or all its repeats."""
    for term, own in profile.terms.repeats.items():
        weakest = [_find_weakest(profile, c, own, size) for size in (2, 3) if size < len(own)]
        for subset in [own, *weakest] if include_all and len(own) > 1 else weakest:
            rows = profile.terms.locate(subset).ravel()
            for values in term.propose_starts(profile.fix_terms(c, subset), c[rows]):
                yield _replace_entries(c, rows, values)


def _find_weakest(profile: Profile, c: Array, indexes: list[int], size: int) -> list[int]:
    """Return the `size` terms among `indexes` whose removal raises the RSS least."""
    columns = profile.evaluate_design(c)[len(profile.own_columns) :]
    owners = np.repeat(np.arange(len(profile.terms)), [term.column_count for term in profile.terms])
    scales = np.abs(columns).max(axis=1, keepdims=True)
    compressed = np.linalg.qr(profile.residualize(columns / np.maximum(scales, 1e-300)).T, "r")

    def compute_rss(removed: tuple[int, ...]) -> float:
        kept = np.append(~np.isin(owners, removed), True)
        return float(np.linalg.qr(compressed[:, kept], "r")[-1, -1] ** 2)

    return list(min(combinations(indexes, size), key=compute_rss))


def _replace_entries(c: Array, rows: Array, values: Array) -> Array:
    result = c.copy()
    result[rows] = values
    return result


def _sweep_terms(profile: Profile, c: Array, value: float) -> tuple[Array, float]:
    """Search each term's whole range in turn, then polish them together, until neither helps."""
    for _ in range(MAX_SWEEPS):
        initial_value = value
        for index in range(len(profile.terms)):
            [rows] = profile.terms.locate([index])
            partial = profile.fix_terms(c, [index])
            if profile.terms[index].is_continuous:  # the polish will make it exact
                partial = partial.linearize(c[rows])
            trial = _replace_entries(c, rows, search_term(partial, c[rows]))
            trial_value = _evaluate(profile, trial)
            if trial_value < value:
                c = trial
                value = trial_value
        c = polish(profile, c[:, None])[:, 0]
        value = _evaluate(profile, c)
        if value > initial_value * (1 - 1e-11):
            break
    return c, value
