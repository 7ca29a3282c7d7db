"""A joint condition as a person would say it."""

import re
from typing import TYPE_CHECKING

from ..models.columns.conditions import Clause, Condition
from ..models.protocol import Case, Model
from .predicates import Predicate

if TYPE_CHECKING:
    from .describing import Describer

_BOUNDS = {"<": "under {}", "<=": "at most {}", ">": "over {}", ">=": "{} or more"}
_DATES = {"<": "before {}", "<=": "on or before {}", ">": "after {}", ">=": "on or after {}"}
_A_HOME = re.compile(r"\b(home|housing|house|residen\w+|accommodation|dwelling)\b")
_WAYS_TO_LIVE = {
    "rent|rented|renting|renter|tenant": ("rents", ()),
    "own|owned|owner": ("owns", ("the", "home")),
    "mortgaged?": ("has", ("a", "mortgage")),
}
_RATIO = re.compile(r"(?:round\(|floor\(|ceil\()?\s*(\w+)\s*/\s*(\w+)\s*(?:, \d+\))?")


def _either(texts: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))


def _way_to_live(describer: "Describer", clause: Clause, person: str) -> str | None:
    is_denied = clause.op == "not in" and len(clause.values) == 1
    if not (clause.op == "in" or is_denied) or not _A_HOME.search(describer.label(clause.column)):
        return None
    texts = [describer.value(clause.column, own) for own in clause.values]
    ways = {text: own for text in texts for words, own in _WAYS_TO_LIVE.items() if re.fullmatch(words, text.lower())}
    if not ways:
        return None
    first, *others = (Predicate("", *own).said(not is_denied, person) for own in ways.values())
    said = _either([first, *(own.removeprefix(f"{person} ") for own in others)])
    rest = [f"“{text}”" for text in texts if text not in ways]
    return said + (f" (or the housing is {_either(rest)})" if rest else "")


def _said(describer: "Describer", model: Model, clause: Clause, person: str) -> str:
    name, column, values = clause.column, model.column[clause.column], clause.values
    if describer.is_flag(name) and None not in values:
        truths = model.profiles[name].truths(column).values() or model.profiles[name].counts
        if len(met := [own for own in truths if clause.holds(column, own)]) == 1:
            return describer.fact(name, met[0])
    if clause.bound is None:
        if clause.op[0] in "<>" and len(values) > 2:
            first, last = (describer.value(name, own) for own in (values[0], values[-1]))
            return f"{describer.the(name)} is from “{first}” to “{last}”"
        texts = _either([describer.value(name, own) for own in values])
        return (
            _way_to_live(describer, clause, person)
            or f"{describer.the(name)} is {'not ' * (clause.op == 'not in')}{texts}"
        )
    ratio = _RATIO.fullmatch(column.computed_as or "")
    if ratio and set(ratio.groups()) <= set(model.column) and 0 < clause.bound < 2:
        share = _BOUNDS[clause.op].format(f"{100 * clause.bound:.10g}%")
        return f"{describer.the(ratio[1])} is {share} of {describer.the(ratio[2])}"
    words = (_DATES if column.holds == "date" else _BOUNDS)[clause.op]
    bound = (describer.value if column.holds == "date" else describer.amount)(name, clause.bound, 12)
    return f"{describer.the(name)} is {words.format(bound)}"


def spoken(
    describer: "Describer", model: Model, condition: Condition, case: Case, person: str, earlier: Condition = ()
) -> str:
    """Of a list of values, only the `case`'s own is said, if the clause holds for it. What an `earlier` condition in
    the sentence has said is not said again."""

    def narrowed(clause: Clause) -> Clause:
        is_its_own = clause.op == "in" and case.get(clause.column, "") in clause.values
        return Clause(clause.column, "in", (case[clause.column],)) if is_its_own else clause

    said = set(map(narrowed, earlier))
    new = [own for own in map(narrowed, condition) if own not in said] or list(map(narrowed, condition))
    *first, last = (_said(describer, model, own, person) for own in sorted(new, key=lambda own: own.bound is not None))
    return f"{', '.join(first)}, and {last}" if first else last
