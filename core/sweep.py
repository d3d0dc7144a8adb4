"""k-means over a range of k, scored by silhouette."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints, Progress, no_progress, part_of
from .checks import InputError, TooFewRowsError, check_count, check_matrix, count_distinct_rows
from .methods.kmeans import kmeans
from .metrics.silhouette import sampled_silhouettes


@dataclass(frozen=True, eq=False)
class Sweep:
    ks: tuple[int, ...]  # rising
    inertias: Floats
    silhouettes: Floats  # the mean over the rows; NaN for k = 1
    centers: tuple[Floats, ...]  # for each k, (k, columns)
    best_k: int
    best_at_edge: bool  # a k just outside the range is possible, and might score higher
    sample_size: int | None  # set if the silhouettes come from a sample


def sweep_k(
    X: ArrayLike, ks: Iterable[int] = range(2, 13), *, seed: int = 0, progress: Progress = no_progress
) -> Sweep:
    """Fit k-means for each k. Those above the number of distinct rows are dropped."""
    X = check_matrix(X)
    asked = sorted(set(ks))
    if not asked:
        raise InputError("ks must hold at least one number of clusters")
    for k in asked:
        check_count("each of ks", k)
    n_distinct = count_distinct_rows(X, enough=asked[-1] + 1)
    tried = tuple(int(k) for k in asked if k <= n_distinct)
    if not tried:
        raise TooFewRowsError(asked[0], n_distinct)
    centers, inertias = [], []

    def labelings() -> Iterator[Ints]:
        for i, k in enumerate(tried):
            progress(0.8 * i / len(tried))
            fit = kmeans(X, k, seed=seed, n_init=1 if len(X) > 20_000 else 10)
            centers.append(fit.centers)
            inertias.append(fit.objective)
            yield fit.labels

    rows, scores = sampled_silhouettes(X, labelings(), seed=seed, progress=part_of(progress, 0.8, 1))
    silhouettes = scores.mean(axis=1)
    best_k = tried[np.nan_to_num(silhouettes, nan=-np.inf).argmax()]
    return Sweep(
        ks=tried,
        inertias=np.array(inertias),
        silhouettes=silhouettes,
        centers=tuple(centers),
        best_k=best_k,
        best_at_edge=best_k == tried[-1] < n_distinct or best_k == tried[0] > 2,
        sample_size=len(rows) if len(rows) < len(X) else None,
    )
