import io
import json
import zipfile
from dataclasses import fields, make_dataclass, replace
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clusterlab.core.rules import Rule
from clusterlab.dashboard.analysis import answer, cards, workspace
from clusterlab.dashboard.analysis.answer import Analysis, analyse
from clusterlab.dashboard.analysis.methods import METHODS
from clusterlab.dashboard.columns.interpret import read_table
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.reading.table import ReadOptions
from clusterlab.dashboard.saved import conversion, migrations, schema
from clusterlab.dashboard.saved.archive import DOCUMENT, from_bytes, is_saved, to_bytes
from clusterlab.dashboard.scoring.batches import score_all
from tests.saved.building import analysed, as_workbook, by_kmeans, by_method, people, saved_bytes
from tests.saved.fixtures import FOLDER, KINDS, NEW_ROWS, kinds_in

FIXTURES = sorted(FOLDER.parent.glob("version_*/**/*.clusterlab"))
TOLD = ("source", "n_rows", "sizes", "verdict", "names", "cards", "profiles", "receipt", "steps", "methods")


def told(summary):
    return repr([getattr(summary, name) for name in TOLD])


@pytest.fixture(scope="module")
def whole():
    return saved_bytes(people(), with_data=True)


def rewritten(data, edit=None, /, **parts):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()} | parts
    if edit:
        document = json.loads(entries[DOCUMENT])
        edit(document)
        entries[DOCUMENT] = json.dumps(document)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("method", METHODS)
def test_every_method_reopens_without_refitting_and_scores_its_own_rows_alike(method, monkeypatch):
    table = people(errors=METHODS[method].uses_errors)
    table[3, "age"] = None
    analysis = analysed(table, by_method(method))
    analysis.rename(0, "Mine")
    data, export = to_bytes(analysis, with_data=True), analysis.export()

    for step in ("fit", "judge", "stability", "profile_columns", "make_cards"):
        monkeypatch.setattr(answer, step, None)
    for module, step in ((workspace, "prepare"), (workspace, "read_file"), (migrations, "read_table")):
        monkeypatch.setattr(module, step, None)
    again = from_bytes(data)
    assert analyse(again.workspace, analysis.recipe) is again
    assert (told(again), again.given_names) == (told(analysis), {0: "Mine"})
    assert again.export().equals(export)
    assert type(again.clustering) is type(analysis.clustering)
    assert again.features.steps == analysis.features.steps
    np.testing.assert_array_equal(again.features.matrix, analysis.features.matrix)

    scored = again.model.score(analysis.table, again.names).results
    free = np.ones(len(table), bool) if analysis.given is None else analysis.given.codes < 0
    assert scored.filter(free).equals(export[:, table.width :].filter(free))


def test_the_table_comes_back_as_it_was_read():
    rows = [f"0{n};{n}.200,5 €;{n % 28 + 1}.02.2024;{n},5 ± 0,{n}; North ;" for n in range(1, 30)]
    text = "\n".join(["A title", "id;price;day;mass;^zone$;empty", *rows, "030;oops;;;NA;"])
    first = analysed(text.encode())
    table, again = first.table, from_bytes(to_bytes(first, with_data=True)).table
    assert again.cells().equals(table.cells())
    assert (again.options, again.set_aside, again.notes) == (table.options, table.set_aside, table.notes)
    for column, stored in zip(table.columns.values(), again.columns.values(), strict=True):
        for part in fields(column):
            read, back = getattr(column, part.name), getattr(stored, part.name)
            assert read.to_list() == back.to_list() if isinstance(read, pl.Series) else read == back
    assert {column.kind for column in table.columns.values()} == {"number", "date", "category", "empty"}


def test_a_reopened_analysis_can_be_changed_and_saved_again(whole):
    analysis = from_bytes(whole)
    assert analyse(analysis.workspace, by_kmeans(2)).clustering.n_clusters == 2
    assert told(from_bytes(to_bytes(analysis, with_data=True))) == told(analysis)


def test_a_field_or_a_setting_that_clusterlab_has_lost_damages_nothing(whole, monkeypatch):
    kept = [item for item in fields(cards.Card) if item.name != "typical"]
    monkeypatch.setitem(
        conversion.CLASSES, schema.SavedCard, make_dataclass("Card", [item.name for item in kept])
    )

    def with_old_setting(document):
        for parameters in (document["data"]["parameters"], document["summary"]["recipe"]["parameters"]):
            parameters["old_name"] = 1

    assert from_bytes(rewritten(whole, with_old_setting)).recipe == by_kmeans()


def test_the_schema_has_every_field_of_the_classes_that_it_restores():
    for saved, own in conversion.CLASSES.items():
        assert {item.name for item in fields(own)} <= saved.model_fields.keys(), own


def test_a_workbook_is_kept_as_it_was_given():
    data = as_workbook(people())
    assert not is_saved(data, "people.xlsx")
    saved = saved_bytes(data, with_data=True)
    assert is_saved(saved, "renamed.zip")
    assert from_bytes(saved).workspace.data == data


def test_a_result_that_is_all_noise_is_saved_too():
    recipe = replace(by_method("dbscan"), parameters={"eps": 1e-6, "min_samples": 5})
    assert from_bytes(saved_bytes(people(), recipe)).model is None
    model = from_bytes(saved_bytes(people(), recipe, with_data=True)).model
    scored = model.score(read_table(people(9, seed=1).write_csv().encode(), ""), ())
    assert scored.results["cluster"].to_list() == [0] * 9


def test_the_parts_are_plain_json_and_parquet(whole):
    with zipfile.ZipFile(io.BytesIO(whole)) as archive:
        document = json.loads(archive.read(DOCUMENT), parse_constant=pytest.fail)
        centers = document["summary"]["model"]["rule"]["centers"]
        values = pq.read_table(io.BytesIO(archive.read(centers["part"])))["values"].to_numpy()
        assert archive.read("data") == people().write_csv().encode()
    assert (document["format"], document["version"]) == ("clusterlab", 2)
    np.testing.assert_array_equal(values.reshape(centers["shape"]), analysed(people()).clustering.centers)


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.relative_to(FOLDER.parent).as_posix())
def test_files_of_every_released_version_open_whole_and_score_as_they_did(path):
    expected, first = json.loads(path.with_suffix(".json").read_text("utf-8")), from_bytes(path.read_bytes())
    for saved in (first, from_bytes(to_bytes(first, with_data=True))):
        assert saved.names[0] == "Renamed"
        assert list(saved.sizes) == expected.get("sizes", list(saved.sizes))
        assert isinstance(saved, Analysis) == ("fitted" in expected)
        if "fitted" in expected:
            assert saved.clustering.labels.tolist() == expected["fitted"]
        if "sums" in expected:
            read = {
                n: c.values.sum() if c.kind == "number" else c.kind for n, c in saved.table.columns.items()
            }
            assert read == pytest.approx(expected["sums"])
        for key in expected.keys() & {"new", "own"}:
            rows = NEW_ROWS.read_bytes() if key == "new" else saved.workspace.data
            scored = score_all(saved.model, partial(read_table, rows, ""), ReadOptions(), saved.names)
            assert scored.results["cluster"].to_list() == expected[key]


def test_a_version_1_grouping_and_alternatives_come_back():
    grouped, auto = (
        from_bytes((NEW_ROWS.parent / f"{n}.clusterlab").read_bytes()) for n in ("replicates", "alternatives")
    )
    assert (grouped.features.fitted.grouping.group_by, len(grouped.features.matrix)) == ("id", 40)
    assert [(own.relation, own.n_clusters) for own in auto.levels if own.relation != "default"] == [
        ("coarser", 2),
        ("finer", 4),
    ]


def test_every_kind_of_rule_is_in_the_schema_and_has_a_fixture_of_this_version():
    def kinds(rule):
        return {vars(rule).get("kind")}.union(*map(kinds, rule.__subclasses__())) - {None}

    assert set().union(*map(kinds_in, FOLDER.glob("*.clusterlab"))) == KINDS == kinds(Rule)


def test_a_newer_file_is_refused_as_such(whole):
    with pytest.raises(UserError, match=r"newer Clusterlab.*version 3"):
        from_bytes(rewritten(whole, lambda document: document.update(version=3, more="unknown")))


def test_a_file_cut_short_or_with_a_changed_byte_is_refused_or_unharmed(whole):
    expected = told(from_bytes(whole))
    for length in (0, 3, 100, len(whole) // 2, len(whole) - 5):
        with pytest.raises(UserError, match="damaged"):
            from_bytes(whole[:length])
    n_refused = 0
    for place in range(0, len(whole), len(whole) // 60):
        try:
            found = told(from_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]))
        except UserError:
            n_refused += 1
        else:
            assert found == expected
    assert n_refused > 45


@pytest.mark.parametrize(
    "edit",
    [
        lambda d: d.update(format="other"),
        lambda d: d["data"]["table"]["columns"].pop(),
        lambda d: d["data"]["table"]["columns"][0].update(kind="date"),
        lambda d: d["summary"].update(given_names={"7": "x"}),
        lambda d: d["summary"].update(model=None),
        lambda d: d["summary"]["model"]["rule"].update(kind="os.system"),
        lambda d: d["summary"]["model"]["rule"].update(centres=d["summary"]["model"]["rule"].pop("centers")),
        lambda d: d["summary"]["model"]["rule"]["centers"].update(shape=[1, 9]),
        lambda d: d["summary"]["model"]["rule"]["centers"].update(shape=[9, 1]),
        lambda d: d["summary"]["model"]["rule"]["centers"].update(shape=[10**6, 10**6]),
        lambda d: d["summary"]["model"]["rule"]["centers"].update(part="../centers.parquet"),
        lambda d: d["summary"]["model"]["rule"].update(centers=[[1, 2, 3]]),
        lambda d: d["summary"]["model"]["rule"].update(centers={"part": "data"}),
        lambda d: d["summary"]["model"]["fitted"]["encoders"].pop(),
        lambda d: d["summary"]["model"]["fitted"]["encoders"][0].update(spread=0),
        lambda d: d["summary"]["model"]["fitted"]["encoders"][0].update(centre=0),
        lambda d: d["summary"]["suggested_names"].pop(),
        lambda d: d["summary"]["verdict"].update(kind="great"),
        lambda d: d["summary"]["numbers"][0]["means"].pop(),
        lambda d: d["data"]["clustering"].update(labels=d["summary"]["model"]["reach"]["radii"]),
        lambda d: d["data"]["clustering"].update(memberships=d["summary"]["model"]["reach"]["radii"]),
    ],
)
def test_parts_that_do_not_fit_are_refused(whole, edit):
    from_bytes(rewritten(whole))
    with pytest.raises(UserError, match="damaged"):
        from_bytes(rewritten(whole, edit))


def test_other_data_under_the_same_results_are_refused():
    old = (NEW_ROWS.parent / "auto.clusterlab").read_bytes()
    with pytest.raises(UserError, match="do not match"):
        from_bytes(rewritten(old, data=people(99).write_csv()))


def test_size_is_limited_before_and_after_unpacking(whole, monkeypatch):
    monkeypatch.setenv("CLUSTERLAB_MAX_UNPACKED_MEGABYTES", "2")
    monkeypatch.setenv("CLUSTERLAB_MAX_MEGABYTES", "1")
    from_bytes(whole)
    with pytest.raises(UserError, match="larger than 1 MB"):
        from_bytes(whole + bytes(1_000_000))
    with pytest.raises(UserError, match=r"Unpacked.*2 MB"):
        from_bytes(rewritten(whole, data=bytes(3_000_000)))
    repeated = io.BytesIO()
    pq.write_table(pa.table({"values": np.zeros(900_000)}), repeated, compression="none")
    swollen = rewritten(
        whole,
        lambda document: document["summary"]["model"]["rule"]["centers"].update(
            part="many", shape=[300_000, 3]
        ),
        many=repeated.getvalue(),
    )
    with pytest.raises(UserError, match=r"Unpacked.*2 MB"):
        from_bytes(swollen)
