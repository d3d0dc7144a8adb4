"""What is known beforehand about the rows' groups: a class column, and rows named on the map."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from clusterlab.core.arrays import Ints
from clusterlab.core.methods.guided import keep_share
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.encoders import as_labels
from clusterlab.dashboard.preprocessing.features import Features

MOST_CLASSES = 200
FULL_COLUMN = 0.9  # a column filled this far is an answer key, not a few hints
SHARE_OF_FULL_COLUMN = 0.1


@dataclass(frozen=True, eq=False)
class Classes:
    codes: Ints  # per matrix row, an index into `names`; -1 where unknown
    names: tuple[str, ...]


def known_classes(features: Features) -> Classes | None:
    """The class column, if there is one with a workable number of classes."""
    column = features.column_with_role("class")
    if column is None:
        return None
    values = features.values[column]
    levels = values.drop_nulls().unique().sort()
    if not 0 < len(levels) <= MOST_CLASSES:
        return None
    row_codes = values.replace_strict(levels, range(len(levels)), default=-1).to_numpy()
    known = (features.object_of_row >= 0) & (row_codes >= 0)
    codes = np.full(len(features.matrix), -1)
    codes[features.object_of_row[known]] = row_codes[known]
    return Classes(codes, tuple(as_labels(levels)))


def shown_share(features: Features, marked: Mapping[str, tuple[int, ...]]) -> float:
    """How much of the class column a guided method sees, unless the user says."""
    classes = known_classes(features)
    is_full = classes is not None and np.mean(classes.codes >= 0) >= FULL_COLUMN
    return 1.0 if not is_full else 0.0 if marked else SHARE_OF_FULL_COLUMN


def given_labels(
    features: Features, marked: Mapping[str, tuple[int, ...]], share: float | None, seed: int
) -> Classes:
    """The labels that a guided method gets to see: a share of the class column, then the marked rows."""
    classes = known_classes(features) or Classes(np.full(len(features.matrix), -1), ())
    if share is None:
        share = shown_share(features, marked)
    codes = np.full(len(classes.codes), -1)
    if share and classes.names:
        codes[:] = keep_share(classes.codes, share, seed=seed)
    names = list(dict.fromkeys([*classes.names, *marked]))
    for name, rows in marked.items():
        objects = features.object_of_row[[row for row in rows if 0 <= row < len(features.object_of_row)]]
        codes[objects[objects >= 0]] = names.index(name)
    if len(np.unique(codes[codes >= 0])) < 2:
        raise UserError(
            "Guided k-means needs labelled rows from at least two groups. Give a column of at most "
            f"{MOST_CLASSES} labels the role of known class (--label on the command line), "
            "or lasso rows on the Tune page's map and name them."
        )
    return Classes(codes, tuple(names))
