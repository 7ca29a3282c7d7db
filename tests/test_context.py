"""What a turn takes from the turns before it, and what it must not. The conversations are model-written."""

import pandas as pd
import pytest

from whyrisk.chat import Conversation
from whyrisk.models.loading import DEMO_FOLDER

LOANS = pd.read_csv(DEMO_FOLDER / "loans.csv")


def last_of(conversation, texts):
    return [conversation.ask(text) for text in texts.split("|")][-1]


@pytest.mark.parametrize(
    ("texts", "case"),
    [
        ("open 30|open 417|what if 6 months|go back to 30", "30"),
        ("open 30|open 417|back to the previous caller", "30"),
        ("compare with 12|open it", "12"),
        ("open it|44", "44"),
        ("/recourse amount|sorry wrong customer, its 19", "19"),
        ("next caller is 96", "96"),
        ("how many are over 60|what about case 417", "417"),
    ],
)
def test_the_case_that_is_meant_is_opened(loans, texts, case):
    turn = last_of(loans, texts)
    assert turn.case == case and turn.answer.startswith(f"Opened case {case}.")


def test_a_listed_case_is_opened_by_its_place(loans):
    second = loans.ask("show the 3 riskiest").table[1]
    assert (second["id"], second["decision"]) == (loans.ask("open the second one").case, "high")


@pytest.mark.parametrize(
    ("texts", "changes"),
    [
        ("what if she borrowed 2k less|no 1k less", "amount-=1000"),
        ("what if she borrowed 2k less|no 3k less|another 500 less", "amount-=3500"),
        ("/what_if amount=900 age=40|/what_if duration=24|forget the amount change", "age=40 duration=24"),
        ("/what_if amount=900|/what_if duration=24|drop the first change", "duration=24"),
        ("/what_if amount=900|/undo age", "amount=900"),
        ("/what_if amount=3000 duration=12|what about 2500", "amount=2500 duration=12"),
        ("what if the amount was halved|no i meant the duration", "duration=24"),
        ("/dispute duration=12|would that change the decision", "duration=12"),
    ],
)
def test_what_ifs_are_corrected_and_taken_back(loans, texts, changes):
    expected = loans.resumed().ask(f"/what_if {changes}")
    turn = last_of(loans, texts)
    assert (turn.risk, turn.answer.splitlines()[0]) == (expected.risk, expected.answer.splitlines()[0])


@pytest.mark.parametrize(
    ("texts", "query"),
    [
        ("how many under 25", "age < 25"),
        ("how many are over 50|with a duration over 24", "age > 50 and duration > 24"),
    ],
)
def test_groups_are_narrowed_and_turned_round(loans, texts, query):
    assert last_of(loans, texts).answer.startswith(f"There are {len(LOANS.query(query))} cases where")


def test_a_change_for_them_leaves_the_open_case_alone(loans):
    turn = last_of(loans, "how many are over 50|what if their duration was 12")
    assert not turn.hypothetical and f"Of the {(LOANS.age > 50).sum()} cases" in turn.answer


def test_a_plan_is_tried_by_its_number(loans):
    plans = loans.ask("/recourse").plans
    assert not loans.resumed(loans.state).ask("ok").hypothetical
    turn = loans.ask("do option 2")
    assert (turn.case, turn.hypothetical, turn.risk) == ("2", True, pytest.approx(plans[1]["risk"]))
    assert "would fall from 61% to" in loans.ask("/decision").answer


def test_advice_takes_limits(loans):
    assert "changing only the loan amount and" in last_of(loans, "/recourse|only amount and term").answer
    assert "the loan amount is over 4,000 DM" in loans.ask("/recourse where amount > 4000").answer
    assert "leaving the loan alone" in last_of(Conversation("mortgage"), "/recourse|not the loan").answer


@pytest.mark.parametrize("text", ["was it cuz hes 17", "why, theyre only 12", "why though, she has 3"])
def test_a_number_said_of_a_person_opens_no_case(loans, text):
    before = loans.ask("/decision").case
    assert loans.ask(text).case == before


@pytest.mark.parametrize("earlier", ["what if she borrowed 5000", "how many are over 60"])
@pytest.mark.parametrize(
    "text",
    [
        "go to 300",
        "notice for 417",
        "compare case 5 with case 9",
        "prediction for 47",
        "imagine 558 had a term of 12 months",
        "which factors depend on one another?",
    ],
)
def test_a_question_that_stands_alone_is_read_alike_after_any_other(loans, earlier, text):
    alone = loans.resumed().ask(text)
    loans.ask(earlier)
    assert loans.ask(text).understood == alone.understood


@pytest.mark.parametrize("text", ["and for 3000?", "and if it is 3000", "how about we go all the way down to 3000"])
def test_a_lone_number_goes_to_the_last_column(loans, text):
    loans.ask("what if she borrowed 5000")
    assert loans.ask(text).understood["changes"] == [{"feature": "amount", "op": "set", "value": 3000}]


def test_a_number_said_of_a_person_is_an_age(loans):
    assert last_of(loans, "what if she borrowed 2k|was it cuz shes 22").understood["nodes"] == ["age"]


def test_a_question_that_moves_to_another_case_says_so(loans):
    assert loans.ask("why was case 63 declined?").answer.startswith("Opened case 63.\n")
    assert "Opened" not in loans.ask("why was case 63 declined?").answer
