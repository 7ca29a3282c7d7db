"""From a row of the last table, or from "one of them", to cases."""

from dataclasses import replace

from ...explainers.cohorts import REASON, Filter, Group
from ..commands.arguments import Arguments
from ..commands.base import Commands
from ..commands.groups import filters_of, narrowed
from ..commands.kinds import KINDS
from ..commands.many_cases import Reasons
from ..commands.one_case import Show
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.requests import CASE_REFERENCES, FOLLOW_UPS, Request
from ..dialogue.state import State


def _points_at_a_row(act: str, request: Request, state: State) -> bool:
    """Whether "the second" is a row, and not one of the cases, factors or choices that were listed since."""
    is_of_many = act in KINDS and KINDS[act].takes("group") and not KINDS[act].is_about_a_case
    if not request.is_in_words and (is_of_many or act == "show"):
        return True
    if is_of_many:
        return not state.listed
    is_listing = act in ("show", "open", "pick") or (act in FOLLOW_UPS and not state.listed)
    return is_listing and not state.listed_cases and not state.choices


def of_a_row(act: str, request: Request, arguments: Arguments, context: Context) -> Commands:
    """The list of a row's cases, or another question about them. Empty if the request points at no row."""
    table, place = context.state.listed_table, int(request.number("nth") or 0)
    if not table or not place or request.having(*CASE_REFERENCES) or not _points_at_a_row(act, request, context.state):
        return ()
    if abs(place) > len(table.rows):
        raise Unanswerable("not_listed", listed=len(table.rows))
    listing = table.cases_of(table.rows[place - (place > 0)])
    kind = KINDS[act] if act in KINDS and KINDS[act].takes("group") else Show
    nodes = arguments.nodes or (listing.nodes if kind is Show else ())
    history = replace(context.history, group=listing.group or Group(), last=listing)
    return (kind.build(replace(arguments, nodes=nodes, scope="them"), history),)


def them_to_open(arguments: Arguments, state: State) -> Group:
    """The cases of "show me one of them". After the most common reasons, those with the first or the named one."""
    group = filters_of(arguments, side_is_a_filter=True)
    if isinstance(state.question, Reasons) and state.listed_table and not group.only(REASON).filters:
        if not arguments.nodes:
            return narrowed(state.listed_table.cases_of(state.listed_table.rows[0]).group or Group(), group)
        group = narrowed(group, Group(tuple(Filter(REASON, "=", node) for node in arguments.nodes)))
    return narrowed(state.group, group)
