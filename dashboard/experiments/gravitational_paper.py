"""The gravitational search paper: how often each K and each column is chosen, and accuracy against rivals."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from clusterlab import core
from clusterlab.core.arrays import Floats, Progress
from clusterlab.core.methods.gravitational.optimizers import OptimizerName
from clusterlab.dashboard.experiments.exhibits import Cells, Exhibit, by_table
from clusterlab.dashboard.experiments.preset import (
    AHEAD,
    DEFAULT,
    KMEANS,
    PUBLISHED,
    Check,
    Claim,
    Preset,
    ahead,
    check,
    finds_k,
    labelled,
    leads,
    leads_on,
    rival_kmeans,
    scored,
)
from clusterlab.dashboard.experiments.runs import TOLD_K, Figures, Job, Run, Runs, Spread

SEARCH = "Gravitational search"
RIVALS: dict[str, OptimizerName] = {
    "Particle swarm": "swarm",
    "Harmony": "harmony",
    "Memetic": "memetic",
    "Ant colony": "ants",
}
CANCER = "Breast cancer (Wisconsin)"
TABLES = ("Iris", "Wine", "Glass", "Haberman", "Bupa", CANCER, "Vowel", "Contraceptive")
# The published fitness takes several times as long as the default one.
RIVAL_TABLES = {PUBLISHED: TABLES[:2], DEFAULT: TABLES}

# What the paper's prose reports. Columns count from 1.
PAPER_K = {"Iris": [3], "Wine": [3], "Glass": [5, 6], "Haberman": [2], "Bupa": [2], CANCER: [2]}
PAPER_COLUMNS = {"Iris": [3, 4], "Wine": [1, 6, 7, 13], "Glass": [1, 3, 4, 7], "Haberman": [1, 3]}
PAPER_HABERMAN = 0.625


def plan(form: str, seed: int) -> Iterator[Job]:
    for table in TABLES:
        runs = [Run(table, SEARCH, seed, form), Run(table, KMEANS, seed, form, TOLD_K)]
        runs += [Run(table, rival, seed, form) for rival in RIVALS if table in RIVAL_TABLES[form]]
        yield from (Job(run, partial(_measure, run)) for run in runs)


def _measure(run: Run, progress: Progress) -> Figures:
    table = labelled(run.table)
    X = table.matrix(run.form)
    if run.method == KMEANS:
        return scored(rival_kmeans(X, table.n_classes, run.form, run.seed, progress), table.classes)
    optimizer, published = RIVALS.get(run.method, "gravitational"), run.form == PUBLISHED
    result = core.search_clusters(
        X, optimizer=optimizer, published=published, seed=run.seed, progress=progress
    )
    weights = () if result.feature_weights is None else result.feature_weights
    chosen = {chosen_name(number): weight > 0 for number, weight in enumerate(weights, 1)}
    smooth = _paper_laplacian(X) if run.method == SEARCH else {}
    return scored(result, table.classes) | chosen | smooth


def _paper_laplacian(X: Floats) -> dict[str, float]:
    """The paper counts a higher score as better, so its score is taken to be the complement of ours."""
    return {laplacian_name(number): 1 - score for number, score in enumerate(core.laplacian_scores(X), 1)}


def chosen_name(column: int) -> str:
    return f"Column {column} chosen"


def laplacian_name(column: int) -> str:
    return f"Column {column} Laplacian score"


def _by_column(runs: Runs, table: str, name: Callable[[int], str]) -> dict[int, Spread]:
    own = runs.where(table=table, method=SEARCH)
    return {number: own.spread(name(number)) for number, _ in enumerate(labelled(table).columns, 1)}


def _listed(columns: list[int]) -> str:
    return ", ".join(map(str, columns)) or "none"


def _finds_k(runs: Runs) -> list[Check]:
    return [finds_k(table, runs.where(table=table, method=SEARCH), ks) for table, ks in PAPER_K.items()]


def _finds_columns(runs: Runs) -> list[Check]:
    checks = []
    for table, wanted in PAPER_COLUMNS.items():
        shares = _by_column(runs, table, chosen_name)
        usual = [number for number, share in shares.items() if share.mean > 0.5]
        checks.append(check(f"{table}: {_listed(wanted)}", usual == wanted, _listed(usual), shares[1].mean))
    return checks


def _petals_score_higher(runs: Runs) -> list[Check]:
    scores = {number: own.mean for number, own in _by_column(runs, "Iris", laplacian_name).items()}
    named = PAPER_COLUMNS["Iris"]
    best_other = max(score for number, score in scores.items() if number not in named)
    return [ahead(f"Column {number}", scores[number], best_other) for number in named]


def _beats_searches(runs: Runs) -> list[Check]:
    tables = [table for form in runs.each("form") for table in RIVAL_TABLES[form]]
    return [leads(table, runs.where(table=table), "Accuracy", SEARCH, *RIVALS) for table in tables]


def _reaches_haberman(runs: Runs) -> list[Check]:
    accuracy = runs.where(table="Haberman", method=SEARCH).mean("Accuracy")
    return [check("Haberman", accuracy >= PAPER_HABERMAN, f"{accuracy:.3f}", accuracy)]


def _k_shares(runs: Runs) -> Cells:
    searches = runs.where(method=SEARCH)
    every_k = sorted(set(searches.values("Clusters")))
    found = {table: searches.where(table=table).values("Clusters") for table in TABLES}
    return {
        table: {f"{k:g}": Spread(ks.count(k) / len(ks), math.nan) for k in every_k}
        for table, ks in found.items()
        if ks
    }


def _accuracy_by_k(runs: Runs) -> Cells:
    searches = runs.where(method=SEARCH)
    every_k = sorted(set(searches.values("Clusters")))
    return {
        table: {
            f"{k:g}": searches.where(table=table).having("Clusters", k).spread("Accuracy") for k in every_k
        }
        for table in searches.each("table")
    }


def _every_column(runs: Runs, name: Callable[[int], str]) -> Cells:
    return {
        table: {str(number): own for number, own in _by_column(runs, table, name).items()} for table in TABLES
    }


PRESET = Preset(
    key="gravitational",
    title=SEARCH,
    paper="Zhang, Du, Wang and Wang, on clustering and feature selection by gravitational search.",
    forms={
        PUBLISHED: "30 agents climb the paper's penalised I-index for 100 iterations, on the raw columns. No "
        "search is told the number of classes. k-means is, and runs once from random rows.",
        DEFAULT: "The same agents and moves climb Clusterlab's likelihood gain, on z-scored columns. No "
        "search is told the number of classes. Clusterlab's k-means is.",
    },
    n_seeds=3,
    plan=plan,
    claims=(
        Claim(
            "It finds the number of clusters, K, by itself.",
            "A table passes if more than half of the runs find the K that the paper reports.",
            _finds_k,
        ),
        Claim(
            "It keeps choosing columns 3 and 4 of Iris, and a named few of Wine, Glass and Haberman.",
            "A table passes if the columns chosen in more than half of the runs are exactly those that the "
            "paper reports, counted from 1.",
            _finds_columns,
        ),
        Claim(
            "Columns 3 and 4 of Iris also have the higher Laplacian scores.",
            f"A column passes if its score is above those of columns 1 and 2 {AHEAD}. The score depends on "
            "the table alone, and not on the search.",
            _petals_score_higher,
        ),
        Claim(
            "It is more accurate than k-means on all eight tables.",
            f"A table passes if its mean accuracy is above that of k-means {AHEAD}.",
            leads_on(TABLES, "Accuracy", SEARCH, KMEANS),
        ),
        Claim(
            "It is more accurate than particle swarm, harmony, memetic and ant colony searches.",
            f"A table passes if its mean accuracy is above that of the best of the four {AHEAD}, all "
            "climbing the same fitness. The published fitness is slow, so with it the rivals run on Iris and "
            "Wine only. They are our update rules, not the cited authors' programs.",
            _beats_searches,
        ),
        Claim(
            f"Its accuracy on Haberman is {PAPER_HABERMAN:.1%}.",
            "The check passes if the mean accuracy is at least that.",
            _reaches_haberman,
        ),
    ),
    exhibits=(
        by_table("Accuracy", "Rows of surplus clusters count as wrong."),
        Exhibit(
            "How often each K",
            "The share of the runs that ended with each K.",
            "Share of runs",
            "K",
            _k_shares,
            "shares",
        ),
        Exhibit(
            "Accuracy for each K",
            "The mean accuracy of the runs that ended with each K. It is blank where none did.",
            "Accuracy",
            "K",
            _accuracy_by_k,
            "scores",
        ),
        Exhibit(
            "How often each column",
            "The share of the runs that chose each column, counted from 1 in the file's order.",
            "Share of runs",
            "Column",
            partial(_every_column, name=chosen_name),
            "shares",
        ),
        Exhibit(
            "Laplacian scores",
            "How well neighbouring rows agree on each column, whatever the search chose. Higher is better, "
            "as in the paper: this is 1 minus the score that Clusterlab shows elsewhere.",
            "Laplacian score",
            "Column",
            partial(_every_column, name=laplacian_name),
            "scores",
        ),
    ),
    departures=(
        "The rivals are our own small update rules, one for each family that the paper compares with. They "
        "are not the cited authors' programs, and they get 100 iterations where the paper gave them 500.",
        "Our Vowel is Deterding's (11 English vowels), where the paper most likely used the six Telugu "
        "vowels. We take its Cancer to be the Wisconsin table of nine ratings, and its CMC is Contraceptive.",
        "The paper does not define its score LS, and counts a higher one as better. We take it to be 1 minus "
        "the usual Laplacian score, over each row's 5 nearest neighbours.",
        "The paper multiplies the fitness by Kmax - K (its equation 20). Where Kmax is 2 we use 1, as every "
        "fitness would be 0. None of these tables is small enough for that.",
        "The paper averages 20 runs. A few seeds give only rough frequencies, so raise them before quoting "
        "one.",
    ),
)
