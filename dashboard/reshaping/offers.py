"""Noticing that a table's rows are not the things to be clustered."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from clusterlab.dashboard.columns.hints import THINGS, words_of
from clusterlab.dashboard.preprocessing.features import Features
from clusterlab.dashboard.reading.reshaped import Reshape
from clusterlab.dashboard.reading.table import Column, Table
from clusterlab.dashboard.reshaping.keys import Key, date_columns, has_times, names_things
from clusterlab.dashboard.reshaping.matrices import naming_column
from clusterlab.dashboard.reshaping.summaries import ORDERS
from clusterlab.dashboard.wording import counted, quoted

FEWEST = 8  # new rows
MOST_LOOKED_AT = 200_000
MEASURES = set(
    """analyte attribute feature gene indicator item key marker measure measurement metric parameter property
    question series test trait variable""".split()  # noqa: SIM905
)
PROBES = set(
    """ensembl feature gene genes metabolite otu peptide probe probeset protein symbol taxon
    transcript""".split()  # noqa: SIM905
)
SAMPLES = THINGS | {"cell", "donor", "gsm", "srr", "tcga"}
LESSER_THINGS = ORDERS | {"item", "line", "product", "row", "sku"}


@dataclass(frozen=True)
class Offer:
    reshape: Reshape
    finding: str  # a sentence that may hold users' text
    n_rows: int
    noun: str
    pools_measures: bool = False

    @property
    def action(self) -> str:
        return f"Cluster the {counted(self.n_rows, self.noun)}"

    @property
    def options(self) -> str:
        """For the command."""
        asked = {"--one-row-per": self.reshape.one_row_per, "--spread": self.reshape.spread}
        return " ".join(f"{name} {quoted(own)}" for name, own in asked.items() if own) or "--transpose"


def find_offer(table: Table, features: Features) -> Offer | None:
    if (table.reshaped and table.reshaped.asked.makes_new_rows) or features.fitted.grouping:
        return None
    roles = {name: own.role for name, own in features.roles.items()}
    numbers = [own for own in table.columns.values() if own.kind == "number" and roles[own.name] == "feature"]
    labels = [
        own
        for own in table.columns.values()
        if roles[own.name] not in ("ignored", "error")
        and (own.kind in ("category", "text") or names_things(own))
    ]
    ids = [own for own in labels if names_things(own)]
    ids.sort(key=lambda own: not LESSER_THINGS.isdisjoint(words_of(own.name)))
    return (
        (_long(table, [*ids, *labels], labels) if len(numbers) <= 2 else None)
        or _transposed(table, numbers)
        or (_readings(table) if len(numbers) == 1 and not ids else None)
        or _repeated(table, ids)
    )


def _long(table: Table, ids: list[Column], labels: list[Column]) -> Offer | None:
    """Most IDs have most measures, and each just once unless the column is named like measures."""
    some = {own.name: own.values.head(MOST_LOOKED_AT) for own in [*ids[:6], *labels[:6]]}
    counts = {name: values.n_unique() for name, values in some.items()}
    n_rows = min(table.n_rows, MOST_LOOKED_AT)
    for measure in labels[:6]:
        is_named = not MEASURES.isdisjoint(words_of(measure.name))
        for owner in ids[:6]:
            n_owners, n_measures = counts[owner.name], counts[measure.name]
            is_owner = names_things(owner) or (
                n_owners > n_measures and MEASURES.isdisjoint(words_of(owner.name))
            )
            if owner is measure or not is_owner or n_measures < 2 or not FEWEST <= n_owners <= n_rows / 1.5:
                continue
            n_pairs = pl.DataFrame({"owner": some[owner.name], "measure": some[measure.name]}).n_unique()
            is_once = n_pairs > 0.95 * n_rows
            if n_pairs >= n_owners * max(1.5, 0 if is_named else 0.7 * n_measures) and (is_once or is_named):
                values = [
                    own.name for own in table.columns.values() if own.kind == "number" and own is not owner
                ]
                summaries = () if n_pairs == n_rows else tuple(f"mean:{name}" for name in values[-1:])
                return Offer(
                    Reshape(owner.name, summaries, measure.name),
                    f"This table is long: each {quoted(owner.name)} has a row for each "
                    f"{quoted(measure.name)}.",
                    owner.n_distinct,
                    Key(owner).noun,
                    pools_measures=True,
                )
    return None


def _transposed(table: Table, numbers: list[Column]) -> Offer | None:
    """Named like genes by samples; or very many rows, in which all the columns rise and fall together."""
    if len(numbers) < FEWEST or table.n_rows < 2 * len(numbers) or not (naming := naming_column(table)):
        return None
    stems = {re.sub(r"[\d\W_].*", "", own.name).casefold() for own in numbers}
    if PROBES.isdisjoint(words_of(naming.name)) and not stems <= SAMPLES:
        if table.n_rows < max(1000, 20 * len(numbers)) or any(own.name[:1].isdecimal() for own in numbers):
            return None
        X = np.nan_to_num([own.values.head(2000).rank().to_numpy() for own in numbers[:20]])
        if not X.std(axis=1).all() or np.corrcoef(X).min() < 0.7:
            return None
    finding = (
        f"This looks like a matrix with a column for each sample, and a row for each {quoted(naming.name)}."
    )
    return Offer(Reshape(transpose=True), finding, len(numbers), "sample")


def _readings(table: Table) -> Offer | None:
    for column in filter(has_times, date_columns(table)):
        n_days = _count(column.values.dt.date())
        if FEWEST <= n_days <= _count(column.values.dt.truncate("1h")) / 12:
            finding = f"By {quoted(column.name)}, these are readings through the day."
            return Offer(Reshape(f"{column.name}:day", (), f"{column.name}:hour"), finding, n_days, "day")
    return None


def _repeated(table: Table, ids: list[Column]) -> Offer | None:
    for column in ids:
        if FEWEST <= (count := column.n_distinct) <= column.values.count() / 1.5:
            finding = (
                f"{quoted(column.name)} repeats: there are {column.values.count() / count:.1f} rows for each."
            )
            return Offer(Reshape(column.name), finding, count, Key(column).noun)
    return None


def _count(values: pl.Series) -> int:
    return values.n_unique() - values.has_nulls()
