"""Who moved: each ID's cluster in the earlier table, set beside its cluster now."""

from collections.abc import Iterable

import polars as pl

from clusterlab.dashboard.analysis.run import LEFT_OUT, Analysis
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.column_names import loose_name
from clusterlab.dashboard.reading.table import Table
from clusterlab.dashboard.wording import listed, quoted

BEFORE = "cluster_before"


class Earlier:
    """An ID whose rows were in several clusters had no one cluster, and is left out."""

    def __init__(self, column: str, parts: Iterable[tuple[Table, pl.Series]]) -> None:
        """`parts` are tables with the cluster of each of their rows."""
        self.column = column
        pairs = pl.concat(
            pl.DataFrame({"id": _ids(table, column, "earlier"), BEFORE: clusters})
            for table, clusters in parts
        )
        self._known = pairs.drop_nulls().unique().unique("id", keep="none").sort("id")

    def clusters_of(self, table: Table) -> pl.Series:
        """Per row, its ID's earlier cluster, or null."""
        ids, known = _ids(table, self.column, "new"), self._known
        if known.is_empty():
            return known[BEFORE].clear(table.n_rows)
        found = known[known["id"].search_sorted(ids.fill_null(0)).clip(upper_bound=known.height - 1)]
        return found[BEFORE].set(found["id"].ne_missing(ids), None)


def earlier_in(analysis: Analysis, column: str) -> Earlier:
    clusters = pl.Series(analysis.row_labels + 1, dtype=pl.Int32).replace(LEFT_OUT + 1, None)
    return Earlier(column, [(analysis.table, clusters)])


def find_column(table: Table, column: str) -> str | None:
    alike = [name for name in table.columns if loose_name(name) == loose_name(column)]
    return column if column in table.columns else next(iter(alike), None)


def _ids(table: Table, column: str, which: str) -> pl.Series:
    """Hashes of the IDs as typed. A spreadsheet may have saved 007 as 7 or 7.0, so those are one ID."""
    name = find_column(table, column)
    if name is None:
        raise UserError(
            f"The {which} rows have no column {quoted(column)}. "
            f"Choose an ID among {listed(list(table.columns), 12)}."
        )
    text = table.cells().get_column(name).str.strip_chars().str.replace(r"^0*(\d+)(?:[.,]0)?$", "$1")
    return text.hash().set(text.fill_null("") == "", None)
