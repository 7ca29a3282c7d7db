"""Whom the reply to a request speaks of, and from which values."""

from typing import Any, Literal

from ..answers.answer import Answer
from ..answers.applying import Step
from ..dialogue.context import Context
from .turn import Evaluation

Subject = Literal["recorded", "hypothetical"] | None
"""The open case as recorded, or under its what-ifs. None for anything else."""

_OF_THE_MODEL = ("concept_tree", "concept_edges", "no_policy", "rule_book")
"""The templates that answer a question about the open case without using it."""


def subject_of(step: Step) -> Subject:
    if step.has_failed or not step.after.has_case:
        return None
    command, templates = step.done[-1], {answer.template for answer in step.answers}
    if "status" in templates or any(answer.is_about_case for answer in step.answers):
        return "hypothetical" if step.after.state.what_ifs else "recorded"
    if "not_scored" in templates:  # An agent gets it with words to read aloud, which name the case.
        return "recorded" if step.after.resources.options.agent else None
    is_asked_of_the_case = command.is_about_the_open_case or command.arguments.with_case
    return "recorded" if is_asked_of_the_case and not templates.issubset(_OF_THE_MODEL) else None


def changes_the_call(step: Step) -> bool:
    """A database's case that is opened again with other values is a new call too, as its earlier words may be false."""
    before, after = step.before.state, step.after.state
    return (before.case, before.typed, before.as_opened) != (after.case, after.typed, after.as_opened)


def _named_by(answer: Answer) -> list[str | None]:
    match answer.template, answer.facts:
        case ("compare" | "causal_compare", {"second_id": case}) | ("close" | "fault", {"id": case}):
            return [case]
        case ("clarify", {"others": others}):
            return [other["id"] for other in others.values()]
        case ("namesakes", {"matches": rows}):
            return [case for case, *_ in rows]
        case ("cutoff", {"nearest": cases}) | ("mistakes", {"examples": cases}) | ("cohort_rows", {"ids": cases}):
            return list(cases)
    return []


def other_cases(step: Step) -> list[str]:
    return [case for answer in step.answers for case in _named_by(answer) if case is not None]


def logged_ruling(context: Context) -> dict[str, Any] | None:
    """A policy's outcome, and what it takes to work that out again without the cases."""
    if not context.is_under_a_policy or not context.has_case:
        return None
    version, ruling = context.version, context.ruling
    columns = (version.model.column[name] for name in version.ruled)
    return {
        "hash": version.file.hash,
        "version": version.name,
        "outcome": ruling.outcome,
        "rules": [result.rule.name for result in ruling.fired],
        "columns": [{"name": c.name, "holds": c.holds, "values": c.values, "codes": c.codes} for c in columns],
        "supposed": context.case if context.state.what_ifs else None,
    }


def _evaluation(context: Context) -> Evaluation:
    state, model = context.state, context.model
    outcome = {model.outcome: context.case[model.outcome]} if model.causal else None
    return Evaluation(
        state.case, context.recorded, state.changes, context.risk, context.is_risky, outcome, logged_ruling(context)
    )


def evaluations(step: Step, subject: Subject) -> list[Evaluation]:
    """That of the reply's case, and that of a case which it is compared with."""
    if subject is None:
        return []
    context, other = step.after, step.done[-1].arguments.other
    used = context.after(what_ifs=()) if subject == "recorded" and context.state.what_ifs else context
    return [_evaluation(used), *([_evaluation(context.opening(other))] if other else [])]
