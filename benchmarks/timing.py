"""How a call is timed, and the row that a suite reports."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Row:
    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    target_ratio: float | None = None  # the peer's time over ours should be at least this
    target_seconds: float | None = None
    megabytes: float | None = None
    note: str = ""

    @property
    def ratio(self) -> float | None:
        return None if self.peer_seconds is None else self.peer_seconds / self.seconds

    @property
    def missed(self) -> bool:
        too_slow = self.target_seconds is not None and self.seconds > self.target_seconds
        return too_slow or (self.target_ratio is not None and (self.ratio or 0) < self.target_ratio)


def timed(call: Callable[[], object], *, budget: float = 1.0, most: int = 15) -> tuple[float, object]:
    """The median time of a call, repeated until `budget` seconds are spent, and its last result."""
    times: list[float] = []
    while not times or (sum(times) < budget and len(times) < most):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return sorted(times)[(len(times) - 1) // 2], result


@contextmanager
def watching(pid: int) -> Iterator[list[float]]:
    """The process's resident megabytes, now and then every hundredth of a second."""
    process, done = psutil.Process(pid), threading.Event()
    readings = [process.memory_info().rss / 1e6]

    def watch() -> None:
        with suppress(psutil.Error):
            while not done.wait(0.01):
                readings.append(process.memory_info().rss / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield readings
    finally:
        done.set()
