"""The `.clusterlab` file: a ZIP of one JSON document, arrays as Parquet, and perhaps the data.

A file is untrusted. It is read in memory, within the size limits, and nothing in it is run or fetched.
"""

import io
import json
import math
import zipfile
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.files import DOCUMENT
from clusterlab.dashboard.limits import check_bytes, check_unpacked
from clusterlab.dashboard.reading.parquet import check_parquet_size
from clusterlab.dashboard.saved.conversion import from_document, to_document
from clusterlab.dashboard.saved.migrations import MIGRATIONS
from clusterlab.dashboard.saved.schema import VERSION, Document

SUFFIX = ".clusterlab"
DATA = "data"
JSON_SWELLS = 10  # times, once it is Python objects
NAME_OFFSET = 30  # of a ZIP's first entry
DAMAGED = "This saved analysis is damaged, or is not a Clusterlab file. Download or save it again."


def is_saved(data: bytes, name: str) -> bool:
    return name.lower().endswith(SUFFIX) or (
        data[:2] == b"PK" and data.startswith(DOCUMENT.encode(), NAME_OFFSET)
    )


def to_bytes(summary: Summary, *, with_data: bool = False, with_model: bool = True) -> bytes:
    entries = _Writing()
    document = to_document(summary if with_data else summary.without_rows(with_model=with_model))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(DOCUMENT, document.model_dump_json(indent=1, context=entries))
        for name, content in entries.contents.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name.startswith("table/") else None)
    return file.getvalue()


def from_bytes(data: bytes, *, with_data: bool = True) -> Summary:
    """An Analysis if the file has its data. Without `with_data`, those are left packed."""
    check_bytes(len(data))
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = _Reading(archive)
            document = json.loads(entries.read(DOCUMENT, swells=JSON_SWELLS))
            _check_version(document["format"], version := document["version"])
            for older in range(version, VERSION):
                document = MIGRATIONS[older](document)
            document |= {} if with_data else {"data": None}
            return from_document(Document.model_validate(document, context=entries))
    except UserError, MemoryError:
        raise
    except Exception as error:  # the ZIP, JSON and Parquet readers and each rule all fail in their own ways
        raise UserError(DAMAGED) from error


def _check_version(form: str, version: int) -> None:
    if form != "clusterlab" or not isinstance(version, int) or version < 1:
        raise UserError(DAMAGED)
    if version > VERSION:
        raise UserError(
            f"This analysis was saved by a newer Clusterlab, in format version {version}; this one reads up "
            f"to version {VERSION}. Update Clusterlab to open it."
        )


class _Writing:
    """Gathers the entries that a document refers to."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}

    def store(self, content: bytes | np.ndarray | pl.DataFrame) -> dict[str, Any]:
        file, reference = io.BytesIO(), dict[str, Any]()
        if isinstance(content, np.ndarray):
            pq.write_table(
                pa.table({"values": content.ravel()}), file, compression="none", use_dictionary=False
            )
            reference = {"part": f"arrays/{len(self.contents)}.parquet", "shape": content.shape}
        elif isinstance(content, pl.DataFrame):
            content.write_parquet(file, compression_level=1, statistics=False)
            reference = {"part": f"table/{len(self.contents)}.parquet"}
        self.contents[reference.setdefault("part", DATA)] = (
            content if isinstance(content, bytes) else file.getvalue()
        )
        return reference


class _Reading:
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

    def fetch(self, reference: dict[str, Any], kind: type) -> bytes | np.ndarray | pl.DataFrame:
        content = self.read(reference["part"])
        if kind is bytes:
            return content
        if kind is pl.DataFrame:
            self._count(max(0, check_parquet_size(content) - len(content)))
            return pl.read_parquet(content)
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
