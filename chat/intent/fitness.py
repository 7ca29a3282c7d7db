"""How well a label's request would fit the mentions that were found. It weighs the head's probabilities."""

from ..state import State
from . import cues
from .clause import Clause

_LACKING, _ODD, _FITTING = 0.15, 0.3, 3.0
_PROTECTED, _SUPPOSING = cues.words("protected"), cues.words("supposing") | cues.words("comparatives")
_COMPARING, _HINTS = cues.words("comparing"), cues.meanings("hints")
_TAKE_NO_GROUP = (
    "define",
    "recourse",
    "about",
    "path",
    "dispute",
    "social",
    "more",
    "compare",
    "edges",
    "say",
    "notice",
)


def fitness(label: str, clause: Clause, state: State) -> float:
    request, intent = clause.request(label), label.split(".")[0]
    has_subject = bool(request.nodes) or request.position is not None
    if label == "again":
        if not (has_subject or request.changes or request.where or request.case or request.other_case):
            return 0.02
        return 20 if state.awaiting and len(clause.reading.tokens) < 6 else 1 if state.last else 0.02
    as_supposed = clause.request("decision")
    is_supposing = clause.reading.has(_SUPPOSING)
    is_lacking = {
        "effect": not has_subject and not request.changes and not clause.reading.has(_PROTECTED),
        "why.node": not has_subject,
        "statistic": not has_subject,
        "what_if": not (has_subject or request.changes)
        or not (as_supposed.changes or is_supposing or len(clause.reading.tokens) < 7),
        "compare": request.other_case is None or not (request.case or clause.reading.has(_COMPARING)),
        "define": not has_subject and not request.variant,
        "define.concept": not clause.has_concepts,
        "unknown": clause.is_grounded and bool(as_supposed.where or as_supposed.changes or as_supposed.case),
    }.get(label, False)
    if is_lacking:
        return _LACKING
    if as_supposed.where and (intent in _TAKE_NO_GROUP or (intent == "effect" and not request.where)):
        return _ODD
    if clause.reading.texts[0] == "why" and label in (
        "define",
        "show",
        "decision",
        "open",
        "about.bot",
        "social.thanks",
    ):
        return _LACKING
    if clause.reading.texts[0] == "why" and label == "what_if" and all(c.is_bare for c in clause.conditions):
        return _ODD
    if label == "recourse" and (request.exclude or request.only) and state.last and state.last.intent == "recourse":
        return _FITTING**3
    if as_supposed.case and intent in ("count", "statistic", "about", "interactions", "define"):
        return _ODD
    if clause.is_grounded and clause.reading.has(
        frozenset(phrase for phrase, hinted in _HINTS.items() if hinted == label)
    ):
        return _FITTING
    return (
        _FITTING if label == "what_if" and (as_supposed.changes or clause.reading.texts[:2] == ["what", "if"]) else 1.0
    )
