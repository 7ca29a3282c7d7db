"""What every model offers, and the capabilities that only some have."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Literal, Protocol, runtime_checkable

import numpy as np

from .arguments import Argument, Leaf, Strengths
from .columns.column import Column, Profile, Value
from .columns.conditions import Clause, Condition
from .columns.domains import CausalValue, Domain
from .columns.formulas import Formulas
from .origin import Origin
from .training import Training

if TYPE_CHECKING:
    cached_property = property  # The type checker does not see a cached one as meeting a protocol.
else:
    from functools import cached_property  # noqa: F401

DECISION = ""
"""The root's key among the nodes. No column or concept has an empty name."""

MARGIN_OF_A_CUTOFF = 1 / 50
"""A new model's `margin`, as a share of its cut-off."""

ReferenceName = Literal["typical", "average", "borderline"]
Reference = dict[str, float]
"""What a case is compared with. Only the model that gave it knows what its numbers mean."""
Case = Mapping[str, Value]
Cells = Mapping[str, Any]
"""For each column, an array of floats or a pandas Categorical."""
Varying = Callable[[str, Sequence[Value]], np.ndarray]
"""From a column and some values to one case's logit with each of them."""


@runtime_checkable
class Model(Protocol):
    """Any model: named columns, some of them inputs, and an outcome."""

    @property
    def column(self) -> dict[str, Column]:
        """Every column by its name, the outcome included."""
        ...

    @property
    def profiles(self) -> dict[str, Profile]: ...

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that the model computes from."""
        ...

    @property
    def defaults(self) -> Mapping[str, Value]:
        """The values of inputs that a case leaves out."""
        ...

    @property
    def outcome(self) -> str:
        """The column that the model predicts."""
        ...

    @property
    def formulas(self) -> Formulas:
        """The formulas of the columns that are computed from others before the model reads them."""
        ...

    @property
    def concepts(self) -> Mapping[str, Any]: ...

    @property
    def conditions(self) -> Mapping[str, Condition]:
        """The joint conditions, by name. Each is a child of the decision."""
        ...

    @property
    def cutoff(self) -> float | None: ...

    @property
    def hash(self) -> str:
        """Identifies the model in a log."""
        ...

    # Each capability is None in a model that lacks it.

    @property
    def scoring(self) -> "RiskModel | None":
        """A risk for each row of a table, shared out among its columns."""
        ...

    @property
    def argument_tree(self) -> "ArgumentTree | None":
        """Weights between arguments, and with them the paper's SSC and exact advice."""
        ...

    @property
    def causal(self) -> "Causal | None":
        """Equations between variables."""
        ...


class RiskModel(Model, Protocol):
    """A model that gives each case a risk, and splits its logit into a share for each input."""

    @property
    def cutoff(self) -> float: ...

    @property
    def target(self) -> Column: ...

    @property
    def risky(self) -> tuple[str, ...]:
        """The values of the target that count as a bad outcome."""
        ...

    @property
    def columns(self) -> tuple[Column, ...]: ...

    @property
    def training(self) -> Training: ...

    @property
    def origin(self) -> Origin | None:
        """Where a wrapped model came from. None for a model that whyrisk fitted."""
        ...

    @property
    def children(self) -> dict[str, tuple[str, ...]]:
        """The children of the decision and of each concept. A node is listed after all that are below it."""
        ...

    @property
    def parent(self) -> dict[str, str]: ...

    @property
    def references(self) -> dict[ReferenceName, Reference]: ...

    @property
    def default_reference(self) -> ReferenceName: ...

    @property
    def margin(self) -> float:
        """How far past the cut-off advice must land, unless a command says otherwise."""
        ...

    @property
    def most_rows_shared(self) -> int | None:
        """If shares are slow to compute, the most rows to compute them for. A larger cohort is sampled."""
        ...

    def with_columns(self, columns: tuple[Column, ...], profiles: dict[str, Profile]) -> "RiskModel":
        """The same model, with these columns in place of its own. They must describe its inputs as it does."""
        ...

    def features_under(self, node: str) -> list[str]: ...

    def encoded(self, cells: Cells) -> dict[str, Any]:
        """The input columns among these cells, in the form that `logits` and `shares` take."""
        ...

    def logits(self, encoded: dict[str, Any], /) -> np.ndarray: ...

    def shares(self, encoded: dict[str, Any], reference: Reference, /) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The logits, and each input's share of their distance from the reference's."""
        ...

    def risks(self, logits: Any) -> Any: ...

    def cutoff_logit(self, cutoff: float) -> float:
        """A logit above this is high risk."""
        ...

    def borderline(self, cells: Cells, cutoff: float) -> Reference | None:
        """The reference made of the passing rows nearest the cut-off. None if no row passes."""
        ...

    def reference_logit(self, reference: Reference) -> float: ...

    def logit_of(self, case: Case) -> float: ...

    def expecting(self, cells: Cells) -> AbstractContextManager[None]:
        """Meanwhile, these rows will be explained one by one. A model with slow shares may work them out together."""
        ...

    def shares_of(self, case: Case, reference: Reference) -> dict[str, float]:
        """Each input's and concept's share of the distance from the reference's logit to the case's."""
        ...

    def additions(self, case: Case, reference: Reference) -> dict[str, float]:
        """What each node adds to its parent's logit, against the reference."""
        ...

    @property
    def risk_sign(self) -> dict[str, int]:
        """For each node, 1 if raising its logit raises the risk, -1 if that lowers it, and 0 if it has no effect."""
        ...

    def differences(self, first: Case, second: Case) -> dict[str, float]:
        """Each input's share of the gap between two cases' logits."""
        ...

    def varying(self, case: Case) -> Varying:
        """A function that scores this case with other values in any one input."""
        ...

    def beside(self, case: Case) -> Callable[[Cells], np.ndarray]:
        """From the cells of some columns to the logit of each row, with the case's values in all the others."""
        ...

    def turning_points(self, name: str) -> Sequence[float]:
        """Between these values of a quantity, the risk is taken to move one way."""
        ...

    def heights(self, name: str, values: Sequence[Value]) -> np.ndarray:
        """What each value of an input adds toward risk in general."""
        ...

    def category_order(self, name: str) -> Mapping[str, float]:
        """A number that ranks each category. Empty unless the model ranks them alike in every case."""
        ...


class ArgumentTree(RiskModel, Protocol):
    """A risk model whose arguments support and attack each other through weighted edges. `CAM` is one."""

    @property
    def leaves(self) -> dict[str, Leaf]: ...

    @property
    def decision(self) -> Argument: ...

    @property
    def arguments(self) -> dict[str, Argument]:
        """The concepts and the decision, each after its children."""
        ...

    @property
    def clauses(self) -> dict[str, tuple[Clause, ...]]:
        """For each column that is in a joint condition, the clauses on it."""
        ...

    def leaf_strengths(self, case: Case) -> Strengths: ...

    def propagate(self, leaf_strengths: Strengths) -> tuple[Strengths, Strengths]:
        """Every node's strength, and the logit of every concept and of the decision."""
        ...

    def additions(self, case: Case, reference: Reference | None) -> dict[str, float]:
        """With no reference, each addition is measured from a strength of zero, as in the CAM paper."""
        ...

    def conditions_met(self, case: Case) -> list[str]: ...

    def shares_beside(self, named: Collection[str], case: Case, reference: Reference) -> dict[str, float]:
        """Each node's share. The named joint conditions keep theirs; the rest are split among their columns."""
        ...


class Causal(Model, Protocol):
    """A structural causal model: variables with domains, some computed from others. `CausalModel` is one."""

    description: str
    better: Literal["higher", "lower"] | None
    """Which end of the outcome's domain is the good one, if the model says."""
    variables: tuple[str, ...]
    """Each comes after its parents."""
    exogenous: tuple[str, ...]
    parents: dict[str, tuple[str, ...]]
    equations: dict[str, str]
    """As the model's author wrote them. A variable with a table or a callable has none."""

    @property
    def ancestors(self) -> dict[str, frozenset[str]]: ...

    def check_cutoff(self, cutoff: float | None) -> None: ...

    def domain(self, variable: str) -> Domain: ...

    def admit(self, variable: str, value: Any) -> CausalValue:
        """The value as the variable's domain spells it. One outside the domain raises `InputError`."""
        ...

    def evaluate(self, inputs: Case | None = None, do: Case | None = None) -> dict[str, CausalValue]: ...

    def evaluate_many(self, inputs: Sequence[Case], do: Sequence[Case]) -> list[dict[str, CausalValue]]: ...

    def outcomes_of(
        self,
        target: str,
        values: Mapping[str, CausalValue],
        held: frozenset[str],
        trials: Sequence[Mapping[str, CausalValue]],
    ) -> list[CausalValue]:
        """The target's value under each trial's changes to `values`. The variables in `held` are not computed again."""
        ...


def bears_on_the_risk(model: Model, name: str) -> bool:
    """Whether a column affects the risk, directly or through a formula."""
    return any(column in model.inputs for column in (name, *model.formulas.dependents([name])))


def parents_in(children: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {child: node for node, nodes in children.items() for child in nodes}


def features_in(children: Mapping[str, Sequence[str]], node: str) -> list[str]:
    return [name for child in children[node] for name in features_in(children, child)] if node in children else [node]
