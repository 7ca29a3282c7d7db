"""A supervisor's pages: the disputes, and the log."""

from collections.abc import Callable

from aiohttp import web
from yarl import URL

from ....models.base import limits
from ....models.base.errors import InputError
from ....models.cases.sources import id_on_file
from ....templates.page import render_page
from ...conversation import context_of, log_of
from ...dialogue.roles import User
from ...logs.finding import latest
from ...store import cases, users
from ...store.database import storable
from .visit import Routes, Visit, redirect, text_response

_SHOWN = 50


def _for_supervisors(route: Callable[[Visit, User], web.Response]) -> Callable[[Visit], web.Response]:
    def checked(visit: Visit) -> web.Response:
        if visit.user is None or not visit.user.supervises:
            raise web.HTTPForbidden(text="This page is for supervisors.")
        return route(visit, visit.user)

    return checked


def _wanted(visit: Visit, name: str) -> str | None:
    return storable(visit.query.get(name, "").strip()) or None


def _case(visit: Visit) -> str | None:
    """The id as it is on file. A case that has left the table is still sought."""
    case, source = _wanted(visit, "case"), context_of(visit.desk.opening_for(visit.user)).resources.source
    return case and id_on_file(source, case)


def disputes(visit: Visit, _: User, problem: str = "", unsent: str = "", status: int = 200) -> web.Response:
    case, is_open = _case(visit), "resolved" not in visit.query
    after = visit.query.get("after", "")
    skip = int(after) if after.isdecimal() and len(after) < 10 else 0
    with visit.desk.store.reading() as database:
        found = cases.listed_disputes(database, is_open, case, _SHOWN, skip)
    facts = {"disputes": found, "case": case or "", "is_open": is_open, "skip": skip, "most": limits.NOTE_CHARACTERS}
    return text_response(render_page("disputes", visit=visit, problem=problem, unsent=unsent, **facts), status=status)


def resolve(visit: Visit, user: User) -> web.Response:
    number, note = visit.form.get("number", ""), visit.form.get("note", "").replace("\r\n", "\n").strip()
    if not 0 < len(note) <= limits.NOTE_CHARACTERS:
        return disputes(visit, user, "note", note, 400)
    with visit.desk.store.writing() as database:
        is_a_number = number.isdecimal() and len(number) < 10
        is_resolved = is_a_number and cases.resolve_dispute(database, int(number), user.name, note)
    if not is_resolved:
        return disputes(visit, user, "not_open", note, 409)
    return redirect(str(URL("disputes").with_query({"case": case} if (case := _wanted(visit, "case")) else None)))


def log(visit: Visit, user: User) -> web.Response:
    case, agent, kept = _case(visit), _wanted(visit, "agent"), log_of(visit.desk.opening_for(user))
    with visit.desk.store.reading() as database:
        names = [user.name for user in users.listed(database)]
    agent = next((name for name in names if agent and name.lower() == agent.lower()), agent)
    try:
        found, problem = latest(kept.place, case, agent, _SHOWN + 1, _wanted(visit, "before")) if kept else [], ""
    except InputError as error:
        found, problem = [], str(error)
    facts = {"turns": found[:_SHOWN], "has_more": len(found) > _SHOWN, "case": case or "", "agent": agent or ""}
    return text_response(render_page("log", visit=visit, names=names, problem=problem, **facts))


ROUTES: Routes = {
    ("GET", "/disputes"): _for_supervisors(disputes),
    ("POST", "/disputes"): _for_supervisors(resolve),
    ("GET", "/log"): _for_supervisors(log),
}
