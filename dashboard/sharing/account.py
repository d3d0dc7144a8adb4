"""All that the reader of a report, a link or a saved file is told."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from clusterlab.core.arrays import Progress, no_progress
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.summary import Summary, summarise
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.reading.receipt import receipt
from clusterlab.dashboard.sharing.bubbles import Bubbles, bubbles_of
from clusterlab.dashboard.sharing.paragraph import methods_paragraph, release
from clusterlab.dashboard.sharing.privacy import without_rows


@dataclass(frozen=True)
class Account:
    summary: Summary
    bubbles: Bubbles
    receipt: tuple[str, ...]
    steps: tuple[str, ...]
    methods: str
    made: date
    release: str


def account_of(
    workspace: Workspace,
    analysis: Analysis,
    edits: Mapping[int, str],
    *,
    with_rows: bool,
    progress: Progress = no_progress,
) -> Account:
    """Unless it goes `with_rows`, it names no row and quotes no cell."""
    summary = summarise(workspace, analysis, edits, progress)
    return Account(
        summary=summary if with_rows else without_rows(summary, analysis, edits),
        bubbles=bubbles_of(workspace, analysis),
        receipt=tuple(receipt(analysis.table, quoting=with_rows)),
        steps=tuple(step.text for step in analysis.features.steps),
        methods=methods_paragraph(workspace, analysis, summary),
        made=date.today(),
        release=release(),
    )
