"""The names that the user gives to clusters."""

import numpy as np

from clusterlab.dashboard.analysis.compare import same_clusters
from clusterlab.dashboard.analysis.run import NOISE, Analysis
from clusterlab.dashboard.analysis.summary import description_of
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.ui import state


def edits_of(analysis: Analysis) -> dict[int, str]:
    """The names as typed. A new result inherits those of the clusters that it finds again."""
    session = state.session()
    edits = session.names.setdefault(analysis.key, {})
    if not edits and session.last_named is not None:
        key, labels = session.last_named
        if len(labels) == analysis.table.n_rows:
            same = same_clusters(labels, np.maximum(analysis.row_labels, NOISE))
            edits |= {same[old]: name for old, name in session.names[key].items() if old in same}
    if edits and (session.last_named is None or session.last_named[0] != analysis.key):
        session.last_named = analysis.key, np.maximum(analysis.row_labels, NOISE).astype(np.int32)
    return edits


def names_of(workspace: Workspace, analysis: Analysis) -> tuple[str, ...]:
    return description_of(workspace, analysis).names(edits_of(analysis))
