"""What the stored lectures must contain. nbval checks that running them gives the same."""

import re

import pytest

from helpers.course import notebooks
from tests.published import read_published_lecture

LECTURES = {
    notebooks.get_lecture_number(path): notebooks.read_expanded_notebook(path)
    for path in notebooks.find_lectures()
}

# Results for the tables in tests/published_tables, from the Berkeley Stat 153 notes or computed
# independently of this package, under the lecture and the id of the cell that prints them.
CHECK_VALUES = {
    ("01", "normal-equations"): [292.1841, -2.5806, 0.0759236, 0.000664684],
    ("01", "summary"): [292.1841, -2.5806, 0.995],
    ("01", "rss"): [93203230.55790283],
    ("02", "line"): [23.1776, 0.1012],
    ("02", "line-plot"): [1765.1484468041324],
    ("02", "at-25"): [26.6509, -0.1111, 0.2594],
    ("02", "rss"): [1637.9835634183632, 874.8665318763375],
    ("02", "minimum"): [70.75675675675676, 1935.76, 772.9049497954343],
    ("02", "refit"): [26.282432, -0.010014, 0.902100, 0.892],
    ("02", "one-call-compare"): [1935.73285526, 772.9030989138, 1932.83, 1937.96],
    ("02", "exercise-exact"): [1935.73285526, 772.9030989138],
    ("03", "line"): [176.8902, -0.2907],
    ("03", "line-plot"): [662.1403861707598],
    ("03", "slow"): [-4.7507, 184.6981],
    ("03", "slow-plot"): [251.77772269274698],
    ("03", "fast-plot"): [585.3691417017087],
    ("03", "minimum"): [0.004888788788788789, 39.24516434939978],
    ("03", "refit"): [81.427616, 102.636219, 184.0638348838226],
    ("03", "split"): [0.004888788788788789],
    ("03", "forecasts"): [124.26, 120.52, 112.32, 98.30],
    ("03", "rmse"): [1.0969728252201651, 10.406896668707475],
    ("03", "one-call-compare"): [0.0048844014, 39.244698565, 141.9104, 0.00452, 0.00525],
    ("04", "line"): [7.7301, 0.0269],
    ("04", "line-plot"): [6.188666219005153],
    ("04", "at-25"): [7.1511, 0.0589, -0.0355],
    ("04", "at-25-plot"): [2.9701688105057675],
    ("04", "at-75-plot"): [0.5429018431026456],
    ("04", "refit"): [7.369373, 0.037996, -0.024062, 3.8, 1.4],
    ("04", "best-plot"): [66.28928928928929, 1965.29, 0.3490460776066182],
    ("04", "logpost-trials"): [-78.74132145, 24.28884712],
    ("04", "normalise"): [1965.29],
    ("04", "window"): [0.9380, 0.9536, 0.9658, 1963.43, 1967.15, 1963.30, 1967.28],
    ("04", "equal-tailed"): [1963.43, 1967.22],
    ("04", "dependence"): [0.054],
    ("04", "one-call-iid"): [1965.33238362, 0.3490377132666],
    ("05", "ten-plot"): [1079858.9542035519],
    ("05", "eleven-plot"): [866129.2421378704],
    ("05", "fifteen-plot"): [1235555.4316413044],
    ("05", "minimum"): [0.0909091, 11.00],
    ("05", "refit"): [0.304],
    ("05", "posterior"): [0.090616, 0.091170],
    ("05", "coarse"): [30, 10.83],
    ("05", "one-call-iid"): [0.0908922015, 11.0020, 866089.56427, 0.090616, 0.091170],
    ("06", "california-fit"): [1963.43],
    ("07", "one-change"): [1965.33238362, 0.3490377132666],
    ("07", "two-changes"): [1961.3514666, 2000.4384976, 0.1986733659],
    ("07", "sun"): [11.0020, 866089.56427, 11.0196, 10.0207, 701562.32],
    ("07", "step-by-hand"): [1898, 1097.75, 849.972222, 1597457.1944],
    ("07", "step-fit"): [1898, 1097.75, 849.972222, 1597457.1944],
    ("08", "search"): [1943.2722357],
    ("08", "residual-size"): [3.2012846, 11.4644158],
    ("09", "whole-fit"): [1975.37999, 2.0242229262, 0.0036444, 0.0207020],
    ("09", "recent-fit"): [2012, 0.4776212951, 0.0173711, 0.0366512],
    ("09", "to-2023"): [2011.09848, 0.4473706883],
    ("10", "data-plot"): [2225, 2284],
    ("10", "folded"): [10876.97336],
    ("10", "harmonics"): [2071.222204, 1421.147560, 1403.841063],
    ("10", "change-fit"): [28, 1974, 1077.547801, 0.92788, 1.52787],
    ("10", "free-frequency"): [1.00050305, 2057.748145],
    ("11", "gauss-newton-run"): [198.5340, 0.03130948, 1914.7088, 2.486449076],
    ("11", "curve-fit"): [198.5340, 0.03130948, 1914.7088, 2.486449076],
    ("11", "jacobian-errors"): [10.48],
    ("11", "latest"): [499.3444, 0.02056302, 1987.8769, 531.3025342, 28.74],
    ("12", "least-squares-rss"): [1886],
    ("12", "deviance"): [1891],
    ("12", "best-fit"): [127, 41, 3.0975610, 64, 71, 0.9014085, -168.5759972],
}

# Results that are known only roughly, such as counts from a simulation: a pattern that picks
# them out of a cell's output, their values, and the tolerance.
INTERVAL, COVERAGE = r"(\d+\.\d+) to (\d+\.\d+)", r"coverage (\S+)%"
ROUGH_VALUES = [
    ("04", "one-call-interval", INTERVAL, [1961.4, 1966.0], 0.1),
    ("06", "coverage", COVERAGE, [95], 3),
    ("06", "failure", r"rho 0\.[79]: " + COVERAGE, [60, 40], 5),
    ("06", "repaired-independent", COVERAGE, [95], 3),
    ("06", "repaired", COVERAGE, [95], 3),
    ("06", "repaired-plot", COVERAGE, [95], 3),
    ("06", "california", INTERVAL, [1961.4, 1966.0], 0.1),
    ("06", "california", r"rho: (\S+)", [0.99], 0.01),
    ("06", "california-fit", r"AR\(1\) errors: " + INTERVAL, [1961.4, 1966.0], 0.1),
    ("06", "forecast-by-hand", r"curve in \d+: (\S+)", [45], 0.5),
    ("06", "forecast", r"AR\(1\): .* from " + INTERVAL, [39, 41], 0.5),
    ("06", "exercise-late", r"at 117, \S+ " + COVERAGE, [50, 95], 5),
    ("08", "weighted-search", r"change in (\S+),", [1943.3], 0.2),
    ("08", "exercise-forecast", r"with weights: (\S+)%", [95], 3),
    ("09", "fixed-c", r"in (\S+)%", [5], 1),
    ("09", "fit-false-alarms", r"series: (\S+)%", [5], 2),
    ("09", "false-alarm-rates", r"series: (\S+)%", [5], 3),
    ("09", "simulated-pvalue", r"p-value .*: (\S+)", [0.004, 0.004], 0.002),
    ("09", "to-2023", r"independent errors: (\S+)", [0.139], 0.005),
    ("10", "eras-fit", r"amplitude (\S+)", [2.57, 3.02], 0.03),
    ("10", "forecast-coverage", r"'iid', parabola: (\S+)%", [65], 3),
    ("12", "posterior-by-hand", r"(\d+) to (\d+)", [1886, 1897, 1886, 1897], 1),
    ("12", "one-call-fit", r"shift at +(\S+) +(\S+) +(\S+)", [1891.5, 1886, 1897], 1),
]

every_lecture = pytest.mark.parametrize("lecture", LECTURES)


def outputs(cells):
    return [output for cell in cells for output in cell.get("outputs", [])]


def printed(cells):
    return "".join(output.get("text", "") for output in outputs(cells))


def figures(cells):
    return [output for output in outputs(cells) if "image/png" in output.get("data", {})]


def shows(number, value):
    """Is `number` the value in full, or the value rounded to four or more significant digits?"""
    digits = len(number.replace(".", "").lstrip("-0"))
    decimals = len(number.partition(".")[2])
    return float(number) == value or (digits >= 4 and number == f"{value:.{decimals}f}")


@pytest.mark.parametrize(("lecture", "cell_id"), CHECK_VALUES)
def test_check_values_are_printed(lecture, cell_id):
    text = printed(cell for cell in read_published_lecture(lecture).cells if cell.id == cell_id)
    numbers = re.findall(r"-?\d+(?:\.\d+)?", text)
    missing = [v for v in CHECK_VALUES[lecture, cell_id] if not any(shows(n, v) for n in numbers)]
    assert not missing, text


@pytest.mark.parametrize(("lecture", "cell_id", "pattern", "values", "tolerance"), ROUGH_VALUES)
def test_approximate_values_are_printed(lecture, cell_id, pattern, values, tolerance):
    text = printed(cell for cell in read_published_lecture(lecture).cells if cell.id == cell_id)
    found = [float(number) for match in re.finditer(pattern, text) for number in match.groups()]
    assert found == pytest.approx(values, abs=tolerance), text


@pytest.mark.parametrize(
    ("lecture", "slow", "fast", "pattern"),
    [
        ("02", ("one-call-compare", "sigma by hand: "), ("one-call", "sigma +"), r"(\d\.\d+)"),
        ("03", ("residual-numbers", "typical miss: "), ("one-call", "sigma +"), r"(\d\.\d+)"),
        ("06", ("joint-run", "over rho: "), ("agree", "interval: "), INTERVAL),
        (
            "08",
            ("weighted-search", "by hand: "),
            ("weighted-agree", r"\nweighted: "),
            r"change in (\S+),",
        ),
        ("07", ("rolling", "by hand: "), ("cross-validate", "changes: 1 +"), r"(\d\.\d+)"),
        ("09", ("criteria-by-hand", "change: "), ("criteria-fit", "iid, one change: "), r"(.*)"),
    ],
)
def test_explicit_computation_matches_helpers(lecture, slow, fast, pattern):
    cells = {cell.id: printed([cell]) for cell in LECTURES[lecture].cells}
    ours, theirs = (re.search(lead + pattern, cells[name]).groups() for name, lead in (slow, fast))
    assert ours == theirs


@every_lecture
def test_no_warning_error_or_failed_comparison_is_stored(lecture):
    cells = LECTURES[lecture].cells
    for output in outputs(cells):
        assert output.output_type != "error"
        assert output.get("name") != "stderr", output.text
    assert ": False" not in printed(cells)


@every_lecture
def test_every_figure_has_unique_name_and_alt_text(lecture):
    names = []
    for cell in LECTURES[lecture].cells:
        assert len(figures([cell])) <= 1, f"{cell.id}: a cell has room for one alt text"
        for figure in figures([cell]):
            assert "figure" in figure.metadata, f"{cell.id}: end the figure with plots.show"
            description = figure.metadata.figure.description
            assert description.endswith("."), f"{cell.id}: describe the figure in a sentence"
            assert figure.metadata["image/png"]["alt"] == description
            assert cell.metadata.mystnb.image.alt == description
            names.append(figure.metadata.figure.name)
    assert names
    assert len(names) == len(set(names))


@every_lecture
def test_every_panel_has_labelled_axes(lecture):
    for figure in figures(LECTURES[lecture].cells):
        panels = re.findall(r"^panel: x = (.*); y = (.*)$", figure.data["text/plain"], re.MULTILINE)
        assert panels
        assert all(x and y for x, y in panels), figure.data["text/plain"]


@every_lecture
def test_only_sliders_are_ignored_by_nbval_and_follow_a_figure(lecture):
    code = [cell for cell in LECTURES[lecture].cells if cell.cell_type == "code"]
    for before, cell in zip([None, *code], code, strict=False):
        tags = [tag for tag in cell.metadata.get("tags", []) if tag != "hide-cell"]
        assert not re.search(r"#\s*(NBVAL|PYTEST_VALIDATE)_", cell.source)
        if cell.source.startswith("plots.slider("):
            assert tags == ["nbval-ignore-output"]
            assert figures([before])
        else:
            assert tags == [], cell.id


@pytest.mark.parametrize("lecture", ["02", "03", "05", "09", "11"])
def test_lecture_has_slider(lecture):
    assert any(cell.source.startswith("plots.slider(") for cell in LECTURES[lecture].cells)


@every_lecture
def test_lecture_ends_with_summary_and_collapsed_solutions(lecture):
    cells = LECTURES[lecture].cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert re.findall(r"^## (.*)", text, re.MULTILINE)[-2:] == ["Summary", "Exercises"]
    exercises = text.split("\n### Exercise ")[1:]
    assert len(exercises) in (3, 4)
    assert all("<details>" in exercise for exercise in exercises)
    first = next(i for i, cell in enumerate(cells) if "### Exercise " in cell.source)
    for cell in cells[first:]:
        if cell.cell_type == "code":
            assert "hide-cell" in cell.metadata.tags
            assert cell.metadata.jupyter == {"source_hidden": True}
            assert cell.source.startswith("# Solution: the code\nplots.collapse_output()\n")
