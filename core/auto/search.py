"""The automatic search, and its choice between a mixture and the nearest-neighbour graph's clusters.

It seeks well separated groups in the telling columns, then in all, then overlapping groups, then segments.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..arrays import Flags, Ints, Progress, no_progress
from ..methods.hierarchical import genie
from ..metrics.external import adjusted_rand
from ..neighbors import NearestRow
from .choice import Alternative, Choice, Verdict, coarser_and_finer
from .mixtures import (
    CLEAR_GAIN,
    MOST_FULL_DIMENSIONS,
    MOST_ROWS,
    Mixture,
    Mixtures,
    best_overlapping,
    best_parted,
)
from .segments import best_segments, segments_with_count
from .separation import Separation, verdict_on
from .subspaces import SearchSample, Subspace

ONE_GROUP_SHARE = 0.97

SAME_AGREEMENT = 0.9


class Search:
    """Clusters are found on `columns`, or with None on chosen ones. The verdict always chooses its own."""

    def __init__(
        self, sample: SearchSample, columns: Flags | None, seed: int, progress: Progress = no_progress
    ) -> None:
        self.sample, self.columns, self.seed, self.progress = sample, columns, seed, progress

    @cached_property
    def judged(self) -> list[Separation]:
        return self._surveys(self.sample.separation_columns())

    @cached_property
    def searched(self) -> list[Separation]:
        return self.judged if self.columns is None else self._surveys([self.columns])

    @cached_property
    def segmenting(self) -> Subspace:
        return self.sample.segment_view(
            self.sample.segment_columns() if self.columns is None else self.columns
        )

    def _surveys(self, column_sets: Sequence[Flags]) -> list[Separation]:
        return [Separation(self.sample.separation_view(columns), self.progress) for columns in column_sets]

    def best(self, family: str) -> Choice:
        if groups := self._groups(family):
            return self._with_other(
                groups, segments_with_count(self.segmenting, groups.n_clusters, self.seed)
            )
        segments = best_segments(self.segmenting, self.seed, self.progress)
        if family in ("mixture", "shapes"):
            return self.with_count(segments.n_clusters, family)
        return self._with_other(segments, self.with_count(segments.n_clusters, "mixture"))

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
            return segments_with_count(self.segmenting, n_clusters, self.seed)
        widest = (self.searched or self._surveys([self.sample.varying]))[-1]
        return (mixture_with_count if family == "mixture" else shapes_with_count)(widest, n_clusters)

    def verdict(self, labels: Ints) -> Verdict:
        """`labels` are those of the sample's rows."""
        return verdict_on(self.sample, self.judged, labels, self.seed)

    def _verdict_on(self, choice: Choice) -> Verdict:
        """A few rows against all the rest are outliers, not the answer, however far off."""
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


def find_groups(survey: Separation, family: str) -> Choice | None:
    """The well separated groups, or None."""
    n_shapes = 1 if family == "mixture" else survey.n_shapes
    mixtures = [] if family == "shapes" else survey.mixtures
    parted = best_parted(mixtures)
    if n_shapes == 1:
        choices = [_as_choice(mixture, survey) for mixture in parted if mixture.has_sure_dip]
    else:
        choices = [
            _as_choice(mixture, survey) for mixture in parted if _beats_shapes(mixture, mixtures, survey)
        ]
        choices.append(shapes_with_count(survey, n_shapes))
    if not choices:
        return None
    return replace(choices[0], alternatives=_near_answers(choices[0], mixtures))


def overlapping_groups(survey: Separation) -> Choice | None:
    """Bell-shaped groups that overlap, such as a dense one inside a wide one, or None."""
    if mixture := best_overlapping(survey.mixtures):
        choice = replace(_as_choice(mixture, survey), reason="overlapping")
        return replace(choice, alternatives=_near_answers(choice, survey.mixtures))
    return None


def groups_with_count(survey: Separation, n_clusters: int, family: str) -> Choice | None:
    """That many clusters which follow the view's sparse borders, or None if it has none."""
    if family == "shapes":
        return shapes_with_count(survey, n_clusters) if survey.n_shapes > 1 else None
    mixture = _best_with_count(survey, n_clusters)
    if family == "mixture" or survey.n_shapes == 1:
        return _as_choice(mixture, survey) if mixture.has_sure_dip else None
    if n_clusters == survey.n_shapes:
        suits = _matches_shapes(mixture, survey)
    else:
        suits = mixture.sizeable and survey.respects(mixture.fit.labels)
    return _as_choice(mixture, survey) if suits else shapes_with_count(survey, n_clusters)


def mixture_with_count(survey: Separation, n_clusters: int) -> Choice:
    return _as_choice(_best_with_count(survey, n_clusters), survey)


def shapes_with_count(survey: Separation, n_clusters: int) -> Choice:
    """The graph clusters if there are that many. Otherwise Genie, which joins or divides to any count."""
    points = survey.view.points
    if n_clusters == survey.n_shapes:
        rule = NearestRow(points[: len(survey.shapes)], survey.shapes)
        return Choice(survey.view, rule, n_clusters, "shapes", "winding_gaps")
    return Choice(
        survey.view, genie(points[:MOST_ROWS], n_clusters).rule, n_clusters, "shapes", "count_given"
    )


def _best_with_count(survey: Separation, n_clusters: int) -> Mixture:
    mixtures = Mixtures(survey.view.points).with_count(n_clusters)
    return min(mixtures, key=lambda mixture: (not mixture.parted, not mixture.sizeable, mixture.lenient_cost))


def _as_choice(mixture: Mixture, survey: Separation) -> Choice:
    return Choice(survey.view, mixture.fit.rule, mixture.n_clusters, "mixture", "straight_gaps")


def _matches_shapes(mixture: Mixture, survey: Separation) -> bool:
    """Graph clusters that straddle an empty stretch are wrong, as with long thin groups side by side."""
    labels = mixture.fit.labels
    if mixture.sizeable and mixture.dips.are_empty:
        return True
    return adjusted_rand(survey.shapes[: len(labels)], labels) >= SAME_AGREEMENT


def _beats_shapes(mixture: Mixture, mixtures: Sequence[Mixture], survey: Separation) -> bool:
    """It finds the same groups with smoother borders, or divides them and fits about as well as any mixture.

    A ring or a bar can be divided at chance dips too, but is fitted far better by many more pieces.
    """
    if mixture.n_clusters == survey.n_shapes:
        return _matches_shapes(mixture, survey)
    if not survey.respects(mixture.fit.labels):
        return mixture.dips.are_empty
    least_cost = min(other.cost for other in mixtures if other.covariance == mixture.covariance)
    # Where all clusters must share one covariance, more pieces also gain by mending unequal widths.
    n_dimensions = mixture.points.shape[1]
    allowance = CLEAR_GAIN * (n_dimensions if n_dimensions > MOST_FULL_DIMENSIONS else 1)
    return mixture.n_clusters > survey.n_shapes and mixture.cost <= least_cost + allowance


def _near_answers(choice: Choice, mixtures: Sequence[Mixture]) -> tuple[Alternative, ...]:
    """One coarser and one finer answer: those whose faintest dip is the clearest."""
    count = choice.n_clusters
    if choice.family == "shapes":
        return coarser_and_finer([count - 1, count + 1], choice)
    near = [mixture for mixture in mixtures if mixture.sizeable and abs(mixture.n_clusters - count) <= 3]
    counts = [mixture.n_clusters for mixture in sorted(near, key=lambda mixture: -mixture.dips.scores.min())]
    return coarser_and_finer(counts, choice)
