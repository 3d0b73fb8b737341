import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.git.objects import enclosing_repository
from bot.related.codeowners import CodeOwners, GiteaOwners, committed_owners, folder_owners
from tests.repositories.projects import git


@pytest.mark.parametrize(
    ("pattern", "owned", "other"),
    [
        ("*.js", "web/app/main.js", "web/main.json"),
        ("/build/", "build/logs/a.c", "src/build/a.c"),
        ("apps/", "src/apps/a/b.c", "src/apps.c"),
        ("docs/*", "docs/a.c", "docs/deep/a.c"),
        ("/*", "a.c", "src/a.c"),
        ("**/logs", "a/logs/b/c.c", "a/blogs/c.c"),
        ("/src/**/*.py", "src/a/b/c.py", "lib/src/c.py"),
        (r"my\ code/", "my code/a.c", "my/a.c"),
        (r"\#notes.c", "#notes.c", "notes.c"),
    ],
)
def test_patterns_match_as_the_hosts_document(pattern, owned, other):
    owners = CodeOwners(f"{pattern} @ann")
    assert (owners.of(owned), owners.of(other)) == (["@ann"], [])


def test_the_last_rule_wins_even_when_it_names_nobody():
    owners = CodeOwners("# all\r\n* @all\r\n/src/\t@ann bo@example.org # @not\r\n/src/free/\r\n")
    assert owners.of("main.c") == ["@all"]
    assert owners.of("src/a.c") == ["@ann", "bo@example.org"]
    assert owners.of("src/free/a.c") == []


def test_each_section_adds_its_owners_and_may_have_defaults():
    owners = CodeOwners("* @all\n^[Store][2] @team/db\nstore/\nstore/old.c @cy\n!store/gen.c\n")
    assert owners.of("store/a.c") == ["@all", "@team/db"]
    assert owners.of("store/old.c") == ["@all", "@cy"]
    assert owners.of("store/gen.c") == ["@all"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("ab*?/[]!^\\# @-\n", max_size=20))
def test_a_broken_line_spares_the_rules_after_it(line):
    assert "@ann" in CodeOwners(f"{line}\n/a/b @ann", "github").of("a/b")
    assert "@ann" in CodeOwners(f"{line}\n[Ours]\n/a/b @ann", "gitlab").of("a/b")
    assert "@ann" in GiteaOwners(f"{line}\na/b @ann").of("a/b")


def test_a_run_of_stars_is_one_wildcard():
    rules = CodeOwners(f"{'*' * 60}[x] @ann\nsrc/**/c**.py @bob")
    assert rules.of("src/shop/baskets/cart_of_a_returning_customer.py") == ["@bob"]


def test_only_gitlab_matches_a_relative_path_at_any_depth():
    rule, deep = "internal/auth.py @ann", "app/internal/auth.py"
    assert CodeOwners(rule, "gitlab").of(deep) == ["@ann"]
    assert CodeOwners(rule, "github").of(deep) == []
    assert CodeOwners(f"[Security]\n{rule}").of(deep) == ["@ann"]


def test_an_exclusion_is_final_within_its_section_alone():
    owners = CodeOwners("* @all\n!*.rb\n/special/*.rb @ann\n[Ruby]\n*.rb @ruby")
    assert owners.of("special/a.rb") == ["@ruby"]


def test_every_matching_gitea_rule_counts_and_a_negative_one_takes_the_rest():
    owners = GiteaOwners(
        r""".*\\.go @gopher # not @this
        !web/.* @org/backend
        my\ (docs|notes)/[^/]* @ann
        broken( @nobody
        (a|aa)+b @slow"""
    )
    assert owners.of("cmd/main.go") == ["@gopher", "@org/backend"]
    assert owners.of("web/mango") == []
    assert owners.of("my notes/a.c") == owners.of("my docs/b.c") == ["@org/backend", "@ann"]
    assert owners.of("a" * 80) == ["@org/backend"]


@pytest.mark.parametrize(
    "files",
    [
        {".bitbucket/CODEOWNERS": "auth.py @shop/net:least_busy(2)"},
        {".gitea/CODEOWNERS": r"app/.*\\.py @shop/net"},
        {"CODEOWNERS": r"app/.*\\.py @shop/net", ".gitea/workflows/test.yml": ""},
        {".gitlab/CODEOWNERS": "internal/auth.py @shop/net"},
        {"docs/CODEOWNERS": "internal/auth.py @shop/net", ".gitlab-ci.yml": ""},
    ],
)
def test_the_file_is_read_as_the_repositorys_host_would(tmp_path, files):
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "Start")
    for owners in folder_owners(tmp_path), committed_owners(enclosing_repository(tmp_path), "HEAD"):
        assert owners.of("app/internal/auth.py") == ["@shop/net"]
