"""Whole jobs from the shell, start-up included, beside `benchmarks/peer_script.py`.

Memory is the process's peak.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.files import MATRICES, write_csv
from benchmarks.timing import Row, watching
from harness.browser import COMMAND

SCRIPT = (sys.executable, Path(__file__).with_name("peer_script.py"))


def shell(*arguments: object) -> tuple[float, float]:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL) as process:
        with watching(process.pid) as memory:
            process.wait()
        assert process.returncode == 0, arguments
    return time.perf_counter() - start, max(memory)


def jobs(file: Path, title: str) -> Iterator[Row]:
    out, saved, page = (file.with_name(name) for name in ("out.csv", "saved.clusterlab", "report.html"))

    def row(work: str, *arguments: object, peer: float | None = None) -> Row:
        seconds, megabytes = shell(COMMAND, *arguments)
        beside = ("pandas and scikit-learn", peer, 2) if peer else ()
        return Row(f"{work}, {title}, {file.stem}", seconds, *beside, megabytes=megabytes)

    fixed, swept = shell(*SCRIPT, file, out, 5)[0], shell(*SCRIPT, file, out)[0]
    yield row("k-means, k = 5", "run", file, "--method", "kmeans", "--k", 5, "--out", out, peer=fixed)
    yield row("k-means, k by silhouette", "run", file, "--method", "kmeans", "--out", out, peer=swept)
    yield row("Automatic answer", "run", file, "--out", out, peer=swept)
    yield row("Automatic, saved, with a report", "run", file, "--save", saved, "--report", page)
    yield row("Apply", "apply", saved, file, "--out", out)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for title, make in MATRICES.items():
            for times in (1, 10):
                yield from jobs(write_csv(make(times), folder), title)
