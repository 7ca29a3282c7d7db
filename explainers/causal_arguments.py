"""Argumentative explanations of a causal model (Definitions 1 to 3 of the RX paper)."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..models.columns.domains import CausalValue
from ..models.protocol import Causal

if TYPE_CHECKING:
    import networkx


class Situation:
    """The values of all variables of a causal model, for one input and any interventions (`do`)."""

    def __init__(
        self, model: Causal, inputs: Mapping[str, Any] | None = None, do: Mapping[str, Any] | None = None
    ) -> None:
        self.model = model
        self.values = model.evaluate(inputs, do)
        self.overridden = frozenset(do or ()) - set(model.exogenous)

    def under(self, target: str, trials: Sequence[Mapping[str, CausalValue]]) -> list[CausalValue]:
        """The target's value under each trial's interventions, with their descendants evaluated again."""
        return self.model.outcomes_of(target, self.values, self.overridden, trials)

    def releasing(self, name: str) -> "Situation":
        """The same values, but in trials this variable follows its parents, even if it was set by hand."""
        other = copy.copy(self)
        other.overridden = self.overridden - {name}
        return other

    def sweep(self, source: str, target: str) -> list[tuple[CausalValue, CausalValue]]:
        """Each other value of `source`, with the value that `target` then has."""
        domain = self.model.domain(source)
        others = [value for value in domain.points() if domain.compare(value, self.values[source]) != 0]
        return list(zip(others, self.under(target, [{source: value} for value in others]), strict=True))

    def influences(self, variables: Iterable[str] | None = None) -> list[tuple[str, str]]:
        """The pairs of parent and child among the chosen variables. An unknown name raises `InputError`."""
        chosen = set(self.model.variables if variables is None else variables)
        for name in chosen:
            self.model.domain(name)
        parents = self.model.parents
        return [(p, name) for name in self.model.variables for p in parents[name] if {p, name} <= chosen]


RelationTests = Mapping[str, Callable[[Situation, str, str], bool]]
"""The paper's "explanation mould": for each relation, a test of whether it holds from a parent to its child."""


def argue(situation: Situation, mould: RelationTests, variables: Iterable[str] | None = None) -> "networkx.DiGraph":
    """The graph of the influences that pass a test of `mould`, which maps the name of each relation to its test.

    Each edge lists the `relations` that hold of it, and `relation` is the first.
    """
    import networkx

    chosen = list(situation.model.variables if variables is None else variables)
    influences = situation.influences(chosen)
    graph = networkx.DiGraph()
    graph.add_nodes_from((name, {"value": situation.values[name]}) for name in chosen)
    for source, target in influences:
        if relations := [name for name, holds in mould.items() if holds(situation, source, target)]:
            graph.add_edge(source, target, relation=relations[0], relations=relations)
    return graph
