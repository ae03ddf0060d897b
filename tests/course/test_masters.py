from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from helpers.course.masters import read_masters
from tests.course.small_homework import build_master_notebook, save_master, write_tree


def format_check(options):
    return {"source": f"check('total', 1234.5, within=0.01, {options})"}


@pytest.mark.parametrize(
    ("index", "change", "message"),
    [
        (2, {"metadata": {}}, "cell 3 holds 'total'"),
        (3, {"metadata": {}}, "cell 4 holds 'check\\('"),
        (3, {"source": "check('total', sum(y), within=0.01)"}, "may hold only lines like"),
        (3, {"source": "check('total', 1234.5, within=0)"}, "may hold only lines like"),
        (3, format_check("hints='a'"), "may hold only lines like"),
        (3, format_check("hint=3"), "may hold only lines like"),
        (3, format_check("points=-1"), "points=-1"),
        (3, format_check("hint='It is 1234.5.'"), "which is its answer"),
        (3, format_check("mistakes={'No.': 1234.505}"), "passes the check"),
        (3, {"source": "check('total', 1, within=1, points=1)\n" * 2}, "points more than once"),
        (3, {"outputs": []}, "must be run"),
        (3, {"outputs": [new_output("display_data", {"text/plain": "total: not right"})]}, "run"),
    ],
)
def test_invalid_master_raises_value_error(tmp_path, index, change, message):
    notebook = build_master_notebook()
    notebook.cells[index].update(change)
    with pytest.raises(ValueError, match=f"small.ipynb: .*{message}"):
        save_master(tmp_path, notebook)


@pytest.mark.parametrize(
    "cell",
    [
        new_code_cell("def f():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION"),
        new_code_cell("# begin solution\nstep = 1"),
        new_code_cell("step = 1  # SOLUTION"),
        new_code_cell("# Solution\nstep = 1"),
        new_code_cell("### BEGIN HIDDEN TESTS\nassert y"),
        new_markdown_cell("Why?\n\n<!-- BEGIN SOLUTION -->\nBecause."),
        new_markdown_cell("Why?\n\n**Solution:** because."),
        new_markdown_cell("<details><summary><b>Solution</b></summary>Because.</details>"),
    ],
    ids=lambda cell: cell.source,
)
def test_solution_marker_in_public_cell_raises_value_error(tmp_path, cell):
    notebook = build_master_notebook()
    notebook.cells.append(cell)
    with pytest.raises(ValueError, match="would be handed out"):
        save_master(tmp_path, notebook)


@pytest.mark.parametrize("text", ["## Solution", "Solutions are due on Friday.", "Begin here."])
def test_ordinary_text_is_not_a_solution_marker(tmp_path, text):
    notebook = build_master_notebook()
    notebook.cells.append(new_markdown_cell(text))
    assert save_master(tmp_path, notebook).cells[-1].source == text


def test_repeated_answer_name_raises_value_error(tmp_path):
    notebook = build_master_notebook()
    notebook.cells.append(nbformat.from_dict(notebook.cells[3] | {"id": "again"}))
    with pytest.raises(ValueError, match="total is checked twice"):
        save_master(tmp_path, notebook)


def test_unknown_homework_error_lists_names(tmp_path):
    save_master(tmp_path)
    with pytest.raises(ValueError, match="'large'.*small"):
        read_masters(tmp_path, ["large"])


@pytest.mark.parametrize(
    ("index", "source", "expected"),
    [
        (0, "open('river.csv')", ["river.csv"]),
        (0, "%%time\npd.read_csv('./river.csv')", ["river.csv"]),
        (0, "Path('data') / 'lake 1.csv'", ["data/lake 1.csv"]),
        (0, "[f'data/lake {n}.csv' for n in (1, 2)]", ["data/lake 1.csv", "data/lake 2.csv"]),
        (0, "Path('data').glob('*.csv')", ["data/lake 1.csv", "data/lake 2.csv"]),
        (0, "name = 'river'\nopen(f'{name}.csv')", ["river.csv"]),
        (0, "plot(label='data', title=f'{y}')", []),
        (0, "import tools", ["tools.py"]),
        (1, "Read `river.csv`. ![A map](map.png)", ["map.png", "river.csv"]),
        (1, "Use the data to find the key.", []),
        (2, "total = pd.read_csv('river.csv').sum()", ["river.csv"]),
        (2, "import tools\nopen('key.csv', 'w')\nt.to_csv('key.csv')\nsavefig('map.png')", []),
    ],
)
def test_data_files_are_those_that_the_master_names(tmp_path, index, source, expected):
    names = ["river.csv", "key.csv", "map.png", "tools.py", "data/lake 1.csv", "data/lake 2.csv"]
    write_tree(tmp_path, dict.fromkeys(names, b""))
    notebook = build_master_notebook()
    notebook.cells[index].source = source
    assert save_master(tmp_path, notebook).data_files == [Path(name) for name in expected]
