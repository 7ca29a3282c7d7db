"""What-ifs and advice."""

import dataclasses
from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from ...explainers.advice import recourse
from ...explainers.sweep import holdable, ordinary_categories
from ...models import limits
from ...models.traits import change_limit
from ..answer import Answer, Fault
from ..commands import Command, Options, Recourse, Reset, Undo, WhatIf
from ..scene import Scene
from ..state import Caveat
from . import pictures, truths
from .cohort import unscored
from .reasons import limit


def supposing(scene: Scene, command: WhatIf) -> Scene:
    """The scene with the command's changes on top of the earlier ones."""
    earlier = scene.state.what_ifs
    limits.check("the number of stacked what-ifs", len(earlier) + 1, limits.WHAT_IFS)
    for change in command.changes:
        if scene.model.scoring and change.feature == scene.model.outcome:
            raise Fault("is_target", name=change.feature)
    return scene.after(what_ifs=(*earlier, command.changes))


def what_if(scene: Scene, command: WhatIf) -> Answer:
    model, scorer = scene.scoring, scene.scorer
    if not command.changes:
        return _range_of_results(scene, command)
    after = supposing(scene, command)
    changed = list(dict.fromkeys(change.feature for change in command.changes))
    was, now = scorer.verdict(scene.case), scorer.verdict(after.case)
    facts = {
        "changed": changed,
        "unscored": [name for name in changed if name not in model.inputs],
        "before": dict.fromkeys(changed) | scene.case,
        "after": after.case,
        "was": was,
        "now": now,
        "recorded": scorer.verdict(scene.recorded),
    }
    picture = pictures.before_and_after(scene, was.risk, now.risk)
    held = truths.of_a_change(was.risk, now.risk, was.risky, now.risky)
    caveats = ("no_promise",) if was.risky and not now.risky else ()
    return Answer("what_if", facts, after.focused(changed[-1]), picture=picture, truths=held, caveats=caveats)


def _range_of_results(scene: Scene, command: WhatIf) -> Answer:
    """A column was named without a value, as in "what if the income were higher"."""
    model = scene.scoring
    name = next((node for node in command.nodes if node in model.column), None)
    if name is None:
        raise Fault("which_change", WhatIf())
    if name not in model.inputs:
        return unscored(scene, name)
    if model.column[name].is_numeric:
        percentiles = model.profiles[name].percentiles
        options = sorted(
            {value for at in (5, 25, 50, 75, 95) for value in holdable(model, name, [percentiles[at]])[:1]}
        )
    else:
        options = ordinary_categories(model, name)[:10]
    results = [(option, scene.scorer.verdict({**scene.case, name: option}).risk) for option in options]
    facts = {"name": name, "case": scene.case, "chance": scene.risk, "results": results}
    return Answer("what_if_range", facts, scene.focused(name))


def is_an_edit(command: Command) -> bool:
    """Whether it changes the open case's what-ifs."""
    is_supposing = isinstance(command, WhatIf) and bool(command.changes) and command.group is None
    return is_supposing or isinstance(command, Undo | Reset)


def edited(scene: Scene, edit: Command) -> Scene:
    if isinstance(edit, WhatIf):
        return supposing(scene, edit)
    if not isinstance(edit, Undo):
        return scene.after(what_ifs=(), only=(), exclude=(), plans=())
    steps, names = scene.state.what_ifs, scene.columns_under(edit.nodes)
    if names:
        kept = (tuple(change for change in step if change.feature not in names) for step in steps)
    else:
        kept = (step for number, step in enumerate(steps, 1) if number != (edit.step or len(steps)))
    return scene.after(what_ifs=tuple(filter(None, kept)))


def taking_back(scene: Scene, command: Undo | Reset) -> Answer:
    after = edited(scene, command)
    taken = list((Counter(scene.state.changes) - Counter(after.state.changes)).elements())
    facts = {"taken_back": taken, "is_recorded": not after.state.what_ifs, "chance": after.risk, "case": after.case}
    return Answer("undo", facts, after.state)


def limited(scene: Scene, command: Recourse) -> Scene:
    """Limits add up while the case is open. Naming a column one way lifts the other."""
    only, exclude = scene.columns_under(command.only), scene.columns_under(command.exclude)
    excluded = [name for name in dict.fromkeys([*scene.state.exclude, *exclude]) if name not in only]
    return scene.after(only=tuple(only or (n for n in scene.state.only if n not in exclude)), exclude=tuple(excluded))


def offered(advise: Callable[[Scene, Recourse], Answer], scene: Scene, command: Recourse) -> list[Answer]:
    """Advice on either kind of model, with its plans to try by number, and a word on any bound that it ignores."""
    answer = advise(scene, command)
    plans = tuple(tuple(changes) for changes, _ in answer.plans)
    state, held = replace(answer.state or scene.state, plans=plans), {"any": truths.truth(plans)}
    answer = dataclasses.replace(answer, state=state, truths={} if answer.template == "limit" else held)
    return [answer, Answer("asides", {"aside": "no_bounds"}, is_about_case=False)] if command.bounds else [answer]


def options(advise: Callable[[Scene, Recourse], Answer], scene: Scene, _: Options) -> Answer:
    """What the applicant can do now, about the case as recorded."""
    recorded = scene.after(what_ifs=())
    advised = None if recorded.is_risky is False else advise(recorded, Recourse())
    plans = advised.plans[:1] if advised else ()
    found = advised and advised.facts.get("advice")
    facts = {
        "chance": recorded.risk,
        "case": recorded.case,
        "plans": plans,
        "plan": found and next(iter(found.plans), None),
    }
    facts |= {"only": scene.state.only, "exclude": scene.state.exclude}
    caveats = ("no_promise",) if plans and recorded.is_risky else ()
    state = replace(scene.state, plans=tuple(tuple(changes) for changes, _ in plans))
    return Answer("options", facts, state, is_about_case=False, plans=plans, caveats=caveats)


def advice(scene: Scene, command: Recourse) -> Answer:
    model = scene.scoring
    if len(command.nodes) == 1 and command.nodes[0] in model.column and not command.exclude:
        return limit(scene, command.nodes[0])
    scene = limited(scene, replace(command, only=command.only or command.nodes))
    only, exclude = scene.state.only, scene.state.exclude
    found = recourse(scene.scorer, scene.case, only, exclude)
    advised = {change.feature for plan in found.plans for change in plan.changes}
    facts = {
        "advice": found,
        "case": scene.case,
        "only": only,
        "exclude": exclude,
        "premise": command.premise,
        "fixed": [name for name in only if name not in model.inputs or change_limit(model, name) == "fixed"],
        "is_unlimited": any(model.column[name].change is None for name in advised),
    }
    stated: dict[Caveat, object] = {
        "independent": True,
        "unlimited": facts["is_unlimited"],
        "no_promise": scene.is_risky,
    }
    caveats = tuple(caveat for caveat, applies in stated.items() if applies and found.plans)
    return Answer("recourse", facts, scene.state, plans=[(p.changes, p.risk) for p in found.plans], caveats=caveats)
