"""Work survives reloads, refusals and impatient clicks, and every page shows the one answer."""

import re
import socket
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from playwright.sync_api import expect

from harness.browser import serve
from tests.browser.test_hosting import is_listening
from tests.browser.test_sharing import address, first_name
from tests.saved.building import as_typed, people
from tests.tables_made import blob_table

LOOP = [(0.3, 0.1), (0.9, 0.1), (0.9, 0.5), (0.3, 0.12)]
NOTE_NEXT_RUN = """app => new MutationObserver(() => window.hasRunAgain = true)
    .observe(app, { attributeFilter: ['data-test-script-state'] })"""


@pytest.fixture
def file(tmp_path):
    blob_table().write_csv(tmp_path / "table.csv")
    return tmp_path / "table.csv"


def names(user):
    return [box.input_value() for box in user.page.get_by_label("Name of cluster").all()]


def undo(user, text):
    row = user.page.locator("[data-testid=stHorizontalBlock]", has_text=text).last
    row.get_by_role("button", name="Undo").filter(visible=True).first.click()
    user.settle()


@contextmanager
def cable(port):
    """A relay to the server, which can be pulled out. A browser's offline mode leaves open sockets alone."""
    listener, ends, plugged = socket.create_server(("127.0.0.1", 0)), [], threading.Event()

    def pipe(source, target):
        with suppress(OSError):
            while chunk := source.recv(65_536):
                target.sendall(chunk)
        with suppress(OSError):  # or the browser would wait on a connection that the server has closed
            target.shutdown(socket.SHUT_RDWR)

    def accept():
        with suppress(OSError):
            while near := listener.accept()[0]:
                if not plugged.is_set() or not is_listening(port):
                    near.close()
                    continue
                ends.extend([near, far := socket.create_connection(("127.0.0.1", port))])
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=pipe, args=pair, daemon=True).start()

    def pull_out(seconds):
        plugged.clear()
        while ends:
            with ends.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        time.sleep(seconds)
        plugged.set()

    plugged.set()
    threading.Thread(target=accept, daemon=True).start()
    with listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", pull_out
        pull_out(0)


def test_work_comes_back_in_the_same_browser_and_in_no_other(visit, file):
    user = visit()
    user.upload(file)
    user.choose("Clusters (k)", "4")
    user.type("Name of cluster 1", "Regulars")
    user.go("Compare")
    user.choose("Method of run B", "Genie")
    user.go("Experiments")
    user.press("Your own", role="radio")
    user.press("Run the experiment")
    user.sees("20 runs done")
    user.page.reload()
    user.sees("20 runs done")
    user.page.goto("about:blank")
    user.page.go_back()
    user.sees("20 runs done")
    user.go("Compare")
    user.sees("Genie with 4 clusters")
    user.go("Cluster")
    assert (first_name(user), len(names(user))) == ("Regulars", 4)
    assert "?" not in user.page.url
    visit(user.page.url).sees("Find the groups in your table")

    first, user.page = user.page, user.page.context.new_page()
    user.page.goto(first.url)
    user.sees("120 rows, 6 columns")
    user.press("Samples")
    user.press("Wine")
    user.page = first
    user.page.reload()
    user.sees("120 rows, 6 columns")
    user.press("Close")
    user.press("Close and forget")
    user.page.reload()
    user.sees("Find the groups in your table")
    assert "expired" not in user.text


def test_the_page_works_again_after_a_long_time_offline_and_says_when_work_is_gone(visit, file):
    settings = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1"}
    with serve(**settings) as server, cable(port := int(server.url.rsplit(":", 1)[1])) as (url, pull_out):
        user = visit(url)
        user.upload(file)
        user.type("Name of cluster 2", "Regulars")
        user.page.locator("[data-testid=stApp]").evaluate(NOTE_NEXT_RUN)
        pull_out(4)
        user.page.wait_for_function("window.hasRunAgain")
        user.settle()
        assert as_typed(user.download("Download CSV"))["cluster_name"][60] == "Regulars"
        server.kill()
        server.wait()
        pull_out(0)
        with serve(port=port):
            user.sees("Your earlier work has expired")


def test_a_link_s_visitor_keeps_it_across_pages_and_reloads_until_it_is_deleted(visit, file, tmp_path):
    links = tmp_path / "links"
    with serve(CLUSTERLAB_STORE=str(links)) as server:
        maker = visit(server.url)
        maker.upload(file)
        maker.go("Share")
        maker.press("Create a link")
        reader = visit(address(maker, "link"))
        reader.go("Share")
        reader.page.reload()
        reader.sees("table.csv · 3 distinct groups")

        links.rename(tmp_path / "away")
        maker.press("Delete")
        maker.sees("The link was not deleted")
        assert address(maker, "delete")
        (tmp_path / "away").rename(links)
        maker.press("Delete")
        maker.sees("The link is deleted")
        reader.page.reload()
        reader.sees("This link does not exist")


def test_a_refused_file_leaves_the_open_one_and_can_be_read_another_way(visit, file, tmp_path):
    user = visit()
    user.upload(file)
    user.type("Name of cluster 1", "Regulars")
    refused = {
        "a.pdf": b"%PDF-1.7",
        "empty.csv": b"",
        "ragged.csv": b"a,b,c\n1,2,3\n4,5\n6,7,8,9,1\n2,3,4\n5,6,7\n",
    }
    for name, content in refused.items():
        (tmp_path / name).write_bytes(content)
        user.upload(tmp_path / name)
        user.sees(f"{name} was not opened. table.csv is still open.")
        assert first_name(user) == "Regulars"
    (tmp_path / "doubt.txt").write_bytes(b"a\tb\n1,234\t2,500\n3,100\t4,250\n9,870\t1,125\n")
    user.upload(tmp_path / "doubt.txt")
    user.press("Decimal comma")
    user.sees("3 rows, 2 columns")
    user.press("Back to table.csv")
    assert first_name(user) == "Regulars"


def test_experiments_and_the_generator_s_sliders_outlast_the_open_table(visit):
    user = visit()
    user.go("Experiments")
    user.press("Your own", role="radio")
    user.type("Seeds", "1")
    user.press("Run the experiment")
    user.sees("16 runs done")
    user.go("Uncertainty")
    user.page.get_by_role("slider", name="Clusters").press("ArrowRight")
    user.settle()
    user.press("Cluster these objects")
    user.sees("simulated.csv")
    user.press("Simulate", role="radio")
    user.sees("Class 4")
    user.go("Experiments")
    user.sees("16 runs done")


def test_choices_stay_with_their_sheet_and_every_change_is_undone_to_what_it_was(visit, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for name, table, top in (("Shops", blob_table(), 2), ("People", people(60), 0)):
            sheet = book.add_worksheet(name)
            for line, row in enumerate([table.columns, *table.rows()], start=top):
                sheet.write_row(line, 0, row)
    user = visit(height=2200)
    user.upload(tmp_path / "book.xlsx")
    user.press("Remove depth")
    user.go("Prepare")
    user.press("Robust", role="radio")
    user.press("Min-max", role="radio")
    user.choose("Header row", "line 3")
    user.choose("Sheet", "Shops")
    user.sees('You gave "depth" the role "describe only"')
    user.choose("Sheet", "People")
    user.sees("Read 60 rows and 6 columns")
    user.choose("Sheet", "Shops")
    user.sees("Read 120 rows and 6 columns")
    undo(user, "Scaled each column to run from 0 to 1")
    user.sees("Scaled each column to median 0")
    undo(user, 'You gave "depth"')
    user.go("Cluster")
    expect(user.page.locator("[data-testid=stMultiSelect]").first).to_contain_text("depth")


def test_names_follow_their_rows_and_the_latest_holds(visit):
    user = visit()
    user.press("Customers")
    for number, name in enumerate("abcd", start=1):
        user.type(f"Name of cluster {number}", name)
    user.page.locator(".st-key-levels").get_by_role("button").last.click()
    user.settle()
    assert any(name.startswith("a: ") or name == "a" for name in names(user))
    user.choose("Clusters (k)", "4")
    assert names(user) == list("abcd")
    user.type("Name of cluster 2", "newer")
    user.press("4 distinct groups")
    assert names(user) == ["a", "newer", "c", "d"]
    user.type("Name of cluster 1", "d")
    user.sees("Another cluster has this name")
    assert set(as_typed(user.download("Download CSV"))["cluster_name"]) == {"d (2)", "newer", "c", "d"}


def test_lassoed_labels_outdate_a_card_s_name_and_reach_compare_and_experiments(visit, tmp_path):
    blob_table((60, 40)).select("income", "score").write_csv(tmp_path / "two.csv")
    user = visit()
    user.upload(tmp_path / "two.csv")
    user.type("Name of cluster 1", "Older")
    user.go("Tune")
    user.choose("Method", "Guided k-means")
    for name, left in (("Modest", 0.02), ("Rich", 0.7)):
        user.lasso([(left, 0.3), (left + 0.28, 0.3), (left + 0.28, 0.7), (left, 0.7), (left, 0.32)])
        user.page.get_by_label("Name the").fill(name)
        user.press("Label them")
    user.go("Cluster")
    export = as_typed(user.download("Download CSV"))
    assert export["cluster_name"].to_list() == ["Modest"] * 60 + ["Rich"] * 40
    n_given = (export["cluster_note"] == "label given").sum()
    user.sees(f"You labelled {n_given} rows on the map")
    user.press("Back to the automatic answer")
    user.go("Compare")
    user.sees("Guided k-means with 2 clusters")
    user.go("Experiments")
    user.press("Your own", role="radio")
    user.choose("Methods", "Guided k-means")
    user.press("Run the experiment")
    user.sees("25 runs done")
    assert "Some runs failed" not in user.text


def test_every_page_shows_the_one_answer(visit):
    user = visit()
    user.press("Error bars")
    user.go("Uncertainty")
    assert re.search(
        r"No object is in doubt|likeliest cluster has a probability under 60%",
        user.tab("In doubt") or user.text,
    )
    user.go("Tune")
    user.choose("Method", "k-means")
    user.choose("Clusters (k)", "7")
    for page in ("Cluster", "Uncertainty", "Compare", "Share"):
        user.go(page)
        user.sees("k-means with 7 clusters")
    assert "It did not use the errors" in user.text
    assert "We read the errors" not in user.text
    user.go("Compare")
    user.tab("Where they disagree")
    user.choose("Between", "A and C")
    assert as_typed(user.download("Download these")).columns[1:3] == ["A: k-means", "C: Gaussian mixture"]
    user.press("Make C the answer")
    user.go("Share")
    user.sees("Gaussian mixture with 7 clusters")


def test_the_old_answer_is_neither_shown_nor_downloaded_under_a_new_file(visit, file, tmp_path):
    blob_table((300_000, 200_000, 100_000)).drop("id").write_csv(tmp_path / "large.csv")
    user = visit()
    user.press("Customers")
    user.drop(tmp_path / "large.csv")
    user.page.get_by_role("button", name="Samples").first.click(force=True)  # just as the file lands
    user.page.keyboard.press("Escape")
    texts = []
    while not (texts and "3 distinct groups" in texts[-1] and "Cluster 3 ·" in texts[-1]):
        texts.append(user.text)
        assert len(texts) < 20_000
    assert not [text for text in texts if "600,000 rows" in text and ("4 distinct" in text or "C0" in text)]
    assert not [text for text in texts if "error" in text.lower()]
    user.pick("Clusters (k)", "2")
    assert as_typed(user.download("Download CSV"))["cluster"].n_unique() == 2


def test_a_download_just_after_typing_has_the_name(visit):
    user = visit()
    user.press("Iris")
    for attempt in range(12):
        user.page.get_by_label("Name of cluster 1").fill(f"Name {attempt}")
        user.page.wait_for_timeout(attempt * 40)
        assert f"Name {attempt}" in set(as_typed(user.download("Download CSV"))["cluster_name"])


@pytest.mark.parametrize("tool", ["Lasso Select", "Box Select"])
def test_on_log_axes_the_rows_listed_are_those_highlighted(visit, tmp_path, tool):
    pl.DataFrame(np.exp(np.random.default_rng(0).normal(3, 1.5, (600, 2))), ["a", "b"]).write_csv(
        tmp_path / "t.csv"
    )
    user = visit()
    user.upload(tmp_path / "t.csv")
    user.page.locator(".js-plotly-plot").first.hover()
    user.press(tool)
    user.lasso(LOOP if tool == "Lasso Select" else LOOP[::2])
    layout, picked = user.page.locator(".js-plotly-plot").first.evaluate(
        "chart => [chart.layout, chart.data.filter(t => t.name).flatMap(t => (t.selectedpoints ?? "
        "[]).map(i => t.text[i]))]"
    )
    assert layout["xaxis"]["type"] == "log"
    listed = as_typed(user.download("Download these"))["row"]
    assert len(listed) > 20
    assert len({f"row {row}" for row in listed} ^ set(picked)) <= 2  # a dot on the line may go either way
