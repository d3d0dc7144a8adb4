"""The arguments and options that several commands have."""

import csv
import functools
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click

from clusterlab.dashboard.columns.types import TYPES
from clusterlab.dashboard.reading.table import Form, ReadOptions

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}

# The field of Form that each option sets. A category with a comma in it is quoted, as in a CSV file.
FORM_OPTIONS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "type": ("type", str),
    "order": ("order", lambda text: tuple(next(csv.reader([text], skipinitialspace=True)))),
    "cycle": ("period", click.FloatRange(0)),
    "decimal_of": ("decimal", click.Choice([".", ","])),
}

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that override the reader, gathered in its argument `reading`."""

    @click.option("--encoding", help="The text's encoding, such as utf-8 or cp1252.")
    @click.option("--separator", help="One character, or 'tab' or 'space'.")
    @click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark.")
    @click.option("--header-row", type=click.IntRange(0), help="The header's line, from 1; 0 for none.")
    @click.option("--sheet", help="The workbook's sheet.")
    @click.option("--day-first/--month-first", default=None, help="How to read a date like 01/02/2024.")
    @_of_a_column("--type", "TYPE", f"How to read a column: {', '.join(TYPES)}.")
    @_of_a_column("--order", "A,B,C", "A column's categories from the lowest, which makes it a scale.")
    @_of_a_column("--cycle", "PERIOD", "After how much a column starts again, such as 360; 0 for never.")
    @_of_a_column("--decimal-of", "MARK", "One column's decimal mark.")
    @functools.wraps(command)
    def with_reading(**arguments: Any) -> None:
        arguments["separator"] = SEPARATOR_NAMES.get(arguments["separator"], arguments["separator"])
        forms: dict[str, Form] = {}
        for option, (field, convert) in FORM_OPTIONS.items():
            for text in arguments.pop(option):
                name, _, value = text.rpartition("=")
                if not name:
                    raise click.BadParameter(
                        "Write it as COLUMN=VALUE.", param_hint=f"--{option.replace('_', '-')}"
                    )
                forms[name] = replace(forms.get(name, Form()), **{field: convert(value)})
        given = {own.name: arguments.pop(own.name) for own in fields(ReadOptions) if own.name in arguments}
        command(reading=ReadOptions(**given, forms=forms), **arguments)

    return with_reading


def _of_a_column(option: str, value: str, help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(option, multiple=True, metavar=f"COLUMN={value}", help=help)
