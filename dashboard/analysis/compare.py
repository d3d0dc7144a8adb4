"""Several runs on the same rows: which to start with, their matched colours, and where they differ."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, count

import numpy as np

from clusterlab.core import adjusted_rand
from clusterlab.core.arrays import Floats, Ints, cluster_sizes
from clusterlab.core.metrics.external import contingency, match_clusters
from clusterlab.dashboard.analysis.catalogue import find_method
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.run import Analysis

FEWEST_RUNS, MOST_RUNS = 2, 6
MOST_FULL_COLUMNS = 100  # a full covariance grows with their square
SAME_OVERLAP = 0.75
RIVALS = ("kmeans", "mixture", "hdbscan", "hierarchical", "fuzzy", "genie")
RIVALS_WITH_ERRORS = ("kmeans", "iufcm", "mixture", "ufcm", "hdbscan", "hierarchical")


def with_method(recipe: Recipe, key: str, n_clusters: int | None = None) -> Recipe:
    """Another method at its defaults. The number of clusters carries over if the method takes one."""
    k = recipe.parameters.get("n_clusters", n_clusters) if "n_clusters" in find_method(key).options else None
    return replace(recipe, method=key, parameters={}).with_parameters(n_clusters=k)


def rivals(current: Analysis, taken: Sequence[str]) -> list[Recipe]:
    """Methods that are unlike each other and not yet taken, asked for as many clusters as `current` has."""
    keys = RIVALS if current.features.objects is None else RIVALS_WITH_ERRORS
    k = min(max(current.clustering.n_clusters, 2), 50)
    recipes = [with_method(current.recipe, key, k) for key in keys if key not in taken]
    if len(current.features.names) <= MOST_FULL_COLUMNS:
        return recipes
    return [r.with_parameters(covariance="diagonal") if r.method == "mixture" else r for r in recipes]


def first_comparison(current: Analysis) -> list[Recipe]:
    return [current.recipe, *rivals(current, [current.method.key])[:3]]


def title_of(recipe: Recipe) -> str:
    settings = [
        f"{'k' if name == 'n_clusters' else name} = {value}" for name, value in recipe.parameters.items()
    ]
    settings += [f"seed {recipe.seed}"] * (recipe.seed != 0)
    return ", ".join([find_method(recipe.method).title, *settings])


def matched_to(labels: Ints, n_clusters: int, reference: Ints) -> list[int]:
    """For each cluster, the reference cluster that it overlaps, or a number of its own after those."""
    matches = match_clusters(labels, reference).tolist()
    matches += [-1] * (n_clusters - len(matches))
    spare = count(int(reference.max()) + 1)
    return [match if match >= 0 else next(spare) for match in matches]


def same_clusters(before: Ints, now: Ints) -> dict[int, int]:
    """The earlier clusters that are still there, nearly row for row, with their new numbers."""
    shared = contingency(before, now)
    either = cluster_sizes(before)[:, None] + cluster_sizes(now) - shared
    old, new = np.nonzero(shared > SAME_OVERLAP * either)
    return dict(zip(old.tolist(), new.tolist(), strict=True))


def in_terms_of(labels: Ints, reference: Ints) -> Ints:
    """The labels, renumbered after the reference clusters that they match."""
    return np.array([*matched_to(labels, int(labels.max()) + 1, reference), -1])[labels]


def disagreeing(labelings: Sequence[Ints]) -> Ints:
    """The rows that the runs do not all put in one cluster, once clusters are matched to the first run's."""
    first, *others = labelings
    return np.flatnonzero(np.any([in_terms_of(labels, first) != first for labels in others], axis=0))


def agreement(labelings: Sequence[Ints]) -> Floats:
    scores = np.eye(len(labelings))
    for a, b in combinations(range(len(labelings)), 2):
        scores[a, b] = scores[b, a] = adjusted_rand(labelings[a] + 1, labelings[b])
    return scores


def crossed(left: Ints, right: Ints, most: int = 30) -> tuple[Ints, list[int], list[int]]:
    """Rows per pair of clusters, and the cluster behind each line of that table.

    Noise (-1) comes first if there is any. Clusters from `most` on are pooled under that number.
    """
    counts = contingency(np.minimum(left, most) + 1, np.minimum(right, most) + 1)
    down, across = np.flatnonzero(counts.any(axis=1)), np.flatnonzero(counts.any(axis=0))
    return counts[down][:, across], (down - 1).tolist(), (across - 1).tolist()


def labels_shown(analyses: Sequence[Analysis]) -> Ints | None:
    """Marks every row whose class any of the runs was given, so that all are scored on the same rows."""
    given = [analysis.given.codes for analysis in analyses if analysis.given is not None]
    return np.max(given, axis=0) if given else None
