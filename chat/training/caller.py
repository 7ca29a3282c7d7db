"""Training a network of the caller guard."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..language.lexicon import Lexicon
from ..readers.guards.someone_else import Chances, signals_of, words_of
from ..readers.networks import Arrays, Features, matrix_of
from .bodies import Body, batches_by_length, optimiser_for, padded, take_step
from .caller_messages import labelled_messages
from .corpus import Corpus

_SMOOTHING = 0.003
_SHARE_WHEN_GOING_ON = _PACE_WHEN_GOING_ON = 0.4


@dataclass(frozen=True)
class _Example:
    words: list[str]
    signals: Features
    labels: Chances
    """NaN where the material does not say."""


class _CallerNetwork(nn.Module):
    def __init__(self, body: Body, signal_names: list[str]) -> None:
        super().__init__()
        self.body, self._signal_names = body, signal_names
        self.signals, self.out = nn.Linear(len(signal_names), body.size), nn.Linear(body.size, len(Chances._fields))
        nn.init.zeros_(self.signals.weight)
        nn.init.zeros_(self.signals.bias)

    def loss(self, batch: Sequence[_Example]) -> Tensor:
        signals = padded([matrix_of(e.signals, self._signal_names, len(e.words)) for e in batch])
        is_word = padded([np.ones((len(example.words), 1), bool) for example in batch])
        vectors = self.body([example.words for example in batch], self.signals(signals))
        logits = self.out(vectors).masked_fill(~is_word, -1e9).amax(1)
        labels = torch.tensor([example.labels for example in batch]).clamp(_SMOOTHING, 1 - _SMOOTHING)
        is_known = ~labels.isnan()
        return functional.binary_cross_entropy_with_logits(logits[is_known], labels[is_known])


def trained_caller_network(
    body: Body, corpus: Corpus, passes: int, stored: Arrays | None, report: Callable[[str], None]
) -> Arrays:
    """The network's arrays, after going on from those stored ones that still have its shapes."""
    torch.manual_seed(0)
    chance = random.Random(len(corpus.checksums))
    without_ids = {table: Lexicon(table.resources.model, None, corpus.english) for table in corpus.tables}

    def one_pass() -> list[_Example]:
        examples = []
        for table, text, labels in labelled_messages(corpus, chance):
            lexicon = chance.choice((table.lexicons[0], without_ids[table]))
            if (not stored or chance.random() < _SHARE_WHEN_GOING_ON) and (tokens := lexicon.tokenise(text)):
                examples.append(_Example(words_of(tokens), signals_of(tokens, lexicon), labels))
        return examples

    examples = one_pass()
    names = list(examples[0].signals)
    network = _CallerNetwork(body, names).train()
    trained = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
    for name, array in (stored or {}).items():
        if name in trained and array.shape == trained[name].shape:
            trained[name].data[...] = torch.from_numpy(array)
    optimiser = optimiser_for(network, body, _PACE_WHEN_GOING_ON if stored else 1)
    for number in range(passes):
        batches = batches_by_length(one_pass() if number else examples, lambda example: len(example.words), chance)
        losses = [take_step(optimiser, network.loss(batch), (number + share) / passes) for share, batch in batches]
        report(f"pass {number + 1} of {passes} over {len(examples):,} messages, loss {np.mean(losses):.3f}")
    weights = {name: parameter.detach().numpy().astype(np.float16) for name, parameter in trained.items()}
    return weights | {"signals.names": np.array(names, "S")}
