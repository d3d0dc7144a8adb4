"""An analysis as its reader sees it, in plain data: what pages, reports, links and saved files all show."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from clusterlab.core.arrays import Progress, no_progress
from clusterlab.dashboard.analysis.cards import Card, make_cards
from clusterlab.dashboard.analysis.describe import Description, describe
from clusterlab.dashboard.analysis.profiles import CategoryProfile, NumberProfile
from clusterlab.dashboard.analysis.rows import name_objects
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.trust import Finding, find
from clusterlab.dashboard.analysis.workspace import Workspace


@dataclass(frozen=True)
class Summary:
    source: str  # the file's name
    n_rows: int
    n_noise: int
    n_left_out: int
    finding: Finding
    names: tuple[str, ...]
    sizes: tuple[int, ...]
    cards: tuple[Card, ...]  # of the largest clusters
    numbers: tuple[NumberProfile, ...]
    categories: tuple[CategoryProfile, ...]


def finding_of(workspace: Workspace, analysis: Analysis) -> Finding:
    return workspace.remember(lambda: find(analysis), "finding", analysis.key)


def description_of(workspace: Workspace, analysis: Analysis) -> Description:
    return workspace.remember(lambda: describe(analysis), "description", analysis.key)


def summarise(
    workspace: Workspace, analysis: Analysis, edits: Mapping[int, str], progress: Progress = no_progress
) -> Summary:
    """`edits` are the names that the user gave to clusters."""
    description = description_of(workspace, analysis)
    name_rows = partial(name_objects, workspace, analysis.recipe)
    cards = workspace.remember(
        lambda: make_cards(analysis, description, name_rows, progress), "cards", analysis.key
    )
    return Summary(
        source=workspace.name,
        n_rows=analysis.table.n_rows,
        n_noise=analysis.n_noise,
        n_left_out=analysis.n_left_out,
        finding=finding_of(workspace, analysis),
        names=description.names(edits),
        sizes=analysis.sizes,
        cards=cards,
        numbers=description.numbers,
        categories=description.categories,
    )
