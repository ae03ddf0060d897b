"""Call a user's model function for its design matrix, and validate what it returns."""

from typing import Any

import numpy as np

from helpers.aliases import Array, ModelFunction
from helpers.inputs.observations import Observations


class UserFunction:
    """Evaluates function(t, c). With `is_vector`, c is an array and may give non-finite columns."""

    def __init__(self, function: ModelFunction, data: Observations, is_vector: bool) -> None:
        self.function = function
        self.data = data
        self.is_vector = is_vector
        self.column_count: int | None = None
        # The function sees tied rows in the caller's order, in case it holds a value for each row.
        order = np.lexsort([data.input_rows, data.t])
        self.is_input_sorted = bool((np.diff(data.input_rows[order]) > 0).all())
        self.row_order: Any = slice(None) if (np.diff(order) > 0).all() else np.argsort(order)

    def evaluate(self, t: Array, c: Array, columns: Any = slice(None)) -> Array:
        """Return the chosen columns with shape (column, candidate, row).

        `data.t` itself stands for the rows of the data, and any other array for new times.
        """
        if t is self.data.t:
            return self._evaluate(t, c, columns)[..., self.row_order]
        # Between the data's ends, t[0] and t.max() mean what they did in the fit.
        padded = np.concatenate([self.data.t[:1], t, self.data.t[-1:]])
        return self._evaluate(padded, c, columns)[..., 1:-1]

    def check_new_times(self, t: Array, c: Array, columns: Any) -> None:
        """Raise ValueError if the row for one time depends on which other times are given."""
        apart = np.concatenate(
            [self._evaluate(self.data.t, c, columns), self.evaluate(t, c, columns)], 2
        )
        together = self.evaluate(np.concatenate([self.data.t, t]), c, columns)
        if (np.abs(apart - together) > 1e-9 * np.abs(together).max(initial=0)).any():
            raise ValueError(
                "model's row for a time depends on the other times it is given, so it cannot "
                "predict. Put a fixed number in place of the likes of t.mean() or t.max()."
            )

    def check_row_order(self, c: Array) -> None:
        """Raise ValueError if sorting has moved the rows of a model that holds a value for each.

        Such a model fails on fewer times, and its rows stay where they are when the times move.
        """
        if self.is_input_sorted:
            return
        t = self.data.t
        try:
            self._evaluate(t[1:], c[:, :1])
        except Exception:  # the user's function may fail in any way
            original = self._evaluate(t, c)
            change = self._evaluate(np.roll(t, 1), c) - np.roll(original, 1, axis=-1)
            if (np.abs(change) > 1e-9 * np.abs(original).max(axis=-1, keepdims=True)).any():
                raise ValueError(
                    "model seems to use an array with a value for each row, but t is out of "
                    "order, so the rows would not match. Sort the table by time first."
                ) from None

    def _evaluate(self, t: Array, c: Array, columns: Any = slice(None)) -> Array:
        with np.errstate(all="ignore"):  # the error below says more than a warning would
            values = c.T.copy() if self.is_vector else c[0].tolist()
            matrices = np.array([self._call(t, value) for value in values], float)
        selected = np.ascontiguousarray(matrices.swapaxes(0, 1)[columns])
        if not self.is_vector and not np.isfinite(selected).all():
            candidate, column, row = np.argwhere(~np.isfinite(matrices))[0]
            raise ValueError(
                f"model returned a non-finite value, {matrices[candidate, column, row]}, "
                f"at c = {float(c[0, candidate])!r} (column {column}, t = {t[row]:g})"
            )
        return selected

    def _call(self, t: Array, c: Any) -> Array:
        try:
            matrix = np.asarray(self.function(t.copy(), c))  # a copy, since it may write to t
        except (ValueError, IndexError) as error:
            if len(t) == self.data.input_row_count:
                raise
            raise ValueError(
                f"model failed at c = {c!r}: {error}. It was given {len(t)} times, not the "
                f"table's {self.data.input_row_count}. If it uses an array with a value for each "
                "row, the rows must all be complete, and it cannot predict or plot."
            ) from error
        if matrix.shape == t.shape:
            matrix = matrix[:, None]
        if matrix.ndim != 2 or matrix.shape != (len(t), self.column_count or matrix.shape[1] or 1):
            raise ValueError(
                f"model returned shape {matrix.shape} at c = {c!r}, not ({len(t)}, "
                f"{self.column_count or 'p'}): a row for each time, as np.column_stack makes"
            )
        if matrix.dtype.kind not in "biuf":
            raise ValueError(f"model returned {matrix.dtype} at c = {c!r}, not real numbers")
        self.column_count = matrix.shape[1]
        return matrix.T
