import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.config.loading import load_config
from bot.repositories.versions import commit_of_version, propose, unmatched
from bot.setup.repositories import check_repository
from bot.setup.starter import write_config
from tests.repositories.projects import commit, configured, git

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


@pytest.mark.parametrize(
    ("tags", "branches", "expected"),
    [
        ("v1.0.0 v1.1.0 v2.0.0-rc1", "main fix-123 dependabot/npm/left-pad-1.3.0", ["v{version}"]),
        ("9.0.70 9.0.71 10.1.0-M4", "9.0.x 10.1.x", ["{version}", "{major}.{minor}.x"]),
        (
            "REL_15_1 REL_16_2 REL_16_BETA1",
            "REL_16_STABLE",
            ["REL_{major}_{minor}", "REL_{major}_STABLE"],
        ),
        (
            "release-1.0 release-1.1 rel/release-3.3.6",
            "branch-3.3",
            ["release-{version}", "rel/release-{version}", "branch-{major}.{minor}"],
        ),
        ("netty-4.1.9.Final", "", ["netty-{major}.{minor}.{patch}.Final"]),
        ("log4j-2.1 log4j-2.2 docs-2.1", "", ["log4j-{version}"]),
        ("nightly build-77", "main", []),
    ],
)
def test_patterns_are_proposed_from_the_names_in_use(tags, branches, expected):
    refs = [f"refs/tags/{n}" for n in tags.split()] + [f"refs/heads/{n}" for n in branches.split()]
    assert propose(refs) == expected
    assert unmatched([*expected, "x{major}"], refs) == ["x{major}"]
    configured(url="file:///a", versions=expected)


@pytest.mark.parametrize("kind", ["url", "path"])
def test_init_writes_the_patterns_and_doctor_proposes_them(project, server, tmp_path, kind):
    git(project, "tag", "--annotate", "-m", "Release", "v1.2.0")
    place = {kind: server.url if kind == "url" else str(project), "readers_may_see_paths": True}
    write_config(tmp_path / "new.toml", {"kind": "folder", "path": "."}, "DEMO", place)
    written = load_config(tmp_path / "new.toml").repositories["code"]
    assert written.versions == ("v{version}",)

    def advice(*versions):
        config = configured(**place, versions=versions)
        return [f"{f.level}: {f.message}" for f in check_repository("code", config, tmp_path)][1:]

    assert advice("v{version}") == []
    assert advice()[0].endswith('add versions = ["v{version}"]')
    assert advice("r{major}") == [
        'warning: no tag or branch is named like r{major}: try versions = ["v{version}"]'
    ]
