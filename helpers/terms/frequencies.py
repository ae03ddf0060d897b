"""The frequencies to search on given times: the grid's step, the range, and aliasing."""

from typing import NamedTuple

import numpy as np
lazy from scipy.fft import next_fast_len

from helpers.aliases import Array
from helpers.inputs.observations import Observations
from helpers.numerics.fourier import OVERSAMPLING, transform_nonuniform

MIN_GAP_COUNT = 100  # a shorter series gets as fine a grid, since its minima can be narrow
CYCLES_PER_ROW = 5  # the default range on uneven times, over the whole series
ALIAS_THRESHOLD = 0.93  # of the spectral window: 0.95, less what the grid can miss of a peak


class FrequencyGrid(NamedTuple):
    step: float
    center: float  # the time that phases count from
    fft_length: int  # or 0 if the times are not on a lattice


def make_frequency_grid(data: Observations) -> FrequencyGrid:
    times = data.distinct_times
    span = times[-1] - times[0]
    slot_count = data.lattice_slot_count
    if not 0 < slot_count <= 16 * len(times):
        step = 1 / (OVERSAMPLING * max(span, MIN_GAP_COUNT * data.median_gap))
        return FrequencyGrid(step, times[0] + span / 2, 0)
    fft_length = OVERSAMPLING * next_fast_len(max(slot_count + 1, MIN_GAP_COUNT), real=True)
    center = times[0] + slot_count // 2 * (span / slot_count)
    return FrequencyGrid(slot_count / (span * fft_length), center, fft_length)


def get_max_grid_size(data: Observations) -> int:
    return max(4_000_000, 5 * len(data.t))


def resolve_frequency_bounds(data: Observations, bounds: Array | None) -> Array:
    """Return the default range, or the part of `bounds` in which frequencies are distinct."""
    grid = make_frequency_grid(data)
    max_width = get_max_grid_size(data) * grid.step
    if bounds is None:
        low, high = _get_default_bounds(data, max_width)
    else:
        low, high = _remove_aliases(data, *bounds)
    if high - low > max_width:
        cause = f" (the median gap is only {data.median_gap:.3g})" if bounds is None else ""
        raise ValueError(
            f"searching frequencies from {low:.3g} to {high:.3g}{cause} takes a grid of "
            f"{(high - low) / grid.step:,.0f} points, and the limit is "
            f"{get_max_grid_size(data):,}. Pass bounds=(low, high) no more than "
            f"{0.99 * max_width:.3g} apart."
        )
    # At 0 and at a lattice's Nyquist frequency a column vanishes, so the RSS jumps. Stop short.
    cycles_per_slot = high / (grid.step * grid.fft_length) if grid.fft_length else np.nan
    if abs(2 * cycles_per_slot - np.rint(2 * cycles_per_slot)) < 1e-12:
        high -= 1e-4 * grid.step
    return np.array([low or min(0.01 * grid.step, high / 100), high])


def _get_default_bounds(data: Observations, max_width: float) -> tuple[float, float]:
    times = data.distinct_times
    span = times[-1] - times[0]
    nyquist = 0.5 / data.median_gap
    extended = min(CYCLES_PER_ROW * len(times) / span, max_width)
    if extended <= nyquist or data.lattice_slot_count == round(span / data.median_gap):
        return 0.5 / span, nyquist
    return 0.5 / span, max(nyquist, min(extended, _find_sampling_rate(times, 2 * extended) / 2))


def _remove_aliases(data: Observations, low: float, high: float) -> tuple[float, float]:
    """On a lattice, frequencies repeat in zones of one Nyquist frequency each."""
    if low < 0:
        raise ValueError(f"bounds on a frequency cannot be negative, but start at {low:g}")
    nyquist = data.nyquist_frequency
    zone = int(low / nyquist + 1e-9)
    if not zone:
        return low, min(high, nyquist)
    if high > (zone + 1) * nyquist * (1 + 1e-9):
        raise ValueError(
            f"bounds=({low:g}, {high:g}) are frequencies above the Nyquist frequency of t, "
            f"{nyquist:.4g}, so they hold only aliases. For periods from {low:g} to {high:g}, "
            f"pass bounds=(1 / {high:g}, 1 / {low:g}), which is ({1 / high:.4g}, {1 / low:.4g})."
        )
    return low, high


def _find_sampling_rate(times: Array, limit: float) -> float:
    """Return the first frequency at which the spectral window is back near 1, or inf."""
    # Such a frequency also turns most gaps by whole cycles, which is far cheaper to rule out.
    gaps = np.quantile(np.diff(times), np.linspace(0.005, 0.8, 160))
    count = min(int(16 * limit * gaps[-1]) + 2, 5000)
    is_whole = np.cos(2 * np.pi * np.outer(np.linspace(0, limit, count), gaps)).mean(axis=1) > 0.5
    if count < 5000 and not (is_whole[1:] & ~is_whole[:-1]).any() and not is_whole[-1]:
        return np.inf
    span = times[-1] - times[0]
    step = 1 / (OVERSAMPLING * span)
    turns = (times - times[0] - span / 2) * step
    sums = transform_nonuniform(turns, np.ones(len(times)), 0, int(limit / step) + 2, 1e-3)
    window = np.abs(sums) / len(times)
    is_high = window > ALIAS_THRESHOLD
    returns = np.flatnonzero(is_high[1:] & ~is_high[:-1]) + 1
    if not len(returns):
        return np.inf
    peak = returns[0] + window[returns[0] : returns[0] + 3].argmax()
    return float((peak - 1) * step)  # not past the peak, so that no pair of aliases is in range
