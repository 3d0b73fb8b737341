from tests.workers.kit import bot, local_bot  # noqa: F401
