import pytest
from click.testing import CliRunner

from bot.cli.main import main
from tests.standins import start


@pytest.fixture
def site(request):
    with start(getattr(request, "param", "bugzilla")) as site:
        yield site


@pytest.fixture
def mandelbot(tmp_path, monkeypatch):
    """Runs a command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)
