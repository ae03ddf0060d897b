"""Each form of input gives the clean input's result, or an error that names the cause."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from helpers import change_of_slope, exponential, fit, logpost, rss, sample_posterior, sinusoid
from tests.series import NOISE

pytestmark = pytest.mark.filterwarnings("error")


def make_zigzag(n):
    return 0.1 * np.resize([1, -1, -1, 1], n)


T = np.arange(12.0)
H = change_of_slope, T, 1 + 2 * np.maximum(T - 6.5, 0) + make_zigzag(12)
E = exponential, np.arange(0.0, 100, 10), 5 + 3 * np.exp(-0.05 * np.arange(0, 100, 10))
S = sinusoid, np.arange(40.0), np.sin(2 * np.pi * 0.2 * np.arange(40))
NOISY = [H, (*E[:2], E[2] + make_zigzag(10)), (*S[:2], S[2] + make_zigzag(40))]
START = pd.Timestamp("2020-01-01")

every_model = pytest.mark.parametrize(("model", "t", "y"), NOISY, ids=["H", "E", "S"])
every_function = pytest.mark.parametrize(
    "function",
    [
        fit,
        lambda *data: rss(*data, 0.3),
        lambda *data: logpost(*data, 0.3),
        lambda *data: sample_posterior(*data, [0.2, 0.3]),
    ],
    ids=["fit", "rss", "logpost", "sample_posterior"],
)


def get_estimate_and_interval(result):
    return np.array([result.c, *result.credible_interval()])


def test_clean_hinge_matches_known_optimum():
    result = fit(*H, errors="iid")
    assert (result.c, result.rss) == approx((6.432664756, 0.1068571429), abs=1e-9)


@every_model
@pytest.mark.parametrize(
    "form",
    [
        lambda dates: dates,
        pd.Series,
        lambda dates: dates.to_numpy().astype("M8[D]"),
        lambda dates: dates.as_unit("ns"),
        lambda dates: dates.to_period("D"),
        lambda dates: list(dates.date),
        lambda dates: list(dates.to_pydatetime()),
        lambda dates: list(dates.strftime("%Y-%m-%d")),
        lambda dates: pd.Series(dates.strftime("%Y-%m-%d %H:%M")),
        lambda dates: pd.Series(dates.strftime("%Y-%m-%d"), dtype="category"),
    ],
)
def test_dates_give_same_fit_as_numbers(model, t, y, form):
    dates = form(START + pd.to_timedelta(t, "D"))
    result, clean = fit(model, dates, y), fit(model, t, y)
    found = get_estimate_and_interval(result)
    if model is change_of_slope:
        found = [(date - START) / pd.Timedelta(days=1) for date in found]
    assert found == approx(get_estimate_and_interval(clean), rel=1e-9)
    assert result.params.tolist() == approx(clean.params.tolist(), rel=1e-7)
    assert rss(model, dates, y, result.c) == approx(rss(model, t, y, clean.c))
    assert result.predict(dates).to_numpy() == approx(clean.predict(t).to_numpy(), abs=1e-7)


def test_dates_keep_time_zone_and_serve_as_bounds():
    dates = pd.date_range("2020-01-01", periods=12, tz="Asia/Tokyo")
    result = fit(change_of_slope, dates, H[2], bounds=("2020-01-02", "2020-01-05"))
    assert result.c == pd.Timestamp("2020-01-05", tz="Asia/Tokyo")


def test_rates_are_per_unit():
    dates = START + pd.to_timedelta(E[1], "D")
    assert fit(exponential, dates, E[2], unit="Y").c == approx(0.05 * 365.25)
    own = fit(lambda t, c: exponential(t, c), dates, E[2], unit="W", bounds=(0.01, 5))
    assert own.c == approx(0.05 * 7)


@every_model
@pytest.mark.parametrize(("origin", "unit"), [(1900, 1), (1.7e9, 86400), (-5e-4, 1e-6)])
def test_result_is_invariant_to_origin_and_unit_of_t(model, t, y, origin, unit):
    moved = get_estimate_and_interval(fit(model, origin + unit * t, y))
    back = (moved - origin) / unit if model is change_of_slope else moved * unit
    assert back == approx(get_estimate_and_interval(fit(model, t, y)), rel=1e-5)


@every_model
@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1, 1e9), (1e-100, 0), (-1e100, 0)])
@pytest.mark.parametrize("errors", ["iid", "ar1"])
def test_result_is_invariant_to_scale_and_offset_of_y(model, t, y, scale, offset, errors):
    moved = fit(model, t, scale * y + offset, errors=errors)
    assert get_estimate_and_interval(moved) == approx(
        get_estimate_and_interval(fit(model, t, y, errors=errors)), rel=1e-5
    )


def test_growth_on_calendar_years_is_exact():
    t = np.arange(1950, 2020)
    assert fit(exponential, t, 5 + 3 * np.exp(0.05 * t)).c == approx(-0.05, rel=1e-9)


@every_model
@pytest.mark.parametrize(
    "form",
    [
        list,
        tuple,
        lambda x: x.astype(np.float32),
        lambda x: x.astype(np.int16),
        lambda x: x.astype(np.uint16),
        lambda x: x.astype(object),
        lambda x: pd.Series(x, dtype="Int64"),
        lambda x: pd.Series(x, dtype="Float32"),
        pd.Index,
        pd.DataFrame,
        lambda x: x[:, None],
    ],
)
def test_result_is_invariant_to_dtype(model, t, y, form):
    y = np.rint(1000 * (y + 2))
    assert (
        get_estimate_and_interval(fit(model, form(t), form(y)))
        == get_estimate_and_interval(fit(model, t, y))
    ).all()


class MaskedLikeAstropy(np.ndarray):
    """astropy's Masked is not a NumPy masked array, but has the same `mask`."""

    mask = T == 3


@pytest.mark.parametrize(
    "y",
    [
        np.where(T == 3, np.nan, H[2]),
        [*H[2][:3], None, *H[2][4:]],
        pd.Series(H[2], dtype="Float64").mask(T == 3),
        np.ma.array(H[2], mask=T == 3),
        H[2].view(MaskedLikeAstropy),
    ],
)
def test_missing_value_drops_row(y):
    result = fit(change_of_slope, T, y, errors="iid")
    assert (result.c, result.rss, result.nobs) == approx((6.423113658, 0.0916190476, 11), abs=1e-9)
    assert list(np.flatnonzero(np.isnan(result.resid))) == [3]
    assert "left out for a missing value: 1 of 12" in result.summary()
    assert rss(change_of_slope, T, y, result.c) == approx(result.rss)


@every_model
@pytest.mark.parametrize("errors", ["iid", "ar1"])
def test_result_is_invariant_to_row_order(model, t, y, errors):
    t, y = np.r_[t, t[::2]], np.r_[y, y[::2] + 0.05]
    table = pd.DataFrame({"t": t, "y": y}).sample(frac=1, random_state=0)
    shuffled, clean = fit(model, table.t, table.y, errors=errors), fit(model, t, y, errors=errors)
    assert get_estimate_and_interval(shuffled) == approx(get_estimate_and_interval(clean), rel=1e-7)
    assert shuffled.resid.index.equals(table.index)
    assert shuffled.resid.sort_index().to_numpy() == approx(clean.resid, abs=1e-7)
    assert (shuffled.fittedvalues + shuffled.resid).tolist() == approx(table.y.tolist())


def test_tied_times_give_exact_optimum():
    t = np.repeat(np.arange(6), 3)
    result = fit(
        change_of_slope, t, 2 * np.maximum(t - 2.5, 0) + np.tile([-0.1, 0, 0.1], 6), errors="iid"
    )
    assert (result.c, result.rss) == approx((2.5, 0.12), rel=1e-12)


def test_change_near_end_is_exact():
    t = np.arange(100)
    result = fit(change_of_slope, t, 5 * np.maximum(t - 97.5, 0) + make_zigzag(100), errors="iid")
    assert (result.c, result.rss) == approx((97.53844951, 0.97999987), abs=1e-8)


def test_change_at_observed_time_is_exact():
    result = fit(change_of_slope, T, np.where(T == 5, -0.5, abs(T - 5)), errors="iid")
    assert result.c == 5
    assert result.rss == approx(0.1683789954, abs=1e-10)


@pytest.mark.parametrize(
    ("data", "c", "b"),
    [((*H[:2], H[2] - make_zigzag(12)), 6.5, [1, 0, 2]), (E, 0.05, [5, 3]), (S, 0.2, [0, 0, 1])],
)
def test_exact_fit_has_zero_width_intervals(data, c, b):
    result = fit(*data)
    assert get_estimate_and_interval(result) == approx([c] * 3, rel=1e-10)
    assert result.params.tolist() == approx(b, abs=1e-9)
    columns = result.predict(data[1]).to_numpy().T
    assert columns == approx(np.tile(data[2], (6, 1)), abs=1e-9)
    assert result.pvalue < 1e-10
    assert "nan" not in result.summary()


def test_nearly_straight_exponential_has_unbounded_half_life():
    result = fit(exponential, range(8), [10, 9.3, 7.8, 7.2, 6.3, 5, 4.5, 3.4], errors="iid")
    assert result.c == approx(0.0213476, abs=1e-7)
    assert result.credible_interval() == approx((-0.073, 0.116), abs=0.012)
    for name in ("half-life", "asymptote"):
        assert f"{name} unbounded" in " ".join(result.summary().split())


@every_function
@every_model
@pytest.mark.parametrize("level", [0, 0.1, 1e9])
def test_constant_y_raises_value_error(function, model, t, y, level):
    with pytest.raises(ValueError, match="nothing to locate"):
        function(model, t, np.full(len(t), level))


@every_function
@pytest.mark.parametrize(
    ("t", "y", "message"),
    [
        (T, 0.1 + 0.7 * T, "nothing to locate"),
        (1.7e9 + T, 1e-6 * T, "nothing to locate"),
        ("year", "yield", r"t is the column name 'year'. Pass its values"),
        (T, 1e160 * H[2], "magnitude in y .* outside the limits 1e-120 to 1e.120"),
        (T, 1e-170 * H[2], "magnitude in y .* outside the limits"),
        (1e160 * T, H[2], "magnitude in t .* outside the limits"),
        (["2020-01-01 00:00+01:00"] + ["2020-01-02"] * 11, H[2], "others have none"),
        (T, H[2][1:], "t and y differ in length"),
        (T[:3], H[2][:3], "too few rows"),
        ([], [], "too few rows"),
        (T // 5, H[2], "too few distinct times"),
        (T, np.r_[H[2][1:], np.inf], "y is infinite at position 11"),
        (np.r_[-np.inf, T[1:]], H[2], "t is infinite at position 0"),
        (T, np.c_[H[2], H[2]], r"y must be one-dimensional, but has shape \(12, 2\)"),
        (T, H[2] + 1j, "y must hold real numbers"),
        (pd.Series(T), pd.Series(H[2], T + 1), "t and y have different indexes"),
        (T, ["990"] * 11 + ["1,490"], 'y holds text, such as "1,490".*read_csv.*thousands=","'),
        (T, ["24,3"] * 12, 'y holds text, such as "24,3".*read_csv.*decimal=","'),
        (T, pd.Series(["1.5"] * 11 + ["."]), r'such as "\.".*read_csv.*na_values="\."'),
        (["01/02/2020"] * 12, H[2], 't holds text, such as "01/02/2020".*read_csv.*date_format'),
        (["2020-02-30"] * 12, H[2], "t holds a date that cannot be read.*2020-02-30|day"),
    ],
)
def test_invalid_data_raises_value_error(function, t, y, message):
    with pytest.raises(ValueError, match=message):
        function(change_of_slope, t, y)


@pytest.mark.parametrize("model", [change_of_slope, exponential, sinusoid])
def test_single_time_raises_value_error(model):
    with pytest.raises(ValueError, match="too few distinct times"):
        fit(model, 0 * T, H[2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit(*H, bounds=(8, 3)), "bounds are reversed"),
        (lambda: fit(*H, bounds=5), "bounds must be a pair"),
        (lambda: fit(*H, bounds=(20, 30)), "bounds must overlap the data"),
        (lambda: fit(*S, bounds=(-1, 1)), "bounds on a frequency cannot be negative"),
        (lambda: fit(*H, errors="ar2"), "errors must be"),
        (lambda: fit(*H, errors=np.ones(12)), "Pass error bars as yerr"),
        (lambda: fit(T, H[2], change_of_slope), "order of the arguments is model, t, y"),
        (lambda: fit(*H, unit="M"), "unit='M' applies to dates, but t holds numbers"),
        (lambda: fit(*H, yerr=0 * T), "yerr must be positive, but is 0 at position 0"),
        (lambda: fit(*H, family="binomial"), "family must be one of"),
        (lambda: fit(*H).sample(10**10), "limit is 10,000,000"),
        (lambda: fit(*H).predict(T, yerr=1), "made without yerr"),
        (lambda: fit(*H, terms=1.5), "terms.* must be a whole number"),
        (lambda: fit(*H, terms=6), "too few rows"),
        (lambda: fit(H[0], T // 5, H[2], terms=0), "too few distinct times"),
        (lambda: fit(*E, terms=3), "terms can be at most 2"),
        (lambda: fit(*H, unit="fortnight"), "unit must be one of"),
        (lambda: fit(*H).credible_interval(95), "level must be"),
        (lambda: fit(*H).predict(T, level=95), "level must be"),
        (lambda: fit(*H).predict(["2020-01-01"]), "t must hold numbers"),
    ],
)
def test_invalid_option_raises_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_clustered_times_past_grid_limit_raise_value_error():
    t = np.r_[np.arange(30) * 1e-6, 1000 + np.arange(30) * 1e-6, 400, 700]
    with pytest.raises(ValueError, match=r"limit is 4,000,000\. Pass bounds"):
        fit(sinusoid, t, np.cos(t))


def test_input_arrays_are_not_modified_or_retained():
    t, y = T.copy(), H[2].copy()
    result = fit(change_of_slope, t, y)
    assert (t == T).all() and (y == H[2]).all()
    t[:], y[:] = 0, 0
    assert result.summary() == fit(*H).summary()


def test_masked_date_drops_row():
    dates = np.ma.array(np.datetime64("2020-01-01") + T.astype("m8[D]"), mask=T == 3)
    assert fit(change_of_slope, dates, H[2], errors="iid").rss == approx(0.0916190476)


def test_string_dtype_dates_are_accepted():
    texts = (np.datetime64("2020-01-01") + T.astype("m8[D]")).astype(str)
    result = fit(change_of_slope, texts.astype(np.dtypes.StringDType()), H[2])
    assert result.c == fit(change_of_slope, texts, H[2]).c


def test_text_with_one_utc_offset_keeps_its_zone():
    hours = pd.date_range("2021-01-01", periods=60, freq="h", tz="+09:00")
    y = 0.5 * np.maximum(np.arange(60) - 30, 0) + 0.05 * NOISE[:60]
    result = fit(change_of_slope, [hour.isoformat() for hour in hours], y)
    assert result.predict("2021-01-02 20:00")["mean"].item() == approx(7, abs=0.05)


@pytest.mark.parametrize(
    "convert", [pd.Timestamp.isoformat, lambda x: pd.Timestamp(x.isoformat()).to_pydatetime()]
)
def test_two_utc_offsets_are_accepted_and_make_naive_times_ambiguous(convert):
    dates = pd.date_range("2021-03-22", periods=12, tz="Europe/Paris")
    result = fit(change_of_slope, [convert(date) for date in dates], H[2])
    assert result.c == fit(change_of_slope, dates, H[2]).c
    with pytest.raises(ValueError, match="needs a UTC offset"):
        result.predict("2021-04-05")


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_bounds_may_mix_timestamp_and_text(zone):
    dates = pd.date_range("2020-01-01", periods=12, tz=zone)
    assert fit(change_of_slope, dates, H[2], bounds=(dates[1], "2020-01-05")).c == dates[4]
