"""An applicant's name in free text, as one token that stands for a case."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise

from ...models.cases.sources import CaseSource
from ...models.cases.typed import words_of_a_name
from ..language import cues
from ..language.tokens import Token

_LOOK_UPS, _REACH_OF_A_RELATIVE = 6, 2
_FILLERS = (".", "up", "me", "for", "on", "to")
IsOrdinary = Callable[[str], bool]


@dataclass(frozen=True)
class Person:
    name: str
    is_a_relative: bool


def _is_a_relative(tokens: Sequence[Token], at: int) -> bool:
    """As in "her brother Victor", unless his case is asked for."""
    texts = [token.text for token in tokens[:at]]
    is_related = not cues.words("relatives").isdisjoint(texts[-_REACH_OF_A_RELATIVE:]) and "and" not in texts[-1:]
    return is_related and cues.words("opening").isdisjoint(texts)


def _is_announced(tokens: Sequence[Token], at: int) -> bool:
    """As after "Mrs" or "pull up"."""
    before = [token.text for token in tokens[:at] if token.text not in _FILLERS][-1:]
    return not cues.words("before_a_name").isdisjoint(before)


def _is_surely_of_a_name(tokens: Sequence[Token], at: int, is_ordinary: IsOrdinary) -> bool:
    starts_a_sentence = not at or (tokens[at - 1].text in (".", "?", "!") and not _is_announced(tokens, at))
    return not is_ordinary(tokens[at].raw.lower()) or (tokens[at].raw.istitle() and not starts_a_sentence)


def _candidates(tokens: Sequence[Token], is_ordinary: IsOrdinary) -> Iterator[range]:
    """Runs of words, the longest first. No sure word is left off: Maria Gomez is not the one Maria on file."""
    no_names = cues.STOP_WORDS | cues.words("titles")

    def is_a_word(at: int) -> bool:
        return re.fullmatch(r"[^\W\d]+", tokens[at].raw) is not None and tokens[at].raw.lower() not in no_names

    for run in (list(run) for is_one, run in groupby(range(len(tokens)), is_a_word) if is_one):
        sure = [at for at in run if _is_surely_of_a_name(tokens, at, is_ordinary)]
        announced = [
            at
            for at in run[:-1]
            if _is_announced(tokens, at) or (at and tokens[at - 1].text in cues.words("before_a_full_name"))
        ]
        if sure:
            # A name may start or end with an everyday word: "will okafor", "maria long".
            starts, ends = {max(sure[0] - 1, run[0]), sure[0]}, {min(sure[-1] + 1, run[-1]), sure[-1]}
            yield from sorted((range(start, end + 1) for start in starts for end in ends), key=len, reverse=True)
        else:
            yield from (range(at, at + 2) for at in announced)


def with_names(tokens: list[Token], source: CaseSource, is_ordinary: IsOrdinary, text: str) -> list[Token]:
    """Beside its own case's id, a name adds nothing, and is left out."""
    for span in islice(_candidates(tokens, is_ordinary), _LOOK_UPS):
        words = " ".join(dict.fromkeys(tokens[at].raw for at in span))
        is_doubtful = len(span) == 1 and is_ordinary(words.lower()) and not _is_announced(tokens, span.start)
        if is_doubtful or any(_is_a_relative(tokens, at) for at in range(max(span.start - 1, 0), span.stop)):
            continue
        if source.named(sought := words_of_a_name(words), 1).rows:
            ids = [token.raw for token in tokens if token.text == text or token.raw.isdecimal()][:_LOOK_UPS]
            found = (own for own in map(source.having_id, ids) if own.rows == 1)
            is_by_id = any(sought <= words_of_a_name(own.record(0).name) for own in found)
            name = [] if is_by_id else [replace(tokens[span.start], text=text, raw=words, end=tokens[span[-1]].end)]
            return [*tokens[: span.start], *name, *tokens[span.stop :]]
    return tokens


def someone_named(tokens: Sequence[Token], is_ordinary: IsOrdinary, is_of_the_table: IsOrdinary) -> Person | None:
    """A word after a title, a common first name, or two capitalised words that are not both everyday ones."""
    tokens = [token for token in tokens if token.raw != "."]
    words = [token.raw for token in tokens]
    no_names = cues.STOP_WORDS | cues.words("fillers")

    def may_be_a_name(word: str) -> bool:
        is_a_verb = word in cues.words("auxiliaries")  # "Will" may be a name, and "will" is none.
        return word.isalpha() and word.lower() not in no_names and not is_a_verb and not is_of_the_table(word.lower())

    for at, (word, after) in enumerate(pairwise([*words, ""])):
        is_related, is_followed = _is_a_relative(tokens, at), may_be_a_name(after)
        is_a_surname = is_followed and (after.istitle() or not is_ordinary(after.lower()))
        if word.lower() in cues.words("titles") and is_followed and (is_a_surname or word.lower() != "miss"):
            return Person(f"{word} {after}".title()[:60], is_related)
        is_capitalised = word.istitle() and (at > 0 or not is_ordinary(word.lower()))
        is_in_full = is_followed and after.istitle() and not is_ordinary(after.lower())
        is_a_name = word.lower() in cues.words("first_names") or (is_capitalised and (is_in_full or is_related))
        if is_a_name and may_be_a_name(word):
            return Person((f"{word} {after}" if is_a_surname else word).title()[:60], is_related)
    return None
