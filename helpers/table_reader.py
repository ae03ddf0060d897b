"""Read text fields from a delimited file, and parse them as numbers and dates."""

import csv
import io
import math
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

lazy import charset_normalizer
lazy import dateutil.parser

DELIMITERS = ",;\t| "
MISSING_VALUES = {"", ".", "NA", "N/A", "#N/A", "NAN", "NULL"}


class Row(NamedTuple):
    """The stripped fields of a record, and the number of its first line."""

    line_number: int
    fields: list[str]


def read_text(path: Path) -> str:
    """Return the contents of a file in UTF-8, UTF-16, UTF-32 or a single-byte encoding."""
    encodings = ["ascii", "utf_8", "utf_16", "utf_32", "utf_16_le", "cp1252", "mac_roman"]
    match = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=1).best()
    if match is None or "\0" in str(match):
        raise ValueError("line 1: not a text file. Save the table as CSV")
    return str(match)


def iterate_rows(text: str, delimiter: str) -> Iterator[Row]:
    """Yield the nonempty records of `text`."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    line_number = 1
    try:
        for fields in reader:
            stripped = [field.strip() for field in fields]
            if any(re.search(r'\n"?\d[^\n]*' + re.escape(delimiter), field) for field in fields):
                raise csv.Error("a quote is not closed")
            if any(stripped):
                yield Row(line_number, stripped)
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line_number}: invalid CSV ({error})") from None


def parse_number(field: str, decimal_mark: str) -> float:
    """Parse a number that may have thousands separators. A missing value gives NaN."""
    if field.upper() in MISSING_VALUES:
        return math.nan
    separator = r"[,\s'’]" if decimal_mark == "." else r"[.\s'’]"
    integer = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}})+)"
    fraction = rf"(?:{re.escape(decimal_mark)}[0-9]*)?"
    text = field.replace("\N{MINUS SIGN}", "-")
    if not re.fullmatch(rf"[-+]?(?=[.,]?[0-9]){integer}{fraction}(?:[eE][-+]?[0-9]+)?", text):
        raise ValueError(f"is not a number such as 1234{decimal_mark}5")
    return float(re.sub(separator, "", text).replace(decimal_mark, "."))


def parse_month_start(field: str, first_year: int) -> datetime:
    """Parse the first day of a month, which determines the order of day and month.

    A two-digit year must match exactly one year from `first_year` to the present.
    """
    orders = [False] if re.match(r"[0-9]{4}", field) else [False, True]
    default = datetime(1, 1, 1)
    try:
        dates = {
            dateutil.parser.parse(field, default=default, dayfirst=dayfirst, ignoretz=True)
            for dayfirst in orders
        }
    except ValueError, OverflowError:
        raise ValueError("is not a date such as 1947-04-01") from None
    dates = {datetime(date.year, date.month, 1) for date in dates if date.day == 1 < date.year}
    if len(dates) != 1:
        raise ValueError("is not the first day of a month")
    date = dates.pop()
    if str(date.year) in field:
        return date
    years = range(first_year + (date.year - first_year) % 100, datetime.now().year + 1, 100)
    if len(years) != 1:
        raise ValueError("has an ambiguous century: write the year with four digits")
    return date.replace(year=years[0])
