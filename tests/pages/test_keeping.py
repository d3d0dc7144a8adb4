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


def test_samples_never_push_out_the_user_s_own_file():
    own = Work(mine := Session(Workspace(b"a", "mine.csv")))
    for key in ("wine", "wine", "iris"):
        own.open(Session(Workspace(b"", key), key))
    assert own.earlier is mine


@pytest.mark.usefixtures("clock")
def test_closing_forgets_the_copy_that_a_closed_tab_left():
    first = work.claim(Work(Session(Workspace(b"a", "mine.csv"))), "a", bool)
    second = work.claim(first, "b", bool)
    work.leave("b")
    work.forget(first)
    assert work.find(second.token) is None


def test_undoing_a_way_of_reading_keeps_what_was_chosen_since():
    session = Session(Workspace(b"a,b\n1,2\n3,5\n4,4\n", "file"))
    session.change_reading(header_row=0)
    session.change_preparation(scale="minmax")
    session.undo(session.history[0])
    assert (session.recipe.reading.header_row, session.recipe.preparation.scale) == (None, "minmax")
