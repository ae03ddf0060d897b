import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from helpers.course.handouts import build_handout_files
from helpers.course.safe_writes import write_files
from tests.course.small_homework import build_master_notebook, save_master, write_tree


@pytest.fixture
def notebook():
    return build_master_notebook()


def write_handout(notebook, directory):
    master = save_master(directory / "masters", notebook)
    return write_files(build_handout_files([master]), directory / "out")[0]


def test_handout_leaks_nothing_through_source_output_or_metadata(notebook, tmp_path):
    solution = {"tags": ["solution"]}
    notebook.metadata["widgets"] = {"state": "SECRET"}
    notebook.cells[3:3] = [
        new_code_cell("step = 'SECRET'", metadata=solution, id="SECRET"),
        new_markdown_cell("SECRET", metadata=solution, attachments={"a": {"text/plain": "SECRET"}}),
        new_code_cell(
            "len(y)",
            metadata={"mystnb": {"image": {"alt": "SECRET"}}},
            outputs=[new_output("stream", text="SECRET")],
        ),
    ]
    text = write_handout(notebook, tmp_path).read_text()
    for secret in "SECRET", "1234.5", "sum(y)", ": right", "Add them up":
        assert secret not in text
    handout = nbformat.reads(text, as_version=4)
    nbformat.validate(handout)
    assert [cell.source for cell in handout.cells[1:5]] == [
        "Find `total`.",
        "# Your work here.\ntotal = ...",
        "*Your answer, in words.*",
        "len(y)",
    ]
    assert "within=0.01, points=2.5)" in text


@pytest.mark.parametrize(
    "metadata",
    [{"tags": [tag]} for tag in ["Solution", "solutions", " SOLUTION", "soluton", "hide-answer"]]
    + [{"tags": ["solution1"]}, {"nbgrader": {"solution": True}}],
    ids=str,
)
@pytest.mark.parametrize("new_cell", [new_code_cell, new_markdown_cell])
def test_variant_of_solution_tag_is_removed(notebook, tmp_path, metadata, new_cell):
    notebook.cells.insert(2, new_cell("SECRET", metadata=metadata))
    assert "SECRET" not in write_handout(notebook, tmp_path).read_text()


def test_placeholder_names_answers_of_consecutive_checks(notebook, tmp_path):
    del notebook.cells[4:6]
    handout = nbformat.read(write_handout(notebook, tmp_path), as_version=4)
    assert handout.cells[2].source == "# Your work here.\ntotal = ...\nends = ..."


def test_data_file_is_written_beside_handout(notebook, tmp_path):
    write_tree(tmp_path / "masters", {"river.csv": b"1", "key.csv": b"2"})
    notebook.cells[0].source += "\nopen('river.csv')"
    directory = write_handout(notebook, tmp_path).parent
    assert sorted(path.name for path in directory.iterdir()) == ["river.csv", "small.ipynb"]
    assert (directory / "river.csv").read_bytes() == b"1"


def test_second_run_is_idempotent_and_never_overwrites_work(notebook, tmp_path):
    path = write_handout(notebook, tmp_path)
    original = path.read_text()
    assert write_handout(notebook, tmp_path).read_text() == original
    edited = original.replace("total = ...", "total = 3")
    path.write_text(edited)
    with pytest.raises(ValueError, match="nothing written.*small.ipynb"):
        write_handout(notebook, tmp_path)
    assert path.read_text() == edited
