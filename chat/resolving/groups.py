"""Which group a request means."""

from typing import Any

from ...explainers.cohorts import PREDICTION, Filter, alternatives, replaces
from ..answer import Fault
from ..commands import Command, Decision, Effect, Group, Notice, OfOutcomes, Show, WhatIf, Why
from ..scene import Scene

_OPPOSITES: dict[str, Any] = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<="}


def own_group(fields: dict[str, Any], is_side_a_filter: bool) -> Group:
    """The filters that the request itself gave, taken out of its fields."""
    where, join = fields.pop("where", ()), fields.pop("join", "and")
    if join == "mixed":
        raise Fault("mixed_join")
    join = join if len(alternatives(where)) > 1 else "and"
    if is_side_a_filter and (side := fields.pop("premise", None)):
        where = (*where, Filter(PREDICTION, "=", "high" if side == "risky" else "low"))
    return Group(where, join)


def narrowed(earlier: Group, new: Group) -> Group:
    """A cohort is joined by "and" or by "or", never by both. A new filter replaces one that it would contradict."""

    def is_replaced(old: Filter) -> bool:
        return any(replaces(own, old) for own in new.where) and earlier.join == "and"

    kept = tuple(old for old in earlier.where if not is_replaced(old))
    if not kept or not new.where or kept == new.where:
        return Group(kept, earlier.join) if kept else new
    if (earlier.join == "or" and len(kept) > 1) or new.join == "or":
        raise Fault("mixed_join")
    return Group(tuple(dict.fromkeys((*kept, *new.where))))


def regrouped(earlier: Group, new: Group) -> Group:
    """As in "and under 60?": the new filters, in place of all those on the same columns."""
    bounded = {condition.feature for condition in new.where}
    kept = tuple(old for old in earlier.where if old.feature not in bounded)
    return narrowed(Group(kept, earlier.join if len(kept) > 1 else "and"), new)


def the_rest(group: Group) -> Group:
    """The last filter turned round."""
    if not group.where or group.join == "or":
        raise Fault("mixed_join" if group.where else "which_column")
    *kept, last = group.where
    return Group((*kept, Filter(last.feature, _OPPOSITES[last.op], last.value)))


def group_for(kind: type[Command], scope: str, fields: dict[str, Any], scene: Scene) -> Group | None:
    """None for the open case."""
    has_filters, has_table, last = bool(fields.get("where")), scene.setting.source is not None, scene.state.last
    is_group_in_mind = scene.state.group.where or (last and last.fields.get("group") is not None)
    scope = "" if scope == "them" and not is_group_in_mind else scope
    if not kind.is_about_a_case:
        is_many = scope != "case" or has_filters or not issubclass(kind, OfOutcomes)
    elif kind in (Show, Decision, WhatIf):
        is_ranked = fields.get("form") in ("riskiest", "safest")
        is_wide = scope in ("all", "them") or (not scene.has_case and scope != "case")
        is_many = has_filters or is_ranked or (has_table and is_wide)
    elif kind is Notice:
        is_many = has_filters or scope == "all" or (scope == "them" and last is not None and not last.is_about_a_case)
    else:
        is_wide = scope in ("all", "them") and (kind is Why or kind is Effect)
        is_narrow = scope == "them" and bool(scene.state.group.where)
        is_many = has_filters or (is_wide and (is_narrow or not fields.get("nodes")))
    if not is_many:
        return None
    # In "why are people over 60 declined?" the side is what is asked about, and no filter.
    group = own_group(fields, is_side_a_filter=kind is not Decision and not (kind is Why and has_filters))
    return narrowed(scene.state.group, group) if scope == "them" else group
