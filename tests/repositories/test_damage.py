"""Clones that a power cut or a bad disk has damaged, and gits that are set up strictly."""

import os
import shutil
from contextlib import suppress

import pytest

from bot.config.settings import Config
from bot.errors import MandelbotError
from bot.git.errors import GitTimeoutError
from bot.git.runner import Runner
from bot.locate import Locator
from bot.project_triage import Codebase
from bot.repositories import RepositoryError
from tests.repositories.projects import commit, configured, git


def overwrite(files, content):
    for file in (files := list(files)):
        file.chmod(0o644)
        file.write_bytes(content)
    assert files


def one_blob(clone):
    blob = git(clone, "rev-parse", "HEAD:src/pool.py")
    return [clone / "objects" / blob[:2] / blob[2:]]


DAMAGE = {
    "empty objects": lambda clone: overwrite(clone.glob("objects/??/*"), b""),
    "garbled objects": lambda clone: overwrite(clone.glob("objects/??/*"), b"noise"),
    "a garbled blob": lambda clone: overwrite(one_blob(clone), b"noise"),
    "no objects": lambda clone: shutil.rmtree(clone / "objects"),
    "an empty ref": lambda clone: overwrite(clone.glob("refs/heads/*"), b""),
    "an empty HEAD": lambda clone: overwrite([clone / "HEAD"], b""),
    "a garbled config": lambda clone: overwrite([clone / "config"], b"\0[["),
    "a garbled shallow file": lambda clone: (clone / "shallow").write_text("noise"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_clone_heals_by_the_second_try(project, server, repository, tmp_path, damage):
    (clone := repository(url=server.url)).refresh()
    DAMAGE[damage](clone.path)
    config = Config(
        state_folder=tmp_path / "state", repositories={"core": configured(url=server.url)}
    )
    code = Codebase("core", config, None, None)
    with suppress(MandelbotError):
        code.index()
    assert code.index() == 1


def test_a_check_finds_damage_and_has_it_mended(project, server, repository):
    (clone := repository(url=server.url)).refresh()
    one_blob(clone.path)[0].unlink()
    with pytest.raises(RepositoryError, match="is damaged"):
        clone.check()
    clone.refresh()
    assert clone.check().endswith("can be fetched")


def test_a_check_finds_damage_in_a_mirror(project, repository):
    overwrite(one_blob(project / ".git"), b"")
    with pytest.raises(RepositoryError, match="is damaged"):
        repository(path=project).check()


def test_a_refused_fetch_does_not_cost_a_whole_clone(project, server, repository):
    (clone := repository(url=server.url)).refresh()
    first = clone.revision_for(None)
    commit(project)
    server.intercept = lambda request: b"want " in request.body and not request.reply(500)
    assert clone.refresh()
    assert clone.revision_for(None) == first


def test_a_lock_left_anywhere_is_cleared(project, server, repository, tmp_path):
    (tmp_path / "gitconfig").write_text("[init]\ndefaultRefFormat = reftable")  # From git 2.47.
    (clone := repository(url=server.url)).refresh()
    (lock := clone.path / "reftable" / "tables.list.lock").parent.mkdir(exist_ok=True)
    lock.touch()
    newest = commit(project)
    clone.refresh()
    assert (clone.revision_for(None), lock.exists()) == (newest, False)


def test_a_plain_web_server_can_be_cloned_and_followed(project, server, repository):
    server.is_plain = True
    clone = repository(url=f"{server.url}/.git")
    for _ in range(2):
        newest = commit(project)
        git(project, "update-server-info")
        clone.refresh()
        assert clone.revision_for(None) == newest


def test_bare_repositories_are_read_where_git_must_be_told_of_them(
    project, server, repository, tmp_path
):
    (tmp_path / "gitconfig").write_text("[safe]\nbareRepository = explicit")
    (clone := repository(url=server.url)).refresh()
    assert Locator(clone.path).index() == 1
    assert repository(path=clone.path).refresh()


def test_another_accounts_repository_is_read(project, repository):
    if os.geteuid() == 0:
        for path in (project, project / ".git"):
            os.chown(path, 12345, 12345)
    assert repository(path=project).refresh()
    assert Locator(project).index() == 1


def test_a_local_command_that_hangs_is_stopped(project):
    os.mkfifo(stuck := project / "stuck")
    with pytest.raises(GitTimeoutError, match="git config timed out"):
        Runner(project / ".git").attempt("config", "--list", f"--file={stuck}", seconds=0.2)
