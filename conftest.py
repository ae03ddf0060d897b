"""Make a bare `pytest --nbval` strict, and independent of the working directory and machine."""

import tempfile
from collections.abc import Iterator

import pytest
from nbval.plugin import IPyNbCell

from helpers.course.execution import get_kernel_environment
from helpers.course.nbval_outputs import patch_nbval_cell
from helpers.course.refresh import SANITIZER_PATH

TEMPORARY_DIRECTORY = pytest.StashKey[str]()


def pytest_configure(config: pytest.Config) -> None:
    option = config.option
    option.nbval_sanitize_with = option.nbval_sanitize_with or str(SANITIZER_PATH)
    # Otherwise a "python3" kernel that another environment registered may run the notebooks.
    option.nbval_current_env = not option.nbval_kernel_name
    directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    config.stash[TEMPORARY_DIRECTORY] = directory.name
    config.add_cleanup(directory.cleanup)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Iterator[None]:
    """Start a notebook's kernel with the same environment as `refresh`."""
    with pytest.MonkeyPatch.context() as patch:
        if isinstance(item, IPyNbCell):
            environment = get_kernel_environment(item.config.stash[TEMPORARY_DIRECTORY])
            for name, value in environment.items():
                patch.setenv(name, value)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    """Fail a cell that was saved unexecuted, which nbval would run but not compare."""
    if not isinstance(item, IPyNbCell):
        yield
        return
    with pytest.MonkeyPatch.context() as patch:
        patch_nbval_cell(item, patch)
        yield
    if item.cell.source.strip() and not item.cell.execution_count:
        item.raise_cell_error("Saved without being run. Fix with: python -m helpers refresh")
