"""Installation by conda and from a wheel, and the examples in the documentation."""

import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
import yaml

from helpers.datasets import TABLES
from tests.course.small_course import ROOT, run_module

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_conda_environment_matches_pyproject():
    environment = yaml.safe_load((ROOT / "environment.yml").read_text(encoding="utf-8"))
    python_requirement = f"python{PROJECT['requires-python']}"
    assert environment["dependencies"] == [
        python_requirement,
        "pip",
        {"pip": ["--editable .[test]"]},
    ]
    assert f">={(ROOT / '.python-version').read_text().strip()}" == PROJECT["requires-python"]


@pytest.fixture
def wheel_directory(tmp_path):
    """An unpacked wheel, built from a copy of the source that is then deleted."""
    source = tmp_path / "source"
    target = tmp_path / "wheel_directory"
    for name in ("helpers", "datasets"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    built = run_module(source, "hatchling", "build", "--target=wheel", f"--directory={tmp_path}")
    assert built.returncode == 0, built.stderr
    shutil.rmtree(source)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as files:
        files.extractall(target)
    return target


@pytest.mark.slow
def test_wheel_loads_every_table_and_includes_terms(wheel_directory):
    code = f"import helpers; print(helpers.__file__); [helpers.load(n) for n in {list(TABLES)}]"
    module_path = subprocess.check_output(
        [sys.executable, "-c", code], cwd=wheel_directory, text=True
    )
    assert (wheel_directory / "helpers/__init__.py").samefile(module_path.strip())
    assert "CC BY-NC" in (wheel_directory / "helpers/tables/README.md").read_text(encoding="utf-8")


def test_readme_example_prints_documented_output(capsys):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    [(code, output)] = re.findall(r"```python\n([^`]*)```\s+```text\n([^`]*)```", readme)
    exec(code, {})
    assert capsys.readouterr().out == output


@pytest.mark.slow
def test_reference_examples_print_documented_output(capsys):
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n([^`]*)```(?:\s+```text\n([^`]*)```)?", page)
    assert len(examples) == page.count("```python") > 0
    namespace = {}
    for code, expected_output in examples:
        exec(code, namespace)
        assert capsys.readouterr().out == expected_output, code
    assert namespace["left"].get_ylabel() == "disasters"
    assert len(namespace["diagnostics"].axes) == 3
    namespace["plt"].close("all")
