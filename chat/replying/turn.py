"""One question and its answer."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from ...explainers.segments import Segment
from ...explainers.what_if import Change
from ...models.columns.column import Value
from ...models.policy.file import Outcome
from ...models.protocol import Model
from ...templates.pictures.kinds import Picture
from ..answers.answer import Answer
from ..answers.applying import Step
from ..commands.base import Unknown
from ..dialogue.context import Context
from ..dialogue.requests import stored, understood
from ..readers.exact.slash_forms import slash_form
from ..readers.protocol import ReaderName

FOR_SHELLS = ("notices", "replies", "how_read", "footnote", "in_words")
OPTIONAL = ("values", "html", "table", "outcome", "version", "rules", "recorded_outcome", "taken", "reader_fault")


@dataclass(frozen=True)
class Letter:
    case: str | None
    html: str
    warnings: str
    """For the agent."""


@dataclass(frozen=True)
class Link:
    kind: Literal["plan", "choice", "yes", "case", "more"]
    text: str
    """The line of the answer that states the plan, the choice or the question, or else the label of a button."""
    message: str
    """What a click on it asks."""


@dataclass(frozen=True)
class TableFile:
    name: str
    text: str
    """As CSV."""

    @property
    def for_a_spreadsheet(self) -> str:
        """Excel reads a file as UTF-8 only after this mark, which pandas skips."""
        return "\ufeff" * (not self.text.isascii()) + self.text


@dataclass(frozen=True)
class Evaluation:
    """The values that a reply was computed from, and what the model made of them."""

    case: str | None
    inputs: dict[str, Value]
    what_ifs: Sequence[Change]
    risk: float | None
    risky: bool | None
    values: dict[str, Value] | None
    """The outcome of a causal model."""
    policy: dict[str, Any] | None = None


@dataclass(frozen=True)
class Part:
    """The reply to one request of a message."""

    case: str | None
    """None if it is about no recorded case: about many, about the model, or a question back."""
    hypothetical: bool
    """It gives figures under the what-ifs, and not only the recorded ones."""
    answer: str
    intent: str = ""
    heading: str = ""
    """Names its case, typed or recorded, wherever it is shown, copied or saved. Empty if it is about none."""
    call_heading: str = ""
    """Names the case that is open after it."""
    is_of_many: bool = False
    """It is about many cases, and so no part of the call that it fell in."""
    changes_the_call: bool = False
    """It closed the open case, or opened another."""
    other_cases: Sequence[str] = ()
    """Those that it compares with, lists or closes."""
    evaluations: Sequence[Evaluation] = ()
    notices: Sequence[Letter] = ()
    pictures: Sequence[Picture] = ()
    """Empty unless a shell has called `show_pictures`."""
    table: list[dict[str, Any]] | None = None
    table_files: Sequence[TableFile] = ()
    leads: Sequence[str] = ()
    """For each row of the table that it shows, the slash command that lists that row's cases or opens its case."""
    links: Sequence[Link] = ()
    addressee: str = ""
    """The answer's first line, if that only says that it is for the agent."""

    @property
    def shown(self) -> str:
        """The answer on a screen, which sets the customer's words apart by their look."""
        return self.answer.removeprefix(f"{self.addressee}\n")

    def to_json(self) -> dict[str, Any]:
        return {"case": self.case, "hypothetical": self.hypothetical, "answer": self.answer}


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
    commands: list[str] = field(default_factory=list)
    """The slash commands that it was carried out as."""
    notices: Sequence[Letter] = ()
    """Each with its own case, which a later request of the message may have left."""
    table: list[dict[str, Any]] | None = None
    """The rows of a tabular answer."""
    outcome: Outcome | None = None
    version: str | None = None
    rules: list[str] | None = None
    """These three are what a policy gives for the open case: its outcome, the version and the rules that fired."""
    recorded_outcome: Outcome | None = None
    read_by: ReaderName = "exact"
    reader_fault: str | None = None
    """Why the built-in reader stood in for the language model."""
    read_as: str = ""
    """How free text was read, in a few words."""
    alternatives: list[dict[str, Any]] = field(default_factory=list)
    """Other readings, each a `label` and the `commands` that give it from the state before this turn."""
    taken: dict[str, Any] | None = None
    """If the turn took an alternative: the message, and how it was read at first."""
    how_read: str = ""
    footnote: str = ""
    """Lines to show beside the answer. `footnote` adds the alternatives to `how_read`, for a shell without buttons."""
    in_words: str = ""
    """What a slash command asked. Only the page fills it in."""
    replies: Sequence[Part] = ()
    """`parts`, with what the shells need to know of each."""

    @property
    def parts(self) -> list[dict[str, Any]]:
        return [reply.to_json() for reply in self.replies]

    @property
    def pictures(self) -> list[Picture]:
        return [picture for reply in self.replies for picture in reply.pictures]

    @property
    def decision(self) -> str | None:
        return None if self.risky is None else "high" if self.risky else "low"

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        left_out = (*FOR_SHELLS, *(name for name in OPTIONAL if getattr(self, name) is None))
        return {name: value for name, value in vars(self).items() if name not in left_out} | {"parts": self.parts}


def turn_of(text: str, steps: Sequence[Step], replies: Sequence[Part]) -> Turn:
    """The turn as a whole. Its case, risk and values are those that its last request left."""
    context, columns = steps[-1].after, steps[-1].after.model.column
    is_causal = context.has_case and context.model.causal
    done = (command for step in steps for command in step.done if not isinstance(command, Unknown))
    return Turn(
        text=text,
        understood=understood([step.resolved for step in steps], columns),
        answer="\n".join(reply.answer for reply in replies),
        case=context.state.case,
        risk=context.risk if context.has_case else None,
        risky=context.is_risky if context.has_case else None,
        hypothetical=bool(context.state.what_ifs),
        values={name: columns[name].stored(value) for name, value in context.case.items()} if is_causal else None,
        commands=[slash_form(command, context.resources.values) for command in done],
        replies=replies,
        **_findings(
            [answer for step in steps for answer in step.answers],
            context.policy if context.is_under_a_policy else context.model,
        ),
        **_ruling_of(context),
    )


def table_of(answers: Sequence[Answer]) -> list[dict[str, Any]] | None:
    """The rows of the last answer that has a table."""
    table = next((answer.table for answer in answers[::-1] if answer.table is not None), None)
    if table is None:
        return None
    return [{key: cell for key, cell in row.items() if not isinstance(cell, Segment)} for row in table]


def _ruling_of(context: Context) -> dict[str, Any]:
    """The fields of a turn that a policy adds."""
    if not context.is_under_a_policy or not context.has_case:
        return {}
    ruling, recorded = context.ruling, context.as_decided.decided.recorded
    rules = [result.rule.name for result in ruling.fired]
    return {"outcome": ruling.outcome, "version": ruling.version.name, "rules": rules, "recorded_outcome": recorded}


def _findings(answers: Sequence[Answer], model: Model) -> dict[str, Any]:
    """The answers' records, as the fields of a turn."""
    columns = model.column
    joint = {name: {"columns": [clause.column for clause in clauses]} for name, clauses in model.conditions.items()}

    def as_json(changes: Sequence[Change]) -> list[dict[str, Any]]:
        return [{"feature": c.feature, "op": c.op, "value": stored(columns[c.feature], c)} for c in changes]

    return {
        "table": table_of(answers),
        "reasons": [
            *({"node": name, "side": "risky", "contribution": None, "rule": True} for a in answers for name in a.rules),
            *(asdict(reason) | joint.get(reason.node, {}) for answer in answers for reason in answer.reasons),
        ],
        "factors": [asdict(factor) for answer in answers for factor in answer.factors],
        "edges": [
            {"from": source, "to": target, "relation": relation}
            | ({"witnesses": [columns[source].stored(value) for value in witnesses[0]]} if witnesses else {})
            for answer in answers
            for source, target, relation, *witnesses in answer.edges
        ],
        "plans": [
            {"changes": as_json(plan.changes)}
            | ({} if math.isnan(plan.risk) else {"risk": plan.risk})
            | ({"follows": as_json(plan.follows)} if plan.follows else {})
            for answer in answers
            for plan in answer.plans
        ],
        "html": next((answer.html for answer in answers if answer.html), None),
    }
