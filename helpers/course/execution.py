"""Run a notebook in a new kernel of this interpreter, with a progress bar."""

import os
import re
import sys
import tempfile
from copy import deepcopy
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode
from nbval.plugin import find_comment_markers, find_metadata_tags
from tqdm import tqdm

from helpers.course.notebooks import ROOT
from helpers.course.sockets import get_socket_directory

ANSI_COLOR = re.compile(r"\x1b\[[\d;]*m")


def get_kernel_environment(temporary_directory: str) -> dict[str, str]:
    """Return the environment variables that make a kernel's output reproducible.

    Parameters
    ----------
    temporary_directory : str
        Replaces the user's IPython profile directory.

    Returns
    -------
    dict of str to str
        Variables to add to `os.environ`. The kernel imports this copy of `helpers`.
    """
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.getenv("PYTHONPATH")])),
        "PYTHONSTARTUP": str(Path(__file__).with_name("warning_format.py")),
        "IPYTHONDIR": temporary_directory,
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "SOURCE_DATE_EPOCH": "0",  # replaces the creation time in PDF and SVG files
        "TQDM_DISABLE": "1",  # a progress bar's text depends on timing
    }


def execute_notebook(notebook: NotebookNode, path: Path) -> None:
    """Replace a notebook's outputs in memory, following nbval's tags and comment markers.

    Parameters
    ----------
    notebook : NotebookNode
        Modified in place. A cell that nbval skips keeps its outputs.
    path : Path
        The notebook's file, which is not modified. Its parent is the kernel's working directory.

    Raises
    ------
    ValueError
        If a cell raises an unexpected exception, or the kernel dies.
    """
    with tempfile.TemporaryDirectory(
        dir=get_socket_directory(), ignore_cleanup_errors=True
    ) as temporary_directory:
        client = NotebookClient(
            notebook,
            _create_kernel_manager(temporary_directory),
            coalesce_streams=True,
            record_timing=False,
            store_widget_state=False,
            skip_cells_with_tag="nbval-skip",
        )
        client.widget_registry.clear()  # nbval does not redirect output to Output widgets
        environment = os.environ | get_kernel_environment(temporary_directory)
        try:
            with client.setup_kernel(cwd=path.parent, env=environment, cleanup_kc=True):
                _execute_cells(client, path.stem)
        except CellExecutionError as error:
            traceback = ANSI_COLOR.sub("", str(error))
            raise ValueError(f"{path.name} failed, and is unchanged. {traceback}") from error
        except DeadKernelError as error:
            raise ValueError(f"{path.name} is unchanged: its kernel died") from error


def _execute_cells(client: NotebookClient, description: str) -> None:
    cells = client.nb.cells
    indices = [index for index, cell in enumerate(cells) if cell.cell_type == "code"]
    # nbval compares a cell's outputs as soon as it ends, before a later cell can update them.
    snapshots = {}
    for index in tqdm(indices, desc=description, unit="cell"):
        cell = cells[index]
        options = dict([*find_metadata_tags(cell.metadata), *find_comment_markers(cell.source)])
        if options.get("skip"):
            continue
        cell.update(outputs=[], execution_count=None)
        client.allow_errors = options.get("check_exception", False)
        client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
        snapshots[index] = deepcopy(cell.outputs)
    for index, outputs in snapshots.items():
        cells[index].outputs = outputs


def _create_kernel_manager(temporary_directory: str) -> AsyncKernelManager:
    # With no kernel_dirs, "python3" resolves to the running interpreter.
    kernel_specs = KernelSpecManager(kernel_dirs=[])
    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=kernel_specs)
    if sys.platform != "win32":  # ipykernel warns about unencrypted TCP
        manager.transport = "ipc"
        manager.ip = f"{temporary_directory}/kernel"
    return manager
