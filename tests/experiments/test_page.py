from dataclasses import replace

import pytest
from streamlit.testing.v1 import AppTest

from clusterlab.dashboard.analysis.samples import SAMPLES
from clusterlab.dashboard.cli import APP
from clusterlab.dashboard.experiments import PRESETS
from clusterlab.dashboard.experiments.preset import FORMS, Preset
from clusterlab.dashboard.ui.state import Tab
from clusterlab.dashboard.ui.work import Session, Work


def opened(experiment, workspace=None):
    app = AppTest.from_file(str(APP.parents[1] / "pages" / "experiments.py"), default_timeout=120)
    app.session_state["tab"] = Tab(Work(Session(workspace), choices={"Experiment": experiment}))
    return app.run()


def methods(app):
    return next(box for box in app.multiselect if box.key.startswith("grid-methods"))


def n_charts(app):
    assert not app.exception
    return len(app.get("plotly_chart"))


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_a_preset_shows_its_claims_first_and_then_every_chart(preset, monkeypatch):
    jobs = [
        job
        for job in preset.jobs(1)
        if (
            job.run.table == "Iris"
            and job.run.method not in ("Harmony", "Memetic", "Ant colony", "Particle swarm")
        )
        or job.run.value in (25, 500)
    ]
    monkeypatch.setattr(Preset, "jobs", lambda *_: jobs)
    app = opened(preset.title)
    assert all(any(claim.says in text.value for text in app.markdown) for claim in preset.claims)
    assert n_charts(app) == 0
    app.button(key="run-experiment").click().run()
    assert len(app.table) == len(preset.claims)
    for exhibit in preset.exhibits:
        app.session_state[f"exhibits-{preset.key}"] = exhibit.title
        assert n_charts(app.run()) == 2
        assert any(exhibit.about in caption.value for caption in app.caption)
    for example in preset.examples:
        app.session_state[f"exhibits-{preset.key}"] = example.title
        assert n_charts(app.run()) == sum(len(example.scatters(form)) for form in FORMS)
        assert len(app.dataframe) == len(FORMS)


def test_results_are_shown_only_under_the_preparation_that_made_them():
    app = opened("Your own", SAMPLES["iris"].open())
    assert n_charts(app.button(key="run-experiment").click().run()) == 1
    session = app.session_state["tab"].work.session
    before = session.recipe
    session.recipe = replace(before, preparation=replace(before.preparation, scale="none"))
    assert n_charts(app.run()) == 0
    session.recipe = before
    assert n_charts(app.run()) == 1


def test_failed_runs_are_named_beside_those_that_worked():
    app = opened("Your own", SAMPLES["customers"].open())
    methods(app).set_value(["Guided k-means"]).run()
    assert n_charts(app.button(key="run-experiment").click().run()) == 0
    methods(app).select("Genie").run()
    assert n_charts(app.button(key="run-experiment").click().run()) == 1
    assert "needs labelled rows" in app.warning[0].value
