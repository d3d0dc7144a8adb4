"""The full write-up: each preset's claims beside all that was measured, in Markdown."""

import os
import platform
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from clusterlab.dashboard.experiments.preset import (
    FORMS,
    HOW_JUDGED,
    Preset,
    checks_by_form,
    side_by_side,
    verdict_of,
    verdicts,
)
from clusterlab.dashboard.experiments.runs import Runs
from clusterlab.dashboard.wording import counted

INTRODUCTION = """\
# Experiments

Each preset reruns one paper's experiments on the bundled tables, in two forms: **as published**, as far as
the method can be rebuilt from the paper's prose, and **by default**, as Clusterlab runs it. The papers'
formulas and tables were missing from the copies at hand, so only claims that the prose makes are tested."""


class Outcome(NamedTuple):
    preset: Preset
    n_seeds: int
    runs: Runs


def page(outcomes: Sequence[Outcome], command: str) -> str:
    machine = (
        f"{platform.system()} {platform.machine()} with {counted(os.cpu_count() or 1, 'core')}, "
        f"Python {platform.python_version()} and NumPy {np.__version__}"
    )
    blocks = [
        INTRODUCTION,
        "## Verdicts",
        _wrapped(f"{HOW_JUDGED} A ± is the standard deviation over the seeds."),
        f"Written by `{command}`,\non {machine}.",
        _table(
            pl.concat(
                verdicts(preset, runs).insert_column(0, pl.lit(preset.title).alias("Preset"))
                for preset, _, runs in outcomes
            )
        ),
        *(block for outcome in outcomes for block in _section(*outcome)),
    ]
    return "\n\n".join(blocks) + "\n"


def _section(preset: Preset, n_seeds: int, runs: Runs) -> Iterator[str]:
    yield f"## {preset.title}"
    yield _wrapped(f"{preset.paper} {counted(len(runs.all), 'run')}, with {counted(n_seeds, 'seed')}.")
    yield _bullets([f"**{form}.** {text}" for form, text in preset.forms.items()])
    yield "Where this differs from the paper:"
    yield _bullets(preset.departures)
    if runs.problems:
        yield "Runs that failed, and are left out of the means:"
        yield _bullets(runs.problems)
    for claim in preset.claims:
        checks = checks_by_form(claim, runs)
        yield f"### Claim: {claim.says.removesuffix('.')}"
        yield _wrapped(claim.rule)
        verdict = ["**Verdict**", *(f"**{verdict_of(own)}**" for own in checks.values())]
        yield f"{_table(side_by_side(checks))}\n{_line(verdict)}"
    for title, about, tables in measurements(preset, runs):
        yield f"### Measured: {title}"
        yield _wrapped(about)
        yield from tables


def measurements(preset: Preset, runs: Runs) -> Iterator[tuple[str, str, list[str]]]:
    """Each exhibit's title, what it shows, and a table for each form."""
    for exhibit in preset.exhibits:
        about = f"{exhibit.figure}. " * (exhibit.figure != exhibit.title) + exhibit.about
        yield exhibit.title, about, [_of_form(form, exhibit.table(runs.where(form=form))) for form in FORMS]
    for example in preset.examples:
        yield example.title, example.about, [_of_form(form, example.table(form)) for form in FORMS]


def _of_form(form: str, frame: pl.DataFrame) -> str:
    """Padded, so that it reads in a terminal too."""
    rows = [(f"{form}: {frame.columns[0]}", *frame.columns[1:]), *frame.rows()]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, tuple("-" * width for width in widths))
    return "\n".join(_line(list(map(str.ljust, row, widths, strict=True))) for row in rows)


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 120, subsequent_indent=indent, break_on_hyphens=False)


def _bullets(items: Sequence[str]) -> str:
    return "\n".join(_wrapped(f"- {item}", "  ") for item in items)


def _table(frame: pl.DataFrame) -> str:
    return "\n".join(map(_line, [frame.columns, ["---"] * frame.width, *frame.rows()]))


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
