"""`clusterlab experiments`: the papers' experiments, rerun."""

import sys
import textwrap
from pathlib import Path

import click
import polars as pl

from clusterlab.dashboard.cli.arguments import OUTPUT
from clusterlab.dashboard.experiments import PRESETS, manual
from clusterlab.dashboard.experiments.preset import (
    HOW_JUDGED,
    MOST_SEEDS,
    Preset,
    checks_by_form,
    tally,
    verdict_of,
)
from clusterlab.dashboard.experiments.runs import Batch, Runs
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.files import refuse_overwriting, writing
from clusterlab.dashboard.wording import counted

STEPS = 100


@click.command(epilog=f"The presets are {', '.join(PRESETS)}.")
@click.argument("presets", nargs=-1, type=click.Choice(list(PRESETS)), metavar="[PRESET]...")
@click.option("--seeds", type=click.IntRange(1, MOST_SEEDS), help="Runs to average.  [default: the preset's]")
@click.option("--csv", type=OUTPUT, help="Write every run's figures here.")
@click.option("--page", type=OUTPUT, help="Write the claims and all measurements here, as Markdown.")
def experiments(presets: tuple[str, ...], seeds: int | None, csv: Path | None, page: Path | None) -> None:
    """Rerun the papers' experiments, and judge their claims. With no preset named, all are run."""
    refuse_overwriting([], [csv, page])
    outcomes = []
    for preset in (PRESETS[key] for key in dict.fromkeys(presets or PRESETS)):
        n_seeds = seeds or preset.n_seeds
        outcomes.append(manual.Outcome(preset, n_seeds, _run(preset, n_seeds)))
        _report(*outcomes[-1])
    click.echo(HOW_JUDGED)
    if csv:
        frames = (
            runs.every_run().insert_column(0, pl.lit(own.key).alias("preset")) for own, _, runs in outcomes
        )
        with writing(csv) as file:
            file.write(to_csv(pl.concat(frames, how="diagonal_relaxed")))
    if page:
        words = ["clusterlab experiments", *presets, *([f"--seeds {seeds}"] if seeds else [])]
        with writing(page) as file:
            file.write(manual.page(outcomes, " ".join(words)).encode())


def _run(preset: Preset, n_seeds: int) -> Runs:
    with click.progressbar(
        length=STEPS, label=preset.title, file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        runs = Batch(preset.jobs(n_seeds)).finish(
            lambda share: bar.update(max(int(share * STEPS) - bar.pos, 0))
        )
        bar.update(STEPS - bar.pos)
    return runs


def _report(preset: Preset, n_seeds: int, runs: Runs) -> None:
    click.secho(f"{preset.title}, {counted(n_seeds, 'seed')}", bold=True)
    for claim in preset.claims:
        click.echo(f"\n  Claim: {claim.says}\n  Rule: {claim.rule}")
        for form, checks in checks_by_form(claim, runs).items():
            click.secho(f"    {form}: {verdict_of(checks)} ({tally(checks)})", bold=True)
            for check in checks:
                click.echo(f"      {check.case}: {check.marked('passes,', 'fails,')}")
    for title, about, tables in manual.measurements(preset, runs):
        click.secho(f"\n  Measured: {title}", bold=True)
        click.echo(textwrap.indent("\n\n".join([about, *tables]), "    "))
    click.echo()
    for line in (*(f"{form}: {text}" for form, text in preset.forms.items()), *preset.departures):
        click.echo(f"  {line}")
    for problem in runs.problems:
        click.echo(f"  Failed, and left out: {problem}")
    click.echo()
