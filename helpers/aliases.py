"""Type aliases that every layer uses."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type ModelFunction = Callable[[Array, Any], Any]  # (t, c) -> the n x p design matrix
type Seed = int | np.random.Generator | None
