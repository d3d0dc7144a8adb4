"""The Compare page's parts: a panel for each run, and the tables and charts that set them side by side."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from string import ascii_uppercase

import numpy as np
import polars as pl
import streamlit as st

from clusterlab.core.arrays import Ints
from clusterlab.dashboard.analysis import comparison, views
from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.comparison import over_seeds, try_analysis
from clusterlab.dashboard.analysis.known import Classes, known_classes
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.scores import MEANINGS, class_scores
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts import bars, curves
from clusterlab.dashboard.charts.row_maps import analysis_map
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.ui import controls, show, state
from clusterlab.dashboard.ui.progress import working
from clusterlab.dashboard.ui.show import note, problem
from clusterlab.dashboard.ui.work import Session
from clusterlab.dashboard.wording import counted, number, percent

Runs = Mapping[str, Analysis]  # by their letters
PANEL_DOTS = 2500
MOST_CROSSED = 30
N_SEEDS = 5


def other_runs(workspace: Workspace) -> list[Recipe]:
    """The user's runs on the table as now prepared; until there are some, three rivals of the answer."""
    session = state.session()
    if session.compared is not None:
        return [session.recipe.with_method_of(run) for run in session.compared]
    with working("Looking for groups") as progress:
        return comparison.rivals(workspace, session.recipe, [], progress)[:3]


def set_runs(session: Session, others: list[Recipe] | None) -> None:
    session.compared = others


def panels(workspace: Workspace, recipes: list[Recipe], view: views.View) -> Runs:
    """Draw every run on the same axes, and give those that worked. The first is the answer."""
    runs: dict[str, Analysis] = {}
    view = views.with_fixed_ranges(view)
    grid = st.grid(2 if len(recipes) in (2, 4) else 3, min_column_width=300)
    cells = [grid.container(border=True, height="stretch", gap="xsmall") for _ in recipes]
    for index, cell in enumerate(cells):  # all controls first, so that a slow run can be changed
        with cell:
            _panel_controls(workspace, recipes, index)
    for letter, recipe, cell in zip(ascii_uppercase, recipes, cells, strict=False):
        with cell:
            with working(f"Running {letter}") as progress:
                outcome = try_analysis(workspace, recipe, progress)
            if isinstance(outcome, UserError):
                problem(outcome)
            else:
                runs[letter] = outcome
                small_map(
                    outcome,
                    next(iter(runs.values())).clustering.labels,
                    view,
                    f"Map of run {letter}",
                )
                verdict = outcome.verdict
                note(" ".join([f"{verdict.headline}.", verdict.choice, *verdict.cautions]))
                _adoption(recipes, letter)
    return runs


def small_map(analysis: Analysis, reference: Ints, view: views.View, about: str) -> None:
    """A run's clusters in the colours of the reference clusters that they match."""
    result = analysis.clustering
    colors = comparison.matched_to(result.labels, result.n_clusters, reference)
    names = [f"Cluster {look + 1}" for look in colors]
    figure = analysis_map(analysis, names, view, most=PANEL_DOTS, colors=colors, height=290, legend=False)
    show.chart(figure.update_layout(dragmode="zoom"), about)


def _panel_controls(workspace: Workspace, recipes: list[Recipe], index: int) -> None:
    session, letter, recipe = state.session(), ascii_uppercase[index], recipes[index]
    before, after = recipes[1:index], recipes[index + 1 :]
    change = (lambda new: set_runs(session, [*before, new, *after])) if index else state.editor(recipe)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
        st.markdown(f"**{letter}**", width="content")
        label = f"Method of run {letter}"
        controls.choose_method(workspace, recipe, change, label=label, label_visibility="collapsed")
        with st.popover("Settings", key=f"settings-{letter}"):
            controls.settings(recipe, change, f"run-{letter}")
            st.button(
                f"Remove run {letter}",
                on_click=set_runs,
                args=(session, before + after),
                disabled=not index or len(recipes) <= comparison.FEWEST_RUNS,
                icon=":material/delete:",
            )


def _adoption(recipes: list[Recipe], letter: str) -> None:
    session, index = state.session(), ascii_uppercase.index(letter)

    def swap() -> None:
        set_runs(session, [*recipes[1:index], recipes[0], *recipes[index + 1 :]])
        session.change(recipes[0], recipes[index])

    if not index:
        st.markdown(":blue-badge[Your answer] on every page")
    elif (first := recipes.index(recipes[index])) < index:
        st.caption(f"These are the settings of run {ascii_uppercase[first]}.")
    else:
        st.button(f"Make {letter} the answer", on_click=swap, size="small")


def add_or_reset(workspace: Workspace, recipes: list[Recipe]) -> None:
    session, (answer, *others) = state.session(), recipes
    new = comparison.rivals(workspace, answer, others)[:1]
    with st.container(horizontal=True):
        is_full = len(recipes) >= comparison.MOST_RUNS or not new
        st.button(
            "Add a run",
            on_click=set_runs,
            args=(session, others + new),
            disabled=is_full,
            icon=":material/add:",
        )
        if session.compared is not None:
            st.button("Start again", on_click=set_runs, args=(session, None))


def side_by_side(runs: Runs) -> dict[str, Callable[[], None]]:
    parts: dict[str, Callable[[], None]] = {
        "Scores": partial(_scores, runs),
        "Agreement": partial(_agreement, runs),
        "Where they disagree": partial(_chosen_disagreements, runs),
    }
    if classes := known_classes(next(iter(runs.values())).features):
        parts["Against the known class"] = partial(_confusion, runs, classes)
    return parts


def _titles(runs: Runs) -> list[str]:
    return [f"{letter}: {comparison.title_of(analysis.recipe)}" for letter, analysis in runs.items()]


def _scores(runs: Runs) -> None:
    repeat = state.remembered(st.toggle, f"Repeat each run with {N_SEEDS} seeds, and show the spread", False)
    repeats = {}
    for letter, analysis in runs.items():
        with working(f"Repeating {letter}") as progress:
            repeats[letter] = over_seeds(
                analysis.workspace, analysis.recipe, N_SEEDS if repeat else 1, progress
            )
    figures: dict[str, list[dict[str, float]]] = {letter: [] for letter in runs}
    for same_seed in zip(*repeats.values(), strict=True):
        hidden = comparison.labels_shown(same_seed)
        for letter, analysis in zip(runs, same_seed, strict=True):
            counts = {"Clusters": analysis.clustering.n_clusters, "Noise rows": analysis.n_noise}
            scores = analysis.scores | (class_scores(analysis, hidden) if hidden is not None else {})
            figures[letter].append(counts | scores | {"Seconds": analysis.seconds})
    found = {name for rows in figures.values() for row in rows for name in row}
    metrics = [name for name in ("Clusters", "Noise rows", *MEANINGS, "Seconds") if name in found]
    columns = {
        f"{letter}: {runs[letter].method.title}": [
            _with_spread([row[name] for row in rows if name in row]) for name in metrics
        ]
        for letter, rows in figures.items()
    }
    meanings = [MEANINGS.get(name, "") for name in metrics]
    show.table(pl.DataFrame({"Score": metrics, **columns, "What it says": meanings}), height="content")
    st.caption(
        "No score picks the winner: the silhouette and its kin favour round clusters, and are taken without "
        "the noise rows, which flatters a run that has many. All are measured on the same prepared columns, "
        "whatever weight a method gave them. Noise counts as wrong in accuracy and F1, and as one "
        "more cluster in ARI and NMI."
    )


def _with_spread(values: Sequence[float]) -> str:
    if len(values) < 2:
        return number(values[0]) if values else ""
    spread = float(np.std(values, ddof=1))
    return f"{number(float(np.mean(values)))} ± {number(spread if spread > 1e-9 else 0)}"


def _agreement(runs: Runs) -> None:
    letters, labelings = list(runs), [analysis.clustering.labels for analysis in runs.values()]
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Agreement between the runs**")
        chart = bars.grid(comparison.agreement(labelings), _titles(runs), letters, text="%{z:.2f}", top=1)
        show.chart(chart, "Pairwise adjusted Rand index")
        st.caption("Adjusted Rand index: 1 is the same grouping, and 0 is no more alike than chance.")
    with right:
        with st.container(horizontal=True):
            ends = [
                state.remembered(st.selectbox, label, default, options=letters)
                for label, default in (("Rows flow from", letters[0]), ("to", letters[1]))
            ]
        matched = _matched(runs)
        counts, *clusters = comparison.crossed(matched[ends[0]], matched[ends[1]], MOST_CROSSED)
        sides = [
            [(f"{end}: {_cluster_name(cluster)}", cluster) for cluster in shown]
            for end, shown in zip(ends, clusters, strict=True)
        ]
        show.chart(
            curves.flow(counts, sides[0], sides[1]), "How rows flow from one run's clusters to another's"
        )


def _matched(runs: Runs) -> dict[str, Ints]:
    """Each run's labels under the numbers of the first run's clusters that they match."""
    first = next(iter(runs.values())).clustering.labels
    return {letter: comparison.in_terms_of(run.clustering.labels, first) for letter, run in runs.items()}


def _cluster_name(cluster: int) -> str:
    return "noise" if cluster < 0 else "smaller ones" if cluster == MOST_CROSSED else f"cluster {cluster + 1}"


def _chosen_disagreements(runs: Runs) -> None:
    among = {"All runs": list(runs)} | {f"{a} and {b}": [a, b] for a, b in combinations(runs, 2)}
    chosen = state.remembered(st.selectbox, "Between", "All runs", options=list(among), width=200)
    disagreements({letter: runs[letter] for letter in among[chosen]})


def disagreements(runs: Runs) -> None:
    first = next(iter(runs.values()))
    labelings = [analysis.clustering.labels for analysis in runs.values()]
    rows = first.features.rows_behind(comparison.disagreeing(labelings))
    if len(rows) == 0:
        st.markdown("They agree on every row.")
        return
    st.markdown(
        f"**They disagree on {counted(len(rows), 'row')}** ({percent(len(rows) / first.table.n_rows)})."
    )
    st.caption("Clusters have the number of the one that they match in the first run listed. Noise is 0.")
    objects = first.features.object_of_row[rows]
    added = {
        f"{letter}: {runs[letter].method.title}": labels[objects] + 1
        for letter, labels in _matched(runs).items()
    }
    show.rows(first.workspace, first.recipe, rows, pl.DataFrame(added), "disagreements")


def _confusion(runs: Runs, classes: Classes) -> None:
    hidden = comparison.labels_shown(list(runs.values()))
    scored = classes.codes >= 0 if hidden is None else (classes.codes >= 0) & (hidden < 0)
    if not scored.any():
        st.caption("Every labelled row was shown to a guided run, so none is left to check against.")
        return
    grid = st.grid(3, min_column_width=320)
    for title, labels in zip(_titles(runs), _matched(runs).values(), strict=True):
        counts, down, across = comparison.crossed(classes.codes[scored], labels[scored], MOST_CROSSED)
        names = [classes.names[code] if code < MOST_CROSSED else "others" for code in down]
        clusters = [_cluster_name(cluster).removeprefix("cluster ") for cluster in across]
        with grid.container():
            st.text(title)
            show.chart(
                bars.grid(counts, names, clusters, text="%{z:,}", x="Cluster"),
                f"Confusion of run {title[0]}",
            )
