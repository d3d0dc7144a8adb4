"""What a cluster's card holds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clusterlab.core.arrays import Ints, Progress, no_progress
from clusterlab.dashboard.analysis.describe import Description, sentence, traits
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.sampling import sample_by_cluster
from clusterlab.dashboard.analysis.shortcuts import Shortcut, ShortcutFinder
from clusterlab.dashboard.analysis.trust import stability

MOST_CARDS = 50
RULE_SAMPLE = 3000
TYPICAL_SAMPLE = 20_000
N_TYPICAL = 3


@dataclass(frozen=True)
class Card:
    share: float
    sentence: str
    stability: float
    shortcut: Shortcut | None
    typical: tuple[str, ...]  # the names of the rows nearest to its centre


def make_cards(
    analysis: Analysis,
    description: Description,
    name_rows: Callable[[Ints], list[str]],
    progress: Progress = no_progress,
) -> tuple[Card, ...]:
    row_labels = analysis.row_labels
    n_clustered = len(row_labels) - analysis.n_left_out
    finder = ShortcutFinder(analysis.features.values, row_labels, *sample_by_cluster(row_labels, RULE_SAMPLE))
    scores = stability(analysis, progress)
    candidates = sample_by_cluster(analysis.clustering.labels, TYPICAL_SAMPLE)[0]
    cards = []
    for cluster, size in enumerate(analysis.sizes[:MOST_CARDS]):
        own = traits((*description.numbers, *description.categories), cluster)
        card = Card(
            share=size / n_clustered,
            sentence=sentence(size / n_clustered, own),
            stability=float(scores[cluster]) if cluster < len(scores) else 0.0,
            shortcut=finder.find(cluster, [trait.profile for trait in own]),
            typical=tuple(name_rows(_typical(analysis, cluster, candidates))),
        )
        cards.append(card)
    return tuple(cards)


def _typical(analysis: Analysis, cluster: int, candidates: Ints) -> Ints:
    result, features = analysis.clustering, analysis.features
    members = candidates[result.labels[candidates] == cluster]
    squares = (features.matrix[members] - result.centers[cluster]) ** 2
    distances = squares.sum(axis=1) if result.feature_weights is None else squares @ result.feature_weights
    # A filled gap sits at the median, which would make its row look more typical than it is.
    doubtful = np.isin(members, features.object_of_row[features.imputed | features.clipped])
    nearest: Ints = members[np.lexsort((distances, doubtful))[:N_TYPICAL]]
    return nearest
