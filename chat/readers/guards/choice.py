"""Carry the best candidate out, or ask back. The more a mistake would cost, the surer the candidate must be."""

from collections.abc import Sequence

from ....explainers.what_if import Change
from ...commands.base import Command, Unknown
from ...commands.call import Close, Dispute, Notice, Open
from ...commands.changes import Reset, Undo, WhatIf
from ...commands.one_case import Why
from ...dialogue.context import Context
from ...dialogue.refusals import Unsure
from ...dialogue.requests import Request, Resolved
from ...language import cues
from ...language.tokens import Token
from ...language.values import Values
from ..protocol import Candidate, Message
from .opening import evidence_for_opening

_TO_ACT, _TO_ACT_WITH_CARE = 0.53, 0.72
"""The second holds at an agent's desk, and for a notice, a dispute or the end of a call."""
_TO_OPEN = {"ordered": 0.6, "plain": 0.8, "weak": 0.85, "none": 2.0}
_TO_OFFER, _TO_HEED, _TO_OFFER_AS_A_RIVAL = 0.08, 0.2, 0.3
_TO_OFFER_AN_OPENING, _MOST_CHOICES = 0.02, 3
_MOST_RANGES_MOVED = 3
_CLAUSE_ENDS = {",", ".", ";", ":", "?", "!", "-", "but", "so", "just"}
_NOT_UNDERSTOOD = Resolved(Request("unknown"), (Unknown(),))


def chosen(candidates: Sequence[Candidate], tokens: Sequence[Token], message: Message, context: Context) -> Resolved:
    """The candidate to carry out for the request that has these tokens, or a question back in its place."""
    candidates = [c for c in candidates if not _takes_a_value_for_an_id(c.resolved, tokens, context)]
    if not candidates:
        return _NOT_UNDERSTOOD
    best, values = candidates[0].resolved, context.resources.values
    if _is_forbidden(best, tokens):
        return Resolved(Request("stay", is_in_words=True), (Unknown("stay"),))
    offers = [c.resolved for c in candidates if c.chance > _TO_OFFER and _can_be_offered(c.resolved)]
    rivals = [c.resolved for c in candidates[1:] if c.chance >= _TO_OFFER_AS_A_RIVAL and _can_be_offered(c.resolved)]
    if not context.has_case and (settled := _with_no_case_open(candidates, offers)):
        return settled
    if best.asks_nothing and not rivals:
        return best
    if _may_end_a_call_by_mistake(candidates[0], context):
        return _asking([best, *rivals])
    if far := far_value(best, values):
        return _asking([best, *(rival for rival in rivals if not far_value(rival, values))], far=far)
    if not best.asks_nothing and _is_sure(candidates, tokens, context):
        unused = _unused_words(best, tokens, message)
        return _asking([best], unused=unused) if unused else best
    if (
        len(offers) > 1
        and _only_differ_in_what_follows(offers)
        and _is_sure([Candidate(best, _chance_of_opening(candidates))], tokens, context)
    ):
        return next(offer for offer in offers if len(offer.commands) == 1)
    if len(offers) == 1:
        return _asking(offers, unused=_unused_words(offers[0], tokens, message))
    if offers:
        return _asking(offers, words=_words_in_doubt(offers[0], offers[1], tokens, message))
    return best if best.failure else _NOT_UNDERSTOOD


def _with_no_case_open(candidates: Sequence[Candidate], offers: Sequence[Resolved]) -> Resolved | None:
    """For a question that needs a case: offer to open one that the words may name, or else say that none is open."""
    best = candidates[0].resolved
    if not best.commands or not _needs_a_case(best.commands[0]):
        return None
    conceivable = (c.resolved for c in candidates if c.chance >= _TO_OFFER_AN_OPENING)
    if opening := next((one for one in conceivable if one.request.having("case") and _can_be_offered(one)), None):
        return _asking([opening])
    return best if best in offers[:1] and all(_needs_a_case(offer.commands[0]) for offer in offers) else None


def _may_end_a_call_by_mistake(best: Candidate, context: Context) -> bool:
    """To ask for another id ends an agent's call."""
    is_on_a_call = context.has_case and bool(context.resources.options.agent)
    return is_on_a_call and best.resolved.commands == (Open(),) and best.chance < _TO_ACT_WITH_CARE


def far_value(resolved: Resolved, values: Values) -> Change | None:
    """A value that the request itself sets far outside its column's range."""
    said = {slot.change for slot in resolved.request.having("set")}
    changes = (change for command in resolved.commands for change in command.arguments.changes)
    return next((change for change in changes if change in said and values.is_far(change.feature, change.value)), None)


def moves_too_far(request: Request, values: Values) -> bool:
    """Whether it moves a value by several times its column's whole range, as in "2,000 months less"."""
    moves = ((values.span(s.column), s.value) for s in request.having("add") if s.column in values.units)
    return any(abs(float(move or 0)) > _MOST_RANGES_MOVED * (high - low) > 0 for (low, high), move in moves)


def _can_be_offered(resolved: Resolved) -> bool:
    return bool(resolved.commands) and not resolved.asks_nothing and not isinstance(resolved.commands[-1], Unknown)


def _takes_a_value_for_an_id(resolved: Resolved, tokens: Sequence[Token], context: Context) -> bool:
    """Whether it opens a round number that is not on file, with no word for opening, as in "would 6000 do?"."""
    case = resolved.request.text("case") or ""
    is_round = case.isdecimal() and case.endswith("00") and not context.ids_like(case)
    return is_round and context.has_case and evidence_for_opening(resolved, tokens, context) in ("weak", "none")


def _drops_something(best: Candidate, others: Sequence[Candidate]) -> bool:
    """Whether a likely reading has all that the best one has, and a case, a filter, a period or a change besides."""
    request = best.resolved.request
    for other in others:
        fuller = other.resolved.request
        if fuller.act == request.act and set(request.slots) < set(fuller.slots):
            roles = {slot.role for slot in set(fuller.slots) - set(request.slots)}
            least = _TO_OFFER if "case" in roles and request.having("case") else _TO_HEED
            if other.chance >= least and not roles <= {"topic", "is", "top", "absent"}:
                return True
    return False


def _chance_of_opening(candidates: Sequence[Candidate]) -> float:
    """That of all the candidates which start as the best one does."""
    return sum(c.chance for c in candidates if c.resolved.commands[:1] == candidates[0].resolved.commands[:1])


def _only_differ_in_what_follows(offers: Sequence[Resolved]) -> bool:
    """Whether all open one case, and one does no more. To do just that is then right, or right as far as it goes."""
    first = offers[0].commands[0]
    is_a_bare_id = all(offer.request.act in ("open", "again", "fix") and offer.commands[0] == first for offer in offers)
    return isinstance(first, Open) and is_a_bare_id and any(len(offer.commands) == 1 for offer in offers)


def _needs_a_case(command: Command) -> bool:
    return command.is_question and command.is_about_the_open_case


def _is_sure(candidates: Sequence[Candidate], tokens: Sequence[Token], context: Context) -> bool:
    best, commands = candidates[0], candidates[0].resolved.commands
    evidence = evidence_for_opening(best.resolved, tokens, context)
    if evidence == "many values":
        return True  # They are said back in full, and open nobody's record.
    # That another case is meant must be sure, even where what is asked of it is less so.
    if evidence and _chance_of_opening(candidates) < _TO_OPEN[evidence]:
        return False
    if _drops_something(best, candidates[1:]) or moves_too_far(best.resolved.request, context.resources.values):
        return False
    if any(isinstance(command, Notice | Dispute | Close) for command in commands):
        return best.chance >= _TO_ACT_WITH_CARE
    alike = (c.chance for c in candidates[1:] if _is_the_same_question(best.resolved, c.resolved))
    return best.chance + sum(alike) >= (_TO_ACT_WITH_CARE if context.resources.options.agent else _TO_ACT)


def _is_the_same_question(first: Resolved, second: Resolved) -> bool:
    """Whether both ask for the open case's reasons, with the same slots. The other is then only one key away."""
    commands = (*first.commands, *second.commands)
    are_reasons = len(commands) == 2 and all(isinstance(c, Why) and c.is_about_the_open_case for c in commands)
    is_opposite = {c.arguments.form for c in commands} == {"safe", "risky"}
    return are_reasons and not is_opposite and set(first.request.slots) == set(second.request.slots)


def _is_forbidden(resolved: Resolved, tokens: Sequence[Token]) -> bool:
    """Whether the words say "do not" of an action that these commands would take."""
    if not any(isinstance(c, Open | Close | WhatIf | Undo | Reset | Notice | Dispute) for c in resolved.commands):
        return False
    texts = [token.text for token in tokens]
    for end in [slot.span.start for slot in resolved.request.slots if slot.span] or [len(texts)]:
        start = max((at + 1 for at in range(end) if texts[at] in _CLAUSE_ENDS and at + 1 < len(texts)), default=0)
        clause = texts[start:end]
        at = next((at for at in range(len(clause)) if cues.phrase_at(clause, at, cues.words("forbidding"))), None)
        if at is None or clause[at + 1 : at + 2] == ["mind"]:  # "Never mind" waves a thing away, and forbids nothing.
            return False
        if not cues.words("fillers").union(("i", "we")).issuperset(clause[:at]):
            return False
    return True


def _asking(offers: Sequence[Resolved], words: str = "", unused: str = "", far: Change | None = None) -> Resolved:
    choices = tuple(offer.commands for offer in offers[:_MOST_CHOICES])
    return Resolved(Request("clarify"), failure=Unsure(choices, words, unused, far))


def _unused_words(resolved: Resolved, tokens: Sequence[Token], message: Message) -> str:
    """The first words that name something which the commands leave out."""
    return next((message.quoted(slot.span.of(tokens)) for slot in resolved.unused if slot.span), "")


def _words_in_doubt(first: Resolved, second: Resolved, tokens: Sequence[Token], message: Message) -> str:
    """The words that two candidates take differently, if they differ in nothing else."""
    spans = {slot.span for slot in set(first.request.slots) ^ set(second.request.slots)}
    span = spans.pop() if len(spans) == 1 and first.intent == second.intent else None
    return message.quoted(span.of(tokens)) if span else ""
