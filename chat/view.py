"""What the app and the page show of a conversation, beside its turns."""

from dataclasses import dataclass

from ..explainers import ssc
from ..explainers.reinforcement import influence
from ..explainers.shares import factors
from ..models.cases import Cases, words_of_a_name
from ..models.errors import InputError
from ..models.protocol import DECISION
from ..templates.speech import capital, plain
from .answer import Picture
from .answers import pictures
from .conversation import Conversation, scene_of
from .scene import Scene
from .setting import Setting

_MOST_CHILDREN = 40
_MOST_CASES = 100
_SIGNS = {"risky": "+", "safe": "−", "support": "+", "attack": "−", "mixed": "±", "unordered": "?"}


@dataclass(frozen=True)
class Branch:
    node: str
    label: str
    sign: str = "·"
    is_on_path: bool = False
    branches: tuple["Branch", ...] = ()


@dataclass(frozen=True)
class View:
    title: str
    suggestions: list[str]
    verdict: str = ""
    risk: float | None = None
    cutoff: float | None = None
    values: tuple[tuple[str, str, str | None], ...] = ()
    """Each label, its value and, under a what-if, the value on record."""
    tree: Branch | None = None
    is_causal: bool = False
    is_hypothetical: bool = False
    id: str | None = None
    reasons: Picture | None = None


def _argument(scene: Scene, node: str, is_on_path: bool) -> tuple[Branch, ...]:
    if node not in scene.scoring.children:
        return ()
    found = ssc.why(scene.scorer, scene.case, node, scene.setting.options.ssc)
    sides = {reason.node: reason.side for reason in (*found.reasons, *found.left_out)}
    children = (own for own in scene.scoring.children[node] if own not in scene.model.conditions)
    chosen = {reason.node for reason in found.reasons if is_on_path}
    return tuple(
        Branch(
            child,
            plain(scene.speech.label(child)),
            _SIGNS.get(sides.get(child, ""), "·"),
            child in chosen,
            _argument(scene, child, child in chosen),
        )
        for child in list(dict.fromkeys([*sides, *children]))[:_MOST_CHILDREN]
    )


def _influences(scene: Scene, node: str, drawn: set[str]) -> tuple[Branch, ...]:
    """A graph as a tree: a variable with several children is unfolded only once."""
    if node in drawn or len(drawn) > _MOST_CHILDREN:
        return ()
    drawn.add(node)
    branches = []
    for parent in scene.situation.model.parents[node]:
        try:
            sign = _SIGNS.get(influence(scene.situation, parent, node).relation, "·")
        except InputError:
            sign = "?"
        branches.append(
            Branch(parent, plain(scene.speech.label(parent)), sign, sign in "+−", _influences(scene, parent, drawn))
        )
    return tuple(branches)


def view_of(conversation: Conversation) -> View:
    scene, suggestions = scene_of(conversation), conversation.suggestions()
    noun, speech = capital(scene.setting.renderer.term("case")), scene.speech
    if not scene.has_case:
        return View(f"No {noun.lower()} open", suggestions)
    recorded, model = scene.after(what_ifs=()).case, scene.model
    if model.scoring:
        names = [name for name in scene.case if name != model.outcome]
        tree = Branch(DECISION, "decision", "", True, _argument(scene, DECISION, True))
    else:
        names = list(scene.case)
        tree = Branch(
            model.outcome, plain(speech.label(model.outcome)), "", True, _influences(scene, model.outcome, set())
        )
    if scene.risk is None:
        verdict = speech.clause(tree.node, scene.case[tree.node])
    else:
        verdict = f"{scene.setting.renderer.level(bool(scene.is_risky))} {speech.risk(scene.risk)}"
    scored = scene.model.inputs if model.scoring else scene.model.column
    is_changed = {name: scene.case[name] != recorded.get(name) for name in names}
    values = tuple(
        (
            plain(speech.label(name)) + ("" if name in scored else " (not scored)"),
            plain(speech.value(name, scene.case[name], 5)),
            plain(speech.value(name, recorded.get(name), 5)) if is_changed[name] else None,
        )
        for name in sorted(names, key=lambda name: not is_changed[name])
    )
    title = f"{noun} {plain(scene.state.case or '')}".strip() + f", {plain(scene.record.name)}" * bool(
        scene.record.name
    )
    return View(
        title,
        suggestions,
        plain(verdict),
        scene.risk,
        scene.setting.cutoff,
        values,
        tree,
        model.causal is not None,
        bool(scene.state.what_ifs),
        scene.state.case,
        pictures.shares(scene, factors(scene.scorer, scene.case)) if model.scoring else None,
    )


def _found_by(setting: Setting, search: str) -> Cases | None:
    if setting.source is None:
        return None
    if search.lower() in ("high", "low") and setting.population:
        rows = (setting.population.is_risky == (search.lower() == "high")).nonzero()[0]
        return setting.source.whole().subset(rows[:_MOST_CASES])
    found = setting.source.with_id_like(search, _MOST_CASES)
    return found if found.rows else setting.source.named(words_of_a_name(search), _MOST_CASES)


def matching_cases(conversation: Conversation, search: str) -> list[tuple[str, str]]:
    """The id and a summary of the first cases whose id or name holds the search, or that are on the side it names."""
    setting = scene_of(conversation).setting
    cases, speech, found = _found_by(setting, search.strip()), setting.renderer.speech, []
    if cases is None or not cases.rows:
        return []
    population = setting.population_of(cases)
    for row in range(cases.rows):
        record, risks = cases.record(row), population.risks
        level = "high" if population.is_risky[row] else "low "
        side = [] if risks is None else [f"{level} {speech.risk(float(risks[row])):>5}"]
        values = [f"{speech.label(n)} {speech.value(n, record.values[n], 4)}" for n in setting.model.inputs[:3]]
        found.append((cases.id_at(row), plain("  ".join(filter(None, [*side, record.name, ", ".join(values)])))))
    return found
