"""`clusterlab run`: cluster a file."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

from clusterlab.core.scaling import Scale
from clusterlab.dashboard.analysis.catalogue import METHODS
from clusterlab.dashboard.analysis.describe import sentence, traits
from clusterlab.dashboard.analysis.recipe import Recipe, Value
from clusterlab.dashboard.analysis.results import exported
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.scores import class_scores, silhouettes
from clusterlab.dashboard.analysis.selection import with_features
from clusterlab.dashboard.analysis.summary import description_of, finding_of
from clusterlab.dashboard.analysis.trust import dropped_columns
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.cli.files import (
    INPUT,
    OUTPUT,
    json_option,
    read_bytes,
    reading_options,
    refuse_overwriting,
    writing,
)
from clusterlab.dashboard.export import to_csv, to_xlsx
from clusterlab.dashboard.preprocessing.preparation import ErrorKind, MissingValues, Preparation
from clusterlab.dashboard.reading.table import ReadOptions

Command = Callable[..., None]


def _pair_option(
    *names: str, metavar: str, help: str, kind: Any = click.STRING
) -> Callable[[Command], Command]:
    """A repeatable NAME=VALUE option, which arrives as a dictionary."""

    def gather(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
        pairs = [text.rpartition("=") for text in texts]
        if not all(name for name, _, _ in pairs):
            raise click.BadParameter(f"it must have the form {metavar}.")
        return {name: kind.convert(value, option, context) for name, _, value in pairs}

    return click.option(*names, multiple=True, callback=gather, metavar=metavar, help=f"{help} Repeatable.")


@click.command()
@click.argument("file", type=INPUT)
@click.option("--method", type=click.Choice(list(METHODS)), default="auto", show_default=True, metavar="NAME")
@click.option("--k", type=int, help="The number of clusters.  [default: chosen from the data]")
@_pair_option("--set", "settings", metavar="NAME=VALUE", help="A setting; see `clusterlab methods`.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--column", "columns", multiple=True, help="Cluster on these columns only. Repeatable.")
@click.option("--label", help="The column of known classes. It is scored against, and guides `guided`.")
@_pair_option("--role", "roles", metavar="COLUMN=ROLE", help="feature, identifier, describe or ignored.")
@click.option("--scale", type=click.Choice(get_args(Scale)), default="zscore", show_default=True)
@click.option("--gaps", type=click.Choice(get_args(MissingValues)), default="fill", show_default=True)
@_pair_option("--error", "error_of", metavar="ERROR=COLUMN", help="Pair an error column with its values.")
@click.option("--error-kind", type=click.Choice(get_args(ErrorKind)), default="sd", show_default=True)
@click.option("--errors/--no-errors", "use_errors", default=True, help="Whether the table's errors count.")
@click.option("--group-by", metavar="COLUMN", help="Rows that share this ID are replicates of one object.")
@click.option("--group-cut", metavar="TEXT", help="The ID is what stands before the last TEXT, such as _.")
@_pair_option(
    "--log", "logs", metavar="COLUMN=true|false", help="Whether to take the column's log.", kind=click.BOOL
)
@_pair_option(
    "--weight", "weights", metavar="COLUMN=NUMBER", help="Multiply the scaled column.", kind=click.FLOAT
)
@click.option("--missing-codes/--keep-codes", default=True, help="Whether -999 and the like are gaps.")
@click.option("--tame-extremes/--keep-extremes", default=True, help="Whether extreme values are pulled in.")
@click.option("--reduce", is_flag=True, help="Leave out redundant columns (attribute reduction).")
@reading_options
@click.option("--out", type=OUTPUT, help="Write every row with its cluster, as CSV or .xlsx.")
@click.option(
    "--save", type=OUTPUT, help="Write the analysis as a .clusterlab file, for `apply` or to reopen."
)
@click.option("--report", "report_path", type=OUTPUT, help="Write a report, as one HTML file.")
@click.option("--with-data", is_flag=True, help="Put the rows into the saved file and the report.")
@json_option
def run(
    file: Path,
    method: str,
    k: int | None,
    settings: dict[str, Value],
    seed: int,
    columns: tuple[str, ...],
    label: str | None,
    reading: ReadOptions,
    out: Path | None,
    save: Path | None,
    report_path: Path | None,
    with_data: bool,
    as_json: bool,
    **preparing: Any,
) -> None:
    """Cluster FILE."""
    refuse_overwriting([file], [out, save, report_path])
    workspace = Workspace(read_bytes(file), file.name)
    if label:
        preparing["roles"][label] = "class"
    recipe = Recipe(reading, Preparation(**preparing), method, METHODS[method].checked(settings), seed)
    if k is not None:
        recipe = recipe.with_parameters(n_clusters=k)
    if columns:
        recipe = replace(
            recipe, preparation=with_features(workspace.table(recipe), recipe.preparation, columns)
        )
    analysis = workspace.analyse(recipe)
    report = _report(workspace, analysis)
    if out:
        write = to_xlsx if out.suffix.lower() == ".xlsx" else to_csv
        with writing(out) as stream:
            stream.write(write(exported(analysis, report["names"]), analysis.table.options))
    if save or report_path:
        _share(workspace, analysis, save, report_path, with_data)
    click.echo(json.dumps(report, indent=2) if as_json else _in_words(report))


def _share(
    workspace: Workspace, analysis: Analysis, save: Path | None, page: Path | None, with_data: bool
) -> None:
    # These bring pydantic, jinja2 and Plotly, which a plain run should not wait for.
    from clusterlab.dashboard.sharing.saved import freeze

    saved = freeze(workspace, analysis, {}, with_rows=with_data)
    if save:
        from clusterlab.dashboard.sharing.archive import to_bytes

        with writing(save) as stream:
            stream.write(to_bytes(saved))
    if page:
        from clusterlab.dashboard.sharing.report import report

        with writing(page) as stream:
            stream.write(report(saved.account, (workspace, analysis) if with_data else None))


def _report(workspace: Workspace, analysis: Analysis) -> dict[str, Any]:
    finding, description = finding_of(workspace, analysis), description_of(workspace, analysis)
    result, n_clustered = analysis.clustering, analysis.table.n_rows - analysis.n_left_out
    dropped = dropped_columns(analysis)
    return {
        "method": analysis.method.key,
        "k": result.n_clusters,
        "sizes": analysis.sizes,
        "noise": analysis.n_noise,
        "left_out": analysis.n_left_out,
        "silhouette": silhouettes(analysis).mean,
        "verdict": finding.verdict,
        "headline": finding.headline,
        "choice": finding.choice,
        "objective": result.objective,
        "iterations": result.n_iter,
        "converged": result.converged,
        "features": [name for name in dict.fromkeys(analysis.features.sources) if name not in dropped],
        "names": description.suggested_names,
        "sentences": [
            sentence(size / n_clustered, traits([*description.numbers, *description.categories], cluster))
            for cluster, size in enumerate(analysis.sizes)
        ],
        "against_class": {name.lower(): score for name, score in class_scores(analysis).items()},
        "notes": [*analysis.table.notes, *(step.text for step in analysis.features.steps), *finding.cautions],
    }


def _in_words(report: dict[str, Any]) -> str:
    lines = [f"{report['headline']}.", report["choice"], ""]
    for number, (name, text) in enumerate(zip(report["names"], report["sentences"], strict=True), start=1):
        lines += [f"{number}. {name}", f"   {text}"]
    scores = {"silhouette": report["silhouette"], **report["against_class"]}
    lines += ["", "  ".join(f"{name} {score:.2f}" for name, score in scores.items() if score is not None)]
    return "\n".join([*lines, *(f"- {note}" for note in report["notes"])])
