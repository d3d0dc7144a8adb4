"""How new rows compare with the first ones, counted part by part."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from clusterlab.dashboard.analysis.results import NOISE_NAME
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.reading.receipt import receipt
from clusterlab.dashboard.sharing.model import Scored
from clusterlab.dashboard.sharing.moves import Earlier
from clusterlab.dashboard.wording import counted, listed, percent


@dataclass
class Shift:
    """Clusters count from 1 here, as in the export; 0 is noise."""

    before: Summary
    earlier: Earlier | None = None
    n_rows: int = 0
    reading: list[str] = field(default_factory=list)  # what the reader set aside or had to guess
    sizes: Counter[int] = field(default_factory=Counter)
    flagged: Counter[str] = field(default_factory=Counter)
    unread: Counter[str] = field(default_factory=Counter)  # per feature, the cells that were taken as gaps
    moves: Counter[tuple[int, int]] = field(default_factory=Counter)  # rows by (cluster before, now)

    def add(self, scored: Scored) -> pl.DataFrame:
        """Count a part, and give the columns to write beside it."""
        results, features, table = scored.results, scored.features, scored.table
        self.n_rows += table.n_rows
        self.reading = receipt(replace(table, columns={}))[1:]  # every part has the whole file's
        self.sizes.update(dict(results["cluster"].drop_nulls().value_counts().rows()))
        flags = {
            "misfits": scored.misfits,
            "unseen": features.unseen,
            "unusual": features.clipped,
            "filled": features.imputed,
            "left_out": features.object_of_row < 0,
        }
        self.flagged.update({name: int(np.count_nonzero(flag)) for name, flag in flags.items()})
        for encoder in features.fitted.encoders:
            column = table.columns[encoder.column]
            lost = column.n_not_understood + column.values.count() - features.values[column.name].count()
            self.unread[column.name] += lost
        if self.earlier is None:
            return results
        before = self.earlier.clusters_of(table)
        pairs = pl.DataFrame([before, results["cluster"]]).drop_nulls().group_by(pl.all()).len()
        self.moves.update({(then, now): count for then, now, count in pairs.rows()})
        return results.with_columns(before)

    @property
    def n_moved(self) -> int:
        return sum(count for (then, now), count in self.moves.items() if then != now)

    def shares(self) -> pl.DataFrame:
        """Each cluster's share of the rows that could be used, before and now."""
        summary = self.before
        sizes, names = [summary.n_noise, *summary.sizes], [NOISE_NAME, *summary.names]
        clusters = [*range(1, len(sizes)), *[0] * bool(summary.n_noise or self.sizes[0])]
        return pl.DataFrame(
            {
                "cluster": clusters,
                "name": [names[cluster] for cluster in clusters],
                "rows": [self.sizes[cluster] for cluster in clusters],
                "before": [sizes[cluster] / sum(sizes) for cluster in clusters],
                "now": [self.sizes[cluster] / max(self.sizes.total(), 1) for cluster in clusters],
            }
        )

    def notes(self) -> list[str]:
        sentences = {
            "misfits": "Like no cluster: {}. Each has the likeliest cluster and the note “fits no cluster”.",
            "unseen": "With a category not seen before: {}.",
            "unusual": "With an extreme value, which was pulled in: {}.",
            "filled": "With gaps, which took the first table's fills: {}.",
            "left_out": "Left without a cluster, each with its reason: {}.",
        }
        notes = [
            text.format(counted(n, "row")) for key, text in sentences.items() if (n := self.flagged[key])
        ]
        if unread := +self.unread:
            cells = counted(unread.total(), "cell")
            notes.append(f"Not understood or a code for “missing”: {cells} of {listed(list(unread))}.")
        if self.earlier is not None and (n_known := self.moves.total()):
            moved = f"{self.n_moved:,} ({percent(self.n_moved / n_known)})"
            notes.append(f"Of {counted(n_known, 'row')} whose ID was there before, {moved} changed cluster.")
        elif self.earlier is not None:
            notes.append("None of these IDs had a cluster before.")
        return self.reading + notes
