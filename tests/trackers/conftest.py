import pytest

from tests.standins import start
from tests.standins.folder import Folder
from tests.trackers.live import LiveBugzilla, is_configured

collect_ignore = [] if is_configured() else ["test_live_bugzilla.py"]


@pytest.fixture
def site(request, tmp_path):
    others = {"live": LiveBugzilla, "folder": lambda: Folder(tmp_path / "inbox")}
    with others[request.param]() if request.param in others else start(request.param) as site:
        yield site


@pytest.fixture
def tracker(site, tmp_path):
    return site.connect(tmp_path)
