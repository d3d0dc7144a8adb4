"""The clusters in words: for each a name, a sentence, and a short rule such as "income > 70 and age ≤ 40"."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats, Ints, sample_by_cluster
from clusterlab.dashboard.analysis.profiles import CategoryProfile, NumberProfile, Profile
from clusterlab.dashboard.columns.types import options_in
from clusterlab.dashboard.preprocessing.encoders import Values, as_labels
from clusterlab.dashboard.wording import percent, short_name

MOST_CONDITIONS = 3
MOST_COLUMNS = 10
MOST_CUTS = 64
LEAST_GAIN = 0.02  # of F1: a longer rule must be this much better

if TYPE_CHECKING:
    from clusterlab.dashboard.analysis.answer import Analysis

NOTABLE = 0.65  # standard deviations from the other rows
SLIGHT = 0.2  # from the overall mean, as is EXTREME
EXTREME = 1.75
TIGHT = 0.3  # of the whole table's interquartile range

BOX = {"ticked": "", "not ticked": "not "}
MOST_CARDS = 50
RULE_SAMPLE = 3000
TYPICAL_SAMPLE = 20_000
N_TYPICAL = 3


@dataclass(frozen=True)
class Condition:
    profile: Profile
    relation: Literal[">", "≤", "is"]
    value: float | str

    def __str__(self) -> str:
        profile, value = self.profile, self.value
        if isinstance(profile, CategoryProfile) or isinstance(value, str):
            return f"{profile.column} {_verb(profile)} {value}"
        value = max((score for score, _ in profile.levels if score <= value), default=value)
        is_worded = profile.levels or profile.type in ("duration", "hours", "time")
        return f"{profile.column} {self.relation} {profile.shown(value) if is_worded else f'{value:,.15g}'}"

    def holds(self, values: pl.Series) -> Flags:
        if self.relation != "is":
            met = values > self.value if self.relation == ">" else values <= self.value
        elif isinstance(self.profile, CategoryProfile) and self.profile.separator:
            met = options_in(values, self.profile.separator).list.contains(self.value)
        else:
            met = as_labels(values) == self.value
        return met.fill_null(False).to_numpy()


def _verb(profile: Profile) -> str:
    return "includes" if isinstance(profile, CategoryProfile) and profile.separator else "is"


@dataclass(frozen=True)
class RuleOfThumb:
    text: str
    precision: float  # of the rows that meet the rule, the share in the cluster
    coverage: float  # of the cluster's rows, the share that meet the rule


class RuleFinder:
    """Chooses rules on a sample of the rows, and scores them on all."""

    def __init__(self, values: Mapping[str, pl.Series], row_labels: Ints, sample: Ints, weights: Floats):
        self.values, self.row_labels = values, row_labels
        self.sample, self.weights = sample, weights
        self._tests: dict[str, tuple[list[Condition], Floats]] = {}

    def find(self, cluster: int, columns: Sequence[Profile]) -> RuleOfThumb | None:
        """The best rule on the columns, which come with the most telling first."""
        tests = [self._tests_of(profile) for profile in columns[:MOST_COLUMNS]]
        candidates = [condition for conditions, _ in tests for condition in conditions]
        if not candidates:
            return None
        passes = np.concatenate([passed for _, passed in tests])
        inside = self.row_labels[self.sample] == cluster
        chosen = [candidates[index] for index in _choose(passes, inside, self.weights)]
        met = self.row_labels >= -1
        for condition in chosen:
            met &= condition.holds(self.values[condition.profile.column])
        members = self.row_labels == cluster
        hits = np.count_nonzero(met & members)
        if not chosen or not hits:
            return None
        text = " and ".join(str(condition) for condition in sorted(chosen, key=str))
        return RuleOfThumb(text, float(hits / np.count_nonzero(met)), float(hits / np.count_nonzero(members)))

    def _tests_of(self, profile: Profile) -> tuple[list[Condition], Floats]:
        """A column's candidate conditions, and which sampled rows pass each."""
        column = profile.column
        if column not in self._tests:
            values = self.values[column].gather(self.sample)
            if isinstance(profile, CategoryProfile):
                conditions = [Condition(profile, "is", level) for level in profile.levels]
                passes = np.array([condition.holds(values) for condition in conditions], dtype=bool)
            else:
                numbers = values.to_numpy()
                cuts = np.array(sorted(set(_round_cuts(numbers))))
                conditions = [Condition(profile, ">", cut) for cut in cuts.tolist()]
                conditions += [Condition(profile, "≤", cut) for cut in cuts.tolist()]
                passes = np.concatenate([numbers > cuts[:, None], numbers <= cuts[:, None]])
            self._tests[column] = conditions, passes.reshape(-1, len(values)).astype(np.float32)
        return self._tests[column]


def _choose(passes: Floats, inside: Flags, weights: Floats) -> list[int]:
    """Add the condition that most raises F1; after each, choose the earlier ones again in its light."""
    counts = np.column_stack([weights * inside, weights]).astype(np.float32)

    def best_beside(others: list[int]) -> tuple[int, float]:
        hits, met = (passes @ (counts * passes[others].prod(axis=0)[:, None])).T
        f1 = 2 * hits / np.maximum(met + counts[:, 0].sum(), 1)
        return int(f1.argmax()), float(f1.max())

    chosen: list[int] = []
    score = 0.0
    while len(chosen) < MOST_CONDITIONS and score < 1 - LEAST_GAIN:
        longer = [*chosen, best_beside(chosen)[0]]
        for place in range(len(longer)):
            longer[place], longer_score = best_beside(longer[:place] + longer[place + 1 :])
        if longer_score < score + LEAST_GAIN:
            break
        chosen, score = longer, longer_score
    return chosen


def _round_cuts(numbers: Floats) -> Iterator[float]:
    """Round numbers that fall between the values, at even ranks and in the widest steps."""
    distinct = np.unique(numbers[~np.isnan(numbers)]).tolist()
    if len(distinct) < 2:
        return
    even = np.linspace(0, len(distinct) - 2, MOST_CUTS).round().astype(int)
    reach = len(distinct) // (4 * MOST_CUTS)
    for place in even:
        yield _roundest(distinct[max(place - reach, 0)], distinct[min(place + 1 + reach, len(distinct) - 1)])
    for place in np.argsort(np.diff(distinct))[-8:]:
        yield _roundest(distinct[place], distinct[place + 1])


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is at least `low` and below `high`."""
    middle = float(low + high) / 2
    coarsest = -math.ceil(math.log10(high - low)) - 1
    for decimals in range(coarsest, coarsest + 4):
        if low <= (cut := round(middle, decimals)) < high:
            return cut + 0.0  # never -0
    return float(low)


@dataclass(frozen=True)
class Trait:
    """One way in which a cluster differs from the whole table."""

    profile: Profile
    strength: float  # in standard deviations
    tag: str  # "high income"
    fact: str  # "median income 88 against 61 overall"
    level: str | None = None  # the category that it quotes


def suggest_names(analysis: Analysis) -> tuple[str, ...]:
    telling = [_telling(share, traits(analysis.profiles, c)) for c, share in enumerate(_shares(analysis))]
    names = _names(telling, [not own and _is_tight(analysis, c) for c, own in enumerate(telling)])
    if (classes := analysis.clustering.classes) is not None and analysis.given is not None:
        given = analysis.given.names
        names = [given[code] if code >= 0 else name for code, name in zip(classes, names, strict=True)]
    return tuple(names)


def sentences(analysis: Analysis) -> list[str]:
    return [_sentence(share, traits(analysis.profiles, c)) for c, share in enumerate(_shares(analysis))]


def _shares(analysis: Analysis) -> list[float]:
    return [size / (analysis.n_rows - analysis.n_left_out) for size in analysis.sizes]


def traits(profiles: Sequence[Profile], cluster: int, most: int = 10) -> list[Trait]:
    """How the features set a cluster apart, the strongest first."""
    features = [profile for profile in profiles if profile.is_feature]
    features.sort(key=lambda profile: -_strength(profile, cluster)[0])
    stems = Counter(short_name(profile.column) for profile in features if profile.column.endswith("]"))
    return [_trait(profile, cluster, _tag_name(profile.column, stems)) for profile in features[:most]]


def _tag_name(column: str, stems: Counter[str]) -> str:
    """The items of one question, such as "Rate us [Speed]", differ only within their brackets."""
    if column.isdecimal():
        return f"in {column}"
    is_item = column.endswith("]") and stems[short_name(column)] > 1
    item = column[:-1].rpartition("[")[2]
    return (f"item {item}" if item.isdecimal() else short_name(item)) if is_item else short_name(column)


def _strength(profile: Profile, cluster: int) -> tuple[float, int]:
    """How far the cluster stands out in the column and, for a category, in which level."""
    if isinstance(profile, NumberProfile):
        return abs(profile.contrasts[cluster]), 0
    overall = np.array(profile.overall)
    excess = (np.array(profile.shares[cluster]) - overall) / np.sqrt(overall * (1 - overall) + 1e-9)
    return float(excess.max()), int(excess.argmax())


def _trait(profile: Profile, cluster: int, column: str) -> Trait:
    strength, place = _strength(profile, cluster)
    is_year = profile.column.isdecimal()
    if isinstance(profile, CategoryProfile):
        level, own, overall = profile.levels[place], profile.shares[cluster][place], profile.overall[place]
        fact = (
            f"{profile.column} {_verb(profile)} {level} in {percent(own)} against {percent(overall)} overall"
        )
        tag = BOX[level] + column if level in BOX else f"{column} {short_name(level)}"
        speaks = profile.separator or (level not in BOX and {f"not {level}", level[4:]} & set(profile.levels))
        return Trait(profile, strength, short_name(level) if speaks else tag, fact, level)
    side = "high" if profile.contrasts[cluster] > 0 else "low"
    tag = f"{'very ' * (strength >= EXTREME)}{side} {column}"
    # Counts and flags often share their median with the table, and then only the mean tells them apart.
    kind, value, whole = ("median", profile.medians[cluster], profile.median)
    is_between_words = profile.levels and not {value, whole} <= dict(profile.levels).keys()
    if (value == whole and strength >= SLIGHT) or is_between_words:
        kind, value, whole = "mean", profile.means[cluster], profile.mean
    if value is None:
        return Trait(profile, 0.0, tag, f"no values of {profile.column}")
    step = abs(value - whole) if strength >= SLIGHT else profile.spread
    said = replace(profile, levels=()) if kind == "mean" else profile
    own_text, whole_text = (_with_unit(said.shown(figure, step), profile) for figure in (value, whole))
    if profile.wraps or profile.type in ("latitude", "longitude"):
        tag = f"{column} near {_with_unit(profile.shown(value, 10 * step), profile)}"
    what = f"{kind} {'in ' * is_year}{profile.column}{':' * profile.column[-1].isdecimal()}"
    return Trait(profile, strength, tag, f"{what} {own_text} against {whole_text} overall")


def _with_unit(text: str, profile: NumberProfile) -> str:
    unit = profile.unit
    if not unit or unit in profile.column:
        return text
    return unit + text if unit in "$€£¥₹" else text + unit if unit in "%°" else f"{text} {unit}"


def _sentence(share: float, own_traits: Sequence[Trait]) -> str:
    telling = _telling(share, own_traits) or own_traits[:1]
    return "; ".join([f"{percent(share).capitalize()} of rows", *(trait.fact for trait in telling)]) + "."


def _telling(share: float, own_traits: Sequence[Trait]) -> list[Trait]:
    """A large cluster is near the overall mean by its size alone, so it is set against the other rows."""
    return [trait for trait in own_traits[:3] if trait.strength > NOTABLE * (1 - share) + 1e-9]


def _is_tight(analysis: Analysis, cluster: int) -> bool:
    """A cluster in the middle of the table can still stand out, by how alike its rows are."""
    step = max(1, len(analysis.features.matrix) // 20_000)
    X = analysis.features.matrix[::step, np.isin(analysis.features.sources, analysis.used_columns)]
    own = X[analysis.clustering.labels[::step] == cluster]
    if len(own) < 10:
        return False
    inner, whole = (np.ptp(np.quantile(rows, [0.25, 0.75], axis=0), axis=0) for rows in (own, X))
    return bool(np.mean(inner < TIGHT * whole) > 0.5)


def _names(all_traits: list[list[Trait]], tight: list[bool]) -> list[str]:
    """Two traits each; a third where two clusters would share a name; then a count."""

    def name(own: list[Trait], length: int) -> str:
        text = ", ".join(trait.tag for trait in own[:length]) or "near average"
        return text[0].upper() + text[1:]

    names = [name(own, 2) for own in all_traits]
    names = [
        name(own, 3) if names.count(old) > 1 else old for own, old in zip(all_traits, names, strict=True)
    ]
    names = [
        "Tight group near average" if is_tight else text for text, is_tight in zip(names, tight, strict=True)
    ]
    seen: Counter[str] = Counter()
    distinct = []
    for text in names:
        seen[text] += 1
        distinct.append(f"{text} ({seen[text]})" if names.count(text) > 1 else text)
    return distinct


@dataclass(frozen=True)
class Card:
    share: float
    sentence: str
    stability: float
    rule: RuleOfThumb | None
    typical: tuple[str, ...]  # the names of the rows nearest to its centre


def make_cards(analysis: Analysis, profiles: Sequence[Profile], values: Values) -> tuple[Card, ...]:
    row_labels, scores = analysis.row_labels, analysis.stability()
    finder = RuleFinder(values, row_labels, *sample_by_cluster(row_labels, RULE_SAMPLE))
    candidates = sample_by_cluster(analysis.clustering.labels, TYPICAL_SAMPLE)[0]
    cards = []
    for cluster, share in enumerate(_shares(analysis)[:MOST_CARDS]):
        own, typical = traits(profiles, cluster), _typical(analysis, cluster, candidates)
        card = Card(
            share=share,
            sentence=_sentence(share, own),
            stability=float(scores[cluster]) if cluster < len(scores) else 0.0,
            rule=finder.find(cluster, [trait.profile for trait in own]),
            typical=tuple(analysis.workspace.name_rows(analysis.recipe, typical)),
        )
        cards.append(card)
    return tuple(cards)


def _typical(analysis: Analysis, cluster: int, candidates: Ints) -> Ints:
    result, features = analysis.clustering, analysis.features
    members = candidates[result.labels[candidates] == cluster]
    squares = (features.matrix[members] - result.centers[cluster]) ** 2
    distances = squares.sum(axis=1) if result.feature_weights is None else squares @ result.feature_weights
    # An imputed value sits at the median, which would make its row look more typical than it is.
    doubtful = np.isin(members, features.object_of_row[features.imputed | features.clipped])
    nearest: Ints = members[np.lexsort((distances, doubtful))[:N_TYPICAL]]
    return nearest
