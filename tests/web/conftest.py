from tests.web.kit import local_web, provider, web  # noqa: F401
from tests.workers.kit import bot, local_bot  # noqa: F401
