"""What stays the same through a conversation, and is shared between conversations."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from ..explainers.causal_summaries import CausalPopulation
from ..explainers.cohorts import alternatives
from ..explainers.population import Population
from ..explainers.scoring import Scorer
from ..explainers.ssc import Form
from ..models import limits
from ..models.cam import CAM, ReferenceName
from ..models.cam_file import cam_hash
from ..models.cases import Cases, cases_in_memory, read_cases
from ..models.causal.cases import causal_cases
from ..models.causal.model import CausalModel
from ..models.errors import InputError, Notify, ignore, quoted, unknown
from ..models.loading import demo_cases, load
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
    reference: ReferenceName = "typical"
    templates: str | Path = "default"
    agent: str | None = None
    log: str | Path | None = None
    reading: ReadOptions = ReadOptions()  # noqa: RUF009  It is frozen.


def _cases_from(source: Any, model: CAM | CausalModel, reading: ReadOptions, notify: Notify) -> Cases:
    is_in_memory = isinstance(source, pd.DataFrame)
    if is_in_memory and source.empty:
        raise InputError("the table of cases has no rows.")
    if isinstance(model, CAM):
        return cases_in_memory(model, source, notify) if is_in_memory else read_cases(model, source, reading, notify)
    table = table_of(source, model.column) if is_in_memory else read_table(source, model.column, reading, notify)
    return causal_cases(model, table)


class Setting:
    def __init__(self, model: Any, options: Options, notify: Notify = ignore) -> None:
        for name, kind in (("ssc", Form), ("reference", ReferenceName)):
            if getattr(options, name) not in get_args(kind):
                raise unknown(name, str(getattr(options, name)), get_args(kind))
        if options.agent is not None and not options.agent.strip():
            raise InputError("--agent needs a name.")
        if options.agent and options.ssc == "paper":
            raise InputError("--ssc paper is refused for agents, as its reasons can mislead. Use --ssc centred.")
        self.options = options
        self.name = str(model) if isinstance(model, str | Path) else "model"
        self.model: CAM | CausalModel = (
            load(model) if isinstance(model, str | Path) else getattr(model, "model_", model)
        )
        source = demo_cases(model) if options.cases is None else options.cases
        self.cases = None if source is None else _cases_from(source, self.model, options.reading, notify)
        self.cutoff = self.model.cutoff if options.cutoff is None else options.cutoff
        if isinstance(self.model, CAM):
            self.scorer = Scorer.of(self.model, self.cutoff, options.reference, self.cases)
        else:
            self.model.check_cutoff(self.cutoff)
        self.renderer = Renderer(self.model, self.cutoff, options.templates, notify, **self._facts())
        self.opening = self._opening(is_demo=demo_cases(model) is not None)

    @property
    def used(self) -> list[str]:
        """The columns or inputs that the model computes from."""
        return list(self.model.leaves if isinstance(self.model, CAM) else self.model.exogenous)

    @cached_property
    def nodes(self) -> list[str]:
        return [*self.model.column, *getattr(self.model, "concepts", ())]

    @cached_property
    def values(self) -> Values:
        return Values(self.model)

    @cached_property
    def model_hash(self) -> str:
        return cam_hash(self.model) if isinstance(self.model, CAM) else self.model.hash

    @cached_property
    def population(self) -> Population | CausalPopulation | None:
        if self.cases is None:
            return None
        if isinstance(self.model, CAM):
            return Population(self.scorer, self.cases)
        return CausalPopulation(self.model, self.cases, self.cutoff)

    @cached_property
    def example_case(self) -> str | None:
        """The first clearly high-risk case, else the first high-risk one, else the first."""
        if self.cases is None or not isinstance(self.model, CAM):
            return self.cases and self.cases.id_at(0)
        first_rows = self.model.leaf_strengths_of_rows(self.cases.take(slice(2_000)))
        margins = self.model.logits(first_rows) - self.scorer.cutoff_logit
        return self.cases.id_at(int(np.argmax(1 * (margins > 0) + ((margins > 0.25) & (margins < 0.9)))))

    def _facts(self) -> dict[str, Any]:
        model = self.model
        facts = {
            "agent": self.options.agent,
            "form": self.options.ssc,
            "reference_name": self.options.reference,
            "used": self.used,
            "alternatives": alternatives,
            "search_limit": limits.JOINT_EVALUATIONS,
            "waiting": [name for name in self.used if model.column[name].change == "wait"],
        }
        if isinstance(model, CausalModel):
            return facts | {"target": model.outcome, "outcome": model.outcome, "risky_outcome": None, "training": None}
        return facts | {
            "target": model.target.name,
            "outcome": None,
            "risky_outcome": [model.target.values.get(value, value) for value in model.risky],
            "training": model.training,
            "profiles": model.profiles,
            "features": len(model.leaves),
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
        if self.cases and (is_demo or self.cases.rows == 1 or isinstance(self.model, CausalModel)):
            return State(VERSION, case=self.example_case)
        has_defaults = isinstance(self.model, CausalModel) and set(self.model.defaults) == set(self.model.exogenous)
        return State(VERSION, typed=() if has_defaults else None)
