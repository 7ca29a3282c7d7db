"""A request's slots become fields, the state fills in the rest, and the fields become commands."""

from typing import Any

from ...explainers.cohorts import Filter
from ...explainers.what_if import Change
from ...models.base.errors import InputError
from ..dialogue.commands import (
    KINDS,
    Command,
    Commands,
    Define,
    Dispute,
    Effect,
    Fairness,
    Open,
    Recourse,
    Statistic,
    Undo,
    Unknown,
    WhatIf,
    built,
    forms_of,
)
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable, Unsure
from ..dialogue.requests import CASE_REFERENCES, CHANGES, COMPARISONS, FOLLOW_UPS, Request, Resolved, Slot
from ..dialogue.state import State
from . import thread
from .cases import case_at, case_named
from .groups import group_for, with_its_column

Fields = dict[str, Any]
_SAME_AS = {"new": "open.new", "aside": "unknown.aside", "stay": "unknown.stay", "clarify": "unknown"}
_FIELD_OF = {
    "topic": "nodes",
    "not": "exclude",
    "is": "values",
    "side": "premise",
    **dict.fromkeys(CHANGES, "changes"),
    **dict.fromkeys(COMPARISONS, "where"),
}
_MAY_GO_UNUSED = ("premise", "top", "form", "unit", "formula")


def resolve(request: Request, context: Context) -> Resolved:
    fields = _fields_of(request)
    try:
        commands = _commands(request, fields, context)
    except (Unanswerable, Unsure, InputError) as failure:
        return Resolved(request, failure=failure)
    left = fields.keys() - _MAY_GO_UNUSED
    unused = [slot for slot in request.slots if _FIELD_OF.get(slot.role, slot.role) in left]
    used = {slot.column for slot in request.slots if slot not in unused}
    return Resolved(
        request, commands, tuple(slot for slot in unused if slot.role != "topic" or slot.column not in used)
    )


def _fields_of(request: Request) -> Fields:
    fields: Fields = {}
    for slot in request.slots:
        name = _FIELD_OF.get(slot.role, slot.role)
        if name in ("nodes", "only", "exclude", "changes", "values", "where"):
            fields[name] = tuple(dict.fromkeys((*fields.get(name, ()), _item(slot))))
        elif slot.role not in CASE_REFERENCES:
            fields.setdefault(name, slot.column if name == "by" else slot.value)
    if changes := request.having(*CHANGES):
        fields["unit"] = changes[-1].unit
    if "where" in fields:
        fields["formula"] = tuple(own if isinstance(own, str) else _item(own) for own in request.formula)
    return fields


def _item(slot: Slot) -> Any:
    role = "set" if slot.role == "is" else slot.role
    kind: Any = Change if role in CHANGES else Filter if role in COMPARISONS else None
    return kind(slot.column, role, slot.value) if kind else slot.column


def _commands(request: Request, fields: Fields, context: Context) -> Commands:
    """Each field that is used leaves `fields`."""
    state, scope = context.state, request.scope
    act, _, form = _SAME_AS.get(request.act, request.act).partition(".")
    if act in ("unknown", "social", "yes", "no"):
        form = fields.get("form", form)
        fields.clear()
        # Whatever else its words were taken for, such a message opens nothing.
        return thread.replied(act == "yes", state) if act in ("yes", "no") else (built(KINDS[act], {"form": form}),)
    if "shift" in fields:
        fields["figure"] = round((context.resources.cutoff or 0) + fields.pop("shift"), 12)
    if act in ("more", "deeper"):
        return (thread.continued(context) if act == "more" else thread.deeper(context),)
    if fields.keys() == {"absent"} and act not in ("why", "dispute", "about", "say", "notice", "open"):
        fields.clear()
        return (Unknown("bound" if act == "recourse" else "column"),)
    if act == "pick" or (fields.keys() == {"nth"} and _is_a_choice(act, state)):
        if state.choices or state.plans or "nth" not in fields:
            return thread.chosen(fields.pop("nth", int(len(state.choices) < 2)), state)
        act = "why" if state.listed else "open"

    if act in FOLLOW_UPS and fields.keys() == {"nodes"} and (offered := thread.naming(fields["nodes"], state)):
        fields.clear()
        return offered

    cases = list(dict.fromkeys(case_named(slot, fields, context) for slot in request.having(*CASE_REFERENCES)))
    if "nth" in fields and not cases and (act in ("open", "compare") or (state.listed_cases and not state.listed)):
        cases = [case_at(fields.pop("nth"), context)]
    if act == "compare":
        others = [case for case in state.callers if case != state.case]
        fields["other"] = cases.pop() if cases else state.earlier_case if len(others) == 1 else None
        if cases and _is_open(fields["other"], context):
            fields["other"], cases = cases[0], []
    if len(cases) > 1:
        raise Unanswerable("which_to_open", awaiting=Open())
    case = cases[0] if cases else None
    if act == "open":
        return (_opening(case, form, fields, context),)
    _point(act, "it" if form == "limit" else scope, fields, state)
    is_lifting = request.is_in_words and not case and (act == "undo" or form == "free")
    if is_lifting and (widened := thread.without_filters(fields, state)):
        return widened
    is_only_a_limit = fields.keys() == (set() if form == "free" else {"where", "formula"}) and not case
    if (
        act == "recourse"
        and request.is_in_words
        and is_only_a_limit
        and _is_on_a_group(state)
        and not (state.bounds or state.only or state.exclude)
    ):
        act, scope = "again", "all" if form == "free" else "them"  # "Keep it to loans over 5k" goes on with the group.
    act = _as_it_can_be_meant(act, fields, state)

    if act in FOLLOW_UPS or (act == "instead" and (case or "changes" not in fields or _is_on_a_group(state))):
        return thread.followed_up(case, act == "fix", scope, fields, context)
    if act == "instead":
        return thread.instead(fields, state)
    opening = (Open(case),) if case is not None and not _is_open(case, context) else ()
    if form in forms_of(KINDS[act]):
        fields.setdefault("form", form)
    return *opening, *_asking(KINDS[act], "case" if case else scope, fields, context)


def _as_it_can_be_meant(act: str, fields: Fields, state: State) -> str:
    """To take back with a new value is to try that instead, and "instead" with none only takes back."""
    under_change = {change.feature for change in state.changes}
    if act == "undo" and any(change.feature not in under_change for change in fields.get("changes", ())):
        return "instead"
    if act == "instead" and fields.keys() == {"nodes"} and under_change.issuperset(fields["nodes"]):
        return "undo"
    return act


def _is_a_choice(act: str, state: State) -> bool:
    if state.choices:
        return act in (*FOLLOW_UPS, "open", "what_if", "instead")
    was_plan_tried = bool(state.what_ifs) and state.what_ifs[-1] in state.plans
    is_on_plans = isinstance(state.last, Recourse) or was_plan_tried
    return bool(state.plans) and (act in ("what_if", "instead") or (act in FOLLOW_UPS and is_on_plans))


def _is_on_a_group(state: State) -> bool:
    return state.last is not None and state.last.fields.get("group") is not None


def _is_open(case: str | None, context: Context) -> bool:
    own = context.state.case
    return bool(case and own and (case == own or context.ids_like(case) == [own]))


def _opening(case: str | None, form: str, fields: Fields, context: Context) -> Open:
    if case is None and (values := (*fields.pop("changes", ()), *fields.pop("values", ()))):
        fields.pop("nodes", None)
        return Open(values=tuple(value for value in dict.fromkeys(values) if value.op == "set"))
    if case is None and ("where" in fields or "premise" in fields):
        case = case_named(Slot("next"), fields, context)
    return Open(case, form="new" if case is None and "new" in (form, fields.get("form")) else "")


def _point(act: str, scope: str, fields: Fields, state: State) -> None:
    """ "The second one" and "that" become nodes."""
    if act == "undo" and "nth" in fields:
        place = fields.pop("nth")
        fields["step"] = place if place > 0 else None
    elif "nth" in fields:
        place = fields.pop("nth")
        if not 0 < abs(place) <= len(state.listed) and "nodes" not in fields:
            raise Unanswerable("not_listed", listed=len(state.listed))
        fields.setdefault("nodes", tuple(item.node for item in state.listed[place - (place > 0) :][:1]))
    elif scope == "it" and fields.keys().isdisjoint(("nodes", "changes", "values", "only", "exclude", "where")):
        sided = [item.node for item in state.listed if item.side == fields.get("premise")]
        node = state.focus or next(iter(sided or [item.node for item in state.listed]), None)
        if node and (act not in KINDS or "nodes" in KINDS[act].__struct_fields__) and act != "undo":
            fields["nodes"] = (node,)
        elif act in ("define", "effect"):
            raise Unanswerable("not_listed", listed=0)


def _asking(kind: type[Command], scope: str, fields: Fields, context: Context) -> Commands:
    last = context.state.last
    if kind in (Dispute, Define):
        named = (Change(condition.feature, "set", condition.value) for condition in fields.pop("where", ()))
        fields["changes"] = (*fields.get("changes", ()), *named)
    if kind in (Effect, Dispute, Define) and "where" not in fields:
        stated = tuple(change for change in fields.get("changes", ()) if change.op == "set" or kind is not Effect)
        fields["values"] = (*fields.get("values", ()), *(change for change in stated if change.op == "set"))
        fields["nodes"] = (*fields.get("nodes", ()), *(change.feature for change in stated))
        fields["changes"] = tuple(change for change in fields.get("changes", ()) if change not in stated)
    if kind is Undo:
        fields["nodes"] = (*fields.get("nodes", ()), *(change.feature for change in fields.pop("changes", ())))
    if "values" in fields and kind is not WhatIf:
        stated = fields["values"] if "values" in kind.__struct_fields__ else fields.pop("values")
        if "nodes" in kind.__struct_fields__:
            fields["nodes"] = (*fields.get("nodes", ()), *(value.feature for value in stated))
    claimed = last.values if isinstance(last, Dispute) and set(fields.get("nodes", ())) <= set(last.nodes) else ()
    if kind is WhatIf and "changes" not in fields and claimed:
        fields["changes"], fields["nodes"] = claimed, ()
    if kind is Recourse:
        fields["bounds"] = fields.pop("where", ())
        fields |= thread.aim_of_limits(fields, context)
    if kind is Fairness:
        with_its_column(fields)
    if kind is Statistic:
        fields["with_case"] = scope == "case"
    if "group" in kind.__struct_fields__:
        if (group := group_for(kind, scope, fields, context)) is not None and kind is Effect:
            fields.pop("values", None)
        fields["group"] = group
    if "nodes" in fields:
        fields["nodes"] = tuple(dict.fromkeys(fields["nodes"]))

    supposing: Commands = ()
    is_under_changes = kind.is_question and kind.is_about_a_case and fields.get("group") is None
    if fields.get("changes") and is_under_changes and kind is not WhatIf:
        supposing = (WhatIf(changes=fields.pop("changes"), unit=fields.pop("unit", "")),)
    has_value = kind is WhatIf and fields.get("changes")
    taken = {name: fields.pop(name) for name in kind.__struct_fields__ if name in fields}
    if has_value and (nodes := taken.pop("nodes", ())):
        fields["nodes"] = nodes
    for name in [name for name, value in fields.items() if value == ()]:
        del fields[name]
    return *supposing, built(kind, taken)
