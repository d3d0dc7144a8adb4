"""The rules, on made-up measurements that bear each claim out and that contradict it."""

from dataclasses import replace

import pytest

from clusterlab.dashboard.experiments import (
    PRESETS,
    gravitational_paper,
    rough_fuzzy_paper,
    ufcm_paper,
    weighted_iris,
    weighted_paper,
)
from clusterlab.dashboard.experiments.preset import (
    DEFAULT,
    FORMS,
    KMEANS,
    PUBLISHED,
    Check,
    ahead,
    finds_k,
    labelled,
    leads,
    verdict_of,
    verdicts,
)
from clusterlab.dashboard.experiments.runs import Run, Runs

HOLDS, PARTLY, FAILS = "holds", "partly holds", "does not hold for this reconstruction"


def weighted_figures(run, true):
    error = {5: 2, 90: 1}.get(run.value, 0) if true else {5: 1, 90: 2}.get(run.value, 1)
    weights = (0.1, 0.1, 0.5, 0.3) if true else (0.5, 0.3, 0.1, 0.1)
    figures = {"Accuracy": 0.9 if (run.method == KMEANS) != true else 0.6}
    figures |= {"Clusters": labelled(run.table).n_classes + error, weighted_paper.K_ERROR: error}
    figures |= {weighted_iris.cumulative_name(rank): 0.98 if true else 0.9 for rank in (1, 2)}
    figures |= {weighted_iris.START_CLASSES: 2 + true, weighted_iris.BEFORE: 0.5, weighted_iris.AFTER: true}
    return figures | dict(zip(weighted_paper.IRIS_WEIGHTS, weights, strict=True))


def gravitational_figures(run, true):
    columns = gravitational_paper.PAPER_COLUMNS.get(run.table, [])
    chosen = {gravitational_paper.chosen_name(j): (j in columns) == true for j in range(1, 14)}
    chosen |= {gravitational_paper.laplacian_name(j): (j in columns) == true for j in range(1, 14)}
    accuracy = 0.9 if (run.method == gravitational_paper.SEARCH) == true else 0.6
    k = gravitational_paper.PAPER_K.get(run.table, [4])[-1] + (not true)
    return {"Accuracy": accuracy, "Clusters": k, **chosen}


def rough_fuzzy_figures(run, true):
    if run.setting:
        count = 50 if run.value is None else 10 + 10 * run.value if true else 60 - 10 * run.value
        return {"Iterations": count, "Settled": 1, rough_fuzzy_paper.IF_SETTLED: count}
    score = {"RS-SFC": 0.8, "k-means": 0.9 if run.table == "Wine" else 0.6, "Fuzzy c-means": 0.7}[run.method]
    return dict.fromkeys(rough_fuzzy_paper.SCORES, score if true else 1 - score)


def uncertain_figures(run, true):
    if run.setting:
        return {
            ufcm_paper.TIME: {"UK-means": 100, "UFCM": 150 if true else 500, "I-UFCM": 9 if true else 110}[
                run.method
            ]
        }
    score = {"UK-means": 0.6, "UFCM": 0.5 if run.table == "Balance" else 0.7, "I-UFCM": 0.8}[run.method]
    return dict.fromkeys(ufcm_paper.SCORES, score if true else 1 - score)


MADE_UP = {
    "weighted": weighted_figures,
    "gravitational": gravitational_figures,
    "rough-fuzzy": rough_fuzzy_figures,
    "uncertain": uncertain_figures,
}


def judged(key, figures):
    runs = Runs(tuple(replace(job.run, figures=figures(job.run)) for job in PRESETS[key].jobs(2)))
    return verdicts(PRESETS[key], runs)


@pytest.mark.parametrize("key", PRESETS)
@pytest.mark.parametrize("true_form", FORMS)
def test_every_verdict_follows_the_measurements_of_its_own_form(key, true_form):
    table = judged(key, lambda run: MADE_UP[key](run, run.form == true_form))
    for form in FORMS:
        assert set(table[form]) == {HOLDS if form == true_form else FAILS}


@pytest.mark.parametrize("key", PRESETS)
def test_runs_that_all_failed_give_no_verdict(key):
    table = judged(key, lambda run: {})
    assert set(table[PUBLISHED]) == set(table[DEFAULT]) == {"not measured"}


def test_a_claim_that_fails_on_one_table_partly_holds():
    table = judged("weighted", lambda run: weighted_figures(run, run.table != "Wine"))
    assert table[PUBLISHED].to_list() == [*[HOLDS] * 4, PARTLY, HOLDS, PARTLY, PARTLY]


@pytest.mark.parametrize(("lost", "verdict"), [(["Wine", "Iris"], HOLDS), (["Wine", "Iris", "Heart"], FAILS)])
def test_three_quarters_of_eight_tables_are_six(lost, verdict):
    def figures(run):
        return {"F1": 0.9 if run.method == "RS-SFC" and run.table not in lost else 0.5}

    assert judged("rough-fuzzy", figures)[DEFAULT][1] == verdict


@pytest.mark.parametrize(("milliseconds", "verdict"), [(10, HOLDS), (11, FAILS)])
def test_nine_tenths_less_time_is_taken_literally(milliseconds, verdict):
    table = judged(
        "uncertain", lambda run: {ufcm_paper.TIME: milliseconds if run.method == "I-UFCM" else 100}
    )
    assert table[PUBLISHED][3] == verdict


@pytest.mark.parametrize(
    ("passed", "verdict"),
    [
        ([True, True], HOLDS),
        ([True, False], PARTLY),
        ([True, False, False], FAILS),
        ([True, None], "not measured"),
        ([], "not measured"),
    ],
)
def test_the_verdict_counts_the_checks(passed, verdict):
    assert verdict_of([Check("", one, "") for one in passed]) == verdict


def test_a_lead_below_the_margin_is_a_tie():
    assert ahead("", 0.705, 0.7).passed
    assert ahead("", 0.704, 0.7) == Check("", False, "0.704 against 0.700 (a tie)")


def test_the_best_rival_counts_and_a_missing_one_voids_the_check():
    runs = Runs(
        tuple(Run("t", name, 0, figures={"F": f}) for name, f in {"a": 0.8, "b": 0.5, "c": 0.9}.items())
    )
    assert leads("", runs, "F", "a", "b", "c") == Check("", False, "0.800 against 0.900 (c)")
    assert leads("", runs, "F", "a", "b", "absent").passed is None


@pytest.mark.parametrize(("ks", "passed"), [([3, 3, 2], True), ([3, 2], False), ([2, 4], False)])
def test_k_must_be_found_in_most_runs_and_not_on_average(ks, passed):
    runs = Runs(tuple(Run("t", "m", seed, figures={"Clusters": k}) for seed, k in enumerate(ks)))
    assert finds_k("t", runs, [3]).passed is passed
