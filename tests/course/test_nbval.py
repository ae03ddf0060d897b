"""nbval must fail when a notebook's stored outputs differ from new ones, and only then."""

import json
import re
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from tests.course.small_course import ROOT, copy_course, replace_text, run_module, write_notebook
from tests.published import PUBLISHED_TABLES

pytestmark = pytest.mark.slow

CELLS = [
    "import matplotlib.pyplot as plt\nimport numpy as np\nfrom helpers import load, plots",
    "print(f'{np.pi:.4f}')",
    "print(f\"{load('weight_loss')['Weight'].mean():.4f}\")",
    "t = np.arange(50)\nplt.plot(t, np.sin(0.300 * t))\nplots.show('wave', 'A wave.')",
    "import time\n"
    "print(time.strftime('Date:    %a, %d %b %Y   Prob (F-statistic):   0.25'))\n"
    "print(time.strftime('Time:            %H:%M:%S   Log-Likelihood:   -12.5'))",
    "plots.collapse_output()\nprint(6 * 7)\nplt.plot(t, 2.00 * t)\nplots.show('line', 'A line.')",
    "",
]
LECTURE_PATH = "notebooks/01_small.ipynb"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    course = copy_course(tmp_path_factory.mktemp("course"))
    shutil.copy(PUBLISHED_TABLES / "weight_loss.csv", course / "datasets")
    write_notebook(course / LECTURE_PATH, *CELLS)
    assert run_module(course, "helpers", "refresh").returncode == 0
    return course


@pytest.fixture
def course(original, tmp_path):
    return shutil.copytree(original, tmp_path / "course")


def find_failing_cells(directory, *paths):
    result = run_module(directory, "pytest", "--nbval", *paths)
    failed = [int(cell) for cell in re.findall(r"^FAILED .*::Cell (\d+)", result.stdout, re.M)]
    assert result.returncode == (1 if failed else 0), result.stdout + result.stderr
    assert not re.search(r"\d+ (skipped|xfailed)", result.stdout)
    return failed


@pytest.mark.parametrize(
    ("directory", "paths"), [(".", ["notebooks"]), ("notebooks", ["."]), ("notebooks", [])]
)
def test_nbval_ignores_date_working_directory_and_registered_kernel(
    course, monkeypatch, directory, paths
):
    stored = nbformat.read(course / LECTURE_PATH, as_version=4).cells[4].outputs[0].text
    replace_text(
        course / LECTURE_PATH, re.search(r"\w+, \d\d \w+ \d+", stored)[0], "Fri, 31 Dec 1999"
    )
    kernel = course / "jupyter" / "kernels" / "python3"
    kernel.mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["absent"], "display_name": "Other"}))
    monkeypatch.setenv("JUPYTER_PATH", str(course / "jupyter"))
    monkeypatch.setenv("MPLBACKEND", "svg")
    assert find_failing_cells(course / directory, *paths) == []


@pytest.mark.parametrize(
    "edits",
    [
        {
            1: (LECTURE_PATH, "3.1416", "3.1417"),
            2: ("datasets/weight_loss.csv", "182.51", "182.52"),
            4: (LECTURE_PATH, "0.25'", "0.26'"),
            5: (LECTURE_PATH, "6 * 7", "6 * 8"),
        },
        {
            3: (LECTURE_PATH, "0.300 * t", "0.301 * t"),
            4: (LECTURE_PATH, "-12.5'", "-12.6'"),
            5: (LECTURE_PATH, "2.00 * t", "2.01 * t"),
        },
    ],
    ids=["printed values", "curves and the statistic beside the time"],
)
def test_nbval_fails_exactly_the_edited_cells(course, edits):
    for file, old, new in edits.values():
        replace_text(course / file, old, new)
    assert find_failing_cells(course, "notebooks") == list(edits)


def test_nbval_agrees_with_refresh_on_warnings_display_updates_and_tags(course):
    def tag_cell(source, tag):
        return new_code_cell(source, metadata={"tags": [tag]})

    path = write_notebook(
        course / LECTURE_PATH,
        "import warnings, numpy\nfrom IPython.display import clear_output",
        "warnings.warn('careful'); numpy.mean([]);",
        "print('old')\nclear_output()\nprint('new')",
        "for i in range(3):\n    clear_output(wait=True)\n    display(i)\nclear_output(wait=True)",
        "handle = display('first', display_id=True)\nhandle.update('second')",
        "handle.update('third')",
        "import ipywidgets\nipywidgets.interact(lambda x: print(x), x=1);",
        "import tqdm\nfor _ in tqdm.tqdm(range(3)): pass",
        tag_cell("1 / 0", "nbval-raises-exception"),
        tag_cell("1 / 0", "raises-exception"),
        "# NBVAL_RAISES_EXCEPTION\n1 / 0",
        tag_cell("1 / 0", "nbval-skip"),
        "# NBVAL_SKIP\n1 / 0",
    )
    result = run_module(course, "helpers", "refresh")
    assert result.returncode == 0, result.stderr
    outputs = [cell.outputs for cell in nbformat.read(path, as_version=4).cells]
    assert outputs[1][0].text.startswith("UserWarning: careful\nRuntimeWarning: Mean of empty")
    assert [output.text for output in outputs[2]] == ["new\n"]
    assert [output.data["text/plain"] for output in outputs[3] + outputs[4]] == ["2", "'second'"]
    result = run_module(course, "pytest", "--nbval", "notebooks")
    assert "11 passed, 2 skipped" in result.stdout, result.stdout
    replace_text(path, "update('second')", "update('other')")
    assert "1 failed, 10 passed" in run_module(course, "pytest", "--nbval", "notebooks").stdout


def test_nbval_fails_cells_saved_unexecuted(course):
    write_notebook(course / LECTURE_PATH, *CELLS)
    assert find_failing_cells(course, "notebooks") == [0, 1, 2, 3, 4, 5]


def test_nbval_detects_edits_to_lecture_2(tmp_path):
    course = copy_course(tmp_path)
    name = "notebooks/02_corn_yield.ipynb"
    lecture = nbformat.read(ROOT / name, as_version=4)
    code = [cell for cell in lecture.cells if cell.cell_type == "code"]
    ids = [cell.id for cell in code]
    unexecuted, printed, plotted = (
        ids.index(each) for each in ("imports", "variables", "line-plot")
    )
    code[unexecuted].execution_count = None
    code[printed].outputs[0].text = "1" + code[printed].outputs[0].text
    code[plotted].source = code[plotted].source.replace("fittedvalues", "fittedvalues * 1.001")
    nbformat.write(lecture, course / name)
    assert find_failing_cells(course, "notebooks") == [unexecuted, printed, plotted]

    shutil.copy(ROOT / name, course / name)
    replace_text(course / "datasets/corn_yield.csv", "\n1900,", "\n1900,1")
    assert ids.index("line") in find_failing_cells(course, "notebooks")
