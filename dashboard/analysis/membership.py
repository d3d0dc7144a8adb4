"""Single rows: finding one by its name, how surely it is in its cluster, and why."""

import numpy as np
import polars as pl

from clusterlab.core.arrays import Floats, Ints, sample_by_cluster
from clusterlab.core.distances import squared_distances
from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.profiles import NumberProfile, Profile
from clusterlab.dashboard.preprocessing.encoders import as_labels
from clusterlab.dashboard.wording import percent

N_VOTERS, MOST_ASKED = 15, 3000
MOST_REASONS = 6


def find_rows(analysis: Analysis, text: str) -> Ints:
    """The table rows with that identifier or number; failing those, the ones whose identifier contains it."""
    text = " ".join(text.split()).lower()
    ids = [name for name, own in analysis.features.roles.items() if own.role == "identifier"]
    cells = analysis.workspace.cells(analysis.recipe)
    names = [cells.get_column(name).str.strip_chars().str.to_lowercase() for name in ids]
    number = text.removeprefix("row ")
    is_numbered = number.isdecimal() and len(number) < 10 and 1 <= int(number) <= analysis.n_rows
    for found in (
        *((own == text).arg_true() for own in names),
        pl.Series([int(number) - 1] if is_numbered else [], dtype=pl.Int64),
        *(own.str.contains(text, literal=True).arg_true() for own in names),
    ):
        if len(found):
            return found.to_numpy().astype(np.intp)
    return np.arange(0)


def _votes(analysis: Analysis, rows: Ints) -> Floats:
    """The method's memberships or, if it has none, each cluster's share of the nearest other rows."""
    result, X = analysis.clustering, analysis.features.matrix
    if result.memberships is not None:
        return result.memberships[rows]
    asked, scales = sample_by_cluster(result.labels, MOST_ASKED)[0], _scales(analysis)
    squares = np.where(rows[:, None] == asked, np.inf, squared_distances(X[rows] * scales, X[asked] * scales))
    count = int(np.clip(result.sizes.min(initial=N_VOTERS) - 1, 1, N_VOTERS))
    nearest = result.labels[asked[squares.argpartition(count - 1, axis=1)[:, :count]]]
    return np.asarray((nearest[:, :, None] == np.arange(result.n_clusters)).mean(axis=1))


def _scales(analysis: Analysis) -> Floats:
    weights = analysis.clustering.feature_weights
    return np.ones(len(analysis.features.names)) if weights is None else np.sqrt(weights)


def confidence(analysis: Analysis, rows: Ints) -> Floats:
    """From 0 to 1, for some matrix rows. Noise has none."""
    votes = np.column_stack([_votes(analysis, rows), np.full(len(rows), np.nan)])
    return np.asarray(votes[np.arange(len(rows)), analysis.clustering.labels[rows]])


def reasons(analysis: Analysis, row: int) -> tuple[str, pl.DataFrame | None]:
    """A table row's cluster, and the columns that most favour it over the next nearest one."""
    features, result = analysis.features, analysis.clustering
    if (place := features.object_of_row[row]) < 0:
        return f"It was left out: {features.left_out[row]}.", None
    if (own := result.labels[place]) < 0 or result.n_clusters < 2:
        return "It is noise: too few rows lie near it." if own < 0 else "There is only one cluster.", None
    squares = np.square((result.centers - features.matrix[place]) * _scales(analysis))
    rival = int(np.where(np.arange(len(squares)) == own, np.inf, squares.sum(axis=1)).argmin())
    favours = pl.DataFrame({"column": features.sources, "lead": squares[rival] - squares[own]})
    favours = favours.group_by("column").sum().sort(pl.col("lead").abs(), "column", descending=True)
    profiles, cells = (
        {one.column: one for one in analysis.profiles},
        analysis.workspace.cells(analysis.recipe),
    )
    lines = [
        [
            name,
            _value(profiles[name], features.values[name], row) or cells.get_column(name)[row],
            *(_typical(profiles[name], cluster) for cluster in (own, rival)),
            f"Cluster {(own if lead > 0 else rival) + 1}",
        ]
        for name, lead in favours.head(MOST_REASONS).rows()
        if name in profiles and lead
    ]
    titles = ["Column", "This row", f"Typical of {own + 1}", f"Typical of {rival + 1}", "Speaks for"]
    sure = percent(confidence(analysis, np.array([place]))[0])
    how = f"{sure} of its nearest rows are too" if result.memberships is None else f"its membership is {sure}"
    text = (
        f"It is in {analysis.numbered_names[own]}, and {how}. The next nearest is "
        f"{analysis.numbered_names[rival]}."
    )
    return text, pl.DataFrame(lines, dict.fromkeys(titles, pl.String), orient="row")


def _value(profile: Profile, values: pl.Series, row: int) -> str | None:
    if values[row] is None:
        return "missing"
    return (
        profile.shown(values[row], profile.spread / 10)
        if isinstance(profile, NumberProfile)
        else as_labels(values[row : row + 1])[0]
    )


def _typical(profile: Profile, cluster: int) -> str:
    if isinstance(profile, NumberProfile):
        return profile.shown(profile.medians[cluster], profile.spread / 10)
    place = int(np.argmax(profile.shares[cluster]))
    return f"{profile.levels[place]} ({percent(profile.shares[cluster][place])})"
