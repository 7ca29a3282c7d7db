"""whyrisk report"""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ....explainers.cohorts import RISK
from ....models.base.files import check_writable, write_text
from ....models.loading import demo_cases, load_scoring
from ....templates.report import report_page
from ...answers.review import traits_of
from ...commands.base import Command
from ...commands.many_cases import Cutoff, Drift, Fairness, Performance, Rates, Reasons
from ...commands.policy import Rules, Version
from ...conversation import Conversation, context_of, without_a_case
from ...dialogue.context import Context
from ...readers.exact.slash_forms import slash_form
from .output import notify, read_options

_MOST_BREAKDOWNS, _MOST_VALUES, _MOST_ROWS = 3, 12, 40


def _questions(context: Context) -> Iterator[Command]:
    model, population = context.scoring, context.resources.population
    assert population
    by_weight = sorted(model.inputs, key=lambda name: -model.training.importance.get(name, 0))
    few_valued = [
        n for n in by_weight if not model.column[n].is_numeric and len(model.profiles[n].counts) <= _MOST_VALUES
    ]
    dates = [name for name in population.cases.cells if model.column[name].holds == "date"]
    yield from (Rates(by=by) for by in (None, RISK, *dates[:1], *few_valued[:_MOST_BREAKDOWNS]))
    yield Reasons(top=_MOST_ROWS)
    yield from [Performance()] * (population.outcomes is not None)
    yield Cutoff()
    yield from (Fairness(nodes=(name,)) for name in traits_of(context))
    yield Drift(top=_MOST_ROWS)


def report(options: Namespace) -> None:
    check_writable(options.output, options.cases, options.model)
    model, source = load_scoring(options.model), options.cases or demo_cases(options.model)
    conversation = Conversation(model, cases=source, **vars(read_options(options)), notify=notify)
    if context_of(conversation).is_under_a_policy:  # The report is about today's version, and no case.
        check_writable(options.output, *context_of(conversation).policy.file.paths)
        conversation = without_a_case(conversation)
    context, answers = context_of(conversation), []
    for command in (*[Version(), Rules()] * context.is_under_a_policy, *(_questions(context) if source else ())):
        turn = conversation.ask(slash_form(command, context.resources.values))
        answers.append((command.intent, turn.answer, turn.pictures))
    cases = population.cases if options.cases and (population := context.resources.population) else None
    write_text(options.output, report_page(context.scorer, cases, Path(options.model).name, answers))
