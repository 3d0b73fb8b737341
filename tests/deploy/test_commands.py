"""The commands in deploy/, run for real. deploy/check validates the files' own syntax."""

import re
import subprocess
import sys

import yaml

from bot.cli.main import main
from bot.config.loading import load_config
from tests.servers import free_port, wait_until
from tests.standins import start
from tests.web.kit import PASSWORD, Client
from tests.workers.kit import LEAK, ROOT, Installation

DEPLOY = ROOT / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
ROLES = ("scheduler", "worker", "web")
SECRET = "a-shared-secret"


def pod(name):
    deployment = next(yaml.safe_load_all((DEPLOY / "kubernetes" / f"{name}.yaml").read_text()))
    return deployment["spec"]["template"]["spec"]


def test_kubernetes_runs_what_compose_runs_and_both_outwait_a_job():
    for role in ROLES:
        assert pod(role)["containers"][0]["args"] == SERVICES[role]["command"]
    job_seconds = load_config(DEPLOY / "mandelbot.toml").timing.job_seconds
    assert pod("common")["terminationGracePeriodSeconds"] > job_seconds
    assert 60 * int(SERVICES["worker"]["stop_grace_period"].removesuffix("m")) > job_seconds


def unit_arguments(name):
    unit = (DEPLOY / "systemd" / f"mandelbot-{name}.service").read_text()
    return re.search("ExecStart=.*/mandelbot (.*)", unit)[1].split()


def test_each_unit_names_a_command_and_options_that_exist():
    for name in ("run", *ROLES):
        command, *options = unit_arguments(name)
        main.get_command(None, command).make_context(command, options)


def own_config(site, folder, port):
    """The shipped file, with this test's addresses and folders, and no waiting."""
    text = (DEPLOY / "mandelbot.toml").read_text()
    for shipped, own in {
        "/var/lib/mandelbot": str(folder / "state"),
        "[web]": f"[web]\nport = {port}",
        "https://jira.example.com": site.url,
        'url = "https://git.example.com/shop.git"': 'path = "."',
        'mode = "dry-run"': 'mode = "review"\nwait_minutes = 0',
    }.items():
        assert shipped in text
        text = text.replace(shipped, own)
    return text


def answers(client, path):
    try:
        return client.get(path).ok
    except OSError:
        return False


def start_service(bot, role, values, monkeypatch):
    """With only the secrets that the compose file gives it, and on loopback."""
    with monkeypatch.context() as patch:
        for name in SERVICES[role]["environment"]:
            patch.setenv(name, values.get(name, SECRET))
        return bot.spawn(*(w.replace("0.0.0.0", "127.0.0.1") for w in SERVICES[role]["command"]))


def test_the_compose_services_take_a_webhook_through_review_to_the_tracker(
    postgresql, redis, tmp_path, monkeypatch, request
):
    with start("jira-dc") as site, Client(f"http://127.0.0.1:{(port := free_port())}") as client:
        bot = Installation(site, tmp_path)
        request.addfinalizer(bot.close)
        bot.path.write_text(own_config(site, tmp_path, port))
        monkeypatch.setenv("DATABASE_URL", database := postgresql.new_database())
        values = {"DATABASE_URL": database, "BROKER_URL": redis.url, "TRACKER_SECRET": site.token}
        processes = [start_service(bot, role, values, monkeypatch) for role in ROLES]
        web = pod("web")["containers"][0]
        for probe in (web["livenessProbe"], web["readinessProbe"]):
            wait_until(lambda p=probe: answers(client, p["httpGet"]["path"]), "a probe")
        bot.command("users", "add", "ada", "--password-stdin", typed=PASSWORD)
        token = bot.command("users", "token", "ada", "tests").split()[-1]
        client.headers["Authorization"] = f"Bearer {token}"

        ticket = site.file("Memory leak")
        assert client.post("/webhooks/main", headers={"X-Mandelbot-Secret": SECRET}).ok
        [entry] = wait_until(lambda: client.json("/tickets")["tickets"], "the verdict")
        path = f"/tickets/{entry['id']}"
        client.act(f"{path}/approve", shown=client.json(path)["shown"])
        wait_until(lambda: client.json(path)["status"] == "sent", "the writes")
        assert site.labels(ticket) == LEAK

        _, _, *check = SERVICES["web"]["healthcheck"]["test"]
        subprocess.run([sys.executable, *(w.replace("8377", str(port)) for w in check)], check=True)
        metrics = client.get("/metrics", headers={"Authorization": f"Bearer {SECRET}"}).text
        alerted_on = set(re.findall(r"mandelbot_\w+", (DEPLOY / "alerts.yaml").read_text()))
        assert alerted_on <= set(re.findall(r"^mandelbot_\w+", metrics, re.MULTILINE))
        assert "Pruned 0" in bot.command(*unit_arguments("prune"))
        for process in processes:
            process.terminate()
        assert [process.wait() for process in processes] == [0, 0, 0]
