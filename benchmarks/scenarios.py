"""Simulated series with a known c, under the kinds of noise that real series have."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import lfilter

from helpers import change_of_slope, exponential, level_shift, seasonal, sinusoid
from helpers.aliases import Array

type NoiseSampler = Callable[[np.random.Generator, Array, Array], Array]  # (rng, t, curve)
type TimeSampler = Callable[[np.random.Generator, int], Array]


def make_arma(ar: tuple[float, ...] = (), ma: tuple[float, ...] = ()) -> NoiseSampler:
    """Return stationary ARMA noise of unit variance on the integers, read at the times given."""
    filters = [1, *ma], [1, *(-x for x in ar)]
    sd = np.linalg.norm(lfilter(*filters, np.arange(3000) == 0))

    def sample(rng: np.random.Generator, t: Array, curve: Array) -> Array:
        return lfilter(*filters, rng.normal(size=int(t[-1]) + 501))[500 + t.astype(int)] / sd

    return sample


def make_continuous(timescale: float) -> NoiseSampler:
    def sample(rng: np.random.Generator, t: Array, curve: Array) -> Array:
        errors = [rng.normal()]
        for correlation in np.exp(-np.diff(t) / timescale):
            errors.append(correlation * errors[-1] + np.sqrt(1 - correlation**2) * rng.normal())
        return np.array(errors)

    return sample


def sample_white(rng: np.random.Generator, t: Array, curve: Array) -> Array:
    return rng.normal(size=len(t))


def scale_with_time(ratio: float, base: NoiseSampler = sample_white) -> NoiseSampler:
    """Multiply the sd by `ratio` over the fitted rows, which are the first four fifths."""

    def sample(rng: np.random.Generator, t: Array, curve: Array) -> Array:
        sd = ratio ** (1.25 * (t - t[0]) / np.ptp(t))
        return sd / np.sqrt(np.mean(sd[: len(t) * 4 // 5] ** 2)) * base(rng, t, curve)

    return sample


def scale_with_level(base: NoiseSampler = sample_white) -> NoiseSampler:
    return lambda rng, t, curve: (0.3 + 0.1 * (curve - curve.min())) * base(rng, t, curve)


def add_outlier(base: NoiseSampler) -> NoiseSampler:
    return lambda rng, t, curve: (
        base(rng, t, curve) + 10 * (np.arange(len(t)) == rng.integers(len(t) * 4 // 5))
    )


def add_white(base: NoiseSampler) -> NoiseSampler:
    return lambda rng, t, curve: (base(rng, t, curve) + rng.normal(size=len(t))) / np.sqrt(2)


def sample_random_walk(rng: np.random.Generator, t: Array, curve: Array) -> Array:
    return np.cumsum(rng.normal(0, 0.25, len(t)))


def sample_even_times(rng: np.random.Generator, n: int) -> Array:
    return np.arange(1.0, n + 1)


def sample_uniform_times(rng: np.random.Generator, n: int) -> Array:
    return np.sort(rng.uniform(1, n, n))


def sample_clustered_times(rng: np.random.Generator, n: int) -> Array:
    """Return clusters of eight rows, each within one unit of time."""
    starts = np.arange(0, n, 8) + rng.uniform(0, 7, -(-n // 8))
    return np.sort(np.repeat(starts, 8)[:n] + rng.random(n))


def sample_gapped_times(rng: np.random.Generator, n: int) -> Array:
    """Return whole numbers with a sixth of them missing."""
    return np.sort(rng.choice(n * 6 // 5, n, replace=False)) + 1.0


class Signal(NamedTuple):
    """`make_curve` maps times over n and c to the part of the curve that has a c."""

    model: Any
    make_curve: Callable[[Array, Array], Array]
    ranges: list[tuple[float, float]]  # of c, for a series that ends at time 1
    time_powers: list[int]  # 1 for a time, and -1 for a rate or a frequency
    bounds: list[tuple[float, float]] | None = None  # likewise
    terms: int = 1


def logistic(t: Array, c: Array) -> Array:
    return np.column_stack([np.ones(len(t)), 0.5 + np.tanh(c[0] * (t - c[1]) / 2) / 2])


def damped(t: Array, c: Array) -> Array:
    wave = np.exp((2j * np.pi * c[1] - c[0]) * t)
    return np.column_stack([np.ones(len(t)), wave.real, wave.imag])


def smooth_step(t: Array, c: float) -> Array:
    return np.column_stack([np.ones(len(t)), np.tanh((t - c) / 6)])


SIGNALS = {
    "slope": Signal(change_of_slope, lambda u, c: 24 * np.maximum(u - c[0], 0), [(0.3, 0.7)], [1]),
    "decay": Signal(exponential, lambda u, c: 20 * np.exp(-c[0] * u), [(2, 5)], [-1]),
    "cycle": Signal(sinusoid, lambda u, c: 2 * np.cos(2 * np.pi * c[0] * u + 1), [(3, 5.5)], [-1]),
    "shift": Signal(level_shift, lambda u, c: 3.0 * (u > c[0]), [(0.3, 0.7)], [1]),
    "user": Signal(
        smooth_step, lambda u, c: 3 * np.tanh(20 * (u - c[0])), [(0.3, 0.7)], [1], [(0, 1)]
    ),
    "two slopes": Signal(
        change_of_slope,
        lambda u, c: 40 * (np.maximum(u - c[0], 0) - np.maximum(u - c[1], 0)),
        [(0.25, 0.4), (0.6, 0.75)],
        [1, 1],
        terms=2,
    ),
    "two cycles": Signal(
        sinusoid,
        lambda u, c: 2 * np.cos(2 * np.pi * np.outer(u, c)).sum(axis=1),
        [(4, 8), (12, 20)],
        [-1, -1],
        terms=2,
    ),
    "slope + season": Signal(
        [change_of_slope, seasonal(12)],
        lambda u, c: 24 * np.maximum(u - c[0], 0),
        [(0.3, 0.7)],
        [1],
    ),
    "logistic": Signal(
        logistic,
        lambda u, c: 15 * logistic(u, c)[:, 1],
        [(8, 16), (0.4, 0.6)],
        [-1, 1],
        [(0, 60), (0, 1)],
    ),
    "damped": Signal(
        damped, lambda u, c: 8 * damped(u, c)[:, 1], [(1, 3), (4, 10)], [-1, -1], [(0, 20), (1, 30)]
    ),
    "early change": Signal(
        change_of_slope, lambda u, c: 7 * np.maximum(c[0] - u, 0), [(2 / 60, 6 / 60)], [1]
    ),
    "late change": Signal(
        change_of_slope, lambda u, c: 7 * np.maximum(u - c[0], 0), [(55 / 60, 59 / 60)], [1]
    ),
}


@dataclass(frozen=True)
class Scenario:
    noise: NoiseSampler = sample_white
    times: TimeSampler = sample_even_times
    row_count: int = 120
    has_error_bars: bool = False
    is_poisson: bool = False  # the noise then multiplies the mean
    log_mean_range: float = 1.5  # of counts with a signal


AR1 = make_arma((0.7,))
AR2 = make_arma((1.34, -0.65))
SCENARIOS = {
    "independent": Scenario(),
    "AR(1)": Scenario(AR1),
    "uneven gaps": Scenario(make_continuous(3), sample_uniform_times),
    "clusters": Scenario(make_continuous(3), sample_clustered_times),
    "AR(2), cyclic": Scenario(AR2),
    "AR(2), persistent": Scenario(make_arma((0.4, 0.4))),
    "seasonal AR": Scenario(make_arma((0,) * 11 + (0.6,))),
    "sd rises tenfold": Scenario(scale_with_time(10)),
    "sd falls tenfold": Scenario(scale_with_time(0.1)),
    "sd follows level": Scenario(scale_with_level()),
    "clusters, sd rises": Scenario(scale_with_time(5, make_continuous(3)), sample_clustered_times),
    "AR(2), gaps, sd rises": Scenario(scale_with_time(5, AR2), sample_gapped_times),
    "AR(1) + white": Scenario(add_white(make_arma((0.9,)))),
    "MA(1)": Scenario(make_arma(ma=(0.8,))),
    "AR(1), 19 rows": Scenario(lambda *arguments: AR1(*arguments) / 2, row_count=19),
    "AR(1), an outlier": Scenario(add_outlier(AR1)),
    "random walk": Scenario(sample_random_walk),
    "60 rows": Scenario(row_count=60),
    "error bars": Scenario(has_error_bars=True),
    "counts": Scenario(lambda rng, t, curve: 0 * t, is_poisson=True),
    "overdispersed counts": Scenario(is_poisson=True),
    "autocorrelated counts": Scenario(AR1, is_poisson=True),
    "autocorrelated counts, 150-fold": Scenario(AR1, is_poisson=True, log_mean_range=5),
}


class Series(NamedTuple):
    """The rows from `row_count` on lie in the future, and are not fitted."""

    t: Array
    y: Array
    c: Array
    row_count: int
    options: dict[str, Any]  # for `fit`
    yerr: Array | None


def simulate_series(
    scenario: Scenario, signal: Signal, rng: np.random.Generator, gain: float = 1
) -> Series:
    n = scenario.row_count
    t = scenario.times(rng, n)
    t = np.append(t, t[-1] + np.arange(1, n // 4 + 1))
    units = t[n - 1] ** np.array(signal.time_powers, float)
    c = rng.uniform(*np.transpose(signal.ranges))
    curve = gain * signal.make_curve(t / t[n - 1], c)
    errors = scenario.noise(rng, t, curve)
    yerr = np.exp(rng.normal(-0.3, 0.6, len(t))) if scenario.has_error_bars else None
    y = curve + errors * (1 if yerr is None else yerr)
    options: dict[str, Any] = {"terms": signal.terms}
    if scenario.is_poisson:
        log_means = scenario.log_mean_range * curve / max(np.ptp(curve[:n]), 1e-9)
        y = rng.poisson(4 * np.exp(log_means + 0.4 * errors))
        options["family"] = "poisson"
    if signal.bounds:
        bounds = np.array(signal.bounds) * units[:, None]
        options["bounds"] = bounds.tolist() if len(bounds) > 1 else tuple(bounds[0])
    return Series(t, y, c * units, n, options, yerr)
