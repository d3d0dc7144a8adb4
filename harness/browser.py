"""A dashboard on a free local port, and a real Chromium to use it with."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
COMMAND = str(Path(sys.executable).with_name("clusterlab"))
PATIENCE = int(os.environ.get("BROWSER_PATIENCE", 90_000))  # milliseconds

expect.set_options(timeout=PATIENCE)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(*, port=None, base="", command=(COMMAND,), port_flag="--port", cwd=None, **variables):
    """Yields the server's process, with its address as `url`."""
    port = port or free_port()
    settings = {"STREAMLIT_SERVER_HEADLESS": "true", "STREAMLIT_SERVER_BASE_URL_PATH": base, **variables}
    server = subprocess.Popen(
        [*command, port_flag, str(port)], env=os.environ | settings, cwd=cwd, stdout=subprocess.DEVNULL
    )
    server.url = f"http://127.0.0.1:{port}/{base}".rstrip("/")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        for _ in range(600):
            assert server.poll() is None, "the server ended"
            try:
                direct.open(f"{server.url}/_stcore/health").close()
                break
            except OSError:
                time.sleep(0.1)
        yield server
    finally:
        server.kill()
        server.wait()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        try:
            yield browser
        finally:
            browser.close()


class Visitor:
    """One person, in a browser context of their own."""

    def __init__(self, browser, url, *, width=1280, height=1600, dark=False):
        context = browser.new_context(
            viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light"
        )
        context.set_default_timeout(PATIENCE)
        self.page = context.new_page()
        self.requests = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(url)
        self.page.locator("h1").first.wait_for()
        self.settle()

    def settle(self):
        """Wait until the page has stayed at rest for a moment."""
        self.page.wait_for_function(
            """start => {
                const app = document.querySelector('[data-testid=stApp]')
                const busy = app?.dataset.testScriptState !== 'notRunning'
                    || document.querySelector('[data-stale=true], [data-testid=stSkeleton]')
                if (busy) window.lastBusy = Date.now()
                return Date.now() - Math.max(start, window.lastBusy ?? 0) > 500
            }""",
            arg=time.time() * 1000,
            polling=50,
        )

    def drop(self, path, zone=0):
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            self.page.locator("input[type=file]").nth(zone).set_input_files(path)

    def upload(self, path, zone=0):
        self.drop(path, zone)
        self.settle()

    def press(self, name, role="button", exact=False):
        self.page.get_by_role(role, name=name, exact=exact).filter(visible=True).first.click()
        self.settle()

    def go(self, title):
        self.press(title, role="link")

    def tab(self, name):
        self.press(name, role="tab", exact=True)

    def pick(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        is_multiple = box.evaluate("box => !!box.closest('[data-testid=stMultiSelect]')")
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).first.click()
        if is_multiple:  # its list stays open; any other box would be cleared
            self.page.keyboard.press("Escape")

    def choose(self, label, option):
        self.pick(label, option)
        self.settle()

    def type(self, label, text):
        box = self.page.get_by_label(label, exact=True).first
        box.fill(text)
        box.press("Enter")
        self.settle()

    def lasso(self, corners):
        """Draw a loop on the first chart, through corners given as shares of its width and height."""
        area = self.page.locator(".js-plotly-plot .nsewdrag").first
        area.scroll_into_view_if_needed()
        box = area.bounding_box()
        points = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in corners]
        self.page.mouse.move(*points[0])
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*point, steps=4)
        self.page.mouse.up()
        self.settle()

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=name).first.click()
        return Path(download.value.path()).read_bytes()

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    @property
    def text(self):
        return self.page.locator("[data-testid=stMain]").inner_text()
