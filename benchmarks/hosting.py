"""A hosted server under ten visitors at once, and `clusterlab apply` on a long file. Needs Chromium."""

import io
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score

from benchmarks.timing import Row, watching
from harness.browser import COMMAND, Visitor, chromium, serve

MOST_MEGABYTES = 1000
N_COLUMNS = 8
PIECE_ROWS = 500_000
SESSION_SECONDS = 20  # that a closed session is kept; a minute by default


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from many_visitors(Path(folder))
        yield long_file(Path(folder))


def make_table(n_rows: int, n_groups: int, seed: int) -> tuple[pl.DataFrame, np.ndarray]:
    """Well-parted groups, with IDs that no other seed has."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(n_groups, size=n_rows)
    centers = 12 * np.linalg.qr(np.random.default_rng(n_groups).normal(size=(N_COLUMNS, N_COLUMNS)))[0]
    values = pl.DataFrame((centers[groups] + rng.standard_normal((n_rows, N_COLUMNS))).round(3))
    return values.select(pl.format(f"t{seed}-{{}}", pl.int_range(n_rows)).alias("id"), pl.all()), groups


def many_visitors(folder: Path, n_visitors: int = 10, n_rows: int = 100_000) -> Iterator[Row]:
    tables = [make_table(n_rows, 2 + seed % 5, seed) for seed in range(n_visitors)]
    for seed, (table, _) in enumerate(tables):
        table.write_csv(folder / f"{seed}.csv")
    settings = {"CLUSTERLAB_HOSTED": "1", "STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": str(SESSION_SECONDS)}
    with serve(**settings) as server, chromium() as browser, watching(server.pid) as memory:
        visitors = [Visitor(browser, server.url, width=800, height=500) for _ in tables]
        idle, start = memory[-1], time.perf_counter()
        for seed, visitor in enumerate(visitors):
            visitor.drop(folder / f"{seed}.csv")
        for visitor, (table, groups) in zip(visitors, tables, strict=True):
            visitor.sees("What sets them apart")
            export = pl.read_csv(io.BytesIO(visitor.download("Download CSV")))
            assert export["id"].equals(table["id"]), "a visitor got other rows"
            assert adjusted_rand_score(groups, export["cluster"]) > 0.99, "a visitor got a wrong answer"
        seconds = time.perf_counter() - start
        for visitor in visitors:
            visitor.page.context.close()
        time.sleep(SESSION_SECONDS + 2)
    note = f"all right; the server held {idle:.0f} MB before, and {memory[-1]:.0f} MB after they left"
    yield _within_memory(f"{n_visitors} visitors at once, {n_rows:,} rows each", seconds, max(memory), note)


def long_file(folder: Path, n_rows: int = 10_000_000) -> Row:
    first, saved, new = folder / "first.csv", folder / "first.clusterlab", folder / "new.csv"
    make_table(20_000, 5, 0)[0].write_csv(first)
    subprocess.run([COMMAND, "run", first, "--save", saved], check=True, capture_output=True)
    sizes = np.zeros(5, dtype=int)
    with new.open("wb") as file:
        for piece in range(n_rows // PIECE_ROWS):
            table, groups = make_table(PIECE_ROWS, 5, piece + 1)
            table.write_csv(file, include_header=piece == 0)
            sizes += np.bincount(groups)
    start = time.perf_counter()
    arguments = [COMMAND, "apply", saved, new, "--out", folder / "out.csv", "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as command, watching(command.pid) as memory:
        found = json.loads(command.communicate()[0])["sizes"]
    seconds = time.perf_counter() - start
    assert sorted(found) == sorted(sizes), "the new rows got wrong clusters"
    note = f"{new.stat().st_size / 1e6:,.0f} MB of CSV read, and written with the clusters"
    return _within_memory(f"clusterlab apply, {n_rows:,} rows", seconds, max(memory), note)


def _within_memory(work: str, seconds: float, peak: float, note: str) -> Row:
    assert peak < MOST_MEGABYTES, f"{work}: {peak:.0f} MB"
    return Row(work, seconds, megabytes=peak, note=note)
