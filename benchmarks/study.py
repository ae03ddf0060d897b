"""The simulation study behind docs/method.md. tests/test_coverage.py runs a small part of it.

Every fit uses the default settings. Pass the names of tables to print only those.
"""

import argparse
import warnings
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.scenarios import SCENARIOS, SIGNALS, Series, simulate_series
from helpers import fit
from helpers.results.result import Result

ONE_TERM = ("slope", "decay", "cycle")
NOISES = tuple(SCENARIOS)[: tuple(SCENARIOS).index("60 rows")]
MAIN_NOISES = ("independent", "clusters", "AR(2), cyclic", "sd rises tenfold")
COUNTS = tuple(name for name, scenario in SCENARIOS.items() if scenario.is_poisson)


def fit_series(
    scenario: str, signal: str, trial_count: int, gain: float, **options: Any
) -> Iterator[tuple[Series, Result]]:
    rng = np.random.default_rng([zlib.crc32(f"{scenario} {signal}".encode()), int(gain > 0)])
    for _ in range(trial_count):
        series = simulate_series(SCENARIOS[scenario], SIGNALS[signal], rng, gain)
        n = series.row_count
        yerr = None if series.yerr is None else series.yerr[:n]
        yield (
            series,
            fit(
                SIGNALS[signal].model,
                series.t[:n],
                series.y[:n],
                yerr=yerr,
                **series.options | options,
            ),
        )


def measure_coverage(scenario: str, signal: str, trial_count: int) -> list[float]:
    """Return the percentages of c, the next value and the last value within 95% intervals."""
    hits = []
    for series, result in fit_series(scenario, signal, trial_count, gain=1):
        low, high = np.transpose(result.credible_interval())
        rows = [series.row_count, -1]
        bands = result.predict(
            series.t[rows], yerr=None if series.yerr is None else series.yerr[rows]
        )
        is_covered = (bands.low <= series.y[rows]) & (series.y[rows] <= bands.high)
        hits.append([np.mean((low <= series.c) & (series.c <= high)), *is_covered])
    return list(100 * np.mean(hits, axis=0))


def measure_rejections(scenario: str, signal: str, trial_count: int, gain: float = 0) -> float:
    """Return the percentage of p-values under 0.05. With no gain, they are false alarms."""
    return float(
        100 * np.mean([x.pvalue < 0.05 for _, x in fit_series(scenario, signal, trial_count, gain)])
    )


def measure_false_terms(scenario: str, signal: str, trial_count: int) -> float:
    """Return the percentage of series without a signal on which terms="auto" keeps a term."""
    results = fit_series(scenario, signal, trial_count, gain=0, terms="auto")
    return float(100 * np.mean([len(result.c) > 0 for _, result in results]))


def format_calibration(scenario: str, signal: str, trial_count: int) -> str:
    c, next_value, last_value = measure_coverage(scenario, signal, trial_count)
    alarms = measure_rejections(scenario, signal, trial_count)
    return f"{c:.0f} / {alarms:.0f} / {next_value:.0f} / {last_value:.0f}"


def format_coverage(scenario: str, signal: str, trial_count: int) -> str:
    return f"{measure_coverage(scenario, signal, trial_count)[0]:.0f}"


def format_false_terms(scenario: str, signal: str, trial_count: int) -> str:
    return f"{measure_false_terms(scenario, signal, trial_count):.0f}"


type Table = tuple[Callable[[str, str, int], str], tuple[str, ...], tuple[str, ...], int]
TABLES: dict[str, Table] = {  # the cell, the rows, the columns and the series in each cell
    "noise": (format_calibration, NOISES, ONE_TERM, 150),
    "ends": (format_coverage, ("60 rows",), ("early change", "late change"), 1000),
    "terms": (format_calibration, MAIN_NOISES, ("shift", "user", "slope + season"), 150),
    "pairs": (format_calibration, MAIN_NOISES, ("two slopes", "two cycles"), 100),
    "vectors": (format_calibration, ("independent", "AR(1)"), ("logistic", "damped"), 100),
    "families": (format_calibration, ("error bars", *COUNTS), ("slope", "cycle", "shift"), 200),
    "auto": (format_false_terms, MAIN_NOISES, ONE_TERM, 50),
}


def prepare_worker() -> None:
    threadpool_limits(1)
    warnings.filterwarnings("ignore", "the sampler did not converge")  # such series count too


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", choices=list(TABLES))
    parser.add_argument("--trials", type=int, help="series in each cell, in place of the default")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.jobs, initializer=prepare_worker) as pool:
        for name in arguments.tables or TABLES:
            format_cell, scenarios, signals, default_count = TABLES[name]
            count = arguments.trials or default_count
            rows = [
                [pool.submit(format_cell, row, column, count) for column in signals]
                for row in scenarios
            ]
            print(f"\n{name}, {count} series in each cell\n\n| Noise | {' | '.join(signals)} |")
            print("|---" * (len(signals) + 1) + "|")
            for scenario, cells in zip(scenarios, rows, strict=True):
                print(f"| {scenario} | {' | '.join(cell.result() for cell in cells)} |", flush=True)


if __name__ == "__main__":
    main()
