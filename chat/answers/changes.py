"""What-ifs, and taking them back."""

from collections import Counter

from ...explainers.sweep import holdable, ordinary_categories
from ...models import limits
from ...models.protocol import bears_on_the_risk
from ..answer import Answer, Fault
from ..commands import Command, Reset, Undo, WhatIf
from ..scene import Scene
from . import pictures, truths
from .cohort import unscored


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
    moved = model.formulas.dependents(changed)
    was, now = scorer.verdict(scene.case), scorer.verdict(after.case)
    facts = {
        "changed": changed,
        "unscored": [name for name in changed if not bears_on_the_risk(model, name)],
        "follows": [name for name in moved if name not in changed and after.case[name] != scene.case.get(name)],
        "overridden": {name: model.formulas.parents[name] for name in changed if name in model.formulas},
        "before": dict.fromkeys(changed) | scene.case,
        "after": after.case,
        "was": was,
        "now": now,
        "recorded": scorer.verdict(scene.recorded),
    }
    picture = pictures.before_and_after(scene, was.risk, now.risk)
    held = truths.of_a_change(was.risk, now.risk, was.risky, now.risky)
    caveats = ("no_promise",) if was.risky and not now.risky else ()
    needs = "follows" if facts["follows"] or facts["overridden"] else ""
    return Answer(
        "what_if", facts, after.focused(changed[-1]), needs=needs, picture=picture, truths=held, caveats=caveats
    )


def _range_of_results(scene: Scene, command: WhatIf) -> Answer:
    """A column was named without a value, as in "what if the income were higher"."""
    model = scene.scoring
    name = next((node for node in command.nodes if node in model.column), None)
    if name is None:
        raise Fault("which_change", WhatIf())
    if not bears_on_the_risk(model, name):
        return unscored(scene, name)
    if model.column[name].is_numeric:
        percentiles = model.profiles[name].percentiles
        options = sorted(
            {value for at in (5, 25, 50, 75, 95) for value in holdable(model, name, [percentiles[at]])[:1]}
        )
    else:
        options = ordinary_categories(model, name)[:10]
    results = [(option, scene.scorer.verdict(scene.with_value(name, option)).risk) for option in options]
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
        return scene.after(what_ifs=(), only=(), exclude=(), bounds=(), plans=())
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
