"""The columns that an export adds to the user's table."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats, Ints
from clusterlab.dashboard.analysis.run import LEFT_OUT, Analysis, labels_of_rows
from clusterlab.dashboard.export import with_results
from clusterlab.dashboard.preprocessing.features import Features

NOISE_NAME = "Noise"
DOUBT = 0.6  # a row whose largest membership is under this is in doubt


def exported(analysis: Analysis, names: Sequence[str]) -> pl.DataFrame:
    """Every row and cell as typed, with the results beside them."""
    return with_results(analysis.table, results_of(analysis, names))


def results_of(analysis: Analysis, names: Sequence[str]) -> pl.DataFrame:
    result = analysis.clustering
    flags = {"on a boundary": result.boundary, "label contradicted": result.contradicted}
    added = result_columns(analysis.features, result.labels, names, result.memberships, flags)
    return added if added["cluster_note"].count() else added.drop("cluster_note")


def result_columns(
    features: Features,
    labels: Ints,
    names: Sequence[str],
    memberships: Floats | None,
    flags: Mapping[str, Flags | None],
) -> pl.DataFrame:
    """One row per table row. `labels`, `memberships` and the named `flags` are per matrix row.

    Clusters count from 1, noise is 0, and a row that was left out has no cluster.
    """
    row_labels = labels_of_rows(features, labels)
    cluster = pl.Series("cluster", row_labels + 1, dtype=pl.Int32).replace(LEFT_OUT + 1, None)
    columns = [cluster, pl.Series("cluster_name", [NOISE_NAME, *names]).gather(cluster)]
    objects = pl.Series(features.object_of_row).replace(-1, None)
    if memberships is not None:
        for number, shares in enumerate(memberships.T, start=1):
            columns.append(
                pl.Series(f"membership_{number}", shares, dtype=pl.Float64).round(4).gather(objects)
            )
    notes = {
        "gap filled": features.imputed,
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
    codes = np.sum([flag.astype(np.uint8) << bit for bit, flag in enumerate(flags.values())], axis=0)
    sentences = [
        "; ".join(note for bit, note in enumerate(flags) if code >> bit & 1) or None
        for code in range(1 << len(flags))
    ]
    reasons = "left out: " + left_out.cast(pl.String)
    return reasons.fill_null(pl.Series(sentences, dtype=pl.String).gather(codes))


def in_doubt(analysis: Analysis) -> Ints:
    """The matrix rows that have no clear cluster, the least sure first."""
    result = analysis.clustering
    if result.memberships is None:
        return np.arange(0)
    certainty = result.memberships.max(axis=1)
    rows = np.flatnonzero(certainty < DOUBT if result.boundary is None else result.boundary)
    return rows[np.argsort(certainty[rows], kind="stable")]
