"""`python -m helpers figures` and `refresh`, run as an instructor runs them."""

import json
import shutil
from base64 import b64decode, b64encode
from io import BytesIO

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell
from PIL import Image

from tests.course.small_course import copy_course, replace_text, run_module, write_notebook
from tests.published import PUBLISHED_TABLES

pytestmark = pytest.mark.slow

FIGURE = """\
import matplotlib.pyplot as plt
from helpers import plots
plt.figure(figsize=(4, 2))
plt.plot([1, 4, 9])
plots.show("squares", "Three squares.")"""


@pytest.fixture
def course(tmp_path):
    return copy_course(tmp_path)


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_figures_exports_selected_lecture_reproducibly_without_modifying_it(course):
    write_notebook(course / "notebooks/01_other.ipynb", "1 / 0")
    write_notebook(course / "notebooks/10_topic.ipynb", FIGURE)
    before = read_files(course / "notebooks")
    result = run_module(course, "helpers", "figures", "--out", "my figures/new", "10")
    assert result.returncode == 0, result.stderr
    assert "10_topic: 100%" in result.stderr
    files = read_files(course / "my figures")
    assert sorted(files) == ["10_squares.pdf", "10_squares.png"]
    assert files["10_squares.pdf"].startswith(b"%PDF")
    assert b"/FontFile2" in files["10_squares.pdf"]  # embedded TrueType
    assert b"/Type3" not in files["10_squares.pdf"]
    assert Image.open(BytesIO(files["10_squares.png"])).width > 1000
    assert read_files(course / "notebooks") == before
    assert run_module(course, "helpers", "figures", "10_topic").returncode == 0
    assert read_files(course / "figures") == files


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([FIGURE, FIGURE], "two figures named 01_squares"),
        ([FIGURE, "plt.plot([1]);"], "no name"),
    ],
)
def test_figures_rejects_duplicate_or_missing_name(course, cells, message):
    write_notebook(course / "notebooks/01_small.ipynb", *cells)
    result = run_module(course, "helpers", "figures")
    assert result.returncode == 1
    assert message in result.stderr


def test_refresh_includes_homework_and_is_idempotent(course, monkeypatch):
    kernel = course / "jupyter/kernels/python3"
    kernel.mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["absent"], "display_name": "Other"}))
    monkeypatch.setenv("JUPYTER_PATH", str(course / "jupyter"))
    summary = "sm.OLS([1, 2, 4, 3, 7, 9, 8, 5] * 3, [1] * 24).fit().summary()"
    lecture = write_notebook(
        course / "notebooks/01_small.ipynb",
        FIGURE,
        "print('one', flush=True)\nprint('two')",
        "import ipywidgets\nipywidgets.IntSlider()",
        f"import statsmodels.api as sm\nprint({summary})\n{summary}",
    )
    master = write_notebook(course / "notebooks/homework/first.ipynb", "6 * 7")
    mode = lecture.stat().st_mode
    assert run_module(course, "helpers", "refresh").stdout.count(": updated") == 2
    notebook = nbformat.read(lecture, as_version=4)
    assert notebook.cells[0].metadata == {"mystnb": {"image": {"alt": "Three squares."}}}
    assert [output.text for output in notebook.cells[1].outputs] == ["one\ntwo\n"]
    assert notebook.metadata.language_info == {"name": "python"}
    assert "model_id" not in lecture.read_text()
    assert nbformat.read(master, as_version=4).cells[0].outputs[0].data == {"text/plain": "42"}
    assert lecture.stat().st_mode == mode
    first = read_files(course / "notebooks")
    assert run_module(course, "helpers", "refresh").stdout.count(": unchanged") == 2
    assert read_files(course / "notebooks") == first


def test_refresh_replaces_an_image_only_if_its_pixels_differ(course):
    lecture = write_notebook(course / "notebooks/01_small.ipynb", FIGURE, FIGURE, FIGURE)
    assert run_module(course, "helpers", "refresh").returncode == 0
    notebook = nbformat.read(lecture, as_version=4)
    recompressed, modified, corrupt = (cell.outputs[0].data for cell in notebook.cells)
    original = recompressed["image/png"]
    image = Image.open(BytesIO(b64decode(original)))
    for data in recompressed, modified:
        image.save(file := BytesIO(), "png", compress_level=1)
        data["image/png"] = b64encode(file.getvalue()).decode()
        image.putpixel((0, 0), (1, 2, 3))
    corrupt["image/png"] = original[:200]
    nbformat.write(notebook, lecture)
    assert run_module(course, "helpers", "refresh").returncode == 0
    stored = [cell.outputs[0].data for cell in nbformat.read(lecture, as_version=4).cells]
    assert [data["image/png"] for data in stored] == [recompressed["image/png"], original, original]
    assert recompressed["image/png"] != original


def test_refresh_lists_stale_sentences_of_lectures_and_private_masters(course, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    shutil.copy(PUBLISHED_TABLES / "weight_loss.csv", course / "datasets")
    code = "from helpers import load\nprint(load('weight_loss')['Weight'][0])"
    text = new_markdown_cell("Łukasz weighed 184.35 kg. This sentence has no number.")
    check = (
        "from helpers.checks import check\n"
        "weight = load('weight_loss')['Weight'][0]\n"
        "check('weight', 184.35, within=0.1)"
    )
    (course / "private").mkdir()
    write_notebook(course / "notebooks/10_topic.ipynb", code, text)
    write_notebook(course / "private/hw9.ipynb", code, text, check)
    assert "revise" not in run_module(course, "helpers", "refresh", "--masters", "private").stdout
    replace_text(course / "datasets/weight_loss.csv", "184.35", "199.25")
    result = run_module(course, "helpers", "refresh", "10", "private/hw9.ipynb")
    assert result.returncode == 0, result.stderr
    report = "revise 184.35 in: \\u0141ukasz weighed 184.35 kg.\n  the notebook prints:\n    199.25"
    assert result.stdout.count(report) == 2
    assert "revise weight in: its call to check" in result.stdout


def test_figures_applies_format_size_dpi_and_dark_style(course):
    source = """\
from helpers import plots
plots.use_style()
plots.collapse_output()
plots.curve([0, 1], [0, 0], "t", "y", color="black", lw=40)
plots.show("bar", "A black bar.")"""
    write_notebook(course / "notebooks/01_small.ipynb", source)
    options = ["--format", "svg,png", "--size", "5x2.5", "--dpi", "100", "--style", "dark"]
    result = run_module(course, "helpers", "figures", *options)
    assert result.returncode == 0, result.stderr
    files = read_files(course / "figures")
    assert sorted(files) == ["01_bar.png", "01_bar.svg"]
    assert b'width="360pt" height="180pt"' in files["01_bar.svg"]
    image = Image.open(BytesIO(files["01_bar.png"])).convert("L")
    assert image.size == (500, 250)
    assert image.getpixel((0, 0)) == 0
    assert image.getpixel((280, 105)) == 255


@pytest.mark.parametrize(
    ("source", "message"), [("1 / 0", "ZeroDivisionError"), ("import os; os._exit(1)", "kernel")]
)
def test_failing_notebook_is_unchanged(course, source, message):
    write_notebook(course / "notebooks/01_small.ipynb", "print('fine')", source)
    before = read_files(course / "notebooks")
    result = run_module(course, "helpers", "refresh")
    assert result.returncode == 1
    assert message in result.stderr.partition("error: 01_small.ipynb")[2]
    assert read_files(course / "notebooks") == before


def test_refresh_preserves_concurrent_save(course):
    lecture = write_notebook(
        course / "notebooks/01_x.ipynb", "open('01_x.ipynb', 'w').write('new work')"
    )
    assert "was saved while it ran" in run_module(course, "helpers", "refresh").stderr
    assert lecture.read_text() == "new work"


@pytest.mark.parametrize("command", ["figures", "refresh", "slides", "pdf"])
def test_invalid_input_gives_error_message(course, command):
    assert "clone of the course" in run_module(course, "helpers", command).stderr
    (course / "notebooks/01_small.ipynb").write_text("<<<<<<< HEAD")
    result = run_module(course, "helpers", command, "01", "09")
    assert result.stderr == "error: there is no notebook '09': choose from 01\n"
    assert (
        "01_small.ipynb is not a readable notebook" in run_module(course, "helpers", command).stderr
    )
