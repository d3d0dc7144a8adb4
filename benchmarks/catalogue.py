"""Every method through the library, with 5 clusters where it takes a number. Memory is beyond the input."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.files import MATRICES
from benchmarks.timing import Row, timed
from clusterlab.core import kmeans, scale_columns
from clusterlab.core.methods.guided import keep_share
from clusterlab.dashboard.analysis.methods import AUTOMATIC, METHODS
from harness.measures import extra_megabytes


def run() -> Iterator[Row]:
    for title, make in MATRICES.items():
        usual, large = (scale_columns(make(times)) for times in (1, 10))
        for method in METHODS.values():
            parameters = {} if method is AUTOMATIC else {"n_clusters": 5}
            fits = []
            for X in (usual, large):
                known = keep_share(np.array(kmeans(X, 5).labels), 0.1) if method.uses_labels else None
                fits.append(partial(method.fit, X, **parameters, known=known))
            (short, _), (seconds, result) = (timed(fit, budget=0.2) for fit in fits)
            sampled = f"; fitted on {result.sample_size:,} rows" if result.sample_size else ""
            yield Row(
                f"{method.title}, {title}, {len(large):,} x {large.shape[1]:,}",
                seconds,
                megabytes=extra_megabytes(fits[1]),
                note=f"{short:.2g} s on a tenth; input {large.nbytes / 1e6:.0f} MB{sampled}",
            )
