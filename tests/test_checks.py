import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from helpers import checks
from helpers.checks import check, encode_hints, get_verdict, hash_answer


def judge_answer(answer, expected=1935.75, within=0.05):
    return get_verdict("year", answer, hash_answer("year", expected, within), within)


@seed(1)
@given(st.floats(-1e6, 1e6), st.floats(1e-5, 10), st.floats(-0.999, 0.999))
def test_answer_within_tolerance_passes(expected, within, fraction):
    assert judge_answer(expected + fraction * within, expected, within) == "right"


@seed(1)
@given(st.floats(-1e6, 1e6), st.floats(1e-5, 10), st.floats(1.101, 1e4), st.sampled_from([-1, 1]))
def test_answer_beyond_1_1_tolerances_fails(expected, within, distance, side):
    assert judge_answer(expected + side * distance * within, expected, within) == "not right"


@pytest.mark.parametrize(
    "convert", [float, np.float32, np.array, lambda x: [x], lambda x: pd.Series({"c": x})]
)
def test_scalar_of_any_type_passes(convert):
    assert judge_answer(convert(1935.73)) == "right"


@pytest.mark.parametrize("convert", [list, tuple, np.array, pd.Series, pd.DataFrame, pd.Index])
def test_sequence_of_any_type_reports_wrong_elements(convert):
    assert judge_answer(convert([3, 4.51]), [3.0, 4.5]) == "right"
    assert (
        judge_answer(convert([4.5, 3]), [3.0, 4.5])
        == "not right\n  Elements 1 and 2 of 2 are wrong."
    )
    assert judge_answer(convert([3, 5]), [3.0, 4.5]) == "not right\n  Element 2 of 2 is wrong."


@pytest.mark.parametrize("blank", [..., None, [..., ...], (1, ...)])
def test_placeholder_is_not_answered_yet(blank):
    assert judge_answer(blank) == "not answered yet"


@pytest.mark.parametrize("answer", [np.nan, np.inf, 1e308, "late", {"c": 1}, [[1], [1, 2]], len])
def test_non_finite_or_non_numeric_answer_fails(answer):
    assert judge_answer(answer) == "not right (it should be one number, and finite)"


def test_wrong_length_is_reported():
    assert (
        judge_answer(np.linspace(1900, 2000, 5000))
        == "not right (it should be one number, not 5000)"
    )


def test_check_reads_main_variable_and_displays_verdict(monkeypatch):
    displays = []
    monkeypatch.setattr(checks, "publish_display_data", displays.append)
    check("year", 1935.75, within=0.05)
    for answer in 1900, 1935.76:
        monkeypatch.setattr(sys.modules["__main__"], "year", answer, raising=False)
        check("year", hash_answer("year", 1935.75, 0.05), within=0.05)
    assert displays == [
        {"text/plain": f"year: {verdict}"} for verdict in ("not answered yet", "not right", "right")
    ]


def test_hashes_are_those_of_format_1():
    assert hash_answer("year", [1935.75, -2], 0.05) == "5f5f588b78f1 ae74fbbf09bc"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ([1, 2], "right"),
        (..., "not answered yet"),
        ([1, 7.05], "not right\n  Element 2 of 2 is wrong.\n  Hint: Add them."),
        ([1, 7.2], "not right\n  Element 2 of 2 is wrong.\n  Hint: See the lecture."),
        ([0, 1, 2], "not right (it should be 2 numbers, not 3)\n  Hint: Drop the intercept."),
    ],
)
@pytest.mark.parametrize("is_handout", [False, True])
def test_hint_matches_mistake_or_falls_back(monkeypatch, answer, expected, is_handout):
    displays = []
    monkeypatch.setattr(checks, "publish_display_data", displays.append)
    monkeypatch.setattr(sys.modules["__main__"], "rates", answer, raising=False)
    hints = {
        "hint": "See the lecture.",
        "mistakes": {"Add them.": [1, 7], "Drop the intercept.": [0, 1, 2]},
    }
    if is_handout:
        hints = {"encoded_hints": encode_hints("rates", 0.1, **hints)}
    check("rates", hash_answer("rates", [1, 2], 0.1), within=0.1, **hints)
    assert displays == [{"text/plain": f"rates: {expected}"}]
