"""The groups that gaps part in one view: shapes, or a mixture if it tells more."""

from collections.abc import Sequence
from dataclasses import replace

from ..methods.genie import genie
from ..metrics.external import adjusted_rand
from ..neighbours import NearestRow
from .answer import Alternative, Choice, coarser_and_finer
from .blobs import (
    CLEAR_GAIN,
    MOST_FULL_DIMENSIONS,
    MOST_ROWS,
    Mixture,
    Mixtures,
    best_overlapping,
    best_parted,
)
from .gaps import Survey

SAME_AGREEMENT = 0.9


def find_groups(survey: Survey, family: str) -> Choice | None:
    """The groups that gaps part, or None."""
    n_shapes = 1 if family == "mixture" else survey.n_shapes
    mixtures = [] if family == "shapes" else survey.mixtures
    parted = best_parted(mixtures)
    if n_shapes == 1:
        choices = [_as_choice(mixture, survey) for mixture in parted if mixture.has_sure_gap]
    else:
        choices = [
            _as_choice(mixture, survey) for mixture in parted if _beats_shapes(mixture, mixtures, survey)
        ]
        choices.append(shapes_with_count(survey, n_shapes))
    if not choices:
        return None
    return replace(choices[0], alternatives=_near_answers(choices[0], mixtures))


def overlapping_groups(survey: Survey) -> Choice | None:
    """Bell-shaped groups without gaps, such as a dense one inside a wide one, or None."""
    if mixture := best_overlapping(survey.mixtures):
        choice = replace(_as_choice(mixture, survey), reason="overlapping")
        return replace(choice, alternatives=_near_answers(choice, survey.mixtures))
    return None


def groups_with_count(survey: Survey, n_clusters: int, family: str) -> Choice | None:
    """That many clusters which follow the view's gaps, or None if it has none."""
    if family == "shapes":
        return shapes_with_count(survey, n_clusters) if survey.n_shapes > 1 else None
    mixture = _best_with_count(survey, n_clusters)
    if family == "mixture" or survey.n_shapes == 1:
        return _as_choice(mixture, survey) if mixture.has_sure_gap else None
    if n_clusters == survey.n_shapes:
        suits = _matches_shapes(mixture, survey)
    else:
        suits = mixture.sizeable and survey.respects(mixture.fit.labels)
    return _as_choice(mixture, survey) if suits else shapes_with_count(survey, n_clusters)


def mixture_with_count(survey: Survey, n_clusters: int) -> Choice:
    return _as_choice(_best_with_count(survey, n_clusters), survey)


def shapes_with_count(survey: Survey, n_clusters: int) -> Choice:
    """The shapes if there are that many. Otherwise Genie, which can join or divide them to any count."""
    points = survey.view.points
    if n_clusters == survey.n_shapes:
        rule = NearestRow(points[: len(survey.shapes)], survey.shapes)
        return Choice(survey.view, rule, n_clusters, "shapes", "winding_gaps")
    return Choice(
        survey.view, genie(points[:MOST_ROWS], n_clusters).rule, n_clusters, "shapes", "count_given"
    )


def _best_with_count(survey: Survey, n_clusters: int) -> Mixture:
    mixtures = Mixtures(survey.view.points).with_count(n_clusters)
    return min(mixtures, key=lambda mixture: (not mixture.parted, not mixture.sizeable, mixture.lenient_cost))


def _as_choice(mixture: Mixture, survey: Survey) -> Choice:
    return Choice(survey.view, mixture.fit.rule, mixture.n_clusters, "mixture", "straight_gaps")


def _matches_shapes(mixture: Mixture, survey: Survey) -> bool:
    """Shapes that straddle an empty gap are wrong, as happens to long thin groups side by side."""
    labels = mixture.fit.labels
    if mixture.sizeable and mixture.dips.are_empty:
        return True
    return adjusted_rand(survey.shapes[: len(labels)], labels) >= SAME_AGREEMENT


def _beats_shapes(mixture: Mixture, mixtures: Sequence[Mixture], survey: Survey) -> bool:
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
    """One coarser and one finer answer: those whose faintest gap is the clearest."""
    count = choice.n_clusters
    if choice.family == "shapes":
        return coarser_and_finer([count - 1, count + 1], choice)
    near = [mixture for mixture in mixtures if mixture.sizeable and abs(mixture.n_clusters - count) <= 3]
    counts = [mixture.n_clusters for mixture in sorted(near, key=lambda mixture: -mixture.dips.scores.min())]
    return coarser_and_finer(counts, choice)
