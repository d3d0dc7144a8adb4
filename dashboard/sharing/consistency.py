"""Whether the parts of a saved analysis fit each other. Their types were checked as they were read."""

from collections.abc import Iterator

import numpy as np

from clusterlab.core.rules import Rule
from clusterlab.dashboard.preprocessing.encoders import NumberEncoder
from clusterlab.dashboard.preprocessing.fitting import MOST_LEVELS
from clusterlab.dashboard.sharing.account import Account
from clusterlab.dashboard.sharing.model import Model
from clusterlab.dashboard.sharing.saved import Rows, Saved


def check_consistent(saved: Saved) -> None:
    """Raises whatever the first misfit leads to."""
    k, model, rows = len(saved.account.summary.names), saved.model, saved.rows
    _require(_account(saved.account, k))
    if model is not None:
        _require(_model(model, k))
        with np.errstate(all="ignore"):
            model.assign(np.zeros((2, len(model.fitted.names))))
    if rows is not None:
        if model is None or saved.recipe is None:
            raise ValueError("there are rows but no model")
        _require(_rows(rows, k, len(model.fitted.names)))


def _require(facts: Iterator[bool]) -> None:
    for place, holds in enumerate(facts):
        if not holds:
            raise ValueError(f"check {place} of {facts} fails")


def _account(account: Account, k: int) -> Iterator[bool]:
    summary = account.summary
    yield len(summary.sizes) == k >= len(summary.cards)
    yield min((*summary.sizes, summary.n_noise, summary.n_left_out)) >= 0
    yield sum(summary.sizes) + summary.n_noise + summary.n_left_out == summary.n_rows > summary.n_left_out
    for numbers in summary.numbers:
        yield len(numbers.contrasts) == len(numbers.means) == len(numbers.medians) == k
    for category in summary.categories:
        yield len(category.shares) == k
        yield all(len(shares) == len(category.levels) for shares in (category.overall, *category.shares))
    yield all(0 <= cluster < k and count > 0 for cluster, count, _, _ in account.bubbles.marks)


def _model(model: Model, k: int) -> Iterator[bool]:
    fitted, reach, width = model.fitted, model.reach, len(model.fitted.names)
    yield model.n_clusters == k and width > 0
    yield reach.scales.shape == (width,) and reach.centers.shape == (*reach.radii.shape, width)
    yield len(fitted.reading_variances) in (0, width)
    for encoder in fitted.encoders:
        if isinstance(encoder, NumberEncoder):
            yield bool(np.isfinite([encoder.fill, encoder.center, encoder.spread, encoder.weight]).all())
            yield encoder.spread > 0 and encoder.weight > 0
        else:
            yield len(encoder.levels) <= len(encoder.shares) == len(encoder.labels) <= 10 * MOST_LEVELS
    # A rule that widened its rows could take far more memory than its file does.
    yield all(max(array.shape[1:], default=0) <= max(width, k) for array in _arrays(model.rule))
    yield not any(np.isnan(array).any() for array in _arrays(model.rule))


def _arrays(rule: Rule) -> Iterator[np.ndarray]:
    for value in vars(rule).values():
        if isinstance(value, Rule):
            yield from _arrays(value)
        elif isinstance(value, np.ndarray):
            yield value


def _rows(rows: Rows, k: int, width: int) -> Iterator[bool]:
    result, given = rows.clustering, rows.given
    (n,) = result.labels.shape
    yield len(rows.suggested_names) == k and -1 <= result.labels.min() <= result.labels.max() < k
    shapes = [
        (result.centers, (k, width)),
        (result.memberships, (n, k)),
        (result.boundary, (n,)),
        (result.contradicted, (n,)),
        (result.feature_weights, (width,)),
        (result.importance, (width,)),
        (result.classes, (k,)),
        (None if given is None else given.codes, (n,)),
    ]
    yield all(array is None or array.shape == shape for array, shape in shapes)
    yield given is None or given.codes.max() < len(given.names)
