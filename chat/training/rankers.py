"""Fitting the three rankers: of the evidence for a link, of the opinions on a link, and of a request's readings."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..dialogue.context import Context
from ..dialogue.requests import Request
from ..readers.builtin.gists import gist
from ..readers.builtin.habits import habits_of
from ..readers.builtin.linking import Linker
from ..readers.builtin.parsing import Parser
from ..readers.builtin.ranking import features_of
from ..readers.builtin.reader import readings_of
from ..readers.builtin.roles import NAMING
from ..readers.builtin.tagging import TaggedMessage
from ..readers.networks import Arrays, Features, Layers, Network, matrix_of, widened
from ..resolving.resolve import resolve
from .bodies import padded
from .corpus import Corpus, Example, Sample, as_written
from .gold import Marked, request_of

_STEPS, _CHOICES_IN_A_BATCH, _PULL_OF_THE_PRIOR = 2500, 128, 2e-4
_MOST_MESSAGES_FOR_LINKS = 18_000


class _Plan(NamedTuple):
    hidden: int
    decay: float
    """Of the hidden layer's weights. The fewer the examples, the greater."""
    prior: Mapping[str, float]
    """The linear weights to start from and stay near. Those of other features are 0."""
    has_none_of_these: bool = False


_PLANS = {
    "links": _Plan(64, 5e-5, {}),
    "opinions": _Plan(
        16, 1e-3, {"log chance by the table": 0.6, "log chance by the tagger": 0.6, "log chance by other words": 1}
    ),
    "readings": _Plan(
        16, 1e-3, {f"log chance of the {part}": 1.0 for part in ("act", "scope", "roles", "links")}, True
    ),
}


@dataclass(frozen=True)
class _Choice:
    """Some candidates, with their features, and which of them are right."""

    features: Features
    is_right: np.ndarray


def _as_matrices(choices: Sequence[_Choice]) -> tuple[list[str], list[np.ndarray]]:
    names = list(dict.fromkeys(name for choice in choices for name in choice.features))
    return names, [matrix_of(choice.features, names, len(choice.is_right)) for choice in choices]


def _loss(scores: Tensor, choices: Sequence[_Choice]) -> Tensor:
    """The mean negative log chance of the right candidates."""
    masks = padded([np.ones_like(c.is_right) for c in choices]), padded([c.is_right for c in choices])
    every, right = (scores.masked_fill(~mask, -1e9).logsumexp(1) for mask in masks)
    return (every - right).mean()


def _linked_as(mark: Marked) -> str:
    return "topic" if mark.role in NAMING else mark.role


def _evidence(example: Example, linker: Linker) -> Iterator[_Choice]:
    for mark in (mark for request in example.requests for mark in request.marks if mark.option is not None):
        options, evidence = linker.evidence(example.tokens, mark.span, _linked_as(mark), example.thread)
        if mark.option in options:
            yield _Choice(evidence, options == mark.option)


def _opinions(example: Example, parser: Parser, of_values: bool) -> Iterator[_Choice]:
    """Values are linked in the light of the names beside them, so names must be fitted first."""
    for request in example.requests:
        names = parser.names([mark.span for mark in request.marks if mark.role == "topic"]) if of_values else {}
        for mark in request.marks:
            if mark.option is not None and (of_values or mark.role in NAMING):
                named, _ = parser.column_chances(mark.span, {} if mark.role in NAMING else names)
                options, opinions = parser.opinions(mark.span, _linked_as(mark), named)
                if mark.option in options:
                    yield _Choice(opinions, options == mark.option)


def _with_the_stated_values(context: Context, request: Request) -> Context:
    """The tables are random. Here the case holds what the message says of it, as a real one would."""
    stated = {slot.column: slot.value for slot in request.having("is") if slot.column in context.model.inputs}
    if not stated or context.state.case is None:
        return context
    return context.after(as_opened=type(context.record)(context.recorded | stated))


def _readings(example: Example, tagged: TaggedMessage) -> Iterator[_Choice]:
    """The readings of the first request, and after them a row of zeros for "none of these"."""
    labelled = example.requests[0]
    if (meant := request_of(labelled, example.tokens, example.lexicon, example.thread)) is None:
        return
    context = _with_the_stated_values(Context(example.resources, example.thread.state), meant)
    if readings := readings_of(tagged, labelled.span, context):
        features, resolved = features_of(readings, tagged.linker, context), resolve(meant, context)
        wanted, may_leave_out = gist(resolved, context), len(resolved.unused)  # What is left out is asked about.
        is_right = [gist(r.resolved, context) == wanted and len(r.resolved.unused) <= may_leave_out for r in readings]
        yield _Choice(
            {name: [*values, 0] for name, values in features.items()}, np.array([*is_right, not any(is_right)])
        )


def fitted_ranker(name: str, choices: Sequence[_Choice]) -> Arrays:
    """A linear layer, which starts from the prior, beside one hidden layer, which starts from nothing."""
    (names, matrices), plan = _as_matrices(choices), _PLANS[name]
    direct, hidden, out = (
        nn.Linear(len(names), 1, False),
        nn.Linear(len(names), plan.hidden),
        nn.Linear(plan.hidden, 1, False),
    )
    prior = torch.tensor([[float(plan.prior.get(feature, 0)) for feature in names]])
    direct.weight.data[...], out.weight.data[...] = prior, 0
    layers = nn.ModuleDict({"direct": direct, "hidden": hidden, "out": out})
    optimiser = torch.optim.Adam(layers.parameters())
    for step in range(_STEPS):
        batch = torch.randint(len(choices), (_CHOICES_IN_A_BATCH,)).tolist()
        rows = padded([matrices[at] for at in batch])
        scores = (direct(rows) + out(hidden(rows).relu()))[..., 0]
        if plan.has_none_of_these:  # It is the last candidate, and its score is 0.
            scores = scores * rows.any(2)
        penalty = _PULL_OF_THE_PRIOR * (direct.weight - prior).square().sum()
        penalty = penalty + plan.decay * (hidden.weight.square().sum() + out.weight.square().sum())
        optimiser.param_groups[0]["lr"] = 0.02 * (1 - step / _STEPS)
        optimiser.zero_grad()
        (_loss(scores, [choices[at] for at in batch]) + penalty).backward()
        optimiser.step()
    weights = {f"{name}.{key}": parameter.detach().numpy() for key, parameter in layers.named_parameters()}
    return weights | {f"{name}.names": np.array(names, "S")}


def _habits(examples: Sequence[Example]) -> Arrays:
    requests = (request_of(request, e.tokens, e.lexicon, e.thread) for e in examples for request in e.requests)
    counts = Counter(habit for request in requests if request for habit in habits_of(request))
    return {"habits.names": np.array(list(counts), "S"), "habits.count": np.array(list(counts.values()), np.int32)}


def fitted_rankers(
    tagger: Arrays, second: Callable[[], Layers | None], sample: Sample, corpus: Corpus, report: Callable[[str], None]
) -> Arrays:
    """The rankers that weigh the tagger's chances are fitted on the held-out tables, which it has not seen."""
    torch.manual_seed(0)
    held_out = {table: table.turns(table.calls) for table in corpus.held_out}
    seen, unseen = as_written(sample), as_written(held_out)
    network = Network(widened(tagger) | _habits(seen), second())
    linker = cache(lambda lexicon: Linker(lexicon, network))
    seen = random.Random(0).sample(seen, min(len(seen), _MOST_MESSAGES_FOR_LINKS))
    network.arrays |= fitted_ranker(
        "links", [choice for example in seen for choice in _evidence(example, linker(example.lexicon))]
    )
    report("fitted the ranker of links")
    tagged = [(example, TaggedMessage(example.tokens, linker(example.lexicon), example.thread)) for example in unseen]
    for of_values in (False, True):
        choices = [c for e, message in tagged for c in _opinions(e, Parser(message, e.thread), of_values)]
        network.arrays |= fitted_ranker("opinions", choices)
    choices = [choice for pair in tagged for choice in _readings(*pair)]
    network.arrays |= fitted_ranker("readings", choices)
    return {name: array for name, array in network.arrays.items() if name not in tagger}
