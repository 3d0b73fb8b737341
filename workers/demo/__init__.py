"""The real service, run once in a temporary folder on reports that we invented."""

import shutil
import sysconfig
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.config.loading import load_config
from bot.errors import MandelbotError
from workers.runner import run_once
from workers.runtime import Runtime
from workers.summary import Summary

_SAMPLES = Path(__file__).with_name("samples")
_PACKAGES = ("asyncio", "concurrent", "email", "http", "json", "logging", "urllib")
"""A part of the standard library is enough to search, and is indexed in moments."""


def run_demo() -> str:
    with TemporaryDirectory(prefix="mandelbot-demo-") as temporary:
        runtime = Runtime(load_config(lay_out(Path(temporary))))
        summary = Summary(runtime)
        run_once(runtime, threading.Event())
        shown = summary.tickets() + summary.totals()
        runtime.database.close()
    if runtime.has_failed:
        raise MandelbotError("The demo could not triage every report. The lines above say why.")
    return shown


def lay_out(folder: Path) -> Path:
    """Fills the folder with a config, the reports and the code. Returns the config's path."""
    shutil.copytree(_SAMPLES, folder, dirs_exist_ok=True)
    library, compiled = Path(sysconfig.get_path("stdlib")), shutil.ignore_patterns("__pycache__")
    for package in _PACKAGES:
        shutil.copytree(library / package, folder / "code" / package, ignore=compiled)
    return folder / "demo.toml"
