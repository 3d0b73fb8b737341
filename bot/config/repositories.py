"""The `[repositories.NAME]` tables."""

from pydantic import PositiveInt

from bot.config.section import ConfigPath, Connection, Secret


class RepositoryConfig(Connection):
    url: str | None = None
    path: ConfigPath | None = None
    """A mirror, work tree or plain folder, used in place."""
    login: str | None = None
    secret: Secret | None = None
    branch: str | None = None
    subfolder: str = ""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    history_depth: PositiveInt = 20_000
    readers_may_see_paths: bool
    """Whether everyone who can read the comment may see this repository's paths. No default."""
    link: str | None = None
    """A file's web address, with {revision}, {path} and {line}."""
