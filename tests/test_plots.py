"""A figure's text must change when the plotted data do, and only then."""

import subprocess
import sys

import matplotlib
import matplotlib.pyplot as plt
import nbclient
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from helpers import plots
from helpers.display import add_legends, describe_figure

X = np.arange(1.0, 201)
Y = 50 + 10 * np.cos(2 * np.pi * X / 20 - 0.3)

PLOT_FUNCTIONS = {
    "line": lambda ax, x, y: ax.plot(x, y),
    "scatter": lambda ax, x, y: ax.scatter(x, y),
    "bars": lambda ax, x, y: ax.bar(x, y),
    "band": lambda ax, x, y: ax.fill_between(x, y - 1, y + 1),
    "stems": lambda ax, x, y: ax.vlines(x, 40, y),
    "bundle": lambda ax, x, y: plots.bundle(ax, x, [y - 1, y + 1], "curves"),
}
PERTURBATIONS = {
    "shifted up": (X, Y + 0.02),
    "shifted along": (X + 0.1, Y),
    "reversed": (X, Y[::-1]),
    "rescaled": (X, 50 + 1.002 * (Y - 50)),
    "out of phase": (X, np.roll(Y, 1)),
    "one point moved": (X, Y + 0.5 * (X == 85)),
    "one point lost": (X[:-1], Y[:-1]),
}


@pytest.fixture(autouse=True)
def use_agg_backend():
    matplotlib.use("agg")
    yield
    plt.close("all")


def describe_plot(kind, x, y):
    figure, ax = plt.subplots()
    PLOT_FUNCTIONS[kind](ax, x, y)
    plt.close(figure)
    return describe_figure(figure)


@pytest.mark.parametrize("kind", PLOT_FUNCTIONS)
def test_description_changes_with_plotted_data(kind):
    expected = describe_plot(kind, X, Y)
    assert [
        name for name, points in PERTURBATIONS.items() if describe_plot(kind, *points) == expected
    ] == []


@pytest.mark.parametrize("kind", PLOT_FUNCTIONS)
def test_description_ignores_rounding_error(kind):
    noise = 1e-12 * np.random.default_rng(0).normal(size=len(Y))
    assert describe_plot(kind, X, Y + noise) == describe_plot(kind, X, Y)


@pytest.mark.parametrize(
    "y",
    [[-1.5, 0.25, 1.25], [0, 0.00005, 1], [0.00005, 0.5, 2], [7, 7, 7], [0, 0.123456, 10]],
    ids=["mean of zero", "range of one", "halfway", "flat", "range of ten"],
)
def test_values_on_rounding_boundary_are_stable(y):
    error = 1e-13 * np.array([1, 1, -1])
    assert describe_plot("line", X[:3], y + error) == describe_plot("line", X[:3], y - error)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_sensitivity_does_not_depend_on_units(scale):
    assert describe_plot("line", X, scale * Y) != describe_plot("line", X, scale * (Y + 0.02))


def test_gaps_dates_zeros_and_empty_lines_are_described():
    days = np.arange("2000-01-01", "2000-01-04", dtype="datetime64[D]")
    ax = plots.curve(days, [0, np.nan, 0], "Day", "Height (m)")
    ax.plot([], [])
    assert describe_figure(ax.figure).splitlines() == [
        "panel: x = Day; y = Height (m)",
        "  line of 2: x 10957 to 10959, mean 10958; y 0 to 0, mean 0, checksum 0",
    ]


def test_mark_all_adds_one_collection_and_preserves_limits():
    ax = plots.series(X, Y, "t", "y")
    limits = ax.get_ylim()
    plots.mark_all(ax, np.linspace(50, 60, 4000), "samples")
    assert len(ax.collections) == 1
    assert ax.get_ylim() == limits
    assert "x 50 to 60, mean 55" in describe_figure(ax.figure)


def test_legend_requires_two_labeled_artists():
    ax = plots.series(X, Y, "t", "y")
    add_legends(ax.figure)
    assert ax.get_legend() is None
    plots.mark(ax, 50, "change")
    add_legends(ax.figure)
    assert [label.get_text() for label in ax.get_legend().get_texts()] == ["observed", "change"]


@pytest.mark.parametrize(
    ("name", "description", "cause"),
    [("a/b", "Words.", "letters"), ("fit", " ", "description"), ("fit", "Words.", "no figure")],
)
def test_show_rejects_invalid_arguments(name, description, cause):
    with pytest.raises(ValueError, match=cause):
        plots.show(name, description)


@pytest.mark.slow
def test_show_emits_one_named_output_in_the_configured_formats():
    draw = 'plots.curve([0, 1], [2, 3], "t", "y")\nplots.show("rise", "A line rises.")'
    both = "%config InlineBackend.figure_formats = {'png', 'pdf'}"
    sources = ["from helpers import plots", draw, both, draw]
    notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
    nbclient.execute(notebook)
    (first,), (second,) = notebook.cells[1].outputs, notebook.cells[3].outputs
    assert first.output_type == "display_data"
    assert set(first.data) == {"image/png", "text/plain"}
    assert set(second.data) == {"image/png", "application/pdf", "text/plain"}
    assert first.data["text/plain"].startswith("A line rises.\npanel: x = t; y = y\n  line of 2")
    assert first.metadata["figure"] == {"name": "rise", "description": "A line rises."}
    assert first.metadata["image/png"]["alt"] == "A line rises."


def test_intervals_are_split_into_those_that_cover_and_those_that_miss():
    ax = plots.intervals([(1, 3), (2.5, 4), (0, 2), (0, 1)], 2, "c")
    rows = {c.get_label(): [line[0, 1] for line in c.get_segments()] for c in ax.collections}
    assert rows == {"covers": [1, 3], "misses": [2, 4]}


def test_contours_take_a_row_of_heights_for_each_x():
    x, y = np.arange(5.0), np.arange(3.0)
    ax = plots.contours(x, y, np.add.outer(x, 0 * y), "x", "y", {"low": 0.5, "high": 2.5})
    found = [set(line.get_xdata()) for line in ax.lines if len(line.get_xdata())]
    assert found == [{0.5}, {2.5}]
    assert ax.get_legend_handles_labels()[1] == ["low", "high"]


@pytest.mark.parametrize("count", [1, 3])
def test_panels_share_one_figure(count):
    assert plots.panels(count) == plt.gcf().axes
    assert len(plt.gcf().axes) == count


def test_slider_redraws_and_closes_figures():
    drawn = []

    def draw(c):
        drawn.append(c)
        plots.fit_beside_rss((X, Y, "t", "y"), (X, c * Y), (X, Y, "c", "RSS"), (c, 50))

    slider, image = plots.slider(draw, low=0, high=2, step=0.5, c=1).children
    before = bytes(image.value)
    slider.value = 1.5
    assert drawn == [1, 1.5]
    assert before.startswith(b"\x89PNG")
    assert bytes(image.value) != before
    assert plt.get_fignums() == []


@pytest.mark.slow
def test_importing_helpers_does_not_import_matplotlib():
    code = "import sys, helpers; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_slider_has_label_and_passes_integers():
    values = []
    slider, _ = plots.slider(values.append, 2000, 2025, 1, 2010, label="last year").children
    assert slider.description == "last year"
    assert repr(values) == "[2010]"


def test_slider_readout_resolves_step():
    slider, _ = plots.slider(lambda value: None, 0, 1, 0.25, 0.5).children
    assert slider.readout_format == ".2f"


def test_fit_beside_rss_shows_rss_and_parameter_name():
    ax = plots.fit_beside_rss((X, Y, "t", "y"), (X, Y), (X, Y, "r", "RSS"), (1, 39.2451), label="r")
    assert ax.figure.axes[1].get_legend_handles_labels()[1] == ["RSS(r)", "RSS = 39.25"]
