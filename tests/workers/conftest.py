from tests.servers import postgresql, redis  # noqa: F401
from tests.workers.kit import bot, local_bot  # noqa: F401
