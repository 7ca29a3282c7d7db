"""The material as examples: each message in its state, on one naming of its table, varied afresh for each pass."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from ...models.embedding.encoder import known_words
from ..dialogue.resources import Resources
from ..dialogue.state import State
from ..intent.lexicon import Lexicon
from ..intent.signals import Thread, signals_of
from ..language.tokens import Token, pieces
from .gold import Labelled, labelled, states_of
from .material import MARKUP, Calls, message_of, read_calls, read_phrases
from .tables import namings, resources_for
from .variation import Filler, acts_of, stands_alone, varied

_SHARES_OF_NAMINGS = (0.5, 0.35, 0.15)
_SHARE_OF_PHRASES, _SHARE_IN_ANOTHER_STATE = 0.6, 0.3
_LONGEST_PAIR = 110


@dataclass(frozen=True)
class Example:
    tokens: list[Token]
    requests: list[Labelled]
    lexicon: Lexicon
    resources: Resources
    thread: Thread
    is_whole: bool
    """Its unmarked words are known to have no role."""

    @property
    def signals(self) -> np.ndarray:
        return signals_of(self.tokens, self.lexicon, self.thread)


class Table:
    def __init__(self, calls: Calls, english: Mapping[str, int]) -> None:
        self.resources = resources = resources_for(calls)
        assert resources.model.argument_tree
        self.lexicons = [Lexicon(model, resources.source, english) for model in namings(resources.model.argument_tree)]
        self.turns = [
            turn
            for call in calls.calls
            for turn in zip(call, [*call[1:], None], states_of(call, resources, self.lexicons[0]), strict=False)
        ]
        lines = [line for line, *_ in self.turns]
        self.asides = [message_of(line).text for line in lines if acts_of(line) == ["aside"] and len(line) < 80]
        self.filler = Filler(self.lexicons[0], lines)

    def example(self, line: str, state: State, lexicon: Lexicon, is_whole: bool = True) -> Example:
        message = message_of(line)
        tokens = lexicon.tokenise(message.text)
        return Example(tokens, labelled(message, tokens, lexicon), lexicon, self.resources, Thread(state), is_whole)

    def any_state(self, chance: random.Random) -> State:
        return replace(chance.choice(self.turns)[2], choices=())


def known_english(calls: Sequence[Calls], phrases: Sequence[tuple[str, str]]) -> dict[str, int]:
    """Words that are no slips of the fingers, with their uses in requests. A new word must recur in several files."""
    files = [[line for call in own.calls for line in call] for own in calls]
    files += [[phrase for phrase, act in phrases if act != "unknown"]]
    each = [
        Counter(t.text for line in lines for t in pieces(MARKUP.sub(r" \g<words> ", line)) if t.text.isalpha())
        for lines in files
    ]
    uses, spread, known = sum(each, Counter[str]()), Counter(word for own in each for word in own), set(known_words())
    english = dict.fromkeys(sorted(known), 0) | {w: n for w, n in uses.items() if w in known or spread[w] > 2}
    return dict(sorted(english.items(), key=lambda item: (-item[1], item[0])))


class Corpus:
    def __init__(self) -> None:
        calls, held_out, self._phrases = read_calls("calls"), read_calls("held_out"), read_phrases()
        self.english = known_english(calls, self._phrases)
        self.acts = sorted(
            {part.act for own in calls for call in own.calls for line in call for part in message_of(line).parts}
            | {act for _, act in self._phrases}
        )
        self._tables, self._held_out = ([Table(own, self.english) for own in some] for some in (calls, held_out))

    def one_pass(self, chance: random.Random) -> list[Example]:
        return [example for example in self._examples(chance) if example.requests]

    def _examples(self, chance: random.Random) -> Iterator[Example]:
        for table in self._tables:
            for line, following, state in table.turns:
                if acts_of(line) != ["social"] or chance.random() < 0.5:
                    is_moved = chance.random() < _SHARE_IN_ANOTHER_STATE and stands_alone(line)
                    lexicon = chance.choices(table.lexicons, _SHARES_OF_NAMINGS)[0]
                    line = varied(line, following, table.asides, chance)
                    yield table.example(line, table.any_state(chance) if is_moved else state, lexicon)
        fillable = [table for table in self._tables if table.filler.can_fill]
        for phrase, act in self._phrases:
            if (is_whole := phrase.startswith("{")) or chance.random() < _SHARE_OF_PHRASES:
                table = chance.choice(fillable)
                first = table.filler.filled(phrase, act, chance)
                following = table.filler.filled(*chance.choice(self._phrases), chance)
                line = varied(first, following if len(first + following) < _LONGEST_PAIR else None, (), chance)
                is_whole = is_whole and acts_of(line) == acts_of(first)
                lexicon = chance.choices(table.lexicons, _SHARES_OF_NAMINGS)[0]
                yield table.example(line, table.any_state(chance), lexicon, is_whole or act == "unknown")

    def turns(self, is_held_out: bool) -> list[Example]:
        """The messages as they were written, each under one naming of its table; if held out, under two."""
        chance = random.Random(0)
        found = (
            table.example(line, state, lexicon)
            for table in (self._held_out if is_held_out else self._tables)
            for line, _, state in table.turns
            for lexicon in (table.lexicons[:2] if is_held_out else chance.choices(table.lexicons, _SHARES_OF_NAMINGS))
        )
        return [example for example in found if example.requests]
