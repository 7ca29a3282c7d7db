"""whyrisk report"""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ....explainers.cohorts import OUTCOME, OVERRIDE, RISK, RULE, VERSION, Filter, Group
from ....explainers.periods import PERIODS, months_of
from ....explainers.portfolio import REFERRED, Portfolio
from ....models.base.files import check_writable, write_text
from ....models.loading import demo_cases, load_scoring
from ....models.tables.reader import is_a_database
from ....templates.report import Finding, Reviewed, report_page
from ...answers.members import ROWS_SHOWN
from ...answers.review import traits_of
from ...commands.base import Command
from ...commands.many_cases import Count, Cutoff, Drift, Fairness, Performance, Rates, Reasons
from ...commands.policy import Versus
from ...commands.terms import GLOSSARY
from ...conversation import Conversation, context_of, show_pictures, without_a_case
from ...dialogue.context import Context
from ...readers.exact.slash_forms import slash_form
from .output import notify, read_options

_MOST_BREAKDOWNS, _MOST_VALUES = 3, 12
_TERMS = "auc", "gini", "ks", "brier", "calibration", "logit", "share"
_TERMS_OF_CASES = "bad_rate", "false_positive", "false_negative", "impact", "interval", "cramers_v", "psi"
_TERMS_OF_A_POLICY = "referral", "override"

Question = tuple[str, Command, bool]
"""Its section of `report.html.j2`, and whether its answer's first line belongs in the summary."""


def _days(context: Context, portfolio: Portfolio) -> np.ndarray:
    """The dates that periods go by, without gaps and codes."""
    name = context.resources.date_column
    days = portfolio.cases.cells.get(name)
    return np.empty(0) if days is None else days[context.model.column[name].quantities(days)]


def _over_time(context: Context, portfolio: Portfolio) -> Iterator[Question]:
    """By the shortest period that gives a table which is shown whole."""
    months = np.unique(months_of(_days(context, portfolio)))
    fitting = (name for name, length in PERIODS.items() if len(np.unique(months // length)) < ROWS_SHOWN)
    if len(months) > 1 and (period := next(fitting, None)):
        yield period, Rates(by=period), True
        yield from [(period, Performance(by=period), False)] * (portfolio.truths is not None)
        yield from [(period, Drift(by=period, nodes=(RISK,)), False)] * bool(context.scoring.training.risks)


def _on_the_policy(context: Context, portfolio: Portfolio) -> Iterator[Question]:
    policy = context.policy
    if policy.rules:
        yield "rules", Rates(by=RULE), False
    if (portfolio.overrides == 1).any():
        overridden = Group((Filter(OVERRIDE, "=", "yes"),))
        yield from (("overrides", Count(group=overridden, by=by), by is None) for by in (None, OUTCOME))
    if len(policy.dated) > 1:
        yield "versions", Rates(by=VERSION), False
        yield from [("versions", Performance(by=VERSION), False)] * (portfolio.truths is not None)
    for version in (version for version in policy.versions if version is not policy.today):
        yield "versions", Versus(versions=(version.name,), group=Group()), True


def _questions(context: Context, portfolio: Portfolio) -> Iterator[Question]:
    model = context.scoring
    by_weight = sorted(model.inputs, key=lambda name: -model.training.importance.get(name, 0))
    few_valued = [
        n for n in by_weight if not model.column[n].is_numeric and len(model.profiles[n].counts) <= _MOST_VALUES
    ]
    yield from (("rates", Rates(by=by), by is None) for by in (None, RISK, *few_valued[:_MOST_BREAKDOWNS]))
    yield from _over_time(context, portfolio)
    yield "reasons", Reasons(top=ROWS_SHOWN), True
    if (portfolio.outcomes == REFERRED).any():
        yield "reasons", Reasons(group=Group((Filter(OUTCOME, "=", "referred"),)), top=ROWS_SHOWN), False
    yield from [("performance", Performance(), True)] * (portfolio.truths is not None)
    yield from _on_the_policy(context, portfolio) if context.is_under_a_policy else ()
    yield "cutoff", Cutoff(), False
    yield from (("fairness", Fairness(nodes=(name,)), True) for name in traits_of(context))
    yield "drift", Drift(top=ROWS_SHOWN), True


def report(options: Namespace) -> None:
    check_writable(options.output, options.cases, options.model)
    model, source = load_scoring(options.model), options.cases or demo_cases(options.model)
    conversation = Conversation(model, cases=source, **vars(read_options(options)), notify=notify)
    if is_under_a_policy := context_of(conversation).is_under_a_policy:  # The report is about no one case.
        check_writable(options.output, *context_of(conversation).policy.file.paths)
        conversation = without_a_case(conversation)
    show_pictures(conversation)
    context = context_of(conversation)
    resources, portfolio, findings = context.resources, context.resources.portfolio, []
    if is_under_a_policy:
        books = (
            resources.under(version).renderer.render("rule_book", rules=version.rules, nodes=(), has_case=True)
            for version in dict.fromkeys([context.policy.today, *context.policy.versions])
        )
        findings += [Finding("policy", text, (), False) for text in (conversation.ask("/version").answer, *books)]
    for section, command, is_in_the_summary in _questions(context, portfolio) if portfolio else ():
        turn = conversation.ask(slash_form(command, resources.values))
        findings.append(Finding(section, turn.answer, turn.pictures, is_in_the_summary and bool(turn.commands)))
    reviewed = portfolio and Reviewed(
        "" if is_a_database(source) else Path(source or "").name,  # An address may hold a password.
        portfolio.cases.rows,
        _days(context, portfolio),
        portfolio.is_training_table,
    )
    terms = [*_TERMS, *_TERMS_OF_CASES * bool(portfolio), *_TERMS_OF_A_POLICY * is_under_a_policy]
    page = report_page(
        resources.renderer,
        context.scorer,
        portfolio.cases if options.cases and portfolio else None,
        name=Path(options.model).name,
        reviewed=reviewed,
        findings=findings,
        definitions=[resources.renderer.render(GLOSSARY[term], term=term) for term in terms],
    )
    write_text(options.output, page)
