"""What the store remembers of a case: who took calls about it, and its disputes."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from ..answers.applying import Step
from ..commands.call import Open, Reopen, Status
from ..replying.turn import Turn
from .database import open_store, storable
from .schema import calls, disputes

_LATEST = 3
_ONE_CALL = timedelta(minutes=30)
"""A user who opens a case again within this time is taken to be on the same call."""
_TOTAL = sql.func.count().over().label("total")
_LATEST_CALLS, _LATEST_DISPUTES = (
    sql.select(table, _TOTAL)
    .where(table.c.case_id == sql.bindparam("case"))
    .order_by(table.c.time.desc())
    .limit(_LATEST)
    for table in (calls, disputes)
)
_LATEST_DISPUTES = _LATEST_DISPUTES.where(disputes.c.resolved.is_(None))
_SAME_CALL = sql.select(calls).where(
    calls.c.case_id == sql.bindparam("case_id"),
    calls.c.user_name == sql.bindparam("user_name"),
    calls.c.time > sql.bindparam("since"),
)


class CaseNotes:
    """What a conversation reads from the store, and adds to it."""

    def __init__(self, place: str | Path) -> None:
        self.store = open_store(place)

    def told_after(self, step: Step) -> str:
        """For someone who takes calls: a case's open disputes in its status, and its earlier calls too as it opens."""
        case, is_opening = step.after.state.case, _call_begun_by(step) is not None
        if case is None or not (is_opening or (Status() in step.done and step.after.resources.options.agent)):
            return ""
        facts: dict[str, Any] = {"id": case, "calls": (), "call_count": 0}
        with self.store.reading() as database:
            for kind, latest in (*[("call", _LATEST_CALLS)] * is_opening, ("dispute", _LATEST_DISPUTES)):
                rows = database.execute(latest, {"case": storable(case)}).all()
                facts |= {f"{kind}s": rows, f"{kind}_count": rows[0].total if rows else 0}
        return step.after.resources.renderer.render("earlier", **facts)

    def add(self, database: sql.Connection, steps: Sequence[Step], turn: Turn, disputed: str) -> None:
        """The calls that a turn began, and the disputes that it took down in the words `disputed`."""
        asked = {"user_name": storable(steps[0].after.resources.asker or ""), "time": datetime.now(UTC)}
        for case in filter(None, map(_call_begun_by, steps)):
            call = asked | {"case_id": storable(case)}
            if database.execute(_SAME_CALL, call | {"since": asked["time"] - _ONE_CALL}).first() is None:
                database.execute(calls.insert(), call)
        # Words that may be about another case are left to the log, so that erasing that case leaves none here.
        is_of_one_case = len({step.after.state.case for step in steps}) == 1 and not any(
            part.other_cases for part in turn.replies
        )
        noted = [(step, answer) for step in steps for answer in step.answers if answer.template == "dispute"]
        for step, answer in noted:
            case, subject = step.after.state.case, step.after.resources.renderer.render("contested", **answer.facts)
            texts = {"case_id": case, "subject": subject, "message": disputed * is_of_one_case}
            database.execute(disputes.insert(), asked | {name: text and storable(text) for name, text in texts.items()})


def _call_begun_by(step: Step) -> str | None:
    is_opening = any(isinstance(command, Open | Reopen) for command in step.done)
    is_opening |= step.after.state.case != step.before.state.case
    return step.after.state.case if is_opening and step.after.resources.options.agent else None


def listed_disputes(
    database: sql.Connection, is_open: bool, case: str | None, most: int, skip: int = 0
) -> Sequence[sql.Row[Any]]:
    """The open ones from the oldest, or the resolved ones from the latest. Each row has the `total`."""
    chosen = sql.select(disputes, _TOTAL)
    chosen = chosen.where(disputes.c.resolved.is_(None) if is_open else disputes.c.resolved.is_not(None))
    if case:
        chosen = chosen.where(disputes.c.case_id == case)
    order = disputes.c.number if is_open else disputes.c.resolved.desc()
    return database.execute(chosen.order_by(order).limit(most).offset(skip)).all()


def resolve_dispute(database: sql.Connection, number: int, user: str, note: str) -> bool:
    """False if it is not open, as when another supervisor was first."""
    still_open = disputes.update().where(disputes.c.number == number, disputes.c.resolved.is_(None))
    resolved = still_open.values(resolved_by=user, resolved=datetime.now(UTC), note=storable(note))
    return database.execute(resolved).rowcount == 1
