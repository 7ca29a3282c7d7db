"""Names, values and figures as people know them. Templates call these."""

import calendar
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np

from ..explainers.cohorts import Filter, order_of
from ..explainers.reason_codes import Fit, fit_of, lenders_reason
from ..models.base.logistic import logit
from ..models.base.spelling import TRUTHS, name_key, number_text, value_key
from ..models.columns.column import Column, Value
from ..models.columns.units import is_time, scaled_unit
from ..models.columns.words import PEOPLE, readable_values, spoken_name
from ..models.protocol import Model
from . import clauses
from .predicates import Predicate, predicate_of

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NEEDS_NO_ARTICLE = re.compile(r"(?:being|whether|how|what|where|if|the|a|an|is|has|his|her|their) ", re.IGNORECASE)
_PLAIN_NOUN = re.compile(r"(?!.* (?:of|in|on|at|to|for|with|per|since|and) )(?:[^\W\d]+ ){0,2}[^\W\d]+s")
_WORDS_ONLY = re.compile(r"(?:[a-z]{3,} )*[a-z]{4,}")
_PEOPLE = "|".join(PEOPLE)
_OWNED = re.compile(rf"(?P<before>{_PEOPLE})'s (?P<thing>.+)|(?P<owned>[\w -]+) of the (?P<after>{_PEOPLE})")
_OF_THE_PERSON = re.compile(rf"\bthe (?:{_PEOPLE})'s\b|\btheir\b")
_AN_AGE = re.compile(r"\b(?:age|old)\b", re.IGNORECASE)
_POSSESSIVES = {"he": "his", "she": "her", "you": "your"}
_HAIR = 1e-10
"""A classifier that gives a tie to high risk has its cut-off this much below its threshold."""


def plain(text: object) -> str:
    """Users' text on one line, without anything that a terminal would obey."""
    return _CONTROLS.sub(lambda match: " " if match[0].isspace() else "", str(text))


def listing(items: Iterable[Any], word: str = "and") -> str:
    """ "a", "a and b", "a, b and c". Items that hold a conjunction themselves get a comma before the last."""
    *first, last = [str(item).strip() for item in items] or [""]
    comma = "," if any(f" {word} " in item for item in (*first, last)) else ""
    return f"{', '.join(first)}{comma} {word} {last}" if first else last


def capital(text: object) -> str:
    text = str(text).strip()
    return text[:1].upper() + text[1:]


def figure(number: float, digits: int = 6) -> str:
    """With thousands separators and about so many significant digits; whole units are never dropped."""
    decimals = digits - 1 - int(np.floor(np.log10(abs(number)))) if number else 0
    text = f"{number + 0.0:,.{min(max(decimals, 0), 30)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def percent(share: float) -> str:
    if 0 < share < 0.0005 or 0.9995 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def signed(logits: float, decimals: int = 2) -> str:
    """A small share gets more decimals, so that it never reads as zero."""
    return f"{logits:+.{decimals}f}" if abs(logits) >= 10**-decimals or not logits else f"{logits:+.1g}"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def day(when: date | float) -> str:
    """As in "3 July 2025". A number counts days from 1970."""
    when = when if isinstance(when, date) else date(1970, 1, 1) + timedelta(when)
    return f"{when.day} {when:%B %Y}"


def moment(when: datetime) -> str:
    """As in "3 July 2025 at 14:05 UTC", in this machine's zone."""
    return f"{day(local := when.astimezone())} at {local:%H:%M %Z}"


def month(period: str) -> str:
    """As in "July 2025", for "2025-07"."""
    return f"{calendar.month_name[int(period[5:])]} {period[:4]}"


def quantity(column: Column, number: float, digits: int = 6) -> str:
    unit, multiple = scaled_unit(column.unit)
    text = figure(float(f"{abs(number) * multiple:.15g}"), digits)
    sign = "-" if number < 0 else ""
    if re.fullmatch(r"[A-Z]{0,3}[$€£¥₹]", unit):
        return f"{sign}{unit}{text}{'0' * (text[-2:-1] == '.')}"
    if not unit and "year" in column.label and 1800 < number < 2200:
        return text.replace(",", "")
    unit = unit.removesuffix("s") if abs(number) == 1 and is_time(unit) else unit
    return f"{sign}{text}{'' if unit in ('', '%') else ' '}{unit}"


@dataclass(frozen=True)
class Voice:
    """What a template may need to know of the listener and the case, beside its facts."""

    person: str = ""
    """`he`, `she` or `you`, if the one whom the case is about has been called so."""
    case: Mapping[str, Value] = field(default_factory=dict)
    mood: str = ""
    claims: frozenset[str] = frozenset()
    """What the question asks or takes for granted."""


_VOICE: ContextVar[Voice] = ContextVar("voice", default=Voice())  # noqa: B039  It is frozen.


@contextmanager
def speaking(new_voice: Voice) -> Iterator[None]:
    """Set the voice for a block. It is a context variable, because the macros of users' packs could not pass it on."""
    token = _VOICE.set(new_voice)
    try:
        yield
    finally:
        _VOICE.reset(token)


def voice() -> Voice:
    return _VOICE.get()


class Describer:
    def __init__(self, model: Model, cutoff: float | None) -> None:
        self._model, self._cutoff = model, cutoff
        self.origin = model.scoring.origin if model.scoring else None
        self._scale = self.origin.scale if self.origin else None
        self.person = "the applicant"
        """What to call the subject of a case until the user says "he" or "she"."""
        self._flag = cache(self._find_flag)
        self._shown = cache(lambda node: readable_values(model.profiles[node].counts if node in model.profiles else ()))

    def _find_flag(self, node: str) -> tuple[Predicate, dict[Value, bool]] | None:
        """What a yes-or-no column says, and the truth of each of its values."""
        if not self._model.scoring or node not in self._model.profiles:
            return None
        column, profile = self._model.column[node], self._model.profiles[node]
        shown = {stored: column.values.get(stored, stored) for stored in profile.counts if not column.is_numeric}
        denied = [(yes, no) for yes, no in permutations(list(shown)[:3], 2) if _denies(shown[no], shown[yes])]
        if len(shown) == 2 and denied:
            [(yes, no)] = denied
            found, truths = predicate_of(column, shown[yes]), {True: yes, False: no}
        elif all(value_key(text) in TRUTHS for text in column.values.values()):
            found, truths = predicate_of(column), profile.truths(column)
        else:
            return None
        if found and found.is_guessed and node == self._model.outcome:  # Such as `target`, `y` or `churn`.
            return None
        return (found, {value: truth for truth, value in truths.items()}) if found and truths else None

    def is_flag(self, node: str, value: Value = "") -> bool:
        """Whether the column, or this value of it, is said as a yes or a no."""
        flag = self._flag(node)
        return flag is not None and (value == "" or value in flag[1])

    def _fit(self, node: str) -> Fit | None:
        """How the case's value fits the lender's reason for this column. None if the lender gave none."""
        model, case = self._model.scoring, voice().case
        if not model or node not in model.inputs or not model.column[node].has_lenders_reason:
            return None
        return fit_of(model, node, case[node]) if node in case else Fit.AS_WRITTEN

    def reason_code(self, node: str) -> str:
        """The lender's code for this column as a reason against the case, if it has one that is true of the case."""
        fit = self._fit(node)
        return lenders_reason(self._model.scoring, node, fit)[1] if self._model.scoring and fit is not None else ""

    def wording(self, node: str) -> str:
        """The lender's words for this column as a reason against the case, or true ones where those are not."""
        if not self._model.scoring or (fit := self._fit(node)) is None:
            return ""
        if (text := lenders_reason(self._model.scoring, node, fit)[0]) or fit in (Fit.AS_WRITTEN, Fit.OTHER):
            return text
        column, value, subject = self._model.column[node], voice().case[node], self.the(node, "")
        if value is None:
            return f"No value is on file for {subject}"
        if fit == Fit.MISSING:
            return f"{capital(subject)} is on file as {self.value(node, value)}"
        if self.is_flag(node) or not column.reason_text + column.reason_code:
            return ""
        is_a_duration = is_time(column.unit) and not _AN_AGE.search(f"{spoken_name(node)} {column.label}")
        words = (
            ("earlier", "later")
            if column.holds == "date"
            else ("shorter", "longer")
            if is_a_duration
            else ("lower", "higher")
        )
        return f"{capital(subject)} is {words[fit == Fit.TOO_HIGH]} than usual"

    def is_so(self, node: str, value: Value) -> bool:
        """Whether this value of a yes-or-no column affirms what its label names."""
        return (flag := self._flag(node)) is not None and flag[1].get(value, False)

    def fact(self, node: str, value: Value, person: str | None = None) -> str:
        """A column's value as a statement."""
        person = voice().person if person is None else person
        if (flag := self._flag(node)) is None or value not in flag[1]:
            return f"{self.the(node, person)} is {self.value(node, value)}"
        statement = flag[0].statement(flag[1][value], person or flag[0].subject or self.person)
        return _OF_THE_PERSON.sub(_POSSESSIVES[person], statement) if person else statement

    def share(self, logits: float, decimals: int = 2) -> str:
        """A feature's contribution: in logits toward risk or, for a scorecard, in points."""
        return (
            f"{signed(logits * self._scale.per_logit, 1).removesuffix('.0')} points"
            if self._scale
            else signed(logits, decimals)
        )

    def score(self, risk: float) -> str:
        """A scorecard's points at this risk."""
        return figure(round(self._scale.points_at(logit(risk)), 2)) if self._scale and 0 < risk < 1 else ""

    def is_joint(self, node: str) -> bool:
        return node in self._model.conditions

    def together(self, node: str, is_of_the_case: bool = False, after: str = "") -> str:
        """A joint condition as a statement, without what the one that it comes `after` has said."""
        case = voice().case if is_of_the_case else {}
        condition, earlier = self._model.conditions[node], self._model.conditions.get(after, ())
        return clauses.spoken(self, self._model, condition, case, voice().person or self.person, earlier)

    def label(self, node: str) -> str:
        if node in self._model.conditions:
            return self.together(node)
        column = self._model.column.get(node)
        if column is None or not column.label.startswith("whether ") or not self._model.scoring:
            return column.label or node if column else node or "decision"
        found, from_name = predicate_of(column), spoken_name(node)
        return (found and found.topic) or (from_name if _WORDS_ONLY.fullmatch(from_name) else column.label)

    def the(self, node: str, person: str | None = None) -> str:
        """The node as the singular subject of a sentence."""
        if node in self._model.conditions:
            return f"the combination of {listing(self.label(clause.column) for clause in self._model.conditions[node])}"
        flag, person = self._flag(node), voice().person if person is None else person
        label = self.label(node)
        if flag and flag[0] == predicate_of(Column(node, label=self._model.column[node].label)):
            is_a_noun = not label.startswith(("whether ", flag[0].verb.removesuffix("s"))) and not label.endswith("ed")
            if not flag[0].topic and not is_a_noun:
                return "the answer on whether " + flag[0].statement(not flag[0].is_negated, person or self.person)
            label = flag[0].topic or label
        if owned := _OWNED.fullmatch(label):
            owner, thing = owned["before"] or owned["after"], owned["thing"] or owned["owned"]
            if not thing.endswith("s"):
                return f"{_POSSESSIVES[person]} {thing}" if person else f"the {owner}'s {thing}"
        is_plural = " and " in label or (label.endswith("s") and not label.endswith(("ss", "us", "is")))
        if node not in self._model.column and is_plural:
            return f"the information on {label}"
        if is_plural and _PLAIN_NOUN.fullmatch(label) and not _NEEDS_NO_ARTICLE.match(label):
            return f"the {'figure' if self._model.column[node].is_numeric else 'entry'} for {label}"
        return label if _NEEDS_NO_ARTICLE.match(label) or self._is_causal_flag(node) else f"the {label}"

    def whether(self, node: str, person: str | None = None) -> str:
        """As `the`, where the node is said to count for a case: "being married" would be untrue of one who is not."""
        flag, person = self._flag(node), voice().person if person is None else person
        if flag and (flag[0].topic or "").startswith("being "):
            return "whether " + flag[0].statement(True, person or self.person)
        return self.the(node, person)

    def _is_causal_flag(self, node: str) -> bool:
        causal = self._model.causal
        return bool(causal and node in self._model.column and causal.domain(node).points(3) == (0, 1))

    def value(self, node: str, value: Value, digits: int = 6) -> str:
        column = self._model.column[node]
        if value is None:
            return "missing"
        if (code := column.code_of(value)) is not None:
            meaning = column.codes[code]
            return f"“{meaning}”" if meaning != code else f"the code “{code}”"
        stored = value if isinstance(value, str) else number_text(value)
        if self._model.causal:
            is_risk = node == self._model.outcome and self._cutoff is not None
            return (
                self.risk(float(value))
                if is_risk
                else stored
                if isinstance(value, str)
                else quantity(column, value, digits)
            )
        shown = column.values.get(stored, stored)
        if (flag := self._flag(node)) and value in flag[1] and value_key(shown) in TRUTHS:
            return "yes" if flag[1][value] else "no"
        if stored in column.values or isinstance(value, str):
            return self._shown(node).get(stored, stored) if shown == stored else shown
        if column.holds == "date":
            return str(column.stored(value))
        is_worked_out = node in self._model.formulas and digits < 15 and round(value, 2) != value
        return quantity(column, value, _digits_of_a_result(value) if is_worked_out else digits)

    def categories_within(self, bound: Filter) -> list[str]:
        """The categories of an ordered column that meet a bound, from low to high."""
        profile = self._model.profiles.get(bound.feature)
        order = order_of(self._model.column[bound.feature], profile.counts if profile else ())
        at = order.index(str(bound.value)) + (bound.op in (">", "<=")) if bound.value in order else None
        return [] if at is None else order[at:] if bound.op[0] == ">" else order[:at]

    def exact(self, node: str, value: Value) -> str:
        """A value without rounding. In advice, what is printed must be what was scored."""
        return self.value(node, value, 15)

    def amount(self, node: str, number: float, digits: int = 6) -> str:
        """A difference or a statistic, which is a quantity even if it equals a code."""
        column = self._model.column[node]
        return f"{figure(number, digits)} days" if column.holds == "date" else quantity(column, number, digits)

    def _says(self, node: str, value: Value) -> str:
        """The clause that a causal model has for this value of a variable. Empty if it has none."""
        stored = value if isinstance(value, str) else number_text(value or 0)
        said = self._model.column[node].values.get(stored, stored)
        return said if self._model.causal and said != stored else ""

    def in_a_panel(self, node: str, value: Value) -> str:
        """A value as it stands beside its label. A causal model's answers give four digits."""
        return plain(self._says(node, value) or self.value(node, value, 4 if self._model.causal else 5))

    def clause(self, node: str, value: Value, digits: int = 4) -> str:
        """A causal variable's value as a statement."""
        column = self._model.column[node]
        if said := self._says(node, value):
            return said
        if self._is_causal_flag(node) and column.description != node:
            return f"“{column.description}” is {'true' if value else 'false'}"
        return f"{self.the(node)} is {self.value(node, value, digits)}"

    def risk(self, risk: float) -> str:
        """A risk as a percentage. One that would round to the cut-off is said to be just over or under it."""
        if self._cutoff is None or abs(risk - self._cutoff) < _HAIR or percent(risk) != percent(self._cutoff):
            return percent(risk)
        return f"just {'over' if risk > self._cutoff else 'under'} {figure(100 * self._cutoff)}%"


def _digits_of_a_result(number: float) -> int:
    """The significant digits to show of a computed value: three, or enough to reach the cent."""
    return max(3, len(f"{abs(number):.0f}") + 2)


def _denies(text: str, other: str) -> bool:
    return name_key(text) in (f"{prefix}{name_key(other)}" for prefix in ("not", "non", "no"))
