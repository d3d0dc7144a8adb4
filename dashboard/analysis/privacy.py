"""The clusters described without any single row.

The values that could give a row away are taken out first, and the usual descriptions are made from the rest.
So nothing is left for a subtraction to find. Replicates of one object count as one row.
"""

from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Ints, cluster_sizes
from clusterlab.dashboard.analysis.cards import Card, make_cards, naming_traits
from clusterlab.dashboard.analysis.profiles import CategoryProfile, NumberProfile, Profile, profile_columns
from clusterlab.dashboard.columns.types import labels_in, options_in
from clusterlab.dashboard.limits import LEAST_ROWS
from clusterlab.dashboard.preprocessing.encoders import as_labels
from clusterlab.dashboard.preprocessing.features import LEFT_OUT
from clusterlab.dashboard.scoring.cells import common_levels, ordinary_range
from clusterlab.dashboard.wording import rounded

if TYPE_CHECKING:
    from clusterlab.dashboard.analysis.answer import Analysis

UNTOLD = "Too few rows to describe without showing them."
RARE = "(rare)"


class Tellable(NamedTuple):
    names: tuple[str, ...]
    cards: tuple[Card, ...]
    profiles: tuple[Profile, ...]


def tellable(analysis: Analysis) -> Tellable:
    features, labels, k = analysis.features, analysis.clustering.labels, len(analysis.sizes)
    is_told = _in_large_groups(labels, np.ones(len(labels), dtype=bool))
    values = {**features.values, **{own.column: _masked(analysis, own) for own in analysis.profiles}}
    profiles, cards = analysis.profiles, analysis.cards
    if any(values[name] is not features.values[name] for name in values):
        masked = replace(features, values=values, matrix=features.matrix[is_told])
        row_labels = features.row_labels(np.where(is_told, labels, LEFT_OUT))
        profiles = profile_columns(analysis, masked, labels[is_told], row_labels) if is_told.any() else ()
        # An analysis from an older release describes fewer columns, and only those were masked.
        profiles = tuple(own for own in profiles if own.column in analysis.short_names)
        cards = make_cards(analysis, profiles, values)
    is_large = cluster_sizes(labels, k) >= LEAST_ROWS
    return Tellable(
        tuple(
            name
            if is_large[cluster] and _quotes_nothing_rare(analysis, cluster, values)
            else f"Cluster {cluster + 1}"
            for cluster, name in enumerate(analysis.suggested_names)
        ),
        tuple(
            Card(
                card.share,
                card.sentence if large else UNTOLD,
                card.stability,
                card.rule if large else None,
                (),
                card.facts if large else (),
            )
            for card, large in zip(cards, is_large, strict=False)
        ),
        tuple(_blurred(own) if isinstance(own, NumberProfile) else _blanked(own) for own in profiles),
    )


def _in_large_groups(labels: Ints, counted: Flags) -> Flags:
    """Which of the `counted` matrix rows have enough others beside them in their cluster, or in the noise."""
    return counted & (np.bincount(labels + 1, counted) >= LEAST_ROWS)[labels + 1]


def _masked(analysis: Analysis, profile: Profile) -> pl.Series:
    """A column without its rare categories, its dominating values, and the values of too few rows."""
    features = analysis.features
    values = features.values[profile.column]
    if isinstance(profile, CategoryProfile):
        labels = labels_in(values.gather(features.first_rows()), profile.separator)
        common = common_levels(profile.column, labels)
        if profile.separator:
            ticks = options_in(values, profile.separator)
            values = ticks.list.filter(pl.element().is_in(common)).list.join(profile.separator)
        elif (rare := ~as_labels(values).is_in(common)).any():
            values = as_labels(values).set(rare.fill_null(False), RARE)
        is_kept = values.gather(features.first_rows()).is_not_null().to_numpy() & bool(common)
    else:
        numbers = features.numbers(profile.column)
        low, high = ordinary_range(numbers[~np.isnan(numbers)])
        is_kept = (low <= numbers) & (numbers <= high)
    is_kept = np.append(_in_large_groups(analysis.clustering.labels, is_kept), True)[features.object_of_row]
    is_lost = pl.Series(~is_kept) & values.is_not_null()
    return values.set(is_lost, None) if is_lost.any() else values


def _quotes_nothing_rare(analysis: Analysis, cluster: int, values: dict[str, pl.Series]) -> bool:
    return all(
        trait.level in labels_in(as_labels(values[own.column]), own.separator)
        for trait in naming_traits(analysis)[cluster]
        if isinstance(own := trait.profile, CategoryProfile)
    )


def _blanked(profile: CategoryProfile) -> CategoryProfile:
    return CategoryProfile(
        column=profile.column,
        is_feature=profile.is_feature,
        separation=round(profile.separation, 3),
        levels=profile.levels,
        overall=profile.overall,
        shares=tuple(own if any(own) else (np.nan,) * len(own) for own in profile.shares),
        separator=profile.separator,
    )


def _blurred(profile: NumberProfile) -> NumberProfile:
    """Rounded to the third digit of the standard deviation, since a median is some row's own value."""
    decimals = 2 - int(np.floor(np.log10(profile.spread or 1)))
    is_common = [sum(own) >= LEAST_ROWS for own in zip(*profile.tallies, strict=True)]
    pairs = zip(profile.contrasts, profile.means, strict=True)
    return NumberProfile(
        column=profile.column,
        unit=profile.unit,
        is_feature=profile.is_feature,
        separation=round(profile.separation, 3),
        contrasts=tuple(0.0 if mean is None else round(contrast, 2) for contrast, mean in pairs),
        mean=round(profile.mean, decimals),
        median=round(profile.median, decimals),
        spread=rounded(profile.spread),
        means=tuple(mean and round(mean, decimals) for mean in profile.means),
        medians=tuple(median and round(median, decimals) for median in profile.medians),
        type=profile.type,
        levels=tuple(level for level in profile.levels if level[0] in (profile.median, *profile.medians)),
        wraps=profile.wraps,
        counts=profile.counts,
        place=profile.place,
        spreads=tuple(own and rounded(own, 2) for own in profile.spreads),
        answers=tuple(compress(profile.answers, is_common)),
        tallies=tuple(tuple(compress(own, is_common)) for own in profile.tallies),
    )
