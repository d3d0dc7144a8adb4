"""The search for the default answer.

It seeks well separated groups in the measurements, then latent classes, overlapping groups and segments.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from ..arrays import Flags, Floats, Ints, Progress, cluster_means, no_progress
from ..checks import check_n_clusters
from ..discrete import Variable
from ..methods.hierarchical import genie
from ..methods.latent import SEARCH_ROWS, Fitter
from ..methods.mixture import Covariance
from ..metrics.external import adjusted_rand
from ..neighbors.nearest_row import NearestRow
from ..rules import Rule
from ..stability import STABLE
from .choice import Choice, Method, Reason, Rules, nesting, verdict_from
from .mixtures import (
    CLEAR_GAIN,
    MOST_ROWS,
    Mixture,
    Mixtures,
    best_overlapping,
    best_parted,
)
from .sample import SearchSample
from .segments import best_segments, segmenting
from .separation import Evidence, Separation
from .subspaces import FEW_DIMENSIONS, MOST_DIMENSIONS, are_noise, view_on, whole_view

SAME_AGREEMENT = 0.9
KEPT_FIT = 0.9  # of how well groups fit standardised columns, which they must keep on the caller's scale


class Search:
    """The verdict chooses its own columns, whichever the clusters are found on."""

    def __init__(self, sample: SearchSample, seed: int, progress: Progress = no_progress) -> None:
        self.sample, self.seed, self.progress = sample, seed, progress
        self.evidence = Evidence(sample, progress)
        self._methods: dict[tuple[Separation, Covariance], Method] = {}
        self._parted: dict[bytes, bool] = {}

    @cached_property
    def segments(self) -> Method:
        sample = self.sample
        method = segmenting(sample.segment_view(sample.segment_columns()), self.seed)
        if not sample.battery and are_noise(sample.jittered) and not sample.related.any():
            # Any direction in such a cloud is chance, which a refit to most of the rows would inherit.
            method.refit_rows = max(method.refit_rows // 3, min(method.refit_rows, 20))
        return method

    @cached_property
    def classes(self) -> Method:
        fitter = self.evidence.traits.fitter if self.sample.battery else None
        variables = self.sample.battery or self.sample.variables
        columns = (self.sample.measured | self.sample.in_battery) if fitter else self.sample.varying
        view = replace(whole_view(self.sample.values * columns), columns=columns)
        method = Method("classes", view, partial(_Classes.of, variables=variables, seed=self.seed), self.seed)
        if fitter:
            method.rules = _Classes(fitter, self.seed)
        return method

    def forget_refits(self) -> None:
        for method in self._methods.values():
            method.forget_refits()

    def method_of(self, family: str) -> Method:
        if family in ("kmeans", "classes"):
            return self.segments if family == "kmeans" else self.classes
        surveys = self.evidence.surveys or [Separation(self.sample.separation_view(self.sample.varying))]
        survey = next((own for own in surveys if own.n_shapes > 1), surveys[-1])
        return self._shapes(survey) if family == "shapes" else self._mixtures(survey, "tied")

    def columns_of(self, choice: Choice) -> Flags:
        """Those that have a say in it."""
        if choice.method.family != "classes":
            return choice.method.view.columns
        rules = choice.method.rules
        assert isinstance(rules, _Classes)
        has_say = rules.fitter.best(choice.n_clusters, self.seed).has_say
        return has_say if has_say.any() else choice.method.view.columns

    def is_parted(self, choice: Choice) -> bool:
        if (key := choice.labels.tobytes()) not in self._parted:
            self._parted[key] = self.evidence.parts(choice.labels)
        return self._parted[key]

    def best(self, family: str) -> Choice:
        """The finest groups that are well separated, suit what the caller asked for, and mostly come back."""
        for survey in self._searched(family):
            if choice := self._first_fit(self._in_dips(survey, family)):
                # Categories may tell apart groups whose measurements differ, but run into each other.
                classes = self._as_classes(family, least=choice.n_clusters)
                return self._first_fit(own for own in classes if _refines(own, choice)) or choice
        if choice := self._first_fit(self._as_classes(family)):
            return choice
        may_overlap = family != "shapes" and not self.sample.battery and not self.sample.adds_up
        for survey in self._searched(family)[-1:] if may_overlap else ():
            mixture = best_overlapping(survey.fitted, survey.mixtures)
            if mixture and not self._is_core_and_tail(mixture, survey):
                choice = self._as_choice(mixture, survey, "overlapping")
                if self._obeys(choice) and choice.stability.min() >= STABLE:
                    return choice
        segments = best_segments(self.segments, self.progress)
        return segments if family in ("any", "kmeans") else self.method_of(family).choice(segments.n_clusters)

    def _first_fit(self, choices: Iterable[Choice]) -> Choice | None:
        return _steadiest(own for own in choices if self.is_parted(own) and self._obeys(own))

    def _is_core_and_tail(self, mixture: Mixture, survey: Separation) -> bool:
        """Among many related columns, a tight group and a wide one are only one long-tailed cloud."""
        is_pair = survey.is_wide and mixture.n_clusters == 2
        return is_pair and not are_noise(self.sample.jittered[:, survey.view.columns])

    def _searched(self, family: str) -> list[Separation]:
        return [] if family in ("kmeans", "classes") else self.evidence.surveys

    def _in_dips(self, survey: Separation, family: str) -> Iterator[Choice]:
        def is_parted(mixture: Mixture) -> bool:
            """Where groups touch, the dip comes and goes with the sample, but the clusters stay."""
            return mixture.parted or (
                mixture.faintly_parted
                and mixture.has_sure_dip
                and float(self._as_choice(mixture, survey, "straight_gaps").stability.min()) >= STABLE
            )

        parted: Iterable[Mixture]
        if family == "shapes":
            parted = ()
        elif survey.is_wide:
            finest = survey.fitted.from_finest(self.progress)
            parted = (own for own in finest if is_parted(own) and own.has_sure_dip)
            if family != "mixture" and survey.is_flat and survey.n_shapes > 1:
                parted = (own for own in parted if _beats_shapes(own, survey))
        elif family == "mixture" or survey.n_shapes == 1:
            parted = (own for own in best_parted(survey.mixtures, is_parted) if own.has_sure_dip)
        else:
            parted = (own for own in best_parted(survey.mixtures, is_parted) if _beats_shapes(own, survey))
        yield from (self._as_choice(mixture, survey, "straight_gaps") for mixture in parted)
        if family != "mixture" and survey.n_shapes > 1:
            yield self._shapes(survey).choice(survey.n_shapes, "winding_gaps")

    def _as_classes(self, family: str, least: int = 1) -> Iterator[Choice]:
        if family in ("any", "classes") and self.sample.suits_classes:
            for count in range(self.evidence.traits.fitter.by_bic(self.seed, self.progress), least, -1):
                self.progress(0.0)
                yield self.classes.choice(count, "sharp_classes")

    def _as_choice(self, mixture: Mixture, survey: Separation, reason: Reason) -> Choice:
        return Choice(
            self._mixtures(survey, mixture.covariance), mixture.fit.rule, mixture.n_clusters, reason
        )

    def _mixtures(self, survey: Separation, covariance: Covariance) -> Method:
        """One for all counts, so that they share their refits."""
        if (key := (survey, covariance)) not in self._methods:
            fit = partial(_Mixtures.of, covariance=covariance, has_far_group=survey.view.has_far_group)
            method = self._methods[key] = Method("mixture", survey.view, fit, self.seed)
            method.rules = _Mixtures(survey.fitted, covariance)
        return self._methods[key]

    def _shapes(self, survey: Separation) -> Method:
        method = Method("shapes", survey.view, _Shapes.of, self.seed)
        method.rules = _Shapes(survey)
        return method

    def _obeys(self, choice: Choice) -> bool:
        """Mixtures and classes find each column's own scale, so the caller's weights must be held to them."""
        if (self.sample.guidance.required & ~self.sample.is_spare & ~self.columns_of(choice)).any():
            return False
        if not self.sample.guidance.follow_scale:
            return True
        columns = self.segments.view.columns
        values = self.sample.values[:, columns]
        standardised = segmenting(view_on(values, columns, values.std(axis=0), MOST_DIMENSIONS), self.seed)
        given, plain = (
            _explained(own.view.points, choice.labels)
            / _explained(own.view.points, own.choice(choice.n_clusters).labels)
            for own in (self.segments, standardised)
        )
        return given >= KEPT_FIT * min(plain, 1)


def _steadiest(parted: Iterable[Choice]) -> Choice | None:
    """The first that mostly comes back, unless one with nearly as many clusters has no unreliable one."""
    partly = unsteady = None
    for choice in parted:
        if partly and abs(partly.n_clusters - choice.n_clusters) > _leeway(partly.n_clusters):
            break
        verdict = verdict_from(choice.stability, is_parted=True)
        if verdict == "distinct":
            return choice
        partly, unsteady = partly or (choice if verdict == "slices" else None), unsteady or choice
    is_plain = unsteady and unsteady.method.view.points.shape[1] <= FEW_DIMENSIONS  # the eye would agree
    return partly or (unsteady if is_plain else None)


def _refines(finer: Choice, coarser: Choice) -> bool:
    """Whether it divides those clusters, along the measurements that they were found in."""
    points = coarser.method.view.points
    within = [float(np.square(points).sum()) - _explained(points, own.labels) for own in (finer, coarser)]
    return nesting(finer, coarser) >= SAME_AGREEMENT and within[0] < KEPT_FIT * within[1]


def _explained(centred: Floats, labels: Ints) -> float:
    """The sum of squares between the clusters."""
    return float(np.square(cluster_means(centred, labels, labels.max() + 1)[labels]).sum()) + 1e-300


@dataclass(frozen=True)
class _Classes(Rules):
    fitter: Fitter
    seed: int

    @classmethod
    def of(cls, points: Floats, variables: Sequence[Variable], seed: int) -> Self:
        return cls(Fitter(points[:SEARCH_ROWS], variables), seed)

    def __call__(self, n_clusters: int) -> Rule:
        return self.fitter.best(n_clusters, self.seed).rule


@dataclass(frozen=True)
class _Mixtures(Rules):
    fitted: Mixtures
    covariance: Covariance

    @classmethod
    def of(cls, points: Floats, covariance: Covariance, has_far_group: bool) -> Self:
        return cls(Mixtures(points, has_far_group=has_far_group), covariance)

    def __call__(self, n_clusters: int) -> Rule:
        check_n_clusters(self.fitted.points, n_clusters)
        return self.fitted.with_count(n_clusters, self.covariance).fit.rule

    def around(self, n_clusters: int) -> Iterator[Rule]:
        """Joining finds its own count, so its steps near that one serve too."""
        leeway = _leeway(n_clusters) if self.fitted.is_wide and self.covariance == "tied" else -1
        counts = range(max(n_clusters - leeway, 2), n_clusters + leeway + 1)
        for count in sorted(counts, key=lambda own: abs(own - n_clusters)):
            if step := self.fitted.joined(count):
                yield step.fit.rule
            elif abs(count - n_clusters) <= 2:  # each is a fit of its own
                yield self(count)
        yield self(n_clusters)


@dataclass(frozen=True)
class _Shapes(Rules):
    survey: Separation
    is_refit: bool = False  # which need not find the very same count

    @classmethod
    def of(cls, points: Floats) -> Self:
        return cls(Separation(whole_view(points)), is_refit=True)

    def __call__(self, n_clusters: int) -> Rule:
        """The graph clusters if there are that many. Otherwise Genie, which joins or divides to any count."""
        points, shapes = self.survey.view.points, self.survey.shapes
        leeway = _leeway(n_clusters) * (self.is_refit and self.survey.n_shapes > 1)
        if abs(n_clusters - self.survey.n_shapes) <= leeway:
            return NearestRow(points[: len(shapes)], shapes)
        return genie(points[:MOST_ROWS], n_clusters).rule


def _leeway(n_clusters: int) -> int:
    """How far the count of a refit may be off."""
    return 1 + n_clusters // 5


def _matches_shapes(mixture: Mixture, survey: Separation) -> bool:
    """Graph clusters that straddle an empty stretch are wrong, as with long thin groups side by side."""
    labels = mixture.fit.labels
    if mixture.sizeable and mixture.dips.are_empty:
        return True
    return adjusted_rand(survey.shapes[: len(labels)], labels) >= SAME_AGREEMENT


def _beats_shapes(mixture: Mixture, survey: Separation) -> bool:
    """It finds the same groups with smoother borders, or divides them and fits about as well as any mixture.

    A ring or a bar can be divided at chance dips too, but is fitted far better by many more pieces.
    """
    if mixture.n_clusters == survey.n_shapes:
        return _matches_shapes(mixture, survey)
    if not survey.respects(mixture.fit.labels):
        return mixture.dips.are_empty
    if mixture.n_clusters > survey.n_shapes and mixture.dips.are_each_sure:
        return True
    least_cost = min(other.cost for other in survey.mixtures if other.covariance == mixture.covariance)
    return mixture.n_clusters > survey.n_shapes and mixture.cost <= least_cost + CLEAR_GAIN
