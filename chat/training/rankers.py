"""Fitting the three rankers: of the evidence for a link, of the opinions on a link, and of a request's readings."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from ..dialogue.context import Context
from ..dialogue.requests import Request
from ..dialogue.state import VERSION, State
from ..readers.builtin.gists import gist
from ..readers.builtin.habits import habits_of
from ..readers.builtin.linking import Linker
from ..readers.builtin.parsing import Parser
from ..readers.builtin.ranking import features_of
from ..readers.builtin.reader import readings_of
from ..readers.builtin.roles import NAMING
from ..readers.builtin.tagging import TaggedMessage
from ..readers.networks import Arrays, Features, Network, matrix_of, widened
from ..resolving.resolve import resolve
from .bodies import padded
from .corpus import Corpus, Example, Sample, Turn, as_written
from .gold import Marked, request_of

_HIDDEN = 48
_STEPS, _LINKS_IN_A_BATCH = 2500, 96
_PRIOR_OF_OPINIONS = {"log chance by the table": 0.6, "log chance by the tagger": 0.6, "log chance by other words": 1}
_PRIOR_OF_READINGS = {f"log chance of the {part}": 1.0 for part in ("act", "scope", "roles", "links")}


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
        rows, resolved = features_of(readings, tagged.linker, context), resolve(meant, context)
        wanted, may_leave_out = gist(resolved, context), len(resolved.unused)  # What is left out is asked about.
        is_right = [gist(r.resolved, context) == wanted and len(r.resolved.unused) <= may_leave_out for r in readings]
        features = {name: [*(row[name] for row in rows), 0] for name in rows[0]}
        yield _Choice(features, np.array([*is_right, not any(is_right)]))


def _link_ranker(choices: Sequence[_Choice]) -> Arrays:
    names, matrices = _as_matrices(choices)
    direct, hidden, out = nn.Linear(len(names), 1, False), nn.Linear(len(names), _HIDDEN), nn.Linear(_HIDDEN, 1, False)
    layers = nn.ModuleDict({"direct": direct, "hidden": hidden, "out": out})
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=0.05)
    for step in range(_STEPS):
        batch = torch.randint(len(choices), (_LINKS_IN_A_BATCH,)).tolist()
        evidence = padded([matrices[at] for at in batch])
        optimiser.param_groups[0]["lr"] = 0.02 * (1 - step / _STEPS)
        optimiser.zero_grad()
        _loss((direct(evidence) + out(hidden(evidence).relu()))[..., 0], [choices[at] for at in batch]).backward()
        optimiser.step()
    weights = {f"links.{name}": parameter.detach().numpy() for name, parameter in layers.named_parameters()}
    return weights | {"links.names": np.array(names, "S")}


def _linear_ranker(name: str, choices: Sequence[_Choice], prior: Mapping[str, float]) -> Arrays:
    """The weights start from the prior, which is 0 for most features, and are held near it."""
    names, matrices = _as_matrices(choices)
    rows, start = padded(matrices), torch.tensor([float(prior.get(feature, 0)) for feature in names])
    weights = start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = _loss(rows @ weights, choices) + 2e-4 * (weights - start).square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return {f"{name}.weight": weights.detach().numpy(), f"{name}.names": np.array(names, "S")}


def _habits(corpus: Corpus) -> Arrays:
    """They are counted in all the calls. The state hardly bears on them, so the calls are not played through."""
    lines = {table: [line for call in table.calls for line in call] for table in corpus.tables}
    examples = as_written({table: [Turn(line, None, State(VERSION)) for line in lines[table]] for table in lines})
    requests = (request_of(request, e.tokens, e.lexicon, e.thread) for e in examples for request in e.requests)
    counts = Counter(habit for request in requests if request for habit in habits_of(request))
    return {"habits.names": np.array(list(counts), "S"), "habits.count": np.array(list(counts.values()), np.int32)}


def fitted_rankers(tagger: Arrays, sample: Sample, corpus: Corpus, report: Callable[[str], None]) -> Arrays:
    """The rankers that weigh the tagger's chances are fitted on the held-out tables, which it has not seen."""
    torch.manual_seed(0)
    held_out = {table: table.turns(table.calls) for table in corpus.held_out}
    seen, unseen = as_written(sample), [*as_written(held_out), *as_written(held_out, seed=1)[::2]]
    network = Network(widened(tagger) | _habits(corpus))
    linker = cache(lambda lexicon: Linker(lexicon, network))
    network.arrays |= _link_ranker(
        [choice for example in seen for choice in _evidence(example, linker(example.lexicon))]
    )
    report("fitted the ranker of links")
    tagged = [(example, TaggedMessage(example.tokens, linker(example.lexicon), example.thread)) for example in unseen]
    for of_values in (False, True):
        choices = [c for e, message in tagged for c in _opinions(e, Parser(message, e.thread), of_values)]
        network.arrays |= _linear_ranker("opinions", choices, _PRIOR_OF_OPINIONS)
    choices = [choice for pair in tagged for choice in _readings(*pair)]
    network.arrays |= _linear_ranker("readings", choices, _PRIOR_OF_READINGS)
    return {name: array for name, array in network.arrays.items() if name not in tagger}
