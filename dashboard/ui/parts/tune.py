"""The Tune page's parts: labels given on the map, and the closer looks at a fit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import streamlit as st

from clusterlab import core
from clusterlab.core.arrays import Floats, Ints, sample_by_cluster
from clusterlab.core.methods.sampled import rows_to_fit
from clusterlab.dashboard.analysis import views
from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.comparison import (
    MOST_RUNS,
    how_often_chosen,
    over_seeds,
    sweep_option,
    value_in_use,
)
from clusterlab.dashboard.analysis.naming import MOST_NAME_LENGTH
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts import bars, curves, maps, row_maps
from clusterlab.dashboard.ui import frame, map_view, show, state
from clusterlab.dashboard.ui.parts import compare
from clusterlab.dashboard.ui.progress import working
from clusterlab.dashboard.ui.show import note
from clusterlab.dashboard.wording import counted, number

MOST_BARS = 25


def keep(analysis: Analysis) -> None:
    session, recipe = state.session(), analysis.recipe
    others = compare.other_runs(analysis.workspace)
    is_full = len(others) + 1 >= MOST_RUNS
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Kept for Compare" if recipe in others else "Keep for Compare",
            on_click=compare.set_runs,
            args=(session, [*others, recipe]),
            disabled=recipe in others or is_full,
            help=f"Compare holds {MOST_RUNS} runs. Remove one there first."
            if is_full
            else "It stays there while you go on tuning.",
        )
        st.page_link(frame.page("cluster"), label="See its clusters", icon=":material/arrow_forward:")


def unlabelled_map(workspace: Workspace, recipe: Recipe, view: views.View) -> Ints:
    """The map to lasso on while there are too few labels for a result."""
    features = workspace.features(recipe)
    labels = np.full(len(features.matrix), -1)
    for code, rows in enumerate(recipe.marked.values()):
        objects = features.object_of_row[list(rows)]
        labels[objects[objects >= 0]] = code
    drawn = sample_by_cluster(labels, row_maps.MOST_DOTS)[0]
    dots = row_maps.dots_of(workspace, recipe, view, drawn)
    figure = maps.cluster_map(dots, labels[drawn], list(recipe.marked), unassigned="Not labelled")
    return map_view.with_lasso(figure, view, "map-unlabelled")


def name_rows(workspace: Workspace, recipe: Recipe, picked: Ints) -> None:
    if len(picked):
        with st.form("name-rows", border=False, clear_on_submit=True):
            row = st.container(horizontal=True, vertical_alignment="bottom")
            name = row.text_input(f"Name the {len(picked):,} selected", max_chars=MOST_NAME_LENGTH).strip()
            if row.form_submit_button("Label them", type="primary") and name:
                rows = set(workspace.features(recipe).rows_behind(picked).tolist())
                marked = {other: set(old) - rows for other, old in recipe.marked.items()}
                marked[name] = marked.get(name, set()) | rows
                workspace.cluster_names.note_label(name)
                state.editor(recipe)(
                    replace(recipe, marked={key: tuple(sorted(kept)) for key, kept in marked.items() if kept})
                )
                st.rerun()
    else:
        st.caption("To label rows, drag a loop around them on the map and give them a name.")
    if recipe.marked:
        note(
            "Labelled on the map: "
            + ", ".join(f"{name} ({len(rows):,})" for name, rows in recipe.marked.items())
        )
        st.button(
            "Clear these labels",
            on_click=state.editor(recipe),
            args=(replace(recipe, marked={}),),
            size="small",
        )


def closer_looks(analysis: Analysis) -> dict[str, Callable[[], None]]:
    """The tabs that this result has the fields for."""
    result = analysis.clustering
    parts: dict[str, Callable[[], None]] = {
        "Scores": partial(map_view.scores, analysis),
        "Sweep a setting": partial(_sweep, analysis),
    }
    if result.history is not None:
        parts["Convergence"] = partial(_convergence, analysis, result.history)
    if result.center_history is not None:
        parts["Replay"] = partial(_replay, analysis, result.center_history)
    if result.feature_weights is not None:
        parts["Columns"] = partial(_columns, analysis, result.feature_weights)
    if result.importance is not None:
        parts["Repeated runs"] = partial(_repeated, analysis)
    if result.merges is not None:
        parts["Tree"] = partial(_tree, analysis, result.merges)
    if "eps" in result.chosen:
        parts["k-distances"] = partial(_k_distances, analysis)
    return parts | {"Rows": partial(map_view.rows, analysis)}


def _sweep(analysis: Analysis) -> None:
    options = {option.label: option for option in analysis.method.options.values()}
    option = options[
        state.remembered(
            st.selectbox, "Setting to sweep", next(iter(options)), options=list(options), width=320
        )
    ]
    with working(f"Trying each value of {option.label}") as progress:
        trials = analysis.remember(lambda: sweep_option(analysis, option, progress), "swept", option.name)
    values = [trial.value if option.low is not None else str(trial.value) for trial in trials]
    now = value_in_use(analysis, option)
    grid = st.grid(3, min_column_width=280)
    for metric in dict.fromkeys(name for trial in trials for name in trial.figures):
        figures = [trial.figures.get(metric, np.nan) for trial in trials]
        if not (metric == "Clusters" and figures == values):
            with grid.container():
                mark = now if option.low is not None else str(now)
                show.chart(
                    curves.curve(values, figures, x=option.label, y=metric, mark=mark), f"{metric} by setting"
                )
    note(f"The ring marks the value in use, {number(now) if isinstance(now, float) else now}.")
    for trial in trials:
        if trial.problem:
            note(f"At {trial.value}: {trial.problem}")


def _convergence(analysis: Analysis, history: Floats) -> None:
    result = analysis.clustering
    steps = np.arange(1, len(history) + 1)
    show.chart(curves.curve(steps, history, x="Iteration", y=analysis.method.objective), "Convergence curve")
    ending = "Converged after" if result.converged else "Stopped without converging after"
    st.caption(f"{ending} {counted(result.n_iter, 'iteration')}, in {analysis.seconds:.2g} s.")


def _replay(analysis: Analysis, path: Floats) -> None:
    show.chart(row_maps.replay_map(analysis, analysis.view(), path), "Replay of the iterations")
    could_start_farther = "init" in analysis.method.options and analysis.parameters.get("init") != "random"
    hint = ' Set Start to "random" to see more of the way.' * could_start_farther
    st.caption(f"Rows take the look of the centre that is nearest at each step.{hint}")


def _columns(analysis: Analysis, weights: Floats) -> None:
    names, importance = analysis.features.names, analysis.clustering.importance
    if importance is None:
        _ranked(names, weights / weights.sum(), "Share of the weight", "Column weights")
        return
    X = analysis.features.matrix
    laplacian = analysis.remember(lambda: core.laplacian_scores(X), "laplacian")
    table = pl.DataFrame(
        {"Column": names, "Chosen": weights > 0, "Importance": importance, "Laplacian score": laplacian}
    )
    config = {
        "Importance": st.column_config.ProgressColumn(min_value=0, max_value=1, format="%.2f"),
        "Laplacian score": st.column_config.NumberColumn(format="%.3f"),
    }
    show.table(table.sort("Chosen", "Importance", descending=True), column_config=config)
    st.caption(
        "Importance: how much of a column's variance the clusters remove. "
        "Laplacian score: how much it varies between neighbouring rows; lower is better."
    )


def _repeated(analysis: Analysis) -> None:
    n_runs = state.remembered(st.number_input, "Runs", 10, min_value=2, max_value=50, width=160)
    with working("Running it again with other seeds") as progress:
        counts, columns = how_often_chosen(over_seeds(analysis.workspace, analysis.recipe, n_runs, progress))
    left, right = st.columns(2, gap="medium")
    with left:
        _ranked(
            [f"K = {k}" for k in counts], np.array(list(counts.values())), "Share of the runs", "K chosen"
        )
    with right:
        _ranked(analysis.features.names, columns, "Share of the runs", "Columns chosen")


def _ranked(names: Sequence[str], shares: Floats, title: str, about: str) -> None:
    order = np.argsort(-shares, kind="stable")[:MOST_BARS].tolist()
    texts = [f"{share:.0%}" for share in shares[order]]
    st.markdown(f"**{about}**")
    show.chart(bars.bars([names[index] for index in order], shares[order], title=title, texts=texts), about)


def _tree(analysis: Analysis, merges: Floats) -> None:
    result, recipe, X = analysis.clustering, analysis.recipe, analysis.features.matrix
    rows = rows_to_fit(X, len(merges) + 1, recipe.seed)  # those in the tree

    def name(leaf: int) -> str:
        return analysis.workspace.name_rows(recipe, rows[[leaf]])[0]

    show.chart(curves.dendrogram(merges, result.labels[rows], name, result.n_clusters), "Dendrogram")
    st.caption(
        "The top of the tree. Cutting the dotted merges leaves the clusters. +12 stands for 12 more rows."
    )


def _k_distances(analysis: Analysis) -> None:
    count = int(analysis.parameters.get("min_samples") or analysis.method.options["min_samples"].default or 1)
    X, radius = analysis.features.matrix, analysis.clustering.chosen["eps"]
    distances = analysis.remember(lambda: core.k_distances(X, count), "k-distances")
    ranks = np.linspace(0, 1, 400)
    title = f"Distance to neighbour {count}"
    chart = curves.curve(100 * ranks, np.quantile(distances, ranks), x="Rows (%)", y=title, level=radius)
    show.chart(chart, "k-distance plot")
    st.caption(
        f"A good radius lies a little above the bend. The dashed line is the one in use, {number(radius)}."
    )
