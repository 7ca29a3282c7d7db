"""How well a label's request would fit the mentions that were found. It weighs the head's probabilities."""

from . import cues
from .clause import Clause
from .roles import OVER_COHORTS

_IMPOSSIBLE, _LACKING, _ODD, _FITTING = 0.02, 0.15, 0.3, 3.0
_TAKE_NO_GROUP = "define recourse about path dispute social more compare edges say notice".split()
_TAKE_NO_CASE = "count statistic about interactions define".split()
_NOT_AFTER_WHY = "define show decision open about.bot social.thanks".split()


def fitness(label: str, clause: Clause) -> float:
    if label == "again":
        return _as_follow_up(clause)
    if label == "more" and clause.request("again").where:
        return _IMPOSSIBLE if clause.state.last and clause.state.last.intent in OVER_COHORTS else 1.0
    if label == "define.concept" and not clause.values.is_cam:
        return 0.0
    request, intent, texts = clause.request(label), label.split(".")[0], clause.reading.texts
    plain, last = clause.request("decision"), clause.state.last
    if _lacks_something(label, clause):
        return _LACKING
    if plain.where and (intent in _TAKE_NO_GROUP or (intent == "effect" and not request.where)):
        return _ODD
    if texts[0] == "why" and label in _NOT_AFTER_WHY:
        return _LACKING
    if texts[0] == "why" and label == "what_if" and all(condition.is_bare for condition in clause.conditions):
        return _ODD
    if label == "recourse" and (request.exclude or request.only) and last and last.intent == "recourse":
        return _FITTING**3
    if label == "recourse" and plain.changes and not clause.reading.has(cues.words("supposing")):
        return _ODD
    if plain.case and intent in _TAKE_NO_CASE:
        return _ODD
    hints = frozenset(phrase for phrase, hinted in cues.meanings("hints").items() if hinted == label)
    is_supposed = label == "what_if" and (plain.changes or texts[:2] == ["what", "if"])
    return _FITTING if is_supposed or (clause.is_grounded and clause.reading.has(hints)) else 1.0


def _as_follow_up(clause: Clause) -> float:
    request, state = clause.request("again"), clause.state
    if not (request.has_subject or request.changes or request.where or request.case or request.other_case):
        return _IMPOSSIBLE
    return 20 if state.awaiting and len(clause.reading.tokens) < 6 else 1 if state.last else _IMPOSSIBLE


def _lacks_something(label: str, clause: Clause) -> bool:
    request, plain, reading = clause.request(label), clause.request("decision"), clause.reading
    match label:
        case "why.node" | "statistic":
            return not request.has_subject
        case "effect":
            return not (request.has_subject or request.changes or reading.has(cues.words("protected")))
        case "what_if" if request.intent == "what_if" or request.changes:
            is_supposing = plain.changes or reading.has(cues.words("supposing") | cues.words("comparatives"))
            is_a_fragment = len(reading.tokens) < 7 and not plain.where
            return not (request.has_subject or request.changes) or not (is_supposing or is_a_fragment)
        case "dispute":
            return len(reading.tokens) < 5 and not reading.has(cues.words("contesting") | cues.words("objecting"))
        case "compare":
            is_named = request.other_case is not None or bool(request.position and clause.state.listed_cases)
            return not is_named or not (request.case or reading.has(cues.words("comparing")))
        case "define":
            return not (request.has_subject or request.variant)
        case "unknown":
            return clause.is_grounded and bool(plain.where or plain.changes or plain.case)
    return False
