import io
import json
from datetime import date

import numpy as np
import polars as pl
import pytest
from openpyxl import load_workbook

from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.columns.interpret import read_table
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.reading import parquet
from clusterlab.dashboard.reading.table import ReadOptions
from clusterlab.dashboard.saved.archive import from_bytes
from clusterlab.dashboard.scoring import batches
from tests.saved.building import analysed, as_typed, as_workbook, by_kmeans, command, people, saved_bytes

FEATURES = ["age", "spend", "visits"]


@pytest.fixture
def apply(tmp_path):
    def run(saved, new, *options, separator=","):
        (tmp_path / "a.clusterlab").write_bytes(saved)
        (tmp_path / "new").write_bytes(new if isinstance(new, bytes) else new.write_csv().encode())
        out = tmp_path / "out.csv"
        result = command(
            "apply", tmp_path / "a.clusterlab", tmp_path / "new", "--out", out, "--json", *options
        )
        if result.exit_code:
            return None, result.output
        return as_typed(out.read_bytes(), separator), json.loads(result.stdout)

    return run


@pytest.fixture(scope="module")
def saved():
    return saved_bytes(people(), names={1: "Second"})


def expected_clusters(new):
    """The nearest group mean, in the first table's standard deviations."""
    first = people()[FEATURES].to_numpy()
    labels = analysed(people()).clustering.labels
    centers = np.array([first[labels == cluster].mean(axis=0) for cluster in range(3)])
    distances = (((new[FEATURES].to_numpy()[:, None] - centers) / first.std(axis=0)) ** 2).sum(axis=2)
    return [str(cluster + 1) for cluster in distances.argmin(axis=1)]


def as_parquet(table):
    file = io.BytesIO()
    table.write_parquet(file)
    return file.getvalue()


def test_run_saves_without_data_unless_asked_and_apply_repeats_its_export(tmp_path):
    table, first, again, file = (tmp_path / name for name in ("t.csv", "1.csv", "2.csv", "a.clusterlab"))
    rows = people()
    rows[0, "age"] = None
    rows.write_csv(table)
    assert command("run", table, "--method", "fuzzy", "--k", 3, "--out", first, "--save", file).exit_code == 0
    assert not isinstance(from_bytes(file.read_bytes()), Analysis)
    assert "Scored 150 rows" in command("apply", file, table, "--out", again).output
    assert as_typed(again.read_bytes())["cluster"].equals(as_typed(first.read_bytes())["cluster"])
    command("run", table, "--method", "fuzzy", "--k", 3, "--save", file, "--with-data")
    command("apply", file, table, "--out", again)
    assert again.read_bytes() == first.read_bytes()
    assert from_bytes(file.read_bytes()).workspace.data == table.read_bytes()
    assert "overwritten" in command("apply", file, table, "--out", file).output
    command("apply", file, table, "--out", tmp_path / "out.xlsx")
    assert load_workbook(tmp_path / "out.xlsx").active.max_row == 151


@pytest.mark.parametrize(
    "write",
    [
        lambda table: table.write_csv().encode(),
        lambda table: table.rename({"age": " AGE"}).write_csv(separator="\t").encode("utf-16"),
        as_parquet,
        as_workbook,
    ],
)
def test_columns_match_by_name_in_any_order_and_form_with_the_stored_scaling(apply, saved, write):
    # One group alone would be scaled very differently by its own spread.
    new = people(200, seed=1).filter(pl.col("class") != "a")
    out, report = apply(saved, write(new.select("visits", "id", "spend", pl.lit(7).alias("extra"), "age")))
    assert out["cluster"].to_list() == expected_clusters(new)
    assert set(out.filter(pl.col("cluster") == "2")["cluster_name"]) == {"Second"}
    assert report["sizes"] == [expected_clusters(new).count(cluster) for cluster in "123"]
    assert [row["before"] for row in report["clusters"]] == [n / 150 for n in analysed(people()).sizes]
    assert [row["now"] for row in report["clusters"]] == [n / len(new) for n in report["sizes"]]


def test_missing_columns_are_named_and_nothing_is_written(apply, saved, tmp_path):
    _, message = apply(saved, people().drop("age", "visits"))
    assert '"age" and "visits"' in message
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.clusterlab", "new"]


def test_strange_rows_are_flagged_and_ordinary_ones_are_not(apply):
    recipe = by_kmeans(preparation=Preparation(roles={"region": "feature"}))
    new = people(400, seed=2)
    new[0, "spend"], new[1, "region"], new[2, "age"] = 1e7, "east", None
    new[3, "age"], new[3, "spend"], new[3, "visits"] = 5.0, 780.0, -1.0  # each alone is ordinary
    for name in [*FEATURES, "region"]:
        new[4, name] = None
    new[5, "spend"] = None
    out, report = apply(saved_bytes(people(400), recipe), new.write_csv().replace(",,", ",oops,", 1).encode())
    notes = out["cluster_note"].fill_null("").to_list()
    assert "unusual value; fits no cluster" in notes[0]
    assert "unseen category" in notes[1]
    assert "missing value imputed" in notes[2]
    assert notes[3] == "fits no cluster"
    assert notes[4].startswith("left out")
    assert out["cluster"][4] is None
    assert sum(map(bool, notes[6:])) < 12
    assert (report["unseen"], report["left_out"], report["filled"]) == (1, 1, 2)
    assert any('1 cell of "age"' in note for note in report["notes"])


def test_the_middle_of_a_ring_fits_no_cluster():
    rng = np.random.default_rng(0)
    angle = rng.uniform(0, 2 * np.pi, 400)
    ring = pl.DataFrame({"x": np.cos(angle), "y": np.sin(angle)}) + pl.DataFrame(
        rng.normal(0, 0.05, (400, 2))
    )
    model = from_bytes(saved_bytes(ring, by_kmeans(1))).model
    assert model.score(read_table(b"x,y\n0,0.1\n0,1\n", ""), ("Ring",)).misfits.tolist() == [True, False]


def test_lines_that_are_not_rows_are_reported(apply, saved):
    out, report = apply(saved, b"Export of March\n" + people(20).write_csv().encode())
    assert len(out) == 20
    assert "Set aside line 1" in report["notes"][0]


def test_rows_that_are_all_unusable_get_their_reasons(apply, saved):
    out, report = apply(saved, b"id,age,spend,visits\nx,,,\ny,,,\n")
    assert out["cluster"].to_list() == [None, None]
    assert report["left_out"] == 2


def test_who_moved_comes_from_the_saved_data_or_the_earlier_file(apply, saved, tmp_path):
    new = pl.concat([people().reverse(), people(3).with_columns(id=pl.lit("newcomer"))])
    new = new.with_columns(spend=pl.col("spend") + 250)
    before = dict(zip(people()["id"], expected_clusters(people()), strict=True))
    expected = [before.get(name) for name in new["id"]]
    n_moved = sum(old not in (None, now) for old, now in zip(expected, expected_clusters(new), strict=True))
    people().write_csv(tmp_path / "old.csv")
    for file, more in (
        (saved_bytes(people(), with_data=True), ()),
        (saved, ("--before", tmp_path / "old.csv")),
    ):
        out, report = apply(file, new, "--id", "id", *more)
        assert out["cluster_before"].to_list() == expected
        assert report["moved"] == n_moved > 0
    assert "--before" in apply(saved, new, "--id", "id")[1]
    assert '"nobody"' in apply(saved, new, "--id", "nobody", "--before", tmp_path / "old.csv")[1]


def test_an_id_is_found_again_after_a_spreadsheet_dropped_its_zeros(apply):
    first = people().with_columns(id=pl.int_range(150).cast(pl.String).str.zfill(4))
    out, _ = apply(saved_bytes(first, with_data=True), first.cast({"id": pl.Float64}), "--id", "id")
    assert out["cluster_before"].to_list() == out["cluster"].to_list()


def test_a_choice_about_the_first_file_holds_where_it_fits(apply):
    table = people().select(FEATURES)
    prefaced = b"x,y,z\n1,2,3\n" + table.write_csv().encode()
    saved = saved_bytes(prefaced, by_kmeans(reading=ReadOptions(header_row=3)))
    for new in (prefaced, table):
        assert apply(saved, new)[0]["cluster"].to_list() == expected_clusters(table)


def test_doubtful_dates_and_numbers_are_read_as_the_first_file_had_them(apply):
    days = [date(2024, month, day) for month in (1, 12) for day in range(1, 29)]
    first = "day,x\n" + "".join(f"{day:%d/%m/%Y},{number % 3}\n" for number, day in enumerate(days))
    recipe = by_kmeans(2, preparation=Preparation(roles={"day": "feature", "x": "ignored"}))
    saved = saved_bytes(first.encode(), recipe)
    january, december = apply(saved, first.encode())[0]["cluster"].gather([0, -1])
    assert apply(saved, b"day\tx\n12/01/2024\t1\n01/12/2024\t2\n")[0]["cluster"].to_list() == [
        january,
        december,
    ]
    assert apply(saved, b"day,x\n01/25/2024,1\n12/25/2024,2\n")[0]["cluster"].to_list() == [january, december]

    first = "x\ty\n" + "".join(f"{1 + row % 2 * 4},{row:02}\t{row % 7}\n" for row in range(40))
    saved = saved_bytes(first.encode(), by_kmeans(2, preparation=Preparation(roles={"y": "ignored"})))
    low, high = apply(saved, first.encode(), separator=";")[0]["cluster"][:2]
    assert apply(saved, b"x\ty\n1,234\t1\n5,234\t2\n", separator=";")[0]["cluster"].to_list() == [low, high]


def test_a_file_in_many_parts_gives_the_same_output(apply, saved, monkeypatch):
    new = as_parquet(people(3000, seed=3))
    whole = apply(saved, new)
    monkeypatch.setattr(parquet, "BLOCK_CELLS", 4000)
    out, report = apply(saved, new)
    assert out.equals(whole[0])
    assert report == whole[1]


def test_replicates_are_never_scored_apart(apply, monkeypatch):
    rng = np.random.default_rng(0)
    readings = people(120).select("id", *FEATURES)[np.repeat(np.arange(120), 3)]
    readings = readings.with_columns(
        pl.col("age") + rng.normal(0, 15, 360), pl.col("spend") + rng.normal(0, 99, 360)
    )
    saved = saved_bytes(
        readings, Recipe(preparation=Preparation(group_by="id"), parameters={"n_clusters": 3})
    )
    shuffled = readings.sample(fraction=1, shuffle=True, seed=0)
    whole = apply(saved, as_parquet(readings))[0]
    assert whole.drop(FEATURES).n_unique() == 120

    monkeypatch.setattr(parquet, "BLOCK_CELLS", 4 * 20)
    monkeypatch.setattr(batches, "BATCH_CELLS", 4 * 50)
    assert apply(saved, as_parquet(shuffled))[0].sort("id", "age").equals(whole.sort("id", "age"))
    monkeypatch.setenv("CLUSTERLAB_MAX_ROWS", "100")
    assert apply(saved, as_parquet(readings))[0].equals(whole)
    assert "Sort it by their ID" in apply(saved, as_parquet(shuffled))[1]
