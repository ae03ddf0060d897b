"""What fit() returns: the estimate and its uncertainty, in the caller's own terms."""

from functools import cached_property
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from helpers.aliases import Array, Seed
from helpers.engine.prediction import predict_bands
from helpers.inputs.observations import get_shared_index, parse_new_rows
from helpers.inputs.parsing import parse_choice, parse_probability, parse_rng, parse_sample_size
from helpers.numerics.density import INTERVAL_METHODS
from helpers.results.analysis import Analysis
from helpers.results.summary import Summary, format_headline, format_summary
from helpers.results.table import build_table
lazy from helpers.results.diagnostics import plot_diagnostics
lazy from helpers.results.figures import plot_fit, plot_overview


class Result:
    """A fitted model. Its uncertainty is computed when it is first needed.

    Attributes
    ----------
    c : float, date or array
        The posterior mode, which with errors="iid" is the least-squares value.
    rss : float
        The sum of the squared `resid`.
    nobs : int
        The number of rows used.
    errors : str
        The noise's correlation: "iid", "ar1", "ar2", ...
    """

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._estimate = analysis.estimate
        self._data = analysis.data
        self.c = self._format_c()
        self.rss = self._estimate.rss
        self.nobs = len(self._data.t)
        self.errors = self._estimate.noise.model.name

    @cached_property
    def params(self) -> pd.Series:
        """The coefficients at `c`: b0, b1, ..., then the covariates by name."""
        estimate = self._estimate
        named = estimate.model.convert_coefficients(estimate.c[:, None], estimate.b[:, None]).named
        return pd.Series({name: values.item() for name, values in named.items()}, dtype=float)

    @cached_property
    def fittedvalues(self) -> Any:
        """The curve at each row, in the caller's order, with NaN for a row that was left out."""
        return self._data.restore_input_order(self._estimate.working_fit.curve)

    @cached_property
    def resid(self) -> Any:
        """y less `fittedvalues`."""
        return self._data.restore_input_order(self._estimate.residuals)

    @cached_property
    def outliers(self) -> Any:
        """True for each row that the fit treated as an outlier, in the caller's order."""
        is_outlier = self._estimate.noise.indicator_columns.any(axis=0)
        return self._data.restore_input_order(is_outlier, False)

    @property
    def pvalue(self) -> float:
        """How often a search would find this much, if the terms that have a c were absent."""
        return self._analysis.pvalue

    @cached_property
    def bse(self) -> pd.Series:
        """The posterior standard deviations of `params`, which include the uncertainty of c."""
        return self.to_frame().std_err[self.params.index].astype(float).rename(None)

    @property
    def rsquared(self) -> float:
        """1 - RSS / TSS, with both sums weighted by any `yerr`."""
        return self._analysis.rsquared

    @cached_property
    def llf(self) -> float:
        """The log likelihood at the estimate, under the chosen noise."""
        return self._estimate.mode_profile.compute_log_likelihood(self._estimate.c)

    @property
    def aic(self) -> float:
        """Akaike's criterion. As in statsmodels, sigma is not counted as a parameter."""
        return -2 * self.llf + 2 * self._count_parameters()

    @property
    def bic(self) -> float:
        """Schwarz's criterion, with the same parameters as `aic`."""
        return float(-2 * self.llf + np.log(self.nobs) * self._count_parameters())

    def credible_interval(self, level: float = 0.95, method: str = "highest-density") -> Any:
        """Return the interval for c.

        Parameters
        ----------
        level : float, default 0.95
            The probability inside the interval.
        method : {"highest-density", "equal-tailed"}
            The first spans the most probable values of c, so it always holds the estimate.

        Returns
        -------
        tuple or ndarray of shape (k, 2)
            (low, high) for a single c, and else a row for each entry of `c`.
        """
        method = parse_choice(method, "method", INTERVAL_METHODS)
        ends = self._analysis.posterior.compute_intervals(parse_probability(level), method)
        if np.ndim(self.c) == 0:
            return tuple(self._analysis.axes[0].to_list(ends[0]))
        return np.asarray(self._convert_entries(ends)).reshape(-1, 2)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return intervals for `params`, laid out as in statsmodels.

        Parameters
        ----------
        alpha : float, default 0.05
            The probability outside each interval.

        Returns
        -------
        DataFrame
            The lower ends in column 0, and the upper ends in column 1.
        """
        table = self.to_frame(1 - parse_probability(alpha, "alpha"))
        return table.loc[self.params.index, ["low", "high"]].astype(float).set_axis([0, 1], axis=1)

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """Return every number of the summary's table.

        Parameters
        ----------
        level : float, default 0.95
            The probability inside each interval.

        Returns
        -------
        DataFrame
            A row for each c, derived quantity, coefficient and parameter of the noise, with the
            columns estimate, std_err, low and high. The std_err of a date is in `unit`s.
        """
        rows = {}
        for row in build_table(self._analysis, parse_probability(level)):
            estimate, low, high = row.axis.to_list(row.values)
            rows[row.name] = [estimate, row.std_err, low, high]
        return pd.DataFrame.from_dict(rows, "index", columns=["estimate", "std_err", "low", "high"])

    def sample(self, size: int = 4000, rng: Seed = None) -> pd.DataFrame:
        """Return samples from the joint posterior.

        Parameters
        ----------
        size : int, default 4000
            The number of samples.
        rng : int or numpy.random.Generator, optional
            The source of randomness.

        Returns
        -------
        DataFrame
            A row for each sample: c, the coefficients, sigma, and the correlation's parameters.
        """
        analysis = self._analysis
        shape = analysis.posterior.dimension, parse_sample_size(size)
        draws = analysis.posterior.draw(parse_rng(rng).random(shape))
        values = analysis.to_user_units(draws.c)
        entries = zip(analysis.parameter_names, analysis.axes, values, strict=True)
        c = {name: axis.to_times(row) for name, axis, row in entries}
        coefficients = self._estimate.model.convert_coefficients(draws.c, draws.b).named
        noise = {analysis.qualify_name(k, "noise"): x for k, x in draws.noise_parameters.items()}
        return pd.DataFrame(c | coefficients | noise)

    def predict(
        self, t: Any, level: float = 0.95, covariates: Any = None, yerr: Any = None
    ) -> pd.DataFrame:
        """Return the curve and a new observation at times `t`, each with its band.

        Parameters
        ----------
        t : array_like of shape (m,)
            Times of the same kind as the data's.
        level : float, default 0.95
            The probability inside each band.
        covariates : optional
            The fit's covariates at those times.
        yerr : float or array_like of shape (m,), optional
            The new observations' error bars, if the fit had any. By default, the data's median.

        Returns
        -------
        DataFrame
            The curve is mean, mean_low and mean_high. A new observation is forecast, low and high.
        """
        level = parse_probability(level)
        index = get_shared_index(covariates, t=t, yerr=yerr)
        rows = parse_new_rows(self._data, t, covariates, yerr)
        error_bars = [] if rows.yerr is None else [rows.yerr]
        is_complete = ~np.isnan(np.vstack([rows.t, rows.covariate_columns, *error_bars])).any(
            axis=0
        )
        table = np.full((6, len(rows.t)), np.nan)
        if is_complete.any():
            complete = rows.select_rows(is_complete)
            table[:, is_complete] = predict_bands(self._analysis.posterior, complete, level)
        columns = ["mean", "mean_low", "mean_high", "forecast", "low", "high"]
        return pd.DataFrame(table.T, index, columns)

    def summary(self, level: float = 0.95) -> Summary:
        """Return the table of `to_frame` as text, with what was assumed and any cautions.

        Parameters
        ----------
        level : float, default 0.95
            The probability inside each interval.

        Returns
        -------
        str
        """
        return format_summary(self._analysis, parse_probability(level))

    def plot(self, ax: Axes | None = None) -> Figure:
        """Plot the data with the curve and its band, the posterior of c, and the residuals.

        Parameters
        ----------
        ax : Axes, optional
            If given, only the data, the curve and its band are drawn, on these axes.

        Returns
        -------
        Figure
        """
        return plot_overview(self._analysis) if ax is None else plot_fit(self._analysis, ax)

    def plot_diagnostics(self) -> Figure:
        """Plot the whitened residuals over time, their autocorrelation and their normal quantiles.

        Returns
        -------
        Figure
        """
        return plot_diagnostics(self._analysis)

    def __repr__(self) -> str:
        return format_headline(self._analysis)

    def _format_c(self) -> Any:
        analysis = self._analysis
        terms = self._estimate.model.terms
        c = analysis.to_user_units(self._estimate.c)
        if analysis.is_single and len(terms) == 1 and not terms[0].is_vector:
            return analysis.axes[0].to_list(c)[0]
        if len(set(terms)) == 1 and terms[0].is_vector and not analysis.is_single:
            return c.reshape(len(terms), -1)
        return self._convert_entries(c[:, None])

    def _convert_entries(self, values: Array) -> Any:
        """Flatten rows for the entries of c, each in its own kind: a date, a rate, a frequency."""
        axes = self._analysis.axes
        if len(set(axes)) == 1:
            return axes[0].to_times(values.ravel())
        entries = [x for axis, row in zip(axes, values, strict=True) for x in axis.to_list(row)]
        return np.array(entries, object if axes else float)

    def _count_parameters(self) -> int:
        estimate = self._estimate
        coefficient_count = self.nobs - estimate.mode_profile.dof  # with the outliers' indicators
        noise_count = estimate.family.count_noise_parameters(estimate.noise)
        return coefficient_count + len(estimate.c) + noise_count
