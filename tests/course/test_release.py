import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from helpers.course import notebooks
from helpers.course.masters import get_role, read_masters
from helpers.course.release import build_student_edition
from helpers.course.safe_writes import write_files

MASTERS = read_masters()


@pytest.fixture(scope="module")
def edition():
    return build_student_edition(MASTERS)


def test_edition_has_every_lecture_table_handout_and_package_file(edition):
    package = (notebooks.ROOT / "helpers").rglob("*.*")
    expected = [
        *notebooks.find_lectures(),
        *(notebooks.ROOT / "datasets").glob("*.csv"),
        *(path for path in package if path.suffix != ".pyc" and path.name[0] != "."),
    ]
    assert {path.relative_to(notebooks.ROOT) for path in expected} <= edition.keys()
    assert not [path for path in edition if path.suffix == ".pyc"]
    assert {Path("homework", master.path.name) for master in MASTERS} <= edition.keys()
    assert not [
        p for p in edition if p.parts[0] in ("tests", ".git") or "homework" in p.parts[1:-1]
    ]


def test_edition_has_no_expected_value_or_model_answer(edition):
    text = b"\n".join(edition.values()).decode(errors="replace")
    for master in MASTERS:
        for answer in master.answers:
            assert not re.search(rf'"{answer.name}\\?",\s*[-\[\d]', text.replace('\\n",\n', ""))
        for cell in master.cells:
            if get_role(cell) == "solution" and cell.cell_type == "markdown":
                assert max(re.split(r'["\\\n]', cell.source), key=len) not in text


def test_relative_links_resolve(edition):
    pages = {path: edition[path].decode() for path in edition if path.suffix == ".md"}
    links = [
        Path(os.path.normpath(path.parent / target))
        for path, text in pages.items()
        for target in re.findall(r"\]\(([\w./-]+)[#)]", text)
    ]
    assert len(links) > len(MASTERS)
    assert set(links) <= edition.keys()


@pytest.mark.slow
def test_first_lecture_passes_nbval_in_the_edition(edition, tmp_path):
    write_files(edition, tmp_path)
    lecture = Path("notebooks", notebooks.find_lectures()[0].name)
    command = [sys.executable, "-m", "pytest", "--nbval", lecture]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
