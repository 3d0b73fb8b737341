import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from bot.cli.service_options import operator

MANDELBOT = Path(sys.executable).with_name("mandelbot")


def locate(folder, output_format, **options):
    command = [MANDELBOT, "locate", "--repo", folder, "--format", output_format]
    row = '{"id": "中", "summary": ""}'.encode()
    return subprocess.run(command, input=row, stderr=subprocess.PIPE, **options)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux")
@pytest.mark.parametrize("output_format", ["table", "jsonl", "csv"])
def test_a_full_disk_is_one_line_and_exit_1(tmp_path, output_format):
    with Path("/dev/full").open("w") as full:
        done = locate(tmp_path, output_format, stdout=full)
    assert (done.returncode, done.stderr) == (1, b"Error: No space left on device\n")


def test_a_user_id_without_an_account_can_steer_the_service(monkeypatch):
    for variable in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(os, "getuid", lambda: 1_000_650_000)
    assert operator() == "user 1000650000 (shell)"


def test_a_closed_pipe_ends_the_command_quietly(tmp_path):
    out, into = os.pipe()
    os.close(out)
    with os.fdopen(into, "w") as pipe:
        assert locate(tmp_path, "csv", stdout=pipe).stderr == b""


def test_what_the_locale_cannot_show_is_replaced(tmp_path):
    latin = os.environ | {"PYTHONIOENCODING": "latin-1"}
    assert locate(tmp_path, "table", stdout=subprocess.PIPE, env=latin).stdout.startswith(b"?  ")


def test_the_help_cuts_no_commands_summary_short():
    commands = CliRunner().invoke(main, ["--help"]).output.partition("Commands:")[2]
    assert "Celery worker." in commands
    assert "..." not in commands
