"""The columns of the course's tables, with their units and valid ranges."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Column:
    """A numeric column. Its range is narrow enough to reject a value in another unit."""

    name: str
    unit: str
    low: float
    high: float
    is_integer: bool = False
    alias: str | None = None  # a regular expression for the publisher's heading, in snake_case
    missing_code: float | None = None


@dataclass(frozen=True)
class Schema:
    """A table. Its first column is the time, and its second is the series."""

    columns: list[Column]
    start: float  # the first time; a date counts as a fractional year
    step: float | None  # the interval between rows, or None if times are irregular and may repeat
    min_row_count: int
    has_dates: bool = False
    is_header_optional: bool = False
    row_filter: dict[str, str] = field(default_factory=dict)  # applies if the column is present


DATE = Column("observation_date", "years", 1700, 2200, alias="date")
YEAR = Column("year", "years", 1700, 2200, is_integer=True)

TABLES = {
    "us_gdp": Schema(
        [DATE, Column("GDP", "billions of dollars", 100, 99_999, alias=r"gdp_\d{8}")],
        start=1947,
        step=0.25,
        min_row_count=280,
        has_dates=True,
    ),
    "corn_yield": Schema(
        [YEAR, Column("yield_bushels_per_acre", "bushels per acre", 15, 400, alias="value")],
        start=1866,
        step=1,
        min_row_count=140,
        row_filter={"period": "YEAR"},  # USDA Quick Stats also lists monthly forecasts
    ),
    "weight_loss": Schema(
        [Column("Days", "days", 0, 999, is_integer=True), Column("Weight", "kg", 30, 300)],
        start=0,
        step=None,
        min_row_count=45,
    ),
    "ca_population": Schema(
        [DATE, Column("CAPOP", "thousands of persons", 1_000, 99_999, alias=r"capop_\d{8}")],
        start=1900,
        step=1,
        min_row_count=110,
        has_dates=True,
    ),
    "sunspots": Schema(
        [
            Column("year", "years", 1700, 2200),
            Column("sunspots", "sunspot number", 0, 500, missing_code=-1),
            Column("sd", "sunspot number", 0, 500, missing_code=-1),
            Column("observations", "observations", 0, 999_999, is_integer=True, missing_code=-1),
            Column("definitive", "flag", 0, 1, is_integer=True),
        ],
        start=1700.5,
        step=1,
        min_row_count=290,
        is_header_optional=True,
    ),
    "global_temperature": Schema(
        [YEAR, Column("anomaly_celsius", "degrees Celsius", -2, 5)],
        start=1880,
        step=1,
        min_row_count=130,
    ),
    "us_census_population": Schema(
        [YEAR, Column("population", "persons", 1_000_000, 999_999_999, is_integer=True)],
        start=1790,
        step=10,
        min_row_count=21,
    ),
    "coal_disasters": Schema(
        [YEAR, Column("disasters", "disasters", 0, 50, is_integer=True)],
        start=1851,
        step=1,
        min_row_count=100,
    ),
}
