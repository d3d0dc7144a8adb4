"""A call's memory, and a peer's fit from the same start."""

import tracemalloc
from collections.abc import Callable

import numpy as np
from sklearn.mixture import GaussianMixture


def extra_megabytes(call: Callable[[], object]) -> float:
    """The most memory that Python and NumPy held during a call, beyond what they held before it."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def mixture_from_labels(X: np.ndarray, labels: np.ndarray, covariance: str, tol: float) -> GaussianMixture:
    """scikit-learn's mixture, set to start from the Gaussians of the labelled groups."""
    weights = np.bincount(labels) / len(X)
    groups = [X[labels == cluster] for cluster in range(len(weights))]
    covariances = np.array([np.cov(group.T, bias=True) for group in groups])
    precisions = {
        "full": np.linalg.inv(covariances),
        "tied": np.linalg.inv(np.tensordot(weights, covariances, 1)),
        "diagonal": 1 / np.einsum("kii->ki", covariances),
    }
    return GaussianMixture(
        len(groups),
        covariance_type=covariance[:4],
        tol=tol,
        max_iter=200,
        weights_init=weights,
        means_init=[group.mean(axis=0) for group in groups],
        precisions_init=precisions[covariance],
    )
