"""A mirror, work tree or plain folder that someone else keeps up to date. It is only read."""

import os
from pathlib import Path

from bot.git.errors import RepositoryError, missing_branch
from bot.git.objects import Git, enclosing_repository, tracking_repository
from bot.repositories.versions import commit_of_branch


class InPlace:
    def __init__(self, folder: Path, branch: str | None) -> None:
        self.folder = folder
        self._branch = branch

    @property
    def git(self) -> Git:
        return enclosing_repository(self.folder.resolve()) or Git(self.folder)

    def is_git(self) -> bool:
        return tracking_repository(self.folder.resolve()) is not None

    def tip(self) -> str | None:
        if not (os.access(self.folder, os.R_OK | os.X_OK) and self.folder.is_dir()):
            raise RepositoryError(
                f"Cannot read the folder {self.folder}: correct `path`, and name any folder inside "
                "a mirror as `subfolder`."
            )
        if not self.is_git():
            if self._branch:
                raise RepositoryError(f"{self.folder} is not a git repository: remove `branch`.")
            return None
        if self._branch is None and (head := self.git.resolve("HEAD")):
            return head
        refs = self.git.refs()
        commit = commit_of_branch(self._branch, refs) if self._branch else None
        if refs and commit is None:
            raise missing_branch(self._branch, refs)
        return commit
