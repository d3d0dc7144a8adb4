"""Usage: python -m benchmarks [SUITE...]"""

import importlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import click

from benchmarks.timing import Row

SUITES = (
    *("kmeans", "fuzzy", "uncertain", "papers", "familiar", "embedding", "automatic", "answers"),
    *("accuracy", "catalogue", "reading", "reshaping", "actions", "command", "tables", "browser", "hosting"),
)
HEADER = (
    "| Work | Time | Peer | Its time | Ratio | Target | Memory | Note |\n|---|--:|---|--:|--:|---|--:|---|"
)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def line(row: Row) -> str:
    targets = [f"{row.target_ratio:g}x"] if row.target_ratio else []
    targets += [duration(row.target_seconds)] if row.target_seconds else []
    cells = [
        row.work,
        duration(row.seconds),
        row.peer,
        duration(row.peer_seconds),
        "" if row.ratio is None else f"{row.ratio:.3g}x",
        ", ".join(targets) + " **missed**" * row.missed,
        "" if row.megabytes is None else f"{row.megabytes:,.0f} MB",
        row.note,
    ]
    return f"| {' | '.join(cells)} |"


def run_suite(name: str) -> None:
    suite = importlib.import_module(f"benchmarks.{name}")
    print(f"## {name}\n\n{' '.join(suite.__doc__.split())}\n\n{HEADER}", flush=True)
    for row in suite.run():
        print(line(row), flush=True)
    print()


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
def main(suites: tuple[str, ...]) -> None:
    for name in suites or SUITES:
        # A process of its own keeps one suite's thread pools and memory out of the next one's figures.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(run_suite, name).result()
