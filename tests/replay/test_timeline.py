import pytest

from bot.config.settings import Config
from bot.replay.timeline import timelines
from tests.locate.shop import CART, CURRENCY, MAILER, TAX, commit, create_repository, git, touch


def day(number):
    return 1_600_000_000 + number * 86_400


@pytest.fixture
def repo(tmp_path):
    return create_repository(tmp_path / "repo")


def timeline(repo, **settings):
    code = {"path": repo, "readers_may_see_paths": True, **settings}
    config = Config.model_validate({"repositories": {"code": code}})
    return timelines(config, ["code"], day(0))["code"]


def test_a_fix_is_the_code_that_its_commits_and_close_follow_ups_changed(repo):
    commit(repo, {"src/CartTest.java": "class CartTest {}", "NEWS.md": "News"}, day=1)
    edits = {CART: "class Cart {}", "src/CartTest.java": "", "NEWS.md": "", "src/New.java": ""}
    first = commit(repo, edits, "SHOP-1 Fix the total", day=11)
    touch(repo, TAX, "SHOP-1 Follow up", day=12)
    touch(repo, CURRENCY, "SHOP-10 Another ticket", day=13)
    touch(repo, MAILER, "Remove the workaround for SHOP-1", day=200)
    fix = timeline(repo).fixes({"SHOP-1": day(10)})["SHOP-1"]
    assert (fix.commit, fix.time, fix.files) == (first, day(11), {CART, TAX})


def test_documentation_and_commits_long_before_the_ticket_are_no_fix(repo):
    touch(repo, CART, "Allow 10000 items", day=1)
    commit(repo, {"README.md": "Words"}, "Bug 7: explain", day=31)
    assert timeline(repo).fixes({"10000": day(30), "7": day(30)}) == {}


def test_a_merge_links_its_branch_and_the_branch_is_unseen_until_then(repo):
    start = git(repo, "rev-parse", "HEAD")
    git(repo, "switch", "--quiet", "--create", "SHOP-1-total")
    touch(repo, CART, "Work in progress", day=2)
    git(repo, "switch", "--quiet", "main")
    git(repo, "merge", "--quiet", "--no-ff", "--no-edit", "SHOP-1-total", day=5)
    history = timeline(repo)
    assert history.fixes({"SHOP-1": day(3)})["SHOP-1"].files == {CART}
    assert history.last_before(day(3)) == start


def test_a_backdated_commit_does_not_reveal_its_later_parents(repo):
    early = touch(repo, CART, "Early", day=1)
    touch(repo, TAX, "The fix", day=10)
    touch(repo, MAILER, "From a machine whose clock is behind", day=2)
    assert timeline(repo).last_before(day(5)) == early
    assert timeline(repo).last_before(day(0)) is None


def test_paths_are_relative_to_the_subfolder(repo):
    commit(repo, {CART: "", CURRENCY: ""}, "SHOP-1", day=2)
    fixes = timeline(repo, subfolder="tools").fixes({"SHOP-1": day(1)})
    assert fixes["SHOP-1"].files == {"ledger/currency.py"}
