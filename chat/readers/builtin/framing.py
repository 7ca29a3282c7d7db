"""How a question is put: whether it wants a yes or a no, to what, and what it calls the person.

This changes no command and no state. Where the words leave it open, the answer has no yes or no.
"""

from collections.abc import Iterator, Sequence

from ....models.base.spelling import TRUTHS, name_key
from ...dialogue.requests import CHANGES, Framing, Request
from ...dialogue.resources import Resources
from ...language import cues
from ...language.lexicon import content_words
from ...language.tokens import Token, stem

_SENTENCE_ENDS, _CLAUSE_ENDS = {".", "?", "!"}, {",", ";", ":", "-", "and", "but", "so", "then"}
_OPPOSITE = {"passes": "fails", "fails": "passes", "high_risk": "low_risk", "low_risk": "high_risk", "matters": "idle"}
_RESULTS = {"passes", "fails"}, {"high_risk", "low_risk"}, {"referred"}


def person_in(tokens: Sequence[Token]) -> str:
    """`he` or `she`, if the message speaks of just one."""
    found = set(cues.meanings_in([token.text for token in tokens], "persons"))
    return found.pop() if len(found) == 1 else ""


def _last_question(texts: list[str]) -> list[str]:
    """The last sentence with a question mark, or else the last one."""
    end = max((at for at, text in enumerate(texts) if text == "?"), default=len(texts) - 1)
    return texts[max((at + 1 for at in range(end - 1) if texts[at] in _SENTENCE_ENDS), default=0) : end + 1]


def _is_polar(texts: list[str]) -> bool:
    """Whether a question asks for a yes or a no, unlike "why is that?", "A or B?" and "can you show me?"."""
    for at, text in enumerate(texts):
        after = texts[at + 1 : at + 2]
        is_open = text in cues.words("open_questions") and not (
            text in ("what", "how") and after in (["if"], ["about"])
        )
        is_either = text == "or" and after not in (["not"], ["no"]) and not cues.phrase_at(texts, at, cues.COMPARISONS)
        if is_either or (is_open and (text in ("what", "why", "how") or not at)):
            return False
    for at, text in enumerate(texts):
        subject = [word for word in texts[at + 1 : at + 3] if word != "not"][:1]
        is_first = not at or texts[at - 1] in _CLAUSE_ENDS | _SENTENCE_ENDS | cues.words("fillers")
        if text in cues.words("auxiliaries") and (is_first or cues.phrase_at(texts, at + 1, cues.words("subjects"))):
            is_an_order = subject == ["you"] and cues.words("opinions").isdisjoint(texts[at:])
            return not is_an_order or not {"if", "whether"}.isdisjoint(texts[at:])
    return texts[-1:] == ["?"] and not {"what", "how"} & set(texts) and texts[0] not in ("and", "if")


def _is_denied(texts: Sequence[str], at: int) -> bool:
    """Whether the claim here is negated, as in "is he not approved", and unlike "isn't he approved"."""
    before = [text for text in texts[:at] if text not in ("be", "been", "get", "a", "an")]
    is_inverted = len(before) == 2 and before[0] in cues.words("auxiliaries")
    return before[-1:] in (["not"], ["never"]) and not is_inverted


def _outcome_words(resources: Resources) -> dict[str, str]:
    """The model's words for its outcomes, such as "credit worthy" or "diabetes"."""
    if (model := resources.model.scoring) is None:
        return {}
    shown = {value: model.target.values.get(value, value).lower() for value in model.profiles[model.outcome].counts}
    if (yes := model.profiles[model.outcome].truths(model.target).get(True)) and shown.get(str(yes)) in TRUTHS:
        shown[str(yes)] = " ".join(content_words(model.target.label)[-1:]) * resources.renderer.describer.is_flag(
            model.outcome
        )
    usable = {value: text for value, text in shown.items() if len(text) > 4 and not text.startswith(("no ", "not "))}
    return {name_key(text): "fails" if value in model.risky else "passes" for value, text in usable.items()}


def _claims(texts: list[str], resources: Resources) -> Iterator[str]:
    outcomes, phrases, at = _outcome_words(resources), cues.meanings("claims"), 0
    while at < len(texts):
        phrase = next((p for p in cues.phrases_from(texts, at) if p in phrases or name_key(p) in outcomes), None)
        if phrase:
            claim = outcomes.get(name_key(phrase)) or phrases[phrase]
            is_denied = "not" in texts[:at] and "why" in texts if claim == "matters" else _is_denied(texts, at)
            # Under a policy, "not approved" is wider than "declined", so the denial is a claim too.
            yield from (_OPPOSITE.get(claim, claim), f"not {claim}") if is_denied else (claim,)
        at += len(phrase.split()) if phrase else 1


def _about_the_record(texts: list[str], request: Request, resources: Resources) -> Iterator[str]:
    """Claims about a recorded value: `is VALUE` for "does he rent?", `named` for a column, as in "is she married?"."""
    if cues.comparisons_in(texts) or not cues.NEGATIONS.isdisjoint(texts[2:]):
        return
    for slot in request.having("is", "topic"):
        needed = {
            stem(word) for word in content_words(resources.renderer.describer.label(slot.column)) if word != "being"
        }
        if slot.role == "is":
            yield f"is {slot.value}"
        elif needed <= set(map(stem, texts)):
            yield "named"


def framing_of(tokens: Sequence[Token], request: Request, resources: Resources, person: str, claim: str) -> Framing:
    """`claim` is the tagger's, and holds where the words make none about the result."""
    # What a name or a new value is called claims nothing: "a good history", "the default on file".
    named = {
        at
        for slot in request.having("topic", "is", *CHANGES)
        if slot.span
        for at in range(slot.span.start, slot.span.end)
    }
    texts = [token.text for token in tokens]
    question = _last_question(["_" if at in named else text for at, text in enumerate(texts)])
    claims = {*_claims(question, resources), *_about_the_record(texts, request, resources)}
    if claim and request.act.startswith("decision") and all(claims.isdisjoint(kind) for kind in _RESULTS):
        return Framing("polar", frozenset({claim, *claims - {"for", "against", "good", "bad", "flips"}}), person)
    if "comparing" in claims:
        claims -= {"for", "against", "good", "bad"}
    # Under a policy these can differ, and in "he is low risk, so was he approved?" only one is asked.
    if resources.policy and sum(not claims.isdisjoint(kind) for kind in _RESULTS) > 1:
        claims = {claim for claim in claims if not any(claim.removeprefix("not ") in kind for kind in _RESULTS)}
    is_polar = _is_polar(question) or (claim in claims and request.act.startswith("decision"))
    for pair in ({"passes", "fails"}, {"high_risk", "low_risk"}, {"good", "bad"}, {"for", "against"}):
        claims -= {*pair, *(f"not {claim}" for claim in pair)} if pair <= claims else set()
    mood = "polar" if is_polar else "presuming" if cues.phrase_in(question, "presuming") else ""
    return Framing(mood, frozenset(claims), person)


def is_a_bare_why(texts: Sequence[str]) -> bool:
    said = " ".join(
        text for text in texts if any(map(str.isalnum, text)) and text not in ("and", "but", "so", "ok", "okay", "yes")
    )
    return said in cues.words("bare_why")
