"""A three-problem master that imports little, so that grading it is fast."""

import csv
import json
import zipfile

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from helpers.course.handouts import build_handout
from helpers.course.masters import read_master

SETUP = "from helpers.checks import check\ny = [100.25, 734, 400.25]"
SOLUTIONS = {"total": "total = sum(y)", "ends": "ends = [y[0], y[-1]]", "top": "top = max(y)"}
EXPECTED = {"total": 1234.5, "ends": [100.25, 400.25], "top": 734.0}
OPTIONS = {"total": ', hint="Add them up."', "ends": "", "top": ", points=2.5"}
QUESTIONS = ["Why is the total larger than the maximum?", "What would you measure next, and why?"]


def build_master_notebook(suffix=""):
    """`suffix` is appended to the answers' names, which makes it another homework."""
    cells = [new_code_cell(SETUP)]
    for name, solution in SOLUTIONS.items():
        output = new_output("display_data", {"text/plain": f"{name}{suffix}: right"})
        call = f'check("{name}{suffix}", {EXPECTED[name]}, within=0.01{OPTIONS[name]})'
        cells += [
            new_markdown_cell(f"Find `{name}{suffix}`."),
            new_code_cell(solution.replace(name, name + suffix), metadata={"tags": ["solution"]}),
            new_code_cell(call, metadata={"tags": ["check"]}, outputs=[output], execution_count=1),
        ]
    for question in QUESTIONS:
        model_answer = new_markdown_cell("The model answer.", metadata={"tags": ["solution"]})
        cells += [new_markdown_cell(question), model_answer]
    return new_notebook(cells=cells)


def save_master(directory, notebook=None, name="small"):
    notebook = notebook or build_master_notebook()
    write_tree(directory, {f"{name}.ipynb": notebook})
    return read_master(directory / f"{name}.ipynb")


def build_submission(master, **code):
    """Return the handout, unrun, with the master's solutions except for those in `code`."""
    notebook = build_handout(master)
    for index, name in zip([2, 5, 8], SOLUTIONS, strict=True):
        notebook.cells[index].source = code.get(name, master.cells[index].source)
    return notebook


def get_code(notebook):
    return tuple(cell.source for cell in notebook.cells if cell.cell_type == "code")


def serialize_notebook(notebook):
    return notebook if isinstance(notebook, bytes) else json.dumps(notebook).encode()


def write_tree(directory, files):
    for name, contents in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(serialize_notebook(contents))
    return directory


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, serialize_notebook(contents))
    return path


def read_csv(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
