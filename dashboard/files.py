"""Reading and writing the files that a program or the command names."""

import os
import shutil
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import MEGABYTE, current_limits

DOCUMENT = "clusterlab.json"  # the entry that every saved analysis has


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
        _refuse_protected(path)
        if not path.parent.is_dir():
            raise UserError(f"There is no folder {path.parent}. Make it, or give another path.")


def _refuse_protected(path: Path) -> None:
    """Renaming a draft over a file asks nothing of that file's own permissions."""
    if path.is_file() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise UserError(f"{path.name} is read-only. Give the output another name, or make it writable.")


def refuse_replacing_analysis(*outputs: Path | None) -> None:
    for path in outputs:
        if path is not None and path.is_file() and zipfile.is_zipfile(path):
            with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
                if DOCUMENT in archive.namelist():
                    raise UserError(f"{path.name} is a saved analysis. Give the output another name.")


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    _refuse_protected(path)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            if path.exists():  # before anything is in it
                shutil.copymode(path, draft)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
