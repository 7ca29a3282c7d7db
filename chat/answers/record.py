"""Opening a case, and saying what it holds."""

from ..answer import Answer, Fault
from ..commands import Decision, OfOutcomes, Open, Show
from ..scene import Scene
from . import truths

_VALUES_SHOWN = 30
_WHOSE = ("name", "address")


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
    worked_out = [name for name in scene.model.formulas.parents if scene.case.get(name) is not None]
    absent = [name for name in scene.model.inputs if given and name not in (*given, *worked_out)]
    facts = {"id": scene.state.case, "case": scene.case, "chance": scene.risk, "given": given, "absent": absent}
    return Answer("open", facts | {"name": scene.record.name}, scene.state, names_its_case=True)


def show(scene: Scene, command: Show) -> Answer:
    recorded, model = scene.after(what_ifs=()).case, scene.model
    case = recorded if command.form == "recorded" else scene.case
    if kind := next(
        (own for node in command.nodes if (own := getattr(model.column.get(node), "kind", "")) in _WHOSE), None
    ):
        return Answer(
            "whose", {"kind": kind, "name": scene.record.name, "address": scene.record.address}, is_about_case=False
        )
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
        "recorded": recorded,
        "names": shown,
        "left": max(len(names) - command.skip - len(shown), 0),
    }
    if len(names) > 1:
        return Answer("show", facts, is_about_case=command.form != "recorded", said=len(shown))
    name, held = shown[0], {}
    if scene.speech.is_flag(name, case[name]):
        held["named"] = truths.truth(scene.speech.is_so(name, case[name]))
    held |= {
        f"is {own}": truths.truth(own == case[name]) for own in (case[name], *scene.setting.values.categories(name))
    }
    return Answer("show", facts, scene.focused(name), command.form != "recorded", said=1, truths=held)


def decision(scene: Scene, _: Decision) -> Answer:
    if scene.risk is None:
        return Answer("causal_decision", {"values": scene.case})
    recorded, is_risky = scene.after(what_ifs=()), bool(scene.is_risky)
    if not scene.state.what_ifs:
        facts = {"chance": scene.risk, "recorded": None}
        return Answer("decision", facts, truths=truths.of_a_decision(is_risky), caveats=("no_promise",))
    held = truths.of_a_change(recorded.risk or 0, scene.risk, bool(recorded.is_risky), is_risky)
    return Answer("decision", {"chance": scene.risk, "recorded": recorded.risk}, truths=held, caveats=("no_promise",))


def outcome(scene: Scene, _: OfOutcomes) -> Answer:
    """The true outcome of the open case, and whether the decision matched it."""
    model = scene.scoring
    recorded, verdict = scene.recorded.get(model.target.name), scene.scorer.verdict(scene.recorded)
    recorded = recorded if recorded in model.profiles[model.target.name].counts else None
    facts = {"outcome": recorded, "verdict": verdict, "is_right": (recorded in model.risky) == verdict.risky}
    is_bad = recorded in model.risky
    held = {"right": truths.truth(facts["is_right"]), "wrong": truths.truth(not facts["is_right"])}
    held |= {"fails": truths.truth(is_bad), "passes": truths.truth(not is_bad)}
    return Answer("case_outcome", facts, is_about_case=False, truths={} if recorded is None else held)
