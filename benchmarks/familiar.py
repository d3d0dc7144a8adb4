"""The Gaussian mixture, the trees and the density methods beside their usual implementations."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

from sklearn.cluster import DBSCAN, HDBSCAN, AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from benchmarks.timing import Row, timed
from clusterlab.core.methods.density import dbscan, hdbscan, k_distances, suggest_radius
from clusterlab.core.methods.hierarchical import genie, hierarchical
from clusterlab.core.methods.kmeans import kmeans
from clusterlab.core.methods.mixture import gaussian_mixture
from clusterlab.core.neighbors.linkage import cut
from harness.matrices import SHAPES, make_matrix
from harness.measures import mixture_from_labels


def run() -> Iterator[Row]:
    for rows in (_mixture, _ward, _dbscan, _hdbscan, _genie):
        for shape in SHAPES:
            yield from rows(shape)
    yield from _long_tables()


def _beside(
    work: str, ours: Callable, peers: dict[str, Callable], target: float | None = None
) -> Iterator[Row]:
    """A row for each peer, which returns labels. The target is for scikit-learn."""
    seconds, result = timed(ours, budget=0.5)
    for peer, call in peers.items():
        peer_seconds, labels = timed(call, budget=0.5)
        note = f"ARI with the peer {adjusted_rand_score(labels, result.labels):.3f}"
        yield Row(work, seconds, peer, peer_seconds, target if peer == "scikit-learn" else None, note=note)


def _mixture(shape: str) -> Iterator[Row]:
    X = make_matrix(shape, 100_000, 8)
    start = kmeans(X, 5).labels
    ours = partial(gaussian_mixture, X, 5, init=start, tol=1e-3)
    peer = partial(mixture_from_labels(X, start, "full", 1e-3).fit_predict, X)
    yield from _beside(f"Gaussian mixture, same start, 100,000 x 8 {shape}", ours, {"scikit-learn": peer}, 8)


def _ward(shape: str) -> Iterator[Row]:
    X = make_matrix(shape, 10_000, 8)
    peers = {"scikit-learn": partial(AgglomerativeClustering(5).fit_predict, X)}
    if find_spec("fastcluster"):
        import fastcluster

        peers["fastcluster"] = lambda: cut(fastcluster.linkage_vector(X, "ward"), 5)
    yield from _beside(f"Ward, 10,000 x 8 {shape}", partial(hierarchical, X, 5), peers, 8)


def _dbscan(shape: str) -> Iterator[Row]:
    X = make_matrix(shape, 20_000, 8)
    eps = suggest_radius(k_distances(X))
    peers = {"scikit-learn": partial(DBSCAN(eps).fit_predict, X)}
    yield from _beside(f"DBSCAN, 20,000 x 8 {shape}", partial(dbscan, X, eps=eps), peers, 4)


def _hdbscan(shape: str) -> Iterator[Row]:
    X = make_matrix(shape, 20_000, 8)
    peers = {"scikit-learn": partial(HDBSCAN(20, copy=True).fit_predict, X)}
    yield from _beside(f"HDBSCAN, 20,000 x 8 {shape}", partial(hdbscan, X, min_cluster_size=20), peers, 2)


def _genie(shape: str) -> Iterator[Row]:
    if find_spec("genieclust"):
        import genieclust

        X = make_matrix(shape, 20_000, 8)
        peers = {"genieclust": lambda: genieclust.Genie(5).fit_predict(X)}
        yield from _beside(f"Genie, 20,000 x 8 {shape}", partial(genie, X, 5), peers)


def _long_tables() -> Iterator[Row]:
    X = make_matrix("overlapping", 100_000, 10)
    calls = {
        "Gaussian mixture": partial(gaussian_mixture, X, 5),
        "Ward": partial(hierarchical, X, 5),
        "Average linkage": partial(hierarchical, X, 5, linkage="average"),
        "Genie": partial(genie, X, 5),
        "DBSCAN": partial(dbscan, X),
        "HDBSCAN": partial(hdbscan, X),
    }
    for name, call in calls.items():
        seconds, result = timed(call, budget=0)
        note = f"fitted on {result.sample_size:,} rows" if result.sample_size else ""
        yield Row(f"{name}, defaults, 100,000 x 10", seconds, target_seconds=4, note=note)
    million = make_matrix("overlapping", 1_000_000, 10)
    yield Row("Nearest of 20,000 fitted rows, 1M x 10", timed(partial(result.predict, million))[0])
