"""The order of the search: gaps in the telling columns, then in all measurements, and last, slices."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..arrays import Flags, Ints, Progress, no_progress
from ..metrics.external import adjusted_rand
from .answer import Alternative, Choice, Verdict
from .gaps import Survey
from .groups import (
    SAME_AGREEMENT,
    find_groups,
    groups_with_count,
    mixture_with_count,
    overlapping_groups,
    shapes_with_count,
)
from .slices import best_slices, slices_with_count
from .verdict import verdict_on
from .views import Sample, View

ONE_GROUP_SHARE = 0.97


class Search:
    """Clusters are found on `columns`, or with None on chosen ones. The verdict always chooses its own."""

    def __init__(
        self, sample: Sample, columns: Flags | None, seed: int, progress: Progress = no_progress
    ) -> None:
        self.sample, self.columns, self.seed, self.progress = sample, columns, seed, progress

    @cached_property
    def judged(self) -> list[Survey]:
        return self._surveys(self.sample.gap_columns())

    @cached_property
    def searched(self) -> list[Survey]:
        return self.judged if self.columns is None else self._surveys([self.columns])

    @cached_property
    def slicing(self) -> View:
        return self.sample.slice_view(self.sample.slice_columns() if self.columns is None else self.columns)

    def _surveys(self, column_sets: Sequence[Flags]) -> list[Survey]:
        return [Survey(self.sample.gap_view(columns), self.progress) for columns in column_sets]

    def best(self, family: str) -> Choice:
        if groups := self._groups(family):
            return self._with_other(groups, slices_with_count(self.slicing, groups.n_clusters, self.seed))
        slices = best_slices(self.slicing, self.seed, self.progress)
        if family in ("mixture", "shapes"):
            return self.with_count(slices.n_clusters, family)
        return self._with_other(slices, self.with_count(slices.n_clusters, "mixture"))

    def _groups(self, family: str) -> Choice | None:
        """Groups are taken only if the verdict bears them out."""
        if family == "kmeans" or not self.searched:
            return None
        for survey in self.searched:
            choice = find_groups(survey, family)
            if choice and self._verdict_on(choice) == "distinct":
                return choice
        choice = None if family == "shapes" else overlapping_groups(self.searched[-1])
        return choice if choice and self._verdict_on(choice) != "none" else None

    def with_count(self, n_clusters: int, family: str) -> Choice:
        for survey in self.searched if family != "kmeans" else []:
            self.progress(0.0)
            if choice := groups_with_count(survey, n_clusters, family):
                return choice
        if family in ("any", "kmeans"):
            return slices_with_count(self.slicing, n_clusters, self.seed)
        widest = (self.searched or self._surveys([self.sample.varying]))[-1]
        return (mixture_with_count if family == "mixture" else shapes_with_count)(widest, n_clusters)

    def verdict(self, labels: Ints) -> Verdict:
        """`labels` are those of the sample's rows."""
        return verdict_on(self.sample, self.judged, labels, self.seed)

    def _verdict_on(self, choice: Choice) -> Verdict:
        """A few rows against all the rest are unusual rows, not the answer, however wide the gap."""
        labels = self._labels(choice)
        return "none" if np.bincount(labels).max() > ONE_GROUP_SHARE * len(labels) else self.verdict(labels)

    def _labels(self, choice: Choice) -> Ints:
        return choice.view.rule(choice.rule).assign(self.sample.values)

    def _with_other(self, choice: Choice, other: Choice) -> Choice:
        """Another method's answer is worth offering only if it differs, and fills all its clusters."""
        labels = self._labels(other)
        if (
            len(np.unique(labels)) < other.n_clusters
            or adjusted_rand(self._labels(choice), labels) >= SAME_AGREEMENT
        ):
            return choice
        offered = Alternative("other", other.family, other.n_clusters)
        return replace(choice, alternatives=(*choice.alternatives, offered))
