"""The presets at a tiny size, and the command that writes them up."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from sklearn.metrics import normalized_mutual_info_score

from clusterlab import core
from clusterlab.core.methods.guided import keep_share
from clusterlab.dashboard.cli import main
from clusterlab.dashboard.experiments import PRESETS, manual, rough_fuzzy_paper, ufcm_paper
from clusterlab.dashboard.experiments.preset import DEFAULT, FORMS, PUBLISHED, checks_by_form, labelled
from clusterlab.dashboard.experiments.runs import TOLD_K, TOLD_NOTHING, Batch
from harness.samples import load, zscore


def is_tiny(run):
    is_slow_rival = run.form == PUBLISHED and run.method in ("Harmony", "Memetic", "Ant colony")
    return (run.table == "Iris" and not is_slow_rival) or (run.setting, run.value) == (ufcm_paper.SAMPLES, 25)


@cache
def tiny(key):
    return Batch(job for job in PRESETS[key].jobs(1) if is_tiny(job.run)).finish()


@pytest.mark.parametrize("key", PRESETS)
def test_a_preset_runs_in_both_forms_and_can_be_written_up(key):
    preset, runs = PRESETS[key], tiny(key)
    assert runs.problems == []
    for form in FORMS:
        checks = [check for claim in preset.claims for check in checks_by_form(claim, runs)[form]]
        assert any(check.passed is not None for check in checks)
    page = manual.page([manual.Outcome(preset, 1, runs)], "the command")
    assert all(claim.says in page for claim in preset.claims)
    assert "nan" not in page.split()


@pytest.mark.parametrize("name", ["hepatitis", "heart", "contraceptive"])
def test_presets_take_every_column_and_row_of_a_table(name):
    assert np.array_equal(labelled(name.title()).raw, load(name)[0])


def test_guided_kmeans_is_scored_on_the_rows_whose_label_it_lacked():
    X, classes = load("iris")
    known = keep_share(classes, 0.1, seed=0)
    labels = core.guided_kmeans(zscore(X), known).labels
    measured = tiny("weighted").where(form=DEFAULT, method="Weighted k-means", setting="").mean("NMI")
    assert measured == pytest.approx(normalized_mutual_info_score(classes[known < 0], labels[known < 0]))
    assert measured != pytest.approx(normalized_mutual_info_score(classes, labels))


def test_only_kmeans_is_told_k_among_the_searches():
    told = {(run.method == "k-means", run.told) for run in tiny("gravitational").all}
    assert told == {(True, TOLD_K), (False, TOLD_NOTHING)}


def test_iterations_are_plain_steps_from_one_start():
    X, runs = (
        zscore(load("iris")[0]),
        tiny("rough-fuzzy").where(form=DEFAULT, setting=rough_fuzzy_paper.SUPPRESSION),
    )
    start = core.rough_fuzzy_cmeans(X, 3, suppression=0.5, init="random").center_history[0]
    plain = core.fuzzy_cmeans(X, 3, m=2, init=start, accelerate=False)
    assert runs.where(method="Fuzzy c-means").mean("Iterations") == plain.n_iter
    assert runs.where(value=0.5).mean("Iterations") == core.rough_fuzzy_cmeans(X, 3, init=start).n_iter


def test_a_cycle_does_not_pass_for_speed():
    jobs = [
        job for job in PRESETS["rough-fuzzy"].jobs(1) if job.run.form == PUBLISHED and job.run.value == 0.1
    ]
    unsettled = [run.figures for run in Batch(jobs).finish().all if not run.figures["Settled"]]
    assert unsettled
    assert all(figures == {"Iterations": 300, "Settled": 0} for figures in unsettled)


def test_the_leak_is_named_wherever_it_is_scored():
    preset = PRESETS["rough-fuzzy"]
    texts = [claim.rule for claim in preset.claims if "iterations" not in claim.says]
    texts += [exhibit.about for exhibit in preset.exhibits if exhibit.figure in rough_fuzzy_paper.SCORES]
    assert len(texts) == 7
    assert all("leaks" in text for text in texts)
    assert all("by the class" in told for told in tiny("rough-fuzzy").where(form=PUBLISHED).each("told"))


def test_timed_methods_share_a_start_and_only_published_rivals_sum_samples(monkeypatch):
    calls = []
    for name, method in ufcm_paper.METHODS.items():

        def spy(objects, k, method=method, **options):
            calls.append(options)
            return method(objects, k, max_iter=2, **options)

        monkeypatch.setitem(ufcm_paper.METHODS, name, spy)
    runs = Batch(job for job in PRESETS["uncertain"].jobs(1) if job.run.value == 25).finish()
    summing = [
        (run.form, run.method) for run, call in zip(runs.all, calls, strict=True) if call.get("by_sample")
    ]
    assert summing == [(PUBLISHED, "UK-means"), (PUBLISHED, "UFCM")]
    uncertain = [
        (run.form, run.method) for run, call in zip(runs.all, calls, strict=True) if "published" in call
    ]
    assert uncertain == [(PUBLISHED, "UFCM")]
    assert all(np.array_equal(call["init"], calls[0]["init"]) for call in calls)


def test_the_command_writes_every_run_and_the_page(tmp_path):
    csv, page = tmp_path / "runs.csv", tmp_path / "page.md"
    arguments = ["experiments", "weighted", "rough-fuzzy", "--seeds", "1", "--csv", csv, "--page", page]
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    runs, text = pl.read_csv(csv, infer_schema_length=None), page.read_text(encoding="utf-8")
    assert runs.height == len(PRESETS["weighted"].jobs(1)) + len(PRESETS["rough-fuzzy"].jobs(1))
    accuracy = runs.filter(preset="weighted", table="Wine", form=DEFAULT, method="k-means")["Accuracy"].item()
    assert f"against {accuracy:.3f}" in text
    assert f"against {accuracy:.3f}" in result.output
    assert "clusterlab experiments weighted rough-fuzzy --seeds 1" in text
    for exhibit in (*PRESETS["weighted"].exhibits, *PRESETS["weighted"].examples):
        assert f"Measured: {exhibit.title}" in text
        assert f"Measured: {exhibit.title}" in result.output
    assert str(tmp_path) not in text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["nothing"], "gravitational"),
        (["--seeds", "0"], "range"),
        (["--page", "no/such/page.md"], "no folder"),
    ],
)
def test_the_command_refuses_before_it_works(arguments, said, monkeypatch):
    monkeypatch.setattr(Batch, "finish", lambda *_: pytest.fail("it ran"))
    result = CliRunner().invoke(main, ["experiments", *arguments])
    assert result.exit_code != 0
    assert said in result.output


def test_every_table_that_a_preset_names_is_bundled():
    tables = {job.run.table for preset in PRESETS.values() for job in preset.jobs(1)} - {"Simulated"}
    assert all(labelled(table).n_classes > 1 for table in tables)
