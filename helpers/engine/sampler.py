"""Draws from the posterior of several nonlinear parameters, and of the noise's node.

Importance sampling is enough where the proposal is close to the posterior. Otherwise its draws
start many Metropolis chains that step together.
"""

import warnings
from itertools import permutations, product
from math import factorial, prod
from typing import NamedTuple

import numpy as np

from helpers.aliases import Array
from helpers.engine.interpolation import accelerate_profile
from helpers.engine.profile import Profile
from helpers.engine.proposal import Proposal
from helpers.engine.term_list import TermList
from helpers.numerics.batching import track_progress
from helpers.numerics.linalg import log_sum_exp

TARGET_SIZE = 2000  # in effective draws
MIN_EFFECTIVE_SIZE = 500
MAX_SIZE_PER_DRAW = 4  # the effective draws that one weighted draw may stand for
BATCH_SIZE = 1024
MAX_BATCH_COUNT = 32
MAX_LABELING_COUNT = 24
RESAMPLE_SIZE = 4096
CHAIN_COUNT = 256
START_COUNT = 64
FIRST_STEP_COUNT = 24
MAX_STEP_COUNT = 1500
MAX_WORK = 25_000  # steps times the square of the number of parameters, which sets a step's cost


class Sample(NamedTuple):
    c: Array  # shape (parameter, draw)
    node_index: Array
    effective_size: float


def sample_parameters(profile: Profile, mode_profile: Profile, mode: Array) -> Sample:
    sampler = Sampler(profile, mode_profile, mode)
    states, log_weights = sampler.draw_weighted()
    sample = sampler.resample(states, log_weights)
    if sample.effective_size < TARGET_SIZE:
        sample = sampler.run_chains(states, log_weights)
    if sample.effective_size < MIN_EFFECTIVE_SIZE:
        message = "the sampler did not converge; try fewer terms or tighter bounds"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return sample


class Sampler:
    """A state is a column that holds c, and then the index of one of the noise's nodes.

    Chains keep the repeats of a term sorted, so that an entry means the same in all of them.
    """

    def __init__(self, profile: Profile, mode_profile: Profile, mode: Array) -> None:
        self.rng = np.random.default_rng(0)
        self.bounds = profile.bounds[..., None]
        self.proposal = Proposal(mode_profile, mode)
        self.terms = profile.terms
        self.exact_profile = profile
        nearby = np.clip(self.proposal.local.draw(self.rng, CHAIN_COUNT), *self.bounds)
        self.profile = accelerate_profile(profile, nearby)
        self.node_logp = 0.7 * profile.compute_log_density(mode[:, None])[:, 0]  # tempered
        self.node_logp -= log_sum_exp(self.node_logp)

    def draw_weighted(self) -> tuple[Array, Array]:
        """Adapt the proposal to a pilot batch, then add batches while that is efficient."""
        labelings = _list_labelings(self.terms)
        states, log_weights = self._draw_batch(BATCH_SIZE // 2, labelings)
        if not labelings:
            return states, log_weights
        self._adapt(self.resample(states, log_weights).c[:, ::8])
        batches = []
        for count in track_progress(range(1, MAX_BATCH_COUNT + 1), "sampling"):
            batches.append(self._draw_batch(BATCH_SIZE, labelings))
            states, log_weights = map(np.hstack, zip(*batches, strict=True))
            progress = _compute_weighted_size(log_weights) / TARGET_SIZE
            if progress >= 1 or progress < count / MAX_BATCH_COUNT / 2:
                break
        return states, log_weights

    def resample(self, states: Array, log_weights: Array) -> Sample:
        cumulative = np.exp(log_weights - log_sum_exp(log_weights)).cumsum()
        index = cumulative.searchsorted((np.arange(RESAMPLE_SIZE) + 0.5) / RESAMPLE_SIZE)
        c = self.terms.sort_repeats(states[:-1, index])
        return Sample(c, states[-1, index].astype(int), _compute_weighted_size(log_weights))

    def run_chains(self, states: Array, log_weights: Array) -> Sample:
        """Lengthen the run until the chains agree, and discard its first quarter."""
        ranking = np.argsort(-log_weights - self.rng.gumbel(size=len(log_weights)))
        starts = ranking[np.isfinite(log_weights[ranking])][:START_COUNT]
        states = self.terms.sort_repeats(states[:, np.resize(starts, CHAIN_COUNT)])
        logp = self._compute_log_density(states)
        moves = [self._propose_independent, self._propose_difference, self._propose_jump]
        if len(self.node_logp) > 1:
            moves = [*moves, self._propose_jump, self._propose_node]
        history: list[Array] = []
        while True:
            for step in track_progress(range(len(history) // 3 or FIRST_STEP_COUNT), "sampling"):
                trial, log_ratio = moves[step % len(moves)](states)
                is_sorted = (self.terms.sort_repeats(trial) == trial).all(axis=0)
                trial_logp = self._compute_log_density(np.where(is_sorted, trial, np.nan))
                is_accepted = trial_logp + self.rng.exponential(size=len(logp)) > logp - log_ratio
                states = np.where(is_accepted, trial, states)
                logp = np.where(is_accepted, trial_logp, logp)
                history.append(states)
            kept = np.stack(history[len(history) // 4 :: max(len(history) // 96, 1)], axis=-1)
            c = kept[:-1].reshape(len(kept) - 1, -1)
            size = min(_compute_chain_size(row.reshape(CHAIN_COUNT, -1)) for row in c)
            is_enough = size >= MIN_EFFECTIVE_SIZE and len(history) * len(c) ** 2 > MAX_WORK
            if size >= TARGET_SIZE or is_enough or len(history) > MAX_STEP_COUNT:
                return Sample(c, kept[-1].ravel().astype(int), size)
            self.proposal.widen_product(c)
            self._adapt(kept[:-1, :, -4:].reshape(len(c), -1))

    def _adapt(self, draws: Array) -> None:
        self.proposal.adapt(draws)
        self.profile = accelerate_profile(self.exact_profile, draws)

    def _compute_log_density(self, states: Array) -> Array:
        c = states[:-1]
        is_inside = (c == np.clip(c, *self.bounds)).all(axis=0)
        logp = np.full(len(is_inside), -np.inf)
        if is_inside.any():
            node_index = states[-1, is_inside].astype(int)
            logp[is_inside] = self.profile.compute_log_density(c[:, is_inside], node_index)[0]
        return logp

    def _draw_nodes(self, count: int) -> Array:
        return self.rng.choice(len(self.node_logp), count, p=np.exp(self.node_logp))

    def _draw_states(self, count: int) -> Array:
        return np.vstack([self.proposal.draw(self.rng, count), self._draw_nodes(count)])

    def _get_node_logp(self, states: Array) -> Array:
        return np.asarray(self.node_logp[states[-1].astype(int)])

    def _draw_batch(self, count: int, labelings: list[Array]) -> tuple[Array, Array]:
        """Return states and their log weights. Any labeling of a draw could have produced it."""
        states = self._draw_states(count)
        c = states[:-1]
        orders = labelings or [np.arange(len(c))]
        logq = [self.proposal.compute_log_density(c[order]) for order in orders]
        log_weights = self._compute_log_density(states) - log_sum_exp(np.array(logq))
        return states, log_weights - self._get_node_logp(states)

    def _propose_independent(self, states: Array) -> tuple[Array, Array]:
        """Return trial states, and the log of the ratio of backward to forward proposal density."""
        trial = self._draw_states(CHAIN_COUNT)
        both = np.hstack([states, trial])
        logq = self.proposal.compute_log_density(both[:-1]) + self._get_node_logp(both)
        return trial, logq[:CHAIN_COUNT] - logq[CHAIN_COUNT:]

    def _propose_difference(self, states: Array) -> tuple[Array, Array]:
        """Step along the difference of two other chains (ter Braak 2006), in one entry or all."""
        c = states[:-1]
        first, second = self.rng.integers(CHAIN_COUNT, size=(2, CHAIN_COUNT))
        chosen = self.rng.integers(2 * len(c), size=CHAIN_COUNT)
        is_moved = (chosen >= len(c)) | (chosen == np.arange(len(c))[:, None])
        scale = 1.3 * self.rng.random(CHAIN_COUNT) ** 0.7 * is_moved
        trial = self.proposal.round(c + scale * (c[:, first] - c[:, second]))
        return np.vstack([trial, states[-1]]), np.zeros(CHAIN_COUNT)

    def _propose_node(self, states: Array) -> tuple[Array, Array]:
        trial = np.vstack([states[:-1], self._draw_nodes(CHAIN_COUNT)])
        return trial, self._get_node_logp(states) - self._get_node_logp(trial)

    def _propose_jump(self, states: Array) -> tuple[Array, Array]:
        """Redraw one entry of c. Sorting may move it, and the way back starts from there."""
        independent = self.proposal.product
        drawn = self.proposal.round(independent.draw(self.rng, CHAIN_COUNT))
        chains = np.arange(CHAIN_COUNT)
        entries = self.rng.integers(len(drawn), size=CHAIN_COUNT)
        old = states[entries, chains]
        new = drawn[entries, chains]
        trial = states.copy()
        trial[entries, chains] = new
        trial = self.terms.sort_repeats(trial)
        new_entries = (trial[:-1] == new).argmax(axis=0)
        logq = np.array([x.compute_log_density(np.array([old, new])) for x in independent.factors])
        return trial, logq[new_entries, 0, chains] - logq[entries, 1, chains]


def _list_labelings(terms: TermList) -> list[Array]:
    """Return each order of c's entries that only swaps repeats, or none if they are too many."""
    groups = [terms.locate(indexes) for indexes in terms.repeats.values()]
    if prod(factorial(len(group)) for group in groups) > MAX_LABELING_COUNT:
        return []
    orders = [np.concatenate(x, axis=None) for x in product(*map(permutations, groups))]
    return [order[np.argsort(orders[0])] for order in orders]


def _compute_weighted_size(log_weights: Array) -> float:
    """Return Kish's (1965) effective size, or less if one large weight hints at a missed tail."""
    weights = np.exp(log_weights - log_sum_exp(log_weights))
    return float(min(1 / (weights @ weights), MAX_SIZE_PER_DRAW / weights.max()))


def _compute_chain_size(draws: Array) -> float:
    """Compare the variance of the chains' mean ranks with that of all ranks (Vehtari et al. 2021).

    `draws` has shape (chain, step).
    """
    ranks = np.searchsorted(np.sort(draws[:, ::4], axis=None)[::16], draws)
    return float(len(draws) * (ranks.var() + 1e-9) / (ranks.mean(axis=1).var() + 1e-12))
