"""Results kept for reuse, within a budget of memory."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl

T = TypeVar("T")
MOST_ENTRIES = 200
ALWAYS_KEPT = 4  # what one page needs at once, however large it is


class Cache:
    """The least recently used results go first. Memory that several of them share is counted once."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self._entries: dict[str, tuple[object, dict[int, int]]] = {}
        self._lock = threading.Lock()  # downloads are made on another thread

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def get(self, key: str, make: Callable[[], T]) -> T:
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
    elif is_dataclass(value):
        _buffers(vars(value), found)
    elif isinstance(value, Mapping | tuple | list):
        for part in list(value.values() if isinstance(value, Mapping) else value):
            if not isinstance(part, str | float | int | None):
                _buffers(part, found)
    return found
