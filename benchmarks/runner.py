"""Usage: python -m benchmarks [SUITE...] [--page docs/figures.md]"""

import importlib
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from benchmarks.timing import Row

SUITES = (
    *("kmeans", "fuzzy", "uncertain", "papers", "familiar", "embedding", "automatic", "answers"),
    *("catalogue", "reading", "reshaping", "actions", "command", "tables", "browser", "hosting"),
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


def run_suite(name: str) -> str:
    suite = importlib.import_module(f"benchmarks.{name}")
    lines = [f"## {name}\n\n{' '.join(suite.__doc__.split())}\n\n{HEADER}"]
    print(lines[0], flush=True)
    for row in suite.run():
        lines.append(line(row))
        print(lines[-1], flush=True)
    print()
    return "\n".join(lines) + "\n\n"


def with_section(page: str, name: str, section: str) -> str:
    old = re.search(rf"^## {name}\n.*?(?=^## |\Z)", page, re.MULTILINE | re.DOTALL)
    return page[: old.start()] + section + page[old.end() :] if old else page + section


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
@click.option(
    "--page", type=click.Path(exists=True, path_type=Path), help="Replace the suites' tables in it."
)
def main(suites: tuple[str, ...], page: Path | None) -> None:
    for name in suites or SUITES:
        # A process of its own keeps one suite's thread pools and memory out of the next one's figures.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            section = pool.submit(run_suite, name).result()
        if page:
            page.write_text(with_section(page.read_text("utf-8"), name, section), "utf-8")
