import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.repositories.versions import commit_of_version
from tests.repositories.projects import commit, git

PATTERNS = ["v{version}", "REL_{major}_{minor}_{patch}", "{major}.{minor}.x"]
REFS = {
    "refs/tags/v2.1.0": "tag",
    "refs/tags/REL_1_4_2": "old tag",
    "refs/heads/2.1.x": "branch",
    "refs/remotes/origin/3.0.x": "remote branch",
}


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("2.1.0", "tag"),
        (" V2.1.0 ", "tag"),
        ("2.1.7", "branch"),
        ("2.1", "branch"),
        ("Server 1.4.2 GA", "old tag"),
        ("3.0-beta", "remote branch"),
        ("1.4", None),
        ("unspecified", None),
    ],
)
def test_the_first_pattern_that_names_a_ref_wins(version, expected):
    assert commit_of_version(version, PATTERNS, REFS) == expected


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text() | st.text("v0123.{}x"))
def test_any_text_gives_a_known_commit_or_none(version):
    assert commit_of_version(version, PATTERNS, REFS) in {None, *REFS.values()}


def test_a_clone_fetches_and_drops_the_refs_of_its_patterns(project, server, repository):
    git(project, "tag", "-am", "Release", "v2.1.0")
    git(project, "tag", "nightly")
    released, patched = git(project, "rev-parse", "HEAD"), commit(project)
    git(project, "branch", "stable/2.1")
    newest = commit(project)
    clone = repository(url=server.url, versions=["v{version}", "stable/{major}.{minor}"])
    clone.refresh()
    assert [clone.revision_for(v) for v in ("2.1.0", "2.1.1", "9")] == [released, patched, newest]
    assert git(clone.path, "tag") == "v2.1.0"
    git(project, "tag", "-d", "v2.1.0")
    clone.refresh()
    assert clone.revision_for("2.1.0") == patched


def test_a_version_is_never_an_option_or_a_revision_expression(project, server, repository):
    old, newest = git(project, "rev-parse", "HEAD"), commit(project)
    clone = repository(url=server.url, versions=["{version}", "v{version}"])
    clone.refresh()
    for version in ("main~1", "HEAD^", old, ":/Change", "--all", "*", "{0}", "a\0b", ""):
        assert clone.revision_for(version) == newest


def test_a_release_from_before_the_subfolder_falls_back_to_the_branch(project, repository):
    git(project, "tag", "v1")
    newest = commit(project, "services/api.py")
    monorepo = repository(path=project, subfolder="services", versions=["v{version}"])
    monorepo.refresh()
    assert monorepo.revision_for("1") == newest
