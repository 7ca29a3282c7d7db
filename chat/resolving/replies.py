"""Replies to what the bot last said: yes or no, a choice among its readings or plans, and "what else?"."""

from ..commands.arguments import Arguments
from ..commands.base import Command, Commands, Unknown
from ..commands.call import Dispute, Notice, Open, Reopen
from ..commands.changes import Recourse, Undo, WhatIf
from ..commands.many_cases import Importance
from ..commands.meta import Other, Social
from ..commands.one_case import AboutReasons, Why
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable, Unsure
from ..dialogue.requests import FOLLOW_UPS, Request
from ..dialogue.state import State


def to_the_bot(act: str, request: Request, arguments: Arguments, context: Context) -> Commands:
    """The commands of a reply. Empty if the request is none."""
    state, place = context.state, request.number("nth")
    match act:
        case "yes":
            return _agreed(state)
        case "no":
            return _refused(state)
        case "other":
            return _other(request, state)
        case "reopen" if request.is_in_words and context.has_case:
            return _same_caller(state)
        case "more":
            return (_more(context),)
        case "deeper":
            return (_deeper(context),)
    is_only_a_place = place is not None and len(request.slots) == 1
    if act == "pick" or (is_only_a_place and _is_a_choice(act, state)):
        if place is None and len(state.choices) > 1:
            raise Unanswerable("not_listed", listed=len(state.choices))
        if place is None:
            return _chosen(1, state)
        return _chosen(int(place), state) if state.choices or state.plans else ()
    if act in FOLLOW_UPS and arguments.is_only_nodes:
        # "The term" answers "Which do you mean?" if just one of the readings is about that column.
        fitting = [c for c in state.choices if any(set(arguments.nodes) <= one.arguments.columns for one in c)]
        return fitting[0] if len(fitting) == 1 else ()
    return ()


def _agreed(state: State) -> Commands:
    if len(state.choices) > 1:
        raise Unsure(state.choices)
    return state.choices[0] if state.choices else (Social("thanks"),)


def _refused(state: State) -> Commands:
    """After "no" to "is this still case 30?", the held-back question waits for the right id."""
    if state.is_caller_in_doubt and state.choices and not any(isinstance(c[0], Open) for c in state.choices):
        raise Unanswerable("which_to_open", state.awaiting or Open())
    if state.choices and isinstance(state.awaiting, Open):
        raise Unanswerable("which_to_open", Open())
    return (Unknown("refused" if state.choices or state.awaiting else "stay"),)


def _other(request: Request, state: State) -> Commands:
    """`/other 2` takes that alternative. "No, the other" takes the first that has not just been put as a question."""
    place, choices = int(request.number("nth") or request.number("step") or 0), state.choices
    offered = state.offer.alternatives if state.offer else ()
    if request.text("form") == "none" and state.offer:
        return (Other("none"),)
    if len(choices) > 1 and (request.is_in_words or not place):
        if len(choices) > 2 and not place:
            raise Unsure(choices[1:])
        choice = _chosen(place or 2, state)
        return next(((Other(step=at),) for at, reading in enumerate(offered, 1) if choice in reading), choice)
    if not place:
        place = next((at for at, reading in enumerate(offered, 1) if set(choices).isdisjoint(reading)), 0)
        if choices and (not place or state.is_caller_in_doubt):
            return _refused(state)
        if not place and state.offer:
            return (Other("none"),)
    if not 0 < abs(place) <= len(offered):
        is_final = isinstance(state.last, Dispute | Notice) and not state.offer
        raise Unanswerable("no_alternative", offered=len(offered), is_final=is_final)
    return (Other(step=place if place > 0 else len(offered) + 1 + place),)


def _same_caller(state: State) -> Commands:
    """With a case open, "same caller" confirms it. Only just after an opening may it mean the call before."""
    if state.closed and isinstance(state.last, Open) and not state.is_caller_in_doubt:
        raise Unsure(((Reopen(),), (Unknown("confirmed"),)))
    is_held_back = len(state.choices) == 1 and state.is_caller_in_doubt and not isinstance(state.choices[0][0], Open)
    return state.choices[0] if is_held_back else (Unknown("confirmed"),)


def _is_a_choice(act: str, state: State) -> bool:
    """Whether "the second", with this act, picks one of the readings or plans that were offered."""
    if state.choices:
        return act in (*FOLLOW_UPS, "open", "what_if", "instead")
    is_on_plans = isinstance(state.last, Recourse) or _is_trying_a_plan(state)
    return bool(state.plans) and (act in ("what_if", "instead") or (act in FOLLOW_UPS and is_on_plans))


def _is_trying_a_plan(state: State) -> bool:
    return bool(state.what_ifs) and state.what_ifs[-1] in state.plans


def _chosen(place: int, state: State) -> Commands:
    """One of the readings that the bot offered, or else one of its plans. A negative place counts from the end."""
    offered = state.choices or state.plans
    if not 0 < abs(place) <= len(offered):
        raise Unanswerable("not_listed", listed=len(offered))
    if state.choices:
        return state.choices[place - (place > 0)]
    plan = WhatIf(changes=state.plans[place - (place > 0)])
    return (Undo(), plan) if _is_trying_a_plan(state) else (plan,)


def _more(context: Context) -> Command:
    last, group = context.state.last, context.history.last_group
    if last is None or last.more_gives_reasons:
        return Why("top") if group is None else Importance(group)
    return last.more(context.history)


def _deeper(context: Context) -> Command:
    """A bare "why?" after reasons asks about the first reason given."""
    state, last = context.state, context.state.last
    if isinstance(last, AboutReasons) and (deeper := last.one_level_deeper(context.history)):
        return deeper
    is_after_reasons = isinstance(last, Why) and last.group is None and bool(state.listed)
    return Why(nodes=(state.listed[0].node,)) if is_after_reasons else Why()
