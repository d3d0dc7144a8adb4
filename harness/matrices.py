"""Seeded matrices of a few plain shapes."""

import numpy as np

SHAPES = ("blobs", "overlapping", "uniform", "log-normal")


def make_matrix(shape: str, n_rows: int, n_columns: int, n_groups: int = 5, seed: int = 0) -> np.ndarray:
    rng = np.random.default_rng(seed)
    if shape == "uniform":
        return rng.random((n_rows, n_columns))
    noise = rng.standard_normal((n_rows, n_columns))
    if shape == "log-normal":
        return np.exp(noise)
    if shape == "blobs":
        return rng.uniform(-10, 10, (n_groups, n_columns))[rng.integers(n_groups, size=n_rows)] + noise
    groups = rng.choice(n_groups, n_rows, p=rng.dirichlet(np.full(n_groups, 2.0)))
    centers = rng.normal(0, 4 / np.sqrt(n_columns), (n_groups, n_columns))
    return centers[groups] + noise * rng.uniform(0.5, 1.5, n_groups)[groups, None]


def among_noise(n_rows: int, n_noise: int, n_groups: int = 3, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Groups in the first three columns, then columns of noise; and each row's group.

    The centres lie evenly round a tilted circle, six standard deviations from their neighbours.
    """
    rng = np.random.default_rng(seed)
    groups = rng.integers(n_groups, size=n_rows)
    angles = 2 * np.pi * (np.arange(n_groups)[:, None] / n_groups + np.arange(3) / 3) + np.pi / 6
    centers = np.cos(angles)
    X = rng.standard_normal((n_rows, 3 + n_noise))
    X[:, :3] += 6 * centers[groups] / np.linalg.norm(centers[0] - centers[1])
    return X, groups
