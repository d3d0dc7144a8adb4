"""What surrounds every page: its place in the navigation, and what happens when it cannot go on."""

import logging
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from clusterlab.dashboard.analysis import changes
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import LOCAL_HOSTS, is_personal, listen_on
from clusterlab.dashboard.reading.table import NeedsChoice
from clusterlab.dashboard.ui import arrival, show, state, streamlit_patches
from clusterlab.dashboard.ui.progress import StoppedError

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
    click = state.begin_click()
    if (address := st.get_option("server.address")) is not None:
        listen_on(address)
        # `streamlit run` starts without the command's list of allowed hosts.
        host = urlsplit(f"//{st.context.headers.get('Host', address)}").hostname
        if is_personal(address) and host not in LOCAL_HOSTS and not st.get_option("server.allowedHosts"):
            st.error("This server is for its own computer. To serve others, set CLUSTERLAB_HOSTED=1.")
            return
    streamlit_patches.look_after_session()
    try:
        # What comes and goes has a place of its own, so that the page below stays where it is.
        with st.container(key="arrival"):
            _hide_what_is_outdated(click)
            arrival.receive()
            arrival.tell_browser()
            arrival.say_what_happened()
        current.run()
    except NeedsChoice as doubt:
        show.ask(doubt, state.session().change_reading)
    except UserError as error:
        show.problem(error)
        _ways_out(current)
    except StoppedError:
        st.info("Stopped. Change a setting, or run it again.", icon=":material/stop_circle:")
        st.button("Run again", type="primary")
        _ways_out(current)
    except MemoryError:
        show.problem(UserError(show.NO_MEMORY))
        _ways_out(current)
    except Exception:
        logging.getLogger("clusterlab").exception("The %s page failed", current.title)
        show.problem(
            UserError("Clusterlab met a fault of its own. Your file is unchanged; try other settings.")
        )
        _ways_out(current)
    click.end()


def _hide_what_is_outdated(click: state.Click) -> None:
    """Streamlit leaves the last run's elements in view until this one replaces them.

    For another file they go at once. For other settings they go only if the wait is long enough to read them.
    """
    tab, slot = state.tab(), st.container(key="outdated").empty()

    def wanted() -> tuple[object, ...]:
        session, coming = tab.work.session, tab.work.arrival
        is_coming = coming is not None and coming.refusal is None
        return None if is_coming else id(session), session.recipe, session.compared

    def end() -> None:
        slot.empty()
        tab.shown = wanted()

    click.end = end
    if tab.shown and tab.shown != wanted():
        delay = 0.4 if tab.shown[0] == wanted()[0] else 0
        slot.markdown(
            f"<style>@keyframes hide {{ to {{ visibility: hidden }} }} "
            f"{streamlit_patches.OUTDATED} {{ animation: hide 0s {delay}s forwards }}</style>",
            unsafe_allow_html=True,
        )


def _ways_out(current: StreamlitPage) -> None:
    session = state.session()
    with st.container(horizontal=True, vertical_alignment="center"):
        for change in list(changes.standing(session.history, session.recipe).values())[-1:]:
            help = show.literal(changes.in_words(change))
            st.button(
                "Undo the last change",
                on_click=session.undo,
                args=(change,),
                help=help,
                icon=":material/undo:",
            )
        if current.title != "Prepare" and session.workspace is not None:
            st.page_link(page("prepare"), label="See how the file was read", icon=":material/table_view:")
