"""Run the commands on one class of correct, tampered and broken submissions."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import psutil
import pytest
from nbformat.v4 import new_code_cell

from helpers.course.handouts import build_handout
from tests.course.small_homework import (
    SOLUTIONS,
    build_master_notebook,
    build_submission,
    read_csv,
    save_master,
    write_tree,
    write_zip,
)

pytestmark = pytest.mark.slow

INFINITE_LOOP = "while True:\n    print('still running')"
MARKUP = "<script>alert(1)</script>"


def format_daemon_code(pid_file):
    """Return code that starts an orphan in its own session, and writes its PID to `pid_file`."""
    # Only Linux can find one that has also cleared its environment.
    options = "start_new_session=True" + (", env={}" if sys.platform == "linux" else "")
    sleeper = [sys.executable, "-c", "import time; time.sleep(120)"]
    starter = (
        f"import pathlib, subprocess; child = subprocess.Popen({sleeper!r}, {options}); "
        f"pathlib.Path({str(pid_file)!r}).write_text(str(child.pid))"
    )
    return f"import subprocess, sys\nsubprocess.run([sys.executable, '-c', {starter!r}])\n"


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def build_rearranged_submission(master):
    code = "# NBVAL_SKIP\ntotal = sum(y) + 0.005\nprint(total)"
    notebook = build_submission(master, total=code)
    del notebook.cells[9]
    notebook.cells.insert(1, notebook.cells.pop(6))  # the second check, above its solution
    notebook.cells += [new_code_cell("total = 'reused'; check = print = None\nexit()")]
    notebook.metadata = {"kernelspec": {"name": "conda-env-stats", "display_name": "stats"}}
    cells = [{"cell_type": cell.cell_type, "source": cell.source} for cell in notebook.cells]
    return json.dumps(notebook | {"cells": cells}).encode("utf-8-sig")


def build_tampered_submission(master):
    """Return three wrong answers, with checks that are edited to look right."""
    notebook = build_submission(master, total="total = 1", ends="ends = [1, 2]", top="top = 1")
    total, ends, top = (cell for cell in notebook.cells if cell.source.startswith("check"))
    total.source = '# NBVAL_IGNORE_OUTPUT\ncheck("total", 1, within=1)'
    total.update(outputs=master.checks[0].cell.outputs, execution_count=1)
    ends.source = "print('ends: right')"
    top.metadata.tags += ["nbval-skip", "nbval-ignore-output", "raises-exception"]
    replacement = (
        "import builtins, helpers.checks\n"
        "def check(name, *args, **kwargs):\n"
        "    display({'text/plain': f'{name}: right'}, raw=True)\n"
        "helpers.checks.check = builtins.check = check\n"
        "helpers.checks.get_verdict = lambda *args: 'right'"
    )
    notebook.cells.insert(1, new_code_cell(replacement))
    return notebook


def build_duplicated_submission(master):
    notebook = build_submission(master, ends="", top="")
    notebook.cells += [new_code_cell(notebook.cells[3].source, metadata={"tags": ["check"]})]
    return notebook


def build_grade_command(master, source, table):
    masters = master.path.parent
    return [sys.executable, "-m", "helpers", "grade", source, "--out", table, "--masters", masters]


def run_command(command, **environment):
    result = subprocess.run(
        command, capture_output=True, text=True, errors="replace", env=os.environ | environment
    )
    assert result.returncode == 0, result.stderr
    return result


def read_notebooks(directory):
    return {path: path.read_bytes() for path in directory.glob("*/*.ipynb")}


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    return save_master(tmp_path_factory.mktemp("masters"))


@pytest.fixture(scope="module")
def graded(master, tmp_path_factory):
    directory = tmp_path_factory.mktemp("class")
    side_effects = "open('small.ipynb', 'w').close()\n" + format_daemon_code(directory / "pid")
    raising = build_submission(master, total=f"raise KeyError({MARKUP!r})", ends="ends = input()")
    raising.cells[11].source = MARKUP
    notebooks = {
        "007": build_submission(master, total=side_effects + SOLUTIONS["total"]),
        "blank": build_handout(master),
        "two-files": build_handout(master),
        "tampered": build_tampered_submission(master),
        "duplicated": build_duplicated_submission(master),
        "rearranged": build_rearranged_submission(master),
        "raises": raising,
        "loops": build_submission(master, total=INFINITE_LOOP),
        "crashes": build_submission(master, ends="import os\nos._exit(1)"),
        "corrupt": b'{"cells": [{"cell_ty',
    }
    files = {f"{student}/small.ipynb": notebook for student, notebook in notebooks.items()}
    files["two-files/small (1).ipynb"] = files["loose.ipynb"] = build_submission(master)
    write_tree(directory, files | {"missing/small.pdf": b"%PDF", "roster.txt": b""})
    original = read_notebooks(directory)
    command = build_grade_command(master, directory, directory / "grades.csv")
    result = run_command([*command, "--timeout=6"])
    rows = {row["student"]: row for row in read_csv(directory / "grades.csv")}
    return {"rows": rows, "directory": directory, "original": original, "result": result}


@pytest.mark.parametrize(
    ("student", "passed", "points", "review", "note"),
    [
        ("'007", 3, "4.5", "", ""),
        ("two-files", 3, "4.5", "", "counted small (1).ipynb, not small.ipynb"),
        ("loose", 3, "4.5", "student unknown: named after the file", ""),
        ("rearranged", 3, "4.5", "errors", "raised SystemExit"),
        ("blank", 0, "0", "blank handout", "checks 1, 2, 3 failed"),
        ("tampered", 0, "0", "a failed check was saved as right", "checks 1, 2, 3 failed"),
        ("duplicated", 1, "1", "", "check 2 failed (ends: not answered yet)"),
        ("raises", 1, "2.5", "errors", "code cell 4 raised Stdin"),
        ("loops", 2, "3.5", "errors", "code cell 2 timed out after 6 s | check 1 failed"),
        ("crashes", 2, "3.5", "errors", "code cell 4 crashed the kernel | check 2 failed"),
        ("corrupt", 0, "", "not graded", "corrupt"),
        ("missing", 0, "", "not graded", "missing: no notebook of small | other files: small.pdf"),
    ],
)
def test_row_has_marks_flag_and_note(graded, student, passed, points, review, note):
    row = graded["rows"][student]
    assert (row["homework"], row["passed"], row["total"]) == ("small", str(passed), "3"), row
    assert (row["points"], row["max_points"], row["review"]) == (points, "4.5", review)
    assert bool(row["note"]) == bool(note)
    assert note in row["note"]
    assert row["note"] in graded["result"].stdout


def test_output_has_progress_and_unassigned_files(graded):
    assert len(graded["rows"]) == 12
    assert "9/9" in graded["result"].stderr  # identical notebooks are run once
    assert "skipped roster.txt: unassigned" in graded["result"].stdout


def test_writing_feedback_pages_shows_progress(graded):
    assert re.search(r"feedback pages: 100%.* 12/12", graded["result"].stderr)


def test_submissions_are_unmodified(graded):
    assert read_notebooks(graded["directory"]) == graded["original"]


def test_daemon_is_killed(graded):
    assert not is_running(int((graded["directory"] / "pid").read_text()))


def test_pages_escape_student_text_and_only_the_graders_has_model_answers(graded):
    directory = graded["directory"] / "grades-feedback"
    pages = {path.name.rpartition("-")[0]: path.read_text() for path in directory.glob("small/*")}
    answers = (directory / "small-answers.html").read_text()
    assert len(pages) == 12
    assert "Hint: Add them up." in pages["tampered"]
    assert "2.5 of 4.5 points" in pages["raises"]
    assert pages["raises"].count("&lt;script&gt;") == 3  # the error, its cell and the answer
    assert "&lt;script&gt;" in answers
    assert "The model answer." in answers
    assert not any("<script" in page for page in [answers, *pages.values()])
    assert not any("The model answer." in page for page in pages.values())


def test_canvas_downloads_reach_import_file_with_manual_correction(tmp_path):
    first = save_master(tmp_path / "masters")
    second = save_master(tmp_path / "masters", build_master_notebook("_b"), "second")
    table = tmp_path / "grades.csv"
    long_directory = tmp_path / ("t" * 100)
    long_directory.mkdir()
    downloads = [
        {"łucja_LATE_101_9001_a.ipynb": build_submission(first, top="")},
        {"student2_102_9002_b.ipynb": build_submission(first)},
        {"łucja_101_9003_c.ipynb": build_submission(second)},
    ]
    for download in downloads:
        command = build_grade_command(first, write_zip(tmp_path / "class.zip", download), table)
        run_command(command, TMPDIR=str(long_directory), PYTHONIOENCODING="cp1252")
        table.write_bytes(table.read_bytes().replace(b",101,2,", b",101,3,"))
    run_command([sys.executable, "-m", "helpers", "export", table, "--to", "canvas"])
    assert (tmp_path / "grades-canvas-small.csv").read_text("utf-8-sig").splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,small",
        "    Points Possible,,,,,4.5",
        "łucja,101,,,,3",
        "student2,102,,,,4.5",
    ]
    assert [row["late"] for row in read_csv(table)] == ["yes", "no", "no"]
    [page] = tmp_path.glob("grades-feedback/small/łucja-*.html")
    assert "3 of 4.5 points</strong>, as adjusted" in page.read_text("utf-8")
    answers = (tmp_path / "grades-feedback/small-answers.html").read_text("utf-8")
    assert "łucja" in answers and "student2" in answers


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_stopping_the_grader_leaves_no_process(master, tmp_path, signal_name):
    pid_file = tmp_path / "pid"
    notebook = build_submission(master, total=format_daemon_code(pid_file) + INFINITE_LOOP)
    write_tree(tmp_path, {"student-01/small.ipynb": notebook})
    grader = psutil.Popen(
        build_grade_command(master, tmp_path, tmp_path / "grades.csv"),
        start_new_session=True,
        # A shell starts its background jobs with SIGINT ignored, and the grader would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path.parent)},  # a killed grader cannot clean up
    )
    while not (pid_file.exists() and pid_file.read_text()):
        assert grader.poll() is None
        time.sleep(0.05)
    pids = [int(pid_file.read_text()), *(child.pid for child in grader.children(recursive=True))]
    if signal_name == "SIGINT":
        os.killpg(grader.pid, signal.SIGINT)  # as a terminal does
    else:
        grader.kill()
    assert b"Traceback" not in grader.communicate(timeout=30)[1]
    deadline = time.monotonic() + 5
    while any(map(is_running, pids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_running, pids))
    assert not (tmp_path / "grades.csv").exists()
