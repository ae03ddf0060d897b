"""The terms whose c is to be located, and the layout of their parameters in one array."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from helpers.aliases import Array
from helpers.terms.base import Term


class TermList(tuple[Term, ...]):
    """A term occurs once for each repeat. The first axis of `c` holds their parameters in turn."""

    @cached_property
    def bounds(self) -> Array:
        return np.hstack([np.empty((2, 0)), *(term.bounds for term in self)])

    @cached_property
    def column_count(self) -> int:
        return sum(term.column_count for term in self)

    @cached_property
    def repeats(self) -> dict[Term, list[int]]:
        """The indexes of each distinct term."""
        return {term: [i for i, other in enumerate(self) if other is term] for term in self}

    def split(self, c: Array) -> list[Array]:
        """Return each term's parameters."""
        edges = accumulate((term.parameter_count for term in self), initial=0)
        return [c[start:stop] for start, stop in pairwise(edges)]

    def locate(self, indexes: Sequence[int]) -> Array:
        """Return the positions in c of the terms at `indexes`, with shape (term, parameter)."""
        positions = self.split(np.arange(self.bounds.shape[1]))
        return np.array([positions[index] for index in indexes], int)

    def evaluate_columns(self, t: Array, c: Array) -> Array:
        """Return every term's columns, with shape (column, candidate, row)."""
        if len(self) == 1:  # saves a copy
            return self[0].evaluate_columns(t, c)
        blocks = [term.evaluate_columns(t, x) for term, x in zip(self, self.split(c), strict=True)]
        return np.concatenate([np.empty((0, c.shape[1], len(t))), *blocks])

    def sort_repeats(self, c: Array) -> Array:
        """Order the repeats of each term by their first parameter, in every candidate."""
        result = c.copy()
        for rows in map(self.locate, self.repeats.values()):
            result[rows] = np.take_along_axis(c[rows], c[rows[:, :1]].argsort(axis=0), axis=0)
        return result

    def to_user_units(self, c: Array) -> Array:
        parts = [term.to_user_units(x) for term, x in zip(self, self.split(c), strict=True)]
        return np.concatenate([c[:0], *parts])
