"""Words whose meaning lies in the cases or the policy: "last month", "D or worse", "the age rule", "wait a year"."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

import pandas as pd

from ...explainers.cohorts import OUTCOME, PREDICTION, RISK, RULE, VERSION, order_of
from ...explainers.moves import after_waiting, is_a_term
from ...explainers.periods import MONTH, PERIODS, days_of, period_of
from ...explainers.trend import riskier_way
from ...models.base.spelling import name_key
from ...models.columns.units import conversion, is_time
from ...models.policy.policy import Policy
from ..commands.base import Commands
from ..commands.changes import WhatIf
from ..dialogue.context import Context
from ..dialogue.refusals import Lacking, Unanswerable, Unsure
from ..dialogue.requests import Request, Slot
from ..language import cues
from ..language.dates import EPOCH
from ..language.lexicon import content_words
from ..language.periods import Calendar, NoPeriod, Stretch
from ..language.tokens import stem
from .versions import versions_meant

_OF_ANY_RULE = set("rule policy check knock out knockout ko hard any limit minimum maximum min max cap".split())


def grounded(request: Request, context: Context) -> Request:
    """The request with filters and changes in place of such words. Those that cannot be worked out are `unusable`."""
    if request.act == "total.lent":
        request = _of_the_approved(replace(request, act="total"), context)
    slots = [replace(new, span=slot.span) for slot in request.slots for new in _grounded(slot, request, context)]
    return replace(request, slots=tuple(dict.fromkeys(slots)))


def about_real_decisions(request: Request, commands: Commands, context: Context) -> Request:
    """Where cases were really decided, "declined" picks those that were, and only "high risk" those of the model.

    `commands` are the request's, and show whether the word serves to pick cases.
    """
    last, resources = commands[-1], context.resources
    if not request.is_in_words or not resources.has_real_decisions:
        return request
    is_filtered = any(condition.feature == PREDICTION for condition in last.arguments.filters)
    picks_a_case = request.act == "open" and not request.having("case")

    def real(slot: Slot) -> Slot:
        if slot.role == "side" and not slot.column and (is_filtered or picks_a_case):
            return _on_the_outcome(slot)
        return replace(slot, column=OUTCOME) if slot == Slot("by", PREDICTION) else slot

    return replace(request, slots=tuple(map(real, request.slots)))


def _of_the_approved(request: Request, context: Context) -> Request:
    """Only what was approved was lent. A table with no real decisions is taken to hold loans that were made."""
    is_picked = any(slot.role == "side" or slot.column == OUTCOME for slot in request.slots)
    if is_picked or not context.resources.has_real_decisions:
        return request
    return replace(request, slots=(*request.slots, Slot("=", OUTCOME, "approved")))


def _on_the_outcome(side: Slot) -> Slot:
    """The filter for the cases that were really decided on that side."""
    return Slot("=", OUTCOME, "declined" if side.value == "risky" else "approved", span=side.span)


def _grounded(slot: Slot, request: Request, context: Context) -> list[Slot]:
    last = context.state.last
    is_comparing = request.act == "versus" or (
        request.act in ("again", "fix") and bool(last and last.takes("versions"))
    )
    match slot.role:
        case "period":
            return _period(str(slot.value), request, context)
        case "among" if context.resources.has_real_decisions and not slot.column:
            return [_on_the_outcome(slot)]
        case "among":
            return [Slot("=", PREDICTION, "high" if slot.value == "risky" else "low")]
        case "wait":
            return _wait(float(slot.value or 0), request, context)
        case "worse" | "better":
            return _past(slot, is_worse=slot.role == "worse", is_strict=False, context=context)
        case "worse than" | "better than":
            return _past(slot, is_worse=slot.role == "worse than", is_strict=True, context=context)
        case "rule" | "rule passed":
            name = _rule_named(str(slot.value), _policy(context))
            return [Slot("=" if (slot.role == "rule passed") == (name is None) else "!=", RULE, name)]
        case "version" if request.is_in_words:
            words = _version_words(str(slot.value), context)
            if is_comparing or request.act == "version":
                return [replace(slot, value=word) for word in words if is_comparing]
            return [Slot("=", VERSION, v.name) for word in words for v in versions_meant(_policy(context), word)]
    return [slot]


def _policy(context: Context) -> Policy:
    if context.resources.policy is None:
        raise Lacking("no_rules")
    return context.resources.policy


def _version_words(words: str, context: Context) -> list[str]:
    """The name of a version that the words hold, or else a word for its place that `versions_meant` takes."""
    policy = context.resources.policy
    named = [v.name for v in (policy.versions if policy else ()) if name_key(v.name) in name_key(words)]
    places = cues.meanings_in(words.split(), "versions")
    if not named and "new" in places:
        has_a_challenger = policy is not None and any(not version.starts for version in policy.versions)
        is_comparing_with_it = has_a_challenger and policy is not None and len(policy.dated) == 1
        return ["challenger" if is_comparing_with_it else "today"]
    return sorted(named, key=len)[-1:] or places[:1] or [words]


def _rule_named(words: str, policy: Policy) -> str | None:
    """The rule whose name, code, columns or text the words fit best. None stands for any rule."""
    said = {stem(word) for word in content_words(words) if word.removesuffix("s") not in _OF_ANY_RULE}
    fits: dict[str, tuple[int, ...]] = {}
    for rule in (rule for version in policy.versions for rule in version.rules):
        columns = " ".join(f"{name} {policy.column[name].label}" for name in rule.columns)
        wordings = (rule.name, columns, rule.text)
        is_exact = name_key(words).removesuffix("rule") in (name_key(rule.name), name_key(rule.code or "?"))
        fits[rule.name] = is_exact, *(len(said & set(map(stem, content_words(text)))) for text in wordings)
    best = [name for name, fit in fits.items() if any(fit) and fit == max(fits.values())]
    if said and len(best) != 1:
        raise Lacking("which_rule", words=words, names=best or list(fits))
    return best[0] if best else None


def _past(slot: Slot, is_worse: bool, is_strict: bool, context: Context) -> list[Slot]:
    """The bound for "D or worse". Which way is worse comes from the dictionary, or else from the cases' risks."""
    if slot.column == RISK:
        return [Slot((">" if is_worse else "<") + "=" * (not is_strict), RISK, slot.value)]
    if (column := context.model.column.get(slot.column)) is None:
        return [Slot("unusable")]
    order = [] if column.is_numeric else order_of(column, context.resources.values.categories(column.name))
    is_ordered = column.is_quantity(slot.value) if column.is_numeric else slot.value in order
    population = context.resources.population if context.resources.may_ask_about_many else None
    if not is_ordered or not (way := riskier_way(column, order, population)):
        raise Lacking("no_worse", name=column.name)
    return [Slot((">" if (way > 0) == is_worse else "<") + "=" * (not is_strict), column.name, slot.value)]


def _wait(months: float, request: Request, context: Context) -> list[Slot]:
    """The changes that time brings. Where the dictionary marks no column as growing with time, the bot asks."""
    model, values = context.model, context.resources.values
    if not context.has_case:
        return [Slot("unusable")]
    deciding = context.version.needed if context.is_under_a_policy else model.inputs
    if model.scoring and any(model.column[name].change == "wait" for name in deciding):
        if grown := after_waiting(context.scoring, context.recorded, months, deciding):
            return [Slot("set", name, value) for name, value in grown.items()]
        raise Lacking("no_growth")
    timed = (name for name in deciding if is_time(values.units.get(name, "")) and not is_a_term(model.column[name]))
    known = [name for name in timed if model.column[name].is_quantity(context.recorded.get(name))]
    names = [name for name in known if name not in values.ages] if months < 12 else known
    if not names:
        raise Lacking("no_waiting")
    grown = [Slot("add", name, round(months * (conversion("month", values.units[name]) or 1), 4)) for name in names]
    changes = tuple(slot.change for slot in (*request.having("set", "add", "scale"), *grown))
    raise Unsure(((WhatIf(changes=changes),),))


def _period(phrase: str, request: Request, context: Context) -> list[Slot]:
    """The filters for a period of the date that the request names, or else of the date of the decisions."""
    resources = context.resources
    if resources.policy and any(name_key(version.name) == name_key(phrase) for version in resources.policy.versions):
        return _grounded(Slot("version", value=phrase), request, context)  # Versions may be named after seasons.
    if not resources.may_ask_about_many:
        return [Slot("!=", MONTH)]  # Enough for the question to be refused, with no look at the cases.
    dates = [name for name, unit in resources.values.units.items() if unit == "date"]
    name = next((slot.column for slot in request.having("topic") if slot.column in dates), resources.date_column)
    latest = resources.source.whole().latest_day(name) if resources.source and name else None
    if latest is None:
        raise Unanswerable("no_periods", names=[] if name else resources.date_columns)
    calendar = Calendar(EPOCH + timedelta(latest), date.today(), _earlier_period(context))
    try:
        stretches = calendar.stretches(phrase)
    except NoPeriod:
        return [Slot("unusable")]
    slots = [slot for stretch in stretches for slot in _filters(stretch, name, name == resources.date_column)]
    if name not in dates and any(slot.column == name for slot in slots):
        return [Slot("unusable")]  # A date that the model does not know serves only for whole months.
    if len(stretches) == 1:
        return slots
    if {(slot.role, slot.column) for slot in slots} != {("=", slots[0].column)}:
        return [Slot("unusable")]
    is_comparing = not {"versus", "against", "with"}.isdisjoint(phrase.split()) or request.act != "count"
    return slots + [Slot("by", slots[0].column)] * (is_comparing and request.act not in ("show", "total", "notice"))


def _filters(stretch: Stretch, date_column: str, is_of_decisions: bool) -> Iterator[Slot]:
    """By the coarsest grain that fits both its ends, or else by the day."""
    first, last = (day and pd.Timestamp(day) for day in stretch)
    if not is_of_decisions or (first and not first.is_month_start) or (last and not last.is_month_end):
        days = ((op, day) for op, day in zip((">=", "<="), stretch, strict=True) if day)
        yield from (Slot(op, date_column, float((day - EPOCH).days)) for op, day in days)
        return
    months = {op: int((day.year - 1970) * 12 + day.month - 1) for op, day in ((">=", first), ("<=", last)) if day}
    for grain, length in PERIODS.items():
        if first and last and months[">="] % length == 0 and months["<="] - months[">="] == length - 1:
            yield Slot("=", grain, period_of(grain, months[">="]))
            return
    yield from (Slot(op, MONTH, period_of(MONTH, month)) for op, month in months.items())


def _earlier_period(context: Context) -> Stretch | None:
    """The one month, quarter or year that the last question was about."""
    group = context.history.last_group
    periods = [condition for condition in (group.filters if group else ()) if condition.feature in PERIODS]
    if len(periods) != 1 or periods[0].op != "=":
        return None
    start, end = days_of(periods[0].feature, periods[0].value)
    return Stretch(EPOCH + timedelta(start), EPOCH + timedelta(end - 1))
