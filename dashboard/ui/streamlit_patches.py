"""All that reaches into Streamlit's internals. requirements.txt holds it to the minor version tried here.

Streamlit keeps a disconnected session for a while, in case its browser returns, but then drops it only when
another session disconnects. And the allocators keep what is freed.
"""

import asyncio
import gc
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa
import streamlit as st
from streamlit import runtime
from streamlit.runtime import media_file_manager
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.media_file_manager import MediaFileManager, MediaFileMetadata
from streamlit.runtime.media_file_storage import MediaFileKind
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState

from clusterlab.dashboard import process
from clusterlab.dashboard.limits import current_limits
from clusterlab.dashboard.ui import work

N_LOOKS = 10  # within Streamlit's time to live, after which a session can no longer be closed
COMMIT_SECONDS = 0.15  # for text that was being typed to reach the server
# The page's element, and its attribute that says whether the server can be reached.
CONNECTION = {"element": "[data-testid=stApp]", "attribute": "data-test-connection-state", "up": "CONNECTED"}
# What the last run drew, and this one has not yet replaced. Text sets its own visibility.
OUTDATED = "[data-stale=true], [data-stale=true] *"
DOWNLOAD_LOOKS = 7  # so that a session's downloads go when it does


class KeptDownload(MediaFileMetadata):
    """Streamlit drops a download once any two runs end. On a busy server, that is before it is fetched."""

    def __init__(self, kind: MediaFileKind = MediaFileKind.MEDIA) -> None:
        super().__init__(kind)
        self._kept_until: float = time.monotonic() + DOWNLOAD_LOOKS * _pause()

    @property
    def is_marked_for_delete(self) -> bool:
        return super().is_marked_for_delete and time.monotonic() > self._kept_until


class SteadyDownloads(MediaFileManager):
    """Streamlit names a download anew in each run, so a click during a run finds none, or an outdated one.

    Here it is named after its button, and made as the latest run has it.
    """

    def add_deferred(self, data_callable: Any, *arguments: Any, element_id: str = "", **options: Any) -> str:
        make = partial(data_callable)
        vars(make)["thread"] = threading.current_thread()
        super().add_deferred(make, *arguments, element_id=element_id, **options)
        return f"{tab_id()}/{element_id}"

    def execute_deferred(self, file_id: str) -> str:
        tab, _, button = file_id.partition("/")
        time.sleep(COMMIT_SECONDS)
        while session := runtime.get_instance().get_app_session(tab):
            runner = session._scriptrunner
            for name, entry in reversed(list(self._deferred_callables.items())):
                is_latest = runner is None or vars(entry["callable"]).get("thread") is runner._script_thread
                if (entry["session_id"], entry["element_id"]) == (tab, button) and is_latest:
                    return super().execute_deferred(name)
            if runner is None:
                break
            time.sleep(0.02)
        return super().execute_deferred(file_id)  # which fails, as the button is gone


def tab_id() -> str:
    return context.session_id if (context := get_script_run_ctx()) else ""


def is_open(tab: str) -> bool:
    return runtime.exists() and runtime.get_instance().is_active_session(tab)


def look_after_session() -> None:
    vars(media_file_manager)["MediaFileMetadata"] = KeptDownload
    _this_session()
    if runtime.exists() and type(files := runtime.get_instance().media_file_mgr) is MediaFileManager:
        files.__class__ = SteadyDownloads


def forget_upload(file_id: str) -> None:
    """Streamlit would keep every upload until the session ends."""
    if (context := get_script_run_ctx()) and (
        remove := getattr(context.uploaded_file_mgr, "remove_file", None)
    ):
        remove(context.session_id, file_id)


def _pause() -> float:
    return max(0.1, float(st.get_option("server.disconnectedSessionTTL")) / N_LOOKS)


def _on_disconnect(session: AppSession | None) -> None:
    with suppress(RuntimeError):  # no loop is running if the cache was cleared for another reason
        if session is not None:
            _watch(asyncio.get_running_loop(), session, 0)


@st.cache_resource(scope="session", on_release=_on_disconnect, show_spinner=False)
def _this_session() -> AppSession | None:
    """Streamlit releases this on the server's loop when the browser goes."""
    context = get_script_run_ctx()
    return (
        runtime.get_instance().get_app_session(context.session_id) if context and runtime.exists() else None
    )


def _watch(loop: asyncio.AbstractEventLoop, session: AppSession, n_absent: int) -> None:
    server = runtime.get_instance()
    n_absent = 0 if server.is_active_session(session.id) else n_absent + 1
    if n_absent < N_LOOKS - 1:
        loop.call_later(_pause(), _watch, loop, session, n_absent)
        return
    server.close_session(session.id)
    # Streamlit holds on to the last session that it served. `clear` would leave the widgets' callbacks.
    SessionState.__init__(session.session_state)
    work.leave(session.id)
    for seconds in (1, 1 + 60 * current_limits().keep_minutes):
        loop.call_later(seconds, _release)


def _release() -> None:
    # Closing the session only marked its downloads.
    runtime.get_instance().media_file_mgr.remove_orphaned_files()
    work.drop_expired()
    gc.collect()
    pa.default_memory_pool().release_unused()
    process.trim()
