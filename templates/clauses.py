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


def way_to_live(describer: "Describer", clause: Clause, person: str) -> str | None:
    """A clause on housing as "he rents". None for any other clause."""
    is_denied = clause.op == "not in" and len(clause.values) == 1
    if not (clause.op == "in" or is_denied) or not _A_HOME.search(describer.label(clause.column)):
        return None
    texts = [describer.value(clause.column, value) for value in clause.values]
    ways = {text: way for text in texts for words, way in _WAYS_TO_LIVE.items() if re.fullmatch(words, text.lower())}
    if not ways:
        return None
    first, *others = (Predicate("", *way).statement(not is_denied, person) for way in ways.values())
    sentence = _either([first, *(other.removeprefix(f"{person} ") for other in others)])
    rest = [f"“{text}”" for text in texts if text not in ways]
    return sentence + (f" (or the housing is {_either(rest)})" if rest else "")


def _clause_text(describer: "Describer", model: Model, clause: Clause, person: str) -> str:
    name, column, values = clause.column, model.column[clause.column], clause.values
    if describer.is_flag(name) and None not in values:
        truths = model.profiles[name].truths(column).values() or model.profiles[name].counts
        if len(met := [value for value in truths if clause.holds(column, value)]) == 1:
            return describer.fact(name, met[0])
    if clause.bound is None:
        if clause.op[0] in "<>" and len(values) > 2:
            first, last = (describer.value(name, value) for value in (values[0], values[-1]))
            return f"{describer.the(name)} is from “{first}” to “{last}”"
        texts = _either([describer.value(name, value) for value in values])
        return (
            way_to_live(describer, clause, person)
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
    """The condition as a statement, without the clauses of an `earlier` condition in the same sentence.

    Where a clause lists several values and the `case` has one of them, only that one is named.
    """

    def narrowed(clause: Clause) -> Clause:
        holds_the_value = clause.op == "in" and case.get(clause.column, "") in clause.values
        return Clause(clause.column, "in", (case[clause.column],)) if holds_the_value else clause

    clauses, already_stated = list(map(narrowed, condition)), set(map(narrowed, earlier))
    new = [clause for clause in clauses if clause not in already_stated] or clauses
    new.sort(key=lambda clause: clause.bound is not None)
    *first, last = (_clause_text(describer, model, clause, person) for clause in new)
    return f"{', '.join(first)}, and {last}" if first else last
