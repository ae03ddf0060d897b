"""A quick, seeded part of benchmarks/study.py. The limits allow for its few series."""

import pytest

from benchmarks import study

pytestmark = pytest.mark.slow
CASES = [
    ("independent", "decay"),
    ("AR(1)", "slope"),
    ("clusters", "slope"),
    ("AR(2), cyclic", "cycle"),
    ("sd rises tenfold", "slope"),
    ("AR(1), an outlier", "shift"),
]
COUNT_CASES = [("overdispersed counts", "shift"), ("autocorrelated counts", "shift")]


@pytest.mark.parametrize(("scenario", "signal"), CASES + COUNT_CASES)
def test_intervals_and_bands_cover(scenario, signal):
    assert min(study.measure_coverage(scenario, signal, 60)) >= 86


@pytest.mark.parametrize(("scenario", "signal"), CASES)
def test_noise_alone_is_rarely_significant(scenario, signal):
    assert study.measure_rejections(scenario, signal, 60) <= 12


@pytest.mark.parametrize(("scenario", "signal"), COUNT_CASES)
def test_false_alarms_for_counts_are_at_most_ten_percent(scenario, signal):
    assert study.measure_rejections(scenario, signal, 300) <= 10


def test_weak_signal_is_usually_significant():
    assert study.measure_rejections("independent", "slope", 60, gain=0.25) >= 80


def test_change_near_end_is_covered():
    assert study.measure_coverage("60 rows", "late change", 150)[0] >= 85


@pytest.mark.parametrize("signal", ["slope", "cycle"])
def test_auto_rarely_keeps_term_in_cyclic_noise(signal):
    assert study.measure_false_terms("AR(2), cyclic", signal, 15) <= 14


def test_auto_rarely_keeps_cycle_in_seasonal_noise():
    assert study.measure_false_terms("seasonal AR", "cycle", 25) <= 8


@pytest.mark.parametrize(("signal", "gain"), [("slope", 0.4), ("shift", 0.5), ("cycle", 0.55)])
def test_auto_keeps_moderate_term(signal, gain):
    results = study.fit_series("independent", signal, 10, gain, terms="auto")
    assert sum(len(result.c) >= 1 for _, result in results) >= 9
