"""A short rule for a cluster, such as "income > 70 and age ≤ 40"."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats, Ints
from clusterlab.dashboard.analysis.profiles import CategoryProfile, Profile
from clusterlab.dashboard.columns.types import options_in
from clusterlab.dashboard.preprocessing.encoders import as_labels
from clusterlab.dashboard.wording import LONG_NAME

MOST_CONDITIONS = 3
MOST_COLUMNS = 10
MOST_CUTS = 64
LEAST_GAIN = 0.02  # of F1: a longer rule must be this much better


@dataclass(frozen=True)
class Condition:
    profile: Profile
    relation: Literal[">", "≤", "is"]
    value: float | str

    def in_words(self, names: Mapping[str, str]) -> str:
        profile, value = self.profile, self.value
        name = names[profile.column] if len(profile.column.encode()) > LONG_NAME else profile.column
        if isinstance(profile, CategoryProfile) or isinstance(value, str):
            return f"{name} {verb_of(profile)} {value}"
        value = max((score for score, _ in profile.levels if score <= value), default=value)
        is_worded = profile.levels or profile.type in ("duration", "hours", "time")
        return f"{name} {self.relation} {profile.shown(value) if is_worded else f'{value:,.15g}'}"

    def holds(self, values: pl.Series) -> Flags:
        if self.relation != "is":
            met = values > self.value if self.relation == ">" else values <= self.value
        elif isinstance(self.profile, CategoryProfile) and self.profile.separator:
            met = options_in(values, self.profile.separator).list.contains(self.value)
        else:
            met = as_labels(values) == self.value
        return met.fill_null(False).to_numpy()


def verb_of(profile: Profile) -> str:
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

    def find(self, cluster: int, columns: Sequence[Profile], names: Mapping[str, str]) -> RuleOfThumb | None:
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
        text = " and ".join(sorted(condition.in_words(names) for condition in chosen))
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
