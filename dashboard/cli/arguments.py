"""The arguments and options that several commands have."""

import functools
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from clusterlab.dashboard.reading.table import ReadOptions

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that override the reader, gathered in its argument `reading`."""

    @click.option("--encoding", help="The text's encoding, such as utf-8 or cp1252.")
    @click.option("--separator", help="One character, or 'tab' or 'space'.")
    @click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark.")
    @click.option("--header-row", type=click.IntRange(0), help="The header's line, from 1; 0 for none.")
    @click.option("--sheet", help="The workbook's sheet.")
    @click.option("--day-first/--month-first", default=None, help="How to read a date like 01/02/2024.")
    @functools.wraps(command)
    def with_reading(**arguments: Any) -> None:
        arguments["separator"] = SEPARATOR_NAMES.get(arguments["separator"], arguments["separator"])
        reading = ReadOptions(**{item.name: arguments.pop(item.name) for item in fields(ReadOptions)})
        command(reading=reading, **arguments)

    return with_reading
