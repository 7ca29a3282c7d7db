"""From a request's answers to the lines of a reply."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...explainers.unfamiliar import unfamiliar_values
from ...templates.describing import Voice, speaking
from ..answers.answer import Answer
from ..commands.base import Command
from ..dialogue.context import Context
from ..dialogue.requests import Framing, Resolved
from .turn import Letter


def _lead(answer: Answer, framing: Framing, context: Context) -> str:
    """The yes or no that was asked for, or the correction of what a "why" took for granted."""
    claim = next((claim for claim in answer.truths if claim in framing.claims), None)
    if claim is None or not framing.mood:
        return ""
    facts = {"claim": claim, "truth": answer.truths[claim], "passes": answer.truths.get("passes")}
    return context.resources.renderer.render("lead", mood=framing.mood, **facts)


def _said(answer: Answer, framing: Framing, context: Context) -> str:
    renderer, own = context.resources.renderer, answer.context or context
    person = "you" if answer.is_for_the_customer else framing.person if answer.is_personal else ""
    facts: dict[str, Any] = answer.facts if answer.table is None else answer.facts | {"table": answer.table}
    with speaking(Voice(person, own.case if own.has_case else {}, framing.mood, framing.claims)):
        text = renderer.render(answer.template, **facts)
    return " ".join(filter(None, [_lead(answer, framing, context), text]))


def worded(
    answers: Sequence[Answer], resolved: Resolved, before: Context, context: Context, is_first: bool
) -> Iterator[str]:
    """Whom it is for, which case is now open, and which what-ifs are in force, all before the answers."""
    render, framing = context.resources.renderer.render, resolved.framing
    is_moved = context.state.case != before.state.case and not answers[0].names_its_case
    is_named = is_first and resolved.needs_its_case_named
    if context.resources.options.agent and is_first and (is_moved or is_named or not answers[0].is_for_the_customer):
        yield render("for_agent")
    if is_moved:
        yield render("asides", aside="opened", id=context.state.case, name=context.record.name)
    elif is_named:
        yield render("same_case", id=context.state.case, name=context.record.name)
    if context.state.what_ifs and any(answer.is_about_case for answer in answers):
        with speaking(Voice(framing.person)):
            mark = render("hypothetical", is_about_case=True, changes=context.net_changes)
        yield mark
    said = [_said(answer, framing, context) for answer in answers]
    yield from filter(None, said)
    caveats = (render("caveats", caveat=own) for own in context.state.caveats if own not in before.state.caveats)
    if new := list(caveats):
        yield " ".join(new)


def letters(answers: Sequence[Answer], context: Context) -> list[Letter]:
    """Those of one request."""
    warnings = (_said(answer, Framing(), context) for answer in answers if not answer.is_for_the_customer)
    return [Letter(context.state.case, answer.html, " ".join(warnings)) for answer in answers if answer.html]


def disagreements(command: Command, answers: Sequence[Answer], context: Context) -> list[str]:
    """Each answer about a case says so if production's result for it is not the model's."""
    is_of_the_case = command.is_about_a_case and command.arguments.group is None
    if not context.resources.recorded or answers[-1].template == "disagreement":
        return []
    contexts = [context] if is_of_the_case or any(answer.is_about_case for answer in answers) else []
    contexts += [context.opening(other)] if (other := command.arguments.other) else []
    render = context.resources.renderer.render
    return [render("disagreement", found=own.disagreement, withheld="") for own in contexts if own.disagreement]


def remarks(answers: Sequence[Answer], context: Context) -> list[str]:
    """On what-ifs that the answers did not use, or on values that the model has not met."""
    render = context.resources.renderer.render
    is_of_the_case = any(answer.is_about_case or answer.template == "options" for answer in answers)
    found = context.off_scale() if is_of_the_case and context.model.scoring and context.has_case else []
    lines = [render("off_scale", found=found, withheld="")] if found else []
    if not any(answer.is_about_case for answer in answers):
        is_silent = not context.state.what_ifs or any(answer.covers_what_ifs for answer in answers)
        return lines if is_silent else [*lines, render("hypothetical", is_about_case=False)]
    if not context.model.scoring or not context.has_case:
        return []
    odd = unfamiliar_values(
        context.scoring, context.case, frozenset(change.feature for change in context.state.changes)
    )
    return [*lines, render("oddities", oddities=odd, is_of_many=False)] if odd else lines
