"""Reading a file of new rows: as the first file was read where that fits, and otherwise afresh."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.encoders import NumberEncoder
from clusterlab.dashboard.preprocessing.pipeline import in_terms_of
from clusterlab.dashboard.reading.table import NeedsChoice, ReadOptions, Table
from clusterlab.dashboard.sharing.model import Model

Reader = Callable[[ReadOptions], Iterable[Table]]


def read_new_rows(model: Model, read: Reader, asked: ReadOptions) -> Iterator[Table]:
    """The file's parts. What the user has `asked` for this file outweighs all else."""
    as_before = model.overrides
    if any(isinstance(encoder, NumberEncoder) and encoder.is_date for encoder in model.fitted.encoders):
        as_before = replace(as_before, day_first=model.decided.day_first)
    as_before = replace(
        as_before, **{name: value for name, value in vars(asked).items() if value is not None}
    )
    if as_before != asked:
        with suppress(UserError):
            first, parts = _start(model, read, as_before)
            is_alike = first.options.separator == model.decided.separator or model.overrides == ReadOptions()
            if is_alike and _is_understood(model, first):
                return parts
    return _start(model, read, asked)[1]


def _start(model: Model, read: Reader, options: ReadOptions) -> tuple[Table, Iterator[Table]]:
    try:
        parts = iter(read(options))
        first = next(parts)
    except NeedsChoice as doubt:
        answer = getattr(model.decided, doubt.option)
        if answer not in doubt.choices or answer == getattr(options, doubt.option):
            raise
        return _start(model, read, replace(options, **{doubt.option: answer}))
    return first, chain([first], parts)


def _is_understood(model: Model, table: Table) -> bool:
    """Whether the features that were numbers or dates still are, but for a stray cell."""
    encoders = in_terms_of(model.fitted, table).encoders
    columns = [table.columns[encoder.column] for encoder in encoders if isinstance(encoder, NumberEncoder)]
    return all(
        column.kind in ("number", "date", "empty") and column.n_not_understood <= 0.2 * table.n_rows
        for column in columns
    )
