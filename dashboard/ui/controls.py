"""A method's controls, made from its options."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from clusterlab.dashboard.analysis.answer import analyse
from clusterlab.dashboard.analysis.methods import METHODS, find_method, with_method
from clusterlab.dashboard.analysis.options import MOST_CLUSTERS, Option
from clusterlab.dashboard.analysis.recipe import Recipe, Value
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.ui import state

Change = Callable[[Recipe], None]
MOST_OFFERED_K = 50
RARELY_CHANGED = ("max_iter", "tol", "accelerate", "by_sample", "n_init")


def choose_method(
    workspace: Workspace,
    recipe: Recipe,
    change: Change,
    *,
    label: str = "Method",
    among: Sequence[str] = (),
    **options: Any,
) -> None:
    def choose(key: str) -> None:
        """A method that cannot choose k starts from the one shown."""
        has_k = find_method(key).needs_k and workspace.has("analysis", recipe)
        change(
            with_method(
                recipe,
                key,
                min(len(analyse(workspace, recipe).sizes), MOST_CLUSTERS) or None if has_k else None,
            )
        )

    options |= {"options": list(among or METHODS), "format_func": lambda key: METHODS[key].title}
    state.bound(st.selectbox, label, recipe.method, choose, **options)


def choose_k(recipe: Recipe, change: Change, **options: Any) -> None:
    current = int(recipe.parameters.get("n_clusters", 0))
    state.bound(
        st.selectbox,
        "Clusters (k)",
        current,
        lambda k: change(recipe.with_parameters(n_clusters=k or None)),
        options=sorted({0, current, *range(2, MOST_OFFERED_K + 1)}),
        format_func=lambda k: str(k or "Automatic"),
        filter_mode="prefix",
        disabled="n_clusters" not in find_method(recipe.method).options,
        **options,
    )


def settings(recipe: Recipe, change: Change, key: str) -> None:
    method = find_method(recipe.method)
    for option in method.options.values():
        if option.name == "n_clusters":
            choose_k(recipe, change, key=f"{key}-k")
        elif option.name not in RARELY_CHANGED:
            control(option, recipe, change, key)
    with st.expander("More", type="compact"):
        for option in method.options.values():
            if option.name in RARELY_CHANGED:
                control(option, recipe, change, key)
        state.bound(
            st.number_input,
            "Seed",
            recipe.seed,
            lambda seed: change(replace(recipe, seed=seed)),
            min_value=0,
            max_value=2**31,
            help="The same seed gives the same result.",
            key=f"{key}-seed",
        )


def control(option: Option, recipe: Recipe, change: Change, key: str) -> None:
    def set_value(value: Value | None) -> None:
        change(recipe.with_parameters(**{option.name: None if value == option.default else value}))

    widget: Callable[..., Any]
    more: dict[str, Any] = {}
    if option.choices:
        widget, more = st.selectbox, {"options": option.choices}
    elif option.low is None:
        widget = st.toggle
    else:
        widget = st.number_input
        more = {"min_value": option.low, "max_value": option.high, "step": option.step}
        more |= {"format": "%g"} if isinstance(option.low, float) else {}
        more |= {"placeholder": "Automatic", "value": None} if option.default is None else {}
    value = recipe.parameters.get(option.name, option.default)
    key = f"{key}-{recipe.method}-{option.name}"
    state.bound(widget, option.label, value, set_value, help=option.help, key=key, **more)
