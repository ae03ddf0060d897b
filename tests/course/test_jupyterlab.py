"""Solutions and sliders in a real JupyterLab."""

import json
import os
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from helpers.course import notebooks
from helpers.course.refresh import refresh_notebook
from tests.course.browser import open_offline_page, requires_chromium
from tests.course.small_course import write_notebook

pytestmark = [pytest.mark.slow, requires_chromium]

SETUP = """\
from helpers import plots
def draw(year):
    plots.curve([0, 1], [0, year], "t", "y")"""
SLIDER = 'plots.slider(draw, low=2000, high=2025, step=1, c=2010, label="last year")'
SOLUTION = """\
# Solution: the code
plots.collapse_output()
print("the answer is", 6 * 7)
draw(1)
plots.show("answer", "The answer's figure.")"""


@pytest.fixture
def notebook_url(tmp_path):
    refresh_notebook(write_notebook(tmp_path / "lecture.ipynb", SETUP, SOLUTION, SLIDER))
    state = tmp_path / ".jupyter"
    variables = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    options = [
        "--allow-root",
        "--no-browser",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options],
        cwd=tmp_path,
        env=os.environ | dict.fromkeys(variables, str(state)),
    ) as server:
        try:
            deadline = time.monotonic() + 60
            while not list(state.glob("jpserver-*.html")):  # written after the .json file
                assert time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.2)
            info = json.loads(next(state.glob("jpserver-*.json")).read_text())
            yield f"{info['url']}lab/tree/lecture.ipynb?token={info['token']}"
        finally:
            server.terminate()


def open_notebook(page, url):
    page.goto(url)
    page.wait_for_function(
        "() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
        " == 'idle'"
    )


def run_command(page, command):
    page.evaluate("command => jupyterapp.commands.execute(command).then(() => null)", command)


def assert_solution_is_hidden(page):
    expect(page.get_by_text("Solution: the output")).to_be_visible()
    expect(page.get_by_alt_text("The answer's figure.")).to_be_hidden()
    assert "the answer is" not in page.locator(".jp-Notebook").inner_text()


def test_run_all_and_save_keep_solution_hidden_and_explain_missing_slider(notebook_url, tmp_path):
    expect.set_options(timeout=30_000)
    with open_offline_page(height=1400) as page:
        open_notebook(page, notebook_url)
        assert_solution_is_hidden(page)

        run_command(page, "notebook:run-all-cells")
        assert_solution_is_hidden(page)
        expect(page.locator(".widget-label")).to_have_text("last year")
        image = page.locator(".widget-image")
        initial_source = image.get_attribute("src")
        page.locator(".noUi-handle").press("ArrowRight")
        expect(page.locator(".widget-readout")).to_have_text("2011")
        expect(image).not_to_have_attribute("src", initial_source)

        run_command(page, "docmanager:save")
        page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        slider_cell = notebooks.read_notebook(tmp_path / "lecture.ipynb").cells[2]
        assert notebooks.WIDGET_MIME_TYPE in slider_cell.outputs[0].data
        open_notebook(page, notebook_url)
        assert_solution_is_hidden(page)
        expect(page.get_by_text("choose Run > Run All Cells")).to_be_visible()
        page.get_by_text("Solution: the output").click()
        expect(page.get_by_text("the answer is 42")).to_be_visible()
        expect(page.get_by_alt_text("The answer's figure.")).to_be_visible()
