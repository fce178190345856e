"""The guides' commands and code run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pitviper.interfaces import KINDS

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
# Today's guides and each release's. Those that have the same code are run once.
GUIDES = {
    repr(BLOCK.findall(path.read_text())): path
    for path in sorted([*ROOT.glob("docs/guides/*.md"), *ROOT.glob("tests/fixtures/*/guides/*.md")])
}


@pytest.mark.parametrize("guide", GUIDES.values(), ids=lambda p: f"{p.parts[-3]}-{p.stem}")
def test_a_guide_runs(guide, tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    runners = {"bash": ["bash", "-ec"], "python": [sys.executable, "-c"]}
    ran = 0
    for language, file, text in BLOCK.findall(guide.read_text()):
        if file:
            (tmp_path / file).write_text(text)
        elif language in runners:
            done = subprocess.run(
                [*runners[language], text],
                cwd=tmp_path,
                env=os.environ | {"PATH": path},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, f"{text}\n{done.stdout}\n{done.stderr}"
            ran += 1
    assert ran


def test_the_reference_is_current(cli):
    """If not: pitviper plugins --markdown > docs/reference.md"""
    assert cli("plugins", "--markdown")[1] == (ROOT / "docs/reference.md").read_text()


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / target
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_the_architecture_page_has_every_member_of_every_interface():
    page = (ROOT / "docs/architecture.md").read_text()
    for interface in KINDS.values():
        rows = re.search(rf"^\| `{interface.__name__}` .*\n(\| \|.*\n)*", page, re.MULTILINE)[0]
        members = {name for name in vars(interface) if not name.startswith(("_", "model_"))}
        assert members - {"kind"} <= set(re.findall(r"`(\w+)`", rows))
