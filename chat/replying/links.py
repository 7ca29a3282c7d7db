"""What an answer names that a click can take up: a plan, a reply to a question back, another case, or more."""

import re

from ..answers.applying import Step
from ..commands.base import Commands
from ..commands.call import Open
from ..commands.changes import WhatIf
from ..readers.exact.slash_forms import slash_form
from .subjects import other_cases
from .turn import Link

_NUMBERED = re.compile(r"^\d+\. .*", re.MULTILINE)
_QUESTIONS_BACK = {"clarify", "stranger"}
_LISTS_IN_PAGES = {"cohort_rows", "causal_one_side"}
_NAMING_CASES = {"compare", "causal_compare", "cutoff", "mistakes"}


def links_of(step: Step, said: str) -> list[Link]:
    """Plans and choices are the numbered lines of what was `said`, if it numbers nothing else."""
    resources, lines = step.after.resources, _NUMBERED.findall(said)

    def choosing(number: int, choice: Commands) -> str:
        is_a_case = len(choice) == 1 and isinstance(choice[0], Open) and choice[0].case
        return slash_form(choice[0], resources.values) if is_a_case else str(number)

    if step.has_failed:
        kind, messages = "choice", [choosing(*numbered) for numbered in enumerate(step.after.state.choices, 1)]
    else:
        plans = (plan for answer in step.answers for plan in answer.plans)
        kind, messages = "plan", [slash_form(WhatIf(changes=tuple(plan.changes)), resources.values) for plan in plans]
    links = [Link(kind, *pair) for pair in zip(lines, messages, strict=True)] if len(lines) == len(messages) else []
    if step.answers[-1].template in _QUESTIONS_BACK and len(step.after.state.choices) == 1:
        links += [Link("yes", line, "yes") for line in said.splitlines()[-1:]]
    if any(answer.template in _NAMING_CASES for answer in step.answers):
        for case in dict.fromkeys(other_cases(step)):
            opening = slash_form(Open(case), resources.values)
            links.append(Link("case", resources.renderer.panel("opening", case), opening))
    if any(answer.facts["left"] > 0 for answer in step.answers if answer.template in _LISTS_IN_PAGES):
        links.append(Link("more", resources.renderer.panel("action", "more"), "/more"))
    return links
