"""What surrounds every page: its place in the navigation, and what happens when it cannot go on."""

import logging
from collections.abc import Callable
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import listen_on
from clusterlab.dashboard.reading.table import NeedsChoice
from clusterlab.dashboard.ui import arrival, memory, state
from clusterlab.dashboard.ui.text import literal, problem
from clusterlab.dashboard.ui.work import StoppedError

HERE = Path(__file__).resolve().parent
ICON = str(HERE / "icon.svg")
PAGES = {
    "cluster": "bubble_chart",
    "prepare": "table_view",
    "tune": "tune",
    "uncertainty": "blur_on",
    "compare": "compare",
    "experiments": "science",
    "share": "ios_share",
}


def page(name: str) -> StreamlitPage:
    script = HERE.parents[1] / "pages" / f"{name}.py"
    return st.Page(script, title=name.title(), icon=f":material/{PAGES[name]}:", default=name == "cluster")


def run(current: StreamlitPage) -> None:
    st.logo(ICON, size="large")
    state.begin_click()
    if (address := st.get_option("server.address")) is not None:
        listen_on(address)
    memory.look_after_session()
    try:
        arrival.receive()
        current.run()
    except NeedsChoice as doubt:
        ask(doubt, state.change_reading)
    except UserError as error:
        problem(error)
        if current.title != "Prepare" and state.session().workspace is not None:
            st.page_link(page("prepare"), label="See how the file was read", icon=":material/table_view:")
    except StoppedError:
        st.info("Stopped. Change a setting, or run it again.", icon=":material/stop_circle:")
        st.button("Run again", type="primary")
    except MemoryError:
        problem(UserError("This needs more memory than there is. Use fewer rows or columns."))
    except Exception:
        logging.getLogger("clusterlab").exception("The %s page failed", current.title)
        problem(UserError("Clusterlab met a fault of its own. Your file is unchanged; try other settings."))


def ask(doubt: NeedsChoice, change: Callable[..., None]) -> None:
    """`change` gets the answer, under the name of its reading option."""
    st.warning(literal(str(doubt)), icon=":material/help:")
    with st.container(horizontal=True):
        for value, meaning in doubt.choices.items():
            st.button(literal(meaning), on_click=change, kwargs={doubt.option: value})
