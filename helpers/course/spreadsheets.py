"""Read and write CSV files that people open, edit and save in a spreadsheet."""

import csv
import io
import re
from pathlib import Path

from charset_normalizer import from_bytes

type Row = dict[str, str]

MONTH = (
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|[teo]*m?ber)?"
)
NON_TEXT = re.compile(
    rf"""[=+\-@'\s].*                                      # a formula
    | true | false | \#[a-z/0]+[!?]?                       # a boolean, or an error
    | (?=.*\d) ([\W\d] | {MONTH} | [ap]m | (?<=\d)[et])+   # a number, a date or a time""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def escape_text(value: str) -> str:
    """Prefix an apostrophe to anything that a spreadsheet would evaluate or convert.

    Parameters
    ----------
    value : str

    Returns
    -------
    str
    """
    value = re.sub(r"([;\t])(?=[=+\-@])", r"\1'", value)  # some spreadsheets split cells there too
    return f"'{value}" if NON_TEXT.fullmatch(value) else value


def unescape_text(value: str) -> str:
    """Invert `escape_text`.

    Parameters
    ----------
    value : str

    Returns
    -------
    str
    """
    return re.sub(r"([;\t])'(?=[=+\-@])", r"\1", value.removeprefix("'"))


def parse_number(value: str) -> float | None:
    """Parse a number with a decimal point or a decimal comma.

    Parameters
    ----------
    value : str

    Returns
    -------
    float or None
        None if `value` is not a number.
    """
    value = value.strip().replace(",", ".")
    return float(value) if re.fullmatch(r"-?\d*\.?\d+([eE][+-]?\d{1,2})?", value) else None


def read_rows(path: Path, required_columns: list[str]) -> list[Row]:
    """Read a table, keeping every non-empty field as it is stored.

    Parameters
    ----------
    path : Path
        A CSV file, delimited by commas, semicolons or tabs.
    required_columns : list of str
        Columns that the first line must have, in any case. They identify the delimiter.

    Returns
    -------
    list of dict
        A column with no name, or a repeated one, is named after its position.
    """
    match = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    text = str(match.best() or "").removeprefix("\ufeff")
    for delimiter in ",;\t":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        try:
            records = [record for record in reader if any(map(str.strip, record))]
        except csv.Error as error:
            raise ValueError(f"{path}, line {reader.line_num}: {error}") from error
        header = [name.strip() for name in records[0]] if records else []
        if set(required_columns) <= {name.lower() for name in header}:
            return _label_fields(header, records[1:])
    raise ValueError(f"the first line of {path} lacks the columns {', '.join(required_columns)}")


def format_csv(columns: list[str], rows: list[Row]) -> bytes:
    """Encode a table as UTF-8.

    Parameters
    ----------
    columns : list of str
    rows : list of dict
        Values are written as they are: apply `escape_text` first.

    Returns
    -------
    bytes
    """
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, columns)
    writer.writeheader()
    writer.writerows(rows)
    text = buffer.getvalue()
    # Excel needs a byte-order mark to read non-ASCII text. Some other readers fail on one.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="backslashreplace")


def _label_fields(header: list[str], records: list[list[str]]) -> list[Row]:
    rows = []
    for record in records:
        row = dict.fromkeys(filter(None, header), "")
        for index, value in enumerate(record):
            name = header[index] if index < len(header) else ""
            if name and header.index(name) == index:
                row[name] = value
            elif value:
                row[f"{name or 'column'} {index + 1}"] = value
        rows.append(row)
    return rows
