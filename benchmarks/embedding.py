"""t-SNE beside scikit-learn's and openTSNE's, at their defaults. Trustworthiness is of 10 neighbours."""

from collections.abc import Iterator

import numpy as np
import openTSNE
from sklearn.datasets import load_digits, make_blobs
from sklearn.manifold import TSNE, trustworthiness

from benchmarks.timing import Row, timed
from clusterlab.core import tsne

PEERS = {
    "scikit-learn": lambda X: TSNE(random_state=0, n_jobs=-1).fit_transform(X),
    "openTSNE": lambda X: np.asarray(openTSNE.TSNE(random_state=0, n_jobs=-1).fit(X)),
}


def run() -> Iterator[Row]:
    blobs = make_blobs(10_000, 20, centers=12, cluster_std=np.linspace(1, 6, 12), random_state=1)[0]
    for name, X in {"digits, 1,797 x 64": load_digits().data, "uneven blobs, 10,000 x 20": blobs}.items():
        seconds, ours = timed(lambda X=X: tsne(X))
        for peer, fit in PEERS.items():
            peer_seconds, theirs = timed(lambda X=X, fit=fit: fit(X))
            own, other = (trustworthiness(X, Y, n_neighbors=10) for Y in (ours, theirs))
            yield Row(
                name, seconds, peer, peer_seconds, 10, note=f"trustworthiness {own:.4f} against {other:.4f}"
            )
