"""Where each machine keeps its index of a project's past tickets: a folder for each version."""

import shutil
from hashlib import blake2b
from pathlib import Path

from bot.config.projects import ProjectConfig
from bot.config.settings import Config


class Snapshots:
    def __init__(self, config: Config, project: ProjectConfig) -> None:
        name = blake2b(ascii((project.tracker, project.name)).encode(), digest_size=8).hexdigest()
        self.folder = config.state_folder / "related" / name

    def path(self, version: int) -> Path:
        return self.folder / str(version)

    def versions(self) -> list[int]:
        return sorted(int(path.name) for path in self.folder.glob("*") if path.name.isdecimal())

    def discard_before(self, version: int) -> None:
        """A process that has mapped the files keeps them until it looks again."""
        for older in self.versions():
            if older < version:
                shutil.rmtree(self.path(older), ignore_errors=True)
