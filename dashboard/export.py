"""The user's table with the results beside it, and as a CSV file that a spreadsheet opens safely."""

import io
from collections.abc import Mapping, Sequence
from itertools import count
from typing import BinaryIO

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats, Ints
from clusterlab.dashboard.preprocessing.features import LEFT_OUT, Features
from clusterlab.dashboard.reading.blocks import by_position
from clusterlab.dashboard.reading.table import ReadOptions, Table
from clusterlab.dashboard.reading.values import NUMBER

NOISE_NAME = "Noise"
# A minus before nothing but digits is passed over at once: half of a table may be such cells.
_STARTS_A_FORMULA = r"^(?:\s*[+=@＝＋－＠]|[\t\r]|\s+-|-[0-9.]*[^0-9.]|-\.+$)"
_ONLY_SIGNS = r"^[-+]+$"


def cluster_numbers(row_labels: Ints) -> pl.Series:
    """Clusters as users see them: from 1, with 0 for noise, and none for a row that was left out."""
    return pl.Series("cluster", row_labels + 1, dtype=pl.Int32).replace(LEFT_OUT + 1, None)


def result_columns(
    features: Features,
    labels: Ints,
    names: Sequence[str],
    memberships: Floats | None,
    flags: Mapping[str, Flags | None],
) -> pl.DataFrame:
    """One row per table row. `labels`, `memberships` and the named `flags` are per matrix row."""
    cluster = cluster_numbers(features.row_labels(labels))
    columns = [cluster, pl.Series("cluster_name", [NOISE_NAME, *names]).gather(cluster)]
    objects = pl.Series(features.object_of_row).replace(-1, None)
    if memberships is not None:
        for number, shares in enumerate(memberships.T, start=1):
            columns.append(
                pl.Series(f"membership_{number}", shares, dtype=pl.Float64).round(4).gather(objects)
            )
    notes = {
        "missing value imputed": features.imputed,
        "unusual value": features.clipped,
        "unseen category": features.unseen,
        **{
            note: np.append(flag, False)[features.object_of_row]
            for note, flag in flags.items()
            if flag is not None
        },
    }
    return pl.DataFrame([*columns, _notes(features.left_out, notes).alias("cluster_note")])


def _notes(left_out: pl.Series, flags: Mapping[str, Flags]) -> pl.Series:
    # Each set of flags is a number, so the sentences are made once and not once per row.
    codes = np.sum([flag.astype(np.uint16) << bit for bit, flag in enumerate(flags.values())], axis=0)
    sentences = [
        "; ".join(note for bit, note in enumerate(flags) if code >> bit & 1) or None
        for code in range(1 << len(flags))
    ]
    reasons = "left out: " + left_out.cast(pl.String)
    return reasons.fill_null(pl.Series(sentences, dtype=pl.String).gather(codes))


def with_results(table: Table, added: pl.DataFrame) -> pl.DataFrame:
    """Every cell as typed, then the added columns. One whose name the table has already gets a suffix."""
    theirs = {name.casefold() for name in table.columns}
    taken = theirs | {name.casefold() for name in added.columns}
    columns = []
    for column in added:
        name = column.name
        if name.casefold() in theirs:
            name = next(new for n in count(2) if (new := f"{column.name}_{n}").casefold() not in taken)
            taken.add(name.casefold())
        columns.append(column.alias(name))
    return pl.DataFrame([*table.cells(), *columns])


def to_csv(frame: pl.DataFrame, options: ReadOptions | None = None) -> bytes:
    """CSV for Excel. Give the table's options, so that decimal commas come with semicolons."""
    file = io.BytesIO()
    append_csv(frame, file, options, first=True)
    return file.getvalue()


def append_csv(
    frame: pl.DataFrame, file: BinaryIO, options: ReadOptions | None = None, *, first: bool
) -> None:
    """Write one part of a CSV file. The first part brings the header."""
    commas = options is not None and options.decimal == ","
    separator = ";" if commas else ","
    if first:
        header = _defused(pl.Series(frame.columns, dtype=pl.String).to_frame()).transpose()
        header.write_csv(
            file, include_bom=True, include_header=False, separator=separator, line_terminator="\r\n"
        )
    _defused(frame).write_csv(
        file,
        include_header=False,
        separator=separator,
        line_terminator="\r\n",
        decimal_comma=commas,
        datetime_format="%Y-%m-%d %H:%M:%S%.f",
    )


def _defused(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run. Signed numbers stay as they are."""
    frame = by_position(frame).cast({pl.Categorical: pl.String, pl.Enum: pl.String})
    columns = [cells for cells in frame if cells.dtype == pl.String]
    if not columns:
        return frame
    # End to end, the columns take one pass of each pattern however many they are.
    cells = pl.concat(columns)
    places = cells.str.contains(_STARTS_A_FORMULA).arg_true()
    text = cells.gather(places).str.strip_chars(" ")
    harmless = (text.str.contains(NUMBER) & ~text.str.starts_with("=")) | text.str.contains(_ONLY_SIGNS)
    places = places.filter(~harmless)
    if places.is_empty():
        return frame
    parts = cells.scatter(places, "'" + cells.gather(places)).to_frame().iter_slices(frame.height)
    return frame.with_columns(
        part.to_series().alias(old.name) for part, old in zip(parts, columns, strict=True)
    )
