"""The course's models, as the lectures write them.

A model is any function of t and c that returns a design matrix. `seasonal` and `polynomial`
return models that have no c, to add to the others in a list.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from helpers.aliases import Array
from helpers.inputs.parsing import parse_column, parse_count, parse_number
from helpers.inputs.time_axis import parse_unit

MAX_DEGREE = 10
MAX_HARMONICS = 100


def change_of_slope(t: Any, c: float) -> Array:
    """Return the design matrix of b0 + b1 t + b2 (t - c)+, a line whose slope changes at c.

    Parameters
    ----------
    t : array_like of shape (n,)
        The times.
    c : float
        The time of the change.

    Returns
    -------
    ndarray of shape (n, 3)

    Examples
    --------
    >>> change_of_slope([1, 2, 3], 1.5)
    array([[1. , 1. , 0. ],
           [1. , 2. , 0.5],
           [1. , 3. , 1.5]])
    """
    t = parse_column(t, "t")
    return np.column_stack([np.ones_like(t), t, np.maximum(t - parse_number(c, "c"), 0)])


def level_shift(t: Any, c: float) -> Array:
    """Return the design matrix of b0 + b1 [t > c], a level that steps by b1 after c.

    Parameters
    ----------
    t : array_like of shape (n,)
        The times.
    c : float
        The time of the shift.

    Returns
    -------
    ndarray of shape (n, 2)

    Examples
    --------
    >>> level_shift([1, 2, 3], 1.5)
    array([[1., 0.],
           [1., 1.],
           [1., 1.]])
    """
    t = parse_column(t, "t")
    return np.column_stack([np.ones_like(t), t > parse_number(c, "c")])


def exponential(t: Any, c: float) -> Array:
    """Return the design matrix of b0 + b1 exp(-c t), an approach to b0 at rate c.

    Parameters
    ----------
    t : array_like of shape (n,)
        The times, used as they are. `rss` and `fit` count them from the first observation.
    c : float
        The rate of decay. A negative rate is growth.

    Returns
    -------
    ndarray of shape (n, 2)

    Examples
    --------
    >>> exponential([0, 1, 2], np.log(2))
    array([[1.  , 1.  ],
           [1.  , 0.5 ],
           [1.  , 0.25]])
    """
    t = parse_column(t, "t")
    return np.column_stack([np.ones_like(t), np.exp(-parse_number(c, "c") * t)])


def sinusoid(t: Any, c: float) -> Array:
    """Return the design matrix of b0 + b1 cos(2 pi c t) + b2 sin(2 pi c t), a cycle.

    Parameters
    ----------
    t : array_like of shape (n,)
        The times.
    c : float
        The frequency, in cycles per unit of t.

    Returns
    -------
    ndarray of shape (n, 3)

    Examples
    --------
    >>> sinusoid([0, 1, 2], 1 / 4).round(6)
    array([[ 1.,  1.,  0.],
           [ 1.,  0.,  1.],
           [ 1., -1.,  0.]])
    """
    t = parse_column(t, "t")
    angle = 2 * np.pi * (parse_number(c, "c") * t % 1)  # whole turns would only add rounding error
    return np.column_stack([np.ones_like(t), np.cos(angle), np.sin(angle)])


@dataclass(frozen=True)
class PolynomialModel:
    degree: int

    def __repr__(self) -> str:
        return f"polynomial({self.degree})"


@dataclass(frozen=True)
class SeasonalModel:
    period: float | str
    harmonics: int

    def __repr__(self) -> str:
        period = repr(self.period) if isinstance(self.period, str) else f"{self.period:g}"
        return f"seasonal({period}, harmonics={self.harmonics})"


def polynomial(degree: int) -> PolynomialModel:
    """Return the model b0 + b1 t + ... + bd t^d, for `fit`.

    Parameters
    ----------
    degree : int
        The highest power d, from 0 to 10.

    Returns
    -------
    PolynomialModel

    Examples
    --------
    >>> from helpers import fit
    >>> fit(polynomial(2), [0, 1, 2, 3, 4], [1, 3, 7, 13, 21]).params.round(6).tolist()
    [1.0, 1.0, 1.0]
    """
    return PolynomialModel(parse_count(degree, "degree", 0, MAX_DEGREE))


def seasonal(period: float | str, harmonics: int = 1) -> SeasonalModel:
    """Return the model of a season of known period, for `fit`.

    Beside an intercept, its columns are cos(2 pi k t / period) and sin(2 pi k t / period) for
    k = 1, ..., `harmonics`.

    Parameters
    ----------
    period : float or str
        The period in the units of t. With dates it may be a unit such as "Y" or "W".
    harmonics : int, default 1
        The number of sinusoids. More of them allow a sharper shape.

    Returns
    -------
    SeasonalModel

    Examples
    --------
    >>> from helpers import fit
    >>> fit(seasonal(4), range(8), [7, 8, 3, 2, 7, 8, 3, 2]).params.round(6).tolist()
    [5.0, 2.0, 3.0]
    """
    if isinstance(period, str):
        parse_unit(period, "period")
    else:
        period = parse_number(period, "period")
        if period <= 0:
            raise ValueError(f"period must be positive, not {period:g}")
    return SeasonalModel(period, parse_count(harmonics, "harmonics", 1, MAX_HARMONICS))
