import json

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from bot.locate import Locator
from bot.related.people import owners_of
from bot.report import Report
from tests.repositories.projects import git

REPORT = Report("ConnectionPool crashes in release_socket", "It fails in src/pool.py every time.")


@pytest.fixture
def repo(tmp_path, monkeypatch):
    git(tmp_path, "init")

    def change(path, author, text="", date="2026-06-01"):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{date}T12:00:00Z")
        file = tmp_path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a") as stream:
            stream.write(text or "size = 1\n")
        git(tmp_path, "add", path)
        git(tmp_path, "commit", "-m", "Change", "--author", f"{author} <x@example.org>")
        return git(tmp_path, "rev-parse", "HEAD")

    change("src/menu.py", "First", "def draw_menu(): pass\n", "2019-01-01")
    pool = "class ConnectionPool:\n    def release_socket(self): pass\n"
    change("src/pool.py", "Long Gone", pool, "2019-01-02")
    return change


def people(folder, revision=None):
    locator = Locator(folder)
    found = owners_of(locator, locator.locate(REPORT, revision=revision))
    return {person.name: person.reason for person in found}


def test_having_changed_the_file_names_nobody(repo, tmp_path):
    repo("src/pool.py", "Ann Lee")
    assert people(tmp_path) == {}


def test_owners_come_without_addresses_or_mentions(repo, tmp_path):
    repo("CODEOWNERS", "Cy", "* @unused\n")
    repo(".github/CODEOWNERS", "Cy", "\ufeff/src/pool.py @shop/net dee@example.org\n")
    assert list(people(tmp_path)) == ["shop/net", "dee"]


def test_a_subfolder_is_owned_by_the_rules_at_the_root(repo, tmp_path):
    repo("CODEOWNERS", "Cy", "/src/pool.py @ann\n")
    assert people(tmp_path / "src") == {"ann": "owns pool.py"}


def test_nothing_after_the_searched_revision_counts(repo, tmp_path):
    revision = repo("CODEOWNERS", "Cy", "* @Ann\n")
    repo("CODEOWNERS", "Cy", "* @later\n")
    assert list(people(tmp_path, revision)) == ["Ann"]


def test_a_plain_folder_has_owners_too(tmp_path):
    (tmp_path / "pool.py").write_text("class ConnectionPool: pass\n")
    (tmp_path / "CODEOWNERS").write_text("*.py @ann\n")
    assert people(tmp_path) == {"ann": "owns pool.py"}


def test_triage_names_them_with_no_config(repo, tmp_path):
    repo("CODEOWNERS", "Cy", "pool.py @Ann\n")
    arguments = ["--summary", REPORT.summary, "--repo", str(tmp_path), "--format", "jsonl"]
    row = json.loads(CliRunner().invoke(main, ["triage", *arguments]).stdout)
    assert row["people"] == [{"name": "Ann", "reason": "owns src/pool.py"}]
