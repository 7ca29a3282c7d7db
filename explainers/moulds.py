"""Explanation moulds (Definitions 1 to 3 of the RX paper), and the causal situation that they judge."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..models.causal.domains import CausalValue
from ..models.causal.model import CausalModel

if TYPE_CHECKING:
    import networkx


class Situation:
    """A causal model under one input, and any interventions."""

    def __init__(
        self, model: CausalModel, inputs: Mapping[str, Any] | None = None, do: Mapping[str, Any] | None = None
    ) -> None:
        self.model = model
        self.values = model.evaluate(inputs, do)
        self.overridden = frozenset(do or ()) - set(model.exogenous)

    def under(self, target: str, trials: Sequence[Mapping[str, CausalValue]]) -> list[CausalValue]:
        """The target's value after each trial's `set`, with all descendants evaluated again."""
        return self.model.outcomes_of(target, self.values, self.overridden, trials)

    def sweep(self, source: str, target: str) -> list[tuple[CausalValue, CausalValue]]:
        """Each other value of `source`, with the value that `target` then has."""
        domain = self.model.domain(source)
        others = [value for value in domain.points() if domain.compare(value, self.values[source]) != 0]
        return list(zip(others, self.under(target, [{source: value} for value in others]), strict=True))

    def influences(self, variables: Iterable[str] | None = None) -> list[tuple[str, str]]:
        """The pairs of parent and child among the chosen variables."""
        chosen = set(self.model.variables if variables is None else variables)
        for name in chosen:
            self.model.domain(name)
        parents = self.model.parents
        return [(p, name) for name in self.model.variables for p in parents[name] if {p, name} <= chosen]


Mould = Mapping[str, Callable[[Situation, str, str], bool]]
"""For each relation's name, its characterisation: whether it holds of an influence in a situation."""


def argue(situation: Situation, mould: Mould, variables: Iterable[str] | None = None) -> "networkx.DiGraph":
    """The argumentative explanation. Each edge lists the `relations` that hold of it, and `relation` is the first."""
    import networkx

    chosen = list(situation.model.variables if variables is None else variables)
    influences = situation.influences(chosen)
    graph = networkx.DiGraph()
    graph.add_nodes_from((name, {"value": situation.values[name]}) for name in chosen)
    for source, target in influences:
        if relations := [name for name, holds in mould.items() if holds(situation, source, target)]:
            graph.add_edge(source, target, relation=relations[0], relations=relations)
    return graph
