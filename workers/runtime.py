"""What the jobs of one process share."""

from functools import cached_property
from hashlib import pbkdf2_hmac
from pathlib import Path
from typing import TYPE_CHECKING

from bot.config.settings import Config
from bot.errors import ConfigError
from bot.review.planning import follow_config
from bot.store.database import Database
from bot.store.learning import bundles
from bot.store.learning.unpacking import folder_of
from bot.store.work import polls
from bot.trackers import connect
from bot.trackers.protocol import Tracker

if TYPE_CHECKING:
    from bot.project_triage import Analyst
    from bot.suggestions.suggester import Memory


class Runtime:
    """Make it after a fork: connections and ONNX sessions do not survive one."""

    def __init__(self, config: Config) -> None:
        if not config.projects:
            raise ConfigError("The config watches nothing. Add a [[projects]] table.")
        self.config = config
        self.trackers = [name for name in config.trackers if config.projects_of(name)]
        self.has_failed = False
        """Whether a poll or a job has failed in this process."""
        self._checksum: str | None = None
        self._promoted: Path | None = None
        self._clients: dict[str, tuple[str, Tracker]] = {}
        for name in self.trackers:
            self._credentials(name)  # A missing secret stops the start, not the first poll.
        self.database = Database.open(config)
        with self.database.transaction() as connection:
            polls.register(connection, config)
        follow_config(self.database, config)

    @cached_property
    def analyst(self) -> "Analyst":
        # Schedulers and publishers never pay for this import.
        from bot.project_triage import Analyst

        analyst = Analyst(self.config, self._promoted)
        analyst.fixed_reports = self.memory.fixed_reports
        return analyst

    def follow_promotions(self) -> None:
        """After a promotion or a rollback, the next use of `analyst` makes a new one."""
        with self.database.connect() as connection:
            if (checksum := bundles.active(connection)) == self._checksum:
                return
            self._promoted = folder_of(connection, checksum, self.config) if checksum else None
        self._checksum = checksum
        vars(self).pop("analyst", None)

    @cached_property
    def memory(self) -> "Memory":
        from bot.suggestions.suggester import Memory

        return Memory(self.config, self.database)

    def tracker(self, name: str) -> Tracker:
        credentials = self._credentials(name)
        if name not in self._clients or self._clients[name][0] != credentials:
            self._clients[name] = credentials, connect(self.config.trackers[name])
        return self._clients[name][1]

    def secret_hash(self, name: str) -> str:
        """Stands for the credentials in use. Slow on purpose, because it is stored."""
        return pbkdf2_hmac("sha256", self._clients[name][0].encode(), name.encode(), 100_000).hex()

    def _credentials(self, name: str) -> str:
        return self.config.trackers[name].credentials()
