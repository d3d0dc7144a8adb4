"""`clusterlab apply`: give new rows the clusters of a saved analysis."""

import json
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import click
import polars as pl

from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.api import workspace_of
from clusterlab.dashboard.cli.arguments import INPUT, OUTPUT, json_option, reading_options
from clusterlab.dashboard.columns.interpret import read_in_parts
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.export import append_csv, cluster_numbers, with_results
from clusterlab.dashboard.files import read_bytes, refuse_overwriting, refuse_replacing_analysis, writing
from clusterlab.dashboard.reading.table import ReadOptions, Table
from clusterlab.dashboard.saved.archive import from_bytes
from clusterlab.dashboard.scoring.batches import read_new_rows, score_all, whole_objects
from clusterlab.dashboard.scoring.drift import Drift, Earlier
from clusterlab.dashboard.scoring.model import Model, Scored, accuracy_note
from clusterlab.dashboard.wording import counted, percent
from clusterlab.dashboard.xlsx import SHEET_ROWS, to_xlsx


@click.command()
@click.argument("analysis", type=INPUT)
@click.argument("file", type=INPUT)
@click.option("--out", type=OUTPUT, help="Write every row with its cluster, as CSV or .xlsx.")
@click.option("--id", "id_column", metavar="COLUMN", help="Show who moved: adds the column cluster_before.")
@click.option(
    "--before", type=INPUT, help="The earlier table for --id, if ANALYSIS was saved without its data."
)
@click.option("--as-of", metavar="DATE", help="Recency counts from it.  [default: the last date in FILE]")
@reading_options
@json_option
def apply(
    analysis: Path,
    file: Path,
    out: Path | None,
    id_column: str | None,
    before: Path | None,
    as_of: str | None,
    reading: ReadOptions,
    as_json: bool,
) -> None:
    """Give the rows of FILE the clusters of a saved ANALYSIS. Unless reshaped, FILE has no limit."""
    refuse_overwriting([path for path in (analysis, file, before) if path], [out])
    refuse_replacing_analysis(out)
    summary = from_bytes(read_bytes(analysis), with_data=bool(id_column and not before))
    model = summary.scoring_model()
    if before and model.reshaped:
        id_column = id_column or model.reshaped.key
    if before and not id_column:
        raise UserError("--before needs --id, the column that says which rows are the same.")
    drift = Drift(
        summary.names,
        (summary.n_noise, *summary.sizes),
        _earlier(summary, model, id_column, before) if id_column else None,
    )
    sheet: list[tuple[Table, pl.DataFrame]] = []
    with writing(out) if out else nullcontext() as stream:
        for scored in _scored(model, summary.names, file, reading, as_of):
            is_first, options = drift.n_rows == 0, scored.table.options
            added = drift.add(scored)
            if out and out.suffix.lower() == ".xlsx":
                if drift.n_rows > SHEET_ROWS:
                    raise UserError(f"A sheet holds at most {SHEET_ROWS:,} rows. Write a CSV file instead.")
                sheet.append((scored.table, with_results(scored.table, added)))
            elif stream:
                append_csv(with_results(scored.table, added), stream, options, first=is_first)
        if stream and sheet:
            stream.write(to_xlsx(sheet))
    notes = drift.notes() + [accuracy_note(model)] * (model.agreement is not None)
    click.echo(_as_json(drift, notes) if as_json else _in_words(drift, notes))


def _scored(
    model: Model, names: tuple[str, ...], file: Path, reading: ReadOptions, as_of: str | None = None
) -> Iterator[Scored]:
    if model.reshaped or as_of:
        return iter([score_all(model, workspace_of(file).read, reading, names, as_of=as_of)])
    read = partial(read_new_rows, model, partial(read_in_parts, file), reading)
    return (model.score(part, names) for part in whole_objects(read, model.fitted))


def _earlier(summary: Summary, model: Model, column: str, before: Path | None) -> Earlier:
    if before:
        parts = _scored(model, summary.names, before, ReadOptions())
        return Earlier(column, ((part.table, part.results["cluster"]) for part in parts))
    if isinstance(summary, Analysis):
        return Earlier(column, [(summary.table, cluster_numbers(summary.row_labels))])
    raise UserError(
        "This analysis was saved without its data, so it knows no IDs. Name the earlier table with --before."
    )


def _as_json(drift: Drift, notes: list[str]) -> str:
    moves = [{"before": then, "now": now, "rows": rows} for (then, now), rows in sorted(drift.moves.items())]
    report = {
        "rows": drift.n_rows,
        "k": len(drift.names),
        "sizes": [drift.sizes[cluster + 1] for cluster in range(len(drift.names))],
        "noise": drift.sizes[0],
        "clusters": drift.shares().to_dicts(),
        **drift.flagged,
        **({"moved": drift.n_moved, "moves": moves} if drift.earlier else {}),
        "notes": notes,
    }
    return json.dumps(report, indent=2)


def _in_words(drift: Drift, notes: list[str]) -> str:
    lines = [f"Scored {counted(drift.n_rows, 'row')}.", "", f"{'':4}{'before':>9}{'now':>9}{'rows':>12}"]
    lines += [
        f"{cluster:<4}{percent(before):>9}{percent(now):>9}{rows:>12,}  {name}"
        for cluster, name, rows, before, now in drift.shares().rows()
    ]
    return "\n".join([*lines, "", *(f"- {note}" for note in notes)]).rstrip()
