import multiprocessing
import os
import shutil
import signal
import subprocess
import sys

import pytest

from bot.errors import MandelbotError
from bot.locate import Locator
from bot.locate.index import building, extraction
from bot.report import Report
from bot.search import store
from tests.locate.shop import CART, FILES, commit, ranked, touch, write

REPORT = Report("The grand total of a cart is wrong")


def segments(cache):
    return sorted(cache.glob("index/*code-index/*.segment"))


@pytest.fixture
def parsed(monkeypatch):
    paths, parse = [], extraction.parse_source
    monkeypatch.setattr(extraction, "parse_source", lambda p, c: paths.append(p) or parse(p, c))
    return paths


@pytest.fixture
def expected(repo, cache):
    suspects = Locator(repo).locate(REPORT)
    shutil.rmtree(cache)
    return suspects


def test_a_new_commit_costs_only_its_changed_files(repo, parsed):
    Locator(repo).index()
    parsed.clear()
    touch(repo, CART, "Change")
    Locator(repo).index()
    Locator(repo).index("HEAD~1")
    assert parsed == [CART]


def test_many_commits_leave_few_segments(repo, cache):
    locator = Locator(repo)
    for number in range(12):
        commit(repo, {f"new{number}.py": "x = 1\n"})
        assert locator.index() == len(FILES) + number + 1
    assert len(segments(cache)) == 1


def test_old_versions_are_dropped_past_the_bound_and_come_back_on_demand(repo, cache, monkeypatch):
    monkeypatch.setattr(store, "_SPARE_POSTINGS", 0)
    locator, sizes = Locator(repo), []
    first = locator.locate(REPORT)
    for number in range(15):
        locator.index(commit(repo, {"words.py": "\n".join(f"w{number}x{n}" for n in range(500))}))
        sizes.append(sum(path.stat().st_size for path in segments(cache)))
    assert max(sizes) < 3 * sizes[0]
    assert locator.locate(REPORT, revision=first[0].revision) == first


def test_a_reader_outlives_the_files_that_it_mapped(repo, cache):
    reader = Locator(repo)
    before = reader.locate(REPORT)
    shutil.rmtree(cache)
    assert reader.locate(REPORT) == before
    commit(repo, {"coupon.py": "def redeem(): pass\n"})
    assert ranked(reader, "redeem")[0] == "coupon.py"
    assert reader.locate(REPORT, revision="HEAD~1") == before


@pytest.mark.parametrize("kept", [0, 10, 2_000])
def test_a_damaged_segment_is_built_again(repo, cache, expected, kept):
    Locator(repo).index()
    os.truncate(segments(cache)[0], kept)
    assert Locator(repo).locate(REPORT) == expected


@pytest.mark.parametrize("content", ["code", "history"])
def test_one_wrong_bit_anywhere_in_a_segment_is_noticed(repo, cache, expected, content):
    Locator(repo).index()
    for eighth in range(8):
        (segment,) = cache.glob(f"index/*{content}-index/*.segment")
        damaged = bytearray(segment.read_bytes())
        damaged[len(damaged) * eighth // 8] ^= 64
        segment.write_bytes(damaged)
        assert Locator(repo).locate(REPORT) == expected
        assert not segment.exists()


@pytest.mark.parametrize("batch", [1, 100])
def test_a_full_disk_is_named_and_leaves_no_half_file(repo, cache, expected, batch):
    script = f"""
import resource
from bot.cli.main import main
from bot.locate.index import building
building._BATCH_FILES, building.helpers_for = {batch}, lambda shares: min(shares, 2)
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
main()
"""
    command = [sys.executable, "-B", "-c", script, "index", "--repo", repo]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: Cannot write the index in {cache}")
    assert not list(cache.glob("index/*/*.part"))
    assert Locator(repo).locate(REPORT) == expected


@pytest.mark.parametrize("step", ["pathlib.Path.replace", "pathlib.Path.unlink"])
def test_a_kill_while_writing_or_merging_loses_nothing(repo, cache, expected, step):
    script = f"""
import os, pathlib, sys
from bot.locate import Locator
from bot.locate.index import building
building._BATCH_FILES = 3
{step} = lambda *args, **options: os.kill(os.getpid(), 9)
Locator(sys.argv[1]).index()
"""
    assert subprocess.run([sys.executable, "-c", script, repo]).returncode == -signal.SIGKILL
    assert Locator(repo).locate(REPORT) == expected
    assert not list(cache.glob("index/*/*.part"))


@pytest.mark.parametrize("forks", [True, False])
def test_helpers_build_the_same_index(repo, expected, monkeypatch, parsed, forks):
    monkeypatch.setattr(building, "_BATCH_FILES", 1)
    monkeypatch.setattr(building, "helpers_for", lambda shares: 2)
    monkeypatch.setattr(building, "CAN_FORK", forks)
    monkeypatch.setattr(building.threading, "active_count", lambda: 1)
    assert Locator(repo).locate(REPORT) == expected
    assert not parsed


def test_daemonic_processes_index_at_once(repo, expected, monkeypatch, parsed):
    monkeypatch.setattr(building, "_BATCH_FILES", 1)

    def index():
        sys.exit(0 if Locator(repo).index() == len(FILES) else 1)

    children = [
        multiprocessing.get_context("fork").Process(target=index, daemon=True) for _ in "ab"
    ]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0, 0]
    assert Locator(repo).locate(REPORT) == expected
    assert not parsed


def test_the_index_of_a_repository_that_is_no_longer_used_is_removed(folder, repo, cache):
    Locator(folder).index()
    (idle,) = cache.glob("index/*")
    os.utime(idle, (0, 0))
    Locator(repo).index()
    assert not idle.exists()


def test_a_cache_that_cannot_be_written_is_named(folder, cache):
    write(cache.parent, {cache.name: "a file"})
    with pytest.raises(MandelbotError, match="MANDELBOT_CACHE_DIR"):
        Locator(folder).index()
