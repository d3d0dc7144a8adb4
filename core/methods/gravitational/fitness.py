"""The search's two fitnesses: a likelihood ratio (the default), and the paper's I-index."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...arrays import Flags, Floats, Ints, Progress, cluster_means, cluster_sizes
from ...distances import Points, smallest, squared_distances
from .optimizers import LEAST_CENTERS, Encoding, Population, Problem, active
from .warping import VARIANCE_FLOOR, has_spike, is_code, rounding_variance

CUTOFF = 0.5
# What rounding hides in an even flag. With it, a code or a spike cannot pay for a split on its own.
CODE_VARIANCE = 1 / 3
POLISH_ROUNDS = 10
MOST_POLISH_STEPS = 200


class _Groups(NamedTuple):
    """The clusters of every agent."""

    centers: Floats  # (agents, centres, columns)
    shares: Floats  # (agents, centres): the share of the rows in each
    within: Floats  # (agents, columns, columns): the pooled covariance; the identity on inactive columns


class LikelihoodGain(Problem):
    gravity, cooling, greedy = 10, 2, True

    # The best clustering evaluated so far: nearest of `best_centers`, on `Z[:, best_columns] @ best_axes`.
    record: float
    best_columns: Flags
    best_axes: Floats
    best_centers: Floats

    def __init__(self, Z: Floats, max_clusters: int, n_offered: int) -> None:
        """Z is standardised, and its columns were picked from `n_offered`."""
        self.points = Points(Z)
        self.encoding = Encoding(max_clusters, Z.min(axis=0), np.ptp(Z, axis=0))
        self.n_offered = n_offered
        hidden = (
            np.maximum(rounding_variance(Z), CODE_VARIANCE * (is_code(Z) | has_spike(Z))) + VARIANCE_FLOOR
        )
        self.covariance = Z.T @ Z / len(Z) + np.diag(hidden)
        self.record = -np.inf

    def start(self, n_agents: int, rng: Generator) -> Floats:
        """Centres on random rows. Useful columns may be few or many, so agents start with few or many."""
        agents = self.encoding.random_agents(n_agents, rng)
        self.encoding.write_centers(agents, self._random_centers(n_agents, rng))
        thresholds = self.encoding.column_thresholds(agents)
        shares = self.points.n_columns ** -rng.random((n_agents, 1))
        thresholds[:] = (thresholds + (rng.random(thresholds.shape) < shares)) / 2
        return agents

    def switched_on(self, agents: Floats) -> tuple[Flags, Flags]:
        return (
            active(self.encoding.center_thresholds(agents), CUTOFF, LEAST_CENTERS),
            active(self.encoding.column_thresholds(agents), CUTOFF, 1),
        )

    def evaluate(self, agents: Floats, rounds: int = 2) -> Population:
        centers_on, columns_on = self.switched_on(agents)
        groups = self._settle(agents, rounds)
        settled = agents.copy()
        self.encoding.write_centers(settled, groups.centers)

        n, k, a = self.points.n_rows, centers_on.sum(axis=1), columns_on.sum(axis=1)
        tightening = np.linalg.slogdet(self._total(columns_on))[1] - np.linalg.slogdet(groups.within)[1]
        entropy = -(groups.shares * np.log(np.maximum(groups.shares, 1e-12))).sum(axis=1)
        parameters = (k - 1) * (a + 1) * np.log(n) / 2 + a * np.log(self.n_offered)
        # Naming a row's cluster costs between the two: ln K alone would halve a large group to even out
        # the sizes, and the entropy alone would make a cluster of every tail.
        gain = tightening / 2 - (np.log(k) + entropy) / 2 - parameters / n
        fitness = np.where(gain > 0, gain * np.maximum(1 - k / np.sqrt(n), 1 / n), gain)
        if fitness[best := fitness.argmax()] > self.record:
            self.record = fitness[best]
            self._keep(centers_on[best], columns_on[best], groups.centers[best], groups.within[best])
        return Population(settled, fitness)

    def polish(self, best: Population, rng: Generator, progress: Progress) -> bool:
        """Take the best single change until none gains. Says whether that point was reached."""
        for step in range(MOST_POLISH_STEPS):
            progress(step / (step + 5))
            before = self.record
            best = best.fittest(self.evaluate(self._neighbours(best.best, rng), POLISH_ROUNDS), 1)
            if self.record - before < 1e-5:
                return True
        return False

    def _keep(self, centers_on: Flags, columns_on: Flags, centers: Floats, within: Floats) -> None:
        """Note how the best agent so far assigns rows: its genes alone do not hold its covariance."""
        axes = np.linalg.inv(np.linalg.cholesky(within[np.ix_(columns_on, columns_on)])).T
        self.best_columns, self.best_axes = columns_on, axes
        self.best_centers = centers[np.ix_(centers_on, columns_on)] @ axes

    def _neighbours(self, agent: Floats, rng: Generator) -> Floats:
        """The agent itself, with each threshold flipped, with each centre on a random row, and split."""
        n_centers, n_thresholds = self.encoding.n_centers, self.encoding.n_thresholds
        on = np.hstack(self.switched_on(agent))
        flipped = np.tile(agent, (n_thresholds + 1, 1))
        flipped[:, :n_thresholds] = on ^ np.eye(n_thresholds + 1, n_thresholds, dtype=bool)
        moved = np.tile(flipped[-1], (n_centers, 1))
        np.fill_diagonal(moved, 1)
        own = np.eye(n_centers, dtype=bool)[..., None]
        centers = np.where(own, self._random_centers(n_centers, rng), self.encoding.centers(agent))
        self.encoding.write_centers(moved, centers)
        return np.concatenate([flipped, moved, self._split(flipped[-1])])

    def _split(self, agent: Floats) -> Floats:
        """Every cluster halved along their longest axis: four groups in a square fit 3 worse than 2."""
        centers_on, columns_on = self.switched_on(agent)
        within = self._settle(agent[None], 1).within[0] * np.outer(columns_on, columns_on)
        variances, axes = np.linalg.eigh(within)
        step: Floats = np.sqrt(variances[-1]) * axes[:, -1]
        twins = np.flatnonzero(~centers_on)[: np.count_nonzero(centers_on)]
        halved = np.flatnonzero(centers_on)[: len(twins)]
        split, centers = agent[None].copy(), self.encoding.centers(agent).copy()
        centers[twins], centers[halved] = centers[halved] + step, centers[halved] - step
        self.encoding.center_thresholds(split)[:, twins] = 1
        self.encoding.write_centers(split, centers[None])
        return split

    def _random_centers(self, n_agents: int, rng: Generator) -> Floats:
        return self.points.X[rng.integers(self.points.n_rows, size=(n_agents, self.encoding.n_centers))]

    def _total(self, columns_on: Flags) -> Floats:
        both_on = columns_on[:, None] & columns_on[..., None]
        return np.where(both_on, self.covariance, np.eye(len(self.covariance)))

    def _settle(self, agents: Floats, rounds: int) -> _Groups:
        """Lloyd's rounds for all agents at once, each measuring by the pooled covariance of the last."""
        centers_on, columns_on = self.switched_on(agents)
        centers, total = self.encoding.centers(agents), self._total(columns_on)
        within = np.eye(len(self.covariance))
        for _ in range(rounds):
            seen = centers * columns_on[:, None]
            slopes = np.linalg.solve(within, seen.mT).mT
            sums = self._sums(slopes, np.where(centers_on, (slopes * seen).sum(axis=2), 1e30))
            centers = self.points.means(sums, np.concatenate(centers)).reshape(centers.shape)
            shares = sums[:, -2].reshape(centers_on.shape) / self.points.n_rows
            seen = centers * columns_on[:, None]
            within = total - seen.mT @ (shares[..., None] * seen)
        return _Groups(centers, shares, within)

    def _sums(self, slopes: Floats, offsets: Floats) -> Floats:
        """Each centre's sum of its rows, a row going to the least `offset - 2 slope . row` of each agent."""
        n_agents, n_centers, n_columns = slopes.shape
        offsets = offsets - 2 * slopes @ self.points.origin
        probes = np.dstack([-2 * slopes, offsets]).reshape(-1, n_columns + 1).astype(np.float32)
        numbers = np.arange(n_centers, dtype=np.int32)[:, None]
        sums = np.zeros((len(probes), n_columns + 2))
        for rows in self.points.blocks(len(probes)):
            costs = (probes @ self.points.data[:-1, rows]).reshape(n_agents, n_centers, -1)
            costs -= costs.min(axis=1, keepdims=True)  # `smallest` cannot take negatives
            members = smallest(costs)[0][:, None] == numbers
            sums += self.points.weighted_sums(rows, members.reshape(len(probes), -1).astype(np.float32))
        return sums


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
        # The paper's equation 20. With Kmax = 2 every agent has K = 2, and it would make every fitness 0.
        spare = self.encoding.n_centers - k if self.encoding.n_centers > LEAST_CENTERS else 1
        return float(index * spare * ((d - a) / (d - 1) if d > 1 else 1))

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
