"""Giving a closed session's memory back.

Streamlit keeps a disconnected session for a while, in case its browser returns, but then drops it only when
another session disconnects. And the allocators keep what is freed.
"""

import asyncio
import ctypes
import gc
import platform
from contextlib import suppress

import pyarrow as pa  # type: ignore[import-untyped,unused-ignore]
import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

N_LOOKS = 10  # within Streamlit's time to live, after which a session can no longer be closed


def _on_disconnect(session_id: str) -> None:
    with suppress(RuntimeError):  # no loop is running if the cache was cleared for another reason
        _watch(asyncio.get_running_loop(), session_id, 0)


@st.cache_resource(scope="session", on_release=_on_disconnect, show_spinner=False)
def _session_id() -> str:
    """Streamlit releases this on the server's loop when the browser goes."""
    context = get_script_run_ctx()
    return context.session_id if context else ""


def give_back_after_leaving() -> None:
    _session_id()


def _watch(loop: asyncio.AbstractEventLoop, session_id: str, n_absent: int) -> None:
    server, pause = runtime.get_instance(), st.get_option("server.disconnectedSessionTTL") / N_LOOKS
    if n_absent < N_LOOKS - 2:
        n_absent = 0 if server.is_active_session(session_id) else n_absent + 1
        loop.call_later(max(pause, 0.1), _watch, loop, session_id, n_absent)
    elif server.is_active_session(session_id):
        _watch(loop, session_id, 0)
    else:
        server.close_session(session_id)
        loop.call_later(1, _release)


def _release() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
