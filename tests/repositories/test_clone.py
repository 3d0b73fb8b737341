import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.locate import Locator
from bot.report import Report
from bot.repositories import RepositoryError
from tests.repositories.projects import commit, git

REFRESH = """
import sys
from pathlib import Path
from bot.repositories import Repository
from tests.repositories.projects import configured
Repository("core", configured(url=sys.argv[1]), Path(sys.argv[2])).refresh()
"""


def refreshed(repository):
    assert repository.refresh()
    return repository.revision_for(None)


def hold_fetches(server):
    """Leaves requests for a pack unanswered until `release` is set."""
    arrived, release = threading.Event(), threading.Event()

    def hold(request):
        if b"want " in request.body:
            arrived.set()
            release.wait(60)

    server.intercept = hold
    return arrived, release


def test_a_url_is_cloned_bare_and_follows_new_commits(project, server, repository):
    clone = repository(url=server.url)
    assert refreshed(clone) == git(project, "rev-parse", "HEAD")
    newest = commit(project)
    assert refreshed(clone) == newest == git(clone.path, "rev-parse", "HEAD")
    assert git(clone.path, "rev-parse", "--is-bare-repository") == "true"


def test_refreshes_within_the_interval_ask_the_server_nothing(project, server, repository):
    clone = repository(url=server.url, refresh_seconds=3600)
    first = refreshed(clone)
    commit(project)
    server.requests.clear()
    assert refreshed(clone) == first
    assert not server.requests


def test_an_unchanged_server_is_not_asked_for_a_pack(project, server, repository):
    refreshed(repository(url=server.url))
    server.requests.clear()
    refreshed(repository(url=server.url))
    assert not [request for request in server.requests if b"want " in request.body]


def test_history_is_bounded_and_deepens_with_the_setting(project, server, repository):
    for _ in range(6):
        commit(project)
    for depth in (2, 4):
        clone = repository(url=server.url, history_depth=depth)
        assert git(clone.path, "rev-list", "--count", refreshed(clone)) == str(depth + 1)


def test_a_force_pushed_branch_is_followed(project, server, repository):
    commit(project)
    clone = repository(url=server.url)
    refreshed(clone)
    git(project, "reset", "--hard", "HEAD~")
    assert commit(project, "other.py") == refreshed(clone)


def test_a_renamed_default_branch_is_followed(project, server, repository):
    clone = repository(url=server.url)
    refreshed(clone)
    git(project, "branch", "-m", "trunk")
    assert commit(project) == refreshed(clone)


def test_a_server_without_a_default_branch_names_its_branches(project, server, repository):
    git(project, "symbolic-ref", "HEAD", "refs/heads/unborn")
    with pytest.raises(RepositoryError, match=r"no default branch.*such as main"):
        repository(url=server.url).check()


def test_the_locator_searches_a_release_in_a_subfolder_of_a_clone(
    project, server, repository, tmp_path, monkeypatch
):
    monkeypatch.setenv("MANDELBOT_CACHE_DIR", str(tmp_path / "cache"))
    git(project, "tag", "v1")
    commit(project, "src/socket.py")
    clone = repository(url=server.url, subfolder="src", versions=["v{version}"], history_depth=1)
    clone.refresh()
    locator, report = Locator(clone.path), Report("1", "The socket has the wrong size")
    for version, paths in (("1", {"pool.py"}), ("2", {"pool.py", "socket.py"})):
        suspects = locator.locate(report, revision=clone.revision_for(version))
        assert {suspect.path for suspect in suspects} == paths


def test_the_configured_branch_is_followed(project, server, repository):
    git(project, "branch", "release/1")
    commit(project)
    clone = repository(url=server.url, branch="release/1")
    assert refreshed(clone) == git(project, "rev-parse", "release/1")


def test_a_wrong_branch_never_gets_the_code_of_the_one_before(project, server, repository):
    refreshed(repository(url=server.url))
    with pytest.raises(RepositoryError, match=r"no branch mian.*such as main"):
        repository(url=server.url, branch="mian").refresh()


def test_a_wrong_url_never_gets_the_code_of_the_one_before(project, server, repository):
    refreshed(repository(url=server.url))
    with pytest.raises(RepositoryError, match="no such repository"):
        repository(url=server.url + "-typo").refresh()


def test_an_empty_repository_is_searched_from_its_first_commit(empty_project, server, repository):
    clone = repository(url=server.url)
    assert not clone.refresh()
    assert "no commits yet" in clone.check()
    assert commit(empty_project) == refreshed(clone)


def test_sha256_repositories_are_cloned(tmp_path, server, repository):
    git(tmp_path, "init", "--object-format=sha256", "project")
    assert commit(tmp_path / "project") == refreshed(repository(url=server.url))


def test_a_failed_fetch_leaves_the_last_revision(project, server, repository, caplog):
    last = refreshed(repository(url=server.url))
    commit(project)
    server.intercept = lambda request: request.reply(503) or True
    assert refreshed(repository(url=server.url)) == last
    assert f"going on with {last[:12]}" in caplog.text


def test_a_failed_first_clone_is_not_repeated_within_the_interval(project, server, repository):
    server.intercept = lambda request: request.reply(503) or True
    clone = repository(url=server.url, refresh_seconds=3600)
    for _ in range(2):
        with pytest.raises(RepositoryError, match=r"Repository core: .*503"):
            clone.refresh()
    assert len(server.requests) == 1


def test_a_fetch_that_hangs_is_stopped_and_the_next_one_works(project, server, repository):
    _, release = hold_fetches(server)
    with pytest.raises(RepositoryError, match="fetch_timeout_seconds"):
        repository(url=server.url, fetch_timeout_seconds=0.5).refresh()
    release.set()
    assert refreshed(repository(url=server.url)) == git(project, "rev-parse", "HEAD")


def test_many_at_once_make_one_clone(project, server, repository):
    with ThreadPoolExecutor(4) as pool:
        tips = set(pool.map(refreshed, [repository(url=server.url) for _ in range(4)]))
    assert tips == {git(project, "rev-parse", "HEAD")}
    assert sum(b"done" in request.body for request in server.requests) == 1


def test_analysis_does_not_wait_for_the_fetch_of_another(project, server, repository):
    last = refreshed(repository(url=server.url))
    newest = commit(project)
    arrived, release = hold_fetches(server)
    with ThreadPoolExecutor(1) as pool:
        fetching = pool.submit(refreshed, repository(url=server.url))
        assert arrived.wait(60)
        assert refreshed(repository(url=server.url)) == last
        release.set()
    assert fetching.result() == newest


def test_a_kill_during_the_first_clone_does_no_harm(project, server, repository, tmp_path, request):
    arrived, release = hold_fetches(server)
    command = [sys.executable, "-c", REFRESH, server.url, tmp_path / "state"]
    with subprocess.Popen(command, cwd=request.config.rootpath) as bot:
        assert arrived.wait(60)
        os.kill(bot.pid, signal.SIGKILL)
    release.set()
    clone = repository(url=server.url)
    assert refreshed(clone) == git(project, "rev-parse", "HEAD")
    git(clone.path, "fsck")


def test_what_a_killed_git_left_behind_is_cleared(project, server, repository):
    clone = repository(url=server.url)
    refreshed(clone)
    left = ["shallow.lock", "config.lock", "refs/heads/followed-.lock", "objects/pack/tmp_pack_a1"]
    for name in left:
        (clone.path / name).touch()
    assert commit(project) == refreshed(clone)
    assert not any((clone.path / name).exists() for name in left)


def test_git_variables_of_the_caller_redirect_nothing(project, server, repository, monkeypatch):
    head = git(project, "rev-parse", "HEAD")
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(project / "elsewhere"))
    assert refreshed(repository(url=server.url)) == head
    assert not (project / "elsewhere").exists()


def test_a_subfolder_is_part_of_the_path_and_must_exist(project, server, repository):
    clone = repository(url=server.url, subfolder="/src/")
    assert clone.refresh()
    assert clone.path.name == "src"
    with pytest.raises(RepositoryError, match="no folder source: correct `subfolder`"):
        repository(url=server.url, subfolder="source").refresh()


def test_a_check_clones_nothing(project, server, repository, tmp_path):
    assert repository(url=server.url).check() == f"{server.url} can be fetched"
    assert not (tmp_path / "state").exists()
