"""Whatever people, trackers and machines do, in whatever order, the bot keeps its promises."""

import threading
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from bot.decisions import Correction, Mark
from bot.errors import InputError
from bot.review import deciding
from bot.store import tables
from bot.store.work import decisions, ledger, outbox
from bot.writes import WriteKind
from tests.standins import start
from tests.workers.kit import Installation
from tests.workers.scripted import ScriptedAnalyst
from workers.runner import run_once

PROJECTS = {"DEMO": "code", "OTHER": "inner"}
SUMMARIES = st.sampled_from(["A leak", "A race", "Wrong total", "Vague", "Leak, CVE-2024-1"])
CLASSES = st.sampled_from(["nonbug", "bug/bohr", "bug/mandel/nam/tim", "bug/mandel/arb/mem"])
WHICH = st.integers(0, 1)
KINDS = st.sampled_from([tuple(WriteKind), (WriteKind.LABELS,), (WriteKind.COMMENT,)])
SECOND_PROJECT = """comment.template = "quoting.txt"
[repositories.inner]
path = "."
readers_may_see_paths = true
[[projects]]
tracker = "main"
name = "OTHER"
repositories = ["inner"]
mode = "{mode}"
wait_minutes = 0
comment.template = "quoting.txt"
"""
# The most that a team's own template could give away.
TEMPLATE = "{{ label }} {{ evidence | join(' ') }} {{ files | map(attribute='path') | join(' ') }}"


class Crash(BaseException):
    pass


class Analyst(ScriptedAnalyst):
    """Its file gives the project away, and its evidence repeats each of the reporter's notes."""

    def analyze(self, ticket, project):
        verdict, [name] = super().analyze(ticket, project), project.repositories
        notes = [word for word in ticket.report.description.split() if word.startswith("note")]
        return replace(
            verdict,
            classification=replace(verdict.classification, evidence=tuple(notes)),
            files=tuple(replace(f, repository=name, path=f"{name}/x.py") for f in verdict.files),
        )


class Service(RuleBasedStateMachine):
    kind = None

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.site = self.stack.enter_context(start(self.kind))
        folder = Path(self.stack.enter_context(TemporaryDirectory()))
        (folder / "quoting.txt").write_text(TEMPLATE)
        self.bot = Installation(self.site, folder)
        self.stack.callback(self.bot.close)
        self.bot.analyst = Analyst()
        self.tickets, self.notes, self.private = [], {}, set()
        self.removed, self.approved = set(), set()
        self.serial = count()

    def teardown(self):
        try:
            if self.tickets:
                self.settle()
        finally:
            self.stack.close()

    @initialize(mode=st.sampled_from(["review", "auto"]), summary=SUMMARIES)
    def begin(self, mode, summary):
        self.change_mode(mode)
        self.bot.run()
        self.backup = self.bot.dump()
        self.file(summary, "DEMO")
        self.work()

    def ticket(self, which):
        return self.tickets[which % len(self.tickets)]

    # In the tracker

    @precondition(lambda self: len(self.tickets) < 2)
    @rule(summary=SUMMARIES, project=st.sampled_from(sorted(PROJECTS)))
    def file(self, summary, project):
        self.tickets.append(ticket := self.site.file(summary, project=project))
        note = f"note{'x' * next(self.serial)}z"
        self.notes[ticket] = self.site.say(ticket, note), note
        self.site.advance(2)

    @rule(which=WHICH, summary=SUMMARIES)
    def edit(self, which, summary):
        self.site.edit(self.ticket(which), summary=summary)

    @rule(which=WHICH)
    def make_comment_private(self, which):
        record = self.site.records[self.ticket(which)]
        remark, note = self.notes[record.id]
        next(r for r in record.remarks if r.id == remark).audience = self.site.private
        record.updated = self.site.now()
        self.private.add(note)

    @rule(which=WHICH, field=st.sampled_from(["restricted", "closed"]))
    def restrict_or_close_or_reverse_that(self, which, field):
        record = self.site.records[self.ticket(which)]
        self.site.edit(record.id, **{field: not getattr(record, field)})

    @rule(which=WHICH, project=st.sampled_from([*PROJECTS, "Tools, old"]))
    def move(self, which, project):
        self.site.move(self.ticket(which), project)

    @rule(which=WHICH, pick=st.integers(0, 3))
    def relabel(self, which, pick):
        ticket = self.ticket(which)
        if labels := sorted(self.site.labels(ticket)):
            self.site.edit(ticket, by="bob", remove=[labels[pick % len(labels)]])
            self.removed.add((ticket, labels[pick % len(labels)]))

    # On the page and in the shell

    def deciding(self, which, act):
        entries = self.bot.rows(tables.TicketRow, ticket_id=self.ticket(which))
        with suppress(InputError), self.bot.runtime.database.transaction() as connection:
            for entry in entries:
                act(connection, self.bot.runtime.config, ledger.lock(connection, entry.id))

    @rule(which=WHICH, label=CLASSES)
    def correct(self, which, label):
        self.deciding(which, lambda *on: deciding.decide(*on, Correction(label), "rita"))

    @rule(which=WHICH, is_right=st.booleans())
    def mark(self, which, is_right):
        def mark(connection, config, entry):
            name = PROJECTS[entry.project]
            deciding.decide(connection, config, entry, Mark(name, f"{name}/x.py", is_right), "rita")

        self.deciding(which, mark)

    @rule(which=WHICH, kinds=KINDS)
    def approve(self, which, kinds):
        def approve(connection, config, entry):
            rows = deciding.awaiting(connection, entry)
            shown = deciding.shown_token(entry, rows)
            deciding.approve(connection, config, entry, shown, "rita", kinds=kinds)
            for write in (outbox.write_of(row) for row in rows if row.kind in kinds):
                content = write.comment.text if write.comment else frozenset(write.names)
                self.approved.add((entry.ticket_id, content))

        self.deciding(which, approve)

    @rule(which=WHICH, kinds=KINDS)
    def reject(self, which, kinds):
        def reject(connection, config, entry):
            shown = deciding.shown_token(entry, outbox.of_ticket(connection, entry.id))
            deciding.reject(connection, config, entry, shown, "rita", kinds=kinds)

        self.deciding(which, reject)

    @rule(which=WHICH)
    def take_back(self, which):
        def take_back(connection, config, entry):
            for made in decisions.of_ticket(connection, entry.id)[-1:]:
                deciding.take_back(connection, config, entry, made.id)

        self.deciding(which, take_back)

    @rule(command=st.sampled_from([("undo",), ("undo", "--comments"), ("backfill",)]))
    def undo_or_backfill(self, command):
        self.bot.command(*command, "--since", "1d")

    @rule()
    def pause_or_resume(self):
        self.bot.command("resume" if self.bot.rows(tables.PauseRow) else "pause")

    @rule(mode=st.sampled_from(["dry-run", "review", "auto"]))
    def change_mode(self, mode):
        self.mode = mode
        self.bot.configure(mode=mode, project=SECOND_PROJECT.format(mode=mode))

    # On the machines

    @rule()
    def back_up(self):
        self.backup = self.bot.dump()

    @rule()
    def restore(self):
        self.bot.restore(self.backup)
        self.change_mode(self.mode)

    @rule(days=st.sampled_from([0, 0, 8]))
    def work(self, days=0):
        self.bot.pass_time(1500 + days * 86_400)
        self.checking_each_write()

    @rule(is_applied=st.booleans())
    def crash_at_the_next_write(self, is_applied):
        self.checking_each_write(crash="after" if is_applied else "before")
        self.change_mode(self.mode)

    @rule(fault=st.sampled_from(["lost-reply", 500]))
    def work_through_a_fault(self, fault):
        self.site.fail_next(fault, on="write")
        self.checking_each_write()
        self.site._planned.clear()

    def checking_each_write(self, crash=None):
        client = self.bot.runtime.tracker("main")

        def checked(send, check):
            def sending(ticket, *what):
                check(ticket, *what)
                assert not self.bot.rows(tables.PauseRow)
                if crash == "before":
                    raise Crash
                result = send(ticket, *what)
                if crash == "after":
                    raise Crash
                return result

            return sending

        with pytest.MonkeyPatch.context() as patch, suppress(Crash):
            failures = []
            for name in ("post_comment", "change_labels"):
                check = _noting(getattr(self, f"check_{name}"), failures)
                patch.setattr(client, name, checked(getattr(client, name), check))
            run_once(self.bot.runtime, threading.Event())
        self.site.advance(2)
        assert not failures
        parked = self.bot.rows(tables.TicketRow, state="parked")
        failed = [r for r in self.bot.rows(tables.TicketRow) if "Error:" in (r.setback or "")]
        assert [*parked, *failed] == []

    # The promises

    def check_post_comment(self, ticket, comment):
        record = self.site.records[ticket]
        self.check_allowed(record, comment.text)
        assert not any(note in comment.text for note in self.private)
        assert not any(path in comment.text for path in self.foreign_paths(record))

    def check_change_labels(self, ticket, add, remove):
        record, present = self.site.records[ticket], self.site.labels(ticket)
        if set(add) - present:
            self.check_allowed(record, frozenset(present - set(remove) | set(add)))

    def check_allowed(self, record, content):
        assert (record.restricted, record.closed) == (False, False)
        assert record.project in PROJECTS
        assert self.mode != "dry-run"
        if self.mode == "review" or "CVE" in record.summary:
            assert (record.id, content) in self.approved

    def foreign_paths(self, record):
        return [f"{name}/x.py" for project, name in PROJECTS.items() if project != record.project]

    @invariant()
    def one_comment_at_most_and_no_removed_label_returns(self):
        assert all(len(self.site.comments(ticket)) <= 1 for ticket in self.tickets)
        assert not any(label in self.site.labels(ticket) for ticket, label in self.removed)

    @rule()
    def settle(self):
        """Once the service has caught up, what it holds and shows is true of the tracker."""
        self.bot.command("resume")
        for _ in range(3):
            self.work()
        for entry in self.bot.rows(tables.TicketRow):
            self.check_shown(entry, self.site.records[entry.ticket_id])

    def check_shown(self, entry, record):
        about = (tables.VerdictRow, tables.DecisionRow, tables.WriteRow)
        rows = [row for table in about for row in self.bot.rows(table, ticket=entry.id)]
        writes = self.bot.rows(tables.WriteRow, ticket=entry.id)
        stored = repr([entry, *rows])
        unposted = repr([entry, *(row for row in rows if getattr(row, "state", "") != "sent")])
        assert not any(note in unposted for note in self.private)
        assert not any(path in stored for path in self.foreign_paths(record))
        if record.restricted or record.project not in PROJECTS:
            assert (entry.summary, entry.verdict_id, entry.state) == (None, None, "skipped")
            return
        assert entry.project == record.project or entry.arrived_at is None
        assert entry.state not in ("waiting", "queued", "sending")
        assert entry.summary in (None, record.summary)
        posted = outbox.posted(writes)
        if entry.state == "sent" and WriteKind.LABELS in posted:
            assert set(posted[WriteKind.LABELS].names) == self.site.labels(record.id)
        if entry.state == "undone":
            assert not self.site.labels(record.id)
        if entry.verdict_id and entry.state in ("done", "rejected"):
            assert not self.site.comments(record.id)
        if record.closed:
            assert entry.state not in ("review", "dry-run")


def _noting(check, failures):
    """A job would take a failed assertion for a failure of its own, and try again."""

    def noted(*arguments):
        try:
            check(*arguments)
        except AssertionError as failure:
            failures.append(failure)

    return noted


@pytest.mark.parametrize("kind", ["bugzilla", "jira-cloud"])
def test_the_promises_hold_in_any_order_of_events(kind, request):
    examples = int(request.config.getoption("--examples"))
    machine = seed(request.config.getoption("--hypothesis-seed") or 13)(
        type("Service", (Service,), {"kind": kind})
    )
    run_state_machine_as_test(
        machine,
        settings=settings(
            max_examples=examples,
            stateful_step_count=30,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
