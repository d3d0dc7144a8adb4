"""The levels of the answer, from coarse to fine, each with its verdict and its stability."""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Literal

import numpy as np

from ..arrays import Progress, no_progress
from ..checks import count_distinct_rows
from ..stability import UNRELIABLE
from .choice import Choice, Family, Verdict, nesting, verdict_from
from .search import SAME_AGREEMENT, Search
from .segments import MOST_CLUSTERS
from .subspaces import least_size

MOST_LEVELS = 6
USABLE = range(4, 8)  # as many segments as people can act on


@dataclass(frozen=True)
class Level:
    """One rung of the ladder, which `auto_cluster(X, n_clusters)` gives."""

    n_clusters: int
    family: Family
    verdict: Verdict
    stability: tuple[float, ...]  # of its clusters, from the most stable
    relation: Literal["coarser", "default", "finer"]


class Ladder:
    """The default comes first. The other levels are worked out when they are asked for."""

    def __init__(self, search: Search, family: str) -> None:
        self.search, self.family = search, family
        self._choices: dict[int, Choice] = {}
        self._levels: tuple[Level, ...] = ()

    @cached_property
    def default(self) -> Choice:
        return self.search.best(self.family)

    def verdict(self, choice: Choice) -> Verdict:
        """Where the search found nothing well separated, a level that looks so is one of many tries."""
        is_parted = float(choice.stability.min()) >= UNRELIABLE and all(
            map(self.search.is_parted, (self.default, choice))
        )
        return verdict_from(choice.stability, is_parted=is_parted)

    def with_count(self, n_clusters: int) -> Choice:
        if n_clusters == self.default.n_clusters:
            return self.default
        if n_clusters not in self._choices:
            self._choices[n_clusters] = self._best_with(n_clusters)
        return self._choices[n_clusters]

    def _best_with(self, n_clusters: int) -> Choice:
        """By the default's method, or by k-means if that gives steadier parts of the default's clusters."""
        default = self.default
        if self.family != "any" or default.method.family == "kmeans":
            return default.method.choice(n_clusters)
        cut = cache(partial(self.search.segments.choice, n_clusters))
        # A mixture gets from many clusters to few by one fit for each merge, and so would every refit.
        if default.n_clusters - n_clusters > MOST_CLUSTERS and nesting(cut(), default) >= SAME_AGREEMENT:
            return cut()
        choice = default.method.choice(n_clusters)
        if self._is_distinct(choice):
            return choice
        is_nested = nesting(cut(), default) >= min(SAME_AGREEMENT, nesting(choice, default))
        is_better = is_nested and cut().stability.mean() > choice.stability.mean()
        return cut() if is_better or not choice.is_filled else choice

    def _is_distinct(self, choice: Choice) -> bool:
        return choice.is_filled and self.verdict(choice) == "distinct"

    def levels(self, progress: Progress = no_progress) -> tuple[Level, ...]:
        self._levels = self._levels or self._best_levels(progress)
        self.search.forget_refits()
        return self._levels

    def _best_levels(self, progress: Progress) -> tuple[Level, ...]:
        """The best of the coarser, of the finer and of the usable counts, and then the best of the rest."""
        own, counts, choices = self.default.n_clusters, self._counts(), []
        for done, count in enumerate(counts):
            progress(done / len(counts))
            choices.append(self.with_count(count))
            # Where distinct groups fall apart at two finer counts in a row, they hold no more groups.
            n_failures = sum(one.n_clusters > own and _falls_apart(one) for one in choices[-2:])
            if n_failures == 2 and self._is_distinct(self.default):
                break
        least = min(least_size(len(self.default.labels)) / 2, int(np.bincount(self.default.labels).min()))
        ranked = sorted(
            (one for one in choices if np.bincount(one.labels, minlength=one.n_clusters).min() >= least),
            key=lambda one: (not self._is_distinct(one), -one.stability.mean() - one.stability.min()),
        )
        taken = {own: self.default}
        for wanted in (
            range(own),
            range(own + 1, 1000),
            USABLE,
            range(USABLE.stop, 1000),
            *[range(1000)] * 5,
        ):
            best = next(
                (one for one in ranked if one.n_clusters in wanted and one.n_clusters not in taken), None
            )
            if best and len(taken) < MOST_LEVELS:
                taken[best.n_clusters] = best
        return tuple(
            Level(
                count,
                choice.method.family,
                self.verdict(choice),
                tuple(sorted(choice.stability.tolist(), reverse=True)),
                "default" if count == own else "coarser" if count < own else "finer",
            )
            for count, choice in sorted(taken.items())
        )

    def _counts(self) -> list[int]:
        """Every small count, and around a large default some at even ratios."""
        own, values = self.default.n_clusters, self.search.sample.values
        counts = {*range(2, MOST_CLUSTERS + 1), *(round(own * ratio) for ratio in (0.5, 0.75, 1.25, 1.6))}
        if self.family == "errors":  # each count is grown from the one before, which takes long
            counts = set(range(2, max(own, MOST_CLUSTERS) + 1))
        elif own > MOST_CLUSTERS:
            counts -= {3, 5, 7}
        most = count_distinct_rows(values, enough=min(max(counts) + 1, len(values) // 3 + 1)) - 1
        return sorted(count for count in counts if 2 <= count <= most and count != own)


def _falls_apart(choice: Choice) -> bool:
    return bool(np.mean(choice.stability < UNRELIABLE) >= 1 / 3)
