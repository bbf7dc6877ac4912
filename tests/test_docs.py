"""Every example in the docs runs, and every link leads somewhere.

A `console` or `python` block runs, after those above it, in a folder that holds the demo's files.
A `sh` or `py` block needs a server or real data, so only its commands and flags are checked.
"""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from tieflow.city import generate_city
from tieflow.cli import application

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_DOCTESTS = [
    ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    for root, package in [(ROOT, "tieflow"), (ROOT / "stream", "*"), (ROOT / "state", "*")]
    for path in sorted(root.glob(f"{package}/**/*.py"))
    if ">>> " in path.read_text()
]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, text.replace("\\\n", "")) for language, text in found if language in languages]


@pytest.fixture(scope="module")
def city():
    return generate_city()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "console", "python")], ids=lambda page: page.name
)
def test_examples_run(page, city, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if "demo --files" not in "".join(text for _, text in blocks(page, "console")):
        city.save(tmp_path)
    names = {}
    for language, text in blocks(page, "console", "python"):
        if language == "python":
            exec(text, names)
        for command in re.findall(r"^\$ (.*)", text, re.MULTILINE):
            result = subprocess.run(
                command, shell=True, input="", capture_output=True, text=True, check=False
            )
            assert result.returncode == 0, f"{command}\n{result.stderr}"


@each_page
def test_commands_and_flags_exist(page):
    root = typer.main.get_command(application())
    for _, text in blocks(page, "sh"):
        for line in re.findall(r"^(?:\S+=\S+ )*tieflow ([^#|\n]*)", text, re.MULTILINE):
            command, words = root, line.split()
            while words and words[0] in getattr(command, "commands", ()):
                command = command.commands[words.pop(0)]
            assert command is not root, line
            known = {flag for each in command.params for flag in each.opts + each.secondary_opts}
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], anchor


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("module", WITH_DOCTESTS)
def test_docstring_examples_hold(module):
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert (failed, attempted > 0) == (0, True)
