import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.saved import links


def is_gone(token):
    try:
        links.fetch(token)
    except UserError as error:
        return str(error) == links.GONE
    return False


def days_later(monkeypatch, days):
    then = time.time() + days * links.DAY
    monkeypatch.setattr(links.time, "time", lambda: then)


def test_only_the_secret_deletes_and_the_folder_gives_no_link_away(store_folder):
    assert is_gone("0" * 32)
    assert not store_folder.exists()
    link, other = links.create(b"one"), links.create(b"two")
    assert (links.fetch(link.token), links.fetch(other.token)) == (b"one", b"two")
    for path in store_folder.iterdir():
        assert is_gone(path.name[:32])
    assert not links.delete(link.token)
    assert is_gone(link.secret)
    assert links.delete(link.secret)
    assert is_gone(link.token)
    assert [path.read_bytes() for path in store_folder.iterdir()] == [b"two"]


@pytest.mark.parametrize("token", ["", "*", "../links", "\0", "é" * 5000, "\ud800"])
def test_a_made_up_link_shows_nothing(token):
    links.create(b"one")
    assert is_gone(token)
    assert not links.delete(token)


def test_links_expire_and_their_files_go_but_no_other_file(store_folder, monkeypatch):
    monkeypatch.setenv("CLUSTERLAB_LINK_DAYS", "2")
    link = links.create(b"one")
    (store_folder / "mine.1.clusterlab").write_text("kept")
    days_later(monkeypatch, 1.9)
    assert links.fetch(link.token) == b"one"
    days_later(monkeypatch, 0.2)
    assert is_gone(link.token)
    assert [path.name for path in store_folder.iterdir()] == ["mine.1.clusterlab"]


def test_the_quota_holds_with_many_writers_and_drops_no_link(store_folder, monkeypatch):
    monkeypatch.setenv("CLUSTERLAB_STORE_MEGABYTES", "1")
    with pytest.raises(UserError, match="Leave the rows out"):
        links.create(bytes(100_001))

    def attempt(number):
        try:
            return links.create(bytes([number]) * 100_000), number
        except UserError as error:
            return str(error), None

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(attempt, range(20)))
    results += map(attempt, range(20, 31))
    made = [(link, number) for link, number in results if number is not None]
    assert len(made) == len(list(store_folder.iterdir())) == 10
    assert all(links.fetch(link.token) == bytes([number]) * 100_000 for link, number in made)
    assert "full" in results[-1][0]


def test_a_failing_disk_is_reported_without_its_path(store_folder):
    store_folder.write_text("a file, not a folder")
    with pytest.raises(UserError, match="cannot be used") as refusal:
        links.create(b"one")
    assert str(store_folder) not in str(refusal.value)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_process_killed_while_writing_leaves_no_link_and_its_draft_is_swept(store_folder, monkeypatch):
    code = (
        "import os; from clusterlab.dashboard.saved import links;"
        "print(links.create(b'whole').token, flush=True);"
        "os.fsync = lambda file: os.kill(os.getpid(), 9); links.create(b'half')"
    )
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ended.returncode == -9
    assert sorted(path.suffix for path in store_folder.iterdir()) == [".clusterlab", ".draft"]
    days_later(monkeypatch, 0.1)
    assert links.fetch(ended.stdout.strip()) == b"whole"
    assert [path.suffix for path in store_folder.iterdir()] == [".clusterlab"]
