"""From a table as the reader has it to one whose columns each have their type."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import polars as pl

from clusterlab.dashboard.columns import answers
from clusterlab.dashboard.columns.hints import hints_of, loose_name
from clusterlab.dashboard.columns.quantities import CURRENCY, MAGNITUDES
from clusterlab.dashboard.columns.types import TYPES, Clues
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.reading import read
from clusterlab.dashboard.reading.columns import CELLS_LISTED
from clusterlab.dashboard.reading.table import Column, Form, ReadOptions, Table
from clusterlab.dashboard.reading.values import FULL_WIDTH, MISSING
from clusterlab.dashboard.wording import listed, quoted

SAMPLE_CELLS = 500
LEAST_UNDERSTOOD = 0.8
NO_CELLS = pl.Series([], dtype=pl.String)
NO_ANSWER = f"{MISSING}|(?i)^(?:{answers.DONT_KNOW})$".replace("'", "['’]")
_NO_ANSWER = re.compile(f"(?i){NO_ANSWER.replace('(?i)', '')}")
_NARROW = str.maketrans(FULL_WIDTH)
# A number with a little text round it, as in 5'11", 3 of 5 or approx. 12 kg; but not an ID such as C0012.
LIKE_A_QUANTITY = r"^(?:[^\d\s]{1,8}\s|[^\w\s]{1,2})?[-+]?\d[\d.,]*(?:\D{1,12}\d[\d.,]*){0,2}\D{0,12}$"


def read_table(data: bytes, name: str, options: ReadOptions = ReadOptions()) -> Table:  # noqa: B008
    """Read delimited text, a workbook or Parquet, and work out what each column means.

    Parameters
    ----------
    data : the file's bytes, from which its format is known.
    name : only a label.
    options : overrides of what would otherwise be worked out from the file.

    Returns
    -------
    The columns' values, every cell as typed, and the receipt of how they were read.

    Raises
    ------
    UserError : if the file is no table, is past a limit, or can be read in two ways.
    """
    return interpret(read.read_file(data, name, options))


def read_in_parts(path: Path, options: ReadOptions = ReadOptions()) -> Iterator[Table]:  # noqa: B008
    """Every part's columns have the types of the first's."""
    forms = options.forms
    for part in read.read_in_parts(path, options):
        yield (part := interpret(replace(part, options=replace(part.options, forms=forms))))
        forms = {**options.forms, **part.options.forms}


def interpret(table: Table) -> Table:
    """`table.options.forms` has what the user, or a saved model, says of some columns."""
    if table.options.edition < 2:
        return table
    said = {loose_name(name): form for name, form in table.options.forms.items()}
    typed, columns, notes = cache(table.cells), {}, list(table.notes)
    for name, column in table.columns.items():
        cells = cache(lambda column=column: _cells(column, typed))
        form = table.options.forms.get(name) or said.get(loose_name(name)) or Form()
        columns[name] = _as_said(column, cells, form) if form != Form() else _recognised(table, column, cells)
        if columns[name].values is not column.values:
            notes = [note for note in notes if not note.startswith(f"In {name}, ")]
    columns |= _on_shared_scales(table, columns, said)
    notes += [*_unread_quantities(columns, said), *_decoded_sample(table)]
    forms = {
        name: replace(own.form, type=own.form.type or own.kind)
        for name, own in columns.items()
        if own.form != Form() or own.kind in ("category", "text")
    }
    return replace(table, columns=columns, notes=tuple(notes), options=replace(table.options, forms=forms))


def check_forms(table: Table, asked: ReadOptions) -> None:
    """Not a part of reading, since new rows need not have every column of the first ones."""
    names = set(map(loose_name, table.columns))
    if unknown := [name for name in asked.forms if loose_name(name) not in names]:
        raise UserError(
            f"The table has no column named {listed(unknown)}. Choose among "
            f"{listed(list(table.columns), 12)}."
        )


def _cells(column: Column, typed: Callable[[], pl.DataFrame]) -> pl.Series:
    if column.kind in ("category", "text"):
        return column.values.alias("cell")
    cells = typed().get_column(column.name).alias("cell").str.strip_chars()
    return cells.set(cells.str.contains(MISSING), None)


def _may_be_more(column: Column, options: ReadOptions) -> bool:
    """Whether a column's cells are worth a second look, which most numbers are not."""
    if column.kind != "number":
        return column.kind in ("category", "text")
    unit = column.unit or ""
    if (
        column.n_not_understood
        or unit in ("%", *"NSEW")
        or unit.lower() in MAGNITUDES
        or "flags" in column.reading
    ):
        return True
    # Three decimals may be thousands where money is written, or where commas are no separators.
    if not (re.fullmatch(CURRENCY, unit) or options.separator in (";", "\t")):
        return False
    some = column.values.head(SAMPLE_CELLS).drop_nulls().abs()
    return some.is_between(1, 1000).all() and (some.round(3) == some).all() and (some.round(2) != some).any()


def _has_percent_cells(table: Table, column: Column, cells: Callable[[], pl.Series]) -> bool:
    """A workbook stores them as numbers, and may have formatted only some."""
    return bool(table.options.sheet and column.kind == "number" and cells().str.ends_with("%").any())


def _recognised(table: Table, column: Column, cells: Callable[[], pl.Series]) -> Column:
    sample = NO_CELLS
    if _may_be_more(column, table.options) or _has_percent_cells(table, column, cells):
        filled = cells().drop_nulls()
        sample = filled.gather_every(len(filled) // SAMPLE_CELLS + 1)
        if column.not_understood and len(filled) > SAMPLE_CELLS:
            sample = pl.concat([sample, pl.Series([text for _, text in column.not_understood])])
        sample = _answers_among(sample)
    clues = Clues(table, column, sample)
    for key, kind in TYPES.items():
        if sample.is_empty() and key not in ("box", "latitude", "longitude", "compass"):
            continue
        if (form := kind.recognise(clues)) is None:
            continue
        form = replace(form, type=form.type or key)
        if sample.is_empty() and key != "box":
            return _with_form(column, form)
        if TYPES[form.type or key].parse(sample, form).values.count() < LEAST_UNDERSTOOD * len(sample):
            continue
        parsed = _parsed(column, cells(), form)
        if column.kind != "number" or key == "box":
            return parsed
        # The reader's own numbers stay unless these are more, or the same cells read otherwise.
        gain = parsed.values.count() - column.values.count()
        if gain > 0 or (
            gain == 0
            and key in ("number", "latitude", "longitude")
            and (not parsed.values.equals(column.values) or (parsed.unit == "%" and not column.unit))
        ):
            return parsed
        if key in ("latitude", "longitude"):
            return _with_form(column, form)
    return column


def _answers_among(cells: pl.Series) -> pl.Series:
    """In Python, since on the few different cells of each of many columns polars is mostly overhead."""
    answers = {cell: cell.translate(_NARROW) for cell in set(cells.to_list()) if not _NO_ANSWER.search(cell)}
    return pl.Series("cell", [answers[cell] for cell in cells.to_list() if cell in answers], pl.String)


def _as_said(column: Column, cells: Callable[[], pl.Series], form: Form) -> Column:
    key = form.type or ("ordered" if form.order else "number")
    if key not in TYPES:
        raise UserError(f"{quoted(column.name)} cannot be read as {key!r}. Choose one of {', '.join(TYPES)}.")
    if form.period is not None and not (math.isfinite(form.period) and form.period >= 0):
        raise UserError(f"The period of {quoted(column.name)} is {form.period}. Give a number above 0.")
    form, kind = replace(form, type=key, order=tuple(form.order)), TYPES[key].kind
    if key == "ticks" and not form.separator:
        form = replace(
            form, separator=max(";,|", key=lambda mark: cells().str.contains(mark, literal=True).sum())
        )
    is_as_read = key in ("number", "date", "latitude", "longitude") and not (
        form.decimal or column.n_not_understood or column.unit
    )
    if (is_as_read and column.kind == kind) or (
        key in ("category", "text") and column.kind in ("category", "text")
    ):
        return replace(_with_form(column, form), kind=kind)
    parsed = _parsed(column, cells(), form)
    is_worse = column.kind == kind and not form.decimal and parsed.values.count() < column.values.count()
    return _with_form(column, form) if is_worse and kind != "category" else parsed


def _with_form(column: Column, form: Form) -> Column:
    title = column.reading if form.type == "number" else TYPES[form.type or ""].title
    cycle = f", in a cycle of {form.period:g}" if form.period and form.type == "number" else ""
    return replace(column, form=form, reading=title + cycle)


def _parsed(column: Column, cells: pl.Series, form: Form) -> Column:
    kind = TYPES[form.type or ""]
    if form.type not in ("category", "text", "box"):
        kept = cells.is_in(form.order) | ~cells.str.contains(
            NO_ANSWER if kind.kind != "category" else f"(?i)^(?:{answers.DONT_KNOW})$"
        )
        cells = cells.set(~kept.fill_null(True), None)
    values, unit, levels = kind.parse(cells.str.replace_many(FULL_WIDTH) if kind.in_sheet else cells, form)
    unread = (cells.is_not_null() & values.is_null()).arg_true()
    reading = "numbers" + " with decimal commas" * (form.decimal == ",") + f" in {unit}" * bool(unit)
    column = replace(
        column,
        kind=kind.kind,
        values=values.alias(column.values.name),
        reading=reading,
        unit=unit or (column.unit if column.kind != "number" else None),
        errors=None,
        code_like=False,
        n_not_understood=len(unread),
        not_understood=tuple((row, cells[row]) for row in unread.head(CELLS_LISTED)),
        levels=tuple(levels),
    )
    return _with_form(column, form)


def _on_shared_scales(table: Table, columns: dict[str, Column], said: dict[str, Form]) -> dict[str, Column]:
    """Questions with the same answers get the same numbers, also where nobody chose one of them."""
    worded = {
        name: {answers.plain(word) for _, word in own.levels}
        for name, own in columns.items()
        if own.form.scale and loose_name(name) not in said and table.columns[name].kind != "number"
    }
    scales = {(frozenset(words), columns[name].form.scale) for name, words in worded.items()}
    widened = {}
    for name, words in worded.items():
        scale = tuple(sorted({level for others, own in scales if len(words & others) >= 2 for level in own}))
        if scale != columns[name].form.scale and scale:
            widened[name] = _parsed(
                table.columns[name], table.columns[name].values, replace(columns[name].form, scale=scale)
            )
    return widened


def _unread_quantities(columns: dict[str, Column], said: dict[str, Form]) -> Iterator[str]:
    for name, column in columns.items():
        if column.kind not in ("category", "text") or column.form.type or loose_name(name) in said:
            continue
        cells, hints = column.values.drop_nulls().head(SAMPLE_CELLS), hints_of(name)
        if not re.search(r"\d", "".join(cells.to_list())):
            continue
        like = cells.filter(cells.str.contains(LIKE_A_QUANTITY))
        is_code = like.str.len_chars().n_unique() == 1 and like.str.contains(r"^\d+[-_/][-_/\d]+$").all()
        if (
            2 * len(like) > len(cells)
            and like.n_unique() > 3
            and not (is_code or hints.is_id or hints.is_code or hints.maybe_id)
        ):
            odd = like.filter(like.cast(pl.Float64, strict=False).is_null()).unique(maintain_order=True)
            yield (
                f"{quoted(name)} looks like quantities, but cells such as "
                f"{listed(odd.head(2).to_list() or ['those in words'])} "
                "were not understood, so it was read as text. Give them one style and unit, or set the "
                "column's type."
            )


def _decoded_sample(table: Table) -> Iterator[str]:
    """The encoding was guessed, and only someone who reads the language can tell whether rightly."""
    encoding = table.options.encoding
    if encoding and not encoding.lower().replace("_", "-").startswith(("utf", "ascii")):
        texts = [own.values.drop_nulls() for own in table.columns.values() if own.values.dtype == pl.String]
        cells = [
            cell
            for own in texts[:20]
            for cell in own.filter(own.str.contains(r"[^\x00-\x7f]")).unique(maintain_order=True).head(2)
        ]
        if sample := [text[:40] for text in (*table.columns, *cells) if not text.isascii()][:4]:
            yield (
                f"Read as {encoding} text, which gives {listed(sample)}. If that is garbled, choose another "
                "encoding on the Prepare page, or with --encoding."
            )
