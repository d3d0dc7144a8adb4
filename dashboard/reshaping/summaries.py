"""The ways of summarising several rows in one, and which of them a table usually calls for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl

from clusterlab.dashboard.columns.hints import hints_of, words_of
from clusterlab.dashboard.columns.quantities import CURRENCY
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import LEAST_ROWS
from clusterlab.dashboard.preprocessing.distributions import CANDIDATES, distribution_of, with_one_spelling
from clusterlab.dashboard.preprocessing.encoders import MILLISECONDS_PER_DAY, as_labels
from clusterlab.dashboard.preprocessing.roles import assign_roles
from clusterlab.dashboard.reading.table import Column, Table
from clusterlab.dashboard.reshaping.keys import Key, date_columns, find_column, no_column
from clusterlab.dashboard.wording import listed, quoted

MOST_SHARES = 20
MOST_CARRIED = 30
LOOKED_AT = 3000  # rows, to tell what the columns are

# Best first.
AMOUNTS = """sales revenue amount spend spent total paid turnover value umsatz betrag montant importe
    金额 销售额""".split()  # noqa: SIM905
PRICES = {"price", "unitprice", "preis", "prix", "precio", "单价"}
QUANTITIES = {"quantity", "qty", "units", "menge", "quantite", "cantidad", "数量"}
ORDERS = {"order", "invoice", "transaction", "receipt", "basket", "booking", "visit", "session"}


@dataclass(frozen=True)
class Operation:
    title: str  # of the new column; {} is the old one's name
    kinds: tuple[str, ...] = ()  # of column that it takes, if not all
    # None if a row's cell is picked, and so stays as it was typed.
    aggregate: Callable[[pl.Expr], pl.Expr] | None = None


OPERATIONS = {
    "count": Operation("number of rows", aggregate=pl.Expr.len),
    "distinct": Operation("number of {}", aggregate=lambda cells: cells.n_unique() - cells.has_nulls()),
    "sum": Operation("total {}", ("number",), lambda cells: pl.when(cells.count() > 0).then(cells.sum())),
    "mean": Operation("mean {}", ("number",), pl.Expr.mean),
    "median": Operation("median {}", ("number",), pl.Expr.median),
    "min": Operation("lowest {}", ("number",), pl.Expr.min),
    "max": Operation("highest {}", ("number",), pl.Expr.max),
    "days-since": Operation("days since {}", ("date",), pl.Expr.max),
    "shares": Operation("share of {}", ("category", "text", "number"), pl.Expr.mean),
    "latest": Operation("latest {}"),
    "first": Operation("{}"),
}


@dataclass(frozen=True, eq=False)
class RowSummary:
    operation: str
    column: Column

    def __str__(self) -> str:
        return "count" if self.operation == "count" else f"{self.operation}:{self.column.name}"

    @property
    def title(self) -> str:
        is_id = self.operation == "distinct" and (noun := Key(self.column).noun) != "ID"
        return OPERATIONS[self.operation].title.format(f"{noun}s" if is_id else self.column.name)

    def inputs(self) -> dict[str, pl.Series]:
        """What is aggregated for each new column, by that one's name."""
        values = self.column.values
        if self.operation == "shares":
            labels = with_one_spelling(as_labels(values)).alias("label")
            tally = labels.drop_nulls().value_counts().sort("count", "label", descending=[True, False])
            common = tally.filter(pl.col("count") >= LEAST_ROWS)["label"].head(MOST_SHARES).sort()
            return {f"{self.title}: {level}": 100.0 * (labels == level) for level in common}
        if OPERATIONS[self.operation].kinds == ("number",):
            values = _without_codes(self.column)
        return {self.title: values}

    def finished(self, aggregated: pl.Series, as_of: datetime | None) -> pl.Series:
        if self.operation != "days-since":
            return aggregated
        elapsed = (pl.Series([as_of], dtype=aggregated.dtype) - aggregated).dt.total_milliseconds()
        return (elapsed / MILLISECONDS_PER_DAY).ceil() + 0.0  # never -0

    @property
    def unit(self) -> str | None:
        is_in_own_units = OPERATIONS[self.operation].kinds == ("number",)
        return "%" if self.operation == "shares" else self.column.unit if is_in_own_units else None


def _without_codes(column: Column) -> pl.Series:
    """A -999 would vanish into a sum. Sorting takes long, and codes lie beyond the values."""
    ends = [column.values.min(), column.values.max()]
    may_have_codes = column.values.count() and np.isin(np.array(ends), CANDIDATES).any()
    return distribution_of(column, missing_codes=True).values if may_have_codes else column.values


def find_summary(table: Table, text: str) -> RowSummary:
    """From "count", "sum:Sales" or "sum:Quantity*Price"."""
    operation, _, name = text.partition(":")
    operation = operation.strip().lower()
    if operation not in OPERATIONS or (not name and operation != "count"):
        raise UserError(
            f'{quoted(text)} is no summary. Write "count", or "sum:COLUMN" with one of '
            f"{', '.join(list(OPERATIONS)[1:])}."
        )
    if operation == "count":
        return RowSummary(operation, Column("", "number", pl.zeros(table.n_rows, eager=True), ""))
    column = find_column(table, name) or _product(table, name)
    if (kinds := OPERATIONS[operation].kinds) and column.kind not in kinds:
        suited = [own.name for own in table.columns.values() if own.kind in kinds]
        remedy = f"Choose among {listed(suited)}" if suited else "Check how the file was read"
        raise UserError(
            f"{operation} needs a {kinds[0]} column, and {quoted(column.name)} is none. {remedy}."
        )
    return RowSummary(operation, column)


def _product(table: Table, text: str) -> Column:
    first, second = (find_column(table, name.strip()) for name in text.partition("*")[::2])
    if first is None or second is None or (first.kind, second.kind) != ("number", "number"):
        raise no_column(table, text)
    values = _without_codes(first) * _without_codes(second)
    return Column(f"{first.name}*{second.name}", "number", values, "numbers", first.unit or second.unit)


def some_rows(table: Table) -> Table:
    """Enough to tell what the columns are."""
    step = table.n_rows // LOOKED_AT + 1
    columns = {
        name: replace(own, values=own.values.gather_every(step), errors=None)
        for name, own in table.columns.items()
    }
    return replace(table, n_rows=-(-table.n_rows // step), columns=columns, hidden_rows=())


def features_of(table: Table) -> list[Column]:
    roles = assign_roles(some_rows(table))
    return [table.columns[name] for name, own in roles.items() if own.role == "feature"]


def measurements(table: Table) -> list[Column]:
    return [own for own in features_of(table) if own.kind == "number"]


def usual_summaries(table: Table, key: Key, constant: list[str]) -> tuple[list[str], list[str]]:
    """Those to cluster on, and those that only describe. `constant` columns need no summary."""
    features = [own for own in features_of(table) if own.name not in (key.column.name, *constant)]
    numbers = [own for own in features if own.kind == "number"]
    dates = [own for own in date_columns(table) if own.name not in (key.column.name, *constant)]
    means = [f"mean:{own.name}" for own in numbers]
    if dates and not key.part and (amount := _amount(numbers)):
        orders = (name for name in table.columns if name != key.column.name and _names_orders(table, name))
        frequency = next((f"distinct:{name}" for name in orders), "count")
        return [f"days-since:{dates[0].name}", frequency, f"sum:{amount}"], means[:MOST_CARRIED]
    if means:
        return means, ["count"]
    shares = [f"shares:{own.name}" for own in features if own.kind == "category"]
    return [*(f"days-since:{own.name}" for own in dates[:1]), "count", *shares], []


def _amount(numbers: list[Column]) -> str | None:
    def named(words: set[str]) -> Iterator[str]:
        return (own.name for own in numbers if words.intersection(words_of(own.name)))

    totals = (name for word in AMOUNTS for name in named({word}) if not {"unit", "tax"} & set(words_of(name)))
    products = (f"{count}*{price}" for count in named(QUANTITIES) for price in named(PRICES))
    money = (own.name for own in numbers if pl.Series([own.unit or ""]).str.contains(f"^(?:{CURRENCY})$")[0])
    return next((name for found in (totals, products, named(PRICES), money) for name in found), None)


def _names_orders(table: Table, name: str) -> bool:
    words, hints = words_of(name), hints_of(name)
    is_id = hints.is_id or hints.maybe_id or len(words) == 1
    return is_id and table.columns[name].kind != "date" and words[0].removesuffix("id") in ORDERS
