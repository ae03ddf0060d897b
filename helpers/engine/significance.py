"""Do further terms explain more than a search through noise would?

At a fixed c this is the F test. A search makes many tests, and their effective number is the arc
length through which Z(c) turns over its range (Hotelling 1939; Davies 1987). Under correlated
errors the p-value is computed on whitened data at each node, and averaged over their posterior.
"""

from collections import Counter
from dataclasses import replace
from math import factorial, gamma, pi, prod

import numpy as np
lazy from scipy.special import betainc

from helpers.aliases import Array
from helpers.engine.estimation import Estimate
from helpers.engine.model import Model
from helpers.engine.profile import Profile
from helpers.engine.search import scan_term
from helpers.noise.base import Noise
from helpers.numerics.linalg import compute_norms, get_diagonal, triangularize

ARC_ELEMENTS = 400_000  # rows times sampled cells
AXIS_POINT_COUNT = 100


def select_test_noises(larger: Estimate, smaller: Model, smaller_c: Array) -> list[Noise]:
    """Return each noise under which `larger` is tested against `smaller`."""
    null_estimator = replace(larger.estimator, model=smaller)
    null_fit = null_estimator.regress(null_estimator.build_profile(larger.noise), smaller_c)
    return null_estimator.selector.select_for_test(larger.noise, larger.working_fit, null_fit)


def compute_pvalue(
    larger: Estimate, smaller: Model, smaller_c: Array, noises: list[Noise]
) -> float:
    """Return the largest p-value against `smaller`, which has the first terms of `larger`."""
    return max(_run_test(larger, smaller, smaller_c, noise) for noise in noises)


def _run_test(larger: Estimate, smaller: Model, smaller_c: Array, noise: Noise) -> float:
    estimator = larger.estimator
    profile = estimator.build_profile(noise).calibrate(larger.c, is_test=True)
    null_profile = profile.replace_terms(smaller.terms, smaller.fixed_columns)

    triangle = profile.factorize(larger.c[:, None])[..., 0]
    null_triangle = null_profile.factorize(smaller_c[:, None])[..., 0]
    rank, null_rank = (np.count_nonzero(get_diagonal(x)[:-1, 0]) for x in (triangle, null_triangle))
    column_count = int(rank - null_rank)
    parameter_count = len(larger.c) - len(smaller_c)
    dof = len(profile.y) - rank
    is_null_exact = null_triangle[-1, -1, 0] ** 2 < 100 * profile.min_rss
    if column_count < 1 or dof <= parameter_count or is_null_exact:
        return 1.0
    ratios = np.minimum(triangle[-1, -1] / null_triangle[-1, -1], 1) ** 2
    logp = profile.compute_log_density(larger.c[:, None])[:, 0]
    weights = np.exp(logp - logp.max())
    weights /= weights.sum()
    at_fixed_c = betainc(dof / 2, column_count / 2, ratios)
    per_test = betainc((dof - parameter_count) / 2, (column_count + parameter_count) / 2, ratios)
    if not per_test.any():  # underflow, so the number of tests does not matter
        return 0.0
    z_score = np.sqrt(-dof * np.log(min(weights @ ratios, 1)))
    mode_profile = estimator.build_profile(noise.select_node(weights.argmax()))
    mode_profile = mode_profile.replace_terms(larger.model.terms, smaller.fixed_columns)
    test_count = _count_tests(mode_profile, larger.c, len(smaller.terms), column_count, z_score)
    pvalues = at_fixed_c - (1 - at_fixed_c) * np.expm1(-test_count * per_test)
    return min(float(weights @ pvalues), 1.0)


def _count_tests(
    profile: Profile, c: Array, first: int, column_count: int, z_score: float
) -> float:
    """Return the volume of the added terms' manifold, in units of independent tests."""
    added = profile.terms[first:]
    count = 1 / prod(map(factorial, Counter(added).values()))  # repeats are unordered
    parts = profile.terms.split(c)
    for index, term in enumerate(added, first):
        leading = profile.replace_terms(profile.terms[: index + 1])
        partial = leading.fix_terms(c, [index]).linearize()
        width = column_count * term.column_count / sum(x.column_count for x in added)
        size = term.parameter_count
        count *= gamma((width + size) / 2) / (pi ** (size / 2) * gamma(width / 2))
        if size == 1:
            count *= _compute_arc_length(partial, _make_path(partial), z_score)
        for axis in range(size) if size > 1 else ():
            path = np.repeat(parts[index][:, None], AXIS_POINT_COUNT, axis=1)
            path[axis] = np.quantile(term.make_grid()[axis], np.linspace(0, 1, AXIS_POINT_COUNT))
            count *= 1 + _compute_arc_length(partial, path, z_score)  # 1 stands for the boundary
    return count


def _make_path(profile: Profile) -> Array:
    [term] = profile.terms
    # A user's grid depends on the data.
    grid = term.make_grid()[0] if profile.fast_path else scan_term(profile, np.empty(0))[0]
    return np.unique(term.normalize(grid))[None]


def _compute_arc_length(profile: Profile, path: Array, z_score: float) -> float:
    """Return the sum of the angles between Z at neighboring points of `path`, from a sample."""
    [term] = profile.terms
    cell_count = path.shape[1] - 1
    if not cell_count:
        return 0.0
    sample_size = int(np.clip(ARC_ELEMENTS // len(profile.y), 24, 400))
    cells = np.unique(((np.arange(sample_size) + 0.5) / sample_size * cell_count).astype(int))
    left, right = (_orthonormalize(profile, path[:, cells + offset]) for offset in (0, 1))
    ranks = np.maximum(np.vecdot(right, right).sum(axis=0), 1e-300)
    overlaps = (np.vecdot(left[:, None], right) ** 2).sum(axis=(0, 1))
    has_columns = (ranks > 0.5) & left.any(axis=(0, 2))
    angles = has_columns * np.arccos(np.sqrt(np.minimum(overlaps / ranks, 1)))
    if not term.is_continuous:  # Siegmund's (1985) correction for a path like a random walk's
        overshoot = np.minimum(z_score * angles, 1.7)
        angles *= np.sqrt(pi / 2) * overshoot * np.exp(-0.583 * overshoot)
    return float(angles.mean() * cell_count)


def _orthonormalize(profile: Profile, c: Array) -> Array:
    """Return a basis (column, candidate, row) of what Z(c) adds to the fixed columns."""
    columns = profile.terms[0].evaluate_columns(profile.noise.t, c)
    columns = np.where(np.isfinite(columns).all(axis=(0, 2))[:, None], columns, 0)
    residuals = profile.residualize(np.vstack(list(columns)))[:-1].reshape(columns.shape)
    padded = np.concatenate([residuals, np.zeros_like(residuals[:1])])
    triangularize(padded, 100 * compute_norms(columns / profile.noise.row_scale))
    return padded[:-1]
