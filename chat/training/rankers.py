"""Fitting the two rankers, of links and of readings, on tables that the tagger never saw."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from ..intent.linking import NAMING, Linker
from ..intent.network import Network, network_of
from ..intent.ranking import features, gist
from ..intent.readings import Heard
from ..scene import Scene
from .bodies import padded
from .corpus import Example
from .gold import resolved

_HIDDEN = 24
_STEPS, _LINKS_IN_A_BATCH = 1200, 96


def _surprise(scores: Tensor, is_there: Tensor, is_right: Tensor) -> Tensor:
    every, right = (scores.masked_fill(~mask, -1e9).logsumexp(1) for mask in (is_there, is_right))
    return (every - right).mean()


def _links(example: Example, heard: Heard, has_names: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The evidence for each mark's candidates, and which of them is right. Names are ranked before values can be."""
    for request in example.requests:
        topics = [mark.span for mark in request.marks if mark.role == "topic"]
        names = heard.names(topics, example.thread) if has_names else {}
        for mark in request.marks:
            if mark.option is not None and (has_names or mark.role in NAMING):
                named = heard.named(mark.span, {} if mark.role in NAMING else names)[0]
                rows, evidence = heard.evidence(
                    mark.span, "topic" if mark.role in NAMING else mark.role, named, example.thread
                )
                if mark.option in rows:
                    yield evidence, rows == mark.option


def _link_ranker(links: Sequence[tuple[np.ndarray, np.ndarray]]) -> dict[str, np.ndarray]:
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


def _readings(example: Example, heard: Heard) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The features of the first request's readings, with a row of zeros for "none of them", and which are right."""
    scene, request = Scene(example.setting, example.thread.state), example.requests[0]
    if (meant := resolved(request, example.tokens, example.lexicon, scene)) and (
        found := heard.readings(request.span, scene)
    ):
        rows = np.array([features(reading, scene, example.lexicon.values) for reading in found], np.float32)
        is_right = [gist(reading.resolved) == gist(meant) for reading in found]
        yield np.pad(rows, ((0, 1), (0, 0))), np.array([*is_right, not any(is_right)])


def _reading_ranker(readings: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """It starts from the networks' own chances, and is held near them."""
    rows, is_right = (padded(own) for own in zip(*readings, strict=True))
    is_there = padded([np.ones_like(right) for _, right in readings])
    start = (torch.arange(rows.shape[2]) < 4).float()
    weights = start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = _surprise(rows @ weights, is_there, is_right) + 2e-4 * (weights - start).square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach().numpy()


def with_rankers(arrays: dict[str, np.ndarray], examples: Sequence[Example]) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    working = {name: array.astype(np.float32) if array.dtype == np.float16 else array for name, array in arrays.items()}
    network: Network = network_of(working)
    linker = cache(lambda lexicon: Linker(lexicon, network))
    heard = [(example, Heard(example.tokens, linker(example.lexicon), example.thread)) for example in examples]
    for has_names in (False, True):
        working |= _link_ranker([link for pair in heard for link in _links(*pair, has_names)])
    working["readings.weight"] = _reading_ranker([found for pair in heard for found in _readings(*pair)])
    return arrays | {name: array for name, array in working.items() if name.startswith(("links.", "readings."))}
