import pytest

from bot.comment import MARKER, Audience
from bot.errors import ConfigError
from bot.posting.class_descriptions import WORDINGS
from bot.posting.proposal import propose
from bot.taxonomy import LABELS
from bot.verdict import Classification, Verdict
from tests.factories import REVISION, make_config, make_suspect, make_ticket, make_verdict


def planned(ticket=None, verdict=None, **project):
    config = make_config(**project)
    return propose(ticket or make_ticket(), verdict or make_verdict(), config.projects[0], config)


def test_labels_name_the_whole_path_with_configured_names():
    labels = planned(labels={"names": {"bug/mandel/arb/mem": "leak"}}).labels
    assert labels == ("mandelbot:bug", "mandelbot:mandelbug", "mandelbot:aging", "leak")


def test_comment_says_who_wrote_it_what_why_where_and_how_to_correct_it():
    files = [make_suspect(function="acquire", line=12)]
    comment = planned(verdict=make_verdict(files=files, evidence=["pool grows"])).comment
    link = f"https://code.example/{REVISION}/src/pool.py#L12"
    for part in (
        "a bot",
        "likely a memory leak: it grows with uptime (an aging-related bug)",
        '"pool grows"',
        "A restart hides it.",
        f"core at {REVISION[:10]}",
        "1. src/pool.py, in acquire (line 12): in the stack trace",
        link,
        "remove or replace it",
    ):
        assert part in comment.text
    assert comment.text.endswith(MARKER)
    assert comment.links == (link,)


@pytest.mark.parametrize("label", LABELS)
def test_every_class_has_its_own_words(label):
    assert WORDINGS[label].plain in planned(verdict=make_verdict(label)).comment.text


def test_a_muted_class_hides_itself_and_all_below_it():
    verdict = make_verdict(evidence=["pool grows"])
    result = planned(verdict=verdict, labels={"mute": ["bug/mandel/arb"], "fallback": "unsure"})
    assert result.labels == ("mandelbot:bug", "mandelbot:mandelbug")
    assert "leak" not in result.comment.text
    assert "pool grows" not in result.comment.text


def test_an_unsure_verdict_gives_the_fallback_label_and_no_comment():
    verdict = make_verdict(None, [make_suspect(probability=0.3)])
    result = planned(verdict=verdict, labels={"fallback": "needs-triage"})
    assert (result.labels, result.comment) == (("needs-triage",), None)
    assert planned(verdict=verdict).labels == ()


def test_a_sure_file_is_posted_without_a_class():
    text = planned(verdict=make_verdict(None, [make_suspect(probability=0.8)])).comment.text
    assert "src/pool.py" in text
    assert "likely" not in text


def test_no_file_is_listed_when_none_is_likely():
    text = planned(verdict=make_verdict(files=[make_suspect(probability=0.05)])).comment.text
    assert "Files" not in text


def test_only_the_top_files_are_listed():
    files = [make_suspect(f"f{n}.py") for n in range(4)]
    text = planned(verdict=make_verdict(files=files), comment={"files": 2}).comment.text
    assert "2. f1.py" in text
    assert "f2.py" not in text


def test_paths_of_a_closed_repository_are_never_posted():
    files = [make_suspect("secret/plan.py", repository="closed"), make_suspect()]
    text = planned(verdict=make_verdict(files=files)).comment.text
    assert "1. src/pool.py" in text
    assert "secret" not in text
    assert "closed" not in text


def test_files_of_several_repositories_say_which_they_are_in():
    files = [make_suspect(), make_suspect("app.js", repository="ui")]
    assert "2. ui: app.js" in planned(verdict=make_verdict(files=files)).comment.text


def test_a_path_cannot_start_a_line_of_its_own():
    files = [make_suspect("a\nh1. b.py")]
    assert "1. a h1. b.py" in planned(verdict=make_verdict(files=files)).comment.text


@pytest.mark.parametrize(
    ("ticket", "verdict"),
    [
        (make_ticket("Memory leak in pool.py"), make_verdict()),
        (make_ticket("Add a limit", reported_type="Improvement"), make_verdict("nonbug", [])),
        (make_ticket("Crash in pool.py", reported_type="Bug"), make_verdict("bug/bohr")),
    ],
)
def test_a_comment_that_repeats_the_ticket_is_posted_only_on_request(ticket, verdict):
    result = planned(ticket, verdict)
    assert result.labels
    assert (result.comment, result.no_comment_because) == (None, "it would only repeat the ticket")
    assert planned(ticket, verdict, comment={"when_obvious": True}).comment


def test_a_request_filed_as_a_bug_gets_a_comment():
    assert planned(make_ticket(reported_type="Bug"), make_verdict("nonbug", [])).comment


def test_a_reporter_who_took_the_ticket_gets_no_comment():
    assert planned(make_ticket(reporter="ann", assignee="ann")).comment is None
    assert planned(make_ticket(reporter="ann", assignee="ben")).comment


def test_the_project_chooses_the_audience():
    assert planned(comment={"audience": "none"}).comment is None
    limited = planned(comment={"audience": "role", "audience_name": "Developers"})
    assert limited.comment.audience == Audience("role", "Developers")


@pytest.mark.parametrize(
    "summary", ["XSS in the search box", "Heap-buffer-overflow in parse()", "See CVE-2024-1234"]
)
def test_a_vulnerability_waits_for_a_person(summary):
    assert "vulnerability" in planned(make_ticket(summary)).needs_approval_because


def test_a_vulnerability_is_seen_below_a_long_log():
    ticket = make_ticket(description="log line\n" * 500_000 + "An attacker can read it")
    assert planned(ticket).needs_approval_because


def test_an_ordinary_report_needs_no_approval():
    assert planned(make_ticket("The source list leaks memory")).needs_approval_because is None


def test_secrets_addresses_and_links_are_never_quoted():
    phrases = [
        "hunter2",
        "ann@example.org",
        "http://x.example",
        "a1b2c3d4e5f6a7b8c9d0e1f2",
        "grows",
    ]
    ticket = make_ticket(description="password=" + " ".join(phrases))
    text = planned(ticket, make_verdict(evidence=phrases)).comment.text
    assert [phrase for phrase in phrases if phrase in text] == ["grows"]


def test_an_admins_template_keeps_the_marker_and_users_text_is_not_evaluated(tmp_path):
    template = tmp_path / "comment.txt"
    template.write_text("{{ label }}: {{ evidence[0] }}")
    ticket, verdict = make_ticket("{{ 6 * 7 }}"), make_verdict(evidence=["{{ 6 * 7 }}"])
    text = planned(ticket, verdict, comment={"template": template}).comment.text
    assert text == "bug/mandel/arb/mem: {{ 6 * 7 }}\n" + MARKER


@pytest.mark.parametrize(
    ("content", "cause"), [("A".encode("utf-16"), "saved as UTF-8"), (b"{{ 1 / 0 }}", "by zero")]
)
def test_a_template_that_cannot_be_read_or_computed_is_a_config_error(tmp_path, content, cause):
    (template := tmp_path / "comment.txt").write_bytes(content)
    with pytest.raises(ConfigError, match=cause):
        planned(comment={"template": template})


def test_a_broken_template_is_named_with_its_fault(tmp_path):
    template = tmp_path / "comment.txt"
    template.write_text("{{ lable }}")
    with pytest.raises(ConfigError, match=r"comment\.txt.*lable"):
        planned(comment={"template": template})


def test_a_report_that_cannot_be_read_is_told_from_an_unsure_one():
    foreign = Verdict(Classification(None, {}, unread="not English"))
    assert planned(verdict=foreign).no_comment_because == "the bot cannot judge it: not English"
