import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clusterlab.dashboard.analysis import summary as summaries
from clusterlab.dashboard.analysis import workspace as workspaces
from clusterlab.dashboard.analysis.catalogue import METHODS
from clusterlab.dashboard.analysis.results import exported
from clusterlab.dashboard.analysis.summary import summarise
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.export import to_xlsx
from clusterlab.dashboard.reading.read import read_table
from clusterlab.dashboard.sharing.archive import DOCUMENT, from_bytes, is_saved, to_bytes
from clusterlab.dashboard.sharing.saved import freeze, thaw
from tests.sharing.building import analysed, by_kmeans, by_method, people, saved_bytes
from tests.sharing.fixtures import FOLDER, KINDS, kinds_in

FIXTURES = sorted(FOLDER.parent.glob("version_*/*.clusterlab"))


@pytest.fixture(scope="module")
def whole():
    return saved_bytes(people(), with_rows=True)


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
    workspace, analysis = analysed(table, by_method(method))
    summary = summarise(workspace, analysis, {0: "Mine"})
    export = exported(analysis, summary.names)
    saved = from_bytes(to_bytes(freeze(workspace, analysis, {0: "Mine"}, with_rows=True)))

    monkeypatch.setattr(workspaces, "run", None)
    monkeypatch.setattr(workspaces, "prepare", None)
    for step in ("find", "describe", "make_cards"):
        monkeypatch.setattr(summaries, step, None)
    reopened, _, edits = thaw(saved)
    again = reopened.analyse(saved.recipe)
    assert edits == {0: "Mine"}
    assert summarise(reopened, again, edits) == summary
    assert exported(again, summary.names).equals(export)
    assert type(again.clustering) is type(analysis.clustering)
    assert again.features.steps == analysis.features.steps
    np.testing.assert_array_equal(again.features.matrix, analysis.features.matrix)

    scored = saved.model.score(analysis.table, summary.names).results
    free = np.ones(len(table), bool) if analysis.given is None else analysis.given.codes < 0
    assert scored.filter(free).equals(export[:, table.width :].filter(free))


def test_a_reopened_analysis_can_be_changed_and_saved_again(whole):
    workspace, analysis, edits = thaw(from_bytes(whole))
    assert workspace.analyse(by_kmeans(2)).clustering.n_clusters == 2
    again = from_bytes(to_bytes(freeze(workspace, analysis, edits, with_rows=True)))
    assert again.account.summary == from_bytes(whole).account.summary


def test_a_workbook_is_kept_as_it_was_given():
    data = to_xlsx(people())
    assert not is_saved(data, "people.xlsx")
    saved = saved_bytes(data, with_rows=True)
    assert is_saved(saved, "renamed.zip")
    assert thaw(from_bytes(saved))[0].data == data


def test_a_result_that_is_all_noise_is_saved_too():
    recipe = replace(by_method("dbscan"), parameters={"eps": 1e-6, "min_samples": 5})
    saved = from_bytes(saved_bytes(people(), recipe))
    scored = saved.model.score(read_table(people(9, seed=1).write_csv().encode(), ""), ())
    assert scored.results["cluster"].to_list() == [0] * 9


def test_the_parts_are_plain_json_and_parquet(whole):
    with zipfile.ZipFile(io.BytesIO(whole)) as archive:
        document = json.loads(archive.read(DOCUMENT), parse_constant=pytest.fail)
        centers = document["model"]["rule"]["centers"]
        values = pq.read_table(io.BytesIO(archive.read(centers["part"])))["values"].to_numpy()
        assert archive.read("data") == people().write_csv().encode()
    assert (document["format"], document["version"]) == ("clusterlab", 1)
    np.testing.assert_array_equal(values.reshape(centers["shape"]), analysed(people())[1].clustering.centers)


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_files_of_every_released_version_still_open_and_score(path):
    expected, saved = json.loads(path.with_suffix(".json").read_text()), from_bytes(path.read_bytes())
    workspace, analysis, edits = thaw(saved)
    assert analysis.clustering.labels.tolist() == expected["fitted"]
    assert summarise(workspace, analysis, edits).names[0] == "Renamed"
    table = read_table(path.with_name("new_rows.csv").read_bytes(), "")
    assert (
        saved.model.score(table, saved.account.summary.names).results["cluster"].to_list() == expected["new"]
    )


def test_every_kind_of_rule_and_result_has_a_fixture():
    assert set().union(*map(kinds_in, FIXTURES)) == KINDS


def test_a_newer_file_is_refused_as_such(whole):
    with pytest.raises(UserError, match=r"newer Clusterlab.*version 2"):
        from_bytes(rewritten(whole, lambda document: document.update(version=2, more="unknown")))


def test_a_file_cut_short_or_with_a_changed_byte_is_refused_or_unharmed(whole):
    expected = from_bytes(whole).account
    for length in (0, 3, 100, len(whole) // 2, len(whole) - 5):
        with pytest.raises(UserError, match="damaged"):
            from_bytes(whole[:length])
    n_refused = 0
    for place in range(0, len(whole), len(whole) // 60):
        try:
            account = from_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]).account
        except UserError:
            n_refused += 1
        else:
            assert account == expected
    assert n_refused > 45


@pytest.mark.parametrize(
    "edit",
    [
        lambda d: d.update(format="other"),
        lambda d: d.update(model=None),
        lambda d: d["model"]["rule"].update(kind="os.system"),
        lambda d: d["model"]["rule"].update(centres=d["model"]["rule"].pop("centers")),
        lambda d: d["model"]["rule"]["centers"].update(shape=[1, 9]),
        lambda d: d["model"]["rule"]["centers"].update(shape=[9, 1]),
        lambda d: d["model"]["rule"]["centers"].update(shape=[10**6, 10**6]),
        lambda d: d["model"]["rule"]["centers"].update(part="../centers.parquet"),
        lambda d: d["model"]["rule"].update(centers=[[1, 2, 3]]),
        lambda d: d["model"]["rule"].update(centers={"part": "data"}),
        lambda d: d["model"]["fitted"]["encoders"].pop(),
        lambda d: d["model"]["fitted"]["encoders"][0].update(spread=0),
        lambda d: d["model"]["fitted"]["encoders"][0].update(centre=0),
        lambda d: d["account"]["summary"]["names"].pop(),
        lambda d: d["account"]["summary"]["finding"].update(verdict="great"),
        lambda d: d["account"]["summary"]["numbers"][0]["means"].pop(),
        lambda d: d["rows"]["clustering"].update(labels=d["model"]["reach"]["radii"]),
        lambda d: d["rows"]["clustering"].update(memberships=d["model"]["reach"]["radii"]),
    ],
)
def test_parts_that_do_not_fit_are_refused(whole, edit):
    from_bytes(rewritten(whole))
    with pytest.raises(UserError, match="damaged"):
        from_bytes(rewritten(whole, edit))


def test_other_data_under_the_same_results_are_refused(whole):
    with pytest.raises(UserError, match="do not match"):
        thaw(from_bytes(rewritten(whole, data=people(99).write_csv())))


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
        lambda document: document["model"]["rule"]["centers"].update(part="many", shape=[300_000, 3]),
        many=repeated.getvalue(),
    )
    with pytest.raises(UserError, match=r"Unpacked.*2 MB"):
        from_bytes(swollen)
