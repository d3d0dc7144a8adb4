"""The one owner of Streamlit's session state, which holds a tab's work and its widgets."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn

import streamlit as st

from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.limits import click_started
from clusterlab.dashboard.ui.streamlit_patches import forget_upload
from clusterlab.dashboard.ui.work import Session, Work


@dataclass
class Tab:
    """What lasts only until the page is loaded again."""

    work: Work = field(default_factory=Work)
    greeting: str = field(default_factory=secrets.token_hex)  # tells the browser's answer from an older one
    kept: dict[str, Any] | None = None  # what the browser answered
    has_arrived: bool = False  # earlier work has been looked for, and the address followed
    notice: str | None = None  # shown until a file is open
    shown: tuple[object, ...] = ()  # what the last whole run drew
    turns: dict[str, int] = field(default_factory=dict)  # of the widgets' keys
    is_stopping: bool = False


@dataclass
class Click:
    """One run of a page."""

    stopped: bool = False  # the click was on Stop
    end: Callable[[], None] = lambda: None


def tab() -> Tab:
    current: Tab = st.session_state.get("tab") or st.session_state.setdefault("tab", Tab())
    return current


def work() -> Work:
    return tab().work


def session() -> Session:
    return work().session


def editor(shown: Recipe) -> Callable[[Recipe], None]:
    """For a widget that shows this recipe of the open file, and reports another."""
    return partial(session().change, shown)


def begin_click() -> Click:
    st.session_state["click"] = Click(stopped=tab().is_stopping)
    tab().is_stopping = False
    click_started.set(time.monotonic())
    return click()


def click() -> Click:
    current: Click = st.session_state.setdefault("click", Click())
    return current


def ask_to_stop() -> None:
    tab().is_stopping = True


def end_page() -> NoReturn:
    click().end()
    st.stop()


def bound[T](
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
    turns = tab().turns
    key = f"{name}-{turns.setdefault(name, 0)}"
    if key not in st.session_state or not _is_same(st.session_state[key], value):
        turns[name] += 1
    return f"{name}-{turns[name]}"


def _is_same(shown: object, value: object) -> bool:
    return set(shown) == set(value) if isinstance(shown, list) and isinstance(value, list) else shown == value


def remembered[T](
    widget: Callable[..., Any], label: str, default: T, *, lasting: bool = False, **options: Any
) -> T:
    """A widget whose value lasts across pages: until another file is opened or, if `lasting`, beyond."""
    key, choices = options.setdefault("key", label), (work() if lasting else session()).choices
    value = choices.get(key, default)
    if (allowed := options.get("options")) is not None:
        picked = value if isinstance(value, list) else [value]
        value = value if all(item in allowed for item in picked) else default
    shown: T = bound(widget, label, value, lambda new: choices.__setitem__(key, new), **options)
    return shown


def uploader(label: str, take: Callable[[bytes, str], None], *, key: str, **options: Any) -> None:
    """A drop zone that hands its file to `take` and is then empty again."""
    turns = tab().turns
    turn = turns.setdefault(key, 0)

    def on_drop() -> None:
        # A click just then reports the file again, after it has been taken and deleted.
        if hasattr(file := st.session_state[f"{key}-{turn}"], "getvalue") and turns[key] == turn:
            take(file.getvalue(), file.name)
            turns[key] = turn + 1
            forget_upload(file.file_id)

    st.file_uploader(label, key=f"{key}-{turn}", on_change=on_drop, **options)


def edited_rows(key: str) -> dict[int, dict[str, Any]]:
    """What was changed in a data editor, by row."""
    edits: dict[int, dict[str, Any]] = st.session_state[key]["edited_rows"]
    return edits
