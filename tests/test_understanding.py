"""Free text on an invented table. The questions are model-written, and are not among the training phrases."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from whyrisk.chat import Conversation
from whyrisk.models import CAMClassifier
from whyrisk.models.embedding import encoder


def clauses(turn, key):
    return [tuple(clause.values()) for clause in turn.understood[key]]


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("what if her income were 45k", [("income", "set", 45000)]),
        ("what if she borrowed 5k less", [("LoanAmount", "add", -5)]),
        ("suppose the loan amount was $12,000", [("LoanAmount", "set", 12)]),
        ("raise his wages by 1,500", [("income", "add", 1500)]),
        ("raise his income to $0.1m", [("income", "set", 100000)]),
        ("what if the term was two years", [("term", "set", 24)]),
        ("what if card usage fell to 20%", [("usage", "set", 20)]),
        ("what if his incme went up 20%", [("income", "scale", 1.2)]),
        ("what if we halved the loan amount", [("LoanAmount", "scale", 0.5)]),
        ("what if he rented", [("home", "set", "rented")]),
        ("what if she is not a smoker", [("smoker", "set", 0)]),
        ("what if NumInqLast6M was 0", [("NumInqLast6M", "set", 0)]),
    ],
)
def test_changes(fitted_chat, text, changes):
    turn = fitted_chat.ask(text)
    assert (turn.understood["intents"], clauses(turn, "changes")) == (["what_if"], changes)


@pytest.mark.parametrize(
    ("text", "intent", "where"),
    [
        ("how many people are over 60", "count", [("age", ">", 60)]),
        (
            "how many women have an income between 20k and 30k",
            "count",
            [("sex", "=", "female"), ("income", ">=", 20000), ("income", "<=", 30000)],
        ),
        (
            "accuracy for smokers with card usage of 50% or more",
            "performance",
            [("smoker", "=", 1), ("usage", ">=", 50)],
        ),
        ("what do you predict for applicants aged 30", "decision", [("age", "=", 30)]),
        ("average income of the declined applicants", "statistic", [("decision", "=", "high")]),
        ("mean age of people who defaulted", "statistic", [("outcome", "=", "bad")]),
        ("where does the model go wrong on people no older than 25", "mistakes", [("age", "<=", 25)]),
    ],
)
def test_filters(fitted_chat, text, intent, where):
    turn = fitted_chat.ask(text)
    assert (turn.understood["intents"], clauses(turn, "where")) == ([intent], where)


@pytest.mark.parametrize(
    ("text", "intent"), [("he actually earns 80k", "dispute"), ("does he actually earn 80k?", "show")]
)
def test_a_correction_contests_the_record_and_a_question_does_not(fitted_chat, text, intent):
    assert (fitted_chat.ask(text).understood["intents"] == ["dispute"]) == (intent == "dispute")


def test_a_number_falls_into_an_open_ended_category(loans):
    assert "savings balance: 1000 DM or more" in loans.ask("/what_if savings=5000").answer


def test_several_requests_share_a_case(fitted_chat):
    turn = fitted_chat.ask("why did A0007 get that decision and what could they do to change it?")
    assert (turn.understood["intents"], turn.case) == (["why", "recourse"], "A0007")
    assert fitted_chat.ask("how many people are under 21 or over 75").understood["join"] == "or"


@pytest.mark.parametrize(
    "text",
    [
        "income: 30000\nage: 41\nloan amount: 20k\nhousing: owned",
    ],
)
def test_a_profile_is_a_new_case(fitted_chat, text):
    turn = fitted_chat.ask(text)
    given = {clause["feature"]: clause["value"] for clause in turn.understood["values"]}
    assert given == {"income": 30000, "age": 41, "LoanAmount": 20, "home": "owned"}
    assert turn.case is None and "taken as missing" in turn.answer


def test_context(loans):
    listed = [factor["node"] for factor in loans.ask("top three reasons").factors]
    assert listed[1] == "status" and loans.ask("what does the second one mean").answer.startswith("Checking account:")
    loans.ask("what if he borrowed 3k")
    assert "3,000 DM; loan duration: 24 months" in loans.ask("and over two years?").answer
    assert "3,000 DM; loan duration: 12 months" in loans.ask("oops, I meant 1").answer
    assert "5,951 DM" in loans.ask("/reset\n/show amount").answer
    loans.ask("how many applicants are older than 65")
    assert "where the age is over 65 years" in loans.ask("what matters most for them").answer
    assert "where the age is under 22 years, these matter" in loans.ask("and below 22?").answer
    assert "Case 2 stays open" in loans.ask("open case 4321").answer


def test_it_asks_when_two_columns_fit_and_takes_the_answer(fitted_chat):
    turn = fitted_chat.ask("what if there were 0 inquiries")
    assert turn.understood["intents"] == ["clarify"] and "\n2. " in turn.answer and not turn.hypothetical
    assert clauses(fitted_chat.ask("2"), "changes") == [("NumInqLast24M", "set", 0)]


@pytest.mark.parametrize(
    "text", ["why is the sky blue", "my debit card was swallowed by the machine", "book a table for two", "", "???"]
)
def test_off_topic_gets_no_answer_but_suggestions(loans, text):
    turn = loans.ask(text)
    assert turn.understood["intents"] == ["unknown"] and "why high risk?" in turn.answer


def test_a_causal_model_in_free_text():
    chat = Conversation("pizzeria")
    assert "If instead margherita is misspelt" in chat.ask("why does the group go in?").answer
    assert "pineapple on the pizzas, which counts in favour" in chat.ask("why the second one?").answer
    assert chat.ask("suppose they add pineapple").values["enter"] == 0
    assert "makes no difference here" in chat.ask("is the spelling important?").answer
    assert chat.ask("why does the group stay out?").understood["intents"] == ["why"]


def test_a_command_is_not_taken_for_a_column_that_resembles_it(fitted_chat):
    assert fitted_chat.ask("open A0002").understood["intents"] == ["open"]


def test_onnx_and_sentence_transformers_give_the_same_vectors():
    texts = ["why high risk?", "Number of inquiries in the last 6 months", "naïve café 5k"]
    assert np.abs(encoder.onnx_encoder()(texts) - encoder.sentence_transformer(encoder.DEFAULT)(texts)).max() < 1e-5


def test_choices_keep_their_order_whatever_the_hash_seed(fitted):
    command = [sys.executable, "-m", "whyrisk.chat", "ask", fitted / "model.json", "what if there were 0 inquiries"]
    command += ["--cases", fitted / "table.csv", "--case", "A0001"]
    answers = {subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "125"}
    assert len(answers) == 1


def test_without_the_encoder_it_answers_on_ngrams_and_says_so_once(tmp_path):
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "whyrisk.chat", "ask", "loans", "why high risk?", "what if she borrowed 2k"]
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=True)
    assert "assessed as high risk because" in result.stdout and "2,000 DM" in result.stdout
    assert result.stderr.count("by spelling alone") == 1


@pytest.mark.parametrize(
    ("text", "key", "expected"),
    [
        ("how many applicants are in their thirties?", "where", [("age", ">=", 30), ("age", "<=", 39)]),
        ("how many applicants are in their sixties or older?", "where", [("age", ">=", 60)]),
        ("how many non-smokers over 45 are there?", "where", [("smoker", "=", 0), ("age", ">", 45)]),
        ("mean age of those who really were bad", "where", [("outcome", "=", "bad")]),
        ("what if she earned 4,000 a month?", "changes", [("income", "set", 48000)]),
        ("suppose she got a 10% raise", "changes", [("income", "scale", 1.1)]),
        ("what if the cutoff were 30%?", "changes", []),
        ("what if she earned 60,000 dollars in pay a year?", "changes", [("income", "set", 60000)]),
        ("how many would be declined if everyone earned 50k?", "changes", [("income", "set", 50000)]),
        ("I am no expert. What if she were a smoker?", "changes", [("smoker", "set", 1)]),
    ],
)
def test_idioms(fitted_chat, text, key, expected):
    assert clauses(fitted_chat.ask(text), key) == expected


@pytest.fixture(scope="module")
def terse():
    """Column names alone, as research tables have them."""
    chance = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "monthlyrent": chance.integers(300, 2000, 200),
            "SavingsGeq500": chance.integers(0, 2, 200),
            "takes_sedatives": chance.integers(0, 2, 200),
            "lease": chance.choice(["month-to-month", "fixed"], 200),
        }
    )
    return Conversation(CAMClassifier(encoder="none").fit(table, chance.integers(0, 2, 200)), cases=table, case=1)


@pytest.mark.parametrize(
    ("text", "case", "changes"),
    [
        ("what if the rent were 900 each month", None, [("monthlyrent", "set", 900)]),
        ("what if tenant 12 had less than 500 in savings", "12", [("SavingsGeq500", "set", 0)]),
        ("how do I flip 31?", "31", []),
    ],
)
def test_a_table_with_no_dictionary(terse, text, case, changes):
    turn = terse.resumed().ask(text)
    assert (turn.understood["case"], clauses(turn, "changes")) == (case, changes)


def test_a_number_that_may_be_an_id_or_a_value_is_asked_about(terse):
    turn = terse.resumed().ask("suppose we took tenant 7 off the sedatives")
    assert (turn.commands, turn.case) == ([], "1") and turn.understood["intents"] == ["clarify"]


def test_a_listed_reason_can_be_asked_about_by_its_place(fitted_chat):
    second = fitted_chat.ask("/why top 3").factors[1]["node"]
    assert fitted_chat.ask("what does the second reason mean").answer == fitted_chat.ask(f"/define {second}").answer


def test_an_outcome_in_words_that_the_table_lacks_is_asked_about(fitted_chat):
    assert fitted_chat.ask("what is the mean age of the people who actually vanished?").understood["intents"] == [
        "clarify"
    ]
    assert clauses(fitted_chat.ask("2"), "where") == [("outcome", "=", "good")]


def test_a_second_difference_replaces_the_first(fitted_chat):
    fitted_chat.ask("what if her income were 2,000 higher?")
    assert clauses(fitted_chat.ask("and 5,000 higher?"), "changes") == [("income", "add", 5000)]
    assert len(fitted_chat.state["what_ifs"]) == 1
