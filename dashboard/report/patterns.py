"""The panels that show many columns at once. Each is None for a table of another kind."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from clusterlab.core.arrays import Floats, Ints, sample_rows
from clusterlab.core.methods.hierarchical import hierarchical
from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.profiles import CategoryProfile, NumberProfile, Profile
from clusterlab.dashboard.analysis.segments import markers
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.charts import patterns
from clusterlab.dashboard.charts.row_maps import categories_of
from clusterlab.dashboard.report.content import Choices, Content

MOST_MEANS, MOST_MEANS_ACROSS = 20, 12
MOST_HEAT_ROWS, MOST_HEAT_COLUMNS = 400, 40
MOST_QUESTIONS, MOST_FRAMES = 15, 32


def numeric_features(summary: Summary) -> list[NumberProfile]:
    """Those that differ most between the clusters first."""
    return sorted((own for own in summary.numbers if own.is_feature), key=lambda own: -own.separation)


def curve_of(summary: Summary) -> list[NumberProfile]:
    return sorted((own for own in summary.numbers if own.place is not None), key=lambda own: own.place or 0)


def curves(summary: Summary) -> Content | None:
    if not (columns := curve_of(summary)):
        return None
    names = summary.numbered_names[:MOST_FRAMES]
    means, spreads = (
        np.array([getattr(own, part)[: len(names)] for own in columns], dtype=float).T
        for part in ("means", "spreads")
    )
    places = np.array([own.place for own in columns])
    steps = np.diff(places)
    if steps.max() > 20 * steps.min():  # as months of several years have
        places = np.arange(len(places))
    figure = patterns.curves([own.column for own in columns], places, names, means, spreads)
    return Content(
        figure, note="Each line is a cluster's mean, and its band reaches one standard deviation either way."
    )


def scales_of(summary: Summary) -> dict[tuple[str, ...], list[Profile]]:
    """The features that are questions, by their answers. The largest battery comes first."""
    scales: dict[tuple[str, ...], list[Profile]] = {}
    own_answers = [(own, _answers(own)) for own in summary.profiles if own.is_feature]
    for profile, answers in sorted(own_answers, key=lambda pair: -len(pair[1])):
        if len(answers) > 1:  # a question may lack an answer that nobody gave
            host = next(
                (
                    own
                    for own in scales
                    if [word for word in own if word in answers] == list(answers)
                    and 2 * len(answers) > len(own)
                ),
                answers,
            )
            scales.setdefault(host, []).append(profile)
    return dict(sorted(scales.items(), key=lambda item: -len(item[1])))


def _answers(profile: Profile) -> tuple[str, ...]:
    if isinstance(profile, NumberProfile):
        return profile.answers
    return () if profile.separator else tuple(sorted(profile.levels))


def answers(summary: Summary) -> Choices | None:
    scales = scales_of(summary)
    if len(next(iter(scales.values()), ())) < 3:
        return None

    def title(scale: Sequence[str], questions: list[Profile]) -> str:
        more = f" and {len(questions) - 1} more" * (len(questions) > 1)
        return f"{summary.short_names[questions[0].column]}{more} ({scale[0]} … {scale[-1]})"

    return {title(*own): partial(_answer_shares, summary, *own) for own in scales.items()}


def _answer_shares(summary: Summary, scale: Sequence[str], questions: list[Profile]) -> Content:
    names = summary.numbered_names[:MOST_FRAMES]
    most = MOST_QUESTIONS if len(names) <= 8 else MOST_QUESTIONS // 3
    telling = {own.column for own in sorted(questions, key=lambda own: -own.separation)[:most]}
    shown = [own for own in summary.profiles if own.column in telling]
    shares = np.zeros((len(names), len(shown), len(scale)))
    for place, own in enumerate(shown):
        words, figures = (
            (own.levels, own.shares) if isinstance(own, CategoryProfile) else (own.answers, own.tallies)
        )
        shares[:, place, [scale.index(word) for word in words]] = np.nan_to_num(figures[: len(names)])
        if isinstance(own, NumberProfile):
            shares[:, place] /= np.maximum(summary.sizes[: len(names)], 1)[:, None]
    is_ordered = isinstance(shown[0], NumberProfile) or len(scale) == 2
    figure = patterns.answer_shares(
        [summary.short_names[own.column] for own in shown], scale, names, shares, ordered=is_ordered
    )
    some = f" These {len(shown)} of {len(questions)} questions differ most." * (len(shown) < len(questions))
    return Content(
        figure,
        note=(
            f"For each cluster, the share of its rows with each answer. A short bar has missing values.{some}"
        ),
    )


def means(summary: Summary) -> Content | None:
    k = len(summary.cards)
    if not (
        columns := numeric_features(summary)[: MOST_MEANS if k <= patterns.MOST_ACROSS else MOST_MEANS_ACROSS]
    ):
        return None
    figure = patterns.profile_heat_map(
        [summary.short_names[own.column] for own in columns],
        summary.numbered_names[:k],
        np.array([own.contrasts[:k] for own in columns]),
        [
            [own.shown(mean, own.spread) if not own.levels else f"{mean or 0:.1f}" for mean in own.means[:k]]
            for own in columns
        ],
    )
    note = (
        "Orange is above the whole table's mean and blue is below it. The download lists each cluster's "
        "markers."
    )
    return Content(figure, note=note, download=partial(markers, summary))


def heat_map(analysis: Analysis) -> Content | None:
    features, labels = analysis.features, analysis.clustering.labels
    if len(numbers := numeric_features(analysis)) < 2:
        return None
    columns = _markers_in_turn(numbers)
    rows = sample_rows(len(labels), MOST_HEAT_ROWS, np.random.default_rng(0))
    X = features.matrix[np.ix_(rows, np.array([features.sources.index(own.column) for own in columns]))]
    scores = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-300)
    order = np.lexsort((_leaf_ranks(scores), labels[rows]))
    rows, known = rows[order], features.column_with_role("class")
    figure = patterns.row_heat_map(
        scores[order],
        [analysis.short_names[own.column] for own in columns],
        analysis.workspace.name_rows(analysis.recipe, rows),
        labels[rows],
        (known, *categories_of(analysis, known, rows)) if known else None,
    )
    notes = [
        "Each upright stripe is a row of the table, beside those most like it.",
        f"These {len(columns)} of {len(numbers):,} columns mark the clusters best."
        * (len(columns) < len(numbers)),
        f"A sample of {len(rows):,} rows is drawn." * (len(rows) < len(labels)),
        "The download lists each cluster's markers.",
    ]
    return Content(figure, note=" ".join(filter(None, notes)), download=partial(markers, analysis))


def _markers_in_turn(numbers: list[NumberProfile]) -> list[NumberProfile]:
    """Each cluster's highest columns, in blocks; but a curve's columns in their own order."""
    if numbers[0].place is not None:
        curve = sorted(numbers, key=lambda own: own.place or 0)
        return curve[:: -(-len(curve) // MOST_HEAT_COLUMNS)]
    contrasts = np.array([own.contrasts for own in numbers])
    turns = np.argsort(-contrasts, axis=0, kind="stable").ravel().tolist()
    chosen = list(dict.fromkeys(turns))[:MOST_HEAT_COLUMNS]
    return [numbers[own] for own in sorted(chosen, key=lambda own: contrasts[own].argmax())]


def _leaf_ranks(X: Floats) -> Ints:
    """Each row's place along Ward's tree."""
    merges = hierarchical(X, 1).merges
    assert merges is not None
    branches = [[row] for row in range(len(X))]
    for left, right in merges[:, :2].astype(int).tolist():
        branches.append(branches[left] + branches[right])
    return np.argsort(branches[-1])
