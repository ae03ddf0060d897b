"""Load the course's tables, and validate them against their schemas."""

import math
import re
from collections.abc import Iterator
from itertools import dropwhile, islice, pairwise
from pathlib import Path

lazy import pandas as pd

from helpers.table_reader import (
    DELIMITERS,
    Row,
    iterate_rows,
    parse_month_start,
    parse_number,
    read_text,
)
from helpers.table_schemas import TABLES, Column, Schema

# A wheel contains the tables inside the package. A checkout has them beside it.
PACKAGE = Path(__file__).resolve().parent
TABLE_DIRECTORY = (
    PACKAGE / "tables" if (PACKAGE / "tables").is_dir() else PACKAGE.parent / "datasets"
)
MAX_PREAMBLE_ROWS = 100


def load(name: str) -> pd.DataFrame:
    """Load one of the course's tables.

    Parameters
    ----------
    name : str
        "us_gdp", "corn_yield", "weight_loss", "ca_population", "sunspots", "global_temperature",
        "us_census_population" or "coal_disasters". datasets/README.md gives their sources, units
        and terms.

    Returns
    -------
    DataFrame
        The table, oldest row first, with dates parsed and missing values as NaN.

    Examples
    --------
    >>> load("corn_yield").head(2)
       year  yield_bushels_per_acre
    0  1866                    24.3
    1  1867                    24.7
    """
    if not isinstance(name, str) or name not in TABLES:
        raise ValueError(f"there is no table named {name!r}: choose from {', '.join(TABLES)}")
    path = TABLE_DIRECTORY / f"{name}.csv"
    try:
        return _parse_table(read_text(path), TABLES[name])
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None


def _parse_table(text: str, schema: Schema) -> pd.DataFrame:
    header, body = _split_header(text, schema)
    rows = list(_select_columns(header, body, schema))
    table = pd.DataFrame(
        {
            column.name: _parse_column(rows, index, schema)
            for index, column in enumerate(schema.columns)
        },
        index=[row.line_number for row in rows],
    )
    time, series = table.columns[:2]
    if table[series].isna().all():
        raise ValueError(f"column {series}: there are no values")
    if table[time].is_monotonic_decreasing:  # restores the order of rows with equal times
        table = table[::-1]
    table = table.sort_values(time, kind="stable")
    # FRED pads a series with missing values.
    table = table.loc[: table[series].last_valid_index()]
    table = table[table[series].notna() | (table[time] >= schema.start)]
    _validate_times(table[time], schema)
    for column in schema.columns:
        if column.is_integer and column.missing_code is None and table[column.name].notna().all():
            table[column.name] = table[column.name].astype("int64")
    if schema.has_dates:
        months = (12 * table[time]).round().astype(int)
        table[time] = pd.to_datetime({"year": months // 12, "month": months % 12 + 1, "day": 1})
    return table.reset_index(drop=True)


def _split_header(text: str, schema: Schema) -> tuple[list[str], list[Row]]:
    """Return the headings and the rows below them, using the delimiter that yields our columns."""
    names = [column.name for column in schema.columns]
    for delimiter in DELIMITERS:
        rows = iterate_rows(text, delimiter)
        for row in islice(rows, MAX_PREAMBLE_ROWS):
            header = [_normalize_heading(field, schema) for field in row.fields]
            if all(name in header for name in names):
                if any(header.count(name) > 1 for name in names):
                    raise ValueError(f"line {row.line_number}: a column repeats in {row.fields}")
                return header, list(rows)
            if schema.is_header_optional and _is_silso_row(row):
                body = [row, *rows]
                return names, list(map(_convert_silso_flag, body)) if delimiter == " " else body
    found = repr(text.strip().splitlines()[0][:80]) if text.strip() else "an empty file"
    raise ValueError(f"line 1: expected the columns {', '.join(names)}, but found {found}")


def _normalize_heading(field: str, schema: Schema) -> str:
    heading = re.sub(r"[\W_]+", "_", field.lower()).strip("_")
    for column in schema.columns:
        if heading == column.name.lower() or re.fullmatch(column.alias or column.name, heading):
            return column.name
    return heading


def _is_silso_row(row: Row) -> bool:
    return len(row.fields) >= 4 and _is_numeric(row, 1) and _is_numeric(row, 3)


def _convert_silso_flag(row: Row) -> Row:
    """Convert the last column of SILSO's .txt format, which is "*" or blank, to 0 or 1."""
    flag = "".join(row.fields[4:])
    return Row(row.line_number, [*row.fields[:4], {"": "1", "*": "0"}.get(flag, flag)])


def _select_columns(header: list[str], body: list[Row], schema: Schema) -> Iterator[Row]:
    """Yield the fields of the schema's columns, without the notes above and below the data."""
    indices = [header.index(column.name) for column in schema.columns]
    for _ in range(2):
        body = list(dropwhile(lambda row: _is_note(row, indices), body))[::-1]
    # A comma inside an unquoted number moves its remaining digits to the next field.
    following = [index + 1 for index in indices if index + 1 not in indices]
    text_indices = [
        index for index in following if 2 * sum(_is_numeric(row, index) for row in body) < len(body)
    ]
    for row in body:
        line_number, fields = row
        if any(fields[len(header) :]) or len(fields) <= max(indices):
            raise ValueError(
                f"line {line_number}: expected the fields {header}, but found {fields}"
            )
        for index in text_indices:
            if _is_numeric(row, index) and fields[index - 1].lstrip("-").isdigit():
                number = ",".join(fields[index - 1 : index + 1])
                raise ValueError(f"line {line_number}: {number} is split across two fields")
        record = dict(zip(header, fields, strict=False))
        if all(record.get(key, value).upper() == value for key, value in schema.row_filter.items()):
            yield Row(line_number, [fields[index] for index in indices])


def _is_numeric(row: Row, index: int) -> bool:
    return index < len(row.fields) and bool(
        re.fullmatch(r"[-−]?[\d.,\s]*\d([eE].\d+)?", row.fields[index])
    )


def _is_note(row: Row, indices: list[int]) -> bool:
    """Return whether a row is text such as a source or a total, and not a mistyped record."""
    time = "".join(row.fields[indices[0] : indices[0] + 1])
    if time[:1].isdigit() or row.fields[0][:1].isdigit():
        return False
    is_label = re.search(r"(?i)\b(?:total|sum|mean|average)\b|^#|:\s", time)
    return bool(is_label) or not _is_numeric(row, indices[1])


def _parse_column(rows: list[Row], index: int, schema: Schema) -> list[float]:
    """Parse a column with the decimal mark under which all its values are valid."""
    column = schema.columns[index]
    failures = []
    for decimal_mark in ".,":
        values = []
        errors = []
        for line_number, fields in rows:
            field = fields[index]
            try:
                if index == 0 and schema.has_dates:
                    date = parse_month_start(field, int(schema.start) - 1)
                    value = date.year + (date.month - 1) / 12
                else:
                    value = parse_number(field, decimal_mark)
                if index == 0 and math.isnan(value):
                    raise ValueError("is a missing time")
                values.append(_validate_value(value, column))
            except ValueError as error:
                errors.append(f"line {line_number}, column {column.name}: {field!r} {error}")
        if not errors:
            return values
        failures.append(errors)
    raise ValueError(min(failures, key=len)[0])


def _validate_value(value: float, column: Column) -> float:
    if math.isnan(value) or value == column.missing_code:
        return math.nan
    if not column.low <= value <= column.high:
        raise ValueError(
            f"is outside the range {column.low:,} to {column.high:,}. The unit is {column.unit}"
        )
    if column.is_integer and not value.is_integer():
        raise ValueError("is not an integer")
    return value


def _validate_times(times: pd.Series, schema: Schema) -> None:
    """Check sorted times, which are indexed by line number."""
    step = schema.step
    period = {0.25: "quarter", 10: "decade"}.get(step or 1, "year")
    for (previous_line, previous), (line, time) in pairwise(times.items() if step else []):
        if time // step == previous // step:
            raise ValueError(f"line {line}: a second row for the {period} of line {previous_line}")
        if time - previous != step:
            raise ValueError(
                f"line {line}: expected one row per {period}, but this row is "
                f"{time - previous:g} years after the previous one, on line {previous_line}"
            )
    if len(times) < schema.min_row_count:
        raise ValueError(
            f"line {times.index.max()}: only {len(times)} rows, but the lectures require at least "
            f"{schema.min_row_count}. Supply the whole series"
        )
    if times.iloc[0] != schema.start:
        raise ValueError(
            f"line {times.index[0]}: the series starts at {times.iloc[0]:g}, but the lectures "
            f"count from {schema.start:g}"
        )
