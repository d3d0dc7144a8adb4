"""From the bytes of a file to a Table."""

import csv
import hashlib
import io

import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.table import Column, ReadOptions, Table


def read_table(data: bytes, name: str, options: ReadOptions = ReadOptions()) -> Table:  # noqa: B008
    text = data.decode(options.encoding or "utf-8-sig", errors="replace")
    separator = options.separator or max(",;\t", key=text[:5000].count)
    rows = [row for row in csv.reader(io.StringIO(text), delimiter=separator) if any(row)]
    if len(rows) < 2 or len({len(row) for row in rows}) > 1:
        raise UserError("The file holds no table. Give it a header and rows of equal length.")
    names = [cell.strip() or f"Column {i + 1}" for i, cell in enumerate(rows[0])]
    cells = pl.DataFrame(rows[1:], schema=dict.fromkeys(names, pl.String), orient="row")
    columns = {series.name: _column(series) for series in cells}
    digest = hashlib.sha256(data + repr(options).encode()).hexdigest()
    return Table(name, digest, cells.height, columns, lambda: cells, ReadOptions("utf-8", separator, ".", 1))


def _column(cells: pl.Series) -> Column:
    text = cells.str.strip_chars().replace(["", "NA", "?", "nan"], None)
    numbers = text.cast(pl.Float64, strict=False)
    if not text.count():
        return Column(cells.name, "empty", text, "empty")
    if numbers.is_finite().sum() == text.count():
        return Column(cells.name, "number", numbers, "numbers", code_like=text.str.contains(r"^0\d").any())
    return Column(cells.name, "category" if text.n_unique() <= 20 else "text", text, "text")
