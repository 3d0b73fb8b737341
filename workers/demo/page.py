"""The demo's tickets on the review page, with the service running behind it."""

from collections.abc import Callable
from pathlib import Path
from secrets import token_urlsafe
from tempfile import TemporaryDirectory

from bot.config.loading import load_config
from bot.config.settings import Config
from bot.config.web import WebConfig
from bot.store.users import accounts
from bot.web.server import serving
from workers.demo import lay_out
from workers.runner import run, run_once
from workers.runtime import Runtime
from workers.scheduler import stop_on_signal

_USER = "demo"


def serve_demo(say: Callable[[str], None]) -> None:
    """Until Ctrl-C. Nothing is left behind."""
    stop = stop_on_signal()
    with TemporaryDirectory(prefix="mandelbot-demo-") as temporary:
        runtime = Runtime(_for_review(load_config(lay_out(Path(temporary)))))
        run_once(runtime, stop)
        password = _add_user(runtime)
        with serving(runtime.config, runtime.database) as address:
            say(f"Open {address} and log in as {_USER}, with the password {password}")
            say(
                f"What you approve is written to {temporary}/reports/triaged. Ctrl-C ends the demo."
            )
            run(runtime, stop, lambda: None)
        runtime.database.close()


def _for_review(config: Config) -> Config:
    """On any free port, so that it runs beside a real installation."""
    projects = tuple(project.model_copy(update={"mode": "review"}) for project in config.projects)
    return config.model_copy(update={"projects": projects, "web": WebConfig(port=0)})


def _add_user(runtime: Runtime) -> str:
    password = token_urlsafe(accounts.SHORTEST_PASSWORD)
    with runtime.database.transaction() as connection:
        accounts.add(connection, _USER, accounts.hash_password(password))
        accounts.grant(connection, _USER, accounts.EVERYWHERE, "admin")
    return password
