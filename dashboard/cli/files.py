"""The files that commands read and write, and the options for reading them."""

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, BinaryIO

import click

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import MEGABYTE, current_limits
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


def read_bytes(path: Path) -> bytes:
    """The file, or just enough of one that is too large for the reader to refuse it."""
    most = current_limits().max_megabytes * MEGABYTE
    with path.open("rb") as file:
        return file.read() if 0 < path.stat().st_size <= most else file.read(most + 1)


def refuse_overwriting(inputs: list[Path], outputs: list[Path | None]) -> None:
    written = [path.resolve() for path in outputs if path is not None]
    for index, path in enumerate(written):
        if path in written[:index] or any(path.exists() and path.samefile(other) for other in inputs):
            raise UserError(
                f"{path.name} would be overwritten while it is in use. Give the output another name."
            )
        if not path.parent.is_dir():
            raise UserError(f"There is no folder {path.parent}. Make it, or give another path.")


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
