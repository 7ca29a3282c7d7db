"""Corners where a plausible sentence would be false of the model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from whyrisk.chat import Conversation
from whyrisk.models import CAMClassifier
from whyrisk.models.columns.column import Column
from whyrisk.models.learning.relations import likely_formulas
from whyrisk.models.loading import DEMO_FOLDER

LOANS = pd.read_csv(DEMO_FOLDER / "loans.csv")


def test_nothing_is_said_not_to_stand_out_beside_a_large_factor():
    """Columns that barely bear on the outcome give small factors, of which some reach the floor and some do not."""
    chance = np.random.default_rng(0)
    table = pd.DataFrame(chance.normal(size=(6000, 6)).round(2), columns=list("abcdef"))
    is_bad = chance.random(6000) < 1 / (1 + np.exp(-0.09 * table.sum(axis=1)))
    chat = Conversation(CAMClassifier(encoder="none").fit(table, is_bad), cases=table)
    turns = [chat.ask(f"/why case {number}") for number in range(1, 150)]
    diffuse = [turn for turn in turns if "no single thing stands out" in turn.answer]
    assert 5 < len(diffuse) < 140 and any("gets this result too" in turn.answer for turn in diffuse)
    assert all(abs(factor["contribution"]) < 0.1 for turn in diffuse for factor in turn.factors)


def test_an_either_or_cohort_outlasts_a_new_case_and_is_narrowed_with_its_brackets(loans):
    either = ((LOANS.age < 25) | (LOANS.age > 60)).sum()
    assert f"are {either} cases" in loans.ask("how many applicants are under 25 or over 60?").answer
    loans.ask("open one of them")
    assert f"are {either} cases" in loans.ask("how many of them are there?").answer
    loans.ask("how many applicants are over 30?")
    both = ((LOANS.age > 30) & ((LOANS.amount < 1000) | (LOANS.amount > 10000))).sum()
    assert f"are {both} cases" in loans.ask("how many of them have a loan amount under 1000 or over 10000?").answer


@pytest.mark.parametrize(
    "text",
    ["/count amount*=2", "/what_if all amount*=2"],
)
def test_a_change_to_a_cohort_is_made_and_its_range_is_flagged(loans, text):
    doubled = Conversation("loans", cases=LOANS.assign(amount=2 * LOANS.amount)).ask("/count where decision=high")
    turn = loans.ask(text)
    assert f"multiplied by 2, {doubled.answer.split()[2]} (" in turn.answer and not turn.hypothetical
    assert "outside the training data's range" in turn.answer


def test_a_change_is_never_dropped_silently(loans):
    assert "can't give it under a change" in loans.ask("/performance amount*=2").answer
    assert "outside the training data's range" in loans.ask("/effect amount=900000").answer


def test_the_words_to_read_aloud_follow_the_last_advice(loans):
    [plan] = loans.ask("/recourse duration").plans
    script = loans.ask("/say").answer
    assert f"is {plan['changes'][0]['value']} months" in script and loans.ask("/say").answer == script


def test_an_unknown_outcome_is_not_taken_for_a_safe_one():
    notices, cases = [], LOANS.head(3).assign(credit_risk=["good", "pending", "good"])
    conversation = Conversation("loans", cases=cases, case=2, notify=notices.append)
    assert "'pending' is no outcome" in notices[0]
    assert "No true outcome" in conversation.ask("/labels case 2").answer
    assert "of the 2 with an outcome" in conversation.ask("/mistakes").answer


def test_an_unseen_grade_is_scored_by_its_rank():
    table = pd.DataFrame({"grade": np.repeat(list("ABC"), 100), "y": np.arange(300) % 10 < np.repeat([1, 4, 8], 100)})
    dictionary = pd.DataFrame([{"name": "grade", "kind": "ordered", "values": "A; B; C; D", "direction": "riskier"}])
    model, notices = CAMClassifier(dictionary=dictionary, encoder="none").fit(table[["grade"]], table.y), []
    conversation = Conversation(model, cases=pd.DataFrame({"grade": ["D"]}), notify=notices.append)
    turn = conversation.ask("/decision")
    assert turn.risk > 0.6 and all("by its place" in text for text in (turn.answer, *notices)) and notices


def test_one_notice_never_replaces_another(cli):
    LOANS.iloc[[1, 1, 1, 1]].assign(id=["Иван", "Петр", "a/1", "a_1"]).to_csv("cases.csv", index=False)
    questions = [f'/notice case "{name}"' for name in ("Иван", "Петр", "a/1", "a_1")]
    assert cli("ask", "loans", *questions, "--cases", "cases.csv", "--notices", ".").status == 0
    assert len(list(Path().glob("notice-*.html"))) == 4


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_clean_record_is_no_reason_for_a_decline_though_gaps_did_better(is_wrapped):
    chance = np.random.default_rng(0)
    table = pd.DataFrame(
        {"debt": chance.uniform(0, 10, 4000).round(1), "arrears": chance.choice([0.0, 0, 0, 0, 2], 4000)}
    )
    table.loc[chance.random(4000) < 0.4, "arrears"] = np.nan
    is_bad = chance.logistic(size=4000) < table.debt - 6 + table.arrears.fillna(-3)
    model = (HistGradientBoostingClassifier(max_iter=30, max_depth=2) if is_wrapped else CAMClassifier()).fit(
        table, is_bad
    )
    chat = Conversation(model, cases=table, agent="desk-1")
    for arrears, is_a_reason in [(0, False), (2, True)]:
        chat.ask(f"/open debt=9.9 arrears={arrears}")
        assert [factor["node"] for factor in chat.ask("/why top 2").factors] == ["debt", "arrears"]
        assert all(("rrears" in chat.ask(text).answer) == is_a_reason for text in ("/notice", "/say"))
        assert ("as good as it can be" in chat.ask("/effect arrears").answer) != is_a_reason


def test_a_cutoff_under_a_policy_calls_no_referral_a_decline():
    answer = Conversation("lender").ask("/cutoff 0.4").answer
    assert answer.startswith("This goes by the risk alone") and "declined" not in answer


def test_a_breakdown_with_one_large_group_is_a_whole_sentence_and_a_footnote_has_its_mark():
    chat = Conversation("lender")
    assert "By type of job, this is the rate" in chat.ask("/count where @override=yes and @month=2025-12 by job").answer
    assert "these are the rates." in chat.ask("/rates where @month=2025-12 by job").answer
    assert "†" not in chat.ask("/reasons where @month=2025-12").answer


@pytest.mark.parametrize(("written_off", "is_found"), [(0, True), (0.1, False)])
def test_a_formula_that_the_rows_with_a_zero_refute_is_not_found(written_off, is_found):
    chance = np.random.default_rng(0)
    lent = chance.integers(10, 300, 600) * 100.0
    repaid = (lent * chance.uniform(0.1, 0.9, 600)).round()
    cells = {"lent": lent, "repaid": repaid, "owed": (lent - repaid) * (chance.random(600) >= written_off)}
    assert bool(likely_formulas([Column(name, kind="number", holds="number") for name in cells], cells)) == is_found
