"""The course's own homework: its handouts, and what its checks accept and reject."""

import re
from functools import partial
from unittest.mock import MagicMock

import pytest

import helpers
from helpers.checks import get_verdict
from helpers.course.grading import Limits, grade_code
from helpers.course.handouts import build_handout
from helpers.course.masters import get_role, read_masters
from helpers.course.submissions import identify_homework, parse_submission
from tests.course.small_homework import get_code, serialize_notebook

MASTERS = read_masters()
EACH_MASTER = pytest.mark.parametrize("master", MASTERS, ids=lambda master: master.name)


def get_master(number):
    [master] = (master for master in MASTERS if master.name.startswith(f"hw{number}_"))
    return master


def run_solutions(number, edit_source=lambda source: source):
    """Run a master's solutions in this process, without plotting, and return their variables."""
    namespace = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(helpers, "plots", MagicMock(), raising=False)
        patch.chdir(get_master(number).path.parent)  # a master may read a file beside it
        for cell in get_master(number).cells:
            if cell.cell_type == "code" and get_role(cell) != "check":
                exec(edit_source(cell.source), namespace)
    return namespace


def get_verdicts(number, namespace):
    return {
        a.name: get_verdict(a.name, namespace[a.name], a.hashes, a.within, a.encoded_hints)
        for a in get_master(number).answers
    }


@pytest.mark.slow
@EACH_MASTER
def test_blank_handout_runs_without_errors_and_scores_zero(master):
    result = grade_code(get_code(build_handout(master)), master, Limits())
    assert (result.points, result.errors) == (0, [])
    verdicts = [message for check in result.checks for message in check.messages]
    assert verdicts == [f"{answer.name}: not answered yet" for answer in master.answers]


@EACH_MASTER
def test_handout_has_no_line_of_a_solution_or_its_output(master):
    cells = build_handout(master).cells
    text = "\n".join(cell.source for cell in cells)
    assert not any(cell.get("outputs") for cell in cells)
    for cell in master.cells:
        if get_role(cell) != "public":
            printed = "".join(output.get("text", "") for output in cell.get("outputs", []))
            lines = set(f"{cell.source}\n{printed}".splitlines()) - {"check("}
            assert [line for line in lines if len(line) > 5 and line in text] == []


@EACH_MASTER
def test_every_answer_has_a_hint(master):
    for answer in master.answers:
        verdict = get_verdict(answer.name, 1e9, answer.hashes, answer.within, answer.encoded_hints)
        assert "Hint: " in verdict


@EACH_MASTER
def test_handout_is_identified_under_another_homeworks_name(master):
    submission = parse_submission(serialize_notebook(build_handout(master)))
    for other in MASTERS:
        assert identify_homework(submission, other.path, MASTERS) == [master]


@pytest.mark.parametrize("number", [1, 2, 3])
@pytest.mark.parametrize("grid_size", [2001, 2345, 10_000])
def test_other_grids_and_seeds_pass(number, grid_size):
    def edit_source(source):
        source = re.sub(r", [12]000\)", f", {grid_size})", source)
        return source.replace("rng=42", f"rng={grid_size}")

    namespace = run_solutions(number, edit_source)
    assert len(namespace["grid"]) == grid_size
    assert set(get_verdicts(number, namespace).values()) == {"right"}


@pytest.mark.parametrize(
    ("number", "name", "answer"),
    [
        (1, "change_year", "fit(change_of_slope, t, y).c"),
        (1, "best_rss", "fit(change_of_slope, t, y).rss"),
        (1, "early_change_year", "fit(change_of_slope, early_t, early_y).c"),
        (1, "whole_change_year", "fit(change_of_slope, all_t, all_y).c"),
        (2, "best_rate", "fit(exponential, t, y).c"),
        (2, "baseline_ppm", "fit(exponential, years, y).params['b0']"),
        (3, "best_period", "1 / fit(sinusoid, t, y, bounds=(0.05, 0.45)).c"),
        (
            3,
            "period_interval",
            "1 / np.flip(fit(sinusoid, t, y, bounds=(0.05, 0.45))"
            ".credible_interval(0.8, 'equal-tailed'))",
        ),
    ],
)
def test_answer_from_fit_passes(number, name, answer):
    namespace = run_solutions(number) | {"fit": partial(helpers.fit, errors="iid")}
    namespace[name] = eval(answer, namespace)
    assert get_verdicts(number, namespace)[name] == "right"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "name", "mistake"),
    [
        (1, "line_inflation", "line.params[1]"),
        (1, "volcker_rates", "100 * volcker.params[1:]"),  # b2 is not a slope
        (1, "change_year", "grid_rss.argmin()"),
        (1, "change_year", "1983"),
        (1, "doubling_years", "np.log(2) / np.abs(best.params[1:])"),
        (1, "price_ratio", "1 / price_ratio"),
        (1, "early_change_year", "change_year"),
        (1, "whole_rates", "100 * slopes"),
        (2, "trial_rate", "-1 / 25"),
        (2, "best_rate", "-best_rate"),
        (2, "doubling_time", "-1 / best_rate"),
        (2, "holdout_rmse", "np.abs(errors).mean(axis=1)"),
        (2, "holdout_rmse", "[holdout_rmse[0], np.sqrt(np.mean(best.resid[~train] ** 2))]"),
        (2, "rolling_bias", "-rolling_bias"),
        (2, "rolling_rmse", "misses.std(axis=1)"),
        (2, "crossing_years", "np.array(crossing_years) - 1"),
        (3, "season_amplitude", "abs(b1) + abs(b2)"),
        (3, "warmest_time", "12 * np.arctan2(b1, b2) / (2 * np.pi)"),
        (3, "rival_period", "1 / grid[grid_rss.argsort()[1]]"),  # in the same local minimum
        (3, "band_probabilities", "np.array(band_probabilities) / sum(band_probabilities)"),
        (3, "period_interval", "1 / np.array(credible_interval(frequencies, logp))[::-1]"),
        (3, "mean_amplitude", "np.hypot(*best.params[1:])"),
        (3, "mean_amplitude", "np.hypot(draws.b1.mean(), draws.b2.mean())"),
        (3, "forecast_rmse", "[forecast_rmse[0], y[last].std()]"),
        (4, "change_year", "correlated.c"),
        (4, "two_change_years", "[change_year, two.c[1]]"),
        (4, "growth_rates", "two.params.iloc[1:]"),
        (4, "autocorrelations", "sm.tsa.acf(one.resid)[[1, 1, 5]]"),
        (4, "correlated_coverage", "1 - correlated_coverage"),
        (4, "weighted_growth", "growth.mean()"),
        (4, "weighted_growth", "np.average(growth, weights=1 / scale)"),
        (4, "weighted_interval", "unweighted_interval"),
        (4, "observed_f", "(line_rss - one.rss) / (line_rss / (n - 3))"),
        (4, "aic_gains", "aic_gains + [2, 4]"),
        (5, "harmonic_bics", "[trial.aic for trial in trials]"),
        (5, "season_ratio", "np.ptp(steady.fittedvalues)"),
        (5, "percent_drop", "100 * casualties_avoided / casualties[is_after].sum()"),
        (5, "step_months", "step_months / 2"),
        (5, "first_step", "theta[2:]"),
        (5, "step_errors", "np.diag(covariance)[2:]"),
        (5, "death_ratio", "at_law.params[-1]"),
        (5, "least_deviance", "at_law.deviance"),
        (5, "dispersion", "at_law.deviance / at_law.df_resid"),
        (5, "ratio_interval", "np.exp(at_law.conf_int()[-1])"),
    ],
)
def test_likely_mistake_fails_with_hint(number, name, mistake):
    namespace = run_solutions(number)
    namespace[name] = eval(mistake, namespace)
    verdict = get_verdicts(number, namespace)[name]
    assert verdict.startswith("not right\n")
    assert "Hint: " in verdict
