"""A text with its mentions found, and its masked form for the classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...models.cam import CAM
from ...models.cases import Cases
from ...models.causal.model import CausalModel
from ...models.encoder import Encoder
from ...models.spelling import number_text
from . import cues
from .lexicon import Lexicon, Mention
from .paraphrases import Paraphrases
from .periods import with_dates
from .tokens import Token, tokenise
from .values import Values
from .vocabulary import misspelt

# Ordinary words stand in for the mentions, because the encoder knows nothing of placeholders.
STAND_INS = {"column": "salary", "category": "married", "outcome": "default", "case": "case 7", "number": "20"}
_KEPT_IN_A_MENTION = cues.NEGATIONS | cues.words("comparatives") | {"aged"}
_LISTED_CASES = {"cases", "points", "ids", "rows", "instances", "applicants", "patients"}
_BEFORE_A_TRAIT = {"is", "was", "were", "are", "being", "not"}
_ABOUT_A_MODEL = cues.words("whole_table") | {"how many"}
_AUXILIARIES, _END = cues.words("auxiliaries"), Token("", "")
_BETWEEN_NOUN_AND_ID = {"number", "id", "no", "nr", "#", "with", "the", "of", "an", ":", ".", "=", "is", "numbered"}


@dataclass(frozen=True)
class Reading:
    tokens: Sequence[Token]
    mentions: Sequence[Mention]

    @cached_property
    def texts(self) -> list[str]:
        return [token.text for token in self.tokens]

    @cached_property
    def mention_at(self) -> dict[int, Mention]:
        return {at: mention for mention in self.mentions for at in range(mention.start, mention.end)}

    def of_kind(self, *kinds: str) -> list[Mention]:
        return [mention for mention in self.mentions if mention.kind in kinds]

    def has(self, phrases: frozenset[str]) -> bool:
        return not phrases.isdisjoint(self._phrases)

    @cached_property
    def _phrases(self) -> frozenset[str]:
        return frozenset(phrase for at in range(len(self.texts)) for phrase in cues.phrases_from(self.texts, at))

    def part(self, start: int, end: int) -> "Reading":
        inside = [m for m in self.mentions if start <= m.start and m.end <= end]
        return Reading(self.tokens[start:end], [replace(m, start=m.start - start, end=m.end - start) for m in inside])

    def without(self, positions: set[int]) -> "Reading":
        kept = [at for at in range(len(self.tokens)) if at not in positions]
        whole = [m for m in self.mentions if positions.isdisjoint(range(m.start, m.end))]
        moved = [replace(m, start=kept.index(m.start), end=kept.index(m.end - 1) + 1) for m in whole]
        return Reading([self.tokens[at] for at in kept], moved)

    def masked(self, flags: frozenset[str] = frozenset(), weak_too: bool = False) -> str:
        words = []
        for at, token in enumerate(self.tokens):
            mention = self.mention_at.get(at)
            is_cue = token.text in (
                cues.NEGATIONS if mention and mention.kind in ("case", "outcome") else _KEPT_IN_A_MENTION
            )
            if mention and (weak_too or not mention.is_weak) and (not is_cue or mention.kind == "case"):
                is_trait = mention.node in flags and self.texts[mention.start - 1] in _BEFORE_A_TRAIT
                stand_in = STAND_INS["category" if is_trait else mention.kind]
                words += [stand_in] if words[-1:] != [stand_in] else []
            elif token.number is not None and not token.is_ordinal and token.text != "one":
                words.append(STAND_INS["number"])
            elif token.text in cues.ROW_PLURALS and (self.mentions or self.has(_ABOUT_A_MODEL)):
                words.append("people")
            elif token.text[0].isalnum() or token.text in "<>=":
                words.append(token.text)
        return " ".join(words)


class Reader:
    def __init__(
        self, model: CAM | CausalModel, cases: Cases | None, everyday: Mapping[str, int], encoder: Encoder | None
    ) -> None:
        self._lexicon, self._everyday, self._cases = Lexicon(model, everyday, encoder), everyday, cases
        self._values = Values(model)
        columns = [
            c
            for c in model.column.values()
            if c.kind not in ("id", "ignore") and c is not getattr(model, "target", None)
        ]
        self._has_dates = any(column.holds == "date" for column in columns)
        self._paraphrases = encoder and Paraphrases(columns, everyday, encoder)
        self._spellings = sorted(
            {word for word, uses in everyday.items() if uses >= 3} | cues.ALL_WORDS,
            key=lambda w: (-everyday.get(w, 0), w),
        )

    def read(self, text: str) -> Reading:
        tokens = self._respelt(tokenise(text))
        tokens = with_dates(tokens, self._lexicon.vocabulary.knows) if self._has_dates else tokens
        cases = self._case_mentions(tokens)
        named = self._lexicon.mentions(tokens)
        certain = {at for m in named if not m.is_weak and m.end - m.start > 1 for at in range(m.start, m.end)}
        certain |= {m.end for m in named if m.kind == "column" and not m.is_partial and m.node in self._values.numeric}
        cases = [mention for mention in cases if mention.end - 1 not in certain]
        taken = {at for mention in cases for at in range(mention.start, mention.end)}
        named = [mention for mention in named if taken.isdisjoint(range(mention.start, mention.end))]
        mentions = sorted([*cases, *named], key=lambda mention: mention.start)
        return Reading(
            tokens, _compounded(self._paraphrases.added(tokens, mentions) if self._paraphrases else mentions)
        )

    def foreign_words(self, reading: Reading) -> int:
        words = (
            text
            for at, text in enumerate(reading.texts)
            if at not in reading.mention_at and reading.tokens[at].number is None
        )
        return sum(
            word.isalpha()
            and len(word) > 2
            and not any(self._everyday.get(form) for form in (word, word + "s", word[:-1]))
            for word in words
        )

    def _respelt(self, tokens: list[Token]) -> list[Token]:
        """Join or split compounds as the table does, and mend slips in everyday words."""
        vocabulary, result = self._lexicon.vocabulary, []
        for token in tokens:
            word = token.text
            if token.number is not None or not word.isalpha():
                result.append(token)
            elif result and len(result[-1].text) > 1 and vocabulary.knows(result[-1].text + word) and len(word) > 3:
                result[-1] = replace(token, text=result[-1].text + word, raw=result[-1].text + word)
            elif len(result) > 1 and (short := vocabulary.initials_of([result[-2].text, result[-1].text, word])):
                result[-2:] = [Token(short, short)]
            elif parts := vocabulary.parts_of(word):
                result += [Token(part, part) for part in parts]
            elif word in self._everyday or word in cues.ALL_WORDS or vocabulary.likeness(word, False):
                result.append(token)
            else:
                meant = misspelt(word, self._spellings) if len(word) > 3 else None
                result.append(Token(meant, meant) if meant else token)
        return result

    def _case_mentions(self, tokens: list[Token]) -> list[Mention]:
        found: list[Mention] = []
        texts = [token.text for token in tokens]
        for at, token in enumerate(tokens):
            if found and at < found[-1].end:
                continue
            end = at + 1
            while end < len(tokens) and tokens[end].raw == token.raw and token.raw.lower() != token.text:
                end += 1
            start = _noun_before(texts, at)
            if token.number is not None and end == at + 1:
                if token.unit or token.is_multiplied or token.number % 1 or token.number < 0:
                    continue
                case_id = token.text if token.text.isdigit() else number_text(token.number)
                noun = next(
                    (
                        n
                        for n in (at + 1, at + 2)
                        if token.is_ordinal and texts[n : n + 1] and texts[n] in cues.CASE_NOUNS
                    ),
                    None,
                )
                if noun is not None and (noun == at + 1 or texts[at + 1] == "data") and texts[at - 1] != "a":
                    found.append(Mention("case", at, noun + 1, value=case_id))
                elif (
                    not token.is_ordinal
                    and (start := start if start is not None else self._person_before(tokens, at)) is not None
                ):
                    found.append(Mention("case", start, end, value=case_id))
                elif token.raw.isdigit() and (_is_subject(tokens, at) or _is_announced(texts, at)):
                    found.append(Mention("case", at, end, value=case_id))
            elif self._is_id(token.raw, start is not None):
                found.append(Mention("case", at if start is None else start, end, value=token.raw))
        return found

    def _person_before(self, tokens: list[Token], at: int) -> int | None:
        """A noun such as "tenant" or "trainee" right before digits names a case too."""
        word = tokens[at - 1].text if at and tokens[at].text.isdigit() else ""
        is_person = word.endswith(("er", "ee", "or", "ant", "ent", "mate", "ist", "man")) and len(word) > 5
        is_free = (
            word not in (*cues.ALL_WORDS, "either")
            and self._everyday.get(word, 0) < 6
            and not self._lexicon.vocabulary.is_own_word(word)
        )
        return at - 1 if is_person and is_free else None

    def _is_id(self, raw: str, follows_noun: bool) -> bool:
        digits = sum(map(str.isdigit, raw))
        if self._cases is None or self._cases.named_ids is None or raw.lower() in self._everyday:
            return False
        is_shaped_like_one = digits >= 3 and raw[0].isalpha() and not self._lexicon.is_name(raw)
        return is_shaped_like_one or ((follows_noun or digits > 0) and bool(self._cases.rows_of(raw)))


def _compounded(mentions: list[Mention]) -> list[Mention]:
    """Parts of two names side by side, as in "walking speed", are one noun, and its last word names the column."""
    found: list[Mention] = []
    for mention in mentions:
        pair = [*found[-1:], mention]
        are_parts = all(m.kind == "column" and m.is_partial and m.end - m.start == 1 and not m.rivals for m in pair)
        if found and are_parts and found[-1].end == mention.start:
            found[-1] = replace(mention, start=found[-1].start, is_weak=mention.is_weak and found[-1].is_weak)
        else:
            found.append(mention)
    return found


def _is_subject(tokens: list[Token], at: int) -> bool:
    """Digits that act or own, as in "if 12 had" and "raise the rent of 12 by 50"."""
    before, (after, then) = tokens[at - 1].text if at else "", [*tokens[at + 1 : at + 3], _END, _END][:2]
    if before in _LISTED_CASES or (before == "and" and at > 2 and tokens[at - 3].text in _LISTED_CASES):
        return (after.text == "and" and then.raw.isdigit()) or (before == "and" and tokens[at - 2].raw.isdigit())
    if before in ("of", "for"):
        return after.text in ("by", "from") and then.number is not None
    if before in ("is", "has", "was"):
        return after.text in ("going", "been", "likely") or [t.text for t in tokens[: at - 1]] == ["how", "old"]
    if before in ("flip", "about"):
        return not after.text.isalnum() and (before == "flip" or at > 5)
    is_verb = after.text in _AUXILIARIES or (before == "that" and after.text in ("turns", "ends", "defaults", "stays"))
    return is_verb and before in ("if", "that", "which", "does", "suppose", "imagine", "assume", "say", "whether")


def _is_announced(texts: list[str], at: int) -> bool:
    """As in "the next caller is 96" and "wrong customer, it's 19"."""
    before = [text for text in texts[max(at - 6, 0) : at] if text not in (",", "it", "its", "is", "i", "meant")]
    return len(before) > 1 and before[-2] in ("next", "wrong") and before[-1] in cues.CASE_NOUNS


def _noun_before(texts: list[str], at: int) -> int | None:
    """Where "patient number", "the row with id" or the like starts before this token."""
    start = at
    while start > 0 and at - start < 5 and texts[start - 1] in _BETWEEN_NOUN_AND_ID:
        start -= 1
    between = set(texts[start:at]) - ({"."} if "no" in texts[start:at] else set())
    has_noun = start > 0 and texts[start - 1] in cues.CASE_NOUNS
    if has_noun and (between & {"id", "number", "#"} or not between & {"with", "of", "is", "the", "an", "=", "."}):
        return start - 1 - (texts[start - 2 : start - 1] == ["data"])
    markers = [place for place in range(start, at) if texts[place] in ("id", "#") or texts[place:at] == ["number"]]
    return markers[0] if markers else None
