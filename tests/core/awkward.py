"""Tables that trouble a neighbour search: ties, copies, and values that drown rounding."""

import numpy as np

from harness.matrices import make_matrix


def _tables():
    rng = np.random.default_rng(0)
    groups = make_matrix("overlapping", 400, 3)
    untied = {
        "groups": groups,
        "one column": make_matrix("log-normal", 300, 1),
        "wide": make_matrix("blobs", 40, 120),
        "constant column": np.column_stack([np.full(400, 0.1), groups]),
        "timestamps": groups + np.array([1.7e9, 0, 0]),
        "far groups": groups + 3e7 * rng.integers(2, size=(400, 1)),
        "outlier": np.vstack([np.full((1, 3), 1e12), groups]),
        "tiny units": groups * 1e-30,
        "huge units": groups * 1e30,
    }
    tied = {
        "ratings": rng.integers(1, 6, (500, 3)).astype(float),
        "copies": groups[rng.integers(120, size=500)],
        "even steps": np.arange(200.0)[:, None],
    }
    return untied, tied


UNTIED, TIED = _tables()
TABLES = UNTIED | TIED


def same_partition(first, second):
    """Whether two labelings differ only in how their clusters are numbered, noise staying noise."""
    pairs = set(zip(first.tolist(), second.tolist(), strict=True))
    return len(pairs) == len(set(first)) == len(set(second)) and np.array_equal(first < 0, second < 0)
