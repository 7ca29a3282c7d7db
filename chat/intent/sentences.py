"""Splitting a message into its parts, and joining what they ask for."""

from msgspec.structs import replace

from ..requests import Request
from . import cues
from .reading import Reading

Span = tuple[int, int]


def sentences(reading: Reading) -> list[Span]:
    return _spans(reading, at_conjunctions=False)


def parts(reading: Reading) -> list[Span]:
    """Sentences, split again where "and" or the like starts another request."""
    return _spans(reading, at_conjunctions=True)


def _spans(reading: Reading, at_conjunctions: bool) -> list[Span]:
    texts, starts = reading.texts, [0]
    for at in range(1, len(texts)):
        if at in reading.mention_at and reading.mention_at[at].start < at:
            continue
        follows_end = texts[at - 1] in cues.ENDS and texts[at][0].isalnum()
        if follows_end or (at_conjunctions and at - starts[-1] > 1 and _starts_a_request(reading, at)):
            starts.append(at)
    return list(zip(starts, [*starts[1:], len(texts)], strict=True))


def _starts_a_request(reading: Reading, at: int) -> bool:
    before, word, after = [*reading.texts[at - 1 : at + 2], ""][:3]
    if cues.phrase_before(reading.texts, at, cues.words("adding")):
        return True
    if before == "and" and word in ("is", "does", "did", "will"):
        return after in ("he", "she", "it", "the", "you", "that")
    if before == "and" and word in ("the", "its", "their"):
        return not reading.mention_at.keys() & {at + 1, at + 2}
    return before in cues.words("conjunctions") and word in cues.words("question_starts") - cues.words("continuing")


def is_remark(sentence: Reading) -> bool:
    """A statement, such as "I am no expert", which only sets the scene for a question beside it."""
    is_asking = sentence.texts[-1] == "?" or sentence.has(cues.words("wishes"))
    return sentence.texts[0] in cues.words("subjects") and not is_asking


def sharing(requests: list[Request]) -> list[Request]:
    """The parts of one message share a case and a cohort. A decision after a what-if is that what-if."""
    case = next((request.case for request in requests if request.case), None)
    cohort = next((request for request in requests if request.where), None)
    shared: list[Request] = []
    for request in requests:
        if case and not request.case and not request.where and request.intent != "compare":
            intent = "why" if request.intent == "importance" else request.intent
            request = replace(request, case=case, scope="case", intent=intent)
        elif cohort and not request.where and request.scope != "case":
            request = replace(request, where=cohort.where, join=cohort.join, scope="all")
        if shared and _are_one_what_if(shared[-1], request):
            shared[-1] = replace(shared[-1], intent="what_if", changes=(*shared[-1].changes, *request.changes))
        elif request not in shared:
            shared.append(request)
    return shared


def _are_one_what_if(first: Request, second: Request) -> bool:
    is_supposing = {first.intent, second.intent} <= {"what_if", "decision"} and bool(first.changes or second.changes)
    return is_supposing and first.case == second.case
