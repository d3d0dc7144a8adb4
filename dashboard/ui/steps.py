"""What was done to the table, each step with its undo."""

from dataclasses import replace

import streamlit as st

from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.trust import dropped_columns
from clusterlab.dashboard.preprocessing.features import Features
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.ui import state
from clusterlab.dashboard.ui.text import literal, note
from clusterlab.dashboard.wording import counted, listed


def of_analysis(analysis: Analysis) -> None:
    recipe, table = analysis.recipe, analysis.table
    for text in table.notes:
        note(text)
    if n_cells := sum(column.n_not_understood for column in table.columns.values()):
        note(f"Left {counted(n_cells, 'cell')} that could not be read as gaps. The Prepare page lists them.")
    if dropped := dropped_columns(analysis):
        can_undo = "select_columns" in analysis.method.options
        undo = recipe.with_parameters(select_columns=False) if can_undo else None
        _step(f"Gave no weight to {listed(dropped)}: the groups show better without.", undo, "dropped")
    of_preparation(recipe, analysis.features)


def of_preparation(recipe: Recipe, features: Features) -> None:
    for index, step in enumerate(features.steps):
        _step(step.text, None if step.undo is None else replace(recipe, preparation=step.undo), index)
    start_again(recipe)


def start_again(recipe: Recipe) -> None:
    if recipe.preparation != Preparation():
        suggested = replace(recipe, preparation=Preparation())
        st.button(
            "Back to the suggested preparation", on_click=state.set_recipe, args=(suggested,), size="small"
        )


def _step(text: str, undo: Recipe | None, key: object) -> None:
    with st.container(horizontal=True, wrap=False):
        note(text)
        if undo is not None:
            st.button(
                "Undo",
                key=f"undo-{key}",
                on_click=state.set_recipe,
                args=(undo,),
                size="small",
                help=f"Undo: {literal(text)}",
            )
