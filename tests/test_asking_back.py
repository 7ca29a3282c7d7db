"""Phrases near the edge of what the reader knows. It may ask back, but must then offer what was meant."""

import pytest

from whyrisk.chat import Conversation


def outcomes(chat, texts):
    """The commands that the last text leads to: its own, or those of each reading that it offers."""
    turn = list(map(chat.ask, texts.split("|")))[-1]
    if turn.commands:
        return [turn.commands]
    count = len(chat.state["choices"])
    replies = ["yes"] if count == 1 else ["the first one", "the second one", "the third one"][:count]
    return [chat.resumed(chat.state).ask(reply).commands for reply in replies]


@pytest.mark.parametrize(
    ("texts", "command"),
    [
        ("how many have a first account date during 2004?", "/count where opened>=2004-01-01 and opened<=2004-12-31"),
        ("what is the gini by housing?", "/performance by home"),
        ("/rates by home where age>40 and income<50000|drop the income filter", "/rates by home where age>40"),
        ("how many are over 50|and the rest?", "/count where age<=50"),
        ("what if he were ten years older and had a good grade", "/what_if age+=10 grade=A"),
        ("approval rate by grade|just renters", "/rates by grade where home=rented"),
        ("how many would be declined if the loan amount were doubled?", "/what_if all LoanAmount*=2"),
        (
            "She is 41 years old and her home is owned. Her income is $30,000. The loan amount is $20k.",
            "/open age=41 home=owned income=30000 LoanAmount=20",
        ),
    ],
)
def test_what_was_meant_is_done_or_offered(fitted_chat, texts, command):
    meant = fitted_chat.resumed().ask(command).commands
    assert meant and meant in outcomes(fitted_chat, texts)


def test_a_second_difference_may_replace_the_first(loans):
    meant = loans.resumed().ask("/what_if amount-=2000\n/undo amount\n/what_if amount-=3000").commands[1:]
    assert meant in outcomes(loans, "what if she borrowed 2k less|what about 3k less")


def test_a_bare_number_after_a_difference_may_be_a_difference(fitted_chat):
    offered = outcomes(fitted_chat, "what if her income were 2,000 higher?|and 5,000?")
    assert ["/undo income", "/what_if income+=5000"] in offered


def test_a_bare_number_after_thousands_may_be_in_thousands(loans):
    assert ["/what_if amount=4000"] in outcomes(loans, "/open 30|what if he borrowed 5k|and 4?")


def test_a_comparison_never_drops_one_of_its_two_cases(loans):
    assert ["/open 5", "/compare 9"] in outcomes(loans, "compare 5 with 9")


def test_a_doubtful_request_for_many_notices_writes_none_for_the_open_case(loans):
    turn = loans.ask("write notices for everyone who was declined")
    assert not turn.notices and turn.html is None


@pytest.mark.parametrize(
    "text",
    [
        "how many would be declined if the loan amount were doubled?",
        "compare 5 with 9",
        "What would a threshold of 25% do to approvals?",
    ],
)
def test_no_two_choices_read_alike(loans, text):
    lines = loans.ask(text).answer.splitlines()
    assert len({line.partition(". ")[2] or line for line in lines}) == len(lines)


def test_what_an_approved_applicant_should_change_is_advice():
    assert Conversation("loans", case="9").ask("what should she change?").commands == ["/recourse given low"]


def test_the_recorded_case_is_shown_without_the_what_if(fitted_chat):
    fitted_chat.ask("/what_if income=99000")
    assert "99,000" not in fitted_chat.ask("show me the recorded case").answer
