"""Acts that go on from the last turn: `again`, `fix` and `instead`, and replies to what the bot offered."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from ...explainers.cohorts import Filter, Group
from ...explainers.what_if import Change
from ..dialogue.commands import (
    AnyCommand,
    Commands,
    Compare,
    Count,
    Decision,
    Dispute,
    Effect,
    Fairness,
    Importance,
    Notice,
    Open,
    Options,
    Path,
    Rates,
    Recourse,
    Reset,
    Show,
    Social,
    Undo,
    Unknown,
    WhatIf,
    Why,
    built,
)
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.state import State
from .groups import narrowed, own_group, regrouped, the_rest

Fields = dict[str, Any]
_CONTINUED = ("why", "importance", "show")
_ALL_SAID = Unknown("all_said")


def _about_a_feature(context: Context) -> AnyCommand | None:
    """After what one feature did comes why it matters, and that is as deep as it goes."""
    last, focus = context.state.last, context.state.focus
    if not isinstance(last, Why | Effect) or last.group is not None or focus is None:
        return None
    if focus in context.model.concepts:
        return Why(nodes=(focus,)) if isinstance(last, Effect) else _ALL_SAID
    is_deepest = context.model.causal or focus not in context.model.inputs or last.form == "why"
    return _ALL_SAID if is_deepest else Effect("why", (focus,))


def continued(context: Context) -> AnyCommand:
    """For "more". The last command remembers how many items it gave."""
    last = context.state.last
    if last is None or isinstance(last, Open | Decision | WhatIf | Undo | Reset | Path | Notice):
        group = last and last.fields.get("group")
        return Why("top") if group is None else Importance(group)
    if deeper_one := _about_a_feature(context):
        return deeper_one
    if isinstance(last, Count) and last.group.filters and not last.by:
        return Show(group=last.group)
    if isinstance(last, Options):
        return Recourse() if context.is_risky is not False else Recourse("lower")
    return last if last.intent in _CONTINUED and not last.fields.get("by") else _ALL_SAID


def deeper(context: Context) -> AnyCommand:
    """For a bare "why?". After an answer to that, it asks about the first reason given."""
    last, listed = context.state.last, context.state.listed
    is_after_reasons = isinstance(last, Why) and last.group is None and bool(listed) and context.state.focus is None
    return _about_a_feature(context) or (Why(nodes=(listed[0].node,)) if is_after_reasons else Why())


def aim_of_limits(fields: Fields, context: Context) -> Fields:
    """After ways to lower the risk, "not the term" asks for other such ways."""
    is_a_limit = any(fields.get(name) for name in ("only", "exclude", "bounds")) and "form" not in fields
    if not is_a_limit or not isinstance(last := context.state.last, Recourse):
        return {}
    if last.premise == "safe" and context.is_risky is False and not last.form:
        return {"premise": fields.get("premise", "safe")}
    return {"form": "lower"} if last.form == "lower" else {}


def replied(is_yes: bool, state: State) -> Commands:
    if is_yes and len(state.choices) == 1:
        return state.choices[0]
    if is_yes and state.choices:
        raise Unanswerable("not_listed", listed=len(state.choices))
    if not is_yes and state.choices and isinstance(state.awaiting, Open):
        raise Unanswerable("which_to_open", Open())
    if is_yes:
        return (Social("thanks"),)
    return (Unknown("refused" if state.choices or state.awaiting else "stay"),)


def chosen(place: int, state: State) -> Commands:
    """One of the readings that the bot offered, or else one of its plans."""
    offered = state.choices or state.plans
    if not 0 < abs(place) <= len(offered):
        raise Unanswerable("not_listed", listed=len(offered))
    if state.choices:
        return state.choices[place - (place > 0)]
    plan = WhatIf(changes=state.plans[place - (place > 0)])
    return (Undo(), plan) if state.what_ifs[-1:] and state.what_ifs[-1] in state.plans else (plan,)


def naming(nodes: tuple[str, ...], state: State) -> Commands:
    """The one reading offered that is about these columns, as when "the term" answers the bot's question."""

    def named_in(fields: Fields) -> set[str]:
        clauses = (*fields.get("changes", ()), *(fields.get("group") or Group()).filters)
        return {
            *fields.get("nodes", ()),
            *fields.get("only", ()),
            *fields.get("exclude", ()),
            *(c.feature for c in clauses),
        }

    fitting = [choice for choice in state.choices if any(named_in(command.fields) >= set(nodes) for command in choice)]
    return fitting[0] if len(fitting) == 1 else ()


def _supposed(fields: Fields, kept: tuple[Change, ...] = ()) -> WhatIf:
    changes = fields.pop("changes")
    changed = {change.feature for change in changes}
    return WhatIf(changes=(*(c for c in kept if c.feature not in changed), *changes), unit=fields.pop("unit", ""))


def _in_place_of_earlier_ones(fields: Fields, earlier: Iterable[Change]) -> Commands:
    """A difference is measured from the recorded value, and not from the one that it replaces."""
    replaced = {change.feature for change in earlier}
    moved = tuple(dict.fromkeys(c.feature for c in fields["changes"] if c.op != "set" and c.feature in replaced))
    return (Undo(moved), _supposed(fields)) if moved else (_supposed(fields),)


def instead(fields: Fields, state: State) -> Commands:
    """The what-ifs on the columns that are named without a value go; else those on the columns last changed."""
    under_change, changed = ({c.feature for c in changes} for changes in (state.changes, fields["changes"]))
    named = tuple(node for node in fields.pop("nodes", ()) if node in under_change - changed)
    if named:
        return Undo(named), _supposed(fields)
    if isinstance(state.last, Undo | Reset) or not state.what_ifs:
        return (_supposed(fields),)
    if changed <= under_change:
        return _in_place_of_earlier_ones(fields, state.changes)
    *earlier, last = (dict.fromkeys(change.feature for change in step) for step in state.what_ifs)
    return Undo(tuple(last) if any(step.keys() & last for step in earlier) else ()), _supposed(fields)


def _corrected_what_if(last: WhatIf, fields: Fields, context: Context) -> Commands:
    """A new value for the same column, or the same value for another."""
    if "changes" not in fields:
        wrong, name = last.changes[-1], fields.pop("nodes")[0]
        if isinstance(wrong.value, float) and name in context.model.column and context.model.column[name].is_numeric:
            return Undo(), WhatIf(changes=(*last.changes[:-1], replace(wrong, feature=name)))
        return Undo(), WhatIf(nodes=(name,))
    is_same_column = {change.feature for change in fields["changes"]} & {change.feature for change in last.changes}
    return Undo(), _supposed(fields, last.changes if is_same_column else last.changes[:-1])


def _with_values_as_filters(group: Group, fields: Fields) -> None:
    """After "how many are under 25?", a bare "30" is the new bound."""
    for change in fields.get("changes", ()):
        old = next((c for c in reversed(group.filters) if c.feature == change.feature), None)
        if change.op == "set":
            fields["where"] = (*fields.get("where", ()), Filter(change.feature, old.op if old else "=", change.value))
            fields["changes"] = tuple(other for other in fields["changes"] if other != change)
    if not fields.get("changes"):
        fields.pop("changes", None)


def _about_the_group(earlier: AnyCommand, group: Group, scope: str, fields: Fields) -> AnyCommand:
    supposed = earlier.fields.get("changes", ())
    if not supposed and not isinstance(earlier, WhatIf):
        _with_values_as_filters(group, fields)
    elif "changes" in fields:
        fields["changes"] = _supposed(fields, supposed).changes
    new = own_group(fields, is_side_a_filter=True)
    if scope == "rest":
        group = the_rest(group)
    else:
        group = new if scope == "all" else narrowed(group, new) if scope == "them" else regrouped(group, new)
    is_a_breakdown = earlier.fields.get("by") or "nodes" not in earlier.fields
    if isinstance(earlier, Fairness) and "by" in fields:
        fields["nodes"] = (fields.pop("by"),)
    elif is_a_breakdown and len(fields.get("nodes", ())) == 1 and not (earlier.fields.get("nodes") or "by" in fields):
        fields["by"] = fields.pop("nodes")[0]
    if isinstance(earlier, Fairness) and "nodes" in fields:
        group = group.without(earlier.nodes)
    return _merged(earlier, fields, group=group)


def without_filters(fields: Fields, state: State) -> Commands:
    """The last question about a group, if it has filters on just the columns that are named to go."""
    group = state.last and state.last.fields.get("group")
    if fields.keys() != {"nodes"} or not state.last or not group:
        return ()
    if not {own.feature for own in group.filters}.issuperset(fields["nodes"]):
        return ()
    return (_merged(state.last, {}, group=group.without(fields.pop("nodes"))),)


def _merged(earlier: AnyCommand, fields: Fields, **others: Any) -> AnyCommand:
    """The earlier command, with the new fields that it can take. They leave `fields`."""
    taken = {name: fields.pop(name) for name in list(fields) if name in earlier.__struct_fields__}
    stale = {"skip": 0, "premise": None, "values": (), "only": (), "exclude": ()}
    return built(type(earlier), earlier.fields | stale | taken | others)


def _for_another_case(case: str, fields: Fields, state: State) -> Commands:
    earlier = state.awaiting or (state.last if isinstance(state.last, Open) else state.question)
    if isinstance(earlier, Compare) and case != state.case:
        return (Compare(case),)
    opening = () if case == state.case else (Open(case),)
    if earlier is None or isinstance(earlier, Open | Compare) or not earlier.is_about_a_case:
        return (Open(case),)
    if "changes" in fields and not isinstance(earlier, WhatIf):
        return *opening, _supposed(fields)
    return *opening, _merged(earlier, fields, **({"group": None} if "group" in earlier.fields else {}))


def followed_up(case: str | None, is_fix: bool, scope: str, fields: Fields, context: Context) -> Commands:
    """The last question with what is new in it, or the last message with its slip mended."""
    state = context.state
    if case is not None:
        return _for_another_case(case, fields, state)
    if is_fix and not fields:
        return (Unknown(),)
    last = state.last
    earlier = state.awaiting or (last if isinstance(last, Dispute | Undo) and fields else state.question)
    group = earlier.fields.get("group") if earlier else None
    if isinstance(earlier, Open) and "changes" in fields:
        # While an id is awaited, one value is no case; and a new case has nothing to add to.
        stated = tuple(change for change in fields.pop("changes") if change.op == "set")
        fewest = 1 if earlier.form == "new" else 2
        return (Open(values=stated) if len(stated) >= fewest else earlier,)
    if isinstance(earlier, Fairness) and scope != "them" and len(where := fields.get("where", ())) == 1:
        # "What about foreign workers?" asks the same of them, and narrows nothing.
        column = context.model.column.get(where[0].feature)
        if column and column.kind == "protected" and column.name not in earlier.nodes and "nodes" not in fields:
            fields["nodes"] = (fields.pop("where")[0].feature,)
    if earlier and group is not None:
        return (_about_the_group(earlier, group, scope, fields),)
    is_mending = is_fix and ("changes" in fields or "nodes" in fields)
    if is_mending and isinstance(last, WhatIf) and last.changes and state.what_ifs[-1:] == (last.changes,):
        return _corrected_what_if(last, fields, context)
    if isinstance(earlier, Dispute) and all(change.op == "set" for change in fields.get("changes", ())):
        values = fields.pop("changes", ()) or fields.pop("values", ())
        return (Dispute(tuple(dict.fromkeys((*fields.pop("nodes", ()), *(v.feature for v in values)))), values),)
    if "changes" in fields:
        latest = {change.feature: change for change in state.changes}
        return _in_place_of_earlier_ones(fields, (change for change in latest.values() if change.op != "set"))
    if "only" in fields or "exclude" in fields or (isinstance(earlier, Recourse) and "where" in fields):
        fields["bounds"] = fields.pop("where", ())
        fields |= aim_of_limits(fields, context)
        return (_merged(Recourse(), fields),)
    if "where" in fields or "by" in fields or scope == "all":
        asked = earlier if earlier and "by" in earlier.fields else Rates() if "by" in fields else Count()
        return (_about_the_group(asked, Group(), scope, fields),)
    if isinstance(earlier, WhatIf) and "nodes" in fields:
        return (WhatIf(fields.pop("nodes")),)
    is_of_the_whole = (
        earlier is None or "nodes" not in earlier.fields or (isinstance(earlier, Why) and not earlier.nodes)
    )
    if "nodes" in fields and is_of_the_whole:
        return (_merged(Effect(), fields),)
    if earlier is None or isinstance(earlier, Open):
        return (earlier or Unknown(),)
    # A what-if that is in force is not made twice.
    is_in_force = isinstance(earlier, WhatIf) and earlier.changes in state.what_ifs
    return (Decision() if is_in_force else _merged(earlier, fields),)
