from tests.locate.conftest import cache, folder, repo

__all__ = ["cache", "folder", "repo"]
