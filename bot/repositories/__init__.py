"""The repositories named in the config: cloning, fetching, and choosing a revision."""

from bot.git.errors import RepositoryError
from bot.repositories.repository import Repository

__all__ = ["Repository", "RepositoryError"]
