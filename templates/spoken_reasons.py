"""The reasons against a case as an agent says them: factors by name, without their stored values."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..explainers.reason_codes import fit_of, harmful_side, lenders_reason
from ..models.base.currencies import CURRENCY
from ..models.base.spelling import value_key
from ..models.columns.column import Value
from ..models.columns.units import is_time
from ..models.columns.words import PEOPLE
from ..models.policy.policy import RuleResult
from ..models.protocol import Model, RiskModel
from .describing import Describer, listing, voice

_MONTHS = list(calendar.month_name)[1:]
_IN_A_SERIES = re.compile(rf"(?P<stem>.+ (?:in|for)) (?P<month>{'|'.join(_MONTHS)})")
_A_DURATION = re.compile(r"the (?P<average>average )?(?P<unit>days|weeks|months|years) (?=(?:since|at|in|on|with) )")
_KEEPS_ITS_ARTICLE = re.compile(r" (?:of|for|on whether) |^the (?:sum|amount|total) \w*(?:ed|paid|due|spent)\b")
_A_GROUPING = re.compile(r"\b(?:band|bucket|bin|tier|code|class|category|group|indicator)$")
_THE_PERSONS = re.compile(rf"\bthe (?:{'|'.join(PEOPLE)})'s\b")
_UNKNOWN = re.compile(r"(?:none or )?(?:unknown|not known|missing)(?: or none)?", re.IGNORECASE)
_IN_SPEECH = {
    r"^the (?:sum|amount) paid\b": "your payment",
    r"^your loan (?:duration|term|length)$": "the term of the loan",
    r"^your loan (purpose|type|amount)$": r"the \1 of the loan",
}
_NO_RECORD = "we have no record of "

_Kind = Literal["name", "neutral", "gap", "lacking", "zero", "low", "high"]


@dataclass(frozen=True)
class _Point:
    text: str
    form: Literal["written", "statement", "name"]
    """The lender's text, which may be a fragment or a sentence; a clause; or a noun phrase."""


def subject_of(describer: Describer, node: str) -> tuple[str, str]:
    """The column as a singular subject for the customer, and the unit of time that this took out of its label."""
    subject, unit = describer.the(node, "you"), ""
    if duration := _A_DURATION.match(subject):  # "The months since" would need a plural verb.
        subject, unit = f"the {duration['average'] or ''}time {subject[duration.end() :]}", duration["unit"]
    if not _KEEPS_ITS_ARTICLE.search(subject):
        subject = re.sub("^the ", "your ", subject)
    return re.sub(r"^the length of (?=(?:\w+ )?history$)", "the length of your ", subject), unit


def is_lacked(describer: Describer, node: str, value: Value) -> bool:
    """Whether "you have no" and the label say this category."""
    label = describer.label(node)
    is_a_thing = subject_of(describer, node)[0].endswith(f" {label}") and not re.search(r"\bof\b", label)
    return is_a_thing and value_key(describer.value(node, value)) == "none"


def _subject(describer: Describer, model: RiskModel, node: str) -> str:
    """A label such as "instalment band" names how the lender files a thing, and the description names the thing."""
    description = model.column[node].description
    if _A_GROUPING.search(describer.label(node)) and re.fullmatch(r"The [\w' -]{,70}", description):
        return _THE_PERSONS.sub("your", f"t{description[1:]}")
    subject = subject_of(describer, node)[0]
    for written, spoken in _IN_SPEECH.items():
        subject = re.sub(written, spoken, subject)
    return subject


def _kind(describer: Describer, model: RiskModel, node: str, value: Value) -> _Kind:
    """What can be said of the value. `neutral` is for one such as "paid in full", of which "your delay" is untrue."""
    column = model.column[node]
    if value is None:
        return "gap"
    if column.code_of(value) is not None:
        return "neutral"
    if isinstance(value, str):
        text = describer.value(node, value)
        if is_lacked(describer, node, value):
            return "lacking"
        return "gap" if _UNKNOWN.fullmatch(text) else "neutral" if re.match(r"(?i)none\b", text) else "name"
    label, percentiles = describer.label(node), model.profiles[node].percentiles
    if column.values or column.holds == "date" or label == "age":
        return "name"
    if value == 0 and CURRENCY.search(column.unit) and percentiles[0] >= 0:
        return "zero"
    side = harmful_side(model, node, value)
    if side and not (side > 0 and percentiles[50] == 0):  # One late payment is not "on the high side".
        return "high" if side > 0 else "low"
    return "neutral" if value == 0 and "number of" not in label else "name"


def _point(subject: str, kinds: set[_Kind], is_a_duration: bool, is_past: bool) -> _Point:
    """One column, or the members of a series, of which `kinds` are true."""
    bare = re.sub("^(?:the|your) ", "", subject)
    if kinds == {"gap"}:
        return _Point(_NO_RECORD + subject, "statement")
    if kinds == {"lacking"}:
        return _Point(f"you have no {bare}", "statement")
    if kinds == {"zero"}:
        return _Point(f"our records show no {bare}", "statement")
    if kinds == {"high"} or kinds <= {"low", "zero"}:
        side = (("low", "high"), ("short", "long"))[is_a_duration]["high" in kinds]
        subject = subject.removeprefix("the length of ") if is_a_duration and " your " in subject else subject
        return _Point(f"{subject} {'was' if is_past else 'is'} on the {side} side", "statement")
    if kinds & {"neutral", "lacking"}:
        return _Point(
            f"what our records show about {subject if ' of ' in subject or ' for ' in subject else bare}", "name"
        )
    return _Point(subject, "name")


def _stated_outright(describer: Describer, model: RiskModel, node: str, value: Value, text: str) -> _Point | None:
    """The lender's text, a yes or a no, or a code such as "no bureau record"."""
    column = model.column[node]
    if text and text == lenders_reason(model, node, fit_of(model, node, value))[0]:
        return _Point(text, "written")
    if describer.is_flag(node, value):
        return _Point(describer.fact(node, value, "you"), "statement")
    if value is not None and (code := column.code_of(value)) is not None and column.codes[code].startswith("no "):
        return _Point(found_none(model, value, column.codes[code], subject_of(describer, node)[0]), "statement")
    return None


def found_none(model: Model, value: Value, meaning: str, subject: str) -> str:
    """A code such as "no bureau record". It needs no subject if the case holds it in all of several columns."""
    names = [name for name in model.inputs if meaning in model.column[name].codes.values()]
    fills_the_case = len(names) > 1 and all(voice().case.get(name) == value for name in names)
    return f"we found {meaning}" + ("" if fills_the_case else f" for {subject}")


def _points(describer: Describer, model: RiskModel, texts: dict[str, str]) -> list[_Point]:
    """The factors in order. A series of months is one point, in the place of its weightiest member."""
    members: dict[_Point | tuple[str, bool], list[tuple[str, str, _Kind]]] = {}
    for node, text in texts.items():
        value = voice().case[node]
        if point := _stated_outright(describer, model, node, value, text):
            members[point] = []
            continue
        subject, kind = _subject(describer, model, node), _kind(describer, model, node, value)
        stem, month = series.groups() if (series := _IN_A_SERIES.fullmatch(subject)) else (subject, "")
        members.setdefault((stem, kind == "gap"), []).append((node, month, kind))
    points = []
    for key, group in members.items():
        if isinstance(key, _Point):
            points.append(key)
            continue
        node, kinds = group[0][0], set[_Kind](kind for *_, kind in group)
        months = [name for name in _MONTHS if any(name == month for _, month, _ in group)]
        is_a_duration = is_time(model.column[node].unit or subject_of(describer, node)[1])
        is_a_duration &= not re.search(r"\bage\b", key[0])
        points.append(_point(f"{key[0]} {listing(months)}".strip(), kinds, is_a_duration, bool(months)))
    return points


def _is_covered(node: str, result: RuleResult) -> bool:
    """Whether the rule's reason already speaks of this column: it is the only one, or the gap that stopped it."""
    columns = result.rule.columns
    return columns == (node,) or (result.is_unchecked and node in columns and voice().case[node] is None)


def reasons_aloud(
    describer: Describer,
    explained: Model,
    texts: dict[str, str],
    stated: Sequence[str] = (),
    results: Sequence[RuleResult] = (),
    opening: str = "The main reason is",
) -> str:
    """Up to three sentences: the `stated` reasons of the rules in `results`, then the factors.

    `texts` holds each factor's written reason, or an empty one, in order of weight.
    """
    model = explained.scoring
    assert model
    texts = {node: text for node, text in texts.items() if not any(_is_covered(node, item) for item in results)}
    points = [*(_Point(text, "written") for text in stated), *_points(describer, model, texts)]
    main, *others = dict.fromkeys(_Point(re.sub("[“”]", "", p.text).strip().rstrip("."), p.form) for p in points)
    sentences = [opening + {"written": ": ", "statement": " that ", "name": " "}[main.form] + main.text]
    *first, last = [point.text for point in others if point.form != "name"] or [""]
    if any(point.form == "written" for point in others):
        sentences.append(
            f"Other reasons are: {'; '.join(first)}; and {last}" if first else f"Another reason is: {last}"
        )
    elif last:
        sentences.append(f"Also, {_joined([*first, last])}")
    if names := [point.text for point in others if point.form == "name"]:
        sentences.append(f"We also took into account {listing(names)}")
    return " ".join(f"{sentence}." for sentence in sentences)


def _joined(statements: list[str]) -> str:
    """Statements as one. Gaps are said together, and so are subjects on one side: "A and B are on the low side"."""
    gaps = [statement.removeprefix(_NO_RECORD) for statement in statements if statement.startswith(_NO_RECORD)]
    statements = [_NO_RECORD + listing(gaps, "or") if s.startswith(_NO_RECORD) else s for s in statements]
    sides = [re.fullmatch(r"(.+) (is|was) (on the \w+ side)", statement) for statement in statements]
    clauses = []
    for statement, side in zip(statements, sides, strict=True):
        alike = [other for other in sides if side and other and other[3] == side[3]]
        verb = "were" if any(other[2] == "was" for other in alike) else "are"
        clauses.append(f"{listing(other[1] for other in alike)} {verb} {alike[0][3]}" if alike[1:] else statement)
    *first, last = dict.fromkeys(clauses)
    return f"{', '.join(first)}, and {last}" if first else last
