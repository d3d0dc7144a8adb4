"""k-means, the sweep over k and the silhouette beside scikit-learn, its Intel build, and faiss."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import silhouette_samples, silhouette_score
from sklearn.preprocessing import scale

from benchmarks.timing import Row, timed
from clusterlab.core.methods.kmeans import kmeans
from clusterlab.core.methods.kmeans.sweep import sweep_k
from clusterlab.core.metrics.silhouette import SAMPLE_SIZE, silhouette
from harness.matrices import SHAPES, make_matrix
from harness.measures import extra_megabytes

# rows, columns, clusters
SMALL = [(150, 4, 3), (5_000, 10, 8)]
LARGE = [(100_000, 16, 8), (1_000_000, 8, 10), (50_000, 128, 30)]
SEEDS = range(20)

Peer = Callable[[np.ndarray, int], np.ndarray]  # from a table and k to the centres


def scikit_learn(X: np.ndarray, k: int, n_init: int = 10, seed: int = 0) -> np.ndarray:
    return KMeans(k, n_init=n_init, random_state=seed).fit(X).cluster_centers_


def intelex(X: np.ndarray, k: int, n_init: int = 10) -> np.ndarray:
    from sklearnex.cluster import KMeans as IntelKMeans

    return IntelKMeans(k, n_init=n_init, random_state=0).fit(X).cluster_centers_


def faiss_defaults(X: np.ndarray, k: int) -> np.ndarray:
    """faiss trains on a sample, so labelling all rows is part of the job."""
    import faiss

    rows, model = X.astype(np.float32), faiss.Kmeans(X.shape[1], k)
    model.train(rows)
    model.assign(rows)
    return model.centroids


def inertia(X: np.ndarray, centers: np.ndarray) -> float:
    """Every side's centres are scored by the same float64 code."""
    centers = centers.astype(np.float64)
    return float((X**2).sum() + ((centers**2).sum(axis=1) - 2 * X @ centers.T).min(axis=1).sum())


def peers(n_rows: int) -> Iterator[tuple[str, Peer, float | None]]:
    """Each installed peer, with the ratio that we aim for on a table of this many rows."""
    large = n_rows >= 50_000
    one_start_target = 2 if n_rows >= 1_000_000 else None
    yield "scikit-learn, 10 starts", scikit_learn, 10 if large else 2
    if one_start_target:
        yield "scikit-learn, 1 start", partial(scikit_learn, n_init=1), one_start_target
    if find_spec("sklearnex"):
        yield "scikit-learn-intelex, 10 starts", intelex, 3 if large else None
        yield "scikit-learn-intelex, 1 start", partial(intelex, n_init=1), one_start_target
    if find_spec("faiss"):
        yield "faiss, defaults", faiss_defaults, None


def beside_peers(name: str, X: np.ndarray, k: int) -> Iterator[Row]:
    seconds, fit = timed(lambda: kmeans(X, k), budget=0.5)
    megabytes = extra_megabytes(lambda: kmeans(X, k))
    work = f"k-means, {name}, {len(X):,} x {X.shape[1]}, k = {k}"
    for peer_name, peer, target in peers(len(X)):
        peer_seconds, centers = timed(partial(peer, X, k), budget=0.3)
        note = f"inertia {fit.objective / inertia(X, centers) - 1:+.3%}; input {X.nbytes / 1e6:.2g} MB"
        yield Row(work, seconds, peer_name, peer_seconds, target, megabytes=megabytes, note=note)


def over_seeds(name: str, tables: list[np.ndarray], k: int) -> Row:
    """The mean time of a fit, and how often its inertia is within 0.1% of the peer's."""
    cases = list(zip(tables, SEEDS, strict=True))
    seconds, fits = timed(lambda: [kmeans(X, k, seed=seed) for X, seed in cases], budget=0.2)
    peer_seconds, found = timed(lambda: [scikit_learn(X, k, seed=seed) for X, seed in cases], budget=0.2)
    ratios = np.array(
        [fit.objective / inertia(*peer) for fit, *peer in zip(fits, tables, found, strict=True)]
    )
    work = f"k-means over {len(cases)} seeds, {name}, {len(tables[0]):,} x {tables[0].shape[1]}, k = {k}"
    note = f"inertia within 0.1% in {(ratios <= 1.001).sum()} of {len(cases)}; mean {ratios.mean() - 1:+.3%}"
    return Row(work, seconds / len(cases), "scikit-learn, 10 starts", peer_seconds / len(cases), 2, note=note)


def sweep(n_rows: int) -> Row:
    """The loop scores a sample of the same size as ours."""
    X = make_matrix("overlapping", n_rows, 10)

    def loop() -> list[float]:
        fits = (KMeans(k, n_init=10, random_state=0).fit(X) for k in range(2, 13))
        return [silhouette_score(X, fit.labels_, sample_size=SAMPLE_SIZE, random_state=0) for fit in fits]

    seconds, ours = timed(lambda: sweep_k(X))
    peer_seconds, scores = timed(loop)
    work = f"Sweep of k = 2 to 12 with silhouettes, {n_rows:,} x 10"
    note = f"best k {ours.best_k} against {np.argmax(scores) + 2}"
    return Row(work, seconds, "scikit-learn loop", peer_seconds, target_ratio=10, note=note)


def exact_silhouette() -> Row:
    X = make_matrix("overlapping", 20_000, 10)
    labels = kmeans(X, 5).labels
    seconds, ours = timed(lambda: silhouette(X, labels))
    peer_seconds, theirs = timed(lambda: silhouette_samples(X, labels))
    note = f"largest difference {np.abs(ours - theirs).max():.0e}"
    return Row("Exact silhouette, 20,000 x 10", seconds, "scikit-learn", peer_seconds, 8, note=note)


def run() -> Iterator[Row]:
    for _, peer, _ in peers(0):
        peer(make_matrix("blobs", 500, 2), 2)  # imports and thread pools are not part of any timing
    for name, X in [("Iris", load_iris().data), ("Wine, standardised", scale(load_wine().data))]:
        yield over_seeds(name, [X] * len(SEEDS), 3)
    for n_rows, n_columns, k in SMALL:
        for shape in SHAPES:
            yield over_seeds(shape, [make_matrix(shape, n_rows, n_columns, k, seed) for seed in SEEDS], k)
        yield from beside_peers("overlapping", make_matrix("overlapping", n_rows, n_columns, k), k)
    for n_rows, n_columns, k in LARGE:
        for shape in SHAPES:
            yield from beside_peers(shape, make_matrix(shape, n_rows, n_columns, k), k)
    yield sweep(5_000)
    yield sweep(50_000)
    X = make_matrix("overlapping", 1_000_000, 10)
    yield Row("Sweep of k = 2 to 12, 1,000,000 x 10", timed(lambda: sweep_k(X))[0], target_seconds=1)
    yield exact_silhouette()
