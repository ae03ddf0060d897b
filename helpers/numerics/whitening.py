"""Banded lower-triangular matrices W that whiten the errors, so that Q = W'W is their precision."""

from functools import cached_property

import numpy as np

from helpers.aliases import Array


class Whitener:
    """A stack of matrices W, one for each node (a value of the noise's parameters).

    `coefficients[node, lag, i]` multiplies x[i - lag] in (Wx)[i]. Methods take `nodes`, an
    integer array of shape (node, 1) to apply each node to every candidate, or of shape
    (node, candidate) to apply a different node to each.
    """

    def __init__(self, coefficients: Array) -> None:
        self.coefficients = coefficients
        self.node_count = len(coefficients)
        self.bandwidth = coefficients.shape[1] - 1
        self.all_nodes = np.arange(self.node_count)[:, None]

    def whiten(self, x: Array, nodes: Array) -> Array:
        """Return Wx, for x of shape (column, candidate, row), as (column, node, candidate, row)."""
        x = x[:, None]
        whitened = self.coefficients[nodes, 0] * x
        for lag in range(1, self.bandwidth + 1):
            whitened[..., lag:] += self.coefficients[nodes, lag, lag:] * x[..., :-lag]
        return np.asarray(whitened)

    def whiten_all(self, x: Array) -> Array:
        """Return Wx, for x of shape (column, row), as (column, node, row)."""
        return self.whiten(x[:, None], self.all_nodes)[:, :, 0]

    def multiply_transpose(self, x: Array) -> Array:
        """Return W'x for x of shape (column, node, row)."""
        product = self.coefficients[:, 0] * x
        for lag in range(1, self.bandwidth + 1):
            product[..., :-lag] += self.coefficients[:, lag, lag:] * x[..., lag:]
        return np.asarray(product)

    def multiply_precision(self, x: Array) -> Array:
        """Return Qx, for x of shape (column, row), as (column, node, row)."""
        return self.multiply_transpose(self.whiten_all(x))

    @cached_property
    def bands(self) -> list[Array]:
        """The diagonals of Q: bands[lag][node, i] is Q[i, i + lag]."""
        size = self.bandwidth + 1
        row_count = self.coefficients.shape[-1]
        by_column = np.zeros_like(self.coefficients)  # [node, lag, j] is W[j + lag, j]
        for lag in range(size):
            by_column[:, lag, : row_count - lag] = self.coefficients[:, lag, lag:]
        return [
            np.einsum(
                "kaj,kaj->kj",
                by_column[:, lag:, : row_count - lag],
                by_column[:, : size - lag, lag:],
            )
            for lag in range(size)
        ]

    def list_entries(self, t: Array) -> tuple[Array, Array, Array]:
        """Return (earlier, later, weights) such that z'Qz = weights @ (z(earlier) * z(later))."""
        lags = range(self.bandwidth + 1)
        earlier = np.concatenate([t[: len(t) - lag] for lag in lags])
        later = np.concatenate([t[lag:] for lag in lags])
        return earlier, later, np.hstack([self.bands[0], *(2 * band for band in self.bands[1:])])

    @cached_property
    def log_determinants(self) -> Array:
        """log|W| for each node."""
        return np.asarray(np.log(self.coefficients[:, 0]).sum(axis=-1))

    @cached_property
    def error_gains(self) -> Array:
        """The factor by which rounding error in z'Qz exceeds that of a weighted sum of squares."""
        sizes = np.abs(self.coefficients).sum(axis=1) / self.coefficients[0, 0]
        return np.asarray((sizes**2).mean(axis=-1))
