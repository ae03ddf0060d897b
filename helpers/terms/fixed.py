"""Terms without a c: a polynomial trend, and a season of known period."""

import numpy as np

from helpers.aliases import Array
from helpers.inputs.observations import Observations
from helpers.inputs.time_axis import parse_unit
from helpers.terms.base import Draws, Quantity, Term
from helpers.terms.sinusoid import locate_peak

NO_BOUNDS = np.empty((2, 0))
NYQUIST_TOLERANCE = 0.1  # in cycles over the series, since months are only nearly even
PHASES = np.arange(1440) / 1440  # at which a season's peak and range are read


class Polynomial(Term):
    column_count = 0

    def __init__(self, data: Observations, degree: int) -> None:
        super().__init__(data, NO_BOUNDS)
        self.name = f"polynomial({degree})"
        self.polynomial_degree = degree


class Season(Term):
    column_count = 0

    def __init__(self, data: Observations, period: float | str, harmonic_count: int) -> None:
        super().__init__(data, NO_BOUNDS)
        self.name = f"seasonal({period if isinstance(period, str) else f'{period:g}'})"
        self.harmonics = np.arange(1, harmonic_count + 1)
        if isinstance(period, str):
            if data.axis.origin is None:
                raise ValueError(
                    f"seasonal({period!r}) needs dates. For a numeric t, pass a number."
                )
            period = parse_unit(period, "period")[1] / data.axis.unit_seconds
        self.period = period
        # On even times, the sine of a harmonic at the Nyquist frequency vanishes.
        excess_cycles = (harmonic_count / period - data.nyquist_frequency) * self.span
        is_at_nyquist = abs(excess_cycles) < NYQUIST_TOLERANCE
        if excess_cycles >= NYQUIST_TOLERANCE:
            raise ValueError(
                f"{self.name} with harmonics={harmonic_count} passes the Nyquist frequency of t: "
                "a harmonic needs two or more times in each of its cycles"
            )
        self.fixed_count = 2 * harmonic_count - is_at_nyquist
        self.nyquist_phase = self.harmonics[-1] * self.t[0] / period if is_at_nyquist else 0

    def make_fixed_columns(self, t: Array) -> Array:
        return self._evaluate_phases(t / self.period)

    def derive_quantities(self, draws: Draws) -> list[Quantity]:
        phases = self._list_observed_phases()
        curves = draws.fixed_b.T @ self._evaluate_phases(phases)
        frequencies = np.full(len(curves), 1 / self.period)
        peaks = locate_peak(phases[curves.argmax(axis=1)], frequencies, self.t)
        return [
            Quantity(f"{self.name} amplitude", np.ptp(curves, axis=1) / 2),
            Quantity(f"{self.name} peak at", peaks, is_time=True),
        ]

    def get_period(self, c: Array) -> float:
        return self.period

    def _list_observed_phases(self) -> Array:
        """Leave out any wide gap in the cycle, such as a weekend, where the curve is a guess."""
        observed = np.unique(np.rint(self.t / self.period * len(PHASES)) % len(PHASES))
        gaps = np.diff(observed, append=observed[0] + len(PHASES))
        is_wide = gaps > max(1.5 * np.median(gaps), len(PHASES) / (2 * len(self.harmonics) + 1))
        slots = np.arange(len(PHASES))
        is_in_gap = is_wide[observed.searchsorted(slots) - 1] & ~np.isin(slots, observed)
        return PHASES[~is_in_gap]

    def _evaluate_phases(self, phases: Array) -> Array:
        turns = np.outer(self.harmonics, phases)
        turns[-1] -= self.nyquist_phase
        angles = 2 * np.pi * (turns % 1)
        columns = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        return columns.reshape(-1, len(phases))[: self.fixed_count]
