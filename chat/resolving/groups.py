"""Which group a request means."""

from typing import Any

from ...explainers.cohorts import PREDICTION, RESULTS, Filter, Group, joined, replaces
from ..dialogue.commands import Command, Decision, Effect, Notice, OfOutcomes, Rates, Reasons, Show, WhatIf, Why
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable

_OPPOSITES: dict[str, Any] = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<="}


def _parsed(formula: list[Filter | str]) -> Group:
    """It takes from the formula up to the bracket that closes it."""
    either: list[list[Group]] = [[]]
    while formula and (item := formula.pop(0)) != ")":
        if item == "or":
            either.append([])
        elif item != "and":
            either[-1].append(Group((item,)) if isinstance(item, Filter) else _parsed(formula))
    return joined("or", (joined("and", all_of) for all_of in either))


def own_group(fields: dict[str, Any], is_side_a_filter: bool) -> Group:
    """The filters that the request itself gave, taken out of its fields."""
    where, formula = fields.pop("where", ()), fields.pop("formula", ())
    others = [condition for condition in where if condition not in formula]
    if is_side_a_filter and (side := fields.pop("premise", None)):
        others.append(Filter(PREDICTION, "=", "high" if side == "risky" else "low"))
    return joined(
        "and", [_parsed([own for own in formula if own in (*where, "and", "or", "(", ")")]), Group(tuple(others))]
    )


def _all_of(group: Group) -> list[Group]:
    return group.terms if group.join == "and" else [group]


def narrowed(earlier: Group, new: Group) -> Group:
    """A new filter replaces one that it would contradict."""

    def is_replaced(term: Group) -> bool:
        return len(term.terms) == 1 and any(replaces(own, term.where[0]) for own in new.where)

    return joined("and", [*(term for term in _all_of(earlier) if not is_replaced(term)), new])


def regrouped(earlier: Group, new: Group) -> Group:
    """As in "and under 60?": the new filters, in place of all those on the same columns."""
    return narrowed(earlier.without({condition.feature for condition in new.filters}), new)


def _negated(group: Group) -> Group:
    if len(group.terms) == 1:
        return Group(tuple(Filter(own.feature, _OPPOSITES[own.op], own.value) for own in group.where))
    return joined("and" if group.join == "or" else "or", map(_negated, group.terms))


def the_rest(group: Group) -> Group:
    """The last condition turned round."""
    if not group.filters:
        raise Unanswerable("which_column")
    *kept, last = _all_of(group)
    return joined("and", [*kept, _negated(last)])


def with_its_column(fields: dict[str, Any]) -> None:
    """Fairness is about the column that is named, or broken down by, or else filtered on."""
    filtered = [own.feature for own in fields.get("where", ()) if own.feature not in (PREDICTION, *RESULTS)]
    if not fields.get("nodes") and (name := fields.pop("by", None) or next(iter(filtered), None)):
        fields["nodes"] = (name,)
    elif fields.get("by") in fields.get("nodes", ()):
        del fields["by"]


def group_for(kind: type[Command], scope: str, fields: dict[str, Any], context: Context) -> Group | None:
    """None for the open case."""
    has_filters, has_table, last = bool(fields.get("where")), context.resources.source is not None, context.state.last
    is_group_in_mind = context.state.group.filters or (last and last.fields.get("group") is not None)
    scope = "" if scope == "them" and not is_group_in_mind else scope
    if not kind.is_about_a_case:
        is_many = scope != "case" or has_filters or not issubclass(kind, OfOutcomes)
    elif kind in (Show, Decision, WhatIf):
        is_ranked = fields.get("form") in ("riskiest", "safest")
        is_wide = scope in ("all", "them") or (not context.has_case and scope != "case")
        is_many = has_filters or is_ranked or (has_table and is_wide)
    elif kind is Notice:
        is_many = has_filters or scope == "all" or (scope == "them" and last is not None and not last.is_about_a_case)
    else:
        is_wide = scope in ("all", "them") and (kind is Why or kind is Effect)
        is_narrow = scope == "them" and bool(context.state.group.filters)
        is_many = has_filters or (is_wide and (is_narrow or not fields.get("nodes")))
    if not is_many and "by" not in fields:
        return None
    # In "why are people over 60 declined?" the side is what is asked about, and no filter.
    is_side_asked_about = kind in (Decision, Rates, Reasons) or (kind is Why and has_filters)
    group = own_group(fields, is_side_a_filter=not is_side_asked_about)
    return narrowed(context.state.group, group) if scope == "them" else group
