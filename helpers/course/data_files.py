"""Find the files beside a master that its handout, and grading, need.

Only files that the master names are selected, as its directory may also hold answer keys.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

WRITING_FUNCTION = re.compile(r"to_\w+|save\w*|write\w*|dump")
WRITING_MODE = re.compile(r"[wax][bt+]*")


def find_data_files(
    directory: Path, public_cells: list[NotebookNode], solution_cells: list[NotebookNode]
) -> list[Path]:
    """List the files that public cells name or import, and the data that solutions read.

    Parameters
    ----------
    directory : Path
        The master's directory.
    public_cells, solution_cells : list of NotebookNode
        The master's cells, by role.

    Returns
    -------
    list of Path
        Paths relative to `directory`. Notebooks and hidden files are never among them.
    """
    public_strings = _extract_strings(public_cells)
    solution_strings = _extract_strings(solution_cells)
    public_text = "\n".join(cell.source for cell in public_cells)
    selected = {
        *_match_files(directory, public_strings, public_text),
        *(
            path
            for path in _match_files(directory, public_strings | solution_strings, "")
            if path.suffix != ".py"  # a module that only a solution imports is a solution
        ),
    }
    return sorted(path.relative_to(directory) for path in selected)


def _match_files(directory: Path, strings: set[str], text: str, depth: int = 0) -> Iterator[Path]:
    """Yield the files of which every path component is in `strings` or `text`."""
    for path in directory.iterdir():
        if path.name.startswith((".", "__pycache__")) or path.suffix == ".ipynb":
            continue
        # In prose, a bare word such as "data" does not name a file or a directory.
        name = f"{path.name}/" if path.is_dir() else path.name
        end = "" if path.is_dir() else r"(?![\w-]|\.\w)"
        is_in_text = (path.is_dir() or path.suffix) and re.search(
            rf"(?<![\w.-]){re.escape(name)}{end}", text
        )
        # A pattern such as "*.csv" alone would match every table beside the master.
        patterns = [
            string
            for string in strings
            if not string.startswith("*") or (string.strip("*") and (depth or path.stem in strings))
        ]
        is_module = path.suffix == ".py" and path.name in strings
        is_in_code = any(path.name == p or fnmatchcase(path.name, p) for p in patterns)
        if path.is_dir() and (is_in_text or is_in_code):
            yield from _match_files(path, strings, text, depth + 1)
        elif path.is_file() and (is_in_text or is_module or (is_in_code and path.suffix != ".py")):
            yield path


def _extract_strings(cells: list[NotebookNode]) -> set[str]:
    """Return the path components in the code's strings, with "*" for an f-string's fields."""
    strings: set[str] = set()
    for cell in cells:
        if cell.cell_type == "code":
            source = re.sub(r"\A%%.*", "", cell.source)  # the body of a cell magic is code too
            with suppress(SyntaxError):
                tree = ast.parse(TransformerManager().transform_cell(source))
                strings.update(_walk_strings(tree))
    return {component for string in strings for component in re.split(r"[/\\]", string)}


def _walk_strings(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Constant(str(value)):
            yield value
        case ast.JoinedStr(parts):
            yield "".join(str(p.value) if isinstance(p, ast.Constant) else "*" for p in parts)
        case ast.Import(names):
            yield from (f"{alias.name.replace('.', '/')}.py" for alias in names)
        case ast.ImportFrom(str(module)):
            yield f"{module.replace('.', '/')}.py"
        case ast.Call() if _is_writing_call(node):
            return
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _walk_strings(child)


def _is_writing_call(call: ast.Call) -> bool:
    function = ast.unparse(call.func).rpartition(".")[2]
    if function == "open":
        values = [*call.args, *(keyword.value for keyword in call.keywords)]
        return any(WRITING_MODE.fullmatch(ast.unparse(value).strip("'")) for value in values)
    return bool(WRITING_FUNCTION.fullmatch(function))
