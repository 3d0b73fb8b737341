from click.testing import CliRunner

from bot.cli.main import main
from tests.locate.shop import create_repository


def test_index_counts_the_chosen_files_and_names_an_unknown_revision(tmp_path):
    command = ["index", "--repo", str(create_repository(tmp_path / "repo")), "--include", "*.py"]
    runner = CliRunner(env={"MANDELBOT_CACHE_DIR": str(tmp_path / "cache")})
    assert runner.invoke(main, command).stdout == "Files indexed: 2\n"
    assert list((tmp_path / "cache").rglob("*.segment"))
    refused = runner.invoke(main, [*command, "--rev", "v9"])
    assert refused.exit_code == 2
    assert "Unknown revision 'v9'" in refused.stderr


def test_index_without_a_folder_takes_the_configured_repositories(tmp_path):
    create_repository(tmp_path / "repo")
    config = tmp_path / "bot.toml"
    config.write_text('[repositories.shop]\npath = "repo"\nreaders_may_see_paths = true\n')
    runner = CliRunner(env={"MANDELBOT_CACHE_DIR": str(tmp_path / "cache")})
    assert runner.invoke(main, ["index", "-c", str(config)]).output == "Files indexed in shop: 6\n"
