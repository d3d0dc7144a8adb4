"""The tables that are handed over: each cluster's share of the totals, and the columns that mark it."""

import numpy as np
import polars as pl

from clusterlab.core.arrays import Floats
from clusterlab.dashboard.analysis.profiles import CategoryProfile, NumberProfile, Profile
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.columns.hints import words_of
from clusterlab.dashboard.reading.names import unique_names

ADDITIVE = set(
    """amount bookings claims clicks cost count orders population profit purchases qty quantity revenue sales
    spend spending spent total transactions turnover umsatz units visits 金额 销售额""".split()  # noqa: SIM905
)
NOT_ADDITIVE = {
    "average",
    "avg",
    "days",
    "highest",
    "lowest",
    "mean",
    "median",
    "per",
    "rate",
    "ratio",
    "score",
    "share",
}
YES = {"yes", "y", "true", "1", "ticked", "ja", "oui", "sí", "si", "是"}
MOST_MARKERS = 50  # per cluster


def shares_of_total(profile: NumberProfile) -> Floats | None:
    """None where a part could exceed the whole, as with losses among profits."""
    totals = np.nan_to_num(np.array(profile.means, dtype=float)) * (profile.counts or 0)
    is_amount = profile.type in ("number", "duration") and not profile.wraps
    return totals / totals.sum() if is_amount and totals.min() >= 0 < totals.sum() else None


def _adds_up(profile: NumberProfile) -> bool:
    words = words_of(profile.column)
    is_named = (
        not ADDITIVE.isdisjoint(words) or words[:2] == ("number", "of") or (profile.unit or "-") in "$€£¥₹"
    )
    return is_named and NOT_ADDITIVE.isdisjoint(words) and profile.unit != "%"


def _rate(profile: Profile) -> tuple[str, Floats] | None:
    """Of a column with two answers, the one that means yes, or else the rarer."""
    if isinstance(profile, CategoryProfile) and len(profile.levels) == 2 and not profile.separator:
        place = next((place for place, level in enumerate(profile.levels) if level.casefold() in YES), 1)
        return profile.levels[place], np.array(profile.shares)[:, place]
    if isinstance(profile, NumberProfile) and profile.is_flag:
        return "1", np.array(profile.means, dtype=float)
    return None


def segment_summary(summary: Summary) -> pl.DataFrame:
    """One row per cluster. All columns after the third are shares, from 0 to 1."""
    sizes, names = np.array(summary.sizes), summary.short_names
    shares = [("Share of rows", sizes / (summary.n_rows - summary.n_left_out))]
    for number in filter(_adds_up, summary.numbers):
        if (own := shares_of_total(number)) is not None:
            shares.append((f"Share of {names[number.column]}", own))
    for profile in sorted(summary.profiles, key=lambda one: (one.is_feature, -one.separation)):
        if rate := _rate(profile):
            shares.append((f"{names[profile.column]}: {rate[0]}", rate[1]))
    titles = unique_names(["Cluster", "Name", "Rows", *(title for title, _ in shares)])
    columns = [np.arange(1, len(sizes) + 1), summary.names, sizes, *(own for _, own in shares)]
    return pl.DataFrame(dict(zip(titles, columns, strict=True)), nan_to_null=True)


def markers(summary: Summary) -> pl.DataFrame:
    """For each cluster, the features in which it differs most from all the other rows."""
    features = [own for own in summary.numbers if own.is_feature]
    sizes = np.array(summary.sizes)[:, None]
    means = np.array([own.means for own in features], dtype=float).T
    counts = np.array([own.counts or summary.sizes for own in features]).T
    sums = np.nan_to_num(means) * counts
    others = (sums.sum(axis=0) - sums) / np.where(
        counts < counts.sum(axis=0), counts.sum(axis=0) - counts, np.nan
    )
    differences = (
        np.array([own.contrasts for own in features]).T * sizes.sum() / np.maximum(sizes.sum() - sizes, 1)
    )
    best = np.argsort(-np.abs(differences), axis=1, kind="stable")[:, :MOST_MARKERS]
    clusters, columns = np.arange(len(best)).repeat(best.shape[1]), best.ravel()
    table = {
        "Cluster": clusters + 1,
        "Name": [summary.names[cluster] for cluster in clusters],
        "Column": [features[column].column for column in columns],
        "Mean": means[clusters, columns],
        "Mean of the other rows": others[clusters, columns],
        "Difference in SD": differences[clusters, columns].round(2),
    }
    return pl.DataFrame(table, nan_to_null=True)
