"""The tall, wide and real tables that whole jobs are timed on. No default was chosen on any of them."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_digits

from harness.matrices import make_matrix


def _digits(times: int) -> np.ndarray:
    """scikit-learn's handwritten digits; copies are jittered, so that they are no duplicates."""
    X = np.tile(load_digits().data, (times, 1))
    return X if times == 1 else X + np.random.default_rng(0).uniform(-0.5, 0.5, X.shape)


# Each makes its table at the usual size (1) or some times that.
MATRICES = {
    "tall": lambda times: make_matrix("overlapping", 100_000 * times, 10, seed=77),
    "wide": lambda times: make_matrix("blobs", 200 * times, 1000, seed=77),
    "digits": _digits,
}


def write_csv(X: np.ndarray, folder: str) -> Path:
    path = Path(folder, f"{len(X):,} x {X.shape[1]:,}.csv")
    pl.DataFrame(X.round(4), schema=[f"measure {n}" for n in range(X.shape[1])], orient="row").write_csv(path)
    return path
