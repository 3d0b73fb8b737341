import pytest

from bot.locate import Locator
from tests.locate.shop import CART, FILES, MAILER, TAX, WAREHOUSE, commit, git, touch


def activity(locator, name="changes_years", revision=None):
    known = locator.at(revision)
    values = zip(known.snapshot.paths, known.past.activity[name], strict=True)
    return {path: value for path, value in values if value}


def test_changes_fade_by_the_clock_of_the_revision(repo):
    touch(repo, CART, "Change", day=10)
    touch(repo, TAX, "Change", day=17)
    locator = Locator(repo)
    assert activity(locator, "changes_week") == {CART: 0.5, TAX: 1}
    assert activity(locator, "changes_week", "HEAD~1") == {CART: 1}


def test_history_follows_a_file_through_a_move_and_an_edited_rename(repo):
    touch(repo, CART, "Fix the total")
    commit(repo, {CART: None, "core/Cart.java": FILES[CART]})
    commit(repo, {"core/Cart.java": None, "core/Basket.java": "class Basket {}"})
    assert activity(Locator(repo), "fixes_years") == {"core/Basket.java": 1}


def test_a_branch_counts_only_once_it_is_merged(repo):
    git(repo, "switch", "--quiet", "--create", "side")
    touch(repo, MAILER, "Change")
    git(repo, "switch", "--quiet", "main")
    touch(repo, CART, "Change", day=2)
    locator = Locator(repo)
    assert set(activity(locator, revision="side")) == {MAILER}
    assert set(activity(locator)) == {CART}
    git(repo, "merge", "--quiet", "--no-edit", "side", day=3)
    assert set(activity(locator)) == {CART, MAILER}


@pytest.mark.parametrize(("depth", "files"), [(0, set()), (2, {TAX, MAILER})])
def test_depth_bounds_the_history_whatever_is_stored(repo, depth, files):
    for path in CART, TAX, MAILER:
        touch(repo, path, "Change")
    Locator(repo).index()
    assert set(activity(Locator(repo, history_depth=depth))) == files


def test_a_shallow_clone_gains_history_when_it_is_deepened(repo, tmp_path):
    for path in CART, TAX, MAILER:
        touch(repo, path, "Change")
    git(tmp_path, "clone", "--quiet", "--depth=2", repo.as_uri(), "shallow")
    assert set(activity(Locator(tmp_path / "shallow"))) == {MAILER}
    git(tmp_path / "shallow", "fetch", "--quiet", "--unshallow")
    assert set(activity(Locator(tmp_path / "shallow"))) == {CART, TAX, MAILER}


def test_a_subfolder_has_only_its_own_changes(repo):
    touch(repo, WAREHOUSE, "Change")
    touch(repo, "tools/ledger/export.py", "Change")
    assert set(activity(Locator(repo / "tools"))) == {"ledger/export.py"}


def test_a_message_that_looks_like_a_diff_is_only_a_message(repo):
    touch(repo, CART, f":100644 100644 a b M\n{TAX}")
    assert set(activity(Locator(repo))) == {CART}
