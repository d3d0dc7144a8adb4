"""Each thing a user does, through the library, with the steps before it done.

Memory is the process's growth.
"""

import gc
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.files import MATRICES, write_csv
from benchmarks.timing import Row, watching
from clusterlab.dashboard.analysis.answer import analyse
from clusterlab.dashboard.analysis.comparison import agreement, rivals
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.scores import all_scores
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.report.html import report
from clusterlab.dashboard.saved.archive import to_bytes


def actions(file: Path) -> dict[str, Callable[[], object]]:
    workspace, recipe = Workspace(file.read_bytes(), file.name), Recipe()

    def answer():
        return analyse(workspace, recipe)

    def compare():
        runs = [analyse(workspace, run) for run in [recipe, *rivals(workspace, recipe, [])[:3]]]
        return [all_scores(run) for run in runs], agreement([run.clustering.labels for run in runs])

    return {
        "Read": lambda: workspace.table(recipe),
        "Prepare": lambda: workspace.features(recipe),
        "Automatic answer": lambda: analyse(workspace, recipe),
        "Another k": lambda: analyse(workspace, recipe.with_parameters(n_clusters=7)),
        "Sweep of k": lambda: workspace.sweep(recipe),
        "Describe": lambda: (answer().verdict, answer().names, answer().cards),
        "Compare four methods": compare,
        "Export": lambda: to_csv(answer().export()),
        "Save": lambda: to_bytes(answer()),
        "Report": lambda: report(answer()),
        "Apply": lambda: answer().model.score(workspace.table(recipe), answer().names),
    }


def measured(file: Path) -> dict[str, tuple[float, float]]:
    """The seconds and megabytes of each action, done once and in order."""
    figures = {}
    for name, action in actions(file).items():
        gc.collect()
        with watching(os.getpid()) as memory:
            start = time.perf_counter()
            action()
            figures[name] = time.perf_counter() - start, max(memory) - memory[0]
    return figures


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        measured(write_csv(MATRICES["digits"](1)[:200], folder))  # first calls import and start threads
        for title, make in MATRICES.items():
            small, file = (write_csv(make(times), folder) for times in (1, 10))
            tenth = measured(small)
            for name, (seconds, megabytes) in measured(file).items():
                work = f"{name}, {title}, {file.stem}"
                yield Row(work, seconds, megabytes=megabytes, note=f"{tenth[name][0]:.2g} s on a tenth")
