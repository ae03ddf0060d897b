import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from helpers import datasets, load
from tests.published import CURRENT_TABLES, PUBLISHED_TABLES

TEXTS = {name: (PUBLISHED_TABLES / f"{name}.csv").read_text() for name in datasets.TABLES}
TABLES = {name: load(name) for name in datasets.TABLES}
WITH_HEADER = [name for name in TABLES if name != "sunspots"]
WITH_DATES = ["us_gdp", "ca_population"]
CALIFORNIA = TEXTS["ca_population"]
CALIFORNIA_WITH_NOTES = CALIFORNIA.replace("\n", ",\n").replace("CAPOP,", "CAPOP,note")


@pytest.fixture
def load_contents(tmp_path, monkeypatch):
    """Load a table whose file has been replaced."""
    monkeypatch.setattr(datasets, "TABLE_DIRECTORY", tmp_path)

    def write_and_load(name, contents):
        data = contents.encode() if isinstance(contents, str) else contents
        (tmp_path / f"{name}.csv").write_bytes(data)
        return load(name)

    return write_and_load


@pytest.fixture
def assert_same_table(load_contents):
    return lambda name, contents: pd.testing.assert_frame_equal(
        load_contents(name, contents), TABLES[name], check_exact=True
    )


@pytest.mark.parametrize("name", TABLES)
def test_published_table_matches_read_csv(name):
    silso = {"sep": ";", "na_values": [-1], "names": list(TABLES["sunspots"])}
    options = silso if name == "sunspots" else {"parse_dates": [0] if name in WITH_DATES else None}
    expected = pd.read_csv(PUBLISHED_TABLES / f"{name}.csv", **options)
    pd.testing.assert_frame_equal(TABLES[name], expected, rtol=1e-15)


@pytest.mark.parametrize("name", TABLES)
def test_current_table_loads(load_contents, name):
    table = load_contents(name, (CURRENT_TABLES / f"{name}.csv").read_bytes())
    assert list(table) == list(TABLES[name])


@pytest.mark.slow
def test_load_imports_pandas_lazily_and_works_from_any_directory(tmp_path):
    code = "import sys, helpers; print('pandas' in sys.modules, helpers.load('us_gdp').shape[1])"
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert output == "False 2\n"


@pytest.mark.parametrize("name", ["gdp", "../datasets/us_gdp", None, ["us_gdp"]])
def test_unknown_name_lists_valid_names(name):
    with pytest.raises(ValueError, match="us_gdp, corn_yield, weight_loss, ca_population, sunsp"):
        load(name)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"index": False, "sep": "\t"},
        {"sep": ";", "decimal": ","},
        {"decimal": ",", "quoting": 1},
    ],
    ids=["index", "tabs", "decimal commas", "quoted decimal commas"],
)
def test_table_saved_by_pandas_round_trips(assert_same_table, name, options):
    assert_same_table(name, TABLES[name].to_csv(**options))


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    "template",
    ["A title, with a comma\n\n{}", "sep=,\n{}", "{}\nSource: Bureau, 2025\n", "{}Provisional\n"],
)
def test_title_and_footer_are_ignored(assert_same_table, name, template):
    assert_same_table(name, template.format(TEXTS[name]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("name", WITH_HEADER)
def test_encoding_and_unused_column_are_ignored(assert_same_table, name, encoding):
    text = TABLES[name].assign(note="révisé – €").to_csv(index=False, lineterminator="\r\n")
    assert_same_table(name, text.encode(encoding))


@pytest.mark.parametrize("name", TABLES)
def test_reversed_rows_and_columns_give_same_table(assert_same_table, name):
    assert_same_table(name, TABLES[name].iloc[::-1, ::-1].to_csv(index=False))


@pytest.mark.parametrize("name", WITH_DATES)
@pytest.mark.parametrize(
    "template",
    ["{0.month}/1/{0.year}", "{:%d.%m.%Y}", "{:%d/%m/%Y}", "{:%b %Y}", "{:%Y-%m-%dT00:00:00Z}"],
)
def test_date_formats(assert_same_table, name, template):
    dates = TABLES[name]["observation_date"].map(template.format)
    assert_same_table(name, TABLES[name].assign(observation_date=dates).to_csv(index=False))


def test_two_digit_years_load_only_if_unambiguous(assert_same_table, load_contents):
    assert_same_table("us_gdp", TABLES["us_gdp"].to_csv(date_format="%m/%d/%y"))
    with pytest.raises(ValueError, match="line 2, .* ambiguous century"):
        load_contents("ca_population", TABLES["ca_population"].to_csv(date_format="%m/%d/%y"))


@pytest.mark.parametrize("separator", [",", ".", " "])
def test_thousands_separators(assert_same_table, separator):
    table = TABLES["us_census_population"]
    population = table["population"].map("{:,}".format).str.replace(",", separator)
    assert_same_table("us_census_population", table.assign(population=population).to_csv())


@pytest.mark.parametrize("header", ["DATE,GDP", "Observation Date,GDP_20250130"])
@pytest.mark.parametrize("missing", [".", "", "n/a"])
def test_fred_download_with_padding_rows(assert_same_table, header, missing):
    body = TEXTS["us_gdp"].partition("\n")[2]
    assert_same_table("us_gdp", f"{header}\n1946-10-01,{missing}\n{body}2024-10-01,{missing}\n")


def test_missing_value_inside_series_is_nan(load_contents):
    table = load_contents("ca_population", CALIFORNIA.replace("1550.000", "."))
    np.testing.assert_array_equal(table["CAPOP"][:3], [1490, np.nan, 1623])


def test_quick_stats_export_omits_forecasts(assert_same_table):
    lines = ['"Program","Year","Period","Data Item","Value","CV (%)"']
    for year, value in TABLES["corn_yield"][::-1].itertuples(index=False):
        lines.append(f'"SURVEY","{year}","YEAR - AUG FORECAST","CORN, GRAIN - YIELD","99",""')
        lines.append(f'"SURVEY","{year}","YEAR","CORN, GRAIN - YIELD","{value:g}",""')
    assert_same_table("corn_yield", "\n".join(lines))


def test_silso_padded_csv_and_txt(assert_same_table, load_contents):
    assert_same_table("sunspots", TEXTS["sunspots"].replace(";", ";   "))
    text = re.sub(r";1$", "  ", TEXTS["sunspots"], flags=re.MULTILINE).replace(";", "   ")
    assert_same_table("sunspots", text)
    table = load_contents("sunspots", text + "2025.5  123.2  17.0 11000 *\n")
    assert table.iloc[-1].tolist() == [2025.5, 123.2, 17, 11000, 0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2025-01-01,39355309", "'39355309' is outside .* thousands of persons"),
        ("2025-01-01,39.4", "'39.4' is outside"),
        ("2025-01-01,-999", "'-999' is outside"),
        ("2025-01-01,inf", "'inf' is not a number"),
        ("2025-01-01,39,355.309", "expected the fields .*'355.309'"),
        ("2025-01-01;39355.309", "expected the fields"),
        ("2024-07-01,39400", "a second row for the year of line 126"),
        ("2024-01-01,39400", "a second row for the year of line 126"),
        ("2026-01-01,39400", "one row per year, but this row is 2 years after"),
        ("2025-01-15,39400", "not the first day of a month"),
        ("Jnu 2025,39400", "is not a date"),
        (",39400", "is not a date"),
    ],
)
def test_invalid_appended_row_is_named(load_contents, row, message):
    with pytest.raises(ValueError, match=rf"ca_population\.csv, line 127\b.*{message}"):
        load_contents("ca_population", CALIFORNIA + row)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("us_gdp", "", "line 1: .* an empty file"),
        ("us_gdp", "DATE,GDP\n", "column GDP: there are no values"),
        ("us_gdp", "<!DOCTYPE html>\n<html>", "line 1: expected the columns .*DOCTYPE"),
        ("us_gdp", b"PK\3\4\0\0\x81\xff\0", "line 1: not a text file"),
        ("us_gdp", "DATE,GDPC1\n1947-01-01,1\n", "line 1: .*date, GDP, but found 'DATE,GDPC1'"),
        ("us_gdp", "DATE,GDP_20240130,GDP_20250130\n", "line 1: a column repeats"),
        ("ca_population", CALIFORNIA_WITH_NOTES + "2025-01-01,39,355.309", "line 127: 39,355.309"),
        ("corn_yield", "year,value,note\n1866,24.3,\n1867,24,7\n1868,26.2,", "line 3: 24,7 is"),
        ("ca_population", CALIFORNIA_WITH_NOTES.replace("1550.000,", '1550,"a'), "line 3: .*quote"),
        ("ca_population", "\n".join(CALIFORNIA.split()[:11]), "line 11: only 10 rows"),
        ("ca_population", CALIFORNIA.replace("1900-01-01,1490.000\n", ""), "line 2: .* at 1901"),
        ("weight_loss", "Days,Weight\n0.5,184\n", "line 2, column Days: '0.5' is not an integer"),
        ("sunspots", "1749;01;1749.042;96.7;-1.0;-1;1\n", "line 1: expected the fields"),
        ("sunspots", "l700.5;8.3;-1;-1;1\n1701.5;18.3;-1;-1;1\n", "line 1, column year: 'l700.5'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_table_error_names_file_and_cause(load_contents, name, contents, message):
    with pytest.raises(ValueError, match=rf"{name}\.csv, {message}"):
        load_contents(name, contents)
