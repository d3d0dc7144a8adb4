import base64
import re
import runpy
import subprocess
import sys
from dataclasses import replace

import pytest

from clusterlab.dashboard import limits
from clusterlab.dashboard.analysis.answer import analyse
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.api import cluster_file
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.reading.table import ReadOptions
from clusterlab.dashboard.report.html import report
from clusterlab.dashboard.report.script import script_for
from clusterlab.dashboard.saved.links import from_query, to_query
from tests.saved.building import analysed, by_kmeans, command, people

ODD = 'it\'s """{x}\\ </script><b>é'
CHOICES = Recipe(
    ReadOptions(separator=","),
    Preparation(roles={"region": "feature"}, weights={ODD: 0.5}, scale="robust"),
    "guided",
    {"find_new": False, "max_iter": 20},
    seed=7,
    marked={ODD: (0, 1, 2), "rest": (3, 4, 5)},
)


@pytest.mark.parametrize(("recipe", "name"), [(Recipe(), "t.csv"), (CHOICES, "a'b\"\nc.csv")])
def test_the_script_reproduces_the_export(recipe, name, tmp_path, monkeypatch):
    workspace = Workspace(people().rename({"age": ODD}).write_csv().encode(), f"../{name}")
    analysis = analyse(workspace, recipe)
    analysis.rename(1, ODD + "\nraise SystemExit")
    (tmp_path / name).write_bytes(workspace.data)
    (tmp_path / "script.py").write_text(script_for(analysis), "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["script.py"])
    runpy.run_path("script.py")
    expected = analysis.export()
    assert (tmp_path / name.replace(".csv", "-clusters.csv")).read_bytes() == to_csv(expected)


def test_the_script_warns_of_another_file(tmp_path):
    people().write_csv(tmp_path / "t.csv")
    with pytest.warns(UserWarning, match="not the file that was analysed"):
        cluster_file(tmp_path / "t.csv", by_kmeans(), sha256="0" * 64)


def test_an_address_carries_every_setting_and_leaves_defaults_out():
    assert to_query("iris", Recipe(), {}) == {"sample": "iris"}
    assert from_query(to_query("iris", CHOICES, {2: ODD})["settings"]) == (CHOICES, {2: ODD})
    assert from_query('{"parameters":{"n_clusters":"3.0"}}')[0].parameters == {"n_clusters": 3}
    assert to_query("iris", replace(CHOICES, marked={"many": tuple(range(900))}), {}) is None


@pytest.mark.parametrize(
    "settings",
    [
        '{"method":"kme',
        "[]",
        '{"path":"table.csv"}',
        '{"reading":{"url":"x"}}',
        '{"method":"eval"}',
        '{"seed":-1}',
        '{"method":"kmeans","parameters":{"n_init":1000000}}',
        '{"parameters":{"progress":"x"}}',
        '{"preparation":{"scale":"cubic"}}',
    ],
)
def test_bad_settings_in_an_address_are_refused(settings):
    with pytest.raises(UserError):
        from_query(settings)


def test_the_methods_paragraph_states_what_was_done():
    recipe = Recipe(method="fuzzy", parameters={"n_clusters": 3, "m": 1.5}, seed=4)
    analysis = analysed(people(), recipe)
    text = analysis.methods
    first, second, third = analysis.sizes
    facts = [
        "150 rows on 3 variables (age, spend and visits)",
        "We standardised each column",
        "Fuzzy c-means (Bezdek 1981), with m = 1.5",
        "random seed 4",
        "We set the number of clusters",
        f"(n = {first}, {second} and {third})",
        "Hennig 2007",
    ]
    assert [fact for fact in facts if fact not in text] == []


def test_a_report_shows_users_text_as_text_and_holds_rows_only_if_asked():
    analysis = analysed(people().rename({"age": ODD}))
    analysis.rename(0, ODD)
    page = report(analysis, with_rows=True).decode()
    body = page.split("<script>")[0]
    assert "</script>" not in body
    assert "<b>é" not in body
    assert all(target.startswith("data:") for target in re.findall(r'(?:src|href)="([^"]*)', body))
    inside = base64.b64decode(re.findall(r"text/csv;base64,([^\"]*)", body)[-1].replace("&#43;", "+"))
    assert inside == to_csv(analysis.export())


def test_the_command_writes_a_report_without_rows_unless_asked(tmp_path):
    people().write_csv(tmp_path / "t.csv")
    for flags in ((), ("--with-data",)):
        command(
            "run", tmp_path / "t.csv", "--method", "kmeans", "--k", 1, "--report", tmp_path / "r.html", *flags
        )
        assert ("person-" in (tmp_path / "r.html").read_text("utf-8")) == bool(flags)


def test_a_plain_run_does_not_import_what_sharing_needs():
    code = (
        "import sys, clusterlab.dashboard.cli.run; print({'pydantic', 'jinja2', 'plotly'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("address", "variables", "hosted"),
    [
        ("127.0.0.1", {}, False),
        ("localhost", {}, False),
        ("0.0.0.0", {}, True),
        ("", {}, True),
        ("0.0.0.0", {"CLUSTERLAB_HOSTED": "0"}, False),
        ("127.0.0.1", {"CLUSTERLAB_HOSTED": "1"}, True),
    ],
)
def test_an_address_that_others_can_reach_brings_the_hosted_limits(address, variables, hosted, monkeypatch):
    monkeypatch.setattr(limits.os, "environ", dict(variables))
    limits.listen_on(address)
    assert limits.current_limits() == (limits.HOSTED if hosted else limits.Limits())
