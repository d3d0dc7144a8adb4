"""The search's fitness as published, as far as it can be rebuilt: the I-index of the raw columns."""

import numpy as np
from numpy.random import Generator

from ..arrays import Flags, Floats, Ints, cluster_means, cluster_sizes
from ..distances import Points, squared_distances
from .search_columns import rounding_variance
from .search_encoding import LEAST_CENTERS, Encoding, active
from .search_optimizers import Population, Problem


class PenalizedIIndex(Problem):
    gravity, cooling, greedy = 100, 20, False

    def __init__(self, X: Floats, max_clusters: int) -> None:
        """X is centred, and otherwise raw."""
        self.X = X
        self.moments = np.hstack([X, X**2])
        self.variances = X.var(axis=0)
        self.rounding = rounding_variance(X)
        self.encoding = Encoding(max_clusters, X.min(axis=0), np.ptp(X, axis=0))

    def start(self, n_agents: int, rng: Generator) -> Floats:
        return self.encoding.random_agents(n_agents, rng)

    def switched_on(self, agents: Floats) -> tuple[Flags, Flags]:
        centers, columns = self.encoding.center_thresholds(agents), self.encoding.column_thresholds(agents)
        return (
            active(centers, centers.mean(axis=-1, keepdims=True), LEAST_CENTERS),
            active(columns, columns.mean(axis=-1, keepdims=True), 1),
        )

    def evaluate(self, agents: Floats) -> Population:
        agents = agents.copy()
        for agent, centers_on, columns_on in zip(agents, *self.switched_on(agents), strict=True):
            self._overwrite_thresholds(agent, centers_on, columns_on)
        fitness = [self._fitness(*parts) for parts in zip(agents, *self.switched_on(agents), strict=True)]
        return Population(agents, np.array(fitness))

    def _overwrite_thresholds(self, agent: Floats, centers_on: Flags, columns_on: Flags) -> None:
        """A column's threshold becomes its importance, and an active centre's its cluster's spread."""
        labels, _ = self._assign(agent, centers_on, columns_on)
        n_clusters = int(centers_on.sum())
        means, squares = np.hsplit(cluster_means(self.moments, labels, n_clusters), 2)
        variances = np.maximum(squares - means**2, 0)
        filled = cluster_sizes(labels, n_clusters) > 0
        self.encoding.column_thresholds(agent)[:] = importance(variances[filled], self.variances)
        spreads = np.sqrt(variances.sum(axis=1) / self.variances.sum())
        self.encoding.center_thresholds(agent)[centers_on] = np.minimum(spreads, 1)

    def _fitness(self, agent: Floats, centers_on: Flags, columns_on: Flags) -> float:
        _, squares = self._assign(agent, centers_on, columns_on)
        centers = self.encoding.centers(agent)[centers_on][:, columns_on]
        (k, a), d = centers.shape, len(columns_on)
        as_one = np.sqrt(self.moments[:, d:] @ columns_on).mean()
        # Without a floor, centres on the two values of a flag would score infinity.
        within = max(np.sqrt(squares).mean(), np.sqrt(self.rounding @ columns_on))
        index = (as_one / within / k) ** 2 * squared_distances(centers, centers).max()
        return float(index * max(self.encoding.n_centers - k, 1) * ((d - a) / (d - 1) if d > 1 else 1))

    def _assign(self, agent: Floats, centers_on: Flags, columns_on: Flags) -> tuple[Ints, Floats]:
        """Labels and squared distances. If a cluster is empty, the agent's centres are first moved in."""
        points = Points(self.X[:, columns_on], precise=True)
        centers = self.encoding.centers(agent)
        used = centers[centers_on][:, columns_on]
        labels, squares = points.nearest(used)
        if cluster_sizes(labels, len(used)).all():
            return labels, squares
        distances, count = points.distances(used), len(self.X) // len(used)
        nearest_rows = distances <= np.partition(distances, count - 1)[:, count - 1, None]
        centers[centers_on] = nearest_rows @ self.X / nearest_rows.sum(axis=1, keepdims=True)
        self.encoding.write_centers(agent, centers)
        return points.nearest(centers[centers_on][:, columns_on])


def importance(within: Floats, total: Floats) -> Floats:
    """The paper's TF from (clusters, columns) variances: the mean share of a column's variance removed."""
    kept = np.divide(within.mean(axis=0), total, out=np.ones(len(total)), where=total > 0)
    removed: Floats = np.clip(1 - kept, 0, 1)
    return removed
