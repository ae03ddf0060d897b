"""Starts for a joint search, by Fedorov's (1972) exchange algorithm on a dictionary of columns.

Each term gets a few hundred candidate values of c. One Gram matrix of all their columns then gives
the RSS of any combination, so many starts can be improved at once without touching the rows.
"""

import numpy as np

from helpers.aliases import Array
from helpers.engine.profile import Profile
from helpers.numerics.linalg import compute_norms, factor_gram, invert_nonzero
from helpers.numerics.refinement import find_local_minima
from helpers.terms.base import Term

DICTIONARY_SIZE = 120  # candidates for each distinct term, apart from those near the current c
NEIGHBOR_OFFSETS = np.arange(-4, 5)
STATE_COUNT = 128
SWEEP_COUNT = 4
RIDGE = 1e-11  # keeps the Gram matrix of nearly equal unit columns positive definite


def find_exchange_starts(profile: Profile, c: Array, count: int, rng: np.random.Generator) -> Array:
    """Return up to `count` good values of the whole c, as columns, from restarts around `c`."""
    terms = profile.terms
    parts = terms.split(c)
    candidates = {term: _make_candidates(profile, c, term) for term in dict.fromkeys(terms)}
    blocks = [term.evaluate_columns(profile.noise.t, x) for term, x in candidates.items()]
    rows = np.vstack([block.reshape(-1, block.shape[-1]) for block in blocks])
    rows[~np.isfinite(rows).all(axis=1)] = 0
    rows = profile.residualize(rows * invert_nonzero(compute_norms(rows))[:, None])
    min_norms = np.append(np.full(len(rows) - 1, 1e-9), 0)  # y's residual has no scale of its own
    rows *= invert_nonzero(np.maximum(compute_norms(rows), min_norms))[:, None]
    gram = rows @ rows.T
    offsets = np.cumsum([0, *(block.shape[0] * block.shape[1] for block in blocks)])
    indexes = {  # rows of `gram`, with shape (column, candidate)
        term: offset + np.arange(block[..., 0].size).reshape(block.shape[:2])
        for term, block, offset in zip(candidates, blocks, offsets, strict=False)
    }

    # A state holds one candidate for each term. Each restart redraws a random subset of them.
    current = [
        np.abs(candidates[term] - x[:, None]).sum(axis=0).argmin()
        for term, x in zip(terms, parts, strict=True)
    ]
    redrawn = np.array([rng.integers(candidates[x].shape[1], size=STATE_COUNT) for x in terms])
    is_redrawn = rng.random(redrawn.shape) < np.linspace(1.5 / len(terms), 1.2, STATE_COUNT)
    states = np.where(is_redrawn, redrawn, np.array(current)[:, None])
    for _ in range(SWEEP_COUNT):
        for index in rng.permutation(len(terms)):
            others = [indexes[term][:, state] for term, state in zip(terms, states, strict=True)]
            del others[index]
            rss = _score_candidates(gram, np.vstack(others).T, indexes[terms[index]])
            states[index] = rss.argmin(axis=1)
        _, distinct = np.unique(rss.min(axis=1).round(9), return_index=True)
        states = states[:, distinct[: max(states.shape[1] // 2, count)]]
    starts = [candidates[term][:, state[:count]] for term, state in zip(terms, states, strict=True)]
    return terms.sort_repeats(np.vstack(starts))


def _make_candidates(profile: Profile, c: Array, term: Term) -> Array:
    """Return the term's current values, their neighbors, and its best or a spread of the others."""
    current = c[profile.terms.locate(profile.terms.repeats[term]).T]
    grid = term.make_grid()
    if term.parameter_count > 1:
        return np.hstack([current, grid[:, :DICTIONARY_SIZE]])
    grid = np.unique(term.normalize(grid[0]))
    chosen = np.linspace(0, len(grid) - 1, DICTIONARY_SIZE).astype(int)
    if len(grid) > 2 * DICTIONARY_SIZE:  # too many to thin evenly, so favor what the fit lacks
        spare = profile.fix_terms(c, []).replace_terms([term])
        minima = find_local_minima(spare.compute_objective(grid[None]))
        chosen = np.append(minima[: DICTIONARY_SIZE // 2], chosen[::2])
    neighbors = grid.searchsorted(current[0])[:, None] + NEIGHBOR_OFFSETS
    return np.union1d(grid.take(np.append(chosen, neighbors), mode="clip"), current)[None]


def _score_candidates(gram: Array, others: Array, candidates: Array) -> Array:
    """Return the RSS with shape (state, candidate), beside the `others` (state, column)."""
    columns = np.append(candidates, len(gram) - 1)
    others_gram = gram[others[..., None], others[:, None]] + RIDGE * np.eye(others.shape[1])
    projections = np.linalg.inv(np.linalg.cholesky(others_gram)) @ gram[:, columns][others]
    blocks = [*np.split(projections[..., :-1], len(candidates), axis=-1), projections[..., -1:]]
    rows = [*candidates, columns[-1:]]
    schur = np.zeros((len(rows), len(rows), len(others), candidates.shape[1]))
    for i, j in zip(*np.triu_indices(len(rows)), strict=True):
        schur[i, j] = gram[rows[i], rows[j]] - np.einsum("sqm,sqm->sm", blocks[i], blocks[j])
        schur[i, j] += RIDGE * (i == j)
    return np.asarray(factor_gram(schur)[-1, -1] ** 2)
