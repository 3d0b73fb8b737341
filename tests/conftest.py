import os

import pytest

from tests.servers import postgresql, redis  # noqa: F401 (fixtures)


@pytest.fixture(scope="session", autouse=True)
def _own_index_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MANDELBOT_CACHE_DIR", str(tmp_path_factory.mktemp("index")))
        patch.delenv("MANDELBOT_CONFIG", raising=False)
        yield


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.getenv("CI") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_addoption(parser):
    parser.addoption("--examples", default=12, help="Runs of the service's state machine.")
