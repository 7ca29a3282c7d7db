"""The material as examples: each message in its state, on one naming of its table, varied afresh for each pass."""

import random
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from ...models.cam.model import CAM
from ...models.embedding.encoder import known_words
from ..dialogue.resources import Resources
from ..dialogue.state import State
from ..dialogue.thread import Thread
from ..language.lexicon import Lexicon
from ..language.tokens import Token, pieces
from .gold import Labelled, labelled, states_of
from .material import MARKUP, Calls, checksum, message_of, read_calls, read_phrases
from .tables import namings, resources_for, without_some_columns
from .variation import Filler, acts_of, stands_alone, varied

_SHARES_OF_NAMINGS = (0.43, 0.33, 0.13, 0.055, 0.055)
"""The whole dictionary, none, descriptions alone, and twice the whole dictionary less some columns."""
_SHARE_REHEARSED, _SHARE_OF_GREETINGS, _SHARE_IN_ANOTHER_STATE = 0.45, 0.5, 0.3
_MOST_REPEATS_OF_A_NEW_LINE, _ROOM_FOR_NEW_LINES = 4, 16_000
_LONGEST_PAIR = 110


@dataclass(frozen=True)
class Example:
    tokens: list[Token]
    requests: list[Labelled]
    lexicon: Lexicon
    resources: Resources
    thread: Thread
    is_fully_marked: bool
    """Its unmarked words are known to have no role."""


class Turn(NamedTuple):
    line: str
    following: str | None
    state: State
    """The one that the line meets."""


class Table:
    """One file of calls, with the model that is fitted on its invented table."""

    def __init__(self, file: Calls, english: Mapping[str, int]) -> None:
        self.calls, self.resources = file.calls, resources_for(file)
        tree = self.resources.model
        assert isinstance(tree, CAM)
        models = [*namings(tree), *(without_some_columns(tree, checksum(file.name, seed)) for seed in "ab")]
        self.lexicons = [Lexicon(model, self.resources.source, english) for model in models]
        lines = [line for call in file.calls for line in call]
        self.asides = [message_of(line).text for line in lines if acts_of(line) == ["aside"] and len(line) < 80]
        self.filler = Filler(self.lexicons[0], lines)

    def turns(self, calls: Iterable[list[str]]) -> list[Turn]:
        """Play some of its calls through."""
        lexicon = self.lexicons[0]
        return [
            Turn(*turn)
            for call in calls
            for turn in zip(call, [*call[1:], None], states_of(call, self.resources, lexicon), strict=False)
        ]

    def example(self, line: str, state: State, chance: random.Random, is_fully_marked: bool = True) -> Example:
        message, lexicon = message_of(line), chance.choices(self.lexicons, _SHARES_OF_NAMINGS)[0]
        tokens = lexicon.tokenise(message.text)
        requests = labelled(message, tokens, lexicon)
        return Example(tokens, requests, lexicon, self.resources, Thread(state), is_fully_marked)


Sample = dict[Table, list[Turn]]


def known_english(files: Sequence[Calls], phrases: Sequence[tuple[str, str]]) -> dict[str, int]:
    """Words that are no slips of the fingers, with their uses in requests. A new word must recur, and be no name."""
    texts = [[line for call in file.calls for line in call] for file in files]
    texts += [[phrase for phrase, act in phrases if act != "unknown"]]
    tokens = [
        [t for line in lines for t in pieces(MARKUP.sub(r" \g<words> ", line)) if t.text.isalpha()] for lines in texts
    ]
    counts = [Counter(token.text for token in file) for file in tokens]
    uncapitalised = [{token.text for token in file if not token.raw.istitle()} for file in tokens]
    uses, spread, known = Counter[str](), Counter(word for words in uncapitalised for word in words), set(known_words())
    for count in counts:
        uses.update(count)
    english = dict.fromkeys(sorted(known), 0) | {w: n for w, n in uses.items() if w in known or spread[w] > 2}
    return dict(sorted(english.items(), key=lambda item: (-item[1], item[0])))


class Corpus:
    def __init__(self) -> None:
        files, self.phrases = read_calls("calls"), read_phrases()
        self.english = known_english(files, self.phrases)
        lines = [line for file in files for call in file.calls for line in call]
        self.acts = sorted(
            {part.act for line in lines for part in message_of(line).parts} | {a for _, a in self.phrases}
        )
        self.checksums = {*map(checksum, lines), *(checksum(*phrase) for phrase in self.phrases)}
        """Of each line. They are kept with the weights, so that later training knows which lines are new."""
        self.tables = [Table(file, self.english) for file in files]
        self.fillable = [table for table in self.tables if table.filler.can_fill]
        self.held_out = [Table(file, self.english) for file in read_calls("held_out")]

    def one_pass(self, sample: Sample, learned: Container[int], chance: random.Random) -> list[Example]:
        """A line whose checksum is not among those `learned` comes several times, unless there are very many such."""
        new_lines = sum(line not in learned for line in self.checksums)
        of_a_new_line = min(_MOST_REPEATS_OF_A_NEW_LINE, 1 + _ROOM_FOR_NEW_LINES // (new_lines + 1))

        def repeats(share: float, *line: str) -> range:
            return range(chance.random() < share if checksum(*line) in learned else of_a_new_line)

        def any_state(table: Table) -> State:
            return replace(chance.choice(sample[table]).state, choices=())

        examples = []
        for table, turns in sample.items():
            for line, following, state in turns:
                for _ in repeats(_SHARE_REHEARSED * (_SHARE_OF_GREETINGS if acts_of(line) == ["social"] else 1), line):
                    is_moved = chance.random() < _SHARE_IN_ANOTHER_STATE and stands_alone(line)
                    text = varied(line, following, table.asides, chance)
                    examples.append(table.example(text, any_state(table) if is_moved else state, chance))
        for phrase, act in self.phrases:
            for _ in repeats(_SHARE_REHEARSED * (1 + (phrase.startswith("{") or act == "unknown")), phrase, act):
                table = chance.choice(self.fillable)
                first = table.filler.filled(phrase, act, chance)
                following = table.filler.filled(*chance.choice(self.phrases), chance)
                line = varied(first, following if len(first + following) < _LONGEST_PAIR else None, (), chance)
                is_fully_marked = act == "unknown" or (phrase.startswith("{") and acts_of(line) == acts_of(first))
                examples.append(table.example(line, any_state(table), chance, is_fully_marked))
        return [example for example in examples if example.requests]


def as_written(sample: Sample, seed: int = 0) -> list[Example]:
    """The messages without variation, each under one naming of its table."""
    chance = random.Random(seed)
    examples = (table.example(turn.line, turn.state, chance) for table, turns in sample.items() for turn in turns)
    return [example for example in examples if example.requests]
