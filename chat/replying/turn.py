"""One question and its answer."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ...explainers.segments import Segment
from ...explainers.what_if import Change
from ...models.protocol import Model
from ..answers.answer import Answer, BarChart
from ..dialogue.requests import stored

_OPTIONAL = ("values", "html", "table")


@dataclass(frozen=True)
class Letter:
    case: str | None
    html: str
    warnings: str
    """For the agent."""


@dataclass(frozen=True)
class Turn:
    text: str
    understood: dict[str, Any]
    answer: str
    case: str | None = None
    risk: float | None = None
    risky: bool | None = None
    hypothetical: bool = False
    reasons: list[dict[str, Any]] = field(default_factory=list)
    factors: list[dict[str, Any]] = field(default_factory=list)
    edges: list[dict[str, Any]] = field(default_factory=list)
    plans: list[dict[str, Any]] = field(default_factory=list)
    values: dict[str, Any] | None = None
    """Every variable of a causal model."""
    html: str | None = None
    """A notice, ready to print."""
    seconds: float = 0.0
    pictures: Sequence[BarChart] = ()
    commands: list[str] = field(default_factory=list)
    """The slash commands that it was carried out as."""
    notices: Sequence[Letter] = ()
    """Each with its own case, which a later request of the message may have left."""
    table: list[dict[str, Any]] | None = None
    """The rows of a tabular answer."""

    @property
    def decision(self) -> str | None:
        return None if self.risky is None else "high" if self.risky else "low"

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        left_out = ("pictures", "notices", *(name for name in _OPTIONAL if getattr(self, name) is None))
        return {name: value for name, value in vars(self).items() if name not in left_out}


def findings(answers: Sequence[Answer], model: Model) -> dict[str, Any]:
    """The answers' records, as the fields of a turn."""
    columns = model.column
    joint = {name: {"columns": [clause.column for clause in own]} for name, own in model.conditions.items()}

    def clauses(changes: Sequence[Change]) -> list[dict[str, Any]]:
        return [{"feature": c.feature, "op": c.op, "value": stored(columns[c.feature], c)} for c in changes]

    table = next((answer.table for answer in answers[::-1] if answer.table is not None), None)
    return {
        "table": table and [{key: own for key, own in row.items() if not isinstance(own, Segment)} for row in table],
        "reasons": [asdict(reason) | joint.get(reason.node, {}) for answer in answers for reason in answer.reasons],
        "factors": [asdict(factor) for answer in answers for factor in answer.factors],
        "edges": [
            {"from": source, "to": target, "relation": relation}
            | ({"witnesses": [columns[source].stored(value) for value in witnesses[0]]} if witnesses else {})
            for answer in answers
            for source, target, relation, *witnesses in answer.edges
        ],
        "plans": [
            {"changes": clauses(plan.changes)}
            | ({} if math.isnan(plan.risk) else {"risk": plan.risk})
            | ({"follows": clauses(plan.follows)} if plan.follows else {})
            for answer in answers
            for plan in answer.plans
        ],
        "html": next((answer.html for answer in answers if answer.html), None),
        "pictures": [answer.chart for answer in answers if answer.chart],
    }
