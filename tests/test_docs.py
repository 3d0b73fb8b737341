import re
import shlex
from pathlib import Path

import click
import pytest

from bot.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
SHELL_BLOCK = re.compile(r"```sh\n(.*?)```", re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def shown_commands():
    for page in PAGES:
        for block in SHELL_BLOCK.findall(page.read_text()):
            for line in re.split(r"\n|&&", block.replace("\\\n", " ")):
                if line.strip().startswith("mandelbot "):
                    yield shlex.split(line, comments=True)[1:]


def test_every_shown_command_and_option_exists():
    shown = list(shown_commands())
    assert shown
    for words in shown:
        command = main
        while isinstance(command, click.Group) and words:
            command = command.get_command(click.Context(command), words[0])
            assert command, words
            words = words[1:]
        known = {name for p in command.params for name in (*p.opts, *p.secondary_opts)}
        assert {word.split("=")[0] for word in words if word.startswith("--")} <= known, words
