import base64
import http.client
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import psutil
import pytest

from harness.browser import Visitor, free_port, serve
from tests.browser.test_sharing import address
from tests.saved.building import as_typed, people

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
EXAMPLE = Path(__file__).parents[2] / "docs" / "nginx.conf"
DIES_IN_SECOND_SAVE = """
import os
from clusterlab.dashboard.cli import main
steps = iter([os.fsync, lambda file: os.kill(os.getpid(), 9)])
os.fsync = lambda file: next(steps)(file)
main()
"""


def until(is_so, seconds=60):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(folder, behind):
    """The documented example, with only its port and its password file changed."""
    port = free_port()
    (folder / "passwords").write_text("ada:{PLAIN}secret\n")
    location = EXAMPLE.read_text().replace(":8501", f":{behind}")
    location = location.replace("/etc/nginx/clusterlab.htpasswd", str(folder / "passwords"))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = " ".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"error_log {folder / 'errors'}; daemon off; master_process off; pid {folder / 'pid'}; events {{}}\n"
        f"http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port};\n{location}}} }}"
    )
    with subprocess.Popen([NGINX, "-e", "stderr", "-c", folder / "nginx.conf"]) as proxy:
        try:
            until(partial(is_listening, port))
            yield f"http://127.0.0.1:{port}/clusterlab"
        finally:
            proxy.kill()


def test_it_works_under_a_sub_path_behind_nginx_with_a_password(browser, tmp_path):
    if NGINX is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this test needs nginx")
    people(300).write_csv(tmp_path / "people.csv")
    people(401).write_csv(tmp_path / "long.csv")
    signed_in = SimpleNamespace(
        new_context=partial(browser.new_context, http_credentials={"username": "ada", "password": "secret"})
    )
    settings = {"CLUSTERLAB_HOSTED": "1", "CLUSTERLAB_TEMPORARY_DISK": "1", "CLUSTERLAB_MAX_ROWS": "400"}
    port = free_port()
    with (
        serve(port=port, base="clusterlab", CLUSTERLAB_STORE=str(tmp_path / "links"), **settings),
        nginx(tmp_path, port) as url,
    ):
        with pytest.raises(urllib.error.HTTPError, match="401"):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/")
        wrong = {"Authorization": "Basic " + base64.b64encode(b"ada:guess").decode()}
        with pytest.raises(urllib.error.HTTPError, match="401"):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                urllib.request.Request(f"{url}/?link=TOKEN", headers=wrong)
            )
        assert "TOKEN" not in (tmp_path / "errors").read_text()
        visitor = Visitor(signed_in, url)
        with visitor.page.context:
            visitor.sees("50MB per file")
            visitor.upload(tmp_path / "long.csv")
            visitor.sees("more than 400 rows")
            visitor.upload(tmp_path / "people.csv")
            assert as_typed(visitor.download("Download CSV"))["cluster"].n_unique() == 3
            visitor.go("Share")
            visitor.sees("This server's disk does not last")
            visitor.press("Create a link")
            link = address(visitor, "link")
            assert link.startswith(f"{url}/?link=")
            visitor.page.goto(link)
            visitor.sees("3 distinct groups")
            visitor.page.goto(f"{url}/share")
            visitor.sees("people.csv · 3 distinct groups")
            assert all(request.startswith((url, "blob:", "data:")) for request in visitor.requests)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_server_killed_during_a_save_leaves_no_broken_link(visit, tmp_path):
    port, links = free_port(), tmp_path / "links"
    dying = (sys.executable, "-c", DIES_IN_SECOND_SAVE)
    with serve(port=port, command=dying, CLUSTERLAB_STORE=str(links)) as server:
        maker = visit(f"{server.url}/share?sample=iris")
        maker.press("Create a link")
        link = address(maker, "link")
        maker.page.get_by_role("button", name="Create a link").click()
        assert server.wait(60) == -9
        assert maker.text.count("?link=") == 1
        maker.page.close()
    assert sorted(path.suffix for path in links.iterdir()) == [".clusterlab", ".draft"]
    with serve(port=port, CLUSTERLAB_STORE=str(links)):
        visit(link).sees("150 rows, analysed on")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems count memory otherwise")
def test_work_past_the_budget_gives_its_memory_back_while_an_open_tab_stays(visit, tmp_path):
    people(1200).with_columns(remark=pl.lit("x" * 100_000)).write_csv(tmp_path / "large.csv")
    with serve(STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL="2", CLUSTERLAB_KEEP_MEGABYTES="100") as server:
        process = psutil.Process(server.pid)
        staying, leaving = visit(f"{server.url}/?sample=iris"), visit(server.url)
        before = process.memory_info().rss
        leaving.upload(tmp_path / "large.csv")
        leaving.sees("3 distinct groups")
        assert process.memory_info().rss > before + 100e6
        leaving.page.goto("about:blank")
        until(lambda: process.memory_info().rss < before + 50e6, seconds=30)
        assert len(as_typed(staying.download("Download CSV"))) == 150
        leaving.page.goto(server.url)
        leaving.sees("Your earlier work has expired")


def test_a_personal_server_answers_only_to_local_names():
    def status(port, host):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
        headers = {"Host": host, "Origin": f"http://{host}", "Sec-WebSocket-Key": "A" * 22 + "==", **upgrade}
        connection.request("GET", "/_stcore/stream", headers=headers)
        return connection.getresponse().status

    with serve(port=(port := free_port())):
        assert [status(port, f"{name}:{port}") for name in ("localhost", "[::1]", "other.test")] == [
            101,
            101,
            403,
        ]
