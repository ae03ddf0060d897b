"""Sums of values * exp(2 pi i f x) at any frequency f, interpolated from one table."""

from math import comb, isqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
lazy import finufft
lazy from scipy.fft import rfft

from helpers.aliases import Array
from helpers.numerics.linalg import EPSILON

OVERSAMPLING = 4  # table entries per cycle over the range of x
TAPS = np.arange(-15, 17)  # at that oversampling, 32 entries interpolate to 14 digits
BARYCENTRIC_WEIGHTS = np.array([(-1.0) ** j * comb(len(TAPS) - 1, j) for j in range(len(TAPS))])
MAX_BAND_ENTRIES = 300  # a longer table on a lattice is faster by an FFT


class FourierSum:
    """Tabulates the sums at the multiples of `step` from `low` to `high`.

    `values` has shape (vector, node, row), and |x| must be at most 1 / (2 OVERSAMPLING step).
    If each x is a multiple of 1 / (step * fft_length), an FFT gives the table. With fft_length=0,
    a nonuniform FFT does (FINUFFT: Barnett, Magland and af Klinteberg 2019).
    """

    def __init__(
        self, x: Array, values: Array, step: float, low: float, high: float, fft_length: int = 0
    ) -> None:
        self.step = step
        self.first_index = int(low / step) - len(TAPS)
        count = int(high / step) + len(TAPS) - self.first_index
        self.fft_length = fft_length if count > MAX_BAND_ENTRIES else 0
        vectors = values.reshape(-1, len(x))
        if self.fft_length:
            self.first_index = -len(TAPS)
            table = _transform_lattice(x * step, vectors, fft_length)
        elif fft_length:
            table = _transform_band(
                x * step, vectors, self.first_index + np.arange(count), fft_length
            )
        else:
            table = transform_nonuniform(x * step, vectors, self.first_index, count)
        self.table = table.reshape(*values.shape[:2], -1)

    def __call__(self, frequencies: Array, nodes: Array) -> Array:
        """Return the sums, with shape (vector, node, frequency)."""
        position = frequencies / self.step
        rounding_error = 4 * EPSILON * np.abs(position)
        if self.fft_length:
            position = position - self.fft_length * np.rint(position / self.fft_length)
        nearest = np.rint(np.abs(position))
        offset = np.abs(position) - nearest
        index = nearest.astype(int) - self.first_index + nodes * self.table.shape[-1]
        table = self.table.reshape(len(self.table), -1)
        sums = table.take(index, axis=1)
        between = np.flatnonzero(np.abs(offset) > rounding_error)
        if len(between):
            weights = BARYCENTRIC_WEIGHTS / (offset[between, None] - TAPS)
            weights /= weights.sum(axis=1, keepdims=True)
            windows = sliding_window_view(table, len(TAPS), axis=1)[:, index[:, between] + TAPS[0]]
            parts = weights[:, None] @ windows[..., None].view(float)  # real and imaginary
            sums[..., between] = parts.view(complex)[..., 0, 0]
        return np.conjugate(sums, out=sums, where=position < 0)


def estimate_power(turns: Array, vector: Array, first: int, count: int, fft_length: int) -> Array:
    """Return the squared magnitude of `transform_nonuniform`, to about three digits."""
    if first + count > fft_length // 2 + 1 or not fft_length:
        return np.abs(transform_nonuniform(turns, vector, first, count, 1e-3)) ** 2
    slots = np.rint((turns - turns[0]) * fft_length).astype(int)
    sums = rfft(np.bincount(slots, vector).astype(np.float32), fft_length)
    return np.asarray(np.abs(sums[first : first + count]) ** 2)


def transform_nonuniform(
    turns: Array, vectors: Array, first_index: int, count: int, tolerance: float = 0
) -> Array:
    """Return vectors @ exp(2 pi i k turns) for `count` integers k from `first_index`.

    A loose `tolerance` is several times faster. By default the transform is as exact as it can be.
    """
    angles = 2 * np.pi * (turns - np.rint(turns))
    shifted = vectors * np.exp(1j * (first_index + count // 2) * angles)
    eps = tolerance or 2 * EPSILON * max(count, 100)  # the angles allow no better
    upsampling = 1.25 if eps > 1e-8 else 2.0
    return np.asarray(
        finufft.nufft1d1(angles, shifted, count, eps=eps, nthreads=1, upsampfac=upsampling)
    )


def _transform_lattice(turns: Array, vectors: Array, fft_length: int) -> Array:
    """Return the first half of the sums, with a margin of len(TAPS) entries at each end."""
    margin = len(TAPS)
    slots = -np.rint(turns * fft_length).astype(int) % fft_length
    table = np.empty((len(vectors), fft_length // 2 + 1 + 2 * margin), complex)
    for vector, sums in zip(vectors, table, strict=True):
        np.fft.rfft(np.bincount(slots, vector, fft_length), out=sums[margin:-margin])
    table[:, :margin] = table[:, 2 * margin : margin : -1].conj()
    table[:, -margin:] = table[:, -margin - 2 : -2 * margin - 2 : -1].conj()
    return table


def _transform_band(turns: Array, vectors: Array, indexes: Array, fft_length: int) -> Array:
    """Return a few entries of the lattice's table, by one step of Cooley and Tukey's algorithm."""
    slots = np.rint(turns * fft_length).astype(int)
    first = slots.min()
    size = isqrt(slots.max() - first) + 1
    squares = np.array([np.bincount(slots - first, vector, size**2) for vector in vectors])
    offsets = np.array([np.arange(size), first + size * np.arange(size)])[..., None]
    within, between = np.exp(
        2j * np.pi / fft_length * (offsets * (indexes % fft_length) % fft_length)
    )
    sums = (squares.reshape(-1, size, size) @ within.view(float)).view(complex)
    return np.asarray((sums * between).sum(axis=1))
