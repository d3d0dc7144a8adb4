"""From a drop or a click until Chromium has drawn, on a server that has served one visitor before.

The browser shares the cores, and draws without a graphics card. Memory is the server's peak.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.files import MATRICES, write_csv
from benchmarks.timing import Row, watching
from harness.browser import Visitor, chromium, serve
from harness.matrices import make_matrix

# Seconds until the first clusters, the verdict, and the redraw after a change of k.
TARGETS = {1000: (1.5, 3, 0.5), 100_000: (3, 6, 1), 1_000_000: (6, 10, 2)}
NEW_K = 7
CHARTS = """[...document.querySelectorAll('.js-plotly-plot')]
    .filter(chart => chart._fullData && !chart.closest('[data-stale=true]'))"""
AT_REST = "document.querySelector('[data-testid=stApp]').dataset.testScriptState == 'notRunning'"


def journey(
    user: Visitor, file: Path, targets: tuple[float | None, ...]
) -> Iterator[tuple[str, float, float | None]]:
    page, start = user.page, time.perf_counter()

    def begin(action: Callable[[], object]) -> None:
        nonlocal start
        user.settle()
        start = time.perf_counter()
        action()

    def until(condition: str) -> float:
        page.wait_for_function(f"() => {condition}", polling=20)
        return time.perf_counter() - start

    def shows(text: str) -> str:
        return f"document.querySelector('[data-testid=stMain]').textContent.includes('{text}')"

    def click(role: str, name: str) -> None:
        begin(page.get_by_role(role, name=name).first.click)

    begin(lambda: page.locator("input[type=file]").set_input_files(file))
    yield (
        "First clusters",
        until(f"!{shows('Find the groups')} && {CHARTS}.some(c => c._fullLayout.height > 400)"),
        targets[0],
    )
    yield "Verdict and its map", until(f"{shows('Drag a loop')} && {CHARTS}.length > 1"), targets[1]
    yield "Cards too", until(f"{shows('Typical:')} && {AT_REST}"), None

    box = page.get_by_role("combobox", name="Clusters (k)")
    box.click()
    box.fill(str(NEW_K))
    begin(lambda: box.press("Enter"))
    yield "Another k", until(f"{CHARTS}[0]?._fullData.length == {NEW_K + 1}"), targets[2]
    click("tab", "How many clusters?")
    yield "Sweep of k", until(f"{shows('k-means scores best')} && {AT_REST}"), None
    begin(lambda: user.download("Download CSV"))
    yield "Export", until("true"), None
    click("link", "Compare")
    yield "Compare four methods", until(f"{shows('No score picks')} && {CHARTS}.length == 4"), None
    user.go("Share")
    for work, button in (("Save", "Save the analysis"), ("Report", "Download the report")):
        begin(lambda button=button: user.download(button))
        yield work, until("true"), None


def run() -> Iterator[Row]:
    tables = [("tall", make_matrix("overlapping", 1000, 10, seed=77))]
    tables += [(title, make(times)) for title, make in MATRICES.items() for times in (1, 10)]
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        for title, X in tables:
            file = write_csv(X, folder)
            with serve() as server, watching(server.pid) as memory:
                first = Visitor(browser, server.url, height=900)
                first.press("Iris")
                first.page.context.close()
                user = Visitor(browser, server.url, height=900)
                targets = TARGETS[len(X)] if title == "tall" else (None, None, None)
                for work, seconds, target in journey(user, file, targets):
                    yield Row(
                        f"{work}, {title}, {file.stem}", seconds, target_seconds=target, megabytes=max(memory)
                    )
                user.page.context.close()
