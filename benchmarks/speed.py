"""Time each job beside its peer, in one run on one thread, and check that the answers agree.

Exits with an error if a goal is missed or an answer differs. Pass words to run only the matching
rows.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.scenarios import SCENARIOS, SIGNALS, damped, logistic, simulate_series
from helpers import change_of_slope, exponential, fit, level_shift, load, rss, sinusoid
from helpers.aliases import Array

type Data = tuple[Array, Array]

LECTURE_GRID = np.linspace(1, 125, 1000)
NOISY_SCENARIOS = (
    "AR(1)",
    "clusters",
    "AR(2), cyclic",
    "seasonal AR",
    "sd rises tenfold",
    "AR(1), an outlier",
)


class Job(NamedTuple):
    name: str
    row_count: int
    make_data: Callable[[int, np.random.Generator], Data]
    ours: Callable[[Array, Array], Any]
    peer: Callable[[Array, Array], Any]
    check_agreement: Callable[[Array, Array, Any, Any], bool]
    goal: float
    fast_enough_ms: float = 5


def make_california(n: int, rng: np.random.Generator) -> Data:
    return np.arange(1.0, n + 1), np.log(load("ca_population").CAPOP.to_numpy()[:n])


def make_breaks(n: int, rng: np.random.Generator, model: Any, count: int, size: float) -> Data:
    t = np.linspace(0, 100, n)
    times = (np.arange(1, count + 1) + rng.uniform(-0.3, 0.3, count)) * 100 / (count + 1)
    return t, rng.normal(size=n) + sum(
        size * (-1) ** j * model(t, c)[:, -1] for j, c in enumerate(times)
    )


def make_cycle(n: int, rng: np.random.Generator, is_even: bool) -> Data:
    t = np.arange(n, dtype=float) if is_even else np.sort(rng.uniform(0, n, n))
    return t, np.cos(2 * np.pi * rng.uniform(0.05, 0.4) * t + 1) + rng.normal(size=n)


def make_scenario(n: int, rng: np.random.Generator, scenario: str, signal: str) -> Data:
    series = simulate_series(replace(SCENARIOS[scenario], row_count=n), SIGNALS[signal], rng)
    return series.t[:n], series.y[:n].astype(float)


def fit_with_interval(t: Array, y: Array, model: Any, errors: str = "iid", **options: Any) -> Any:
    result = fit(model, t, y, errors=errors, **options)
    result.credible_interval()
    return result


def has_no_worse_optimum(t: Array, y: Array, ours: Any, theirs: Any) -> bool:
    """Our RSS is no higher, and if theirs is about as low, their c is within our interval."""
    c, their_rss = theirs
    low, high = np.transpose(ours.credible_interval(0.999))
    is_as_low = their_rss < ours.rss * (1 + 1 / len(t))
    return bool(
        ours.rss <= their_rss * (1 + 1e-9) and (not is_as_low or all((low <= c) & (c <= high)))
    )


def has_same_frequency(t: Array, y: Array, ours: Any, frequency: float) -> bool:
    is_no_worse = ours.rss <= rss(sinusoid, t, y, frequency)
    return bool(abs(ours.c - frequency) * np.ptp(t) < 0.2 and is_no_worse)


def has_same_least_squares(t: Array, y: Array, ours: Any, theirs: Any, model: Any) -> bool:
    """The peer ignores the noise, so its optimum is compared with that of errors="iid"."""
    return has_no_worse_optimum(t, y, fit(model, t, y, errors="iid"), theirs)


def list_jobs() -> Iterator[Job]:
    yield Job(
        "rss on a grid / statsmodels",
        125,
        make_california,
        lambda t, y: rss(change_of_slope, t, y, LECTURE_GRID),
        partial(peers.loop_ols, grid=LECTURE_GRID),
        lambda t, y, ours, theirs: np.allclose(ours, theirs, rtol=1e-9, atol=0),
        200,
    )
    sizes = {1: (100, 3000, 100_000), 2: (100, 10_000), 3: (100, 1000), 5: (100, 10_000)}
    for count, n in [(key, n) for key, values in sizes.items() for n in values]:
        data = partial(make_breaks, model=change_of_slope, count=count, size=0.3)
        ours = partial(fit_with_interval, model=change_of_slope, terms=count)
        peer = partial(peers.run_pwlf, change_count=count)
        yield Job(
            f"changes, {count} / pwlf",
            n,
            data,
            ours,
            peer,
            has_no_worse_optimum,
            20 if count == 1 else 4,
        )
    for n in (50, 3000, 100_000):
        data = partial(make_scenario, scenario="independent", signal="decay")
        ours = partial(fit_with_interval, model=exponential)
        yield Job("exponential / lmfit", n, data, ours, peers.run_lmfit, has_no_worse_optimum, 8)
    for is_even, n in [
        (True, 1000),
        (True, 30_000),
        (True, 300_000),
        (False, 1000),
        (False, 100_000),
    ]:
        name = f"cycle, {'even' if is_even else 'uneven'} / nifty-ls"
        peer = partial(peers.run_nifty_ls, max_frequency=0.5 if is_even else 5)
        ours = partial(fit_with_interval, model=sinusoid)
        yield Job(
            name,
            n,
            partial(make_cycle, is_even=is_even),
            ours,
            peer,
            has_same_frequency,
            3 if is_even else 2,
        )
    for count, n in ((count, n) for count in (1, 2, 3) for n in (1000, 10_000)):
        data = partial(make_breaks, model=level_shift, count=count, size=1)
        ours = partial(fit_with_interval, model=level_shift, terms=count)
        peer = partial(peers.run_ruptures, shift_count=count)
        yield Job(f"level shifts, {count} / ruptures", n, data, ours, peer, has_no_worse_optimum, 2)
    for model, n in ((model, n) for model in (logistic, damped) for n in (100, 3000)):
        signal = SIGNALS[model.__name__]
        bounds = (
            np.array(signal.bounds) * float(n) ** np.array(signal.time_powers)[:, None]
        ).tolist()
        data = partial(make_scenario, scenario="independent", signal=model.__name__)
        ours = partial(fit, model, bounds=bounds, errors="iid")
        peer = partial(peers.run_differential_evolution, model=model, bounds=bounds)
        yield Job(
            f"vector c, {model.__name__} / SciPy", n, data, ours, peer, has_no_worse_optimum, 2
        )
    for n in (112, 1000):
        data = partial(make_scenario, scenario="counts", signal="shift")
        ours = partial(fit_with_interval, model=level_shift, family="poisson")
        yield Job(
            "Poisson shift / statsmodels",
            n,
            data,
            ours,
            peers.loop_glm,
            lambda t, y, ours, theirs: np.allclose([ours.c, ours.rss], np.hstack(theirs)),
            20,
        )
    for signal_name, peer in [("slope", peers.run_pwlf), ("decay", peers.run_lmfit)]:
        model = SIGNALS[signal_name].model
        for scenario, n in ((scenario, n) for scenario in NOISY_SCENARIOS for n in (120, 10_000)):
            name = f"default {signal_name}, {scenario} / {peer.__name__.removeprefix('run_')}"
            data = partial(make_scenario, scenario=scenario, signal=signal_name)
            ours = partial(fit_with_interval, model=model, errors="auto")
            yield Job(
                name, n, data, ours, peer, partial(has_same_least_squares, model=model), 2, 50
            )


def time_call(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """Return the best time of up to three calls in milliseconds, and the answer."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 1000:
        start = time.perf_counter()
        answer = function(*arguments)
        times.append(1000 * (time.perf_counter() - start))
    return min(times), answer


def run_job(job: Job, seed: int) -> bool:
    """Print the job's row, and return whether it meets its goal with the same answers."""
    rng = np.random.default_rng(seed)
    times = []
    agrees = True
    for _ in range(5 if job.row_count <= 200 else 2):
        data = job.make_data(job.row_count, rng)
        our_time, ours = time_call(job.ours, *data)
        their_time, theirs = time_call(job.peer, *data)
        times.append([our_time, their_time])
        agrees &= job.check_agreement(*data, ours, theirs)
    our_time, their_time = np.mean(times, axis=0)
    is_met = their_time >= job.goal * our_time or our_time < job.fast_enough_ms
    print(
        f"| {job.name} | {job.row_count:,} | {our_time:,.1f} | {their_time:,.1f} "
        f"| {their_time / our_time:,.1f}x | {job.goal}x{'' if is_met else ', MISSED'} "
        f"| {'agree' if agrees else 'DIFFER'} |",
        flush=True,
    )
    return bool(is_met and agrees)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seed", type=int, default=0, help="for other series")
    arguments = parser.parse_args()
    jobs = [job for job in list_jobs() if all(word in job.name for word in arguments.words)]
    if not jobs:
        parser.error(f"no row matches {arguments.words}")
    warnings.filterwarnings("ignore", "The design matrix is rank-deficient")  # at the grid's ends
    print(
        "| Job / peer | Rows | helpers, ms | Peer, ms | Ratio | Goal | Answers |\n"
        + "|---" * 7
        + "|"
    )
    with threadpool_limits(1):
        failure_count = sum(not run_job(job, arguments.seed) for job in jobs)
    if failure_count:
        raise SystemExit(f"{failure_count} of {len(jobs)} rows missed their goal or differed")


if __name__ == "__main__":
    main()
