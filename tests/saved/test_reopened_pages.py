"""Saved analyses in the dashboard, without a browser."""

import pytest
from streamlit.runtime import media_file_manager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from clusterlab.dashboard.analysis import answer
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.saved.archive import from_bytes
from clusterlab.dashboard.ui import streamlit_patches
from clusterlab.dashboard.ui.work import Arrival, Session
from tests.pages.test_pages import Dashboard
from tests.saved.building import by_kmeans, by_method, people, saved_bytes


def dropped(data):
    return Dashboard(arrival=Arrival("a.clusterlab", Session(Workspace(data, "a.clusterlab"))))


@pytest.mark.parametrize("recipe", [by_method("mixture"), by_method("guided")])
def test_the_pages_show_a_reopened_result_without_fitting(recipe, monkeypatch):
    data = saved_bytes(people(), recipe, with_data=True)
    monkeypatch.setattr(answer, "fit", None)
    dashboard = dropped(data)
    assert dashboard.verdict == from_bytes(data).verdict.headline
    for page in ("prepare", "tune", "share"):
        assert dashboard.go(page).errors == []


@pytest.mark.parametrize("k", [1, 3, 60])
def test_a_summary_alone_fills_every_tab(k):
    dashboard = dropped(saved_bytes(people(), by_kmeans(k)))
    assert dashboard.session.workspace is None
    for tab in ("Summary", "Columns", "Methods"):
        dashboard.app.session_state["closer-look"] = tab
        assert dashboard.run().errors == []
    assert any("We clustered 150 rows" in caption.value for caption in dashboard.app.caption)
    assert "without its rows" in dashboard.go("tune").app.info[0].value


def test_a_fault_of_the_new_rows_leaves_the_analysis_as_it_is():
    dashboard = dropped(saved_bytes(people())).go("share")
    dashboard.session.new_rows = Workspace(people().drop("age").write_csv().encode(), "new.csv")
    assert '"age"' in dashboard.run().errors[0]
    assert "We clustered 150 rows" in dashboard.app.code[0].value


def test_a_download_outlasts_other_visitors_runs_but_not_for_ever(monkeypatch):
    Dashboard()
    files = media_file_manager.MediaFileManager(MemoryMediaFileStorage("/media"))
    url = files.execute_deferred(files.add_deferred(lambda: b"rows", "text/csv", "place"))
    file_id = url.removeprefix("/media/").removesuffix(".csv")
    for _ in range(3):
        files.remove_orphaned_files()
    assert files.read_file(file_id).content == b"rows"
    later = streamlit_patches.time.monotonic() + 3600
    monkeypatch.setattr(streamlit_patches.time, "monotonic", lambda: later)
    files.remove_orphaned_files()
    assert files.read_file(file_id) is None
