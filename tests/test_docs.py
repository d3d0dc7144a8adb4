"""The examples in the docs run, and their links lead somewhere."""

import re
import shlex
import shutil
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner

from clusterlab import core
from clusterlab.dashboard.cli import COMMANDS, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def blocks(page, language):
    return [
        textwrap.dedent(code)
        for code in re.findall(rf"```{language}\n(.*?) *```", page.read_text("utf-8"), re.S)
    ]


def commands(page):
    """Those that start from the bundled tables. Others stand for the reader's own files."""
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [
        shlex.split(line, comments=True)[1:] for line in lines if re.match(r"clusterlab \w+ .*data/", line)
    ]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python") or commands(page)], ids=lambda page: page.stem
)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    for arguments in commands(page):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
    names = {}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)


@each_page
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_every_export_and_option():
    text = (ROOT / "docs" / "reference.md").read_text("utf-8")
    options = [
        flag
        for name in COMMANDS
        for option in main.get_command(None, name).params
        for flag in option.opts
        if flag[0] == "-"
    ]
    assert [name for name in (*core.__all__, *options) if name not in text] == []
