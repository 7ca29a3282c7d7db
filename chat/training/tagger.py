"""Training the network that tags a message."""

import random
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..intent.lexicon import Lexicon
from ..intent.linking import VALUING, Meanings, candidates
from ..intent.network import MEANING_SIZE, ROLES, SCOPES, Arrays
from ..intent.signals import spoken
from .bodies import AdaptedEncoder, Convolutions, padded
from .corpus import Corpus, Example
from .gold import Marked
from .material import ANY

_UNKNOWN = -100
_WORDS_IN_A_BATCH = 480
_WARMING, _RATE_OF_HEADS = 0.05, 4e-3
_WHEN_GOING_ON = 0.35
"""Of the rates. At the whole of them, a few passes lose more of what was learned than they gain."""
_SMOOTHING = 0.02
_ATTACHMENT_SIZE = 48


def seldom_marked(examples: Sequence[Example]) -> set[str]:
    """Words that have no role in a phrase either, though its writer did not say so."""
    whole = [example for example in examples if example.is_whole]
    uses = Counter(token.text for example in whole for token in example.tokens)
    spans = ((example, mark.span) for example in whole for request in example.requests for mark in request.marks)
    marked = Counter(token.text for example, span in spans for token in example.tokens[span.start : span.end])
    return {word for word, count in uses.items() if marked[word] < 0.15 * count}


class Tagger(nn.Module):
    def __init__(self, body: AdaptedEncoder | Convolutions, acts: list[str], sample: Sequence[Example]) -> None:
        super().__init__()
        self.body, self.acts, self._plain, size = body, acts, seldom_marked(sample), body.size
        self._vectors = cache(lambda lexicon: torch.from_numpy(Meanings(lexicon, body.encode).vectors))
        self._candidates = cache(candidates)
        self.signals = nn.Linear(sample[0].signals.shape[1], size)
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
        roles = [0 if example.is_whole or token.text in self._plain else _UNKNOWN for token in example.tokens]
        labels = np.array([roles, [_UNKNOWN] + [0] * (len(roles) - 1), [_UNKNOWN] * len(roles)]).T
        for request in example.requests:
            labels[request.span.start, 1] = 1 if request.span.start else _UNKNOWN
            for mark in request.marks:
                own = labels[mark.span.start : mark.span.end]
                own[:, 0] = _UNKNOWN if mark.role == ANY else ROLES.index(mark.role)
                own[:, 2] = _UNKNOWN if mark.role == ANY else np.arange(len(own)) == 0
        return labels

    def loss(self, batch: Sequence[Example], words: list[list[str]], signals: Tensor) -> Tensor:
        # Small signals disturb a trained encoder less at the start.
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
        scopes = torch.tensor([_UNKNOWN if r.part.scope == ANY else SCOPES.index(r.part.scope) for _, r in requests])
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
        return 0.2 if isinstance(self.body, AdaptedEncoder) else 1.0

    def _linking_loss(self, linked: Sequence[tuple[Lexicon, Marked, Tensor]]) -> Tensor:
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

    def go_on_from(self, arrays: Arrays) -> None:
        """Acts are matched by name. A new form starts from its act, and a new act from nothing."""
        earlier = arrays["acts"].tolist()
        sources = {act: act if act in earlier else act.partition(".")[0] for act in self.acts}
        kept = {self.acts.index(act): earlier.index(source) for act, source in sources.items() if source in earlier}
        for name, parameter in self.named_parameters():
            if parameter.requires_grad:
                stored = torch.from_numpy(arrays[name]) / (self.signal_scale if name.startswith("signals.") else 1)
                rows, stored_rows = (list(kept), list(kept.values())) if name.startswith("act.") else (..., ...)
                parameter.data[rows] = stored[stored_rows]

    def arrays(self) -> dict[str, np.ndarray]:
        trained = {name: p.detach().numpy() for name, p in self.named_parameters() if p.requires_grad}
        trained |= {name: trained[name] * self.signal_scale for name in ("signals.weight", "signals.bias")}
        return {name: array.astype(np.float16) for name, array in trained.items()} | {"acts": np.array(self.acts)}


def _means(vectors: Tensor, spans: Sequence[tuple[int, int, int]]) -> Tensor:
    weights = np.zeros((len(spans), *vectors.shape[:2]), np.float32)
    for own, (at, start, end) in zip(weights, spans, strict=True):
        own[at, start:end] = 1 / (end - start)
    return torch.from_numpy(weights).flatten(1) @ vectors.flatten(0, 1)


def _batches(examples: list[Example], chance: random.Random) -> Iterator[tuple[float, list[Example]]]:
    """Of messages that are about as long as each other, each with how far through the pass it is."""
    batches: list[list[Example]] = [[]]
    for example in sorted(
        examples, key=lambda e: (sum(1 + len(t.text) // 9 + bool(t.unit) for t in e.tokens), chance.random())
    ):
        batches += [[]] * (len(batches[-1]) * (len(example.tokens) + 3) > _WORDS_IN_A_BATCH)
        batches[-1].append(example)
    chance.shuffle(batches)
    return ((at / len(batches), batch) for at, batch in enumerate(batches, 1))


def _optimiser(tagger: Tagger) -> torch.optim.Optimizer:
    body = [parameter for parameter in tagger.body.parameters() if parameter.requires_grad]
    heads = [parameter for name, parameter in tagger.named_parameters() if not name.startswith("body.")]
    groups = [{"params": body, "highest": tagger.body.rate}, {"params": heads, "highest": _RATE_OF_HEADS}]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.02, fused=True)


def trained_taggers(
    corpus: Corpus, passes: int, earlier: Mapping[str, Arrays], report: Callable[[str], None]
) -> dict[str, dict[str, np.ndarray]]:
    """The arrays of each network, going on from its `earlier` ones, if any. Both learn from the same batches."""
    torch.manual_seed(0)
    chance = random.Random(sum(zlib.crc32(arrays["act.bias"].tobytes()) for arrays in earlier.values()))
    examples = corpus.one_pass(chance)
    taggers = {
        "full": Tagger(AdaptedEncoder(), corpus.acts, examples),
        "spelling": Tagger(Convolutions(), corpus.acts, examples),
    }
    for name, arrays in earlier.items():
        taggers[name].go_on_from(arrays)
    optimisers = [_optimiser(tagger.train()) for tagger in taggers.values()]
    pace = _WHEN_GOING_ON if earlier else 1
    for number in range(passes):
        losses = []
        for share, batch in _batches(corpus.one_pass(chance) if number else examples, chance):
            done = (number + share) / passes
            words, signals = [list(map(spoken, e.tokens)) for e in batch], padded([e.signals for e in batch])
            for tagger, optimiser in zip(taggers.values(), optimisers, strict=True):
                for group in optimiser.param_groups:
                    group["lr"] = pace * group["highest"] * min(done / _WARMING, (1.01 - done) / (1 - _WARMING))
                optimiser.zero_grad()
                (loss := tagger.loss(batch, words, signals)).backward()
                nn.utils.clip_grad_norm_(tagger.parameters(), 5)
                optimiser.step()
                losses.append(loss.item())
        report(f"Pass {number + 1} of {passes}: losses {np.mean(losses[::2]):.3f} and {np.mean(losses[1::2]):.3f}")
    return {name: tagger.arrays() for name, tagger in taggers.items()}
