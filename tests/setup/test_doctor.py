from pathlib import Path

import pytest

from tests.standins.server import Reply
from tests.workers.kit import empty_postgresql


def on(*kinds):
    return pytest.mark.parametrize("site", kinds, indirect=True)


@pytest.fixture
def doctor(site, mandelbot, tmp_path):
    """Gives the lines of one level, and checks that the exit code agrees."""

    def run(level, project="", *, mode="auto", name="DEMO", top="", **tracker):
        watched = f'[[projects]]\ntracker = "main"\nname = "{name}"\nmode = "{mode}"\n{project}'
        Path("mandelbot.toml").write_text(f"{top}\n{site.toml(tmp_path, **tracker)}{watched}")
        result = mandelbot("doctor")
        lines = result.stdout.splitlines()
        assert result.exit_code == any(line.startswith("failed") for line in lines), result.output
        assert site.token not in result.output
        return "\n".join(line for line in lines if line.startswith(level))

    return run


@on("bugzilla", "jira-cloud")
def test_a_dead_key_is_tried_once_and_the_other_checks_go_on(site, doctor):
    site.expire_token()
    assert "database" in doctor("ok")
    assert len(site.requests) <= 2  # the first needs no key
    assert "refused the" in doctor("failed")


def test_an_unset_variable_is_named(doctor):
    assert "NO_SUCH_KEY" in doctor("failed", secret={"env": "NO_SUCH_KEY"})


def test_a_sign_on_page_is_named(site, doctor):
    site.fail_next(Reply(302, headers={"Location": f"{site.url}/sso/start"}), times=2)
    assert "single-sign-on" in doctor("failed")


@on("bugzilla", "jira-dc")
def test_misspelt_projects_and_components_are_found(doctor):
    assert "`name`" in doctor("failed", name="DEMOO")
    assert "no active component Cor:" in doctor("warning", 'skip.components = ["Cor", "UI"]')


def test_missing_keywords_are_listed_but_for_muted_classes(site, doctor):
    site.keywords.add("MANDELBOT:BUG")
    failed = doctor("failed", 'labels.mute = ["bug/mandel"]', label_field="keywords")
    assert failed.splitlines()[0].endswith(": mandelbot:not-a-bug, mandelbot:bohrbug")


def test_a_hidden_whiteboard_fails_only_where_the_bot_writes(site, doctor):
    site.uses_whiteboard = False
    assert "usestatuswhiteboard" in doctor("failed")
    assert "usestatuswhiteboard" in doctor("warning", mode="dry-run")


def test_a_bugzilla_account_without_editbugs_is_warned_of(site, doctor):
    site.may_edit = False
    assert "editbugs" in doctor("warning")


@on("jira-cloud", "jira-dc")
def test_what_keeps_jira_from_taking_labels_is_named(site, doctor):
    site.file("Leak")
    site.labels_on_screen = False
    assert "edit screen" in doctor("failed")
    site.may_edit = False
    assert "grant the account Edit Issues" in doctor("failed")


@pytest.mark.parametrize(
    ("site", "comment", "readers"),
    [
        ("bugzilla", "{}", "everyone who can see the bug"),
        ("bmo", '{audience = "insiders"}', "only the insider group"),
        ("jira-dc", '{audience = "none"}', "labels only"),
        ("jira-cloud", '{audience = "group", audience_name = "staff"}', "only the group staff"),
        ("jira-service", "{}", "no customer"),
    ],
    indirect=["site"],
)
def test_it_says_who_will_read_the_comments(doctor, comment, readers):
    assert readers in doctor("ok", f"comment = {comment}")


@pytest.mark.parametrize(
    ("site", "comment", "level"),
    [
        ("jira-service", "{}", "failed"),
        ("jira-dc", '{audience = "role", audience_name = "Developers"}', "failed"),
        ("jira-cloud", "{}", "warning"),
    ],
    indirect=["site"],
)
def test_a_jira_account_has_to_be_able_to_take_a_comment_back(site, doctor, comment, level):
    site.denied.add("DELETE_OWN_COMMENTS")
    assert "Delete Own Comments" in doctor(level, f"comment = {comment}")


@on("jira-cloud")
def test_a_missing_write_scope_is_found_without_a_write(site, doctor):
    site.use_scopes("read:jira-work", "read:jira-user")
    assert "write:jira-work" in doctor("failed")
    site.use_scopes("read:jira-work", "read:jira-user", "write:jira-work")
    assert (doctor("failed"), site.writes) == ("", 0)


@on("jira-dc")
def test_attachments_behind_a_login_page_are_warned_of(site, doctor):
    site.attach(site.file("Leak"), "a.log", b"crashed")
    assert "attached logs can be read" in doctor("ok")
    site.serves_files_to = "nobody"
    assert "/secure/attachment/" in doctor("warning")


@on("bugzilla", "jira-cloud")
def test_a_field_that_the_tracker_lacks_cannot_be_written(site, doctor):
    field = "type" if site.own_settings["kind"] == "bugzilla" else "severity"
    assert f"no field {field}" in doctor("failed", f"related.fields.{field}.write = true")


@on("jira-cloud", "jira-dc")
def test_a_field_that_is_to_be_written_has_to_be_on_the_edit_screen(site, doctor):
    site.file("Leak")
    site.editable.remove("priority")
    assert not doctor("failed", severity_field="customfield_10100")
    assert "add Priority" in doctor("failed", "related.fields.priority.write = true")
    assert "`severity_field`" in doctor("failed", severity_field="customfield_1")


def test_a_bugzilla_that_hides_see_also_is_warned_of(site, doctor):
    site.uses_see_also = False
    assert "use_see_also" in doctor("warning")


@on("jira-cloud", "jira-dc")
def test_what_keeps_jira_from_linking_duplicates_is_warned_of(site, doctor):
    site.denied.add("LINK_ISSUES")
    warnings = doctor("warning", duplicate_link="Twin")
    assert "Link Issues" in warnings
    assert "one of Duplicate, Relates" in warnings


@on("jira-dc")
def test_a_group_that_the_bot_is_not_in_fails(doctor):
    comment = 'comment = {audience = "group", audience_name = "board"}'
    assert "add the account to the group board" in doctor("failed", comment)


def test_every_failure_is_reported_in_one_run(doctor):
    Path("comment.txt").write_text("{{ nonsense }}")
    Path("state").write_text("a file, and not a folder")
    top = """
        state_folder = "state"
        classifier.model = "lost-model"
        repositories.code = {path = "lost-code", readers_may_see_paths = false}
    """
    failed = doctor("failed", 'repositories = ["code"]\ncomment.template = "comment.txt"', top=top)
    subjects = [line.split()[1].rstrip(":") for line in failed.splitlines()]
    assert subjects == ["project", "repository", "model", "database"]


def test_a_folders_broken_rows_are_counted(mandelbot):
    Path("inbox").mkdir()
    Path("inbox/a.jsonl").write_text('{"id": 1, "summary": "Leak"}\n{"id": 2}\n')
    mandelbot("init", "inbox", "Inbox")
    assert "1 will be parked; the first is a.jsonl:2" in mandelbot("doctor").stdout


def test_the_broker_is_tried(doctor, redis, postgresql):
    top = f'database = "{empty_postgresql(postgresql)}"\nbroker = "{redis.url.rpartition("/")[0]}'
    assert "broker: Redis at" in doctor("ok", top=f'{top}/0"')
    assert "broker: check `broker`" in doctor("failed", top=f'{top}/999"')
