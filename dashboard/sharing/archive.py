"""The `.clusterlab` file: a ZIP of one JSON document, arrays as Parquet, and perhaps the data.

A file is untrusted. It is read in memory, within the size limits, and nothing in it is run or fetched.
"""

import io
import json
import math
import zipfile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import check_bytes, check_unpacked
from clusterlab.dashboard.sharing.consistency import check_consistent
from clusterlab.dashboard.sharing.packing import Part, pack, unpack
from clusterlab.dashboard.sharing.saved import Saved

VERSION = 1
SUFFIX = ".clusterlab"
DOCUMENT = "clusterlab.json"
DATA = "data"
JSON_SWELLS = 10  # times, once it is Python objects
NAME_OFFSET = 30  # of a ZIP's first entry
DAMAGED = "This saved analysis is damaged, or is not a Clusterlab file. Download or save it again."


def is_saved(data: bytes, name: str) -> bool:
    return name.lower().endswith(SUFFIX) or (
        data[:2] == b"PK" and data.startswith(DOCUMENT.encode(), NAME_OFFSET)
    )


def to_bytes(saved: Saved) -> bytes:
    parts: dict[str, bytes] = {}
    references: dict[int, dict[str, Any]] = {}  # an array that two fields share is stored once

    def set_apart(part: Part) -> dict[str, Any]:
        if isinstance(part, bytes):
            parts[DATA] = part
            return {"part": DATA}
        if id(part) not in references:
            name = f"arrays/{len(references)}.parquet"
            parts[name] = _as_parquet(part)
            references[id(part)] = {"part": name, "shape": part.shape}
        return references[id(part)]

    document = {"format": "clusterlab", "version": VERSION, **pack(saved, Saved, set_apart)}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(DOCUMENT, json.dumps(document, indent=1, allow_nan=False))
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def from_bytes(data: bytes, *, with_rows: bool = True) -> Saved:
    """Without `with_rows`, any data in the file is left packed."""
    check_bytes(len(data))
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = _Parts(archive)
            document = json.loads(parts.read(DOCUMENT, swells=JSON_SWELLS))
            _check_version(document.pop("format"), document.pop("version"))
            saved: Saved = unpack(document if with_rows else document | {"rows": None}, Saved, parts.fetch)
        check_consistent(saved)
    except (UserError, MemoryError):
        raise
    except Exception as error:  # the ZIP, JSON and Parquet readers and each rule all fail in their own ways
        raise UserError(DAMAGED) from error
    return saved


def _check_version(form: str, version: int) -> None:
    if form != "clusterlab" or not isinstance(version, int) or version < 1:
        raise UserError(DAMAGED)
    if version > VERSION:
        raise UserError(
            f"This analysis was saved by a newer Clusterlab, in format version {version}; this one reads up "
            f"to version {VERSION}. Update Clusterlab to open it."
        )


def _as_parquet(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    pq.write_table(pa.table({"values": array.ravel()}), file, compression="none", use_dictionary=False)
    return file.getvalue()


class _Parts:
    """Reads an archive's entries. Each is counted against the limit before it is unpacked."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._n_bytes = archive, 0

    def read(self, name: str, *, swells: int = 1) -> bytes:
        entry = self._archive.getinfo(name)
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("only deflate can be unpacked up to a given size")
        self._count(swells * entry.file_size)
        with self._archive.open(entry) as file:
            return file.read(entry.file_size)

    def fetch(self, reference: dict[str, Any]) -> Part:
        content = self.read(reference["part"])
        if "shape" not in reference:
            return content
        file, size = pq.ParquetFile(pa.BufferReader(content)), math.prod(reference["shape"])
        chunks = [file.metadata.row_group(group).column(0) for group in range(file.num_row_groups)]
        (field,) = file.schema_arrow
        is_plain = pa.types.is_primitive(field.type) and all(c.compression == "UNCOMPRESSED" for c in chunks)
        if not is_plain or sum(chunk.num_values for chunk in chunks) != size:
            raise ValueError("an array is not what the document says")
        self._count(max(0, size * field.type.bit_width // 8 - len(content)))
        array: np.ndarray = np.array(file.read().column(0).to_numpy()).reshape(reference["shape"])
        return array

    def _count(self, n_bytes: int) -> None:
        self._n_bytes += n_bytes
        check_unpacked(self._n_bytes)
