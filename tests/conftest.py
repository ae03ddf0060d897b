"""In the test process, `load` reads the published tables. Kernels read `datasets/`."""

import matplotlib.pyplot as plt
import pytest

from helpers import datasets
from tests.published import PUBLISHED_TABLES

# Set on import, because test modules call `load` during collection.
datasets.TABLE_DIRECTORY = PUBLISHED_TABLES


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
