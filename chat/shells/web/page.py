"""The page of a conversation, rendered on the server, and what can be saved from it."""

from typing import Any
from urllib.parse import quote

from aiohttp import web

from ....models.base.errors import InputError
from ....templates.page import PRINT_SCRIPT_HASH, render_page
from ...conversation import context_of
from ...replying.turn import Turn
from ..calls import Calls
from ..changing import UNDO_FIRST, choices_for, in_place_of_a_plan, setting
from ..layout import pieces_of
from ..saving import as_markdown, as_text, file_name
from ..search import MOST_FOUND, matching_cases, opening
from ..view import view_of
from .desk import Tab
from .pictures import address_of
from .visit import Routes, Visit, redirect, text_response

_TURNS_SHOWN = 200
_NOTICE_POLICY = (
    f"default-src 'none'; style-src 'unsafe-inline'; script-src '{PRINT_SCRIPT_HASH}'; frame-ancestors 'none'"
)


def _tab(visit: Visit) -> Tab | None:
    return visit.desk.tab(visit.user, visit.query["c"]) if "c" in visit.query else None


def _calls(tab: Tab, turns: list[Turn]) -> Calls:
    """`turns` are the conversation's latest."""
    first = tab.stored.turn_count - len(turns)
    return Calls(turns, context_of(tab.conversation).state.is_caller_in_doubt, first)


def _page(visit: Visit, tab: Tab, before: Tab | None = None, status: int = 200, **facts: Any) -> web.Response:
    """The whole page or, for a browser that shows the one `before`, only the turns whose look may have changed."""
    desk, context, count = visit.desk, context_of(tab.conversation), tab.stored.turn_count
    oldest, live = max(count - _TURNS_SHOWN, 0), desk.start_of_the_call(tab)
    renewed = 0
    if before is not None:
        # A call that has just ended is folded, and a turn later it is folded shut.
        renewed = live if live < count - 2 else desk.start_of_the_call(tab, turns_ago=2)
        was_in_doubt = context_of(before.conversation).state.is_caller_in_doubt
        if live < count - 2 and was_in_doubt == context.state.is_caller_in_doubt:
            renewed = count - 2
        renewed = renewed if renewed > oldest else 0
    turns = desk.turns(tab, max(min(renewed, live), oldest))
    has_cases, render = context.resources.source is not None, context.resources.renderer.render
    text = render_page(
        "page",
        key=tab.stored.key,
        name=context.resources.name,
        visit=visit,
        view=view_of(tab.conversation),
        opening="" if count else render("page_opening", has_case=context.has_case, has_cases=has_cases),
        calls=_calls(tab, turns),
        has_cases=has_cases,
        has_names=context.resources.has_names,
        live_call=live,
        renewed=renewed,
        as_text=as_text,
        pieces_of=pieces_of,
        address_of=address_of,
        count=count,
        **{"problem": "", "cause": "", "unsent": "", "search": "", "found": [], "changing": None} | facts,
    )
    return text_response(text, status=status)


def _answered(visit: Visit, tab: Tab, text: str, case: str | None = None) -> Tab | web.Response:
    """The tab after the turn, or else the page that says why there was none."""
    try:
        after = visit.desk.ask(tab, text, case)
    except InputError as error:
        visit.desk.notify(f"whyrisk: {error}")
        return _page(visit, tab, status=500, problem="failed", cause=str(error), unsent=text)
    return after or _fallen_behind(visit, visit.desk.tab(visit.user, tab.stored.key), tab.stored.turn_count, text)


def _fallen_behind(visit: Visit, tab: Tab | None, count: int, text: str) -> Tab | web.Response:
    """The form was drawn after `count` turns. It may only have been sent twice, as when its answer was lost."""
    if tab is None:
        return _page(visit, visit.desk.new_tab(visit.user), problem="lost", unsent=text)
    if tab.stored.turn_count == count + 1 and visit.desk.turns(tab, count)[0].text in (text, UNDO_FIRST + text):
        return tab
    return _page(visit, tab, status=409, problem="stale", unsent=text)


def show(visit: Visit) -> web.Response:
    """A case in the address is opened in a new conversation. `change` names a value to offer a field for."""
    if case := visit.query.get("case", "").strip():
        after = _answered(visit, visit.desk.new_tab(visit.user, has_a_case=False), "", case)
        return _page(visit, after) if isinstance(after, Tab) else after
    if (tab := _tab(visit)) and (column := visit.query.get("change")):
        return _page(visit, tab, changing=column, choices=choices_for(tab.conversation, column))
    if tab:
        return _page(visit, tab)
    return _page(visit, visit.desk.new_tab(visit.user), problem="lost" * ("c" in visit.query))


def _message(form: dict[str, str]) -> str:
    if "column" in form:
        return setting(form["column"], typed) if (typed := form.get("value", "").strip()) else ""
    return (form.get("suggested") or form.get("text", "")).replace("\r\n", "\n").strip()


def _listed(visit: Visit, tab: Tab, search: str) -> web.Response | None:
    """The page with the cases that match. None if there is one to open, or nothing that the user may list."""
    if not context_of(tab.conversation).resources.may_ask_about_many:
        return None  # An agent sees nothing of a case without opening it, which is logged.
    matches = matching_cases(tab.conversation, search)
    if not matches or search.casefold() in (case.casefold() for case, _ in matches):
        return None
    found = [(case, summary, opening(tab.conversation, case)) for case, summary in matches]
    return _page(visit, tab, search=search, found=found, is_cut=len(found) >= MOST_FOUND)


def ask(visit: Visit) -> web.Response:
    """Answer the form's question, unless the conversation has moved on since its page was drawn."""
    form, tab = visit.form, _tab(visit)
    text = _message(form)
    if tab and (search := form.get("search", "").strip()):
        if listed := _listed(visit, tab, search):
            return listed
        text = opening(tab.conversation, search)
    count = _number(form["count"]) if "count" in form else tab.stored.turn_count if tab else 0
    is_current = tab is not None and count == tab.stored.turn_count
    if tab and is_current:
        if form.get("suggested", "").startswith("/what_if"):
            text = in_place_of_a_plan(tab.conversation, text, visit.desk.turns(tab, visit.desk.start_of_the_call(tab)))
        after = _answered(visit, tab, text) if text else tab
    else:
        after = _fallen_behind(visit, tab, count, text)
    if not isinstance(after, Tab):
        return after
    if "by_script" in form:
        return _page(visit, after, tab if is_current else None)
    return redirect(f"./?c={after.stored.key}#turn-{after.stored.turn_count - 1}-0")


def _number(text: str) -> int:
    """-2, which is no count and is next to none, if the text is no number."""
    return int(text) if text.isdecimal() and len(text) < 10 else -2


def notice(visit: Visit) -> web.Response:
    """Serve the live call's notice, unless the link was made for another call."""
    if tab := _tab(visit):
        live = visit.desk.start_of_the_call(tab)
        if letter := _calls(tab, visit.desk.turns(tab, live)).notice:
            named = {"case": letter.case or "", "call": str(live)}
            if all(visit.query.get(name, value) == value for name, value in named.items()):
                text = letter.html + render_page("print_button")
                return text_response(text, headers={"Content-Security-Policy": _NOTICE_POLICY})
    raise web.HTTPNotFound(text="There is no notice for this call. Open a case, and ask for one.")


def _to_save(name: str, text: str, content_type: str) -> web.Response:
    named = f'filename="{name}"' if name.isascii() else f"filename*=UTF-8''{quote(name)}"
    return text_response(text, content_type, headers={"Content-Disposition": f"attachment; {named}"})


def table(visit: Visit) -> web.Response:
    tab, (number, _, place) = _tab(visit), visit.query.get("part", "").partition("-")
    turns = visit.desk.turns(tab, at, at + 1) if tab and (at := _number(number)) >= 0 else []
    parts = (numbered for turn in turns for numbered in enumerate(turn.replies))
    files = {(str(nth), str(which)): file for nth, part in parts for which, file in enumerate(part.table_files)}
    if (file := files.get((place, visit.query.get("file", "0")))) is None:
        raise web.HTTPNotFound(text="That answer has no table.")
    return _to_save(file.name, file.for_a_spreadsheet, "text/csv")


def transcript(visit: Visit) -> web.Response:
    if (tab := _tab(visit)) is None:
        raise web.HTTPNotFound(text="That conversation is no longer held.")
    turns = visit.desk.turns(tab)
    name = file_name((part.case for turn in turns for part in turn.replies), "md")
    return _to_save(name, as_markdown(context_of(tab.conversation).resources, turns), "text/markdown")


ROUTES: Routes = {
    ("GET", "/"): show,
    ("POST", "/"): ask,
    ("GET", "/notice"): notice,
    ("GET", "/table"): table,
    ("GET", "/transcript"): transcript,
}
