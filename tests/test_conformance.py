"""Every kind of question, of every kind of model: a right answer, or plain words that this model cannot."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pytest
import theirs
from theirs import lending

from whyrisk.chat import Conversation
from whyrisk.chat.commands.kinds import SLASH_COMMANDS
from whyrisk.chat.conversation import context_of
from whyrisk.chat.shells.search import matching_cases
from whyrisk.chat.shells.view import view_of
from whyrisk.models import CAMClassifier, CausalModel
from whyrisk.models.protocol import Model

INPUTS = theirs.NUMBERS + theirs.WORDS
QUESTIONS = [
    *(
        command
        for command in SLASH_COMMANDS
        if command[1:] not in "open compare effect what_if define statistic total fairness reopen other".split()
    ),
    "/open R0003",
    "/compare R0002",
    "/why top 3",
    "/why safe",
    '/why "late payments"',
    "/path sum",
    "/path tree",
    '/effect "loan amount"',
    '/edges "loan amount"',
    '/what_if "loan amount"',
    '/what_if "loan amount"=2000',
    '/what_if "loan amount"=2000 where "late payments">1',
    '/recourse "loan amount"',
    '/recourse not "loan amount"',
    '/define "loan amount"',
    "/define cutoff",
    "/define reference",
    '/statistic "loan amount" where decision=high',
    '/count where "late payments">1',
    '/decision where "late payments">1',
    '/importance where "late payments">1',
    "/show riskiest 3",
    "/labels own",
    '/effect why "late payments"',
    '/effect enough "monthly income"',
    "/recourse lower",
    '/fairness "late payments"',
    '/rates by "monthly income" where @risk>0.2 and ("late payments"=0 or "loan amount">9000)',
    '/reasons by "late payments"',
    "/count by @reason",
    '/cutoff approve=70% by "late payments"',
    "/cutoff cost=4",
    '/statistic "loan amount" by @risk',
    '/performance by "late payments"',
    '/drift by "late payments"',
    '/total "loan amount" by "late payments" at 1,3 by @outcome',
    '/rates by @quarter by "late payments" where @year=2025',
    "/show where @month=2025-02 and @outcome=declined",
    "/rules failed",
    "/rules passed",
    '/rules near "loan amount"',
    "/about model",
    "/about data",
]
BEYOND_A_CAUSAL_MODEL = re.compile(r"/(notice|labels|performance|mistakes|drift)")


@dataclass
class Subject:
    opening: Conversation
    risks: Any
    """From a table to the risks that the model's own maker gives."""
    case: str
    close: float


def causal():
    variables = {name: {"domain": {"min": 0, "max": 20_000, "step": 500}} for name in ["loan amount"]}
    variables["monthly income"] = {"domain": {"min": 800, "max": 7000, "step": 100}}
    variables["late payments"] = {"domain": {"min": 0, "max": 9, "step": 1}}
    names = ["loan amount", "monthly income", "late payments"]
    risk = {"domain": {"min": 0, "max": 1}, "parents": names}
    risk["mechanism"] = lambda *values: float(theirs.formula(dict(zip(names, values, strict=True))))
    return CausalModel(variables | {"risk": risk}, "risk", 0.5), lambda table: theirs.formula(table).to_numpy()


@cache
def subject_of(kind):
    table = lending()
    if kind == "cam":
        model = CAMClassifier(risky="bad", encoder="none").fit(table.drop(columns="outcome"), table.outcome)
        risks = lambda table: model.predict_proba(table)[:, 0]  # noqa: E731
    elif kind == "causal":
        (model, risks), table = causal(), table.rename(columns={"ref": "id"})
    else:
        model, risks = theirs.wrapped(kind), theirs.made(kind)[1]
    case = lending().ref[np.flatnonzero((risks(table) > 0.55) & (risks(table) < 0.75))[0]]
    days = (np.datetime64("2025-01-01") + np.arange(len(table)) % 200).astype(str)
    return Subject(
        Conversation(model, cases=table.assign(day=days), case=case), risks, case, 1e-4 if kind == "onnx" else 1e-6
    )


@pytest.fixture(params=["cam", "causal", *theirs.KINDS])
def kind(request):
    return request.param


@pytest.fixture
def subject(kind):
    return subject_of(kind)


def risk_with(subject, changes):
    row = lending()[lending().ref == subject.case]
    return subject.risks(row.assign(**changes))[0]


def test_each_is_a_model_and_has_a_view(subject):
    assert isinstance(context_of(subject.opening).model, Model)
    view = view_of(subject.opening)
    assert view.risk == pytest.approx(risk_with(subject, {}), abs=subject.close) and view.panels.tree.root.branches
    assert all(summary.startswith("high") for _, summary in matching_cases(subject.opening, "high"))


def test_every_question_is_answered_or_plainly_refused(kind, subject):
    for question in QUESTIONS:
        turn = subject.opening.resumed().ask(question)
        if kind == "causal" and BEYOND_A_CAUSAL_MODEL.match(question):
            assert "this one is causal" in turn.answer and not turn.commands, question
        else:
            assert turn.commands, (question, turn.answer)
            assert not re.search(r"\b(None|nan|inf)\b|\{\{", turn.answer), (question, turn.answer)
            assert kind in ("cam", "causal") or not re.search("CAM|[Tt]raining|held out", turn.answer), turn.answer


def test_what_ifs_advice_and_edges_are_the_models_own(subject):
    chat = subject.opening
    assert chat.resumed().ask('/what_if "loan amount"=2000').risk == pytest.approx(
        risk_with(subject, {"loan amount": 2000}), abs=subject.close
    )
    plans = chat.resumed().ask("/recourse").plans
    for plan in plans:
        risk = risk_with(subject, {change["feature"]: change["value"] for change in plan["changes"]})
        assert risk == pytest.approx(plan["risk"], abs=subject.close) and risk <= 0.5 + subject.close
    edges = [edge for edge in chat.resumed().ask("/edges").edges if edge["to"] == "decision"]
    for edge in edges:
        assert all(risk_with(subject, {edge["from"]: value}) <= 0.5 + subject.close for value in edge["witnesses"])
    assert plans


def test_cohorts_are_counted_and_ranked_by_the_models_own_risks(subject):
    risks = pd.Series(subject.risks(lending()), lending().ref)
    assert (
        f"There are {(risks > 0.5 + 1e-12).sum()} cases"
        in subject.opening.resumed().ask("/count where decision=high").answer
    )
    listed = [row["id"] for row in subject.opening.resumed().ask("/show riskiest 3").table]
    assert risks[listed].tolist() == pytest.approx(risks.nlargest(3).tolist(), abs=subject.close)


def test_reasons_name_the_tables_columns_and_a_comparison_adds_up(kind, subject):
    if kind == "causal":
        assert {edge["from"] for edge in subject.opening.resumed().ask("/why").edges} <= set(INPUTS)
        return
    turn = subject.opening.resumed().ask("/why")
    assert re.search("high risk because .* was bad", turn.answer)
    assert turn.factors and {factor["node"] for factor in turn.factors} <= set(INPUTS)
    first, other = risk_with(subject, {}), subject.risks(lending().iloc[[1]])[0]
    differences = subject.opening.resumed().ask("/compare R0002").factors
    gap = np.log(first / (1 - first)) - np.log(other / (1 - other))
    assert sum(found["contribution"] for found in differences) == pytest.approx(gap, abs=1e-3)


def test_questions_in_words(subject):
    chat = subject.opening.resumed()
    assert chat.ask("why high risk?").understood["intents"] == ["why"]
    assert chat.ask("what if the loan amount was 2000").commands == ['/what_if "loan amount"=2000']


def test_a_causal_models_importance_over_a_group_is_that_of_its_cases():
    subject, rows = subject_of("causal"), lending()[lending()["late payments"] > 2]
    turn = subject.opening.resumed().ask('/importance where "late payments">2')
    risks = np.array([subject.risks(rows.assign(**{"loan amount": amount})) for amount in (0, 20_000)])
    found = {row["node"]: row["size"] for row in turn.table}
    assert len(rows) <= 100 and found["loan amount"] == pytest.approx(np.ptp(risks, axis=0).mean())
