"""Requests that go on from the last turn: "and 24?", "sorry, 36", "two years instead", "same for 12"."""

from dataclasses import replace

from ..commands.arguments import Arguments
from ..commands.base import Commands, Unknown
from ..commands.call import Close, Dispute, Open
from ..commands.changes import Recourse, Undo, WhatIf
from ..commands.many_cases import Count, Rates
from ..commands.one_case import Compare, Effect
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.requests import FOLLOW_UPS
from ..dialogue.state import State


def going_on(act: str, case: str | None, new: Arguments, context: Context) -> Commands:
    """The commands of a follow-up. Empty if the request stands by itself, or only takes back what-ifs."""
    if case is None and new.is_in_words and (regrouped := _with_other_filters(act, new, context)):
        return regrouped
    in_force = {change.feature for change in context.state.changes}
    if act == "undo" and any(change.feature not in in_force for change in new.changes):
        act = "instead"  # To take back with a new value is to try that value instead.
    if act == "instead" and new.is_only_nodes and in_force.issuperset(new.nodes):
        return ()
    if act == "instead" and new.changes and case is None and context.history.last_group is None:
        return WhatIf(changes=new.changes, unit=new.unit).instead(new.nodes, context.history)
    if act not in (*FOLLOW_UPS, "instead"):
        return ()
    if case is not None:
        return _for_another_case(case, new, context.state)
    return (act == "fix" and _corrected(new, context)) or _repeated(new, context)


def _with_other_filters(act: str, new: Arguments, context: Context) -> Commands:
    """After a question about a group, words for setting or lifting a limit are about its filters."""
    state, last, group = context.state, context.state.last, context.history.last_group
    if last is None or group is None or new.scope == "case":
        return ()
    is_lifting, rest = act == "undo" or new.form == "free", replace(new, form="")
    if is_lifting and rest.is_only_nodes and set(new.nodes) <= {condition.feature for condition in group.filters}:
        return (last.updated(Arguments(group=group.without(new.nodes))),)
    if act != "recourse" or state.bounds or state.only or state.exclude:
        return ()
    if is_lifting:
        return _repeated(Arguments(scope="all"), context) if rest == Arguments() else ()
    return _repeated(replace(rest, scope="them"), context) if new.group and rest == Arguments(group=new.group) else ()


def _corrected(new: Arguments, context: Context) -> Commands:
    """Mend a slip in the last what-if. Empty if the slip was in something else."""
    state, last = context.state, context.state.last
    if new == Arguments():
        return (Unknown(),)
    is_in_force = isinstance(last, WhatIf) and bool(last.changes) and state.what_ifs[-1:] == (last.changes,)
    if isinstance(last, WhatIf) and is_in_force and (new.changes or new.nodes) and not isinstance(state.awaiting, Open):
        return last.corrected(new, context.history)
    return ()


def _repeated(new: Arguments, context: Context) -> Commands:
    """The last question with what is new or, if it cannot take that, the question that the new part implies."""
    state, history = context.state, context.history
    is_of_the_last_action = isinstance(state.last, Dispute | Undo) and new != Arguments()
    earlier = state.awaiting or (state.last if is_of_the_last_action else state.question)
    if new.scope == "rest" and not (earlier and earlier.arguments.filters):
        raise Unanswerable("which_column")
    if earlier and (commands := earlier.again(new, history)):
        return commands
    if new.changes:
        latest = {change.feature: change for change in state.changes}.values()
        return WhatIf(changes=new.changes, unit=new.unit).replacing(change for change in latest if change.op != "set")
    if new.only or new.exclude:
        return (Recourse.build(new, history),)
    if new.group or new.by or new.scope == "all":
        return ((Rates() if new.by else Count()).for_another_group(new),)
    return (Effect().updated(new) if new.nodes else Unknown(),)


def _for_another_case(case: str, new: Arguments, state: State) -> Commands:
    """The commands of "same for 12": open that case and, if the last question was about a case, ask it again."""
    earlier = state.awaiting or (state.last if isinstance(state.last, Open | Close) else state.question)
    if isinstance(earlier, Compare) and case != state.case:
        return (Compare(case),)
    if earlier is None or isinstance(earlier, Open | Compare) or not earlier.is_about_a_case:
        return (Open(case),)
    opening = () if case == state.case else (Open(case),)
    if new.changes and not isinstance(earlier, WhatIf):
        return *opening, WhatIf(changes=new.changes, unit=new.unit)
    return *opening, earlier.of(replace(earlier.updated(new).arguments, group=None))
