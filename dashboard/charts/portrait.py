"""The charts and the table of centres that a summary alone is enough for."""

import numpy as np
import plotly.graph_objects as go
import polars as pl

from clusterlab.dashboard.analysis.describe import numbered
from clusterlab.dashboard.analysis.profiles import CategoryProfile, NumberProfile
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.charts import profiles
from clusterlab.dashboard.wording import number

MOST_COLUMNS = 20
MOST_SPOKES = 10


def most_separating(summary: Summary, *, features: bool) -> list[NumberProfile | CategoryProfile]:
    """The features, or else the describing columns, with those that differ most between clusters first."""
    columns: list[NumberProfile | CategoryProfile] = [*summary.numbers, *summary.categories]
    return sorted((c for c in columns if c.is_feature == features), key=lambda c: -c.separation)


def separation_bars(summary: Summary, *, features: bool = True) -> go.Figure:
    columns = most_separating(summary, features=features)[:MOST_COLUMNS]
    return profiles.bars(
        [profile.column for profile in columns],
        [profile.separation for profile in columns],
        title="Share of variation explained",
        texts=[f"{profile.separation:.0%}" for profile in columns],
    ).update_xaxes(range=[0, 1.2])


def heat_map(summary: Summary) -> go.Figure | None:
    columns, shown = _numeric_features(summary, MOST_COLUMNS), len(summary.cards)
    if not columns:
        return None
    return profiles.profile_heat_map(
        [profile.column for profile in columns],
        numbered(summary.names[:shown]),
        np.array([profile.contrasts[:shown] for profile in columns]),
        [[number(mean, step=profile.spread) for mean in profile.means[:shown]] for profile in columns],
    )


def radar(summary: Summary) -> go.Figure | None:
    """It takes three spokes to make a shape."""
    columns, shown = _numeric_features(summary, MOST_SPOKES), len(summary.cards)
    if len(columns) < 3:
        return None
    contrasts = np.array([profile.contrasts[:shown] for profile in columns])
    return profiles.radar([profile.column for profile in columns], numbered(summary.names[:shown]), contrasts)


def category_shares(summary: Summary, profile: CategoryProfile) -> go.Figure:
    shown = len(summary.cards)
    shares = np.array([*profile.shares[:shown], profile.overall])
    rows = [*numbered(summary.names[:shown]), "All rows"]
    return profiles.grid(shares, rows, profile.levels, text="%{z:.0%}", top=1, x=profile.column)


def centres(summary: Summary) -> pl.DataFrame:
    """Each numeric feature's mean per cluster, in its own units. Features go down, since they can be many."""
    columns = [profile for profile in summary.numbers if profile.is_feature]
    means = {
        name: pl.Series([profile.means[cluster] for profile in columns], dtype=pl.Float64)
        for cluster, name in enumerate(numbered(summary.names))
    }
    overall = [profile.mean for profile in columns]
    return pl.DataFrame({"Column": [profile.column for profile in columns], **means, "All rows": overall})


def _numeric_features(summary: Summary, most: int) -> list[NumberProfile]:
    return [c for c in most_separating(summary, features=True) if isinstance(c, NumberProfile)][:most]
