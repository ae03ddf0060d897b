"""Build the student edition: the course without its masters, tests or history."""

import posixpath
import re
import tomllib
from pathlib import Path, PurePosixPath

from jinja2 import Environment, PackageLoader, StrictUndefined

from helpers.course import notebooks
from helpers.course.archives import is_hidden
from helpers.course.handouts import build_handout_files
from helpers.course.masters import Master

# An allowlist, so that a new file with solutions is left out by default.
INCLUDED_PATTERNS = [
    "LICENSE",
    "pyproject.toml",
    "environment.yml",
    ".python-version",
    "conftest.py",
    "helpers/**/*.*",
    "datasets/*.csv",
    "datasets/README.md",
    "docs/reference.md",
    "docs/method.md",
]
RELATIVE_LINK = re.compile(r"!?\[([^\]\n]*)\]\(([\w./-]+)(#[\w-]*)?\)")


def build_student_edition(masters: list[Master]) -> dict[Path, bytes]:
    """Collect the lectures, data, package and handouts, with a README and a Makefile.

    Parameters
    ----------
    masters : list of Master
        The homework to include as handouts.

    Returns
    -------
    dict of Path to bytes
        The contents of each file, by relative path.
    """
    lectures = notebooks.find_lectures()
    included = [path for pattern in INCLUDED_PATTERNS for path in notebooks.ROOT.glob(pattern)]
    paths = [path.relative_to(notebooks.ROOT) for path in included + lectures if path.is_file()]
    files = {
        path: (notebooks.ROOT / path).read_bytes()
        for path in paths
        if not is_hidden(PurePosixPath(*path.parts[1:]))  # a top-level dotfile is listed by name
    }
    files |= {"homework" / path: data for path, data in build_handout_files(masters).items()}
    project = tomllib.loads(files[Path("pyproject.toml")].decode())["project"]
    context = {
        "python_version": project["requires-python"].removeprefix(">="),
        "lectures": {path.name: _get_title(path) for path in lectures},
        "homework": {master.path.name: _get_title(master.path) for master in masters},
    }
    templates = Environment(
        loader=PackageLoader("helpers.course"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    for path in [path for path in files if path.suffix == ".md" and path.parts[0] != "homework"]:
        files[path] = _remove_dead_links(path, files)
    for name in ("README.md", "Makefile"):
        files[Path(name)] = templates.get_template(f"student-{name}.j2").render(context).encode()
    return files


def _get_title(path: Path) -> str:
    cell = notebooks.read_notebook(path).cells[0]
    heading = re.match(r"#+ +(.+)", cell.source)
    return heading[1] if heading and cell.cell_type == "markdown" else path.stem


def _remove_dead_links(path: Path, files: dict[Path, bytes]) -> bytes:
    """Replace each link to a file that is not in the edition with its text."""

    def replace_link(link: re.Match[str]) -> str:
        target = posixpath.normpath(f"{path.parent.as_posix()}/{link[2]}")
        return link[0] if Path(target) in files else link[1]

    return RELATIVE_LINK.sub(replace_link, files[path].decode()).encode()
