"""Opening a case, and saying what it holds."""

import numpy as np

from ...models.cam import CAM
from ..answer import Answer, Fault
from ..requests import Request
from ..scene import Scene
from ..state import VERSION, State
from .cohort import cohort_of

_VALUES_SHOWN = 30


def open_case(scene: Scene, request: Request) -> Answer:
    given: list[str] = []
    if request.values:
        for value in request.values:
            if value.feature not in scene.setting.used and not isinstance(scene.model, CAM):
                raise Fault("computed", name=value.feature)
        scene, given = Scene(scene.setting, State(VERSION, typed=request.values)), [v.feature for v in request.values]
    elif request.variant == "new":
        raise Fault("which_values")
    else:
        scene = scene.opening(request.case or _next_case(scene, request))
    absent = [name for name in scene.setting.used if given and name not in given]
    facts = {"id": scene.state.case, "case": scene.case, "chance": scene.risk, "given": given, "absent": absent}
    return Answer("open", facts, scene.state)


def _next_case(scene: Scene, request: Request) -> str:
    """The case after the open one, among those on the side or in the cohort asked for."""
    if request.variant == "previous" and scene.state.earlier_case and not (request.where or request.premise):
        return scene.state.earlier_case
    cohort = cohort_of(scene, request)
    rows = cohort.rows
    if request.premise:
        rows = rows[cohort.population.is_risky[rows] == (request.premise == "risky")]
    if not len(rows):
        raise Fault("no_such_cases")
    current = -1 if scene.state.case is None else scene.row_of(scene.state.case)
    at = (
        np.searchsorted(rows, current) - 1 if request.variant == "previous" else np.searchsorted(rows, current, "right")
    )
    return cohort.population.cases.id_at(int(rows[at % len(rows)]))


def show(scene: Scene, request: Request) -> Answer:
    case, model = scene.case, scene.model
    target = model.target.name if isinstance(model, CAM) else None
    names = scene.columns_under(request.nodes)
    for name in names:
        if name not in case:
            raise Fault("not_held", name=name)
    names = names or [name for name in model.column if name in case and name != target]
    shown = names[request.skip :][:_VALUES_SHOWN] or names[:_VALUES_SHOWN]
    facts = {
        "id": scene.state.case,
        "case": case,
        "names": shown,
        "left": max(len(names) - request.skip - len(shown), 0),
    }
    return Answer("show", facts, scene.focused(names[0]) if len(names) == 1 else None, said=len(shown))


def decision(scene: Scene, _: Request) -> Answer:
    if scene.risk is None:
        return Answer("causal_decision", {"values": scene.case})
    recorded = scene.after(what_ifs=()).risk if scene.state.what_ifs else None
    return Answer("decision", {"chance": scene.risk, "recorded": recorded})


def outcome(scene: Scene, _: Request) -> Answer:
    """The true outcome of the open case, and whether the decision matched it."""
    model = scene.cam
    recorded, verdict = scene.recorded.get(model.target.name), scene.scorer.verdict(scene.recorded)
    recorded = recorded if recorded in model.profiles[model.target.name].counts else None
    facts = {"outcome": recorded, "verdict": verdict, "is_right": (recorded in model.risky) == verdict.risky}
    return Answer("case_outcome", facts, is_about_case=False)
