"""The clusters in words: for each a name, a few facts and a short rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from clusterlab.core.arrays import Floats, Ints, sample_by_cluster
from clusterlab.dashboard.analysis.naming import distinct
from clusterlab.dashboard.analysis.profiles import NumberProfile, Profile
from clusterlab.dashboard.analysis.rules_of_thumb import RuleFinder, RuleOfThumb
from clusterlab.dashboard.analysis.traits import SLIGHT, Fact, Trait, findings, trait_of, traits
from clusterlab.dashboard.preprocessing.encoders import Values
from clusterlab.dashboard.wording import percent

if TYPE_CHECKING:
    from clusterlab.dashboard.analysis.answer import Analysis

NOTABLE = 0.65  # standard deviations from the other rows
TIGHT = 0.3  # of the whole table's interquartile range
TIGHT_COLUMNS = 50  # enough to tell whether it is so in most
MOST_FINDINGS = 2
MOST_CARDS = 50
RULE_SAMPLE = 3000
TYPICAL_SAMPLE, TYPICAL_CELLS = 20_000, 5_000_000
N_TYPICAL = 3


def naming_traits(analysis: Analysis) -> list[list[Trait]]:
    """Two for each cluster; and more for those that would share a name, until they differ."""

    def make() -> list[list[Trait]]:
        chosen = [
            _telling(share, traits(analysis.profiles, analysis.short_names, cluster, 3))[:2]
            for cluster, share in enumerate(_shares(analysis))
        ]
        tight = {cluster for cluster, own in enumerate(chosen) if not own and _is_tight(analysis, cluster)}
        for _ in range(3):
            for alike in _alike(chosen[:MOST_CARDS], tight):
                for cluster in alike:
                    chosen[cluster] = _told_apart(analysis, cluster, alike, chosen[cluster])
        return chosen

    return analysis.remember(make, "naming traits")


def _alike(chosen: Sequence[Sequence[Trait]], named: set[int]) -> list[list[int]]:
    """The same traits in another order mean the same."""
    groups: dict[frozenset[str], list[int]] = {}
    for cluster, own in enumerate(chosen):
        if cluster not in named:
            groups.setdefault(frozenset(trait.tag for trait in own), []).append(cluster)
    return [clusters for clusters in groups.values() if len(clusters) > 1]


def _told_apart(analysis: Analysis, cluster: int, alike: list[int], own: list[Trait]) -> list[Trait]:
    """With the column in which it differs most from the others of its name."""

    def lead(profile: Profile) -> float:
        figures = np.array(profile.contrasts if isinstance(profile, NumberProfile) else profile.shares)[alike]
        leads = np.ravel(figures[alike.index(cluster)] - figures.mean(axis=0))
        return float(leads[0] if isinstance(profile, NumberProfile) else 2 * leads.max())

    profile = max(
        (one for one in analysis.profiles if one.is_feature), key=lambda one: abs(lead(one)), default=None
    )
    if profile is None or abs(lead(profile)) < SLIGHT / 2:
        return own
    name = analysis.short_names[profile.column]
    trait = trait_of(profile, cluster, name)
    if isinstance(profile, NumberProfile):
        is_curve = profile.place is not None and any(one.tag.endswith("throughout") for one in own)
        tag = ("higher" if lead(profile) > 0 else "lower") + ("" if is_curve else f" {name}")
        trait = replace(trait, tag=tag)
    is_new = trait.tag not in [one.tag for one in own]
    return (
        [*(one for one in own if one.profile is not profile or not one.tag.endswith(name)), trait]
        if is_new
        else own
    )


def _joined(own: list[Trait]) -> str:
    """One answer to several questions is said once."""
    tags = [trait.tag for trait in own]
    answers = {tag.partition(": ")[0] for tag in tags}
    if len(answers) == 1 and all(": " in trait.tag and trait.level is None for trait in own):
        return f"{answers.pop()}: {', '.join(tag.partition(': ')[2] for tag in tags)}"
    return ("; " if any(": " in tag for tag in tags) else ", ").join(tags)


def suggest_names(analysis: Analysis) -> tuple[str, ...]:
    names = []
    for cluster, own in enumerate(naming_traits(analysis)):
        text = _joined(own)
        text = text or ("tight group near average" if _is_tight(analysis, cluster) else "near average")
        names.append(text[0].upper() + text[1:])
    if (classes := analysis.clustering.classes) is not None and analysis.given is not None:
        given = analysis.given.names
        names = [given[code] if code >= 0 else name for code, name in zip(classes, names, strict=True)]
    return distinct(names, {})


def sentences(analysis: Analysis) -> list[str]:
    return [
        _sentence(share, _cited(analysis, analysis.profiles, cluster, share))
        for cluster, share in enumerate(_shares(analysis))
    ]


def _shares(analysis: Analysis) -> list[float]:
    return [size / (analysis.n_rows - analysis.n_left_out) for size in analysis.sizes]


def _cited(analysis: Analysis, profiles: Sequence[Profile], cluster: int, share: float) -> list[Trait]:
    own = traits(profiles, analysis.short_names, cluster, 3)
    others = [one for one in findings(profiles, analysis.short_names, cluster) if _telling(share, [one])]
    return [*(_telling(share, own) or own[:1]), *others[:MOST_FINDINGS]]


def _sentence(share: float, cited: Sequence[Trait]) -> str:
    return "; ".join([f"{percent(share).capitalize()} of rows", *(trait.words for trait in cited)]) + "."


def _telling(share: float, own_traits: Sequence[Trait]) -> list[Trait]:
    """A large cluster is near the overall mean by its size alone, so it is set against the other rows."""
    return [trait for trait in own_traits[:3] if trait.strength > NOTABLE * (1 - share) + 1e-9]


def _is_tight(analysis: Analysis, cluster: int) -> bool:
    """A cluster in the middle of the table can still stand out, by how alike its rows are."""

    def make() -> list[bool]:
        step = max(1, len(analysis.features.matrix) // TYPICAL_SAMPLE)
        used = np.flatnonzero(np.isin(analysis.features.sources, analysis.used_columns))
        X = analysis.features.matrix[::step, used[:: len(used) // TIGHT_COLUMNS + 1]]
        labels, bars = analysis.clustering.labels[::step], TIGHT * _interquartile_ranges(X)
        clusters = (X[labels == own] for own in range(len(analysis.sizes)))
        return [len(own) >= 10 and bool(np.mean(_interquartile_ranges(own) < bars) > 0.5) for own in clusters]

    return analysis.remember(make, "tight clusters")[cluster]


def _interquartile_ranges(X: Floats) -> Floats:
    ranges: Floats = np.ptp(np.quantile(X, [0.25, 0.75], axis=0), axis=0)
    return ranges


@dataclass(frozen=True)
class Card:
    share: float
    sentence: str
    stability: float
    rule: RuleOfThumb | None
    typical: tuple[str, ...]  # the names of the rows nearest to its centre
    facts: tuple[Fact, ...] = ()  # the sentence, line by line


def make_cards(analysis: Analysis, profiles: Sequence[Profile], values: Values) -> tuple[Card, ...]:
    row_labels, scores = analysis.row_labels, analysis.stability()
    finder = RuleFinder(values, row_labels, *sample_by_cluster(row_labels, RULE_SAMPLE))
    size = min(TYPICAL_SAMPLE, max(500, TYPICAL_CELLS // len(analysis.features.names)))
    candidates = sample_by_cluster(analysis.clustering.labels, size)[0]
    cards = []
    for cluster, share in enumerate(_shares(analysis)[:MOST_CARDS]):
        cited, typical = _cited(analysis, profiles, cluster, share), _typical(analysis, cluster, candidates)
        own = traits(profiles, analysis.short_names, cluster)
        card = Card(
            share=share,
            sentence=_sentence(share, cited),
            stability=float(scores[cluster]) if cluster < len(scores) else 0.0,
            rule=finder.find(cluster, [trait.profile for trait in own], analysis.short_names),
            typical=tuple(analysis.workspace.name_rows(analysis.recipe, typical)),
            facts=tuple(trait.fact for trait in cited),
        )
        cards.append(card)
    return tuple(cards)


def _typical(analysis: Analysis, cluster: int, candidates: Ints) -> Ints:
    result, features = analysis.clustering, analysis.features
    members = candidates[result.labels[candidates] == cluster]
    squares = (features.matrix[members] - result.centers[cluster]) ** 2
    distances = squares.sum(axis=1) if result.feature_weights is None else squares @ result.feature_weights
    # An imputed value is an expected one, which would make its row look more typical than it is.
    doubtful = np.isin(members, features.object_of_row[features.imputed | features.clipped])
    nearest: Ints = members[np.lexsort((distances, doubtful))[:N_TYPICAL]]
    return nearest
