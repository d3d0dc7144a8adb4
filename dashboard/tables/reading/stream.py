"""Reading a file of any length in parts of bounded size."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.reading.body import BLOCK_BYTES
from clusterlab.dashboard.tables.reading.delimited import open_text
from clusterlab.dashboard.tables.reading.forms import START_BYTES, find_form
from clusterlab.dashboard.tables.reading.parquet import open_parquet
from clusterlab.dashboard.tables.reading.read import read_table, survey_source
from clusterlab.dashboard.tables.reading.receipt import Receipt
from clusterlab.dashboard.tables.reading.tidy import tidy_blocks
from clusterlab.dashboard.tables.table import ReadOptions, Table


def read_in_parts(path: Path, options: ReadOptions = ReadOptions()) -> Iterator[Table]:  # noqa: B008
    """Consecutive tables that together equal the file read whole. Each carries the whole file's receipt.

    The file is passed over twice: first to decide its columns, so that any refusal comes before the
    first part, and then to convert them.
    """
    try:
        with path.open("rb") as file:
            start = file.read(START_BYTES)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check its name and permissions.") from None
    form = find_form(start)
    if form in ("xlsx", "xls"):
        yield read_table(path.read_bytes(), path.name, options)
        return
    receipt = Receipt()

    def opener() -> BinaryIO:
        return path.open("rb")

    if form == "parquet":
        source = open_parquet(opener, options)
    else:
        source = open_text(opener, options, receipt, _RecodedCopy)
    reading = survey_source(source, tidy_blocks(source, receipt), receipt)
    blocks = tidy_blocks(source, Receipt())
    if form == "text" and path.stat().st_size <= BLOCK_BYTES:
        yield reading.table(path.name, list(blocks))
    else:
        for block in blocks:
            yield reading.table(path.name, [block])


class _RecodedCopy:
    """Opens a UTF-8 copy of a file. The copy is on disk for as long as a part may still read its cells."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        descriptor, name = tempfile.mkstemp()
        self._path = Path(name)
        weakref.finalize(self, self._path.unlink)
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(pieces)

    def __call__(self) -> BinaryIO:
        return self._path.open("rb")
