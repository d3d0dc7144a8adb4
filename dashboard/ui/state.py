"""The one owner of session state. Nothing that a visitor gave or made is held anywhere else."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import streamlit as st

from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.reading.table import ReadOptions
from clusterlab.dashboard.saved.links import Link
from clusterlab.dashboard.ui.streamlit_patches import forget_upload

T = TypeVar("T")


@dataclass
class Session:
    """Everything that belongs to the open file. A new file gets a new one."""

    workspace: Workspace | None = None
    sample: str | None = None  # the key of the open sample
    recipe: Recipe = field(default_factory=Recipe)
    draft: Recipe | None = None  # the method and settings on the Tune page
    compared: list[Recipe] | None = None
    choices: dict[str, Any] = field(default_factory=dict)  # what is shown, such as a map's axes
    saved: Summary | None = None  # an analysis that came without its rows, and so has no workspace
    new_rows: Workspace | None = None  # the file that the Share page scores
    new_reading: ReadOptions = field(default_factory=ReadOptions)
    address: dict[str, str] = field(default_factory=dict)  # the query that opened all this, if one did


@dataclass
class Visit:
    """What outlasts the open file."""

    has_arrived: bool = False  # the address that began the visit has been followed
    dropped: bytes | None = None  # a saved analysis that is yet to be opened
    links: dict[Link, str] = field(default_factory=dict)  # those made here, and what each holds


@dataclass
class Click:
    """One run of a page."""

    started: float = field(default_factory=time.monotonic)
    stopped: bool = False  # the click was on Stop


def session() -> Session:
    current: Session = st.session_state.setdefault("session", Session())
    return current


def open_file(workspace: Workspace, *, sample: str | None = None, recipe: Recipe | None = None) -> None:
    _replace(Session(workspace, sample, recipe or Recipe()))


def open_summary(saved: Summary) -> None:
    _replace(Session(saved=saved))


def _replace(new: Session) -> None:
    if (old := session().workspace) is not None and old is not new.workspace:
        old.close()
    st.session_state["session"] = new


def visit() -> Visit:
    current: Visit = st.session_state.setdefault("visit", Visit())
    return current


def set_recipe(recipe: Recipe) -> None:
    session().recipe = recipe


def change_preparation(**changes: Any) -> None:
    recipe = session().recipe
    set_recipe(replace(recipe, preparation=replace(recipe.preparation, **changes)))


def change_reading(**changes: Any) -> None:
    """Another reading has other columns and rows, so the choices that name them start afresh."""
    current = session()
    if current.workspace is not None:
        recipe = current.recipe
        reading = replace(recipe.reading, **changes)
        if changes.keys() <= {"decimal", "day_first"}:
            set_recipe(replace(recipe, reading=reading))
        else:
            open_file(current.workspace, sample=current.sample, recipe=Recipe(reading))


def begin_click() -> None:
    st.session_state["click"] = Click(stopped=st.session_state.pop("stop", False))


def click() -> Click:
    current: Click = st.session_state.setdefault("click", Click())
    return current


def ask_to_stop() -> None:
    st.session_state["stop"] = True


def bound(
    widget: Callable[..., Any], label: str, value: T, change: Callable[[Any], None], /, **options: Any
) -> T:
    """Draw a widget that shows `value` and reports edits to `change`, so that it holds no state itself."""
    key = options["key"] = _key_showing(options.get("key", label), value)
    if widget is st.text_input:  # setting its state would wipe what is being typed while a run ends
        options["value"] = value
    else:
        st.session_state[key] = value
    widget(label, on_change=lambda: change(st.session_state[key]), **options)
    return value


def _key_showing(name: str, value: object) -> str:
    """A widget whose value was changed from elsewhere gets a new key.

    The browser does not update a widget in a closed popover, and sends its old value with the next click.
    """
    turns: dict[str, int] = st.session_state.setdefault("turns", {})
    key = f"{name}-{turns.setdefault(name, 0)}"
    if key not in st.session_state or not _is_same(st.session_state[key], value):
        turns[name] += 1
    return f"{name}-{turns[name]}"


def _is_same(shown: object, value: object) -> bool:
    return set(shown) == set(value) if isinstance(shown, list) and isinstance(value, list) else shown == value


def remembered(widget: Callable[..., Any], label: str, default: T, **options: Any) -> T:
    """Draw a widget whose value lasts, across pages, until another file is opened."""
    key, choices = options.setdefault("key", label), session().choices
    value = choices.get(key, default)
    if (allowed := options.get("options")) is not None:
        picked = value if isinstance(value, list) else [value]
        value = value if all(item in allowed for item in picked) else default
    shown: T = bound(widget, label, value, lambda new: choices.__setitem__(key, new), **options)
    return shown


def uploader(label: str, take: Callable[[bytes, str], None], *, key: str, **options: Any) -> None:
    """A drop zone that hands its file to `take` and is then empty again."""
    turn: int = st.session_state.setdefault(f"{key}-turn", 0)

    def on_drop() -> None:
        if (file := st.session_state[f"{key}-{turn}"]) is not None:
            st.session_state[f"{key}-turn"] = turn + 1
            forget_upload(file.file_id)
            take(file.getvalue(), file.name)

    st.file_uploader(label, key=f"{key}-{turn}", on_change=on_drop, **options)


def edited_rows(key: str) -> dict[int, dict[str, Any]]:
    """What was changed in a data editor, by row."""
    edits: dict[int, dict[str, Any]] = st.session_state[key]["edited_rows"]
    return edits
