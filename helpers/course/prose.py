"""Find the numbers in a notebook's text that its outputs do not support.

docs/instructors.md gives the convention for authors, under "Numbers in the text".
"""

import ast
import re
from collections.abc import Iterator
from decimal import Decimal

from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

from helpers.solutions import expand_outputs

STALE_KEY = "stale_numbers"  # in cell metadata

NUMBER = re.compile(r"(?<![\w.])(?=\.?\d)\d*(?:,\d{3}\b)*(?:\.\d+)?(?:e[-+]?\d+)?%?")
COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
SENTENCE_BREAK = re.compile(r"(?<=[.?!])(?<!^\d\.)(?<!# \d\.)(?<!# \d\d\.)\s+|\n\n", re.MULTILINE)
FORMULA = re.compile(r"\$\$.*?\$\$|\$.*?\$|`+.*?`+", re.DOTALL)
NOTATION = re.compile(r"[_^](?:\d|\{[^{}]*\})|(?<![\w.])[012](?![.,]?\d|e[-+]?\d|%)")
LABEL = re.compile(
    r"\b(?:lecture|exercise|homework|problem)s? \d\d?(?:(?:,|,? and|,? or| to) \d\d?)*\b(?![.,]\d)"
    r"|^[#\s]*\d+\.\s|AR\(\d\)|https?://\S+|\]\([^)\s]*\)",
    re.IGNORECASE | re.MULTILINE,
)
TIMESTAMP = re.compile(r"^(?:Date|Time):.{32}", re.MULTILINE)  # in a statsmodels summary


def find_stale_sentences(name: str, notebook: NotebookNode) -> list[str]:
    """Compare each number in the text with the stored outputs.

    Parameters
    ----------
    name : str
        The notebook's file name, for the reports.
    notebook : NotebookNode
        A notebook with outputs.

    Returns
    -------
    list of str
        A report for each cell with unsupported numbers, and for each invalid comment.
    """
    all_lines = [line for cell in notebook.cells for line in get_stdout(cell).splitlines()]
    reports = []
    nearest_stdout = ""
    for location, cell, text in _iterate_cells(name, notebook):
        nearest_stdout = get_stdout(cell) or nearest_stdout
        problems = _check_text(text, nearest_stdout.splitlines(), all_lines)
        reports += [f"{location}:{problem}" for problem in problems]
    return reports


def mark_stale_numbers(notebook: NotebookNode, old_stdout: str) -> None:
    """Record, in each cell's metadata, the quoted numbers that are no longer printed.

    This serves homework, whose text is mostly settings and does not declare them. A mark is
    removed when the number leaves the text, is printed again or is declared as given.

    Parameters
    ----------
    notebook : NotebookNode
        A notebook with new outputs. Modified in place.
    old_stdout : str
        What it printed before.
    """
    old_values = NUMBER.findall(old_stdout)
    new_values = NUMBER.findall("\n".join(get_stdout(cell) for cell in notebook.cells))
    for cell in notebook.cells:
        text = _get_prose(cell)
        marked = cell.metadata.pop(STALE_KEY, [])
        quoted = {number for number, _ in _extract_numbers(text)} - _get_given_numbers(text)
        stale = [
            number
            for number in sorted(quoted)
            if (number in marked or _is_printed(number, old_values, min_digits=2))
            and not _is_printed(number, new_values, min_digits=2)
        ]
        if stale:
            cell.metadata[STALE_KEY] = stale


def find_marked_sentences(name: str, notebook: NotebookNode) -> list[str]:
    """Report the numbers that `mark_stale_numbers` recorded, and the checks that now fail.

    Parameters
    ----------
    name : str
        The notebook's file name, for the reports.
    notebook : NotebookNode
        A notebook with outputs.

    Returns
    -------
    list of str
        A report for each marked cell.
    """
    reports = []
    nearest_stdout = ""
    for location, cell, text in _iterate_cells(name, notebook):
        nearest_stdout = get_stdout(cell) or nearest_stdout
        marked = cell.metadata.get(STALE_KEY, [])
        stale = [quotation for quotation in _extract_numbers(text) if quotation[0] in marked]
        if stale:
            reports.append(f"{location}:{_format_revisions(stale, nearest_stdout.splitlines())}")
        failed = [(answer, "its call to check") for answer in _find_failed_checks(cell)]
        if failed:
            reports.append(f"{location}:{_format_revisions(failed, nearest_stdout.splitlines())}")
    return reports


def get_stdout(cell: NotebookNode) -> str:
    """Return what a cell printed, including collapsed output and excluding timestamps."""
    outputs = expand_outputs(cell.get("outputs", []))
    text = "".join(output.text for output in outputs if output.get("name") == "stdout")
    return TIMESTAMP.sub("", text)


def _iterate_cells(name: str, notebook: NotebookNode) -> Iterator[tuple[str, NotebookNode, str]]:
    """Yield each cell's location, the cell and its prose."""
    heading = ""
    for cell_number, cell in enumerate(notebook.cells, 1):
        text = _get_prose(cell)
        heading = [heading, *re.findall(r"^#+ (.*)", text, re.MULTILINE)][-1]
        yield f'{name}, cell {cell_number} (id {cell.get("id")}, under "{heading}")', cell, text


def _find_failed_checks(cell: NotebookNode) -> list[str]:
    """Return the names of the answers that a master's own solution gets wrong."""
    outputs = cell.get("outputs", [])
    text = "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)
    return re.findall(r"^(\w+): not right", text, re.MULTILINE)


def _check_text(text: str, nearest_lines: list[str], all_lines: list[str]) -> Iterator[str]:
    source_lines = list(nearest_lines)
    phrases = [
        part.strip() for comment in _find_comments("from", text) for part in comment.split(";")
    ]
    for phrase in phrases:
        matches = [line for line in all_lines if phrase in line]
        if len(matches) == 1:
            source_lines += matches
        else:
            yield f' "from: {phrase}" matches {len(matches)} printed lines, expected 1'
    quotations = list(_extract_numbers(text))
    given = _get_given_numbers(text)
    for number in sorted(given - {number for number, _ in quotations}):
        yield f" {number} is declared as given, but the text does not use it"
    printed = NUMBER.findall("\n".join(source_lines))
    stale = [
        (number, sentence)
        for number, sentence in quotations
        if number not in given and not _is_printed(number, printed, min_digits=3)
    ]
    if stale:
        yield _format_revisions(stale, source_lines)


def _format_revisions(quotations: list[tuple[str, str]], printed_lines: list[str]) -> str:
    numbers: dict[str, list[str]] = {}
    for number, sentence in quotations:
        numbers.setdefault(sentence, []).append(number)
    revisions = [f"  revise {', '.join(numbers[sentence])} in: {sentence}" for sentence in numbers]
    outputs = [f"    {line}" for line in printed_lines]
    return "\n".join(["", *revisions, "  the notebook prints:", *outputs])


def _get_prose(cell: NotebookNode) -> str:
    """Return a Markdown cell's text, or the literal parts of a code cell's figure description."""
    if cell.cell_type == "markdown":
        return cell.source
    if cell.cell_type != "code" or "show(" not in cell.source:
        return ""
    try:
        tree = ast.parse(TransformerManager().transform_cell(cell.source))
    except SyntaxError:  # a cell that nbval skips, or that is expected to raise
        return ""
    literals = []
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func) in ("plots.show", "show"):
            keywords = [keyword.value for keyword in call.keywords if keyword.arg == "description"]
            for argument in call.args[1:] + keywords:
                parts = argument.values if isinstance(argument, ast.JoinedStr) else [argument]
                literals += [str(part.value) for part in parts if isinstance(part, ast.Constant)]
    return "...".join(literals)


def _extract_numbers(text: str) -> Iterator[tuple[str, str]]:
    """Yield each number that requires a source, with its sentence."""
    for sentence in SENTENCE_BREAK.split(COMMENT.sub("", text)):
        stripped = FORMULA.sub(lambda match: NOTATION.sub(" ", match[0]), LABEL.sub(" ", sentence))
        stripped = re.sub(r"\\[a-zA-Z]+", " ", stripped.replace(r"\%", "%"))
        for number in NUMBER.findall(stripped):
            yield number, " ".join(sentence.split())


def _is_printed(quoted: str, printed_values: list[str], min_digits: int) -> bool:
    return any(_matches_output(quoted, printed, min_digits) for printed in printed_values)


def _matches_output(quoted: str, printed: str, min_digits: int) -> bool:
    """Return whether `quoted` is `printed`, or `printed` rounded to at least `min_digits`."""
    if quoted.endswith("%") != printed.endswith("%"):
        return False
    quoted_value = Decimal(quoted.rstrip("%").replace(",", ""))
    printed_value = Decimal(printed.rstrip("%").replace(",", ""))
    _, digits, exponent = quoted_value.as_tuple()
    if int(exponent) > int(printed_value.as_tuple().exponent) and len(digits) >= min_digits:
        return abs(quoted_value - printed_value) <= Decimal(5).scaleb(int(exponent) - 1)
    return quoted_value.as_tuple() == printed_value.as_tuple()


def _find_comments(keyword: str, text: str) -> list[str]:
    return re.findall(rf"<!--\s*{keyword}:(.*?)-->", text, re.DOTALL)


def _get_given_numbers(text: str) -> set[str]:
    return set(" ".join(_find_comments("given", text)).split())
