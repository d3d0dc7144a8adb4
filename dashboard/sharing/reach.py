"""Where the fitted rows lie, so that a new row which is like none of them can be flagged.

Each cluster is covered with a few balls, which can follow a band or a ring as one ball cannot.
"""

from dataclasses import dataclass, replace

import numpy as np

from clusterlab.core import Clustering, kmeans
from clusterlab.core.arrays import Flags, Floats, sample_rows
from clusterlab.core.checks import count_distinct_rows
from clusterlab.core.distances import Points
from clusterlab.dashboard.preprocessing.encoders import NumberEncoder, numbers_for
from clusterlab.dashboard.preprocessing.features import Features

ROWS_PER_BALL = 30
MOST_BALLS = 10  # per cluster
SAMPLE_ROWS = 2000
MARGIN = 1.25
LEAST_RADIUS = 1e-6


@dataclass(frozen=True, eq=False)
class Reach:
    """Lengths are in the prepared matrix, with its columns multiplied by `scales`."""

    scales: Floats
    centers: Floats
    radii: Floats
    most_pulled: float  # how far the preparation had to pull in an extreme value

    def misses(self, features: Features) -> Flags:
        """The matrix rows that lie in no ball, or came from farther out than any fitted row."""
        outside = np.ones(len(features.matrix), dtype=bool)
        if len(self.centers):
            points = Points(features.matrix * self.scales, precise=True)
            for rows, squares in points.distance_blocks(self.centers):
                outside[rows] = (squares > self.radii[:, None] ** 2).all(axis=0)
        return outside | (_pulled(features, self.scales) > self.most_pulled)


def reach_of(features: Features, result: Clustering) -> Reach:
    """No row of a cluster is missed by it."""
    n_columns, weights = features.matrix.shape[1], result.feature_weights
    scales = np.ones(n_columns) if weights is None else np.sqrt(weights / weights.max())
    centers: list[Floats] = [np.empty((0, n_columns))]
    radii = [np.empty(0)]
    for cluster in np.flatnonzero(result.sizes):
        own = features.matrix[result.labels == cluster]
        own *= scales
        sample = own[sample_rows(len(own), SAMPLE_ROWS, np.random.default_rng(0))]
        count = count_distinct_rows(sample, enough=int(np.clip(len(own) // ROWS_PER_BALL, 1, MOST_BALLS)))
        middles = kmeans(sample, count).centers
        nearest, squares = Points(own, precise=True).nearest(middles)
        farthest = np.zeros(count)
        np.maximum.at(farthest, nearest, squares)
        centers.append(middles)
        # A ball around a few stray rows would be too tight for their neighbours.
        radii.append(MARGIN * np.sqrt(np.maximum(farthest, np.median(farthest))) + LEAST_RADIUS)
    most_pulled = MARGIN * float(_pulled(features, scales).max())
    return Reach(scales, np.concatenate(centers), np.concatenate(radii), most_pulled)


def _pulled(features: Features, scales: Floats) -> Floats:
    """Per matrix row, the farthest that one of its values was pulled in."""
    lengths = np.zeros(len(features.matrix))
    rows = np.flatnonzero(features.clipped)
    encoders = [encoder for encoder in features.fitted.encoders for _ in encoder.names]
    for encoder, scale in zip(encoders, scales, strict=True):
        if len(rows) and scale and isinstance(encoder, NumberEncoder) and encoder.fences:
            values = numbers_for(encoder, features.values)[rows]
            with np.errstate(over="ignore"):
                moved = replace(encoder, fences=None).encode(values)[0] - encoder.encode(values)[0]
            np.maximum.at(lengths, features.object_of_row[rows], scale * np.abs(moved))
    return lengths
