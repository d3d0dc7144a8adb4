"""A summary from which no single row can be read.

Every figure that is left stands for at least `LEAST_ROWS` rows. Replicates of one object count as one row.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from clusterlab.core.arrays import cluster_sizes
from clusterlab.dashboard.analysis.cards import Card
from clusterlab.dashboard.analysis.describe import sentence, traits
from clusterlab.dashboard.analysis.profiles import CategoryProfile, NumberProfile
from clusterlab.dashboard.analysis.rows import first_rows
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.preprocessing.column_names import hints_of
from clusterlab.dashboard.preprocessing.encoders import as_labels
from clusterlab.dashboard.wording import rounded

LEAST_ROWS = 5
UNTOLD = "Too few rows to describe without showing them."

Profile = NumberProfile | CategoryProfile


def without_rows(summary: Summary, analysis: Analysis, edits: Mapping[int, str]) -> Summary:
    """`edits` are the names that the user gave, which stay as they are."""
    rows, labels = first_rows(analysis.features), analysis.clustering.labels
    everything: list[Profile] = [*summary.numbers, *summary.categories]
    numbers, categories, withheld = [], [], []
    tellable: list[list[Profile]] = [[] for _ in summary.names]
    for profile in everything:
        values = analysis.features.values[profile.column].gather(rows)
        counts = cluster_sizes(labels[values.is_not_null().to_numpy()], len(summary.names))
        shown = (counts >= LEAST_ROWS).tolist()
        if isinstance(profile, CategoryProfile):
            common = _common_levels(profile, values)
            withheld += [
                f"{profile.column} is {level}" for level in profile.levels if level not in common.levels
            ]
            profile = common
        if not any(shown) or _names_rows(profile):
            withheld.append(f"{profile.column} ")
            continue
        for cluster in np.flatnonzero(shown):
            tellable[cluster].append(profile)
        if isinstance(profile, CategoryProfile):
            categories.append(_blanked(profile, shown))
        else:
            numbers.append(_blurred(profile, shown))

    names = [
        name
        if edits.get(cluster, "").strip() or _may_be_named(analysis, everything, tellable[cluster], cluster)
        else f"Cluster {cluster + 1}"
        for cluster, name in enumerate(summary.names)
    ]
    cards = [_card(card, cluster, tellable[cluster], withheld) for cluster, card in enumerate(summary.cards)]
    return replace(
        summary, names=tuple(names), cards=tuple(cards), numbers=tuple(numbers), categories=tuple(categories)
    )


def _common_levels(profile: CategoryProfile, values: pl.Series) -> CategoryProfile:
    counts = dict(as_labels(values).alias("level").value_counts().rows())
    kept = [place for place, level in enumerate(profile.levels) if counts.get(level, 0) >= LEAST_ROWS]
    return replace(
        profile,
        levels=tuple(profile.levels[place] for place in kept),
        overall=tuple(profile.overall[place] for place in kept),
        shares=tuple(tuple(shares[place] for place in kept) for shares in profile.shares),
    )


def _names_rows(profile: Profile) -> bool:
    """A column of rare labels, or an ID that repeats, such as the customer of each order."""
    return isinstance(profile, CategoryProfile) and (not profile.levels or hints_of(profile.column).is_id)


def _blanked(profile: CategoryProfile, shown: list[bool]) -> CategoryProfile:
    blank = (np.nan,) * len(profile.levels)
    shares = [own if is_shown else blank for own, is_shown in zip(profile.shares, shown, strict=True)]
    return replace(profile, shares=tuple(shares), separation=round(profile.separation, 3))


def _blurred(profile: NumberProfile, shown: list[bool]) -> NumberProfile:
    """A median is some row's own value, and exact totals would give away a withheld mean by subtraction."""
    decimals = 2 - int(np.floor(np.log10(profile.spread or 1)))

    def figures(values: tuple[float | None, ...]) -> list[float | None]:
        return [value if is_shown else None for value, is_shown in zip(values, shown, strict=True)]

    return replace(
        profile,
        separation=round(profile.separation, 3),
        contrasts=tuple(round(contrast or 0.0, 2) for contrast in figures(profile.contrasts)),
        mean=round(profile.mean, decimals),
        median=round(profile.median, decimals),
        spread=rounded(profile.spread),
        means=tuple(figures(profile.means)),
        medians=tuple(median and round(median, decimals) for median in figures(profile.medians)),
    )


def _may_be_named(
    analysis: Analysis, everything: list[Profile], tellable: list[Profile], cluster: int
) -> bool:
    """A suggested name may say "high income" of any cluster, but may quote no withheld category or label."""
    quoting = {
        trait.tag for trait in traits(everything, cluster, 3) if isinstance(trait.profile, CategoryProfile)
    }
    allowed = {trait.tag for trait in traits(tellable, cluster)}
    return quoting <= allowed and (analysis.given is None or bool(tellable))


def _card(card: Card, cluster: int, tellable: list[Profile], withheld: list[str]) -> Card:
    """`withheld` has the starts of the conditions that the cluster's rule may not show."""
    own, rule = traits(tellable, cluster), card.shortcut
    is_safe = own and rule and not any(f" and {start}" in f" and {rule.text}" for start in withheld)
    return replace(
        card,
        sentence=sentence(card.share, own) if own else UNTOLD,
        shortcut=rule if is_safe else None,
        typical=(),
    )
