"""How a request's filters combine with the group of cases that was last spoken of."""

from ...explainers.cohorts import PREDICTION, RULE, UNDER, Filter, Group, Op, joined, replaces
from ...explainers.periods import PERIODS
from .arguments import Arguments

_OPPOSITES: dict[Op, Op] = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<="}


def filters_of(arguments: Arguments, side_is_a_filter: bool) -> Group:
    """The request's filters, with "declined" or "approved" as one more if the side is a filter."""
    side = arguments.premise if side_is_a_filter else None
    on_the_decision = (Filter(PREDICTION, "=", "high" if side == "risky" else "low"),) if side else ()
    return joined("and", [arguments.group or Group(), Group(on_the_decision)])


def _required_terms(group: Group) -> list[Group]:
    return group.terms if group.join == "and" else [group]


def _is_a_period(group: Group) -> bool:
    return all(condition.feature in PERIODS for condition in group.filters)


def within(whole: Group, part: Group) -> Group:
    """The cases that meet both. A value that `part` asks for takes the place of a choice of values of that column."""
    chosen = {condition.feature for condition in part.where if condition.op == "="} - {RULE, UNDER}

    def is_a_choice(term: Group) -> bool:
        return len(term.terms) == 1 and all(c.op == "=" and c.feature in chosen for c in term.filters)

    return joined("and", [*(term for term in _required_terms(whole) if not is_a_choice(term)), part])


def narrowed(earlier: Group, new: Group) -> Group:
    """Add the new filters. Each replaces an earlier one that it would contradict."""

    def is_replaced(term: Group) -> bool:
        if _is_a_period(term) and any(_is_a_period(part) and len(part.terms) > 1 for part in _required_terms(new)):
            return True
        is_one_condition = len(term.terms) == 1 or _is_a_period(term)
        return is_one_condition and any(replaces(condition, term.filters[0]) for condition in new.where)

    return joined("and", [*(term for term in _required_terms(earlier) if not is_replaced(term)), new])


def regrouped(earlier: Group, new: Group) -> Group:
    """Put the new filters in place of all those on the same columns, as "and under 60?" does."""
    named = {condition.feature for condition in new.filters}
    return narrowed(earlier.without(named if named.isdisjoint(PERIODS) else {*named, *PERIODS}), new)


def _negated(group: Group) -> Group:
    if len(group.terms) == 1:
        return Group(tuple(Filter(c.feature, _OPPOSITES[c.op], c.value) for c in group.where))
    return joined("and" if group.join == "or" else "or", map(_negated, group.terms))


def the_rest(group: Group) -> Group:
    """Negate the group's last condition, as "and the others?" does. The group must have one."""
    *kept, last = _required_terms(group)
    return joined("and", [*kept, _negated(last)])
