"""Questions about words, the model and the bot itself."""

from ...explainers.sweep import ordinary_categories
from ...explainers.what_if import Change
from ...models.columns import Value
from ...models.protocol import RiskModel
from ...models.traits import change_limit
from ..answer import Answer, Fault
from ..commands import SLASH_COMMANDS, About, Define, Social, Status, Unknown
from ..scene import Scene


def define(scene: Scene, command: Define) -> list[Answer]:
    model = scene.model
    if command.form == "concept" and command.nodes and model.scoring:
        return [_concept(scene, model.scoring, command.nodes)]
    if not command.nodes:
        if not command.form:
            raise Fault("which_column", command)
        return [Answer("glossary", {"term": command.form}, is_about_case=False, needs=command.form)]
    return [
        _column(scene, command, n) if n in model.column else _concept(scene, scene.scoring, (n,))
        for n in command.nodes[:3]
    ]


def _column(scene: Scene, command: Define, name: str) -> Answer:
    model, column = scene.model, scene.model.column[name]
    codes = [given.value for given in command.values if given.feature == name and column.code_of(given.value)]
    facts = {
        "name": name,
        "code": (column.code_of(codes[0]), codes[0]) if codes else None,
        "profile": model.scoring and model.profiles.get(name),
        "domain": model.causal and str(model.causal.domain(name)),
    }
    return Answer("define", facts, scene.focused(name), is_about_case=False)


def _concept(scene: Scene, model: RiskModel, nodes: tuple[str, ...]) -> Answer:
    """The lowest concept that holds all the nodes."""
    node = nodes[0] if nodes[0] in model.concepts else model.parent.get(nodes[0])
    wanted = {name for other in nodes if other in model.parent for name in model.features_under(other)}
    while node and not wanted <= set(model.features_under(node)):
        node = model.parent[node]
    facts = {"node": node or None, "asked": nodes, "children": list(model.children[node]) if node else None}
    facts["evidence"] = model.concepts[node].evidence if node else None
    return Answer("define_concept", facts, scene.focused(node) if node else None, is_about_case=False)


def examples(scene: Scene) -> list[str]:
    """Questions worth asking next, of this model and this case."""
    state, model = scene.state, scene.model
    upcoming = [item for item in state.listed if state.focus is None and state.last and state.last.intent == "why"]
    facts = {
        "has_case": scene.has_case,
        "case_id": None if scene.has_case else scene.setting.example_case,
        "side": None if not scene.has_case or scene.is_risky is None else "risky" if scene.is_risky else "safe",
        "last": state.last and state.last.intent,
        "next_node": upcoming[0] if upcoming else None,
        "change": _example_change(scene) if scene.has_case else None,
        "is_hypothetical": bool(state.what_ifs),
        "is_cam": model.scoring is not None,
    }
    return scene.setting.renderer.render("examples", **facts).splitlines()


def _example_change(scene: Scene) -> Change | None:
    model = scene.model
    weight = model.scoring.training.importance if model.scoring else {}
    columns = sorted(map(model.column.__getitem__, scene.model.inputs), key=lambda c: -weight.get(c.name, 0))
    names = [
        c.name
        for c in sorted(
            columns,
            key=lambda c: (change_limit(model, c.name) == "fixed" or c.name in model.formulas, not c.is_numeric),
        )
    ]
    for name in names[:5]:
        options: list[Value]
        if model.causal:
            points = model.causal.domain(name).points(5)
            options = [points[len(points) // 2], *points]
        elif model.column[name].holds == "number":
            options = [model.profiles[name].percentiles[at] for at in (50, 25, 75)]
        else:
            options = [] if model.column[name].is_numeric else [*ordinary_categories(scene.scoring, name)]
        if others := [option for option in options if option != scene.case.get(name)]:
            return Change(name, "set", others[0])
    return None


def about(scene: Scene, command: About) -> Answer:
    model, source = scene.model, scene.setting.source
    if command.form == "model":
        facts = {"concepts": len(model.concepts), "description": model.causal.description if model.causal else ""}
    elif command.form == "data":
        protected = [name for name, column in model.column.items() if column.kind == "protected"]
        facts = {"rows": source and source.whole().rows, "protected": protected}
    else:
        return Answer("about_bot", {"examples": examples(scene), "commands": SLASH_COMMANDS}, is_about_case=False)
    return Answer(f"about_{command.form}", facts, is_about_case=False)


def social(_: Scene, command: Social) -> Answer:
    return Answer("social", {"variant": command.form}, is_about_case=False)


def unknown(scene: Scene, command: Unknown) -> Answer:
    if command.form == "column":
        return Answer("fault", {"cause": "no_column"}, is_about_case=False)
    if command.form == "all_said":
        return Answer(
            "all_said",
            {"last": scene.state.last and scene.state.last.intent},
            is_about_case=False,
            covers_what_ifs=True,
        )
    if command.form:
        facts = {"form": command.form, "id": scene.state.case, "changes": scene.net_changes}
        return Answer("unchanged", facts, is_about_case=False, covers_what_ifs=True)
    return Answer("unknown", {"examples": examples(scene)}, is_about_case=False)


def status(scene: Scene, _: Status) -> Answer:
    state = scene.state
    facts = {"id": state.case, "has_case": scene.has_case, "only": state.only, "exclude": state.exclude}
    facts |= {"bounds": state.bounds, "name": scene.record.name if scene.has_case else ""}
    if scene.has_case:
        recorded = scene.after(what_ifs=())
        facts |= {"changes": scene.net_changes, "chance": scene.risk, "case": scene.case}
        facts |= {"recorded_chance": recorded.risk, "recorded": recorded.case}
    return Answer("status", facts, is_about_case=False, covers_what_ifs=True, needs="bounds" * bool(state.bounds))
