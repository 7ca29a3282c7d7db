"""The ways to name a model's columns, concepts, categories and outcomes, and finding them in a text."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ...models.cam import CAM
from ...models.causal.model import CausalModel
from ...models.columns import Column
from ...models.encoder import Encoder
from ...models.spelling import TRUTHS, name_key
from ...models.words import spoken_name, without_asides
from ..requests import INTENTS
from . import cues
from .tokens import Token, is_shorthand, stem, tokenise
from .vocabulary import Likeness, Vocabulary

_EVERYDAY_USES = 6
_TOO_COMMON_FOR_A_NAME = 25
_EVERYDAY_WEIGHT = 0.35
_WIDEST_GAP = 3
_INSIDE_A_NAME = cues.STOP_WORDS - {"and", "or", "if", "with", "by", "is", "was", "were", "that", "this"} | {
    "no",
    "not",
}
_NO_NAME_ALONE = (
    cues.words("case_nouns") | cues.words("one_case") | cues.GROUPS | cues.meanings("comparisons").keys() | {"numbers"}
)
_NO_NAME_ALONE -= {word for line in cues.SYNONYMS for word in line} | {"account", "loans", "females", "males"}
_NO_NAME_ALONE |= cues.ROW_PLURALS
_ROW_NOUNS = cues.words("row_nouns") | cues.ROW_PLURALS
_PEOPLE, _COMPARATIVES = cues.words("people"), cues.words("comparatives")
_IMPLIED = {"amount", "number", "level", "total"}
"""People say "the loan" for the loan amount."""
_MOST_CATEGORIES = 200
_NOT_A_CATEGORY_ALONE = {*TRUTHS, "other", "others", "none", "unknown", "missing", "normal", "all"}


@dataclass(frozen=True)
class Mention:
    kind: Literal["column", "category", "outcome", "case"]
    start: int
    end: int
    node: str = ""
    value: str | None = None
    is_weak: bool = False
    """It may be an everyday word rather than a name."""
    is_opposite: bool = False
    is_partial: bool = False
    """Some words of the name were not said."""
    rivals: tuple[str, ...] = ()
    """Other nodes that fit as well."""
    others: tuple[str, ...] = ()
    """Other nodes that fit less well, for when a number's unit rules this one out."""


@dataclass(frozen=True)
class _Phrase:
    kind: Literal["column", "category", "outcome"]
    node: str
    value: str | None
    tokens: tuple[Token, ...]
    is_description: bool = False

    @property
    def words(self) -> list[str]:
        words = [part for token in self.tokens for part in token.text.split() if part[0].isalnum()]
        words = [word for word in words if self.kind != "outcome" or word not in _NO_NAME_ALONE]
        words = words[1:] if len(words) > 1 and words[0] in cues.words("light_verbs") else words
        return [word for word in words if word not in cues.STOP_WORDS] or words


def _phrases(model: CAM | CausalModel) -> Iterator[_Phrase]:
    target = model.target.name if isinstance(model, CAM) else None
    for name, column in model.column.items():
        kind = "outcome" if name == target else "column"
        names = dict.fromkeys([name, spoken_name(name), column.label, *column.aliases])
        yield from (
            _Phrase(kind, name, None, tuple(tokenise(text))) for text in names if len(text) > 1 and column.kind != "id"
        )
        if column.kind not in ("id", "ignore") and name != target:
            yield _Phrase(
                kind, name, None, tuple(tokenise(without_asides(column.description))[:25]), is_description=True
            )
        if isinstance(model, CausalModel) and column.is_numeric:
            yield from _sayings(column)
        if column.holds == "text":
            counts = model.profiles[name].counts if isinstance(model, CAM) and name in model.profiles else {}
            for stored in [*column.values, *sorted(counts, key=lambda category: -counts[category])][:_MOST_CATEGORIES]:
                for text in (stored, column.values.get(stored, stored) if isinstance(model, CAM) else stored):
                    kind = "outcome" if name == target else "category"
                    if not is_shorthand(text):
                        yield _Phrase(kind, name, stored, tuple(tokenise(text)[:12]))


def _sayings(variable: Column) -> Iterator[_Phrase]:
    """Words that only one value's clause has, as in "the group *stays out*", name that value."""
    described = {token.text for token in tokenise(f"{variable.name} {variable.description}")}
    for value, clause in variable.values.items():
        own = tuple(token for token in tokenise(clause) if token.text not in described)
        if own and all(token.number is None and token.text not in cues.NEGATIONS for token in own):
            yield _Phrase("category", variable.name, value, own)


class Lexicon:
    def __init__(self, model: CAM | CausalModel, everyday: Mapping[str, int], encoder: Encoder | None) -> None:
        phrases = [phrase for phrase in dict.fromkeys(_phrases(model)) if phrase.words]
        self._uses = everyday
        self._concepts = {
            name: [stem(word) for word in _Phrase("column", name, None, tuple(tokenise(name))).words]
            for name in getattr(model, "concepts", ())
        }
        self._names = {name_key(name): name for name in [*getattr(model, "concepts", ()), *model.column]}
        self._target = model.target.name if isinstance(model, CAM) else None
        self._exact: dict[tuple[str, ...], list[_Phrase]] = defaultdict(list)
        self._loose: list[tuple[_Phrase, set[str]]] = []
        for phrase in phrases:
            has_number = any(token.number is not None for token in phrase.tokens)
            if len(phrase.tokens) > 1 and not phrase.is_description:
                self._exact[tuple(token.text for token in phrase.tokens)].append(phrase)
            is_bare = " ".join(phrase.words) in _NOT_A_CATEGORY_ALONE or len(" ".join(phrase.words)) < 3
            is_bare |= len(set(phrase.words)) < len(phrase.words)  # "Month" alone is not "month to month".
            if phrase.value is None or not (has_number or is_bare or phrase.words[0] in cues.NEGATIONS):
                self._loose.append((phrase, {stem(word) for word in phrase.words}))
        self._everyday = {
            stem(word) for phrase, _ in self._loose for word in phrase.words if self._uses_of(word) >= _EVERYDAY_USES
        }
        self._longest = max(map(len, self._exact), default=0)
        self._holders: dict[str, list[int]] = defaultdict(list)
        for index, (_, stems) in enumerate(self._loose):
            for root in stems:
                self._holders[root].append(index)
        ordered = sorted(self._loose, key=lambda pair: pair[0].is_description)
        self.vocabulary = Vocabulary((word for phrase, _ in ordered for word in phrase.words), everyday, encoder)

    def is_name(self, text: str) -> bool:
        return name_key(text) in self._names

    def _is_everyday(self, root: str) -> bool:
        return root in self._everyday or root.isdigit() or len(root) < 2

    def _uses_of(self, word: str) -> int:
        singular = word.removesuffix("s")
        return self._uses.get(singular, 0) + self._uses.get(singular + "s", 0)

    def _weight(self, root: str) -> float:
        return _EVERYDAY_WEIGHT if self._is_everyday(root) else 1.0

    def mentions(self, tokens: Sequence[Token]) -> list[Mention]:
        """The best readings that do not overlap, in order."""
        likeness = [self._likeness(token, at < 120) for at, token in enumerate(tokens)]
        candidates = [*self._whole_names(tokens), *self._exact_phrases(tokens), *self._loose_phrases(tokens, likeness)]
        chosen: dict[tuple[int, int], tuple[float, Mention]] = {}
        taken: set[int] = set()
        for rank, mention in sorted(candidates, key=lambda candidate: -candidate[0]):
            span = (mention.start, mention.end)
            if span in chosen:
                best_rank, best = chosen[span]
                if mention.node not in (best.node, *best.rivals, *best.others) and mention.kind == best.kind:
                    field = "rivals" if best_rank - rank < 0.02 else "others"
                    chosen[span] = best_rank, replace(best, **{field: (*getattr(best, field), mention.node)})
            elif taken.isdisjoint(range(*span)):
                chosen[span] = rank, mention
                taken.update(range(*span))
        certain = {mention.node for _, mention in chosen.values() if not mention.rivals}
        found = [_trimmed(_settled(mention, certain), tokens) for _, mention in chosen.values()]
        for concept in self._concept_mentions(tokens):
            inside = [m for m in found if m.start < concept.end and concept.start < m.end]
            if all(
                concept.start <= m.start and m.end <= concept.end and not self._is_exactly(m, concept, tokens)
                for m in inside
            ):
                found = [*(mention for mention in found if mention not in inside), concept]
        return sorted(found, key=lambda mention: mention.start)

    def _concept_mentions(self, tokens: Sequence[Token]) -> Iterator[Mention]:
        """A concept shares its words with its columns, so it is named only in full, and never given a value."""
        places = [
            at for at, token in enumerate(tokens) if token.text[0].isalnum() and token.text not in cues.STOP_WORDS
        ]
        roots = [stem(tokens[at].text) for at in places]
        for name, words in sorted(self._concepts.items(), key=lambda concept: len(concept[1])):
            for first in range(len(roots) - len(words) + 1) if words else ():
                if roots[first : first + len(words)] == words:
                    start, end = places[first], places[first + len(words) - 1] + 1
                    around = [*tokens[max(start - 2, 0) : start], *tokens[end : end + 4]]
                    if all(token.number is None for token in around):
                        yield Mention(
                            "column", start, end, name, is_weak=len(words) == 1 and self._is_everyday(words[0])
                        )

    def _is_exactly(self, mention: Mention, concept: Mention, tokens: Sequence[Token]) -> bool:
        words = {stem(token.text) for token in tokens[concept.start : concept.end]} - cues.STOP_WORDS
        return any(phrase.node == mention.node and stems == words for phrase, stems in self._loose)

    def _likeness(self, token: Token, by_meaning: bool) -> Likeness:
        if token.text in cues.STOP_WORDS or not token.text[0].isalnum():
            return {}
        if token.number is not None:
            return {stem(part): 1.0 for part in token.text.split() if self.vocabulary.knows(part)}
        return self.vocabulary.likeness(token.text, by_meaning and not token.text.endswith(("ers", "ees", "ee")))

    def _whole_names(self, tokens: Sequence[Token]) -> Iterator[tuple[float, Mention]]:
        """A name typed as the table spells it, such as PAY_0, is certain unless it is a plain word."""
        for start, token in enumerate(tokens):
            name = self._names.get(name_key(token.raw))
            if (
                name
                and token.number is None
                and token.raw.lower() != token.text
                and (not start or tokens[start - 1].raw != token.raw)
            ):
                end = next((at for at in range(start, len(tokens)) if tokens[at].raw != token.raw), len(tokens))
                if token.raw != "y":
                    yield 100, Mention("outcome" if name == self._target else "column", start, end, name)

    def _exact_phrases(self, tokens: Sequence[Token]) -> Iterator[tuple[float, Mention]]:
        texts = [token.text for token in tokens]
        for start in range(len(texts)):
            for end in range(start + 2, min(start + self._longest, len(texts)) + 1):
                for phrase in self._exact.get(tuple(texts[start:end]), ()):
                    # A category such as "under 1 year" counts only beside its column; the binder looks for that.
                    is_numeric = phrase.kind == "category" and any(token.number is not None for token in phrase.tokens)
                    rank = sum(self._weight(stem(word)) for word in phrase.words) + 0.8 + 0.4 * len(phrase.words)
                    is_one_word = phrase.words == [texts[end - 1]]  # "The loan" is one word, but "go in" is two.
                    is_weak = is_numeric or (is_one_word and self._is_everyday(stem(phrase.words[0])))
                    yield rank, Mention(phrase.kind, start, end, phrase.node, phrase.value, is_weak)

    def _loose_phrases(self, tokens: Sequence[Token], likeness: list[Likeness]) -> Iterator[tuple[float, Mention]]:
        places: dict[int, list[int]] = defaultdict(list)
        for at, alike in enumerate(likeness):
            for index in sorted({index for root in alike for index in self._holders.get(root, ())}):
                places[index].append(at)
        for index, positions in places.items():
            run = [positions[0]]
            for at in [*positions[1:], None]:
                if at is not None and _is_one_phrase(tokens[run[-1] + 1 : at]) and len(run) < 12:
                    run.append(at)
                    continue
                if found := self._scored(*self._loose[index], run, tokens, likeness):
                    yield found
                run = [at or 0]

    def _scored(
        self, phrase: _Phrase, stems: set[str], run: list[int], tokens: Sequence[Token], likeness: list[Likeness]
    ) -> tuple[float, Mention] | None:
        matched: dict[str, float] = {}
        for at in run:
            root = max(
                stems & likeness[at].keys(), key=lambda root: (root not in matched, abs(likeness[at][root]), root)
            )
            matched[root] = max(matched.get(root, 0), likeness[at][root], key=abs)
        # A number's unit may help to name a column, as in "24 months at the address", but stays a number.
        words = [at for at in run if tokens[at].number is None]
        is_pointed_at = (
            len(words) == 1
            and tokens[words[0]].text in ("man", "woman", "guy", "lady")
            and tokens[words[0] - 1].text in ("this", "that", "the")
        )
        following = [token.text for token in tokens[run[-1] + 1 : run[-1] + 2]]
        is_pointed_at |= [tokens[at].text for at in run] == ["previous"] and not cues.CASE_NOUNS.isdisjoint(following)
        is_command = words == [0] and tokens[0].text in INTENTS and phrase.words != [tokens[0].text]
        # On a table of tenants, "tenant" is no other word for the rent.
        is_a_row = phrase.kind == "column" and all(
            tokens[at].text in _ROW_NOUNS and stem(tokens[at].text) not in stems for at in words
        )
        if (
            not words
            or is_a_row
            or is_pointed_at
            or is_command
            or (len(matched) < len(stems) and all(tokens[at].text in _NO_NAME_ALONE for at in words))
        ):
            return None
        evidence = sum(abs(like) * self._weight(root) for root, like in matched.items())
        coverage = evidence / sum(
            self._weight(root) * (0.3 if root in _IMPLIED and root not in matched else 1) for root in sorted(stems)
        )
        telling = max((abs(like) for root, like in matched.items() if not self._is_everyday(root)), default=0)
        is_whole = len(matched) == len(stems)
        if (
            is_whole
            and all(self._uses_of(tokens[at].text) < _TOO_COMMON_FOR_A_NAME for at in words)
            and phrase.kind != "outcome"
        ):
            telling = max(telling, min(map(abs, matched.values())) + 0.05)
        if phrase.kind == "outcome" and not (is_whole and (telling or len(stems) > 1)):
            return None
        if not telling and (phrase.is_description or phrase.kind == "category") and not is_whole:
            return None
        is_strong = (
            (telling > 0.8 and is_whole)
            or (telling > 0.86 and coverage >= 0.4)
            or (is_whole and len(stems) > 1)
            or (telling and len(words) > 1)
        )
        rank = (
            evidence
            + coverage
            + 0.4 * (len(matched) - 1)
            - 0.2 * (min(matched.values()) < 0)
            + 0.15 * (phrase.kind == "outcome")
            - 0.1 * (phrase.kind == "category")
            - 0.6 * phrase.is_description
        )
        is_opposite = (min(matched.values()) < 0) != any(
            tokens[at].text in ("no", "not") and at not in run for at in range(words[0], words[-1])
        )
        return rank, Mention(
            phrase.kind, words[0], words[-1] + 1, phrase.node, phrase.value, not is_strong, is_opposite, not is_whole
        )


def _settled(mention: Mention, certain: set[str]) -> Mention:
    """A toss-up goes to a column that the same text names clearly."""
    named = [node for node in (mention.node, *mention.rivals) if node in certain]
    return (
        replace(mention, node=named[0], rivals=(), is_weak=True)
        if mention.rivals and named and mention.kind == "column"
        else mention
    )


def _trimmed(mention: Mention, tokens: Sequence[Token]) -> Mention:
    """In "the income of the applicant" and "drivers older than", the people are no part of the name."""
    texts = [token.text for token in tokens[mention.start : mention.end]]
    if len(texts) > 1 and (texts[0] in _PEOPLE or (texts[0] in cues.GROUPS and texts[1] in _COMPARATIVES)):
        return replace(mention, start=mention.start + 1 + (texts[1] in cues.STOP_WORDS and len(texts) > 2))
    if len(texts) > 2 and texts[-1] in _PEOPLE and "of" in texts[1:]:
        return replace(mention, end=mention.start + texts.index("of", 1))
    return replace(mention, is_weak=True) if mention.is_partial and set(texts) <= cues.CASE_NOUNS else mention


def _is_one_phrase(between: Sequence[Token]) -> bool:
    return len(between) <= _WIDEST_GAP and all(token.text in _INSIDE_A_NAME for token in between)
