import errno
from pathlib import Path

import pytest

from bot.config.loading import load_config
from bot.setup.detection import front_page
from bot.setup.starter import server_settings
from tests.standins import KINDS
from tests.standins.server import Reply

CONFIG = Path("mandelbot.toml")
LOGIN = ("--login", "bot@example.com")


@pytest.mark.parametrize("site", KINDS, indirect=True)
def test_a_tickets_address_gives_a_dry_run_that_passes_the_doctor(site, mandelbot, monkeypatch):
    Path("src").mkdir()
    Path("src/pool.py").write_text("size = 1\n")
    address = site.link(site.file("Leak"))
    written = mandelbot("init", address, "DEMO", *LOGIN, "--repository", "src", "--show-paths")
    assert "export MANDELBOT_TRACKER_KEY=" in written.stderr
    assert "mandelbot sync" in written.stderr
    assert load_config(CONFIG).projects[0].mode == "dry-run"
    monkeypatch.setenv("MANDELBOT_TRACKER_KEY", site.token)
    checked = mandelbot("doctor")
    assert {line.split()[0] for line in checked.stdout.splitlines()} == {"ok"}, checked.stdout
    assert (checked.exit_code, site.writes) == (0, 0)


def test_a_folder_and_any_project_name_are_written_as_they_are(mandelbot, tmp_path):
    (tmp_path / 'my "inbox" 📥').mkdir()
    assert mandelbot("init", 'my "inbox" 📥', 'A\\B "C"').exit_code == 0
    config = load_config(CONFIG)
    assert config.trackers["main"].path == tmp_path / 'my "inbox" 📥'
    assert config.projects[0].name == 'A\\B "C"'


def test_the_key_file_is_named_and_neither_copied_nor_sent(site, mandelbot):
    Path("key").write_text(site.token)
    mandelbot("init", site.url, "DEMO", *LOGIN, "--secret-file", "key")
    assert load_config(CONFIG).trackers["main"].secret.reveal() == site.token
    assert site.token not in CONFIG.read_text() + site.last_request.target


@pytest.mark.parametrize("site", ["jira-dc"], indirect=True)
def test_a_data_center_closed_to_visitors_is_recognised(site, mandelbot):
    site.fail_next(Reply(401, {"message": "Client must be authenticated.", "status-code": 401}))
    mandelbot("init", site.url, "DEMO")
    assert load_config(CONFIG).trackers["main"].kind == "jira"


def test_a_site_behind_an_access_proxy_is_set_up_with_its_header(site, mandelbot, monkeypatch):
    site.proxy_headers = {"X-Access": "an-access-pass"}
    monkeypatch.setenv("ACCESS", "an-access-pass")
    pasted = mandelbot("init", site.url, "DEMO", *LOGIN, "--header", "X-Access=an-access-pass")
    assert (pasted.exit_code, "an-access-pass" in pasted.output) == (2, False)
    mandelbot("init", site.url, "DEMO", *LOGIN, "--header", "X-Access=ACCESS")
    assert load_config(CONFIG).trackers["main"].headers["X-Access"].env == "ACCESS"


def test_a_full_disk_leaves_nothing_that_blocks_a_second_try(mandelbot, monkeypatch):
    def fill_the_disk(path, *_):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(Path, "write_text", fill_the_disk)
        assert "No space left" in mandelbot("init", ".", "DEMO").stderr
    assert mandelbot("init", ".", "DEMO").exit_code == 0


def test_an_existing_config_is_kept(site, mandelbot):
    CONFIG.write_text("# mine")
    assert mandelbot("init", site.url, "DEMO", *LOGIN).exit_code == 2
    assert CONFIG.read_text() == "# mine"


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ((), "--login"),
        ((*LOGIN, "--repository", "."), "--show-paths or --hide-paths"),
        ((*LOGIN, "--repository", "no such folder", "--hide-paths"), "address that git clones"),
        ((*LOGIN, "--repository", "https://a:hunter2@git.example/a", "--hide-paths"), "password"),
    ],
)
def test_what_is_missing_is_named_and_nothing_is_written(site, mandelbot, options, fix):
    result = mandelbot("init", site.url, "DEMO", *options)
    assert (result.exit_code, CONFIG.exists()) == (2, False)
    assert fix in result.stderr
    assert "hunter2" not in result.output


def test_a_misspelt_folder_is_not_taken_for_a_server(mandelbot):
    assert "not a folder" in mandelbot("init", "./inbx", "DEMO").stderr


def test_an_address_without_a_tracker_is_refused(site, mandelbot):
    result = mandelbot("init", f"{site.url}/wiki", "DEMO", *LOGIN)
    assert "Bugzilla or Jira" in result.stderr
    assert not CONFIG.exists()


@pytest.mark.parametrize(
    ("pasted", "address"),
    [
        ("team.example", "https://team.example"),
        ("https://team.example/jira/software/c/projects/WEB/boards/1", "https://team.example"),
        ("https://team.example/jira/browse/WEB-1?a=https://b", "https://team.example/jira"),
        ("https://team.example/jira/projects/WEB/issues", "https://team.example/jira"),
        ("https://team.example/issues/show_bug.cgi?id=1", "https://team.example/issues"),
        ("https://team.example/issues/", "https://team.example/issues"),
    ],
)
def test_any_page_of_a_tracker_leads_to_its_front_page(pasted, address):
    assert server_settings({"url": front_page(pasted), "secret": {"env": "KEY"}}).url == address
