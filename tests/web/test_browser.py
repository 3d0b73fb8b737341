"""Chromium, by keyboard alone, with the service running behind the page."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from bot.store import tables
from tests.servers import wait_until
from tests.web.kit import PASSWORD
from tests.workers.kit import LEAK, RACE

_PATIENCE_MS = 120_000  # Only so that a broken test ends.
MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("needs Debian's chromium package")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(chromium):
    """Fails on any script error, and on anything that the security policy had to block."""
    with chromium.new_context() as context:
        context.set_default_timeout(_PATIENCE_MS)
        page, complaints = context.new_page(), []
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda m: m.type == "error" and complaints.append(m.text))
        yield page
    assert complaints == []


def go(page, *keys):
    """Presses keys, the last of which loads another page."""
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def log_in(page, address, name, password=PASSWORD):
    page.goto(address)
    expect(page.get_by_label("Name")).to_be_focused()
    page.keyboard.type(name)
    page.keyboard.press("Tab")
    page.keyboard.type(password)
    go(page, "Enter")


def test_review_correction_and_approval_reach_the_tracker(web, page):
    site = web.bot.site
    wrong = site.file("It stops", "Perhaps a leak, when two clients connect at once.")
    unwanted = site.file("It crashes")
    right = site.file("It grows", "It must be a leak.")
    web.bot.run()
    web.add_user("rita")
    log_in(page, web.address, "rita")

    go(page, "j", "Enter")
    expect(page.locator(".report mark")).to_have_text("leak")
    page.keyboard.press("n")
    expect(page.locator(".comment")).not_to_contain_text("src/pool.py")
    page.keyboard.press("y")
    expect(page.locator(".comment")).to_contain_text("src/pool.py")
    expect(page.get_by_role("button", name="Right")).to_have_attribute("aria-pressed", "true")
    go(page, "a")
    expect(page.get_by_role("heading", level=1)).to_have_text("It crashes")
    go(page, "r")
    go(page, "c", "6")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    with page.expect_navigation():
        web.bot.run()
    shown = page.locator(".comment").inner_text()
    assert "timing bug" in shown
    assert site.comments(wrong) == []
    go(page, "a")
    expect(page.get_by_text("Nothing awaits review")).to_be_visible()

    web.bot.run()
    assert [comment.text.split() for comment in site.comments(wrong)] == [shown.split()]
    assert [site.labels(ticket) for ticket in (right, unwanted, wrong)] == [LEAK, set(), RACE]
    assert (len(site.comments(right)), site.comments(unwanted)) == (1, [])
    assert [row.action for row in web.bot.rows(tables.ActionRow, actor="rita")] == [
        "logged in", "marked", "marked", "approved", "rejected", "corrected", "approved",
    ]  # fmt: skip


def test_markup_stays_text_and_no_page_loads_from_elsewhere_or_overflows(local_web, page):
    _, path = local_web.triaged(f"Leak {MARKUP}", f"{MARKUP} {'x' * 500}")
    local_web.add_user("ada", "admin")
    loaded = []
    page.on("request", lambda request: loaded.append(request.url))
    page.set_viewport_size({"width": 400, "height": 800})
    log_in(page, local_web.address, "ada")
    for shown in ("/insights", "/health", "/models", "/actions", "/reference", "/tickets", path):
        reply = page.goto(local_web.address + shown)
        assert "default-src 'none'" in reply.headers["content-security-policy"]
        assert page.evaluate("document.documentElement.scrollWidth") == 400, shown
        assert page.locator("main img, main script").count() == 0
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Leak {MARKUP}")
    assert all(url.startswith(local_web.address) for url in loaded)


def test_no_key_acts_while_typing_held_down_or_switched_off(local_web, page):
    local_web.triaged("A race")
    local_web.triaged("Another race")
    local_web.add_user("rita")
    log_in(page, local_web.address, "rita")
    go(page, "/", *"race", "Enter")
    assert page.url.endswith("state=review&q=race&label=")
    go(page, "j", "Enter")
    with page.expect_navigation():
        page.keyboard.down("r")
    page.keyboard.down("r")
    page.keyboard.press("?")
    page.get_by_label("Use single-key shortcuts").press("Space")
    for key in ("Escape", "a"):
        page.keyboard.press(key)
    page.reload()
    assert set(local_web.bot.states()) == {"review", "rejected"}


def test_the_demo_serves_its_tickets_and_leaves_nothing_behind(page, tmp_path):
    command = [Path(sys.executable).with_name("mandelbot"), "demo", "--serve"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as demo:
        try:
            told = re.match(r"Open (\S+) .* password (\S+)", demo.stdout.readline())
            log_in(page, told[1], "demo", told[2])
            go(page, "j", "j", "Enter")
            expect(page.locator(".code .best").first).to_be_visible()
            go(page, "a")
            wait_until(lambda: list(tmp_path.glob("*/reports/triaged/*.json")), "the output")
            page.close()  # Or it would complain of the server that is about to go.
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
    assert list(tmp_path.glob("mandelbot-demo-*")) == []
