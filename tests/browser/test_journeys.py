"""Whole jobs, in a real browser."""

import io

import numpy as np
import pandas as pd
import polars as pl
from playwright.sync_api import expect
from sklearn.metrics import adjusted_rand_score

from clusterlab.dashboard.analysis.samples import SAMPLES
from tests.tables_made import MARKUP, blob_table, markup_table


def saved(table, folder, name="table.csv"):
    table.write_csv(folder / name)
    return folder / name


def read(data):
    return pd.read_csv(io.BytesIO(data), dtype=str, keep_default_na=False)


def test_from_upload_to_download(visit, tmp_path):
    user, table = visit(), blob_table()
    user.upload(saved(table, tmp_path))
    user.sees("3 distinct groups")
    user.type("Name of cluster 2", "Regulars")
    user.lasso([(0.01, 0.01), (0.99, 0.01), (0.99, 0.99), (0.01, 0.99), (0.01, 0.02)])
    user.sees("120 selected on the map")
    user.go("Prepare")
    user.sees("Read 120 rows and 6 columns")
    user.go("Cluster")
    expect(user.page.locator("[data-testid=stMultiSelect]").first).to_contain_text("income")
    export = read(user.download("Download CSV"))
    pd.testing.assert_frame_equal(export.iloc[:, :6], read(table.write_csv().encode()))
    assert export["cluster"].tolist() == [*"1" * 60, *"2" * 40, *"3" * 20]
    assert export["cluster_name"][60] == "Regulars"

    user.choose("Clusters (k)", "2")
    assert pd.read_excel(io.BytesIO(user.download("Excel")))["cluster"].max() == 2
    assert all(url.startswith((user.page.url, "blob:", "data:")) for url in user.requests)


def test_markup_in_names_and_cells_stays_text_and_fetches_nothing(visit, tmp_path):
    user = visit(height=2600)
    user.upload(saved(markup_table(), tmp_path, "![f](x) *name*.csv"))
    user.sees("3 distinct groups")
    assert "![f](x) *name*.csv" in user.text
    for markup in MARKUP[:3]:
        assert markup in user.text.replace("\N{WORD JOINER}", "")
    tabs = {
        "Cluster": ["Summary", "Heat map", "Columns", "Rows"],
        "Prepare": [],
        "Tune": [],
        "Compare": ["Against the known class"],
        "Uncertainty": [],
        "Share": [],
    }
    for page, titles in tabs.items():
        user.go(page)
        for title in titles:
            user.tab(title)
        assert (
            user.page.locator("[data-testid=stMain] :is(img[src*=':9/'], a[href*=':9/'], .katex)").count()
            == 0
        )
    assert not [url for url in user.requests if "127.0.0.1:9/" in url]


def test_four_methods_on_wine_and_the_rows_they_disagree_on(visit):
    user = visit()
    user.press("Wine")
    user.go("Compare")
    user.choose("Method of run D", "Hierarchical")
    expect(user.page.locator(".js-plotly-plot")).to_have_count(4)
    user.tab("Where they disagree")
    rows = read(user.download("Download these"))
    user.sees(f"They disagree on {len(rows)} rows")
    assert rows.columns[4] == "D: Hierarchical"
    assert (rows.iloc[:, 1:5].nunique(axis=1) > 1).all()
    assert "proline" in rows.columns


def test_rows_lassoed_and_named_guide_the_clustering(visit, tmp_path):
    user = visit()
    user.upload(saved(blob_table((60, 40)).select("income", "score"), tmp_path))
    user.go("Tune")
    user.choose("Method", "Guided k-means")
    for name, left in (("Modest", 0.02), ("Rich", 0.7)):
        user.lasso([(left, 0.3), (left + 0.28, 0.3), (left + 0.28, 0.7), (left, 0.7), (left, 0.32)])
        user.page.get_by_label("Name the").fill(name)
        user.press("Label them")
    user.go("See its clusters")
    assert read(user.download("Download CSV"))["cluster_name"].tolist() == ["Modest"] * 60 + ["Rich"] * 40


def test_replicates_cluster_as_objects_and_export_as_rows(visit, tmp_path):
    animals = blob_table((12, 8, 6)).select("income", "score", "depth").to_numpy()
    readings = animals.repeat(5, axis=0) + np.random.default_rng(0).normal(0, 0.3, (130, 3))
    ids = [f"M{animal}_{reading}" for animal in range(26) for reading in range(1, 6)]
    user = visit()
    user.upload(saved(pl.DataFrame(readings.round(2)).insert_column(0, pl.Series("MouseID", ids)), tmp_path))
    user.press("Cluster the 26 objects")
    user.go("Uncertainty")
    user.sees("26 objects, whose rows are their replicates")
    export = read(user.download("Download CSV"))
    assert export["MouseID"].tolist() == ids
    assert adjusted_rand_score(export["cluster"], np.repeat([0, 1, 2], [60, 40, 30])) == 1


def test_six_panels_draw_at_100_000_rows_and_long_work_can_be_stopped(visit, tmp_path):
    user = visit()
    user.upload(saved(blob_table((50_000, 30_000, 20_000)), tmp_path))
    user.sees("3 distinct groups")
    user.go("Compare")
    user.press("Add a run")
    user.press("Add a run")
    expect(user.page.locator(".js-plotly-plot")).to_have_count(6)
    for chart in user.page.locator(".js-plotly-plot").all():
        assert chart.locator(".point").count() > 2000

    user.go("Tune")
    user.choose("Method", "Search for k and columns")
    user.type("Agents", "200")
    box = user.page.get_by_label("Iterations", exact=True)
    box.fill("1000")
    box.press("Enter")
    user.page.locator("[data-testid=stMain]").get_by_role("button", name="Stop").click()
    user.sees("Stopped.")


def test_columns_chosen_for_one_file_do_not_follow_into_the_next(visit, tmp_path):
    user = visit()
    user.upload(saved(blob_table(), tmp_path))
    user.press("Remove depth")
    user.press("Samples")
    user.press("Wine")  # its columns are so many that their control is in a closed popover
    user.page.keyboard.press("Escape")
    user.choose("Clusters (k)", "4")
    user.sees("13 columns to cluster on")
    assert read(user.download("Download CSV"))["cluster"].nunique() == 4


def test_a_name_is_downloaded_without_pressing_enter(visit):
    user = visit()
    user.press("Iris")
    box = user.page.get_by_label("Name of cluster 1")
    box.clear()
    for word in ("Tall ", "ones"):
        box.press_sequentially(word)
        user.settle()
    assert "Tall ones" in set(read(user.download("Download CSV"))["cluster_name"])


def test_a_phone_needs_no_sideways_scrolling(visit):
    user = visit(width=400, height=800, dark=True)
    user.press("Penguins")
    user.sees("Download CSV")
    main = user.page.locator("[data-testid=stMain]")
    assert main.evaluate("element => element.scrollWidth <= element.clientWidth")


def test_an_order_log_becomes_customers_who_can_be_found_and_handed_over(visit, tmp_path):
    user = visit()
    (tmp_path / "orders.csv").write_bytes(SAMPLES["orders"].read())
    user.upload(tmp_path / "orders.csv")
    user.press("Cluster the 500 customers")
    user.page.reload()
    user.sees("500 customers, ")
    user.sees("Segment summary")
    user.type("Find a row", "c0007")
    user.sees("The next nearest is")
    user.choose("Colour by", "region")
    user.sees("North")
    customers = pl.read_csv(user.download("Download CSV"))
    lines = pl.read_csv(user.download("Original rows"))
    assert (
        lines.select("customer", "cluster")
        .unique()
        .sort("customer")
        .equals(customers.select("customer", "cluster").sort("customer"))
    )
    user.go("Prepare")
    user.choose("Spread into columns", "department")
    user.sees("Say how to combine them")
    user.choose("Summaries", "total amount")
    user.press("Use these 500 customers")
    user.go("Cluster")
    assert {"Garden", "Home", "Toys"} < set(pl.read_csv(user.download("Download CSV")).columns)
