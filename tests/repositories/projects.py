"""Small git projects, and the bot's view of them."""

import subprocess

from bot.config.repositories import RepositoryConfig


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder, path="src/pool.py"):
    file = folder / path
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as stream:
        stream.write("size = 1\n")
    git(folder, "add", path)
    git(folder, "commit", "-m", f"Change {path}")
    return git(folder, "rev-parse", "HEAD")


def configured(**settings):
    return RepositoryConfig(**{"readers_may_see_paths": True, "refresh_seconds": 0, **settings})


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in files}
