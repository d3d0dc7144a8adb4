"""`clusterlab run`: cluster a file."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

import click

from clusterlab.core.scaling import Scale
from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.cards import sentences
from clusterlab.dashboard.analysis.methods import METHODS
from clusterlab.dashboard.analysis.recipe import Recipe, Value
from clusterlab.dashboard.analysis.scores import class_scores
from clusterlab.dashboard.analysis.segments import segment_summary
from clusterlab.dashboard.analysis.verdict import level_in_full, level_in_short
from clusterlab.dashboard.api import Result, analysis_of
from clusterlab.dashboard.cli.arguments import INPUT, OUTPUT, json_option, reading_options
from clusterlab.dashboard.export import append_csv
from clusterlab.dashboard.files import refuse_overwriting, refuse_replacing_analysis, writing
from clusterlab.dashboard.preprocessing.preparation import ErrorKind, MissingValues, Preparation
from clusterlab.dashboard.reading.receipt import doubts
from clusterlab.dashboard.reading.reshaped import Reshape
from clusterlab.dashboard.reading.table import ReadOptions
from clusterlab.dashboard.scoring.model import accuracy_note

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
@click.option("--one-row-per", metavar="COLUMN", help="Gather the rows that share this ID, or DATES:day.")
@click.option(
    "--summary", "summaries", multiple=True, metavar="HOW:COLUMN", help="Such as sum:Sales. Repeatable."
)
@click.option("--spread", metavar="COLUMN", help="Give each of its values a column; or DATES:hour.")
@click.option("--as-of", metavar="DATE", help="Recency counts from it.  [default: the last date in FILE]")
@click.option("--transpose", is_flag=True, help="Cluster the columns, as the samples of a gene matrix.")
@click.option("--most-variable", type=click.IntRange(0), metavar="N", help="Keep N columns; 0 keeps all.")
@click.option("--log-values/--raw-values", default=None, help="Whether the whole matrix is logged.")
@click.option("--scale-rows/--keep-levels", default=None, help="Whether only each row's shape counts.")
@click.option("--column", "columns", multiple=True, help="Cluster on these columns only. Repeatable.")
@click.option("--label", help="The column of known classes. It is scored against, and guides `guided`.")
@_pair_option("--role", "roles", metavar="COLUMN=ROLE", help="feature, identifier, describe or ignored.")
@click.option("--scale", type=click.Choice(get_args(Scale)), default="zscore", show_default=True)
@click.option(
    "--gaps",
    type=click.Choice(get_args(MissingValues)),
    default="fill",
    show_default=True,
    help="Impute missing values, or drop their rows.",
)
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
@click.option("--missing-codes/--keep-codes", default=True, help="Whether -999 and the like mean missing.")
@click.option("--tame-extremes/--keep-extremes", default=True, help="Whether outliers are clipped.")
@click.option("--shared-unit/--own-units", default=None, help="Whether all columns are scaled as one.")
@click.option("--keep-hidden", is_flag=True, help="Use the rows that a workbook hides.")
@click.option("--reduce", is_flag=True, help="Leave out redundant columns (attribute reduction).")
@reading_options
@click.option("--out", type=OUTPUT, help="Write every row with its cluster, as CSV or .xlsx.")
@click.option("--lines", is_flag=True, help="Write the rows of FILE to --out, and not the reshaped ones.")
@click.option(
    "--save", type=OUTPUT, help="Write the analysis as a .clusterlab file, for `apply` or to reopen."
)
@click.option("--report", "report", type=OUTPUT, help="Write a report, as one HTML file.")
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
    lines: bool,
    save: Path | None,
    report: Path | None,
    with_data: bool,
    as_json: bool,
    **preparing: Any,
) -> None:
    """Cluster FILE."""
    refuse_overwriting([file], [out, save, report])
    refuse_replacing_analysis(out, report)
    reshape = Reshape(**{own.name: preparing.pop(own.name) for own in fields(Reshape)})
    recipe = Recipe(
        reading, Preparation(**preparing), method, METHODS[method].checked(settings), seed, reshape=reshape
    )
    analysis = analysis_of(file, recipe, k=k, columns=columns, label=label or None)
    # NumPy and polars both let go of the interpreter, so the parts of the answer share the cores.
    with ThreadPoolExecutor(1) as pool:
        levels = pool.submit(lambda: analysis.levels)
        notes = [*doubts(analysis.table), *analysis.steps, *analysis.verdict.cautions]
        if offer := analysis.workspace.offer(analysis.recipe):
            notes.insert(0, f"{offer.finding} {offer.action} with {offer.options}.")
        if out:
            _export(analysis, out, lines=lines)
        _ = analysis.silhouettes  # kept for the printed answer
        levels.result()
    if save:
        from clusterlab.dashboard.saved.archive import to_bytes  # a plain run should not wait for pydantic

        with writing(save) as stream:
            stream.write(to_bytes(analysis, with_data=with_data))
        if not with_data:
            notes.append(
                f"{accuracy_note(analysis.without_rows(with_model=True).model)} --with-data is exact."
            )
    if report:
        Result(analysis).report(report, with_data=with_data)
    click.echo(_as_json(analysis, notes) if as_json else _in_words(analysis, notes))


def _export(analysis: Analysis, out: Path, *, lines: bool) -> None:
    table, frame = analysis.sheet(lines=lines)
    with writing(out) as stream:
        if out.suffix.lower() == ".xlsx":
            from clusterlab.dashboard.xlsx import to_xlsx

            stream.write(to_xlsx([(table, frame)], segment_summary(analysis)))
        else:
            append_csv(frame, stream, table.options, first=True)


def _as_json(analysis: Analysis, notes: list[str]) -> str:
    result, verdict = analysis.clustering, analysis.verdict
    answer = {
        "method": analysis.method.key,
        "k": result.n_clusters,
        "sizes": analysis.sizes,
        "noise": analysis.n_noise,
        "left_out": analysis.n_left_out,
        "silhouette": analysis.silhouettes.mean,
        "verdict": verdict.kind,
        "headline": verdict.headline,
        "choice": verdict.choice,
        "stability": analysis.stability().tolist(),
        "levels": [level_in_full(level) for level in analysis.levels],
        "objective": result.objective,
        "iterations": result.n_iter,
        "converged": result.converged,
        "features": analysis.used_columns,
        "names": analysis.names,
        "sentences": sentences(analysis),
        "against_class": {name.lower(): score for name, score in class_scores(analysis).items()},
        "notes": notes,
    }
    return json.dumps(answer, indent=2)


def _in_words(analysis: Analysis, notes: list[str]) -> str:
    lines = [f"{analysis.verdict.headline}.", analysis.verdict.choice, ""]
    for number, (name, text) in enumerate(zip(analysis.names, sentences(analysis), strict=True), start=1):
        lines += [f"{number}. {name}", f"   {text}"]
    if others := [level_in_short(own) for own in analysis.levels]:
        lines += ["", f"Levels, each for --k: {'; '.join(others)}."]
    scores = {"Silhouette": analysis.silhouettes.mean, **class_scores(analysis)}
    lines += ["", "  ".join(f"{name.lower()} {own:.2f}" for name, own in scores.items() if own is not None)]
    return "\n".join([*lines, *(f"- {note}" for note in notes)])
