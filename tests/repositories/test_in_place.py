import pytest

from bot.repositories import RepositoryError
from tests.repositories.projects import commit, contents, git


@pytest.mark.parametrize("kind", ["--mirror", "--no-bare"])
def test_a_repository_is_read_and_never_written(project, repository, tmp_path, kind):
    git(project, "branch", "stable")
    git(project, "tag", "v1")
    old, newest = git(project, "rev-parse", "HEAD"), commit(project)
    git(tmp_path, "clone", kind, project, "copy")
    before = contents(tmp_path)
    on_head = repository(path=tmp_path / "copy", subfolder="src", versions=["v{version}"])
    on_stable = repository(path=tmp_path / "copy", branch="stable")
    assert on_head.refresh()
    assert on_stable.refresh()
    assert [on_head.revision_for(None), on_head.revision_for("1")] == [newest, old]
    assert on_stable.revision_for(None) == old
    assert on_head.check() == f"{tmp_path}/copy/src is at {newest[:12]}"
    assert contents(tmp_path) == before


def test_new_commits_of_a_mirror_are_seen(project, repository):
    mirror = repository(path=project)
    mirror.refresh()
    newest = commit(project)
    mirror.refresh()
    assert mirror.revision_for(None) == newest


def test_a_path_inside_a_work_tree_has_its_revision(project, repository):
    newest = commit(project, "src/net/socket.py")
    inside = repository(path=project / "src", subfolder="net")
    assert inside.refresh()
    assert inside.revision_for(None) == newest


@pytest.mark.parametrize("place", ["plain", "project/untracked"])
def test_a_plain_folder_has_no_revision(project, repository, tmp_path, place):
    (tmp_path / place).mkdir()
    folder = repository(path=tmp_path / place, versions=["v{version}"])
    assert folder.refresh()
    assert folder.revision_for("1.0") is None
    assert "plain folder" in folder.check()


def test_a_mirror_without_commits_has_nothing_to_search(repository, tmp_path):
    git(tmp_path, "init", "--bare", "mirror")
    assert not repository(path=tmp_path / "mirror").refresh()


@pytest.mark.parametrize(
    ("place", "settings", "fix"),
    [
        ("absent", {}, "correct `path`"),
        (".", {"branch": "main"}, "not a git repository: remove `branch`"),
        (".", {"subfolder": "absent"}, "correct `subfolder`"),
        ("project", {"subfolder": "src/pool.py"}, "correct `subfolder`"),
        ("project", {"branch": "trunk"}, "no branch trunk.*such as main"),
        ("project", {"exclude": ["!"]}, "glob"),
    ],
)
def test_a_check_names_the_fix(project, repository, tmp_path, place, settings, fix):
    with pytest.raises(RepositoryError, match=f"Repository core: .*{fix}"):
        repository(path=tmp_path / place, **settings).check()


def test_a_missing_git_is_not_mistaken_for_a_plain_folder(project, repository, monkeypatch):
    monkeypatch.setenv("PATH", str(project))
    with pytest.raises(RepositoryError, match="install git"):
        repository(path=project).check()
