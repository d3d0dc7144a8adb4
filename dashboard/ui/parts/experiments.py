"""The Experiments page's parts: a paper's claims beside the measurements, and a grid of your own."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clusterlab.dashboard.analysis.methods import METHODS
from clusterlab.dashboard.analysis.recipe import Recipe, fingerprint
from clusterlab.dashboard.analysis.samples import SAMPLES
from clusterlab.dashboard.analysis.workspace import matrix_key
from clusterlab.dashboard.charts import exhibits, spreads
from clusterlab.dashboard.errors import TooSlowError
from clusterlab.dashboard.experiments import PRESETS, grid
from clusterlab.dashboard.experiments.exhibits import Cells, Example, Exhibit
from clusterlab.dashboard.experiments.preset import (
    BUNDLED,
    FORMS,
    HOW_JUDGED,
    MOST_SEEDS,
    Claim,
    Preset,
    Verdict,
    checks_by_form,
    side_by_side,
    tally,
    verdict_of,
    verdicts,
)
from clusterlab.dashboard.experiments.runs import Batch, Job, Runs
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.ui import show, state
from clusterlab.dashboard.ui.progress import working
from clusterlab.dashboard.ui.show import literal, note
from clusterlab.dashboard.wording import counted, joined

YOUR_OWN = "Your own"
OWN_SEEDS = 5
MOST_KEPT = 40
MOST_PROBLEMS = 8
FIRST_METHODS = ("kmeans", "pca-weighted", "fuzzy", "mixture")
FIRST_TABLES = ("iris", "wine", "penguins", "glass")
MARKS = (":green[:material/check:]", ":red[:material/close:]")
BADGES: Mapping[Verdict, tuple[str, str]] = {
    "holds": ("green", "check_circle"),
    "partly holds": ("orange", "contrast"),
    "does not hold for this reconstruction": ("red", "cancel"),
    "not measured": ("gray", "help"),
}
_lasting = partial(state.remembered, lasting=True)  # the page's settings outlast the open file


def choose() -> Preset | None:
    """A paper's preset, or None for an experiment of your own."""
    by_title = {preset.title: preset for preset in PRESETS.values()}
    titles = [*by_title, YOUR_OWN]
    return by_title.get(
        _lasting(
            st.pills, "Experiment", titles[0], options=titles, required=True, label_visibility="collapsed"
        )
    )


@contextmanager
def _experiment(
    name: str, usual_seeds: int, plan: Callable[[int], Iterable[Job]], *settings: object
) -> Iterator[Runs | None]:
    """The finished runs of exactly these settings. Until there are any, a button starts or continues them.

    The work is done after the block, so that the rest of the page can be read meanwhile.
    """
    with st.container(horizontal=True, vertical_alignment="bottom"):
        n_seeds, button = _seeds(name, usual_seeds), st.empty()
    status = st.container()
    kept = state.work().experiments
    key = fingerprint(name, n_seeds, *settings)
    batch = kept.get(key)
    if batch is not None and not batch.waiting:
        runs = batch.finish()
        button.markdown(f":material/task_alt: {counted(batch.size, 'run')} done")
        _failures(status, runs.problems)
        yield runs
        return
    label = "Run the experiment" if batch is None else "Continue"
    if pressed := button.button(label, key="run-experiment", type="primary", icon=":material/play_arrow:"):
        button.empty()
    elif batch is not None:
        status.info(
            f"Stopped after {len(batch.done):,} of {counted(batch.size, 'run')}, which are kept. "
            "Changing a setting stops it too, and so does reaching the time limit.",
            icon=":material/pause_circle:",
        )
    yield None
    if pressed:
        kept[key] = batch or Batch(plan(n_seeds))
        if len(kept) > MOST_KEPT:
            del kept[next(iter(kept))]
        # Running out of one click's time is a pause like Stop: the next click goes on from there.
        with status.container(), suppress(TooSlowError), working("Running the experiment") as progress:
            kept[key].finish(progress)
        st.rerun()


def _seeds(name: str, default: int) -> int:
    about = "Every run is repeated with this many seeds. More take longer, and give steadier means."
    limits: dict[str, Any] = {"min_value": 1, "max_value": MOST_SEEDS}
    return _lasting(st.number_input, "Seeds", default, key=f"seeds-{name}", width=130, help=about, **limits)


def _failures(place: DeltaGenerator, problems: list[str]) -> None:
    if problems:
        lines = [f"- {literal(problem)}" for problem in problems[:MOST_PROBLEMS]]
        lines += ["- The file of every run lists the rest."] * (len(problems) > MOST_PROBLEMS)
        place.warning(
            "\n".join(["Some runs failed, and are left out of the means.", *lines]), icon=":material/warning:"
        )


def introduce(preset: Preset) -> None:
    st.subheader(preset.title, anchor=False)
    st.caption(preset.paper)
    for column, (form, text) in zip(st.columns(2, gap="medium"), preset.forms.items(), strict=True):
        column.markdown(f"**{form}.** {text}")


def running(preset: Preset) -> AbstractContextManager[Runs | None]:
    return _experiment(preset.key, preset.n_seeds, preset.jobs)


def claims(preset: Preset, runs: Runs | None) -> None:
    st.subheader("What the paper claims", anchor=False)
    if runs is not None:
        _scoreboard(preset, runs)
    st.caption(HOW_JUDGED)
    for number, claim in enumerate(preset.claims, 1):
        with st.container(border=True):
            _claim(number, claim, runs)


def _scoreboard(preset: Preset, runs: Runs) -> None:
    judged = verdicts(preset, runs)
    for column, form in zip(st.columns(2, gap="medium"), FORMS, strict=True):
        counts = Counter(judged[form])
        lines = [f"{_badge(own)}: {counted(counts[own], 'claim')}" for own in BADGES if own in counts]
        column.markdown("  \n".join([f"**{form}**", *lines]))


def _claim(number: int, claim: Claim, runs: Runs | None) -> None:
    words, evidence = st.columns([2, 3], gap="medium")
    words.markdown(f"**{number}\\. {claim.says}**")
    if runs is None:
        evidence.caption(f"Not measured yet. {claim.rule}")
        return
    checks = checks_by_form(claim, runs)
    words.markdown(
        "\n\n".join(f"{form}, {tally(own)}:  \n{_badge(verdict_of(own))}" for form, own in checks.items())
    )
    words.caption(claim.rule)
    evidence.table(side_by_side(checks, *MARKS), border="horizontal", alt=f"The checks of claim {number}")


def _badge(verdict: Verdict) -> str:
    color, icon = BADGES[verdict]
    return f":{color}[:material/{icon}: **{verdict}**]"


def measurements(preset: Preset, runs: Runs) -> None:
    st.subheader("The measurements", anchor=False)
    tabs = {own.title: partial(_both_forms, own, runs) for own in preset.exhibits}
    tabs |= {own.title: partial(_example, own) for own in preset.examples}
    show.tabs(f"exhibits-{preset.key}", tabs)
    downloads(runs, preset.key)


def _both_forms(exhibit: Exhibit, runs: Runs) -> None:
    whiskers = " Whiskers reach one standard deviation over the seeds." * (not exhibit.is_grid)
    st.caption(exhibit.about + whiskers)
    panels = {form: exhibit.cells(runs.where(form=form)) for form in FORMS}
    limits = spreads.span(list(panels.values()), log=exhibit.look == "log lines")
    for column, form in zip(st.columns(2, gap="medium"), FORMS, strict=True):
        with column:
            st.markdown(f"**{form}**")
            if panels[form]:
                show.chart(_figure(exhibit, panels[form], limits), f"{exhibit.title}, {form.lower()}")
            with st.expander("As a table", key=f"table-{exhibit.title}-{form}"):
                show.table(exhibit.table(runs.where(form=form)), height="content")


def _example(example: Example) -> None:
    st.caption(example.about)
    for form in FORMS:
        st.markdown(f"**{form}**")
        if scatters := example.scatters(form):
            for column, own in zip(st.columns(len(scatters), gap="medium"), scatters, strict=True):
                with column:
                    st.caption(own.title)
                    chart = exhibits.classes(own.points, own.classes, own.misplaced, own.axes)
                    show.chart(chart, f"{own.title}, {form.lower()}")
        show.table(example.table(form), height="content")


def _figure(exhibit: Exhibit, cells: Cells, limits: list[float] | None = None) -> go.Figure:
    if exhibit.look == "dots":
        return spreads.dots(cells, x=exhibit.figure, limits=limits)
    if exhibit.look == "shares":
        return spreads.shares(cells, y=exhibit.places)
    if exhibit.look == "scores":
        return exhibits.scores(cells, y=exhibit.places)
    return spreads.lines(
        cells, x=exhibit.places, y=exhibit.figure, limits=limits, log=exhibit.look == "log lines"
    )


def departures(preset: Preset) -> None:
    st.subheader("Where this differs from the paper", anchor=False)
    st.markdown("\n".join(f"- {departure}" for departure in preset.departures))


def downloads(runs: Runs, name: str) -> None:
    with st.container(horizontal=True):
        show.download("Summary (CSV)", lambda: to_csv(runs.summary()), f"{name}-summary.csv")
        show.download("Every run (CSV)", lambda: to_csv(runs.every_run()), f"{name}-runs.csv")


def your_own() -> None:
    st.subheader(YOUR_OWN, anchor=False)
    st.markdown(
        "Each method runs at its defaults on each table, once for every seed, and all get the same prepared "
        "columns. You get the mean and spread of each score: against the known class if there is one, and "
        "internal scores such as the silhouette in any case."
    )
    session = state.session()
    yours = {}
    if session.workspace is not None:
        yours[f"{session.workspace.name} (your table)"] = grid.Subject(session.workspace, session.recipe)
    methods, tables, tell_k = _choose_grid(list(yours))
    if not (methods and tables):
        st.info("Choose at least one method and one table.")
        return

    def plan(n_seeds: int) -> Iterable[Job]:
        state.work().choices["grid-tables"] = (
            tables  # or opening a table would change them, and hide the runs
        )
        subjects = {name: yours.get(name) or grid.Subject(BUNDLED[name].open(), Recipe()) for name in tables}
        return grid.grid_jobs(subjects, methods, n_seeds, tell_k=tell_k)

    prepared = (
        (session.workspace and session.workspace.id, matrix_key(session.recipe), session.recipe.marked)
        if yours.keys() & tables
        else None
    )
    with _experiment("own", OWN_SEEDS, plan, methods, tables, tell_k, prepared) as runs:
        if runs is not None:
            _own_results(runs)


def _choose_grid(yours: list[str]) -> tuple[list[str], list[str], bool]:
    left, right = st.columns(2, gap="medium")
    first = [METHODS[key].title for key in FIRST_METHODS]
    methods = _lasting(
        left.multiselect, "Methods", first, options=list(grid.ENTRANTS), key="grid-methods", wrap=True
    )
    first = yours or [SAMPLES[key].title for key in FIRST_TABLES]
    about = "The table that you open on the Cluster page is offered too, as it is now prepared."
    tables = _lasting(
        right.multiselect,
        "Tables",
        first,
        options=[*yours, *BUNDLED],
        key="grid-tables",
        wrap=True,
        help=about,
    )
    about = "Otherwise a method chooses for itself, or gets the k with the best k-means silhouette."
    tell_k = _lasting(st.toggle, "Tell methods the true number of classes", True, help=about)
    return methods, tables, tell_k


def _own_results(runs: Runs) -> None:
    if scores := grid.grid_exhibits(runs):
        name = _lasting(
            st.selectbox, "Score", next(iter(scores)), options=list(scores), key="grid-score", width=260
        )
        exhibit = scores[name]
        st.caption(f"{exhibit.about} Shown are the mean and the standard deviation over the seeds.")
        show.chart(_figure(exhibit, exhibit.cells(runs)), f"{name} of each method on each table")
        show.table(exhibit.table(runs), height="content")
        if lacking := [table for table in runs.each("table") if not runs.where(table=table).values(name)]:
            note(f"There is no such score for {joined(lacking)}.")
        for sentence in grid.what_was_told(runs):
            note(sentence)
    downloads(runs, "experiment")
