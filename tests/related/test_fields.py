from dataclasses import replace
from datetime import timedelta

import pytest
from pydantic import ValidationError

from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.related import fields
from bot.related.archive import entry_of
from bot.related.lessons import lessons_of
from bot.report import Report
from bot.suggestions.rehearsal import Rehearsal
from bot.ticket import Change, Ticket
from bot.ticket_history import as_filed
from bot.verdict import Classification, Verdict
from tests.related.history import START, everyday_tickets

HOUR = timedelta(hours=1)


def project(**related):
    return ProjectConfig(tracker="main", name="DEMO", related=related)


LABELS = project(fields={"labels": {}})


def change(field, added=(), removed=(), author="ann", time=START + HOUR, **more):
    return Change(field, author, time, frozenset(added), frozenset(removed), **more)


def ticket(*changes, **values):
    report = Report("Crash", "It crashes.", "DEMO-1", START, values.pop("type", None))
    return Ticket("1", report, changes=changes, **values)


def history(count=120, *, delay=HOUR, **how):
    """Triagers give the tickets about the interface the label `design`, unless `how` says else."""
    tickets = []
    for number, (summary, text, component, filed) in enumerate(everyday_tickets(count)):
        labels = frozenset(["design"] if component == "UI" else [])
        changes = (change("labels", labels, time=filed + delay, **how),) if labels and delay else ()
        report = Report(summary, text, f"DEMO-{number}", filed)
        tickets.append(Ticket(str(number), report, labels=labels, changes=changes, is_open=True))
    return tickets


def live(tickets, settings=LABELS):
    entries = [entry_of(each, number, settings) for number, each in enumerate(tickets)]
    evidence = fields.evidence_of(fields.trials(entries, settings))
    return {each.value for each in fields.standings(evidence, settings) if each.is_live}


def test_a_label_that_people_give_reliably_goes_live():
    assert live(history()) == {"design"}


def test_a_short_history_is_too_little_evidence():
    assert live(history(60)) == set()


def test_a_label_that_reporters_choose_themselves_is_no_news_and_stays_silent():
    assert live(history(delay=None)) == set()


def test_a_label_that_an_automation_sets_is_not_learned():
    assert live(history(by_automation=True)) == set()


def test_labels_given_in_one_late_sweep_were_not_known_at_filing():
    assert live(history(delay=timedelta(days=400))) == set()


def test_a_habit_that_the_team_has_dropped_goes_silent_at_once():
    tickets = history(400)
    dropped = [replace(each, labels=frozenset(), changes=()) for each in tickets[-36:]]
    assert live(tickets[:-36] + dropped) == set()


def test_without_a_history_the_forms_default_of_the_time_is_no_news():
    tickets = [
        replace(each, changes=None, priority="P1" if number < 200 else "P3")
        for number, each in enumerate(history(260))
    ]
    assert live(tickets, project(fields={"priority": {}})) == set()


def test_only_listed_values_are_learned_in_any_letter_case():
    assert live(history(), project(fields={"labels": {"values": ["DESIGN"]}})) == {"design"}
    assert live(history(), project(fields={"labels": {"values": ["flaky"]}})) == set()


def test_the_threshold_is_the_lowest_that_reached_the_precision():
    evidence = {"labels": {"docs": [[95, 40, 40], [80, 20, 16], [60, 40, 15]]}}
    assert fields.standing("labels", "docs", evidence, LABELS) == fields.Standing(
        "labels", "docs", 0.8, 60, 56
    )
    strict = project(fields={"labels": {"precision": 0.95}})
    assert fields.standing("labels", "docs", evidence, strict).threshold == 0.95


def test_a_component_that_was_often_wrong_here_loses_the_usual_threshold():
    assert fields.standing("component", "UI", {}, project()).is_live
    evidence = {"component": {"UI": [[95, 30, 15]]}}
    assert not fields.standing("component", "UI", evidence, project()).is_live


def test_the_bots_value_teaches_only_once_a_person_approved_it():
    set_by_bot = ticket(change("priority", ["High"], ["Low"], author="bot"), priority="High")
    assert "priority" not in lessons_of(set_by_bot, LABELS, account="bot")
    approved = lessons_of(set_by_bot, LABELS, account="bot", approved={("priority", "High")})
    assert approved["priority"].values == ("High",)


def test_the_bots_classes_and_a_blank_priority_teach_nothing():
    lessons = lessons_of(ticket(labels=frozenset({"mandelbot:bug", "docs"}), priority="--"), LABELS)
    assert {field: lesson.values for field, lesson in lessons.items()} == {"labels": ("docs",)}


@pytest.mark.parametrize(
    ("resolution", "outcome"),
    [("WORKSFORME", ("not-reproducible",)), ("Not A Problem", ("invalid",)), ("Fixed", ())],
)
def test_an_outcome_is_known_from_the_closing_on(resolution, outcome):
    closed = ticket(is_open=False, resolution=resolution, resolved=START + 5 * HOUR)
    assert lessons_of(closed, LABELS)["outcome"][:2] == (outcome, closed.resolved.timestamp())
    assert "outcome" not in lessons_of(replace(closed, is_open=True), LABELS)


def test_a_ticket_as_filed_has_all_its_changes_taken_back():
    now = ticket(
        change("summary", ["Crash"], ["Help!"]),
        change("type", ["Task"], ["Bug"]),
        change("type", ["Story"], ["Task"]),
        change("labels", ["docs", "easy"], ["urgent"]),
        change("labels", [], ["easy"]),
        change("component", ["UI"]),
        type="Story",
        labels=frozenset({"docs", "old"}),
        components=("UI",),
    )
    filed = as_filed(now)
    assert (filed.report.summary, filed.report.reported_type) == ("Help!", "Bug")
    assert (filed.labels, filed.components) == ({"urgent", "old"}, ())


@pytest.mark.parametrize(
    "table", [{"outcome": {"write": True}}, {"outcome": {"values": ["fixed"]}}, {"status": {}}]
)
def test_a_field_that_cannot_be_learned_so_is_refused(table):
    with pytest.raises(ValidationError):
        project(fields=table)


def test_the_components_two_short_keys_and_its_own_table_add_up():
    related = project(set_component=True, fields={"component": {"precision": 0.8}}).related
    assert (related.writes("component"), related.learned["component"].precision) == (True, 0.8)
    assert not related.writes("labels")


def test_a_rehearsal_proposes_what_would_work_and_then_suggests_it_as_of_filing(tmp_path):
    config, tickets = Config(state_folder=tmp_path), history(200)
    proposed = Rehearsal(config, project(), tickets).proposal()
    assert proposed == '[projects.related.fields.labels]\nvalues = ["design"]\n'
    rehearsal = Rehearsal(config, LABELS, tickets)
    assert rehearsal.proposal() == ""
    blank, labelled = Verdict(Classification(None, {})), [t for t in tickets if t.labels]
    assert rehearsal.advise(labelled[28], blank).fields == ()
    [guess] = rehearsal.advise(labelled[-1], blank).fields
    assert (guess.field, guess.value, guess.is_news) == ("labels", "design", True)
