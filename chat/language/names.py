"""An applicant's name in free text, as one token that stands for a case."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice

from ...models.cases.sources import CaseSource
from ...models.cases.typed import words_of_a_name
from . import cues
from .tokens import Token

_LOOK_UPS, _REACH_OF_A_RELATIVE = 6, 2
_FILLERS = (".", "up", "me", "for", "on", "to")
IsOrdinary = Callable[[str], bool]


def _is_a_relative(tokens: Sequence[Token], at: int) -> bool:
    """Whether the word here names a relative, as in "her brother Victor", whose case is not asked for."""
    texts = [token.text for token in tokens[:at]]
    is_related = not cues.words("relatives").isdisjoint(texts[-_REACH_OF_A_RELATIVE:]) and "and" not in texts[-1:]
    return is_related and cues.words("opening").isdisjoint(texts)


def _is_announced(tokens: Sequence[Token], at: int) -> bool:
    """Whether the words before this one lead up to a name, as "Mrs" and "pull up" do."""
    before = [token.text for token in tokens[:at] if token.text not in _FILLERS][-1:]
    return not cues.words("before_a_name").isdisjoint(before)


def _is_surely_of_a_name(tokens: Sequence[Token], at: int, is_ordinary: IsOrdinary) -> bool:
    starts_a_sentence = not at or (tokens[at - 1].text in (".", "?", "!") and not _is_announced(tokens, at))
    return not is_ordinary(tokens[at].raw.lower()) or (tokens[at].raw.istitle() and not starts_a_sentence)


def _candidates(tokens: Sequence[Token], is_ordinary: IsOrdinary) -> Iterator[range]:
    """Runs of words that may be a name, the longest first.

    Each holds all the words that are surely of the name, so that Maria Gomez is not taken for the one Maria on file.
    """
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
    """Join the first name that is on file into one token, with this `text`. Beside its case's id, it is left out."""
    for span in islice(_candidates(tokens, is_ordinary), _LOOK_UPS):
        words = " ".join(dict.fromkeys(tokens[at].raw for at in span))
        is_doubtful = len(span) == 1 and is_ordinary(words.lower()) and not _is_announced(tokens, span.start)
        if is_doubtful or any(_is_a_relative(tokens, at) for at in range(max(span.start - 1, 0), span.stop)):
            continue
        if source.named(sought := words_of_a_name(words), 1).rows:
            ids = [token.raw for token in tokens if token.text == text or token.raw.isdecimal()][:_LOOK_UPS]
            found = (cases for cases in map(source.having_id, ids) if cases.rows == 1)
            is_by_id = any(sought <= words_of_a_name(cases.record(0).name) for cases in found)
            name = [] if is_by_id else [replace(tokens[span.start], text=text, raw=words, end=tokens[span[-1]].end)]
            return [*tokens[: span.start], *name, *tokens[span.stop :]]
    return tokens
