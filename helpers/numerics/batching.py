"""Loops over many candidates, with bounded memory and a progress bar."""

import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np
lazy from tqdm import tqdm

from helpers.aliases import Array

PROGRESS_DELAY_SECONDS = 3


def map_batches(function: Callable[..., Array], batch_size: int, *arrays: Array) -> Array:
    """Apply `function` to slices of the last axis of `arrays`, and concatenate the results."""
    size = max(batch_size, 1)
    if arrays[0].shape[-1] <= size:
        return function(*arrays)
    starts = track_progress(range(0, arrays[0].shape[-1], size), "evaluating")
    return np.concatenate([function(*(x[..., i : i + size] for x in arrays)) for i in starts], -1)


def track_progress[T](items: Sequence[T], description: str) -> Iterator[T]:
    """Yield `items`, with a progress bar once the loop has run for PROGRESS_DELAY_SECONDS."""
    start_time = time.monotonic()
    for index, item in enumerate(items):
        if time.monotonic() - start_time > PROGRESS_DELAY_SECONDS:
            yield from tqdm(items[index:], description, len(items), leave=False, initial=index)
            return
        yield item
