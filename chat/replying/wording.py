"""From a request's answers to the lines of a reply."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...explainers.unfamiliar import unfamiliar_values
from ...templates.describing import Voice, speaking
from ...templates.pictures.kinds import Picture
from ..answers.answer import Answer
from ..answers.applying import Step
from ..dialogue.context import Context
from ..dialogue.requests import Framing
from ..readers.exact.slash_forms import slash_form
from .links import links_of
from .subjects import Subject, changes_the_call, evaluations, other_cases, subject_of
from .table_files import table_files
from .turn import Letter, Part, table_of


def _lead(answer: Answer, framing: Framing, context: Context) -> str:
    """The yes or no that was asked for, or the correction of what a "why" took for granted."""
    claim = next((claim for claim in answer.truths if claim in framing.claims), None)
    if claim is None or not answer.truths[claim] or not framing.mood:
        return ""
    passes = answer.truths.get("passes") or answer.truths.get("would_pass")
    facts = {"claim": claim, "truth": answer.truths[claim], "passes": passes}
    return context.resources.renderer.render("lead", mood=framing.mood, **facts)


def _said(answer: Answer, framing: Framing, context: Context) -> str:
    subject = answer.context or context
    renderer = subject.resources.renderer
    person = "you" if answer.is_for_the_customer else framing.person if answer.is_personal else ""
    facts: dict[str, Any] = answer.facts if answer.table is None else answer.facts | {"table": answer.table}
    with speaking(Voice(person, subject.case if subject.has_case else {}, framing.mood, framing.claims)):
        text = renderer.render(answer.template, **facts)
    return " ".join(filter(None, [_lead(answer, framing, context), text]))


def reply_to(step: Step, earlier: Sequence[Part]) -> Part:
    """The reply to one request, after the `earlier` parts of its turn."""
    said = [_said(answer, step.resolved.framing, step.after) for answer in step.answers]
    subject = subject_of(step)
    is_for_the_agent = _has_moved(step) or not step.answers[0].is_for_the_customer
    is_addressed = step.after.resources.options.agent and not earlier and is_for_the_agent
    addressee = step.after.resources.renderer.render("for_agent") if is_addressed else ""
    lines = list(filter(None, [addressee, *_heading(step, subject), *said, _new_caveats(step)]))
    lines += _disagreements(step)
    lines += [line for line in _remarks(step, subject) if not any(line in part.answer for part in earlier)]
    return Part(
        case=step.after.state.case if subject else None,
        hypothetical=subject == "hypothetical",
        answer="\n".join(lines),
        intent=step.resolved.intent,
        heading=heading_of(step.after, subject) if subject else "",
        call_heading=heading_of(step.after),
        is_of_many=not subject and any(command.arguments.group is not None for command in step.done[-1:]),
        changes_the_call=changes_the_call(step),
        other_cases=other_cases(step),
        evaluations=evaluations(step, subject),
        notices=letters(step),
        table=table_of(step.answers),
        table_files=table_files(step),
        leads=[slash_form(lead, step.after.resources.values) for answer in step.answers for lead in answer.leads],
        links=links_of(step, "\n".join(said)),
        addressee=addressee,
    )


def pictures_of(step: Step) -> list[Picture]:
    claims = step.resolved.framing.claims
    charts = (
        next((chart for claim, chart in answer.charts_by_claim.items() if claim in claims), answer.chart)
        for answer in step.answers
    )
    return list(dict.fromkeys(filter(None, (chart() for chart in charts if chart))))


def heading_of(context: Context, subject: Subject = None) -> str:
    """Names the open case. Empty if there is none."""
    state = context.state
    facts = {"id": state.case, "is_typed": state.typed is not None, "is_hypothetical": subject == "hypothetical"}
    facts["is_default"] = state.typed == ()
    return context.resources.renderer.render("heading", is_recorded=subject == "recorded" and state.what_ifs, **facts)


def _has_moved(step: Step) -> bool:
    """Another case is open now, and the answer does not say so itself."""
    return step.after.state.case not in (None, step.before.state.case) and not step.answers[0].names_its_case


def _heading(step: Step, subject: Subject) -> Iterator[str]:
    """Which case is now open, and which what-ifs are in force."""
    context, render = step.after, step.after.resources.renderer.render
    if _has_moved(step):
        yield render("asides", aside="opened", id=context.state.case, name=context.record.name)
    if context.state.what_ifs and any(answer.is_about_case for answer in step.answers):
        with speaking(Voice(step.resolved.framing.person)):
            mark = render("hypothetical", is_about_case=True, changes=context.net_changes)
        yield mark
    elif context.state.what_ifs and subject == "recorded":
        yield render("as_recorded")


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


def _remarks(step: Step, subject: Subject) -> Iterator[str]:
    """On what-ifs that the answers did not use, and on values that the model has not met."""
    context, answers, render = step.after, step.answers, step.after.resources.renderer.render
    if step.resolved.passed_over and not step.has_failed:
        yield render("passed_over", words=step.resolved.passed_over)
    is_about_the_case = any(answer.is_about_case for answer in answers)
    is_scored = context.model.scoring is not None and context.has_case
    if (
        is_scored
        and (is_about_the_case or answers[-1].template in ("options", "outcome_options"))
        and (columns := context.off_scale())
    ):
        yield render("off_scale", found=columns, withheld="")
    if context.state.what_ifs and not subject and not any(answer.covers_what_ifs for answer in answers):
        yield render("hypothetical", is_about_case=False)
    changed = frozenset(change.feature for change in context.state.changes)
    if is_scored and is_about_the_case and (odd := unfamiliar_values(context.scoring, context.case, changed)):
        yield render("oddities", oddities=odd, is_of_many=False)


def letters(step: Step) -> list[Letter]:
    """The notices that a request gave, each with the warnings that the agent got beside it."""
    warnings = (_said(answer, Framing(), step.after) for answer in step.answers if not answer.is_for_the_customer)
    return [Letter(step.after.state.case, answer.html, " ".join(warnings)) for answer in step.answers if answer.html]
