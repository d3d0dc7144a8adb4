"""One file and what has been worked out from it. A step is redone only when a choice before it changes."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import is_dataclass, replace
from typing import Any, cast

import numpy as np
import polars as pl

from clusterlab.core import Sweep, sweep_k
from clusterlab.core.arrays import Ints, Progress, no_progress
from clusterlab.dashboard.analysis.methods import refusals_in_words
from clusterlab.dashboard.analysis.naming import ClusterNames
from clusterlab.dashboard.analysis.recipe import Recipe, fingerprint
from clusterlab.dashboard.columns.interpret import interpret
from clusterlab.dashboard.limits import MEGABYTE, current_limits
from clusterlab.dashboard.preprocessing.encoders import NumberEncoder, as_labels
from clusterlab.dashboard.preprocessing.features import Features
from clusterlab.dashboard.preprocessing.pipeline import prepare
from clusterlab.dashboard.preprocessing.preparation import Assignment
from clusterlab.dashboard.reading.read import read_file, read_frame
from clusterlab.dashboard.reading.table import Column, Form, ReadOptions, Table
from clusterlab.dashboard.reading.typed import as_parquet
from clusterlab.dashboard.reshaping.offers import Offer, find_offer
from clusterlab.dashboard.reshaping.reshape import reshape

MOST_SWEPT = (12, 24, 48)  # k goes on to the next while clear clusters are best at the last
CLEAR_SILHOUETTE = 0.5
MOST_ENTRIES = 200
PLAIN = {str, float, int, bool, type(None), Form, Assignment, NumberEncoder}  # these hold no array
ALWAYS_KEPT = 4  # what one page needs at once, however large it is


class Cache:
    """The least recently used results go first. Memory that several of them share is counted once."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self._entries: dict[str, tuple[object, dict[int, int]]] = {}
        self._lock = threading.Lock()  # downloads are made on another thread

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def get[T](self, key: str, make: Callable[[], T]) -> T:
        entry = self._entries.get(key)
        if entry is None:
            value = make()
            entry = value, _buffers(value, {})
        with self._lock:
            self._entries.pop(key, None)
            self._entries[key] = entry
            while len(self._entries) > ALWAYS_KEPT and self._is_full():
                del self._entries[next(iter(self._entries))]
        return cast(T, entry[0])

    def _is_full(self) -> bool:
        held = {buffer: size for _, buffers in self._entries.values() for buffer, size in buffers.items()}
        return len(self._entries) > MOST_ENTRIES or sum(held.values()) > self.most_bytes


def _buffers(value: Any, found: dict[int, int]) -> dict[int, int]:
    """The bytes of each array and frame inside a value, by its identity."""
    if isinstance(value, np.ndarray):
        owner = value.base if isinstance(value.base, np.ndarray) else value
        found[id(owner)] = owner.nbytes
    elif isinstance(value, pl.DataFrame | pl.Series):
        found[id(value)] = int(value.estimated_size())
    elif isinstance(value, Column):  # a wide table has thousands
        found |= {
            id(own): int(own.estimated_size()) for own in (value.values, value.errors) if own is not None
        }
    elif is_dataclass(value):
        _buffers(vars(value), found)
    elif isinstance(value, dict | tuple | list):
        for part in list(value.values() if isinstance(value, dict) else value):
            if type(part) not in PLAIN:
                _buffers(part, found)
    return found


class Workspace:
    """The cache belongs to these very bytes, so an edited file can never meet an old result."""

    def __init__(self, content: bytes | pl.DataFrame, name: str) -> None:
        self._content, self.name = content, name
        self._cache = Cache(current_limits().session_megabytes * MEGABYTE)
        self._kept: dict[str, object] = {}
        self.id = secrets.token_hex(8)
        self.cluster_names = ClusterNames()
        self.index: Any = None  # of a pandas DataFrame, which names its rows

    @property
    def data(self) -> bytes:
        return self._content if isinstance(self._content, bytes) else as_parquet(self._content)

    def remember[T](self, make: Callable[[], T], *key: object) -> T:
        """The result of `make`, which must depend on nothing but the file and the plain data in `key`."""
        digest = fingerprint(*key)
        return cast(T, self._kept[digest]) if digest in self._kept else self._cache.get(digest, make)

    def keep(self, result: object, *key: object) -> None:
        """Give `remember` a result from a saved analysis. It is never dropped, so never made anew."""
        self._kept[fingerprint(*key)] = result

    def has(self, *key: object) -> bool:
        digest = fingerprint(*key)
        return digest in self._kept or digest in self._cache

    def trim(self) -> None:
        """Let go of all that can be worked out again."""
        self._cache = Cache(self._cache.most_bytes)

    @property
    def least_bytes(self) -> int:
        """About what it holds once trimmed. A stored table has its cells as well as its values."""
        return len(self.data) + 2 * sum(_buffers(self._kept, {}).values())

    def read(self, options: ReadOptions) -> Table:
        """Saying how one column is written does not read the file again."""
        plain = replace(options, forms={})

        def as_typed() -> Table:
            if isinstance(self._content, bytes):
                return read_file(self._content, self.name, plain)
            return read_frame(self._content, self.name, plain)

        def make() -> Table:
            table = self.remember(as_typed, "as typed", plain)
            return interpret(replace(table, options=replace(table.options, forms=options.forms)))

        return self.remember(make, "table", options)

    def table(self, recipe: Recipe) -> Table:
        """The one that is clustered."""
        return self.remember(
            lambda: reshape(self.read(recipe.reading), recipe.reshape), "rows", *table_key(recipe)
        )

    def cells(self, recipe: Recipe) -> pl.DataFrame:
        return self.remember(self.table(recipe).cells, "cells", *table_key(recipe))

    def features(self, recipe: Recipe) -> Features:
        table = self.table(recipe)
        return self.remember(lambda: prepare(table, recipe.preparation), "features", *matrix_key(recipe))

    def offer(self, recipe: Recipe) -> Offer | None:
        """Another idea of what a row is, if the table suggests one."""
        return self.remember(
            lambda: find_offer(self.table(recipe), self.features(recipe)), "offer", *matrix_key(recipe)
        )

    def sweep(self, recipe: Recipe, progress: Progress = no_progress) -> Sweep:
        def make() -> Sweep:
            X = self.features(recipe).matrix
            for most in MOST_SWEPT:
                with refusals_in_words("Choosing k"):
                    sweep = sweep_k(
                        X, range(2, max(3, min(most + 1, len(X)))), seed=recipe.seed, progress=progress
                    )
                if sweep.best_k < most or sweep.silhouettes[-1] < CLEAR_SILHOUETTE:
                    break
            return sweep

        return self.remember(make, "sweep", *matrix_key(recipe), recipe.seed)

    def name_rows(self, recipe: Recipe, objects: Ints) -> list[str]:
        """Matrix rows by their identifier, or else by their place in the table."""
        table, features = self.table(recipe), self.features(recipe)
        rows, grouping = features.first_rows()[objects], features.fitted.grouping
        places = [f"row {row + 1}" for row in rows.tolist()]
        column = grouping.group_by if grouping else features.column_with_role("identifier")
        if column is None:
            return (
                places
                if self.index is None or recipe.reshape.makes_new_rows
                else list(map(str, self.index[rows]))
            )
        values = table.columns[column].values
        if table.columns[column].code_like:  # as a number, 0412 would lose its zero
            values = self.remember(
                lambda: table.cells().get_column(column), "typed", column, *table_key(recipe)
            )
        names = as_labels(values.gather(rows)).to_list()
        if grouping and grouping.group_cut:
            names = [name and name.rsplit(grouping.group_cut, 1)[0] for name in names]
        return [name or place for name, place in zip(names, places, strict=True)]


def table_key(recipe: Recipe) -> tuple[object, ...]:
    return recipe.reading, recipe.reshape


def matrix_key(recipe: Recipe) -> tuple[object, ...]:
    """The part of a recipe that fixes the matrix."""
    return *table_key(recipe), recipe.preparation
