"""Reading and writing the files that a program or the command names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import MEGABYTE, current_limits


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
