"""A second core, for work that leaves the interpreter free."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor


def in_parallel[Item, Outcome](work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """As `map`, but two items ahead: for work that a library does on one core, without the interpreter."""
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(work, items, buffersize=2)
