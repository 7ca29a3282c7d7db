"""Commands: what a turn does, with everything filled in. One class for each kind, tagged by its intent.

A field means the same in every class that has it, so slash forms and follow-ups need no code for a new kind.
"""

from functools import cache
from typing import Any, ClassVar, Literal, get_args

import msgspec

from ...explainers.cohorts import Filter, Group
from ...explainers.scoring import Side
from ...explainers.what_if import Change
from ...models.columns.column import Record

Term = Literal[
    "cutoff", "risk", "reference", "logit", "share", "auc", "accuracy", "precision", "recall", "edge", "concept",
    "gini", "ks", "brier", "calibration", "psi", "impact", "",
]  # fmt: skip


class Command(Record, frozen=True, tag_field="intent"):
    is_question: ClassVar[bool] = True
    """It can be asked again, of another case or column."""
    is_about_a_case: ClassVar[bool] = True
    """Unless it is given a group."""

    @property
    def intent(self) -> str:
        return intent_of(type(self))

    @property
    def fields(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)


class Open(Command, frozen=True, tag="open"):
    is_question = False
    case: str | None = None
    values: tuple[Change, ...] = ()
    """Those of a case that is in no table."""
    form: Literal["", "new"] = ""


class Show(Command, frozen=True, tag="show"):
    form: Literal["", "riskiest", "safest", "recorded"] = ""
    nodes: tuple[str, ...] = ()
    top: int | None = None
    skip: int = 0
    """Items already said."""
    group: Group | None = None
    by: str | None = None


class Decision(Command, frozen=True, tag="decision"):
    changes: tuple[Change, ...] = ()
    """Only for a group. A case's changes are a command of their own."""
    group: Group | None = None
    by: str | None = None


class Why(Command, frozen=True, tag="why"):
    form: Literal["", "top", "safe", "risky"] = ""
    nodes: tuple[str, ...] = ()
    top: int | None = None
    skip: int = 0
    premise: Side | None = None
    """The side that the question takes for granted, or that it wants to reach."""
    changes: tuple[Change, ...] = ()
    group: Group | None = None
    by: str | None = None


class Path(Command, frozen=True, tag="path"):
    form: Literal["", "tree", "sum"] = ""
    nodes: tuple[str, ...] = ()


class Effect(Command, frozen=True, tag="effect"):
    form: Literal["", "why", "enough"] = ""
    nodes: tuple[str, ...] = ()
    values: tuple[Change, ...] = ()
    """Asked about or claimed, and not supposed."""
    changes: tuple[Change, ...] = ()
    group: Group | None = None
    by: str | None = None


class Edges(Command, frozen=True, tag="edges"):
    form: Literal["", "from"] = ""
    nodes: tuple[str, ...] = ()


class WhatIf(Command, frozen=True, tag="what_if"):
    nodes: tuple[str, ...] = ()
    """Columns whose new value is still to come."""
    changes: tuple[Change, ...] = ()
    unit: str = ""
    """The unit of time that the last change was spoken in, if not the column's own. A correction keeps it."""
    group: Group | None = None
    by: str | None = None


class Recourse(Command, frozen=True, tag="recourse"):
    form: Literal["", "lower", "free"] = ""
    nodes: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    premise: Side | None = None
    bounds: tuple[Filter, ...] = ()


class Compare(Command, frozen=True, tag="compare"):
    other: str | None = None


class OfAGroup(Command, frozen=True):
    is_about_a_case = False
    group: Group = Group()
    changes: tuple[Change, ...] = ()
    by: str | None = None


class Importance(OfAGroup, frozen=True, tag="importance"):
    form: Literal["", "least"] = ""
    nodes: tuple[str, ...] = ()
    top: int | None = None
    skip: int = 0


class Count(OfAGroup, frozen=True, tag="count"):
    pass


class Statistic(OfAGroup, frozen=True, tag="statistic"):
    nodes: tuple[str, ...] = ()
    with_case: bool = False
    """The open case's own value is given too."""


class OfOutcomes(Command, frozen=True):
    is_about_a_case = False
    group: Group | None = Group()
    """None for the open case."""
    changes: tuple[Change, ...] = ()
    by: str | None = None


class Labels(OfOutcomes, frozen=True, tag="labels"):
    pass


class Performance(OfOutcomes, frozen=True, tag="performance"):
    pass


class Mistakes(OfOutcomes, frozen=True, tag="mistakes"):
    pass


class Interactions(OfAGroup, frozen=True, tag="interactions"):
    nodes: tuple[str, ...] = ()


class Rates(OfAGroup, frozen=True, tag="rates"):
    pass


class Reasons(OfAGroup, frozen=True, tag="reasons"):
    nodes: tuple[str, ...] = ()
    top: int | None = None


class Cutoff(OfAGroup, frozen=True, tag="cutoff"):
    form: Literal["", "approve", "cost", "bad"] = ""
    figure: float | None = None
    """A cut-off or, with a form, the aim that one is sought for."""


class Fairness(OfAGroup, frozen=True, tag="fairness"):
    """A filter on the column itself sets those who meet it beside the others."""

    nodes: tuple[str, ...] = ()


class Drift(OfAGroup, frozen=True, tag="drift"):
    nodes: tuple[str, ...] = ()
    top: int | None = None


class Define(Command, frozen=True, tag="define"):
    is_about_a_case = False
    form: Term = ""
    nodes: tuple[str, ...] = ()
    values: tuple[Change, ...] = ()


class About(Command, frozen=True, tag="about"):
    is_question = is_about_a_case = False
    form: Literal["", "bot", "model", "data"] = ""


class Say(Command, frozen=True, tag="say"):
    pass


class Notice(Command, frozen=True, tag="notice"):
    group: Group | None = None


class Dispute(Command, frozen=True, tag="dispute"):
    is_question = False
    nodes: tuple[str, ...] = ()
    values: tuple[Change, ...] = ()


class Undo(Command, frozen=True, tag="undo"):
    is_question = False
    nodes: tuple[str, ...] = ()
    step: int | None = None
    """Which what-if, from 1. By default, the last."""


class Reset(Command, frozen=True, tag="reset"):
    is_question = False


class Status(Command, frozen=True, tag="status"):
    is_question = False


class Options(Command, frozen=True, tag="options"):
    pass


class Social(Command, frozen=True, tag="social"):
    is_question = is_about_a_case = False
    form: Literal["", "hello", "thanks", "bye"] = ""


class Unknown(Command, frozen=True, tag="unknown"):
    """Nothing is carried out. The form says why."""

    is_question = is_about_a_case = False
    form: Literal["", "aside", "stay", "refused", "column", "bound", "all_said"] = ""


AnyCommand = (
    Open | Show | Decision | Why | Path | Effect | Edges | WhatIf | Recourse | Compare | Importance | Count | Statistic
    | Labels | Performance | Mistakes | Interactions | Define | About | Say | Notice | Dispute | Undo | Reset | Status
    | Social | Unknown | Options | Rates | Reasons | Cutoff | Fairness | Drift
)  # fmt: skip
Commands = tuple[AnyCommand, ...]


def intent_of(kind: type[Command]) -> str:
    return str(kind.__struct_config__.tag)


@cache
def forms_of(kind: type[Command]) -> tuple[str, ...]:
    found = (get_args(field.type) for field in msgspec.structs.fields(kind) if field.name == "form")
    return tuple(filter(None, next(found, ())))


def built(kind: Any, fields: dict[str, Any]) -> Any:
    """A command of this kind, from those of the fields that it has."""
    return kind(**{name: value for name, value in fields.items() if name in kind.__struct_fields__})


KINDS: dict[str, type[Command]] = {intent_of(kind): kind for kind in get_args(AnyCommand)}
INTENTS = (*KINDS, "more", "clarify")
"""`more` resolves to the command that it goes on with, and `clarify` is the bot's own question."""
SLASH_COMMANDS = [f"/{intent}" for intent in INTENTS if intent not in ("social", "clarify", "unknown")]
