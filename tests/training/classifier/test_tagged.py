import json
import subprocess

import pytest

from bot.errors import InputError
from tests.training.classifier.tiny_data import write_data
from training.classifier import tagged
from training.classifier.datasets import load_base_data


def issue(title, labels, **more):
    return {"title": title, "body": f"About {title}.", "labels": labels, **more}


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(tagged, "SOURCES", {"some/archive": "*.json"})

    def read(files):
        repo = tmp_path / "repos" / "some+archive" / "repo"
        repo.mkdir(parents=True)
        for name, content in files.items():
            (repo / name).write_text(json.dumps(content))
        git = ["git", "-C", repo, "-c", "user.name=a", "-c", "user.email=a@example.com"]
        for arguments in ["init", "-q"], ["add", "."], ["commit", "-qm", "Issues"]:
            subprocess.run([*git, *arguments], check=True)
        data = load_base_data(write_data(tmp_path / "data"), tmp_path / "repos")
        return {each.report.summary: (each.label, each.source) for each in data.tagged}

    return read


def test_each_archives_layout_and_spelling_of_tags_is_read(read):
    assert read(
        {
            "list.json": [issue("Crash", "Type: Bug"), issue("Crash", "help wanted")],
            "wrapped.json": {"issues": [issue("How to log in", ["question"])]},
            "one.json": issue("Dark mode", [{"name": "✨ enhancement"}]),
        }
    ) == {
        "Crash": ("bug", "bug"),
        "How to log in": ("nonbug/question", "question"),
        "Dark mode": ("nonbug/request", "request"),
    }


def test_unclear_tags_pull_requests_and_whatever_is_scored_are_left_out(read):
    others = [
        issue("Both", ["bug", "question"]),
        issue("Neither", ["debugger"]),
        issue("Patch", ["bug"], pull_request={"url": "x"}),
        issue("Memory leak grows the heap in the shop login parser", ["bug"]),
        issue("Kept", ["bug"]),
    ]
    assert list(read({"others.json": others, "Shop.json": [issue("Theirs", ["bug"])]})) == ["Kept"]


def test_a_missing_archive_is_named(tmp_path):
    with pytest.raises(InputError, match=r"labelled_data_only/repo is not a git repository"):
        tagged.read_tagged(tmp_path, ())
