"""What `auto_cluster` chooses among: a family of methods on a view, and a number of clusters."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..arrays import Floats, Ints, cluster_sizes, sample_rows
from ..checks import TooFewRowsError
from ..metrics.external import contingency
from ..rules import Rule
from ..stability import BOOTSTRAP_SHARE, STABLE, UNRELIABLE, best_overlaps
from .subspaces import Subspace

Verdict = Literal["distinct", "slices", "none"]

Family = Literal["kmeans", "mixture", "shapes", "classes", "errors"]

Reason = Literal[
    "straight_gaps",  # the most compact groups that all have few rows between them
    "winding_gaps",  # nearest-neighbour graph clusters, with sparse borders that no straight cut follows
    "sharp_classes",  # the most latent classes that are sharper than continuous traits would make them
    "overlapping",  # a few bell-shaped groups describe the rows well, though they run into each other
    "silhouette",  # nothing is well separated, so this is the k-means cut with the best silhouette
    "errors",  # the table has errors, and this count describes it best
    "most_stable",  # the table has errors, and the count that describes it best is not stable
    "dense_group",  # a dense group stands out from a crowd with errors
    "count_given",  # the method that suits the number of clusters asked for
    "family_given",  # the method was asked for
]


REFIT_ROWS = 1000  # thin shapes need three times as many
FEWEST_REFITS, MOST_REFITS = 3, 10
MOST_WORK = 12_000  # rows times clusters, over all refits; they stop sooner once every band is clear


class Rules(ABC):
    """One method's fit of some rows, for each number of clusters."""

    @abstractmethod
    def __call__(self, n_clusters: int) -> Rule: ...

    def around(self, n_clusters: int) -> Iterator[Rule]:
        """The fits in which a cluster of that count may come back."""
        yield self(n_clusters)


def verdict_from(stability: Floats, *, is_parted: bool) -> Verdict:
    """Distinct groups are well separated, and none is unreliable. Of segments, half or more are stable."""
    if len(stability) < 2:
        return "none"
    if is_parted and stability.min() >= UNRELIABLE:
        return "distinct"
    return "slices" if np.mean(stability >= STABLE) >= 0.5 else "none"


class Method:
    """One family on one view. `fit` takes some of its points; what it works out serves every count."""

    def __init__(self, family: Family, view: Subspace, fit: Callable[[Floats], Rules], seed: int) -> None:
        self.family, self.view, self.fit, self.seed = family, view, fit, seed
        self.refit_rows = min(
            REFIT_ROWS * (3 if family == "shapes" else 1), int(np.ceil(BOOTSTRAP_SHARE * len(view.points)))
        )
        self._refits: dict[int, tuple[Ints, Rules]] = {}

    @cached_property
    def rules(self) -> Rules:
        return self.fit(self.view.points)

    def choice(self, n_clusters: int, reason: Reason = "count_given") -> Choice:
        return Choice(self, self.rules(n_clusters), n_clusters, reason)

    def forget_refits(self) -> None:
        """They take tens of megabytes, and can be made again."""
        self._refits.clear()

    def overlaps(self, turn: int, labels: Ints, n_clusters: int) -> Floats:
        """Each cluster's overlap with its best match in a fit of some rows; NaN if it has none of them."""
        if turn not in self._refits:
            rng = np.random.default_rng([self.seed, turn])
            rows = sample_rows(len(self.view.points), self.refit_rows, rng)
            self._refits[turn] = rows, self.fit(self.view.points[rows])
        rows, rules = self._refits[turn]
        best = np.where(cluster_sizes(labels[rows], n_clusters) > 0, 0.0, np.nan)
        with suppress(TooFewRowsError):
            for rule in rules.around(n_clusters):
                found = best_overlaps(labels[rows], rule.assign(self.view.points[rows]))
                best[: len(found)] = np.maximum(best[: len(found)], found)
                if not (best < 0.9).any():
                    break
        return best


@dataclass(frozen=True, eq=False)
class Choice:
    """An answer found on the sample, before all the rows are assigned."""

    method: Method
    rule: Rule  # for the view's points
    n_clusters: int
    reason: Reason

    @cached_property
    def labels(self) -> Ints:
        return self.rule.assign(self.method.view.points)

    @property
    def is_filled(self) -> bool:
        return bool(cluster_sizes(self.labels, self.n_clusters).all())

    @cached_property
    def stability(self) -> Floats:
        """Each cluster's mean Jaccard overlap with its best match, as `cluster_stability` has it."""
        if self.n_clusters == 1:
            return np.ones(1)
        counts, sums, squares = np.zeros((3, self.n_clusters))
        for turn in range(1, MOST_REFITS + 1):
            overlaps = self.method.overlaps(turn - 1, self.labels, self.n_clusters)
            counts += ~np.isnan(overlaps)
            overlaps[np.isnan(overlaps)] = 0
            sums, squares = sums + overlaps, squares + overlaps**2
            means: Floats = sums / counts.clip(1)
            doubt = 2 * np.sqrt((squares / counts.clip(1) - means**2).clip(0) / turn)
            is_clear = (np.abs(means[:, None] - (UNRELIABLE, STABLE)).min(axis=1) >= doubt).all()
            is_lost = (means + doubt < UNRELIABLE).any()
            if turn >= FEWEST_REFITS and (
                is_clear or is_lost or turn * self.method.refit_rows * self.n_clusters > MOST_WORK
            ):
                break
        return means


def nesting(first: Choice, second: Choice) -> float:
    """The share of rows whose finer cluster lies mostly in their coarser one."""
    fine, coarse = (first, second) if first.n_clusters > second.n_clusters else (second, first)
    return float(contingency(fine.labels, coarse.labels).max(axis=1).sum() / len(fine.labels))
