"""From a request's answers to the lines of a reply."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...explainers.unfamiliar import unfamiliar_values
from ...templates.describing import Voice, speaking
from ..answers.answer import Answer
from ..answers.applying import Step
from ..commands.call import Close
from ..dialogue.context import Context
from ..dialogue.requests import Framing
from .turn import Letter, Part


def _lead(answer: Answer, framing: Framing, context: Context) -> str:
    """The yes or no that was asked for, or the correction of what a "why" took for granted."""
    claim = next((claim for claim in answer.truths if claim in framing.claims), None)
    if claim is None or not framing.mood:
        return ""
    facts = {"claim": claim, "truth": answer.truths[claim], "passes": answer.truths.get("passes")}
    return context.resources.renderer.render("lead", mood=framing.mood, **facts)


def _said(answer: Answer, framing: Framing, context: Context) -> str:
    renderer, subject = context.resources.renderer, answer.context or context
    person = "you" if answer.is_for_the_customer else framing.person if answer.is_personal else ""
    facts: dict[str, Any] = answer.facts if answer.table is None else answer.facts | {"table": answer.table}
    with speaking(Voice(person, subject.case if subject.has_case else {}, framing.mood, framing.claims)):
        text = renderer.render(answer.template, **facts)
    return " ".join(filter(None, [_lead(answer, framing, context), text]))


def reply_to(step: Step, earlier: Sequence[Part]) -> Part:
    """The reply to one request, after the `earlier` parts of its turn."""
    said = [_said(answer, step.resolved.framing, step.after) for answer in step.answers]
    lines = [*_heading(step, is_first=not earlier), *filter(None, [*said, _new_caveats(step)])]
    lines += _disagreements(step)
    lines += [line for line in _remarks(step) if not any(line in part.answer for part in earlier)]
    state, last = step.after.state, None if step.has_failed else step.done[-1]
    is_about_the_case = any(answer.is_about_case for answer in step.answers)
    is_of_the_case = is_about_the_case or (last is not None and last.is_about_the_open_case)
    compared = last.arguments.other if last else None
    return Part(
        case=state.case if is_of_the_case else None,
        hypothetical=bool(state.what_ifs) and is_about_the_case,
        answer="\n".join(lines),
        compared_with=compared and step.after.opening(compared).state.case,
        ends_the_call=Close() in step.done and step.before.has_case,
        is_for_the_customer=any(answer.is_for_the_customer for answer in step.answers),
    )


def _heading(step: Step, is_first: bool) -> Iterator[str]:
    """Whom the reply is for, which case is now open, and which what-ifs are in force."""
    context, first, render = step.after, step.answers[0], step.after.resources.renderer.render
    is_moved = context.state.case not in (None, step.before.state.case) and not first.names_its_case
    if context.resources.options.agent and is_first and (is_moved or not first.is_for_the_customer):
        yield render("for_agent")
    if is_moved:
        yield render("asides", aside="opened", id=context.state.case, name=context.record.name)
    if context.state.what_ifs and any(answer.is_about_case for answer in step.answers):
        with speaking(Voice(step.resolved.framing.person)):
            mark = render("hypothetical", is_about_case=True, changes=context.net_changes)
        yield mark


def _new_caveats(step: Step) -> str:
    render, stated = step.after.resources.renderer.render, step.before.state.caveats
    return " ".join(render("caveats", caveat=caveat) for caveat in step.after.state.caveats if caveat not in stated)


def _disagreements(step: Step) -> list[str]:
    """Each answer about a case says so if production's result for it is not the model's."""
    context, render = step.after, step.after.resources.renderer.render
    if step.has_failed or not context.resources.recorded or step.answers[-1].template == "disagreement":
        return []
    command = step.done[-1]
    is_of_the_case = command.is_about_a_case and command.arguments.group is None
    cases = [context] if is_of_the_case or any(answer.is_about_case for answer in step.answers) else []
    cases += [context.opening(other)] if (other := command.arguments.other) else []
    return [render("disagreement", found=case.disagreement, withheld="") for case in cases if case.disagreement]


def _remarks(step: Step) -> Iterator[str]:
    """On what-ifs that the answers did not use, and on values that the model has not met."""
    context, answers, render = step.after, step.answers, step.after.resources.renderer.render
    is_about_the_case = any(answer.is_about_case for answer in answers)
    is_scored = context.model.scoring is not None and context.has_case
    if is_scored and (is_about_the_case or answers[0].template == "options") and (columns := context.off_scale()):
        yield render("off_scale", found=columns, withheld="")
    if context.state.what_ifs and not is_about_the_case and not any(answer.covers_what_ifs for answer in answers):
        yield render("hypothetical", is_about_case=False)
    changed = frozenset(change.feature for change in context.state.changes)
    if is_scored and is_about_the_case and (odd := unfamiliar_values(context.scoring, context.case, changed)):
        yield render("oddities", oddities=odd, is_of_many=False)


def letters(step: Step) -> list[Letter]:
    """The notices that a request gave, each with the warnings that the agent got beside it."""
    warnings = (_said(answer, Framing(), step.after) for answer in step.answers if not answer.is_for_the_customer)
    return [Letter(step.after.state.case, answer.html, " ".join(warnings)) for answer in step.answers if answer.html]
