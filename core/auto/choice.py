"""What `auto_cluster` returns, and the candidate answers that its search passes around."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..result import Clustering
from ..rules import Rule
from .subspaces import Subspace

Verdict = Literal["distinct", "slices", "none"]

Family = Literal["kmeans", "mixture", "shapes"]

Reason = Literal[
    "straight_gaps",  # the most compact groups that all have few rows between them
    "winding_gaps",  # nearest-neighbour graph clusters, with sparse borders that no straight cut follows
    "overlapping",  # a few bell-shaped groups describe the rows well, though they run into each other
    "silhouette",  # nothing is well separated, so this is the k-means cut with the best silhouette
    "count_given",  # the method that suits the number of clusters asked for
    "family_given",  # the method was asked for
]


@dataclass(frozen=True)
class Alternative:
    """Another good answer, which `auto_cluster(X, n_clusters, family=family)` gives."""

    relation: Literal["coarser", "finer", "other"]
    family: Family
    n_clusters: int


@dataclass(frozen=True, kw_only=True, eq=False)
class AutoClustering(Clustering):
    """A `Clustering`, with the verdict on it and how it was chosen.

    Attributes
    ----------
    verdict : "distinct" (well separated), "slices" (not that, but stable segments) or "none" (neither).
    family, reason : the method, as `auto_cluster` names it; and the step that chose it, a `Reason`.
    alternatives : other good answers, each with the `family` and `n_clusters` that give it.
    """

    verdict: Verdict
    family: Family
    reason: Reason
    alternatives: tuple[Alternative, ...] = ()


@dataclass(frozen=True, eq=False)
class Choice:
    """An answer found on a view, before all the rows are assigned."""

    view: Subspace
    rule: Rule  # for the view's points
    n_clusters: int
    family: Family
    reason: Reason
    alternatives: tuple[Alternative, ...] = ()


def coarser_and_finer(counts: Sequence[int], choice: Choice) -> tuple[Alternative, ...]:
    """The first of `counts` below the choice's count, and the first above it."""
    coarser = [
        Alternative("coarser", choice.family, count) for count in counts if 1 < count < choice.n_clusters
    ]
    finer = [Alternative("finer", choice.family, count) for count in counts if count > choice.n_clusters]
    return (*coarser[:1], *finer[:1])
