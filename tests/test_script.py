"""The words that an agent reads to the customer."""

import re

import pandas as pd
import pytest

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import context_of
from whyrisk.models.loading import DEMO_FOLDER
from whyrisk.templates.speech import aloud
from whyrisk.templates.spoken_reasons import _joined


def script(chat, text):
    return re.search(r"^Read aloud: “(.*)”$", chat.ask(text).answer, re.MULTILINE)[1]


def test_each_script_starts_with_the_id_and_keeps_the_name_for_the_agent(desk):
    chat = Conversation(desk / "model.json", cases=desk / "table.csv", agent="desk-1")
    for row in pd.read_csv(desk / "table.csv").head(12).itertuples():
        chat.ask(f"/open {row.ref}")
        for text in ("/say", "/effect income", "/what_if income*=2\n/say"):
            words = script(chat, text)
            assert words.startswith(f"Application {row.ref}") and row.applicant not in words
            assert not re.search(r"[“”‘’_]|  | [.,;]", words)
        assert row.applicant in chat.ask("/say").answer


def test_a_script_gives_the_lenders_reasons_in_order(desk):
    chat = Conversation(desk / "model.json", cases=desk / "table.csv")
    columns, checked = context_of(chat).model.column, 0
    for _ in range(8):
        turn = chat.ask("/open next high\n/notice")
        texts = [columns[factor["node"]].reason_text for factor in turn.factors]
        words = script(chat, "/say").lower()
        places = [words.index(text.lower().rstrip(".")) for text in texts if text and text in turn.answer]
        assert places == sorted(places)
        checked += len(places)
    assert checked


def test_a_typed_case_has_no_id(loans):
    assert script(loans, "/open duration=60 amount=15000\n/say").startswith("Your application was assessed")


def test_a_plan_is_read_with_its_exact_values(loans):
    [plan, *_] = loans.ask("/open 12\n/recourse").plans
    words = script(loans, "/say")
    assert all(f" is {change['value']:,.0f} " in words for change in plan["changes"]) and "can't promise" in words


@pytest.mark.parametrize(
    ("node", "value", "statement"),
    [
        ("income", 20_000.0, "your yearly income is $20,000"),
        ("income", 175.075058, "your yearly income is about $175"),
        ("income", None, "we have no record of your yearly income"),
        ("home", "rented", "you rent"),
        ("NumInqLast6M", -9.0, "we found no bureau record for "),
    ],
)
def test_a_value_as_a_statement(fitted_chat, node, value, statement):
    context = context_of(fitted_chat)
    assert aloud(context.describer, context.model, node, value).startswith(statement)


def test_a_category_of_none_is_something_that_the_customer_lacks(loans):
    assert "The main reason is that you have no checking account." in script(loans, "/open 30\n/say")


def test_a_series_of_months_is_one_reason_and_no_delay_is_implied_where_there_was_none():
    chat = Conversation("cards")
    words = script(chat, "/open 27853\n/say")
    assert "is your repayment delay in May and September." in words and "no payment in June" in words
    assert "what our records show about repayment delay in April" in script(chat, "/open 2141\n/say")


def test_a_direction_is_true_of_the_value_and_no_figure_is_read_out(loans):
    cases, checked = pd.read_csv(DEMO_FOLDER / "loans.csv"), 0
    for row in range(40):
        words = script(loans, f"/open {row + 1}\n/say")
        assert not re.search(r"\d", words.removeprefix(f"Application {row + 1}"))
        assert ("reason" in words) == ("high risk" in words)
        for name, said in (("duration", "term of the loan is on the long"), ("amount", "loan is on the high")):
            assert said not in words or cases[name][row] > cases[name].median()
            checked += said in words
    assert checked


def test_a_rule_and_a_factor_on_one_column_are_one_reason():
    chat, cases = Conversation("lender"), pd.read_csv(DEMO_FOLDER / "lender.csv")
    young = cases.application[(cases.age < 21) & (cases.decision_date < "2025-10-01")]
    turns = [chat.ask(f"/open {case}\n/say") for case in young]
    both = [turn.answer for turn in turns if "age" in [factor["node"] for factor in turn.factors]]
    assert both and all("minimum age" in answer and "Your age" not in answer for answer in both)


def test_gaps_after_the_main_reason_are_said_together():
    statements = ["we have no record of your age", "you rent", "we have no record of your income"]
    assert _joined(statements) == "we have no record of your age or your income, and you rent"
