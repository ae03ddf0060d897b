"""Models that a user writes, with a scalar c."""

import numpy as np
import pytest
from pytest import approx

from helpers import change_of_slope, exponential, fit, load
from tests import reference
from tests.series import NILE, NOISE, TABLES, TAILS, user_step

pytestmark = pytest.mark.filterwarnings("error")


def test_user_step_matches_published_nile_values():
    result = fit(user_step, NILE.year, NILE.volume, bounds=(1871, 1970), errors="iid")
    assert 1898 < result.c < 1899
    assert result.rss == approx(1597457.1944, abs=1e-4)
    assert result.params.cumsum().tolist() == approx([1097.75, 849.972222])
    grid = np.linspace(1890, 1910, 4001)
    logp = [reference.compute_log_posterior(user_step, NILE.year, NILE.volume, c) for c in grid]
    assert (
        reference.compute_cdf(result.credible_interval(method="equal-tailed"), grid, logp) == TAILS
    )


@pytest.mark.slow
def test_user_step_in_long_series_is_exact():
    t = np.arange(20_000)
    y = (t > 12_345) + 0.05 * np.random.default_rng(0).normal(size=len(t))
    assert 12_345 <= fit(user_step, t, y, bounds=(0, 20_000)).c < 12_346


@pytest.mark.parametrize("bounds", [(1e-9, 1e3), (0, 1e6), (1e-5, 1e-2)])
def test_bounds_may_span_decades(bounds):
    x = np.linspace(70, 800, 14)
    y = 240 * -np.expm1(-5.5e-4 * x) + 0.1 * np.random.default_rng(0).normal(size=14)

    def saturation(x, c):
        return 1 - np.exp(-c * x[:, None])

    result, grid = (
        fit(saturation, x, y, bounds=bounds, errors="iid"),
        np.linspace(4.5e-4, 6.5e-4, 2000),
    )
    assert result.rss == approx(reference.search_rss(saturation, x, y, grid), rel=1e-9)
    logp = [reference.compute_log_posterior(saturation, x, y, c) for c in grid]
    assert (
        reference.compute_cdf(result.credible_interval(method="equal-tailed"), grid, logp) == TAILS
    )


@pytest.mark.parametrize(
    ("table", "bounds"), [("california", (2, 124)), ("sunspots", (0.002, 0.5))]
)
def test_user_copy_of_model_gives_same_analysis(table, bounds):
    model, t, y = TABLES[table]
    own, ours = (
        fit(f, t, y, bounds=bounds, errors="ar1") for f in (lambda t, c: model(t, c), model)
    )
    assert (own.c, own.errors) == (approx(ours.c, rel=1e-7), ours.errors)
    assert own.credible_interval() == approx(ours.credible_interval(), rel=1e-4)
    assert own.params.tolist() == approx(ours.params.tolist(), rel=1e-4)
    table = ours.predict([50, 330])
    assert ((own.predict([50, 330]) - table).T.abs() < 0.02 * (table.high - table.low)).all(
        axis=None
    )


@pytest.mark.parametrize("rate", [-0.25, 0.02, 0.25])
@pytest.mark.parametrize("errors", ["iid", "ar1"])
def test_user_exponential_in_calendar_years_matches_shifted_one(rate, errors):
    t = np.arange(1950.0, 1990)
    y = reference.make_design(exponential, t, rate)[:, 1] + np.random.default_rng(0).normal(
        0, 0.02, 40
    )

    def since(start):
        return lambda t, c: np.column_stack([np.ones(len(t)), np.exp(-c * (t - start))])

    far, near = (fit(since(start), t, y, bounds=(-0.3, 1), errors=errors) for start in (0, 1950))
    assert far.c == approx(near.c, rel=1e-6)
    assert far.credible_interval() == approx(near.credible_interval(), rel=1e-3)
    assert far.predict([1991]).to_numpy() == approx(near.predict([1991]).to_numpy(), abs=1e-3)
    assert "nan" not in far.summary()


@pytest.mark.parametrize("start", [-2000, -20, 0, 3, 2000])
def test_weak_step_matches_dense_posterior(start):
    t, y = start + np.arange(40.0), np.random.default_rng(0).normal(size=40)
    grid = np.linspace(t[1], t[-2], 4000)
    logp = [reference.compute_log_posterior(user_step, t, y, c) for c in grid]
    result = fit(user_step, t, y, bounds=grid[[0, -1]], errors="iid")
    assert (
        reference.compute_cdf(result.credible_interval(method="equal-tailed"), grid, logp) == TAILS
    )


@pytest.mark.parametrize(
    ("model", "bounds", "message"),
    [
        (user_step, None, "needs bounds"),
        (lambda t, c: user_step(t, c).T, (1880, 1960), r"shape \(2, 100\) at c = 1880"),
        (lambda t, c: np.log(t - c), (1800, 1900), "non-finite value.* at c = 1900"),
        (lambda t, c: t, (1, 2), "does not change with c"),
    ],
)
def test_invalid_user_model_raises_value_error(model, bounds, message):
    with pytest.raises(ValueError, match=message):
        fit(model, NILE.year, NILE.volume, bounds=bounds)


@pytest.mark.parametrize("terms", [0, 1])
def test_predict_raises_if_rows_depend_on_each_other(terms):
    _, t, y = TABLES["corn"]
    result = fit(lambda t, c: change_of_slope(t - t.mean(), c), t, y, bounds=(-40, 40), terms=terms)
    with pytest.raises(ValueError, match="depends on the other times"):
        result.predict([95])


@pytest.mark.parametrize("terms", [1, 2])
@pytest.mark.slow
def test_model_receives_every_tied_row(terms):
    rng, counts = np.random.default_rng(0), np.repeat([5, 1], [30, 70])
    t = np.arange(100.0).repeat(counts)
    y = 3 * np.tanh((t - 60) / 5) + 3 * (terms - 1) * np.tanh((t - 20) / 5)
    y += 0.2 * rng.normal(size=100).cumsum().repeat(counts)

    def compute_interval(centered):
        def model(times, c):
            return np.column_stack([times**0, np.tanh((centered(times) - c) / 5)])

        result = fit(model, t, y, bounds=(-30, 50), terms=terms)
        assert result.errors != "iid"
        return result.credible_interval()

    expected = compute_interval(lambda times: times - t.mean())
    assert compute_interval(lambda times: times - times.mean()) == approx(expected)
    assert compute_interval(lambda times: t - t.mean()) == approx(expected)


def test_model_with_per_row_array_raises_on_other_rows():
    rng, t = np.random.default_rng(0), np.arange(100.0)
    dose = rng.normal(size=100)
    y = 5 * dose * np.exp(-0.03 * t) + 0.01 * rng.normal(size=100)

    def fit_dose(t, y, dose):
        return fit(lambda t, c: np.column_stack([t**0, dose * np.exp(-c * t)]), t, y, bounds=(0, 1))

    assert (result := fit_dose(t, y, dose)).c == approx(0.03, rel=0.01)
    for misuse in (
        lambda: fit_dose(t[::-1], y[::-1], dose[::-1]),
        lambda: fit_dose(t, np.where(t == 7, np.nan, y), dose),
        lambda: result.predict(t[:98]),  # which with the series' ends makes 100
        result.plot,
    ):
        with pytest.raises(ValueError, match="an array with a value for each row"):
            misuse()


@pytest.mark.parametrize(
    "model",
    [
        lambda t, c: np.column_stack([np.ones(80), np.exp(-c * (t - t.mean()))]),
        lambda t, c: np.gradient(np.exp(-c * t), t),
        lambda t, c: np.cumprod(np.full(len(t), 1 - c)),
    ],
)
def test_model_without_per_row_array_accepts_any_order(model):
    t = np.arange(80.0)
    y = np.exp(-0.05 * t) + 0.01 * np.random.default_rng(0).normal(size=80)
    assert fit(model, t[::-1], y[::-1], bounds=(0.01, 0.2)).c == approx(0.05, rel=0.05)


@pytest.mark.parametrize("sign", [-1, 1])
def test_two_terms_are_found_when_squares_overflow(sign):
    def calendar(t, c):
        return np.column_stack([t**0, np.exp(sign * c * t)])

    def counted(t, c):
        return calendar(t - 1900, c)

    t = np.arange(1900.0, 1960)
    y = sum(z / z.max() for z in (counted(t, c)[:, 1] for c in (0.03, 0.28)))
    y += np.random.default_rng(0).normal(0, 1e-3, len(t))
    shifted, from_zero = (
        fit(model, t, y, bounds=(0.01, 0.3), terms=2, errors="iid") for model in (counted, calendar)
    )
    assert from_zero.c == approx(shifted.c, rel=1e-6)
    assert from_zero.credible_interval() == approx(shifted.credible_interval(), rel=2e-3)
    assert from_zero.pvalue == approx(shifted.pvalue, rel=1e-3, abs=0)


@pytest.mark.parametrize("errors", ["iid", "ar1"])
def test_zero_terms_without_fixed_columns_is_noise_about_zero(errors):
    t, y = np.arange(200.0), np.random.default_rng(0).normal(0, 2, 200)
    result = fit(lambda t, c: np.exp(-t / c), t, y, bounds=(1, 20), terms=0, errors=errors)
    assert result.sample(rng=0).sigma.median() == approx(np.sqrt(np.mean(y**2)), rel=0.02)
    assert not result.predict([3, 250])[["mean", "mean_low", "mean_high"]].to_numpy().any()
    assert "sigma" in result.summary()


def test_model_with_per_row_array_keeps_order_of_tied_rows():
    rng = np.random.default_rng(0)
    t = np.arange(30.0).repeat(3)
    dose = rng.normal(size=len(t))
    y = 5 * dose * np.exp(-0.1 * t) + 0.01 * rng.normal(size=len(t))
    result = fit(lambda t, c: dose * np.exp(-c * t), t, y, bounds=(0, 1))
    assert result.c == approx(0.1, rel=0.01)


def test_zero_terms_keeps_the_mean_that_every_c_fits():
    result = fit(
        lambda t, c: np.c_[t <= c, t > c],
        NILE.year,
        NILE.volume,
        bounds=(1871, 1969),
        terms=0,
        errors="iid",
    )
    assert result.fittedvalues.to_numpy() == approx(NILE.volume.mean())


def test_bounds_in_calendar_years_on_dates_raise_value_error():
    table = load("ca_population")
    with pytest.raises(ValueError, match="does not change with c.*years from the first date"):
        fit(
            lambda t, c: change_of_slope(t, c),
            table.observation_date,
            table.CAPOP,
            unit="Y",
            bounds=(1940, 1990),
        )


def test_tiny_c_is_found_and_flat_rss_raises_value_error():
    t = np.linspace(0, 1.1, 40)
    y = np.exp(-2 * t) + 0.01 * NOISE[:40]

    def model(t, c):
        return np.exp(-c * t / 2e-16)

    assert fit(model, t, y, bounds=(0, 1)).c == approx(4e-16, rel=0.03, abs=0)
    with pytest.raises(ValueError, match="does not change with c.*RSS is flat"):
        fit(model, t, y, bounds=(0.1, 1))
