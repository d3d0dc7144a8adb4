"""Where the rows fall on a map: on principal components, or on columns in their own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clusterlab.core import pca, tsne
from clusterlab.core.arrays import Flags, Floats, Ints, sample_rows
from clusterlab.core.distances import Points, runs
from clusterlab.core.neighbors import nearest_neighbors
from clusterlab.core.projection import Projection, main_axes
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.workspace import Workspace, matrix_key
from clusterlab.dashboard.limits import LEAST_ROWS
from clusterlab.dashboard.preprocessing.encoders import AngleEncoder, NumberEncoder
from clusterlab.dashboard.preprocessing.features import Features
from clusterlab.dashboard.reading.table import Table
from clusterlab.dashboard.scoring.cells import cells_of, top_coded

PCA_CELLS = 2_000_000
NEIGHBOUR_AXES = ("t-SNE 1", "t-SNE 2")
MOST_LAID_OUT = 3000  # rows, beside which a neighbour map places the others
HIDDEN = 0.15  # of the rows: if so many lie next to another cluster, the map hides the groups
N_BUBBLES = 150  # about as many in a large table


@dataclass(frozen=True, eq=False)
class View:
    positions: Floats  # per matrix row; NaN where a shown column is missing
    titles: tuple[str, ...]
    log_axes: tuple[bool, ...]
    ranges: tuple[tuple[float, float] | None, ...]  # set where outliers would squeeze the others
    columns: tuple[str, ...] = ()  # empty for principal components
    projection: Projection | None = None
    aspect: float | None = None  # how much longer a unit of y is drawn than one of x, if that is fixed

    @property
    def is_of_neighbours(self) -> bool:
        return self.titles == NEIGHBOUR_AXES


@dataclass(frozen=True)
class Bubbles:
    """A map without rows: each mark is the mean of several neighbouring rows of one cluster."""

    titles: tuple[str, str]
    log_axes: tuple[bool, bool]
    marks: tuple[tuple[int, int, float, float], ...]  # cluster, rows, x, y


def drawable_columns(features: Features) -> list[str]:
    """The columns of numbers that can be an axis, features first."""
    names = [
        name
        for name, assignment in features.roles.items()
        if assignment.role in ("feature", "describe") and features.values[name].dtype.is_float()
    ]
    return sorted(names, key=lambda name: features.roles[name].role != "feature")


def natural_columns(features: Features, weights: Floats | None = None) -> tuple[str, ...]:
    """The columns that count, if they are few enough to be the axes themselves."""
    used = [name for index, name in enumerate(features.sources) if weights is None or weights[index] > 0]
    used = list(dict.fromkeys(used))
    return tuple(used) if len(used) <= 2 and set(used) <= set(drawable_columns(features)) else ()


def view_of(
    workspace: Workspace, recipe: Recipe, columns: Sequence[str] = (), weights: Floats | None = None
) -> View:
    """On the given columns; with none, on the principal components of the columns that have weight."""
    features = workspace.features(recipe)
    if columns:
        columns = sorted(
            columns, key=lambda name: workspace.table(recipe).columns[name].form.type == "latitude"
        )
        return workspace.remember(
            lambda: _on_columns(workspace.table(recipe), features, columns),
            "view",
            columns,
            matrix_key(recipe),
        )
    unused = [] if weights is None else np.flatnonzero(weights == 0).tolist()
    return workspace.remember(lambda: _on_components(features, unused), "pca", unused, matrix_key(recipe))


def neighbour_view(workspace: Workspace, recipe: Recipe, weights: Floats | None = None) -> View:
    features = workspace.features(recipe)
    used = [] if weights is None else np.flatnonzero(weights).tolist()
    return workspace.remember(
        lambda: _on_neighbours(features.matrix, used), "t-SNE", used, matrix_key(recipe)
    )


def _on_neighbours(X: Floats, used: list[int]) -> View:
    X, rng = X[:, used] if used else X, np.random.default_rng(0)
    rows = sample_rows(len(X), MOST_LAID_OUT, rng)
    positions = tsne(X[rows])
    if len(rows) < len(X):
        axes = main_axes(X[rows] - X[rows].mean(axis=0), 30)
        # A near row will do, so close calls are not measured again.
        laid_out = Points(X[rows] @ axes)
        probes = laid_out.probes(X @ axes)
        near = np.concatenate([(probes[some] @ laid_out.data).argmin(axis=1) for some in runs(len(X), 64)])
        positions = positions[near] + rng.normal(0, 0.15, (len(X), 2))
    return View(positions, NEIGHBOUR_AXES, (False, False), (None, None))


def hides_groups(view: View, labels: Ints) -> bool:
    rows = sample_rows(len(labels), 1000, np.random.default_rng(0))
    if len(rows) < 100 or view.projection is None:
        return False
    nearest = nearest_neighbors(view.positions[rows], 1)[0][:, 0]
    return bool(np.mean(labels[rows][nearest] != labels[rows]) > HIDDEN)


def _on_components(features: Features, unused: list[int]) -> View:
    X = features.matrix
    sample = X[sample_rows(len(X), max(1000, PCA_CELLS // X.shape[1]), np.random.default_rng(0))]
    sample[:, unused] = 0
    projection = pca(sample, 2)
    titles = [
        f"Principal component {number} ({share:.0%} of the variance)"
        for number, share in enumerate(projection.variance_shares, start=1)
    ]
    positions, titles = _at_least_two(projection.transform(X), titles)
    return View(positions, tuple(titles), (False, False), (None, None), projection=projection)


def _on_columns(table: Table, features: Features, columns: Sequence[str]) -> View:
    logged = {e.column for e in features.fitted.encoders if isinstance(e, NumberEncoder) and e.log_knee}
    usual = ~features.clipped[features.first_rows()]
    axes = [_unwrapped(features, column, features.numbers(column)) for column in columns]
    log_axes = [name in logged and not (axis <= 0).any() for name, axis in zip(columns, axes, strict=True)]
    ranges = [
        None if usual.all() else _range(axis, usual, log) for axis, log in zip(axes, log_axes, strict=True)
    ]
    positions, titles = _at_least_two(np.column_stack(axes), list(columns))
    aspect = None
    if [table.columns[name].form.type for name in columns] == ["longitude", "latitude"]:
        aspect = 1 / max(float(np.cos(np.radians(np.nanmedian(axes[1])))), 0.1)
    return View(positions, tuple(titles), (*log_axes, False), (*ranges, None), tuple(columns), aspect=aspect)


def _unwrapped(features: Features, column: str, values: Floats) -> Floats:
    """A cycle is cut open where it is emptiest, so that 179° and -179° are drawn side by side."""
    for encoder in features.fitted.encoders:
        if isinstance(encoder, AngleEncoder) and encoder.column == column:
            seen = features.values[column].drop_nulls().unique().sort().to_numpy()
            widest = np.diff(seen, prepend=seen[-1] - encoder.period).argmax()
            return np.where(values <= seen[widest - 1], values + encoder.period, values) if widest else values
    return values


def _range(values: Floats, usual: Flags, log: bool) -> tuple[float, float] | None:
    shown = values[usual & ~np.isnan(values)]
    if len(shown) == 0 or shown.min() == shown.max():
        return None
    low, high = float(shown.min()), float(shown.max())
    return (low / 1.2, high * 1.2) if log else (low - 0.05 * (high - low), high + 0.05 * (high - low))


def _at_least_two(positions: Floats, titles: list[str]) -> tuple[Floats, list[str]]:
    """Rows on one axis would hide each other, so they are scattered along a hidden second one."""
    if len(titles) > 1:
        return positions, titles
    return np.column_stack([positions, np.random.default_rng(0).random(len(positions))]), [*titles, ""]


def with_fixed_ranges(view: View) -> View:
    """For maps that stand side by side, each of which would otherwise fit its axes to its own sample."""
    everything = np.ones(len(view.positions), dtype=bool)
    axes = zip(view.positions.T, view.log_axes, view.ranges, strict=False)
    return replace(view, ranges=tuple(span or _range(axis, everything, log) for axis, log, span in axes))


def bubbles_of(view: View, labels: Ints) -> Bubbles:
    logged = np.array(view.log_axes[:2])
    drawn = np.isfinite(view.positions).all(axis=1)
    positions, marks = view.positions[drawn], []
    positions[:, logged] = np.log(positions[:, logged])
    if len(positions) >= LEAST_ROWS:
        positions = top_coded(positions)
        units = np.where(positions.std(axis=0) > 0, positions.std(axis=0), 1)
        for cell in cells_of(positions / units, labels[drawn], len(positions) // N_BUBBLES):
            # Exact means would give away an undrawn row, by subtraction from its cluster's mean.
            middle = cell.mean.round(2) * units
            middle[logged] = np.exp(middle[logged])
            if cell.n_rows >= LEAST_ROWS:
                marks.append((cell.cluster, cell.n_rows, float(middle[0]), float(middle[1])))
    return Bubbles((view.titles[0], view.titles[1]), (bool(logged[0]), bool(logged[1])), tuple(marks))


def place(view: View, features: Features, rows: Floats) -> Floats:
    """Where rows of the matrix's space, such as centres, fall on a two-dimensional view of features."""
    if view.projection is not None:
        positions = view.projection.transform(rows)
    else:
        columns = dict.fromkeys(features.sources)
        in_units = dict(zip(columns, features.fitted.to_units(rows), strict=True))
        positions = np.column_stack(
            [_unwrapped(features, name, in_units[name].to_numpy()) for name in view.columns]
        )
    return positions if positions.shape[1] > 1 else np.column_stack([positions, np.full(len(rows), 0.5)])


def inside(positions: Floats, xs: Sequence[float], ys: Sequence[float]) -> Ints:
    """The rows within a polygon: a ray from such a row crosses its outline an odd number of times."""
    x, y = positions[:, 0], positions[:, 1]
    near = np.flatnonzero((x >= min(xs)) & (x <= max(xs)) & (y >= min(ys)) & (y <= max(ys)))
    near = near[np.argsort(y[near])]
    x, y, odd = x[near], y[near], np.zeros(len(near), dtype=bool)
    for x0, y0, x1, y1 in zip(xs, ys, np.roll(xs, 1), np.roll(ys, 1), strict=True):
        if y0 != y1:
            level = slice(*np.searchsorted(y, sorted((y0, y1))))
            odd[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    return np.sort(near[odd])


def lassoed(view: View, xs: Sequence[float], ys: Sequence[float]) -> Ints:
    """The rows within an outline on the map. On a log axis, its sides are straight in the logs."""
    positions, outline = view.positions[:, :2].copy(), np.column_stack([xs, ys]).astype(float)
    for axis in np.flatnonzero(view.log_axes[:2]):
        positions[:, axis] = np.log10(positions[:, axis])
        positive: Floats = outline[:, axis].clip(1e-300)
        outline[:, axis] = np.log10(positive)
    return inside(positions, outline[:, 0].tolist(), outline[:, 1].tolist())
