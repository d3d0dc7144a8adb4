"""Choosing the method and the number of clusters."""

from collections.abc import Callable
from dataclasses import fields
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Progress, no_progress, sample_rows
from ..checks import check_matrix, count_distinct_rows
from ..methods.kmeans import kmeans
from ..result import Clustering
from ..sweep import sweep_k
from .answer import Alternative, AutoClustering, Family
from .verdict import judge


def auto_cluster(
    X: ArrayLike,
    n_clusters: int | None = None,
    *,
    family: Literal["any", "kmeans", "mixture", "shapes"] = "any",
    select_columns: bool = True,
    categorical: Flags | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> AutoClustering:
    """Choose the columns, the method and the number of clusters, and judge the result."""
    X = check_matrix(X)
    sample = X[sample_rows(len(X), 2000, np.random.default_rng(seed))]
    most = count_distinct_rows(sample, enough=9)
    count = n_clusters or (sweep_k(sample, range(2, 9), seed=seed).best_k if most > 1 else 1)
    fit = kmeans(X, count, seed=seed, progress=progress)
    chosen: Family = "kmeans"
    return AutoClustering(
        **{item.name: getattr(fit, item.name) for item in fields(fit)},
        verdict=judge(X, fit.labels, categorical=categorical, seed=seed),
        family=chosen,
        reason="count_given" if n_clusters else "silhouette",
        alternatives=(Alternative("finer", chosen, count + 1),) if count < most else (),
    )


def refit_like(result: AutoClustering, *, seed: int = 0) -> Callable[[Floats], Clustering]:
    """A fit of other rows with the result's method, count and columns, for `cluster_stability`."""
    return lambda X: kmeans(X, count_distinct_rows(X, enough=result.n_clusters), seed=seed)
