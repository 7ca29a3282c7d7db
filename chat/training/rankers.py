"""Fitting the rankers of links and of readings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from ..dialogue.context import Context
from ..intent.habits import habits_of
from ..intent.linking import NAMING, Linker
from ..intent.network import Network, network_of
from ..intent.ranking import features, gist
from ..intent.readings import Heard
from ..resolving.resolve import resolve
from .bodies import padded
from .corpus import Example
from .gold import Marked, filled

_HIDDEN = 48
_STEPS, _LINKS_IN_A_BATCH = 2500, 96

Choice = tuple[np.ndarray, np.ndarray]
"""A row of features for each candidate, and which candidates are right."""


def _surprise(scores: Tensor, is_there: Tensor, is_right: Tensor) -> Tensor:
    every, right = (scores.masked_fill(~mask, -1e9).logsumexp(1) for mask in (is_there, is_right))
    return (every - right).mean()


def _evidence(example: Example, linker: Linker) -> Iterator[Choice]:
    for mark in (mark for request in example.requests for mark in request.marks if mark.option is not None):
        rows, evidence = linker.evidence(example.tokens, mark.span, _linked_as(mark), example.thread)
        if mark.option in rows:
            yield evidence, rows == mark.option


def _linked_as(mark: Marked) -> str:
    return "topic" if mark.role in NAMING else mark.role


def _opinions(example: Example, heard: Heard, has_names: bool) -> Iterator[Choice]:
    """Names are ranked before values can be."""
    for request in example.requests:
        topics = [mark.span for mark in request.marks if mark.role == "topic"]
        names = heard.names(topics, example.thread) if has_names else {}
        for mark in request.marks:
            if mark.option is not None and (has_names or mark.role in NAMING):
                named = heard.named(mark.span, {} if mark.role in NAMING else names)[0]
                rows, opinions = heard.opinions(mark.span, _linked_as(mark), named, example.thread)
                if mark.option in rows:
                    yield opinions, rows == mark.option


def _link_ranker(links: Sequence[Choice]) -> dict[str, np.ndarray]:
    size = links[0][0].shape[1]
    layers = nn.ModuleDict(
        {"direct": nn.Linear(size, 1, False), "hidden": nn.Linear(size, _HIDDEN), "out": nn.Linear(_HIDDEN, 1, False)}
    )
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=0.05)
    for step in range(_STEPS):
        batch = [links[at] for at in torch.randint(len(links), (_LINKS_IN_A_BATCH,)).tolist()]
        evidence, is_right = (padded(own) for own in zip(*batch, strict=True))
        scores = layers["direct"](evidence) + layers["out"](layers["hidden"](evidence).relu())
        optimiser.param_groups[0]["lr"] = 0.02 * (1 - step / _STEPS)
        optimiser.zero_grad()
        _surprise(scores[..., 0], padded([np.ones_like(right) for _, right in batch]), is_right).backward()
        optimiser.step()
    return {f"links.{name}": parameter.detach().numpy() for name, parameter in layers.named_parameters()}


def _habits(examples: Sequence[Example]) -> dict[str, np.ndarray]:
    requests = (filled(request, e.tokens, e.lexicon, e.thread) for e in examples for request in e.requests)
    counts = Counter(habit for request in requests if request for habit in habits_of(request))
    return {"habits": np.array(list(counts), "S"), "habits.count": np.array(list(counts.values()), np.int32)}


def _readings(example: Example, heard: Heard) -> Iterator[Choice]:
    """The features of the first request's readings, with a row of zeros for "none of them", and which are right."""
    context, request = Context(example.resources, example.thread.state), example.requests[0]
    meant = filled(request, example.tokens, example.lexicon, example.thread)
    if meant and (found := heard.readings(request.span, context)):
        rows = np.array([features(reading, context, example.lexicon.values) for reading in found], np.float32)
        wanted = gist(resolve(meant, context), context)
        is_right = [gist(reading.resolved, context) == wanted for reading in found]
        yield np.pad(rows, ((0, 1), (0, 0))), np.array([*is_right, not any(is_right)])


def _line(choices: Sequence[Choice], trusted: Sequence[float]) -> np.ndarray:
    """Weights that start from these for the first features and from 0 for the rest, and are held near that."""
    rows, is_right = (padded(own) for own in zip(*choices, strict=True))
    is_there = padded([np.ones_like(right) for _, right in choices])
    start = torch.tensor([*trusted, *[0.0] * (rows.shape[2] - len(trusted))])
    weights = start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = _surprise(rows @ weights, is_there, is_right) + 2e-4 * (weights - start).square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach().numpy()


def with_rankers(
    arrays: dict[str, np.ndarray], seen: Sequence[Example], unseen: Sequence[Example]
) -> dict[str, np.ndarray]:
    """What weighs the tagger's own chances is fitted on tables that it has not `seen`."""
    torch.manual_seed(0)
    working = {name: array.astype(np.float32) if array.dtype == np.float16 else array for name, array in arrays.items()}
    working |= _habits(seen)
    network: Network = network_of(working)
    linker = cache(lambda lexicon: Linker(lexicon, network))
    working |= _link_ranker([choice for example in seen for choice in _evidence(example, linker(example.lexicon))])
    heard = [(example, Heard(example.tokens, linker(example.lexicon), example.thread)) for example in unseen]
    for has_names in (False, True):
        working["opinions.weight"] = _line([c for pair in heard for c in _opinions(*pair, has_names)], (0.6, 0.6, 1))
    working["readings.weight"] = _line([choice for pair in heard for choice in _readings(*pair)], (1, 1, 1, 1))
    return arrays | {name: array for name, array in working.items() if name not in arrays}
