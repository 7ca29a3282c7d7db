"""What stays the same through a conversation, and is shared between conversations."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from ..explainers.advice import check_margin, past_the_cutoff
from ..explainers.causal_summaries import CausalPopulation
from ..explainers.cohorts import alternatives
from ..explainers.population import Population
from ..explainers.scoring import Scorer
from ..explainers.ssc import Form
from ..models import limits
from ..models.cases import Cases, cases_in_memory, read_cases
from ..models.causal.cases import causal_cases
from ..models.errors import InputError, Notify, ignore, quoted, unknown
from ..models.loading import demo_cases, load
from ..models.protocol import Model, ReferenceName
from ..models.recorded import Recorded
from ..models.tables.reader import ReadOptions, read_table, table_of
from ..templates.renderer import Renderer
from .intent.values import Values
from .state import VERSION, State


@dataclass(frozen=True)
class Options:
    cases: str | Path | pd.DataFrame | None = None
    case: str | int | None = None
    cutoff: float | None = None
    ssc: Form = "centred"
    reference: ReferenceName | None = None
    templates: str | Path = "default"
    agent: str | None = None
    log: str | Path | None = None
    reading: ReadOptions = ReadOptions()  # noqa: RUF009  It is frozen.
    recorded: str | None = None
    margin: float | None = None


def _model_from(given: Any, options: Options, notify: Notify) -> Model:
    if isinstance(given, str | Path):
        return load(given)
    for own in (given, getattr(given, "model_", None)):
        if isinstance(own, Model):
            return own
    if options.cases is None:
        raise InputError(
            f"a {type(given).__name__} is explained against a table. Give `cases`, or wrap it with a sample."
        )
    from ..models.wrapping.wrap import Wrapping, wrapped

    return wrapped(given, options.cases, Wrapping(cutoff=options.cutoff), [], options.reading, notify)[0]


def _cases_from(source: Any, model: Model, reading: ReadOptions, recorded: Recorded | None, notify: Notify) -> Cases:
    is_in_memory = isinstance(source, pd.DataFrame)
    if is_in_memory and source.empty:
        raise InputError("the table of cases has no rows.")
    if model.causal:
        table = table_of(source, model.column) if is_in_memory else read_table(source, model.column, reading, notify)
        return causal_cases(model.causal, table)
    assert model.scoring
    if is_in_memory:
        return cases_in_memory(model.scoring, source, notify, recorded=recorded)
    return read_cases(model.scoring, source, reading, notify, recorded)


class Setting:
    def __init__(self, model: Any, options: Options, notify: Notify = ignore) -> None:
        for name, given, kind in (
            ("ssc", options.ssc, Form),
            ("reference", options.reference or "typical", ReferenceName),
        ):
            if given not in get_args(kind):
                raise unknown(name, str(given), get_args(kind))
        if options.agent is not None and not options.agent.strip():
            raise InputError("--agent needs a name.")
        if options.agent and options.ssc == "paper":
            raise InputError("--ssc paper is refused for agents, as its reasons can mislead. Use --ssc centred.")
        self.options = options
        self.name = str(model) if isinstance(model, str | Path) else "model"
        self.model = own = _model_from(model, options, notify)
        if options.ssc == "paper" and own.scoring and not own.argument_tree:
            raise InputError("--ssc paper needs a CAM's weights, which a wrapped model lacks. Use --ssc centred.")
        source = demo_cases(model) if options.cases is None else options.cases
        self.recorded = None if options.recorded is None else Recorded(options.recorded)
        if self.recorded and (source is None or not own.scoring):
            raise InputError("--recorded needs --cases, and a model from `whyrisk fit` or `whyrisk wrap`.")
        self.cases = None if source is None else _cases_from(source, own, options.reading, self.recorded, notify)
        self.scorer = Scorer.of(own.scoring, options.cutoff, options.reference, self.cases) if own.scoring else None
        self.reference: ReferenceName = self.scorer.reference_name if self.scorer else options.reference or "typical"
        self.cutoff = self.scorer.cutoff if self.scorer else own.cutoff if options.cutoff is None else options.cutoff
        if own.causal:
            own.causal.check_cutoff(self.cutoff)
        self.margin = options.margin or 0.0
        if own.scoring and self.cutoff and options.margin is None:
            self.margin = own.scoring.margin * self.cutoff / own.scoring.cutoff
        check_margin(self.margin, self.cutoff or 1)
        self.renderer = Renderer(own, self.cutoff, options.templates, notify, **self._facts())
        self.opening = self._opening(is_demo=demo_cases(model) is not None)

    def past_the_cutoff(self, is_safer: bool) -> float:
        """Where advice must land."""
        return past_the_cutoff(self.cutoff or 0, self.margin, is_safer)

    @cached_property
    def nodes(self) -> list[str]:
        return [*self.model.column, *self.model.concepts]

    @cached_property
    def values(self) -> Values:
        return Values(self.model)

    @cached_property
    def population(self) -> Population | CausalPopulation | None:
        if self.cases is None:
            return None
        if self.model.causal:
            return CausalPopulation(self.model.causal, self.cases, self.cutoff)
        return self.scorer and Population(self.scorer, self.cases)

    @cached_property
    def example_case(self) -> str | None:
        """The first clearly high-risk case, else the first high-risk one, else the first."""
        if self.cases is None or self.scorer is None:
            return self.cases and self.cases.id_at(0)
        model = self.scorer.model
        margins = model.logits(model.encoded(self.cases.take(slice(2_000)))) - self.scorer.cutoff_logit
        return self.cases.id_at(int(np.argmax(1 * (margins > 0) + ((margins > 0.25) & (margins < 0.9)))))

    def _facts(self) -> dict[str, Any]:
        model = self.model
        facts = {
            "agent": self.options.agent,
            "form": self.options.ssc,
            "reference_name": self.reference,
            "used": list(model.inputs),
            "target": model.outcome,
            "alternatives": alternatives,
            "formulas": model.formulas.parents,
            "search_limit": limits.JOINT_EVALUATIONS,
            "waiting": [name for name in model.inputs if model.column[name].change == "wait"],
        }
        if (scoring := model.scoring) is None:
            return facts | {"outcome": model.outcome, "risky_outcome": None, "training": None}
        return facts | {
            "outcome": None,
            "risky_outcome": [scoring.target.values.get(value, value) for value in scoring.risky],
            "risky_values": scoring.risky,
            "training": scoring.training,
            "profiles": model.profiles,
            "features": len(model.inputs),
        }

    def _opening(self, is_demo: bool) -> State:
        if self.options.case is not None:
            wanted = str(self.options.case).strip()
            if self.cases is None:
                raise InputError("--case needs a table to find it in. Pass --cases.")
            if len(rows := self.cases.rows_of(wanted)) > 1:
                raise InputError(f"{len(rows)} rows have the id {quoted(wanted)}, so it names no one case.")
            if not rows:
                raise InputError(
                    f"there is no case {quoted(wanted)}. The nearest is {quoted(self.cases.nearest_id(wanted))}."
                )
            return State(VERSION, case=self.cases.id_at(rows[0]))
        if self.cases and (is_demo or self.cases.rows == 1 or self.model.causal):
            return State(VERSION, case=self.example_case)
        has_defaults = self.model.causal and set(self.model.defaults) == set(self.model.inputs)
        return State(VERSION, typed=() if has_defaults else None)
