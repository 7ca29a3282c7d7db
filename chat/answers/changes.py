"""What-ifs, and taking them back."""

from collections import Counter

from ...explainers.computed import require_computable
from ...explainers.sweep import nearest_valid, ordinary_categories
from ...explainers.what_if import other_roundings
from ...models.base import limits
from ...models.protocol import bears_on_the_risk
from ..commands.base import Command
from ..commands.changes import Reset, Undo, WhatIf
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from . import charts, truths
from .answer import Answer, Route
from .cohort import unscored


def supposing(context: Context, command: WhatIf) -> Context:
    """The context with the command's changes on top of the earlier ones."""
    earlier = context.state.what_ifs
    limits.check("the number of stacked what-ifs", len(earlier) + 1, limits.WHAT_IFS)
    for change in command.changes:
        if context.model.scoring and change.feature == context.model.outcome:
            raise Unanswerable("is_target", name=change.feature)
    return context.after(what_ifs=(*earlier, command.changes))


def what_if(context: Context, command: WhatIf) -> Answer:
    model, scorer = context.scoring, context.scorer
    if not command.changes:
        return _range_of_results(context, command)
    after = supposing(context, command)
    changed = list(dict.fromkeys(change.feature for change in command.changes))
    require_computable(model, context.recorded, [change.feature for change in after.state.changes])
    moved = model.formulas.dependents(changed)
    was, now = scorer.verdict(context.case), scorer.verdict(after.case)
    others = [(case, scorer.verdict(case)) for case in other_roundings(model, context.recorded, after.state.changes)]
    other, otherwise = max(others, key=lambda pair: abs(pair[1].risk - now.risk), default=(after.case, now))
    facts = {
        "rounded_otherwise": {name: value for name, value in other.items() if value != after.case[name]},
        "otherwise": otherwise,
        "changed": changed,
        "unscored": [name for name in changed if not bears_on_the_risk(model, name)],
        "follows": [name for name in moved if name not in changed and after.case[name] != context.case.get(name)],
        "overridden": {name: model.formulas.parents[name] for name in changed if name in model.formulas},
        "before": dict.fromkeys(changed) | context.case,
        "after": after.case,
        "was": was,
        "now": now,
        "recorded": scorer.verdict(context.recorded),
    }
    chart = charts.before_and_after(context, was.risk, now.risk)
    claims = truths.of_a_change(was.risk, now.risk, was.risky, now.risky) if otherwise.risky == now.risky else {}
    caveats = ("no_promise",) if was.risky and not now.risky else ()
    return Answer("what_if", facts, after.focused(changed[-1]), chart=chart, truths=claims, caveats=caveats)


def _range_of_results(context: Context, command: WhatIf) -> Answer:
    """A column was named without a value, as in "what if the income were higher"."""
    model = context.scoring
    name = next((node for node in command.nodes if node in model.column), None)
    if name is None:
        raise Unanswerable("which_change", WhatIf())
    if not bears_on_the_risk(model, name):
        return unscored(context, name)
    require_computable(model, context.case, [name])
    if model.column[name].is_numeric:
        percentiles = model.profiles[name].percentiles
        options = sorted(
            {value for at in (5, 25, 50, 75, 95) for value in nearest_valid(model, name, [percentiles[at]])[:1]}
        )
    else:
        options = ordinary_categories(model, name)[:10]
    results = [(option, context.scorer.verdict(context.with_value(name, option)).risk) for option in options]
    facts = {"name": name, "case": context.case, "chance": context.risk, "results": results}
    return Answer("what_if_range", facts, context.focused(name))


def is_an_edit(command: Command) -> bool:
    """Whether it changes the open case's what-ifs."""
    is_supposing = isinstance(command, WhatIf) and bool(command.changes) and command.group is None
    return is_supposing or isinstance(command, Undo | Reset)


def edited(context: Context, edit: Command) -> Context:
    """The context after a what-if, an undo or a reset."""
    if isinstance(edit, WhatIf):
        return supposing(context, edit)
    if not isinstance(edit, Undo):
        return context.after(what_ifs=(), only=(), exclude=(), bounds=(), plans=())
    steps, names = context.state.what_ifs, context.columns_under(edit.nodes)
    if names:
        kept = (tuple(change for change in step if change.feature not in names) for step in steps)
    else:
        kept = (step for number, step in enumerate(steps, 1) if number != (edit.step or len(steps)))
    return context.after(what_ifs=tuple(filter(None, kept)))


def taking_back(context: Context, command: Undo | Reset) -> Answer:
    after = edited(context, command)
    taken = list((Counter(context.state.changes) - Counter(after.state.changes)).elements())
    facts = {"taken_back": taken, "is_recorded": not after.state.what_ifs, "chance": after.risk, "case": after.case}
    return Answer("undo", facts, after.state)


ROUTES = (Route(WhatIf, what_if), Route(Undo, taking_back), Route(Reset, taking_back))
