"""`clusterlab apply`: give new rows the clusters of a saved analysis."""

import json
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import click
import polars as pl

from clusterlab.dashboard.cli.files import (
    INPUT,
    OUTPUT,
    json_option,
    read_bytes,
    reading_options,
    refuse_overwriting,
    writing,
)
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.export import SHEET_ROWS, append_csv, to_xlsx, with_results
from clusterlab.dashboard.reading.read import read_in_parts
from clusterlab.dashboard.reading.table import ReadOptions
from clusterlab.dashboard.sharing.archive import from_bytes
from clusterlab.dashboard.sharing.batches import whole_objects
from clusterlab.dashboard.sharing.model import Model, Scored
from clusterlab.dashboard.sharing.moves import Earlier, earlier_in
from clusterlab.dashboard.sharing.reading import read_new_rows
from clusterlab.dashboard.sharing.saved import Saved, thaw
from clusterlab.dashboard.sharing.shift import Shift
from clusterlab.dashboard.wording import counted, percent


@click.command()
@click.argument("analysis", type=INPUT)
@click.argument("file", type=INPUT)
@click.option("--out", type=OUTPUT, help="Write every row with its cluster, as CSV or .xlsx.")
@click.option("--id", "id_column", metavar="COLUMN", help="Show who moved: adds the column cluster_before.")
@click.option(
    "--before", type=INPUT, help="The earlier table for --id, if ANALYSIS was saved without its data."
)
@reading_options
@json_option
def apply(
    analysis: Path,
    file: Path,
    out: Path | None,
    id_column: str | None,
    before: Path | None,
    reading: ReadOptions,
    as_json: bool,
) -> None:
    """Give the rows of FILE the clusters of a saved ANALYSIS. FILE may be of any length."""
    refuse_overwriting([path for path in (analysis, file, before) if path], [out])
    saved = from_bytes(read_bytes(analysis), with_rows=bool(id_column and not before))
    model, summary = saved.model, saved.account.summary
    if model is None:
        raise UserError("This file holds a summary and no model. Save the analysis again from its table.")
    if before and not id_column:
        raise UserError("--before needs --id, the column that says which rows are the same.")
    shift = Shift(summary, _earlier(saved, model, id_column, before) if id_column else None)
    sheet: list[pl.DataFrame] = []
    with writing(out) if out else nullcontext() as stream:
        for scored in _scored(model, summary.names, file, reading):
            is_first, options = shift.n_rows == 0, scored.table.options
            added = shift.add(scored)
            if out and out.suffix.lower() == ".xlsx":
                if shift.n_rows > SHEET_ROWS:
                    raise UserError(f"A sheet holds at most {SHEET_ROWS:,} rows. Write a CSV file instead.")
                sheet.append(with_results(scored.table, added))
            elif stream:
                append_csv(with_results(scored.table, added), stream, options, first=is_first)
        if stream and sheet:
            stream.write(to_xlsx(pl.concat(sheet), options))
    click.echo(_as_json(shift) if as_json else _in_words(shift))


def _scored(model: Model, names: tuple[str, ...], file: Path, reading: ReadOptions) -> Iterator[Scored]:
    read = partial(read_new_rows, model, partial(read_in_parts, file), reading)
    return (model.score(part, names) for part in whole_objects(read, model.fitted))


def _earlier(saved: Saved, model: Model, column: str, before: Path | None) -> Earlier:
    if before:
        parts = _scored(model, saved.account.summary.names, before, ReadOptions())
        return Earlier(column, ((part.table, part.results["cluster"]) for part in parts))
    if thawed := thaw(saved):
        return earlier_in(thawed[1], column)
    raise UserError(
        "This analysis was saved without its data, so it knows no IDs. Name the earlier table with --before."
    )


def _as_json(shift: Shift) -> str:
    moves = [{"before": then, "now": now, "rows": rows} for (then, now), rows in sorted(shift.moves.items())]
    report = {
        "rows": shift.n_rows,
        "k": len(shift.before.names),
        "sizes": [shift.sizes[cluster + 1] for cluster in range(len(shift.before.names))],
        "noise": shift.sizes[0],
        "clusters": shift.shares().to_dicts(),
        **shift.flagged,
        **({"moved": shift.n_moved, "moves": moves} if shift.earlier else {}),
        "notes": shift.notes(),
    }
    return json.dumps(report, indent=2)


def _in_words(shift: Shift) -> str:
    lines = [f"Scored {counted(shift.n_rows, 'row')}.", "", f"{'':4}{'before':>9}{'now':>9}{'rows':>12}"]
    lines += [
        f"{cluster:<4}{percent(before):>9}{percent(now):>9}{rows:>12,}  {name}"
        for cluster, name, rows, before, now in shift.shares().rows()
    ]
    return "\n".join([*lines, "", *(f"- {note}" for note in shift.notes())]).rstrip()
