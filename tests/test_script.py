"""The words that an agent reads to the customer."""

import re

import pandas as pd
import pytest

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import context_of
from whyrisk.templates.speech import aloud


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
        ("income", None, "your yearly income is missing from our records"),
        ("home", "rented", "you rent"),
        ("NumInqLast6M", -9.0, "we found no bureau record for "),
    ],
)
def test_a_value_as_a_statement(fitted_chat, node, value, statement):
    context = context_of(fitted_chat)
    assert aloud(context.describer, context.model, node, value).startswith(statement)


def test_a_category_of_none_is_something_that_the_customer_lacks(loans):
    assert "The main reason is that you have no checking account." in script(loans, "/open 30\n/say")
