"""Run one notebook under nbval, in a process and a temporary directory of its own."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import nbformat
import pytest
from nbformat import NotebookNode
from nbval import plugin as nbval

from helpers.course.execution import get_kernel_environment
from helpers.course.masters import get_displayed_text
from helpers.course.processes import MARKER_VARIABLE, become_subreaper, kill_descendants
from helpers.course.safe_writes import write_files

if sys.platform == "win32":
    PROCESS_CONTEXT = multiprocessing.get_context("spawn")
else:  # import pytest and nbval once, not once per submission
    PROCESS_CONTEXT = multiprocessing.get_context("forkserver")
    PROCESS_CONTEXT.set_forkserver_preload([__name__])


IMAGE_TYPES = ("image/png", "image/jpeg", "image/svg+xml")


@dataclass(frozen=True)
class CellResult:
    """The result of one cell under nbval."""

    passed: bool
    errors: list[str]  # exceptions, or a timeout
    verdicts: list[str]  # empty unless the cell's outputs were compared
    images: list[str]  # data URIs


def run_cells(
    cells: list[NotebookNode],
    data_files: dict[Path, bytes],
    timeout: float,
    should_abort: Callable[[], bool],
) -> tuple[list[CellResult], float]:
    """Run cells in a new kernel, comparing the outputs of those that have stored outputs.

    Parameters
    ----------
    cells : list of NotebookNode
        Code cells.
    data_files : dict of Path to bytes
        Files to put in the kernel's working directory.
    timeout : float
        Seconds after which a cell is interrupted and the next one runs.
    should_abort : callable
        Polled while the cells run.

    Returns
    -------
    results : list of CellResult
        Shorter than `cells` if the kernel died or `should_abort()` was true.
    idle_seconds : float
        Time since the last result.
    """
    results: list[CellResult] = []
    last_result_time = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="grading-", ignore_cleanup_errors=True) as directory:
        write_files(data_files, Path(directory))
        path = Path(directory, "submission.ipynb")
        nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
        receiver, sender = PROCESS_CONTEXT.Pipe(duplex=False)
        process = PROCESS_CONTEXT.Process(target=_run_nbval, args=(path, timeout, sender))
        process.start()
        sender.close()
        try:
            with receiver, suppress(EOFError, BrokenPipeError):
                while len(results) < len(cells) and not should_abort():
                    if receiver.poll(0.1):
                        results.append(receiver.recv())
                        last_result_time = time.monotonic()
        finally:
            kill_descendants(process.pid if process.is_alive() else None, directory)
            process.kill()
            process.join()
    return results, time.monotonic() - last_result_time


def extract_images(bundles: list[Any]) -> list[str]:
    """Convert the images in MIME bundles to data URIs, which an `<img>` shows without scripts.

    Parameters
    ----------
    bundles : list of dict
        The `data` of outputs, or the attachments of a cell.

    Returns
    -------
    list of str
        At most one URI per bundle.
    """
    uris = []
    for bundle in bundles:
        mime_type = next((name for name in IMAGE_TYPES if name in bundle), None)
        if mime_type:
            data = "".join(bundle[mime_type])
            if data.lstrip().startswith("<"):  # an output holds SVG as text
                data = b64encode(data.encode()).decode()
            uris.append(f"data:{mime_type};base64,{data}")
    return uris


def _run_nbval(path: Path, timeout: float, sender: Connection) -> None:
    directory = str(path.parent)
    become_subreaper()
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the grading process to handle
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.chdir(directory)
    tempfile.tempdir = directory
    os.environ.update(get_kernel_environment(directory))
    os.environ.update(dict.fromkeys([MARKER_VARIABLE, "TMPDIR", "TEMP", "TMP"], directory))
    # Submissions run in parallel, so each gets one core.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="")
    os.environ["PIP_NO_INDEX"] = "1"  # a "pip install" would change the others' environment
    Path("pytest.ini").touch()  # or pytest would take settings from a parent directory
    options = ["--nbval", "--nbval-current-env", f"--nbval-cell-timeout={timeout}", "--capture=no"]
    reporter = ResultReporter(sender, directory, timeout)
    try:
        pytest.main([path.name, "--assert=plain", *options], plugins=[nbval, reporter])
    finally:
        reporter.exit_process()


class ResultReporter:
    """A pytest plugin that sends each cell's result to the grading process."""

    def __init__(self, sender: Connection, directory: str, timeout: float) -> None:
        self.sender = sender
        self.directory = directory
        self.timeout = timeout

    def pytest_runtest_call(self, item: Any) -> None:
        if item.cell_num == 0:
            item.parent.skip_compare += ("stdout", "stderr")  # a background job may print any time
            kernel = item.parent.kernel.km.provisioner.process
            threading.Thread(target=self.monitor_processes, args=(kernel,), daemon=True).start()

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        for item in items:  # override comments such as "# NBVAL_SKIP"
            item.options.clear()
            item.options["check"] = bool(item.cell.outputs)
            item.options["check_exception"] = not item.cell.outputs  # read past the first error

    def pytest_runtest_makereport(self, item: Any, call: pytest.CallInfo[None]) -> None:
        if call.when != "call":
            return
        if not item.parent.kernel.is_alive():  # nbval stops one that ignores an interrupt
            self.exit_process()
        outputs = item.test_outputs or []
        errors = [f"raised {out.ename}: {out.evalue}" for out in outputs if "ename" in out]
        if call.duration >= self.timeout:
            errors = [f"timed out after {self.timeout:g} s"]
        verdicts = get_displayed_text(outputs) if item.options["check"] else []
        images = extract_images([output.data for output in outputs if "data" in output])
        self.sender.send(CellResult(call.excinfo is None, errors, verdicts, images))

    def monitor_processes(self, kernel: Any) -> None:
        """Exit when the grading process dies, or the kernel, which nbval is slow to notice."""
        grader = multiprocessing.parent_process()
        while kernel.poll() is None and grader and grader.is_alive():
            time.sleep(0.1)
        self.exit_process()

    def exit_process(self) -> None:
        kill_descendants(os.getpid(), self.directory)
        os._exit(0)
