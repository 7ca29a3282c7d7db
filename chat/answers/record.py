"""Opening a case, and saying what it holds."""

from ..answer import Answer, Fault
from ..commands import Decision, OfOutcomes, Open, Show
from ..scene import Scene

_VALUES_SHOWN = 30


def open_case(scene: Scene, command: Open) -> Answer:
    given: list[str] = []
    if command.values:
        for value in command.values:
            if value.feature not in scene.model.inputs and scene.model.causal:
                raise Fault("computed", name=value.feature)
        scene, given = scene.typing(command.values), [value.feature for value in command.values]
    elif command.case is None:
        raise Fault("which_values" if command.form == "new" else "which_to_open", command)
    else:
        scene = scene.opening(command.case)
    absent = [name for name in scene.model.inputs if given and name not in given]
    facts = {"id": scene.state.case, "case": scene.case, "chance": scene.risk, "given": given, "absent": absent}
    return Answer("open", facts, scene.state, names_its_case=True)


def show(scene: Scene, command: Show) -> Answer:
    case, model = scene.case, scene.model
    target = model.scoring and model.outcome
    names = scene.columns_under(command.nodes)
    for name in names:
        if name not in case:
            raise Fault("not_held", name=name)
    names = names or [name for name in model.column if name in case and name != target]
    shown = names[command.skip :][:_VALUES_SHOWN] or names[:_VALUES_SHOWN]
    facts = {
        "id": scene.state.case,
        "case": case,
        "names": shown,
        "left": max(len(names) - command.skip - len(shown), 0),
    }
    return Answer("show", facts, scene.focused(names[0]) if len(names) == 1 else None, said=len(shown))


def decision(scene: Scene, _: Decision) -> Answer:
    if scene.risk is None:
        return Answer("causal_decision", {"values": scene.case})
    recorded = scene.after(what_ifs=()).risk if scene.state.what_ifs else None
    return Answer("decision", {"chance": scene.risk, "recorded": recorded})


def outcome(scene: Scene, _: OfOutcomes) -> Answer:
    """The true outcome of the open case, and whether the decision matched it."""
    model = scene.scoring
    recorded, verdict = scene.recorded.get(model.target.name), scene.scorer.verdict(scene.recorded)
    recorded = recorded if recorded in model.profiles[model.target.name].counts else None
    facts = {"outcome": recorded, "verdict": verdict, "is_right": (recorded in model.risky) == verdict.risky}
    return Answer("case_outcome", facts, is_about_case=False)
