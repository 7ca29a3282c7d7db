"""A yes-or-no column as something that is said or denied of someone: "he has no credit history"."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ..models.columns.column import Column
from ..models.columns.words import PEOPLE, STOP_WORDS, without_asides


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TO_BE = _words("is are was were")
_AUXILIARIES = _TO_BE | _words("has have had does do did can could will would may must")
_FOR_YOU = {"is": "are", "was": "were", "has": "have", "does": "do"}
_ADVERBS = _words("ever currently already also still previously")
_VERBS = _words("own smoke drink work live rent use hold pay exercise")
_RELATIONS = _words("meets exceeds matches contains includes")
_STATES = _words(
    "married unmarried divorced widowed separated single employed unemployed retired insured disabled educated "
    "verified secured registered pregnant male female active foreign obese diabetic bankrupt "
    "delinquent eligible creditworthy solvent insolvent late overdue alive dead sick healthy"
)
_ROLES = _words(
    "smoker drinker owner homeowner graduate student veteran citizen resident member customer worker buyer employee "
    "parent tenant renter"
)
_UNCOUNTED = _words(
    "insurance hypertension disease angina anaemia anemia asthma cancer overtime collateral credit debt income "
    "experience support security protection pain pressure cholesterol sugar children internet"
)
_EVENTS = _words("default delinquency bankruptcy arrears claim stroke attack diabetes complication relapse")
_PARTICIPLES = _words("been had gone taken paid made lost held seen done left got kept")
# Of a column of 0 and 1, these name two kinds of something, and not a yes and a no.
_NO_FLAGS = _words("sex gender class type status code level group region category grade kind number count")
# These judge something that the name leaves unsaid, so nobody has them or is them.
_VERDICTS = _words("good bad ok okay risky safe high low positive negative valid fraudulent")
_MARKERS = _words("flag flg ind indicator yn")
_LEAD_IN = re.compile(
    r"(?:(?:indicates|shows|flag for|true|1|yes) )?(?:whether(?: or not)?|if) (.+?)(?: or not)?", re.I
)
_QUALIFIER = re.compile(r"(?:, | \()((?:with|without|that|which|and|or|but|of|in|for|over|under)\b[^()=]*)(?:\)|$)")
_A_PERSON = re.compile(rf"(?:(?:the|this|an?) )?(?:{'|'.join(PEOPLE)})|he|she|they")


@dataclass(frozen=True)
class Predicate:
    subject: str
    """Empty where the words name nobody."""
    verb: str
    rest: tuple[str, ...]
    is_ever: bool = False
    is_negated: bool = False
    """The words themselves are a denial, as in "has no phone"."""
    is_guessed: bool = field(default=False, compare=False)
    """A name with no verb and no known noun was taken for something that one has."""

    @property
    def is_of_the_person(self) -> bool:
        return not self.subject or bool(_A_PERSON.fullmatch(self.subject))

    @property
    def _is_possession(self) -> bool:
        first = self.rest[0] if self.rest else "been"
        is_done = first in _PARTICIPLES or (
            first.endswith("ed") and (len(self.rest) == 1 or self.rest[1] in STOP_WORDS)
        )
        return self.verb in ("has", "have", "had") and not is_done

    @property
    def topic(self) -> str | None:
        """As a noun phrase, such as "credit history" or "being married", if it has one."""
        if not self.is_of_the_person or self.is_negated:
            return None
        if self._is_possession:
            return re.split(" (?:that|which) ", " ".join(self.rest[self.rest[0] in ("a", "an") :]))[0]
        return " ".join(["being", *self.rest]) if self.verb in _TO_BE else None

    def statement(self, truth: bool, subject: str) -> str:
        """The sentence that affirms or denies it. `subject` ("he", "you") is used if it is about the person."""
        subject = subject if self.is_of_the_person else self.subject
        verb, *rest = [self.verb, *self.rest] if truth != self.is_negated else self._denial()
        if truth == self.is_negated and subject.startswith(("a ", "an ")) and verb in _TO_BE:
            subject, rest = "no " + subject.split(" ", 1)[1], self.rest
        if subject in ("you", "they"):
            verb = _FOR_YOU.get(verb, verb if verb in _AUXILIARIES else _base(verb))
        return " ".join([subject, verb, *rest])

    def _denial(self) -> list[str]:
        verb, rest = self.verb, list(self.rest)
        if (self._is_possession or self.subject == "there") and rest and len(rest[-1]) > 1 and rest[0] != "the":
            return [verb, "no", *rest[rest[0] in ("a", "an") :]]
        if self._is_possession:
            return ["did" if verb == "had" else "does", "not", "have", *rest]
        if verb in _AUXILIARIES:
            return [verb, "never" if self.is_ever else "not", *rest]
        return ["does", "not", _base(verb), *rest] if verb.endswith("s") else ["never", verb, *rest]


def _base(verb: str) -> str:
    return re.sub(r"(?<=[^aeiou])ies$", "y", verb) if verb.endswith("ies") else re.sub(r"((?<=ss|ch|sh)e)?s$", "", verb)


def _predicate(subject: str, verb: str, rest: list[str]) -> Predicate:
    is_ever, is_negated = bool({"ever", "never"} & set(rest[:1])), bool({"no", "not", "never"} & set(rest[:1]))
    if rest[1:] and (is_negated or rest[0] in (*_ADVERBS, "any")):
        rest = _with_article(rest[1:]) if rest[0] in ("no", "any") else rest[1:]
    return Predicate(subject, verb, tuple(rest), is_ever, is_negated)


def _from_a_clause(text: str) -> Predicate | None:
    """Parse "whether the applicant smokes" or "Is the applicant married?"."""
    if found := _LEAD_IN.fullmatch(text):
        words = found[1].split()
    elif (found := re.fullmatch(rf"(is|was|has) ({_A_PERSON.pattern}) (.+)\?", text, re.I)) is not None:
        words = [*found[2].split(), found[1].lower(), *found[3].split()]
    else:
        return None
    for at in range(1, len(words)):
        subject, (verb, *rest) = " ".join(words[:at]), words[at + (words[at] in _ADVERBS) :] or [""]
        is_a_verb = _A_PERSON.fullmatch(subject) and re.fullmatch(r"[a-z]+(s|ed)", verb)
        if (verb in _AUXILIARIES | _RELATIONS and rest) or is_a_verb:
            return _predicate(f"the {subject}" if subject in PEOPLE else subject, verb, rest)
    return None


def _with_article(words: list[str]) -> list[str]:
    head = next((before for before, word in pairwise(words) if word in STOP_WORDS), words[-1])
    is_bare = head in _UNCOUNTED or head.endswith(("s", "ing")) or not head.isalpha() or len(head) == 1
    return words if is_bare or words[0] in ("a", "an", "the") else ["an" if words[0][0] in "aeio" else "a", *words]


def _from_a_name(label: str) -> Predicate | None:
    """Parse "has phone", "self employed", "smoker" or "default on file"."""
    words = [word for word in label.replace("self ", "self-").split() if word.lower() not in _MARKERS | PEOPLE - _ROLES]
    if not words or not all(re.fullmatch(r"[\w'-]+", word) for word in words) or words[-1].lower() in _NO_FLAGS:
        return None
    if words[-1].lower() in _VERDICTS:
        return None
    verb, *rest = words if len(words) > 1 and words[0] in ("is", "was", "has", "had") else ["", *words]
    if rest[0] in ("no", "not", "non", "never") and len(rest) > 1:
        found = _from_a_name(" ".join([verb, *(["ever"] if rest[0] == "never" else []), *rest[1:]]))
        return found and replace(found, is_negated=True)
    last, is_qualified = rest[-1].removeprefix("self-"), len(rest) > 1 and rest[0] not in _ADVERBS
    if last in _STATES and is_qualified:
        return Predicate(" ".join(["the", *rest[:-1]]), "is", (last,))
    if last in _STATES:
        return (
            _predicate("", "has", ["ever", "been", last]) if rest[0] == "ever" else _predicate("", verb or "is", rest)
        )
    if last in _ROLES or verb in _TO_BE:
        return Predicate("", verb or "is", tuple(_with_article(rest) if last in _ROLES else rest))
    if rest[0].removesuffix("s") in _VERBS and not verb and (rest[0].endswith("s") or rest[0] == "own" or not rest[1:]):
        return Predicate("", rest[0].removesuffix("s") + "s", tuple(rest[1:] and _with_article(rest[1:])))
    if last.endswith("ed"):
        return None if is_qualified else _predicate("", "has", rest)
    is_guessed = not verb and last not in _UNCOUNTED | _EVENTS
    return Predicate("", verb or "has", tuple(_with_article(rest)), is_guessed=is_guessed)


def predicate_of(column: Column, yes: str = "") -> Predicate | None:
    """Parse the label, else the description. `yes` is the category that means yes, where that is not a plain yes.

    A description that goes on from the label comes first: to deny "a history that meets the guidelines" is not to
    deny a history.
    """
    label = column.label
    described = re.split(r"[.;:,](?:\s|$)", without_asides(_QUALIFIER.sub(r" \1", column.description)))[0]
    goes_on = re.match(rf"(?:(?:the|an?) )?{re.escape(label)} ", described, re.IGNORECASE)
    found = (goes_on and _from_a_clause(described)) or _from_a_clause(label) or _from_a_clause(described)
    if found or _LEAD_IN.fullmatch(label) or (_LEAD_IN.fullmatch(described) and not yes):
        return found
    first, *rest = (label + described[goes_on.end() - 1 :] if goes_on else label).split() or [""]
    if yes or first in PEOPLE | _ADVERBS | _AUXILIARIES | {"never"} or (_AUXILIARIES | _RELATIONS).isdisjoint(rest):
        return _from_a_name(yes.lower() or label)
    # "History meets guidelines" is a statement, but "smoker is 1 for yes" only explains the label.
    is_a_statement = (not goes_on or _AUXILIARIES.isdisjoint(rest)) and {"that", "which", "who"}.isdisjoint(rest)
    return _from_a_clause(" ".join(["whether the", first, *rest])) if is_a_statement else None
