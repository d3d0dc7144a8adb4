"""`clusterlab inspect` and `clusterlab methods`: what a run would have to work with."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from clusterlab.dashboard.analysis.methods import METHODS
from clusterlab.dashboard.cli.arguments import INPUT, json_option, reading_options
from clusterlab.dashboard.columns.interpret import check_forms, read_table
from clusterlab.dashboard.files import read_bytes
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.preprocessing.roles import study_columns
from clusterlab.dashboard.reading.receipt import receipt
from clusterlab.dashboard.reading.table import ReadOptions


@click.command()
@click.argument("file", type=INPUT)
@reading_options
@json_option
def inspect(file: Path, reading: ReadOptions, as_json: bool) -> None:
    """Show how FILE is read, and the role of each column."""
    table = read_table(read_bytes(file), file.name, reading)
    check_forms(table, reading)
    roles, profiles = study_columns(table, Preparation())
    notes = receipt(table)
    notes += [
        f"{name}: {', '.join(f'{code:g}' for code in profile.codes)} stands for a missing value."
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


@click.command()
def methods() -> None:
    """List the methods, and the settings that `run --set` takes."""
    for method in METHODS.values():
        click.echo(f"{method.key}: {method.title}. {method.summary}")
        for option in method.options.values():
            span = "true|false" if option.low is None else f"{option.low:g}..{option.high:g}"
            default = "automatic" if option.default is None else str(option.default).lower()
            click.echo(f"    {option.name} = {'|'.join(option.choices) or span} (default: {default})")
