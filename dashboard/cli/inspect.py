"""`clusterlab inspect`: how a file is read, and which columns count."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from clusterlab.dashboard.cli.files import INPUT, json_option, read_bytes, reading_options
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.preprocessing.roles import study_columns
from clusterlab.dashboard.reading.read import read_table
from clusterlab.dashboard.reading.receipt import receipt
from clusterlab.dashboard.reading.table import ReadOptions


@click.command()
@click.argument("file", type=INPUT)
@reading_options
@json_option
def inspect(file: Path, reading: ReadOptions, as_json: bool) -> None:
    """Show how FILE is read, and the role of each column."""
    table = read_table(read_bytes(file), file.name, reading)
    roles, profiles = study_columns(table, Preparation())
    notes = receipt(table)
    notes += [
        f"{name}: {', '.join(f'{code:g}' for code in profile.codes)} stands for a gap."
        for name, profile in profiles.items()
        if profile.codes
    ]
    columns: list[dict[str, Any]] = [
        {
            "name": name,
            "kind": column.kind,
            "role": roles[name].role,
            "reason": roles[name].reason,
            "reading": column.reading,
            "missing": profiles[name].values.null_count(),
            "mean": profiles[name].values.mean() if column.kind == "number" else None,
        }
        for name, column in table.columns.items()
    ]
    if as_json:
        report = {"rows": table.n_rows, "columns": columns, "notes": notes, "reading": asdict(table.options)}
        click.echo(json.dumps(report, indent=2))
        return
    click.echo("\n".join(notes) + "\n")
    width = min(40, max(map(len, table.columns)))
    for row in columns:
        click.echo(f"{row['name']:{width}}  {row['kind']:8}  {row['role']:10}  {row['reason']}")
