"""Training the network that tags a message."""

import random
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..language.lexicon import Lexicon
from ..language.masking import masked
from ..readers.builtin.linking import possible_options
from ..readers.builtin.meanings import Meanings
from ..readers.builtin.roles import ROLES, SCOPES, VALUING
from ..readers.builtin.signals import signals_of
from ..readers.networks import MEANING_SIZE, Arrays, Features, matrix_of
from .bodies import AdaptedEncoder, Body, batches_by_length, optimiser_for, padded, take_step
from .corpus import Corpus, Example, Sample
from .gold import Marked
from .material import ANY

_UNKNOWN = -100
"""The label that torch's losses ignore."""
_PACE_WHEN_GOING_ON = 0.35
"""At the full learning rates, a few passes lose more of what was learned than they gain."""
_SMOOTHING = 0.02
_ATTACHMENT_SIZE = 48


def _seldom_marked(examples: Sequence[Example]) -> set[str]:
    """Words that seldom have a role in fully marked messages. In partly marked phrases they are taught to have none."""
    whole = [example for example in examples if example.is_fully_marked]
    uses = Counter(token.text for example in whole for token in example.tokens)
    spans = ((example, mark.span) for example in whole for request in example.requests for mark in request.marks)
    marked = Counter(token.text for example, span in spans for token in example.tokens[span.start : span.end])
    return {word for word, count in uses.items() if marked[word] < 0.15 * count}


class Tagger(nn.Module):
    def __init__(self, body: Body, acts: list[str], signals: list[str], sample: Sequence[Example]) -> None:
        super().__init__()
        self.body, self.acts, self._plain, size = body, acts, _seldom_marked(sample), body.size
        self.names = {"signals": signals, "act": acts, "role": list(ROLES)}
        self._vectors = cache(lambda lexicon: torch.from_numpy(Meanings(lexicon, body.encode).vectors))
        self._candidates = cache(possible_options)
        self.signals = nn.Linear(len(signals), size)
        self.starts, self.act = nn.Linear(size, 2), nn.Linear(size, len(acts))
        self.scope, self.role = nn.Linear(size, len(SCOPES)), nn.Linear(size, len(ROLES))
        self.query = nn.Linear(size, self._vectors(sample[0].lexicon).shape[1])
        self.name, self.value = nn.Linear(size, _ATTACHMENT_SIZE), nn.Linear(size, _ATTACHMENT_SIZE)
        with torch.no_grad():
            self.signals.weight.zero_()
            self.signals.bias.zero_()
            if size == MEANING_SIZE:  # At first, words point at the names that mean the same.
                self.query.weight[: 2 * size] = 1.5 * torch.eye(size).repeat(2, 1)

    def _word_labels(self, example: Example) -> np.ndarray:
        """For each word: its role, whether it starts a request, and whether it starts a span."""
        roles = [0 if example.is_fully_marked or token.text in self._plain else _UNKNOWN for token in example.tokens]
        labels = np.array([roles, [_UNKNOWN] + [0] * (len(roles) - 1), [_UNKNOWN] * len(roles)]).T
        for request in example.requests:
            labels[request.span.start, 1] = 1 if request.span.start else _UNKNOWN
            for mark in request.marks:
                marked = mark.span.of(labels)
                marked[:, 0] = _UNKNOWN if mark.role == ANY else ROLES.index(mark.role)
                marked[:, 2] = _UNKNOWN if mark.role == ANY else np.arange(len(marked)) == 0
        return labels

    def loss(self, pairs: Sequence[tuple[Example, Features]]) -> Tensor:
        """For a batch of examples, each with its signals."""
        batch, names = [example for example, _ in pairs], self.names["signals"]
        signals = padded([matrix_of(signals, names, len(example.tokens)) for example, signals in pairs])
        words = [list(map(masked, example.tokens)) for example in batch]
        vectors = self.body(words, self.signals(signals) * self.signal_scale)
        labels = padded([self._word_labels(example) for example in batch], _UNKNOWN)
        roles = functional.cross_entropy(
            self.role(vectors).flatten(0, 1), labels[..., 0].flatten(), reduction="sum", label_smoothing=_SMOOTHING / 4
        )
        is_known = labels[..., 1:] != _UNKNOWN
        starts = functional.binary_cross_entropy_with_logits(
            self.starts(vectors)[is_known], labels[..., 1:][is_known].float(), reduction="sum"
        )

        requests = [(at, request) for at, example in enumerate(batch) for request in example.requests]
        pooled = _means(vectors, [(at, request.span.start, request.span.end) for at, request in requests])
        acts = torch.tensor([self.acts.index(request.part.act) for _, request in requests])
        scopes = torch.tensor(
            [_UNKNOWN if r.part.scope == ANY else SCOPES.index(r.part.known_scope) for _, r in requests]
        )
        total = 0.7 * roles + 1.5 * starts + functional.cross_entropy(self.scope(pooled), scopes, reduction="sum")
        total = total + 1.5 * functional.cross_entropy(
            self.act(pooled), acts, reduction="sum", label_smoothing=_SMOOTHING
        )

        marks = [(at, number, mark) for number, (at, request) in enumerate(requests) for mark in request.marks]
        if marks:
            spans = _means(vectors, [(at, mark.span.start, mark.span.end) for at, _, mark in marks])
            linked = [
                (batch[at].lexicon, mark, query)
                for (at, _, mark), query in zip(marks, self.query(spans).unbind(), strict=True)
                if mark.option is not None
            ]
            total = total + 0.5 * self._linking_loss(linked) + 0.5 * self._attaching_loss(batch, marks, spans)
        return total / len(batch)

    @property
    def signal_scale(self) -> float:
        """Small signals disturb a trained encoder less at the start."""
        return 0.2 if isinstance(self.body, AdaptedEncoder) else 1.0

    def _linking_loss(self, linked: Sequence[tuple[Lexicon, Marked, Tensor]]) -> Tensor:
        """Each span chooses among the table's options. For a name, any option of the right node counts."""
        if not linked:
            return torch.zeros(())
        logits = nn.utils.rnn.pad_sequence([self._vectors(lexicon) @ query for lexicon, _, query in linked], True)
        is_allowed, is_meant = np.zeros((2, *logits.shape), bool)
        for at, (lexicon, mark, _) in enumerate(linked):
            if mark.role in VALUING:
                is_allowed[at, self._candidates(lexicon, mark.role)] = is_meant[at, mark.option] = True
            else:
                is_allowed[at, : len(lexicon.options)] = True
                is_meant[at, : len(lexicon.options)] = lexicon.node_of == lexicon.node_of[mark.option]
        allowed, meant = (
            logits.masked_fill(~torch.from_numpy(m), -1e9).logsumexp(1) for m in (is_allowed | is_meant, is_meant)
        )
        return (allowed - meant).sum()

    def _attaching_loss(
        self, batch: Sequence[Example], marks: Sequence[tuple[int, int, Marked]], spans: Tensor
    ) -> Tensor:
        """Each value chooses among the names in its request, and none."""
        owners = np.array([number for _, number, _ in marks])
        is_name = np.equal.outer(owners, owners) & np.array([mark.role == "topic" for *_, mark in marks])
        logits = functional.pad(
            (self.value(spans) @ self.name(spans).T).masked_fill(~torch.from_numpy(is_name), -1e9), (1, 0)
        )
        wanted = [
            1 + int(np.searchsorted(owners, number)) + mark.named_by
            if mark.named_by is not None
            else 0
            if mark.option is not None and mark.role != "topic"
            else _UNKNOWN
            for _, number, mark in marks
        ]
        return functional.cross_entropy(logits, torch.tensor(wanted), reduction="sum")

    def go_on_from(self, stored: Arrays) -> None:
        """Signals, acts and roles are matched by name. A new form starts from its act, and the rest from nothing."""
        for name, parameter in self.named_parameters():
            if not parameter.requires_grad:
                continue
            layer, weights = name.partition(".")[0], torch.from_numpy(stored[name])
            weights = weights / self.signal_scale if layer == "signals" else weights
            if layer not in self.names or name == "signals.bias":
                parameter.data[...] = weights
                continue
            earlier, axis = stored[f"{layer}.names"].astype(str).tolist(), int(layer == "signals")
            for at, label in enumerate(self.names[layer]):
                if (source := label if label in earlier else label.partition(".")[0]) in earlier:
                    parameter.data.select(axis, at)[...] = weights.select(axis, earlier.index(source))

    def arrays(self) -> Arrays:
        trained = {name: p.detach().numpy() for name, p in self.named_parameters() if p.requires_grad}
        trained |= {name: trained[name] * self.signal_scale for name in ("signals.weight", "signals.bias")}
        names = {f"{layer}.names": np.array(labels, "S") for layer, labels in self.names.items()}
        return {name: array.astype(np.float16) for name, array in trained.items()} | names


def _means(vectors: Tensor, spans: Sequence[tuple[int, int, int]]) -> Tensor:
    """The mean vector of each span, which is given by its example, its start and its end."""
    weights = np.zeros((len(spans), *vectors.shape[:2]), np.float32)
    for of_a_span, (at, start, end) in zip(weights, spans, strict=True):
        of_a_span[at, start:end] = 1 / (end - start)
    return torch.from_numpy(weights).flatten(1) @ vectors.flatten(0, 1)


def _word_pieces(pair: tuple[Example, Features]) -> int:
    """About how many word pieces the language model will make of an example."""
    return sum(1 + len(token.text) // 9 + bool(token.unit) for token in pair[0].tokens)


def trained_tagger(
    body: Body,
    corpus: Corpus,
    sample: Sample,
    passes: int,
    stored: Arrays | None,
    report: Callable[[str], None],
) -> Arrays:
    """The tagger's arrays, after going on from the stored ones, if any."""
    torch.manual_seed(0)
    chance = random.Random(zlib.crc32(stored["act.bias"].tobytes()) if stored else 0)
    learned = set(stored["lines"].tolist()) if stored else corpus.checksums

    def one_pass() -> list[tuple[Example, Features]]:
        return [(e, signals_of(e.tokens, e.lexicon, e.thread)) for e in corpus.one_pass(sample, learned, chance)]

    pairs = one_pass()
    signals = sorted({name for _, features in pairs for name in features})
    tagger = Tagger(body, corpus.acts, signals, [example for example, _ in pairs]).train()
    if stored:
        tagger.go_on_from(stored)
    optimiser = optimiser_for(tagger, body, _PACE_WHEN_GOING_ON if stored else 1)
    report(f"made {len(pairs):,} examples, with {len(corpus.checksums - learned):,} new lines")
    for number in range(passes):
        pairs = one_pass() if number else pairs
        batches = batches_by_length(pairs, _word_pieces, chance)
        losses = [take_step(optimiser, tagger.loss(batch), (number + share) / passes) for share, batch in batches]
        report(f"pass {number + 1} of {passes}, loss {np.mean(losses):.3f}")
    return tagger.arrays() | {"lines": np.array(sorted(corpus.checksums if passes else learned), np.uint32)}
