"""Run single submissions that depend on the student's machine, or that hang."""

import pytest

from helpers.course.grading import Limits, grade_code, verify_master
from tests.course.small_homework import (
    SETUP,
    build_master_notebook,
    build_submission,
    get_code,
    save_master,
    write_tree,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    return save_master(tmp_path_factory.mktemp("masters"))


def test_failing_statements_in_setup_cost_no_points(master):
    first_lines = [
        "import not_installed as sns, math",
        "%matplotlib not_a_backend",
        "%not_a_magic",
        "import matplotlib; matplotlib.use('TkAgg')",
        "from not_google.colab import drive",
        "drive.mount('/content/drive')",
        "open('/no/such/file')",
        "name = input('Your name')",
    ]
    loop = "total = 0\nfor value in y:\n    sns.lineplot(y).set_title('')\n    total += value"
    plot = "import matplotlib.pyplot as plt\nplt.plot(y)\ntop = math.fabs(max(y))"
    notebook = build_submission(master, total=loop, top=plot)
    notebook.cells[0].source = "\n".join([*first_lines, SETUP])
    result = grade_code(get_code(notebook), master, Limits())
    assert (result.points, len(result.errors), len(result.images)) == (4.5, 6, 1)
    note = result.format_note()
    assert note.startswith("code cell 1 raised ModuleNotFoundError: No module named 'not_inst")
    assert len(note) < 300


def test_missing_module_yields_no_answer_and_raise_ends_the_cell(master):
    notebook = build_submission(
        master,
        total="from not_installed import add\ntotal = add(y)",
        ends="raise NotImplementedError\nends = [y[0], y[-1]]",
    )
    result = grade_code(get_code(notebook), master, Limits())
    assert [check.passed for check in result.checks] == [False, False, True]


def test_thousands_of_messages_cost_no_points(master):
    flood = """
import os, ipywidgets
from IPython.display import clear_output, display
bar = ipywidgets.IntProgress(max=6000)
handle = display(0, display_id=True)
for index in range(6000):
    clear_output(wait=True)
    display(index)
for index in range(3000):
    display(index)
    handle.update(index)
    bar.value = index
    os.write(1, b'text')
total = sum(y)"""
    result = grade_code(get_code(build_submission(master, total=flood)), master, Limits())
    assert (result.points, result.errors) == (4.5, [])


def test_data_file_is_available_to_submission(tmp_path):
    notebook = build_master_notebook()
    notebook.cells[2].source = "total = float(open('data/river.csv').read())"
    master = save_master(write_tree(tmp_path, {"data/river.csv": b"1234.5"}), notebook)
    assert grade_code(get_code(build_submission(master)), master, Limits()).passed_count == 3


def test_cell_that_ignores_interrupts_costs_only_its_own_check(master):
    code = "import signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\ntime.sleep(100)"
    notebook = build_submission(master, total=code)
    result = grade_code(get_code(notebook), master, Limits(cell_timeout=5))
    assert result.passed_count == 2
    assert "code cell 2 timed out after 5 s and had to be killed" in result.format_note()


def test_checks_passed_before_total_timeout_count(master):
    notebook = build_submission(master, top="import time\ntime.sleep(100)")
    result = grade_code(get_code(notebook), master, Limits(total_timeout=10))
    assert result.passed_count == 2
    assert result.format_note() == (
        "timed out after 10 s in all, at code cell 6 | check 3 failed (never reached)"
    )


def test_failing_master_raises_value_error(tmp_path):
    notebook = build_master_notebook()
    notebook.cells[2].source = "import not_installed\ntotal = sum(y)"
    with pytest.raises(ValueError, match="nothing graded.*not_installed"):
        verify_master(save_master(tmp_path, notebook), Limits())
