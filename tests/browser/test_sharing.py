import re
import zipfile
from urllib.parse import urlencode

import polars as pl
import pytest

from harness.browser import serve
from tests.saved.building import as_typed, command, people

NOTE_PAPER_IN_PRINT = """() => {
    window.papers = []
    matchMedia('print').onchange = ({ matches }) =>
        matches && papers.push(document.querySelector('.main-svg').style.background)
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharing")
    people(300).write_csv(folder / "people.csv")
    return folder


@pytest.fixture(scope="module")
def sharing(browser, folder):
    with serve(CLUSTERLAB_STORE=str(folder / "links")) as running:
        yield running


def author(visit, url, folder):
    """Someone on the Share page, who has renamed the first cluster."""
    visitor = visit(url)
    visitor.upload(folder / "people.csv")
    visitor.type("Name of cluster 1", "Regulars")
    visitor.clusters = clusters_on(visitor)
    visitor.go("Share")
    return visitor


def clusters_on(visitor):
    found = re.findall(r"Cluster \d+ · [\d,]+ rows.*|[▲▼] .*", visitor.text)
    assert sum(own.startswith("Cluster") for own in found) == 3 < len(found)
    return found


def address(visitor, name):
    return re.search(rf"http\S+\?{name}=\S+", visitor.text)[0]


def tick(visitor, label):
    visitor.page.get_by_text(label, exact=True).click()
    visitor.settle()


def first_name(visitor):
    return visitor.page.get_by_label("Name of cluster 1", exact=True).input_value()


def test_a_default_link_outlives_the_server_holds_no_rows_and_can_be_deleted(visit, folder, tmp_path):
    links = tmp_path / "links"
    with serve(CLUSTERLAB_STORE=str(links)) as server:
        maker = author(visit, server.url, folder)
        assert not links.exists()
        maker.press("Create a link")
        link, deleting = address(maker, "link"), address(maker, "delete")
        maker.page.close()
    with serve(port=int(server.url.rsplit(":", 1)[1]), CLUSTERLAB_STORE=str(links)) as server:
        reader, frames = visit(link), []
        reader.page.on(
            "websocket", lambda socket: socket.on("framereceived", lambda data: frames.append(data))
        )
        reader.type("Name of cluster 1", "Changed by a reader")
        reader.page.reload()
        reader.sees("This copy has no rows")
        reader.settle()
        assert (clusters_on(reader), first_name(reader)) == (maker.clusters, "Changed by a reader")
        assert first_name(visit(link)) == "Regulars"

        (stored,) = links.iterdir()
        with zipfile.ZipFile(stored) as archive:
            kept = b"".join(map(archive.read, archive.namelist()))
        cells = [str(cell) for column in people(300).select("id", pl.col(pl.Float64)) for cell in column]
        for text in (kept, b"".join(frames), reader.page.content().encode()):
            assert b"distinct groups" in text
            assert [cell for cell in cells if re.search(re.escape(cell).encode() + rb"\b", text)] == []

        reader.page.goto(deleting)
        reader.sees("The link will stop working")
        assert stored.exists()
        reader.press("Delete the link")
        reader.sees("The link is deleted")
        for url in (link, f"{server.url}/?link={'0' * 32}"):
            reader.page.goto(url)
            reader.sees("This link does not exist")
            assert "Cluster 1" not in reader.text
    assert list(links.iterdir()) == []


def test_a_link_with_rows_and_a_saved_file_reopen_whole_and_score_new_rows(visit, sharing, folder):
    maker = author(visit, sharing.url, folder)
    (folder / "model.clusterlab").write_bytes(maker.download("Save the analysis"))
    tick(maker, "Include the data in the file")
    whole = maker.download("Save the analysis")
    (folder / "whole.clusterlab").write_bytes(whole)
    (folder / "cut.clusterlab").write_bytes(whole[:-100])
    tick(maker, "Include the rows in the link")
    maker.press("Create a link")
    new = people(300).reverse().with_columns(spend=pl.col("spend") + 200)
    new.select(reversed(new.columns)).write_parquet(folder / "new.parquet")
    maker.upload(folder / "new.parquet")
    scored = as_typed(maker.download("Download the scored rows"))
    n_moved = (scored["cluster"] != scored["cluster_before"]).sum()
    maker.sees(f"whose ID was there before, {n_moved} (")

    reader = visit(address(maker, "link"))
    assert (clusters_on(reader), first_name(reader)) == (maker.clusters, "Regulars")
    export = as_typed(reader.download("Download CSV"))
    assert export["cluster"].reverse().to_list() == scored["cluster_before"].to_list()
    reader.upload(folder / "cut.clusterlab")
    reader.sees("is damaged")
    reader.upload(folder / "whole.clusterlab")
    assert as_typed(reader.download("Download CSV")).equals(export)
    assert "link=" not in reader.page.url

    reader.upload(folder / "model.clusterlab")
    assert clusters_on(reader) == maker.clusters
    reader.upload(folder / "new.parquet")
    assert as_typed(reader.download("Download the scored rows")).equals(scored.drop("cluster_before"))


def test_a_sample_and_its_settings_travel_in_the_address(visit, sharing):
    query = {
        "sample": "wine",
        "settings": '{"method":"kmeans","parameters":{"n_clusters":4},"names":{"0":"Dry"}}',
    }
    visitor = visit(f"{sharing.url}/?{urlencode(query)}")
    visitor.sees("k-means with 4 clusters")
    assert first_name(visitor) == "Dry"
    visitor.go("Share")
    assert address(visitor, "sample") == f"{sharing.url}/?{urlencode(query)}"
    visitor.tab("Charts")
    visitor.press("SVG", role="radio")
    visitor.go("Cluster")
    visitor.page.locator(".js-plotly-plot").first.hover()
    assert visitor.download("Download plot").startswith(b"<svg")
    visitor.page.goto(f"{sharing.url}/?sample=../pyproject.toml")
    visitor.sees("There is no sample")


def test_the_report_opens_offline_saves_its_charts_and_prints(browser, folder, tmp_path):
    path = tmp_path / "report.html"
    command("run", folder / "people.csv", "--report", path)
    with browser.new_context(offline=True, color_scheme="dark") as context:
        page, requests, faults = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(path.as_uri())
        assert page.locator(".chart:has(.main-svg)").count() == page.locator(".chart").count() >= 5
        for form, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
            with page.expect_download() as download:
                page.get_by_role("button", name=form).first.click()
            assert download.value.path().read_bytes().startswith(start)
        page.evaluate(NOTE_PAPER_IN_PRINT)
        printed = page.pdf(format="A4")
        assert set(page.evaluate("papers")) == {"rgb(255, 255, 255)"}
    assert [url for url in requests if not url.startswith(("blob:", "data:"))] == [path.as_uri()]
    assert faults == []
    assert 2 <= len(re.findall(rb"/Type /Page\b", printed)) <= 5
