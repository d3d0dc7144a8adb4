"""Reading and exporting tables, beside bare polars."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.timing import Row, timed
from clusterlab.dashboard.columns.interpret import read_in_parts, read_table
from clusterlab.dashboard.export import to_csv, with_results
from clusterlab.dashboard.xlsx import to_xlsx
from harness.matrices import make_matrix

N_ROWS = 1_000_000


def _numbers(n_rows: int, n_columns: int) -> pl.DataFrame:
    return pl.DataFrame(make_matrix("blobs", n_rows, n_columns).round(4))


def _beside_polars(work: str, frame: pl.DataFrame, target_ratio: float | None = None) -> Row:
    data = frame.write_csv().encode()
    seconds, _ = timed(partial(read_table, data, "table.csv"), budget=2)
    peer_seconds, _ = timed(partial(pl.read_csv, data), budget=2)
    return Row(work, seconds, "polars.read_csv", peer_seconds, target_ratio)


def _messy(frame: pl.DataFrame) -> bytes:
    row = pl.int_range(pl.len())
    late_missing = pl.when((row < 0.9 * N_ROWS) | (row % 10_000 > 0)).then(pl.nth(1))
    text = frame.with_columns(late_missing).write_csv(separator=";", decimal_comma=True, null_value="n/a")
    return f"Measurements\n\n{text}".encode()


def run() -> Iterator[Row]:
    numbers, row = _numbers(N_ROWS, 10), pl.int_range(pl.len())
    labelled = numbers[:, :8].with_columns(id=pl.format("S{}", row), site=pl.format("site {}", row % 7))
    yield _beside_polars("read a clean CSV, 1M x 10 numbers", numbers, target_ratio=0.5)
    yield _beside_polars("read a clean CSV, 1M x 10 with an ID and a category", labelled)
    yield _beside_polars("read a wide CSV, 2,000 x 1,000", _numbers(2000, 1000))

    seconds, _ = timed(partial(read_table, _messy(labelled), "messy.csv"))
    note = "title, semicolons, decimal commas, late n/a, an ID and a category"
    yield Row("read a messy CSV, 1M x 10", seconds, target_seconds=3, note=note)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        labelled.write_csv(path)
        seconds, _ = timed(lambda: sum(part.n_rows for part in read_in_parts(path)))
        yield Row("read a CSV in parts, 1M x 10", seconds)
        table = read_table(path.read_bytes(), path.name)

    added = numbers.select(cluster=row % 5 + 1)
    for form, write, target in (("CSV", to_csv, 3), ("xlsx", lambda frame: to_xlsx([(table, frame)]), 15)):
        seconds, _ = timed(lambda write=write: write(with_results(table, added)))
        yield Row(f"export 1M x 11 as {form}", seconds, target_seconds=target)
