"""How long work is kept, and within what memory."""

import pytest

from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.ui import work
from clusterlab.dashboard.ui.work import Session, Work


@pytest.fixture
def clock(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(work, "_kept", {})
    monkeypatch.setattr(work.time, "time", lambda: now[0])
    return now


def left(tab, megabytes=0):
    own = work.claim(Work(Session(Workspace(bytes(megabytes * 10**6), tab))), tab, bool)
    work.leave(tab)
    return own


@pytest.mark.parametrize(("hosted", "minutes"), [("0", 720), ("1", 30)])
def test_work_is_kept_for_the_stated_time_after_its_tab_closes(clock, monkeypatch, hosted, minutes):
    monkeypatch.setenv("CLUSTERLAB_HOSTED", hosted)
    gone, staying = left("a"), work.claim(Work(), "b", bool)
    clock[0] += 60 * minutes - 1
    assert work.find(gone.token) is gone
    clock[0] += 1
    assert (work.find(gone.token), work.find(staying.token)) == (None, staying)


def test_the_longest_unused_goes_first_and_one_too_large_takes_no_other_with_it(clock, monkeypatch):
    monkeypatch.setenv("CLUSTERLAB_KEEP_MEGABYTES", "7")
    works = []
    for tab, megabytes in zip("abcd", (3, 3, 3, 8), strict=True):
        clock[0] += 1
        works.append(left(tab, megabytes))
    assert [work.find(own.token) is own for own in works] == [False, True, True, False]
