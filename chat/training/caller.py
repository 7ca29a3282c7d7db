"""Training the network of the caller guard, on messages that are about someone else and messages that are not."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..dialogue.requests import CASE_REFERENCES
from ..language.lexicon import Lexicon
from ..readers.guards.someone_else import signals_of, words_of
from ..readers.networks import MEANING_SIZE, Arrays, matrix_of
from .bodies import AdaptedEncoder, Convolutions, batches_by_length, optimiser_for, padded, take_step
from .corpus import Corpus, Table
from .material import Message, message_of, read_lines
from .variation import with_a_slip

_FILLINGS_OF_A_LINE, _LINES_OF_A_TABLE, _PASSES = 5, 70, 5
_SHARE_OF_PHRASES, _SHARE_WITHOUT_THE_MODEL = 0.5, 0.2
_ASKED_OF_A_CASE = ("why", "say", "notice", "decision", "recourse", "options", "what_if", "effect", "show", "dispute")
_OF_ANOTHER_CASE = ("open", "new", "close", "reopen")
_IN_ORDER = (" then ", ", then ", " and then ", ". after that ", ", and then ", ". Then ", " then please ")
_MAY_BE_A_NEW_CALLER = re.compile(r"\b(?:(?i:caller|line|new|next|mrs?|ms|miss)\b|(?<=[a-z,] )[A-Z][a-z]+)")
"""The calls do not say whether the caller changed, so lines in which that may be so are left out."""


@dataclass(frozen=True)
class _Example:
    words: list[str]
    signals: np.ndarray
    meanings: np.ndarray
    is_someone_else: bool


class _CallerNetwork(nn.Module):
    def __init__(self, signals: int) -> None:
        super().__init__()
        self.body, size = Convolutions(), Convolutions.size
        self.signals, self.meanings, self.out = (
            nn.Linear(signals, size),
            nn.Linear(MEANING_SIZE, size),
            nn.Linear(size, 1),
        )

    def loss(self, batch: Sequence[_Example]) -> Tensor:
        has_the_model = torch.rand(len(batch), 1, 1) > _SHARE_WITHOUT_THE_MODEL
        meanings = functional.dropout(padded([example.meanings for example in batch]).float(), 0.2)
        added = self.signals(padded([example.signals for example in batch])) + has_the_model * self.meanings(meanings)
        is_word = padded([np.ones(len(example.words), bool) for example in batch])
        logits = self.out(self.body([example.words for example in batch], added))[..., 0].masked_fill(~is_word, -1e9)
        labels = torch.tensor([0.995 if example.is_someone_else else 0.005 for example in batch])
        return functional.binary_cross_entropy_with_logits(logits.amax(1), labels)


def _names_a_case(message: Message, before: float = float("inf")) -> bool:
    return any(mark.role in CASE_REFERENCES and mark.start < before for mark in message.marks)


class _Writer:
    """Fills in the placeholders of the material: ASK, NAME and ID."""

    def __init__(self, corpus: Corpus, chance: random.Random) -> None:
        self._chance, self._names = chance, read_lines("callers/names.txt")
        self._questions = {table: self._questions_of(table) for table in corpus.tables}
        self._short = [
            line for line, act in corpus.phrases if act in _ASKED_OF_A_CASE and re.fullmatch(r"[a-z' ?]{1,40}", line)
        ]

    @staticmethod
    def _questions_of(table: Table) -> list[str]:
        messages = (message_of(line) for call in table.calls for line in call[1:])
        plain = (m for m in messages if not _names_a_case(m) and not _MAY_BE_A_NEW_CALLER.search(m.text))
        return [m.text for m in plain if m.parts[0].act.partition(".")[0] in _ASKED_OF_A_CASE and len(m.text) < 70]

    def question(self, table: Table) -> str:
        return self._chance.choice((self._chance.random() < 0.6 and self._questions[table]) or self._short)

    def _name(self) -> str:
        chance = self._chance
        first, second = chance.sample(self._names, 2)
        made_up = first[: len(first) // 2 + 1] + second[len(second) // 2 :].lower()  # Most names are in no list.
        surname, title = chance.choice((first, made_up)), chance.choice(("Mr", "Mrs", "Ms", "Miss", "Dr", "Mr."))
        name = chance.choices((surname, f"{second} {surname}", f"{title} {surname}"), (5, 3, 2))[0]
        return chance.choices((name.lower(), name, name.upper()), (12, 8, 1))[0]

    def _id(self) -> str:
        chance = self._chance
        digits = str(chance.randrange(6, 10 ** chance.choices((2, 3, 4, 5, 7), (3, 6, 2, 2, 1))[0]))
        return chance.choices(("", "#", "LN-10", "A0", "app-20", "LP001"), (16, 1, 1, 1, 1, 1))[0] + digits

    def filled(self, line: str, table: Table) -> str:
        makers = {"ASK": lambda: self.question(table).rstrip(".?"), "NAME": self._name, "ID": self._id}
        return re.sub(r"\b(ASK|NAME|ID)\b", lambda placeholder: makers[placeholder[0]](), line)


def _of_the_calls(table: Table, writer: _Writer, chance: random.Random) -> Iterator[tuple[str, bool]]:
    """A question about a case that it names is about someone else. What goes before "then open…" is not."""
    lines = [line for call in table.calls for line in call[1:]]
    for message in map(message_of, chance.sample(lines, min(_LINES_OF_A_TABLE, len(lines)))):
        act = message.parts[0].act.partition(".")[0]
        first_request_ends = message.parts[1].start if message.parts[1:] else len(message.text)
        if act == "open" and len(message.text) < 25 and " " in message.text and _names_a_case(message):
            yield writer.question(table).rstrip(".?") + chance.choice(_IN_ORDER) + message.text, False
        elif act in _ASKED_OF_A_CASE and _names_a_case(message, first_request_ends):
            yield message.text, True
        elif act == "compare" or not (act in _OF_ANOTHER_CASE or _names_a_case(message, first_request_ends)):
            yield from [(message.text, False)] * (not _MAY_BE_A_NEW_CALLER.search(message.text))


def _messages(corpus: Corpus, chance: random.Random) -> Iterator[tuple[Table, str, bool]]:
    writer = _Writer(corpus, chance)
    for file, is_someone_else in (("someone_else", True), ("same_caller", False)):
        for line in read_lines(f"callers/{file}.txt"):
            for table in chance.sample(corpus.tables, _FILLINGS_OF_A_LINE if re.search("ASK|NAME|ID", line) else 3):
                yield table, writer.filled(line, table), is_someone_else
    for table in corpus.tables:
        yield from ((table, *labelled) for labelled in _of_the_calls(table, writer, chance))
    for line, act in corpus.phrases:
        if act == "reopen" and not _names_a_case(message_of(line)):
            yield from ((table, message_of(line).text, False) for table in chance.sample(corpus.tables, 3))
        elif not _MAY_BE_A_NEW_CALLER.search(line) and chance.random() < _SHARE_OF_PHRASES:
            table = chance.choice(corpus.fillable)
            message = message_of(table.filler.filled(line, act, chance))
            is_plain = not _names_a_case(message) and all(
                p.act.partition(".")[0] not in _OF_ANOTHER_CASE for p in message.parts
            )
            yield from [(table, message.text, False)] * is_plain


def _as_typed(text: str, chance: random.Random) -> str:
    text = with_a_slip(text, chance) if chance.random() < 0.25 else text
    text = re.sub(r"[,.?!](?= |$)", "", text) if chance.random() < 0.35 else text
    return chance.choices((text, text.lower(), text[:1].upper() + text[1:]), (6, 2, 2))[0]


@torch.no_grad()
def _with_meanings(messages: Sequence[tuple[list[str], np.ndarray, bool]], chance: random.Random) -> Iterator[_Example]:
    encoder = AdaptedEncoder().eval()  # Until it is trained, it is the plain language model, and it takes batches.
    for _, batch in batches_by_length(messages, lambda message: len(message[0]), chance):
        words = [message[0] for message in batch]
        meanings = encoder(words, torch.zeros(len(batch), max(map(len, words)), MEANING_SIZE)).half().numpy()
        for (words, signals, is_someone_else), vectors in zip(batch, meanings, strict=True):
            yield _Example(words, signals, vectors[: len(words)], is_someone_else)


def trained_caller_network(corpus: Corpus, report: Callable[[str], None]) -> Arrays:
    torch.manual_seed(0)
    chance, messages, names = random.Random(0), list[tuple[list[str], np.ndarray, bool]](), list[str]()
    without_ids = {table: Lexicon(table.resources.model, None, corpus.english) for table in corpus.tables}
    for table, text, is_someone_else in _messages(corpus, chance):
        lexicon = chance.choice((table.lexicons[0], without_ids[table]))
        if tokens := lexicon.tokenise(_as_typed(text, chance)):
            names = list(signals := signals_of(tokens, lexicon))
            messages.append((words_of(tokens), matrix_of(signals, names, len(tokens)), is_someone_else))
    examples = list(_with_meanings(messages, chance))
    network = _CallerNetwork(len(names)).train()
    optimiser = optimiser_for(network, network.body)
    for number in range(_PASSES):
        losses = [
            take_step(optimiser, network.loss(batch), (number + share) / _PASSES)
            for share, batch in batches_by_length(examples, lambda example: len(example.words), chance)
        ]
        report(f"pass {number + 1} over {len(examples):,} messages, loss {np.mean(losses):.3f}")
    weights = {name: parameter.detach().numpy().astype(np.float16) for name, parameter in network.named_parameters()}
    return weights | {"signals.names": np.array(names, "S")}
