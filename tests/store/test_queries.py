import re
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import event

from bot.store import tables
from bot.store.clock import NOW
from bot.store.work import floods, gates


def test_no_query_of_the_service_or_of_status_scans_a_growing_table(local_bot):
    statements = {}

    def remember(_connection, _cursor, statement, parameters, _context, many):
        statements[statement] = parameters[0] if many else parameters

    engine = local_bot.runtime.database.engine
    event.listen(type(engine), "before_cursor_execute", remember)
    try:
        ticket = local_bot.triaged()
        local_bot.site.edit(ticket, by="bob", remove=["mandelbot:aging"], summary="A race instead")
        local_bot.run()
        local_bot.command("status")
    finally:
        event.remove(type(engine), "before_cursor_execute", remember)
    with engine.connect() as connection:
        steps = [
            (step.detail, statement)
            for statement, parameters in statements.items()
            for step in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", parameters)
        ]
    growing = "(tickets|outbox|verdicts|feedback)"
    assert len(steps) > 30
    scans = [
        s for s, _ in steps if re.match(rf"SCAN {growing}|SEARCH {growing} .*\(tracker=\?\)", s)
    ]
    # The override rate walks back from the newest ticket, and stops when it has its sample.
    assert scans == ["SCAN tickets USING INDEX tickets_listed"]


def test_the_write_cap_holds_across_workers(bot):
    def reserve(_):
        with bot.runtime.database.transaction() as connection:
            return gates.reserve_write(connection, "main", 7)

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(reserve, range(30))) == 7


def test_any_text_fits_any_column(bot):
    awkward = "NUL \0, half a pair \ud83d"
    row = {"tracker": "main", "key": "1", "ticket_id": "1", "project": "DEMO", "stamp": ""}
    with bot.runtime.database.connect() as connection:
        values = {"state": "done", "summary": awkward, "details": [awkward], "due_at": NOW}
        connection.execute(tables.TicketRow.__table__.insert().values(**row, **values))
    assert (bot.entry("1").summary, bot.entry("1").details) == (
        "NUL  , half a pair ?",
        [awkward],
    )


def test_only_the_crowded_part_of_a_day_is_held(bot):
    times = [0, 5000, 5100, 5200, 5700, 9000]
    shared = {"tracker": "main", "key": "", "project": "DEMO", "stamp": "", "state": "waiting"}
    rows = [{**shared, "ticket_id": str(time), "arrived_at": time} for time in times]
    with bot.runtime.database.connect() as connection:
        connection.execute(tables.TicketRow.__table__.insert(), rows)
        floods.hold(connection, ("main", "DEMO"), 2, times[0], times[-1])
    assert [row.arrived_at for row in bot.rows(tables.TicketRow, state="held")] == times[1:5]
