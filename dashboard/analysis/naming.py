"""The names that the user gives. A name belongs to its rows, so it follows them into every other result."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from clusterlab.core.arrays import Flags, Ints

MOST_NAME_LENGTH = 80
SAME_OVERLAP = 0.75  # Jaccard's, above which two sets of rows are one cluster
WITHIN = 0.9  # of a cluster's rows, for it to be a part of a named one


@dataclass(eq=False)
class _NamedRows:
    name: str
    turn: int
    found: dict[str, int | None] = field(default_factory=dict)  # per analysis, the cluster that they make
    parts: dict[str, list[int]] = field(default_factory=dict)  # or the finer clusters that they fall into


class ClusterNames:
    """Where two names fit one cluster, the later one holds. An empty one asks for the suggested name."""

    def __init__(self) -> None:
        self._named: dict[tuple[Hashable, bytes], _NamedRows] = {}
        self._labelled: dict[str, int] = {}
        self._turns = count(1)

    def give(self, table: Hashable, rows: Flags, name: str) -> None:
        """`table` tells apart the readings of a file that have other rows."""
        named = self._named.setdefault((table, np.packbits(rows).tobytes()), _NamedRows("", 0))
        named.name, named.turn = name[:MOST_NAME_LENGTH], next(self._turns)

    def note_label(self, label: str) -> None:
        """Rows have just been labelled on the map, which outdates older names of the cluster they guide."""
        self._labelled[label] = next(self._turns)

    def of(self, table: Hashable, key: str, row_labels: Ints, suggested: Sequence[str]) -> dict[int, str]:
        """The names that fit the clusters of the analysis `key`."""
        names, inherited = {}, {}
        for (own, bits), named in sorted(self._named.items(), key=lambda item: item[1].turn):
            if key not in named.found:
                named.found[key] = _same_cluster(bits, row_labels) if own == table else None
                is_divided = own == table and named.found[key] is None
                named.parts[key] = _clusters_within(bits, row_labels) if is_divided else []
            cluster = named.found[key]
            if cluster is not None and named.turn > self._labelled.get(suggested[cluster], 0):
                names[cluster] = named.name
            for part in named.parts[key] if named.name else ():
                inherited[part] = f"{named.name}: {suggested[part][0].lower()}{suggested[part][1:]}"[
                    :MOST_NAME_LENGTH
                ]
        return inherited | names


def _same_cluster(bits: bytes, row_labels: Ints) -> int | None:
    own = row_labels[np.unpackbits(np.frombuffer(bits, np.uint8), count=len(row_labels)).view(bool)]
    shared = np.bincount(own[own >= 0], minlength=1)
    cluster = int(shared.argmax())
    either = len(own) + np.count_nonzero(row_labels == cluster) - shared[cluster]
    return cluster if shared[cluster] > SAME_OVERLAP * either else None


def _clusters_within(bits: bytes, row_labels: Ints) -> list[int]:
    inside = np.unpackbits(np.frombuffer(bits, np.uint8), count=len(row_labels)).view(bool)
    shares = np.bincount(row_labels[row_labels >= 0], inside[row_labels >= 0])
    return list(map(int, np.flatnonzero(shares > WITHIN * np.bincount(row_labels[row_labels >= 0]))))


def distinct(suggested: Sequence[str], given: Mapping[int, str]) -> tuple[str, ...]:
    """The given names or else the suggested ones. Of two that are alike, the later given gets a number."""
    names = [given.get(cluster, "").strip() or name for cluster, name in enumerate(suggested)]
    taken, seen = {name.casefold() for name in names}, set[str]()
    for cluster in [*(own for own in range(len(names)) if own not in given), *given]:
        if (name := names[cluster]).casefold() in seen:
            names[cluster] = next(new for n in count(2) if (new := f"{name} ({n})").casefold() not in taken)
            taken.add(names[cluster].casefold())
        seen.add(name.casefold())
    return tuple(names)
