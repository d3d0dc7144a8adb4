"""The metrics of an analysis, each with its one-line meaning.

Internal metrics are taken in the prepared matrix, whatever weights a method gave the columns, so that
runs can be set side by side. Noise rows are left out of them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from clusterlab import core
from clusterlab.core.arrays import Ints
from clusterlab.core.metrics.silhouette import affordable_rows
from clusterlab.dashboard.analysis.known import known_classes

if TYPE_CHECKING:
    from clusterlab.dashboard.analysis.answer import Analysis

MEANINGS = {
    "Silhouette": "How much nearer rows are to their own cluster than to the next. 1 is the best.",
    "Davies-Bouldin": "The clusters' widths over the distances between them. Lower is better.",
    "Calinski-Harabasz": "The variance between the clusters over that within them. Higher is better.",
    "I-index": "Rewards few, tight clusters with centres far apart. Higher is better.",
    "Partition coefficient": "How decided the memberships are, from 1/k (not at all) to 1.",
    "Partition entropy": "How spread the memberships are. 0 means that every row is sure.",
    "Xie-Beni": "The fuzzy clusters' width over the distance of the closest two. Lower is better.",
    "Q": "Expected distance between clusters less that within them, from -1 to 1. Higher is better.",
    "Accuracy": "The share of rows in the right cluster, once each cluster is matched to one class.",
    "F1": "Precision and recall of each class's matched cluster, averaged over the classes. 1 is perfect.",
    "F": "Each class's best F1 over the clusters, weighted by its size. 1 is perfect.",
    "ARI": "Adjusted Rand index: agreement with the classes on pairs of rows. 0 is chance, 1 is perfect.",
    "NMI": "Normalised mutual information: how much the clusters tell about the classes, from 0 to 1.",
}
AGAINST_CLASSES: dict[str, Callable[[Ints, Ints], float]] = {
    "Accuracy": core.matched_accuracy,
    "F1": core.matched_f1,
    "ARI": core.adjusted_rand,
    "NMI": core.normalized_mutual_information,
}


@dataclass(frozen=True, eq=False)
class Silhouettes:
    rows: Ints  # all of the matrix's, or a sample
    values: np.ndarray
    mean: float | None


def silhouettes(analysis: Analysis) -> Silhouettes:
    X = analysis.features.matrix
    size = affordable_rows(X, 10_000)
    rows, (values,) = core.sampled_silhouettes(X, [analysis.clustering.labels], size=size)
    scored = values[~np.isnan(values)]
    return Silhouettes(rows, values, float(scored.mean()) if len(scored) else None)


def all_scores(analysis: Analysis, hidden: Ints | None = None) -> dict[str, float]:
    """Every metric that applies. Rows labelled in `hidden` are not scored against the classes."""
    X, result = analysis.features.matrix, analysis.clustering
    mean = analysis.silhouettes.mean
    scores = {
        "Silhouette": math.nan if mean is None else mean,
        "Davies-Bouldin": core.davies_bouldin(X, result.labels),
        "Calinski-Harabasz": core.calinski_harabasz(X, result.labels),
        "I-index": core.i_index(X, result.labels),
    }
    if result.memberships is not None and result.n_clusters > 1:
        m = float(result.chosen.get("m", analysis.parameters.get("m", 2)))
        scores["Partition coefficient"] = core.partition_coefficient(result.memberships)
        scores["Partition entropy"] = core.partition_entropy(result.memberships)
        scores["Xie-Beni"] = core.xie_beni(X, result.centers, result.memberships, m=m)
    if analysis.features.objects is not None:
        scores["Q"] = core.separation_q(analysis.features.objects, result.labels)
    scores |= class_scores(analysis, hidden)
    return {name: value for name, value in scores.items() if math.isfinite(value)}


def class_scores(analysis: Analysis, hidden: Ints | None = None) -> dict[str, float]:
    """Agreement with the known class, on the rows whose label the method was not given."""
    classes = known_classes(analysis.features)
    if classes is None:
        return {}
    scored = classes.codes >= 0
    for shown in (hidden, None if analysis.given is None else analysis.given.codes):
        if shown is not None:
            scored &= shown < 0
    if scored.sum() < 2:
        return {}
    metrics = AGAINST_CLASSES | ({} if analysis.features.objects is None else {"F": core.f_measure})
    truth, labels = classes.codes[scored], analysis.clustering.labels[scored]
    return {name: metric(truth, labels) for name, metric in metrics.items()}
