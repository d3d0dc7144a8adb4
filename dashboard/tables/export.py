"""The user's table with the results beside it, as CSV or xlsx."""

import io

import polars as pl

from clusterlab.dashboard.tables.table import ReadOptions, Table


def with_results(table: Table, added: pl.DataFrame) -> pl.DataFrame:
    taken = {name.casefold() for name in table.columns}
    return table.cells().hstack([s.alias(s.name + "_2" * (s.name.casefold() in taken)) for s in added])


def to_csv(frame: pl.DataFrame, options: ReadOptions | None = None) -> bytes:
    return frame.write_csv(include_bom=True).encode()


def to_xlsx(frame: pl.DataFrame, options: ReadOptions | None = None) -> bytes:
    file = io.BytesIO()
    frame.write_excel(file)
    return file.getvalue()
