"""A copy of the project in a temporary directory, for tests that supply their own notebooks."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

ROOT = Path(__file__).parents[2]


def copy_course(directory):
    for name in ("helpers", "datasets"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, directory / name, ignore=ignore)
    for name in ("conftest.py", "pyproject.toml"):
        shutil.copy(ROOT / name, directory)
    (directory / "notebooks" / "homework").mkdir(parents=True)
    return directory


def write_notebook(path, *cells):
    """Write a notebook. Each of `cells` is a cell, or the source of a code cell."""
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    nbformat.write(new_notebook(cells=cells), path)
    return path


def replace_text(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def run_module(directory, *args):
    """Run `python -m ARGS` in `directory`."""
    command = [sys.executable, "-m", *args]
    return subprocess.run(
        command, cwd=directory, capture_output=True, encoding="utf-8", timeout=300
    )
