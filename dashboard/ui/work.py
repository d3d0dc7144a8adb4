"""What a visitor has made, and its keeping between visits. It is held in memory, under a secret token."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from clusterlab.dashboard.analysis import changes
from clusterlab.dashboard.analysis.changes import Change
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.experiments.runs import Batch
from clusterlab.dashboard.limits import MEGABYTE, current_limits
from clusterlab.dashboard.reading.reshaped import Reshape
from clusterlab.dashboard.reading.table import EDITION, ReadOptions, Table
from clusterlab.dashboard.saved.links import Link
from clusterlab.dashboard.wording import counted

LEAST_BYTES = MEGABYTE  # that any work counts as, for its names, settings and experiments
MOST_CHANGES = 200


@dataclass
class Session:
    """Everything that belongs to the open file. Its recipe is the one answer that every page shows."""

    workspace: Workspace | None = None
    sample: str | None = None  # the key of the open sample
    recipe: Recipe = field(default_factory=Recipe)
    history: list[Change] = field(default_factory=list)
    recipes: dict[object, Recipe] = field(default_factory=dict)  # as each sheet or header was last left
    header_rows: dict[str | None, int | None] = field(default_factory=dict)  # by sheet
    compared: list[Recipe] | None = None  # the runs beside the answer
    choices: dict[str, Any] = field(default_factory=dict)  # what is shown, such as a map's axes
    saved: Summary | None = None  # an analysis that came without its rows, and so has no workspace
    new_rows: Workspace | None = None  # the file that the Share page scores
    new_reading: ReadOptions = field(default_factory=ReadOptions)
    address: dict[str, str] = field(default_factory=dict)  # the query that opened all this, if one did

    def __post_init__(self) -> None:
        """The choices that came with a saved analysis or an address are changes too."""
        if not self.history:
            given = groupby(changes.difference(Recipe(), self.recipe).items(), key=lambda item: item[0][0])
            self.history = [dict(items) for _, items in given]

    @property
    def title(self) -> str | None:
        return self.saved.source if self.saved else self.workspace.name if self.workspace else None

    @property
    def is_own(self) -> bool:
        return not (self.sample or self.address)

    def change(self, shown: Recipe, wanted: Recipe) -> None:
        """Only what differs from `shown` is taken, since an impatient click may come from an older page."""
        self._record(changes.applied(self.recipe, changes.difference(shown, wanted)))

    def change_preparation(self, **choices: Any) -> None:
        self._record(replace(self.recipe, preparation=replace(self.recipe.preparation, **choices)))

    def change_reading(self, **choices: Any) -> None:
        before, table = self.recipe.reading, self._table(Recipe(self.recipe.reading))
        if "sheet" in choices and choices["sheet"] != (table.options if table else before).sheet:
            plain = None if choices["sheet"] else self._table(Recipe())
            sheet = plain.options.sheet if plain else choices["sheet"]
            choices["header_row"] = self.header_rows.get(sheet)
        elif "header_row" in choices:
            self.header_rows[(table.options if table else before).sheet] = choices["header_row"]
        self._open(reading=replace(before, **choices, edition=EDITION))
        if self.recipe.reading != before:
            self.history.append({changes.READING: (before, self.recipe.reading)})

    def change_reshape(self, reshape: Reshape) -> None:
        if reshape != (before := self.recipe.reshape):
            self._open(reshape=reshape)
            self.history.append({changes.RESHAPE: (before, self.recipe.reshape)})

    def undo(self, change: Change) -> None:
        for place, standing in changes.standing(self.history, self.recipe).items():
            if standing == change:
                self.history[place] = {
                    path: pair for path, pair in self.history[place].items() if path not in change
                }
                if changes.READING in change or changes.RESHAPE in change:
                    self._undo_table({path[0]: old for path, (old, _) in change.items()}, place)
                else:
                    self.recipe = changes.applied(self.recipe, changes.reversed_change(change))

    def _undo_table(self, choices: dict[str, Any], place: int) -> None:
        """What was chosen since then stays, as far as the table has its columns."""
        later = [own for at, own in changes.standing(self.history, self.recipe).items() if at > place]
        self._open(**choices)
        for change in later:
            if changes.MARKED not in change:
                self.recipe = changes.applied(self.recipe, change)
        if (table := self._table()) is not None:
            self.recipe = changes.limited_to(self.recipe, list(table.columns))

    def _record(self, recipe: Recipe) -> None:
        if change := changes.difference(self.recipe, recipe):
            self.history = [*self.history[-MOST_CHANGES:], change]
        self.recipe = recipe

    def _open(self, **choices: Any) -> None:
        """Read or reshape the file another way.

        Choices stay wherever their columns do, and come back with a table that was open before.
        """
        if (old := self._table()) is not None:
            self.recipes[_identity(old)] = self.recipe
        self.recipe = replace(self.recipe, **choices)
        if self._table() is None and self._table(Recipe(self.recipe.reading)) is not None:
            self.recipe = replace(self.recipe, reshape=Reshape())  # another sheet lacks its columns
        if (new := self._table()) is None:
            return
        if (earlier := self.recipes.get(_identity(new))) is not None:
            self.recipe = replace(earlier, reading=self.recipe.reading, reshape=self.recipe.reshape)
        else:
            self.recipe = changes.limited_to(replace(self.recipe, marked={}), list(new.columns))

    def _table(self, recipe: Recipe | None = None) -> Table | None:
        with suppress(UserError, MemoryError):
            return self.workspace.table(recipe or self.recipe) if self.workspace else None
        return None

    def workspaces(self) -> list[Workspace]:
        return [own for own in (self.workspace, self.new_rows) if own is not None]


def _identity(table: Table) -> object:
    return table.options.sheet, table.n_rows, tuple(table.columns)


@dataclass
class Arrival:
    """A file that was given, but takes the open one's place only once it has been read."""

    name: str
    session: Session
    refusal: UserError | None = None


@dataclass
class Work:
    """The open file, and what outlasts it."""

    session: Session = field(default_factory=Session)
    earlier: Session | None = None  # the file that was open before
    arrival: Arrival | None = None
    experiments: dict[str, Batch] = field(default_factory=dict)
    choices: dict[str, Any] = field(default_factory=dict)  # those that have nothing to do with the file
    links: dict[Link, str] = field(default_factory=dict)  # those made here, and what each holds
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    @property
    def is_empty(self) -> bool:
        return not (self.session.title or self.earlier or self.experiments or self.links)

    def open(self, session: Session) -> None:
        if self.earlier is session:
            self.earlier = None
        # A sample or a link can be opened again, so it never takes the place of the user's own file.
        would_lose_file = self.earlier is not None and self.earlier.is_own and not self.session.is_own
        if self.session.title and self.session is not session and not would_lose_file:
            self.earlier = self.session
            for workspace in self.earlier.workspaces():
                workspace.trim()
        self.session, self.arrival = session, None

    def workspaces(self) -> list[Workspace]:
        return self.session.workspaces() + (self.earlier.workspaces() if self.earlier else [])

    def copy(self) -> Work:
        """For another tab, which then goes its own way. The files and the clusters' names stay shared."""

        def own(holder: Any) -> Any:
            parts = vars(holder).items()
            return replace(
                holder, **{name: part.copy() for name, part in parts if isinstance(part, dict | list)}
            )

        work: Work = own(self)
        return replace(
            work,
            session=own(self.session),
            earlier=self.earlier and own(self.earlier),
            arrival=None,
            token=Work().token,
        )


@dataclass
class _Kept:
    work: Work
    tab: str  # the last one to use it
    left: float | None = None  # when that closed


_kept: dict[str, _Kept] = {}
_lock = threading.Lock()


def find(token: str) -> Work | None:
    drop_expired()
    return kept.work if (kept := _kept.get(token)) else None


def claim(work: Work, tab: str, is_open: Callable[[str], bool]) -> Work:
    """The work itself, or a copy if another open tab is using it."""
    with _lock:
        if (kept := _kept.get(work.token)) and kept.tab != tab and is_open(kept.tab):
            work = work.copy()
        _kept[work.token] = _Kept(work, tab)
    return work


def forget(work: Work) -> None:
    """Close its files, also in the copies that closed tabs left behind."""
    closed = set(work.workspaces())
    with _lock:
        for token, kept in list(_kept.items()):
            if kept.left and kept.work is not work and closed.intersection(kept.work.workspaces()):
                del _kept[token]
    work.session, work.earlier = Session(), None


def leave(tab: str) -> None:
    """A tab has closed for good. Its results can be worked out again, so only files and choices are kept."""
    with _lock:
        used = {
            own
            for kept in _kept.values()
            if kept.tab != tab and not kept.left
            for own in kept.work.workspaces()
        }
        for kept in _kept.values():
            if kept.tab == tab:
                kept.left, kept.work.arrival = time.time(), None
                for workspace in set(kept.work.workspaces()) - used:
                    workspace.trim()
    drop_expired()


def drop_expired() -> None:
    """Work past its time goes, and so does the longest unused once the budget of memory is spent."""
    limits = current_limits()
    room = limits.keep_megabytes * MEGABYTE
    with _lock:
        for left, token in sorted(
            ((kept.left, token) for token, kept in _kept.items() if kept.left), reverse=True
        ):
            work = _kept[token].work
            size = max(LEAST_BYTES, sum(workspace.least_bytes for workspace in work.workspaces()))
            if work.is_empty or size > room or time.time() - left >= 60 * limits.keep_minutes:
                del _kept[token]
            else:
                room -= size


def time_kept() -> str:
    minutes = current_limits().keep_minutes
    return f"{minutes / 60:g} hours" if minutes >= 120 else counted(minutes, "minute")
