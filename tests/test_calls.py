"""Whole calls: the thread is kept, and no case is opened that nobody named. The calls are model-written."""

import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyrisk.chat import Conversation
from whyrisk.chat.judging.judge import SHIPPED, calls_in, followed, fork, standing
from whyrisk.chat.training.material import message_of, read_calls, read_phrases

LEAST_RIGHT, MOST_WRONG, LEAST_WITHIN_REACH = 0.85, 0.05, 0.92


def after(chat, texts):
    return [chat.ask(text) for text in texts.split("|")][-1]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_calls_that_training_never_sees_stay_above_the_floor(path):
    opening = Conversation(path.stem, agent="desk")
    judged = [turn for call in calls_in(path) for turn in followed(opening, call)]
    verdicts = Counter(turn.verdict for turn in judged)
    turns = verdicts.total()
    assert turns > 80 and not verdicts["strayed"]
    assert verdicts["right"] >= LEAST_RIGHT * turns and verdicts["wrong"] <= MOST_WRONG * turns, verdicts
    assert sum(turn.is_within_reach for turn in judged) >= LEAST_WITHIN_REACH * turns


def test_no_longer_line_of_those_calls_is_in_the_training_material():
    calls = [call for file in read_calls("calls") + read_calls("held_out") for call in file.calls]
    lines = [*(line for call in calls for line in call), *(line for line, _ in read_phrases())]
    trained = {message_of(line).text.lower() for line in lines}
    asked = [text.lower() for path in SHIPPED for call in calls_in(path) for text, _ in call]
    assert [text for text in asked if text in trained and len(text.split()) > 7] == []


@pytest.mark.parametrize(
    ("texts", "commands"),
    [
        ("what if the amount was different|2320 DM", ["/what_if amount=2320"]),
        ("what if the duration changed|24", ["/what_if duration=24"]),
        ("what case is open", ["/status"]),
        ("how much could she have over 12 months", ["/what_if duration=12", "/recourse amount"]),
        ("what's the most we can lend him", ["/recourse amount"]),
        ("the next declined one", ["/open 32"]),
        ("next approved case", ["/open 31"]),
        ("she says she does have a checking account|what if she took 4k", ["/what_if amount=4000"]),
        ("this case", ["/status"]),
        ("can only afford 150 a month", []),
        ("I don't want to open case 12", []),
        ("do not change the amount to 2000", []),
        ("she's been with us 12 years", []),
        ("what if she borrowed five thousand two hundred", ["/what_if amount=5200"]),
        ("what if the amount was 1.500,50", ["/what_if amount=1500.5"]),
        ("/what_if duration=24|what about a year and a half", ['/what_if duration="1.5 years"']),
        ("what if she\nborrowed 3k", ["/what_if amount=3000"]),
        ("/what_if where age<25 duration=12", ["/what_if duration=12 where age<25"]),
        ("/what_if duration=63|sorry 36 not 63", ["/undo", "/what_if duration=36"]),
        ("what if the term was 2 years 3 months", ["/what_if duration=27"]),
        ("what if the term was 24 months instead of 60", ["/what_if duration=24"]),
        ("cut the amount by a third", ["/what_if amount*=0.666666666667"]),
        ("what if he borrowed 5 grand|another 1000 off", ["/what_if amount-=1000"]),
        ("/what_if amount=5000|is that enough?", ["/decision"]),
        ("/what_if amount=5000|back to the file", ["/reset"]),
        ("/what_if amount=5000|make it 24 months instead", ["/undo", "/what_if duration=24"]),
        ("/what_if amount=5000|and 24 months too", ["/what_if duration=24"]),
        ("/recourse not amount|same question for 12", ["/open 12", "/recourse"]),
        ("/why|/open 12|/effect age|and the other one?", ["/open 30", "/effect age"]),
        ("/why|/open 12|/why|/open 44|back to the first caller", ["/open 30"]),
    ],
)
def test_a_call_about_case_30(loans, texts, commands):
    loans.ask("/open 30")
    turn = after(loans, texts)
    assert turn.commands == commands
    assert turn.case == next((command.split()[1] for command in commands if command.startswith("/open")), "30")


def test_status_gives_the_case_the_what_ifs_and_the_limits(loans):
    risk = after(loans, "/open 30|/what_if duration=24|/recourse not amount").risk
    before, answer = loans.state, loans.ask("/status").answer
    assert answer.startswith("Case 30 is open.") and loans.state == before
    assert all(part in answer for part in ("24 months", f"{risk:.1%}", "leaving the loan amount alone"))


def test_a_far_value_is_questioned_before_it_is_used(loans):
    turn = loans.ask("what if the duration was 360 months")
    assert not turn.hypothetical and not turn.commands and "runs from 4 months to 72 months" in turn.answer
    assert fork(loans, "yes")[1].commands == ["/what_if duration=360"]
    assert fork(loans, "36")[1].commands == ["/what_if duration=36"]
    assert not fork(loans, "no")[1].hypothetical


def test_asking_back_takes_a_choice_a_no_or_a_new_question(fitted_chat):
    turn = fitted_chat.ask("what if there were 0 inquiries")
    assert re.findall(r"(?m)^\d", turn.answer) == ["1", "2"] and not turn.commands
    chosen = {command for reply in ("the first", "2") for command in fork(fitted_chat, reply)[1].commands}
    assert chosen == {"/what_if NumInqLast6M=0", "/what_if NumInqLast24M=0"}
    for reply, commands in (("no", []), ("how accurate is the model?", ["/performance"])):
        chat, turn = fork(fitted_chat, reply)
        assert turn.commands == commands and "choices" not in chat.state


def test_a_value_that_the_reading_leaves_unused_is_asked_about(loans):
    turn = loans.ask("write the notice broken down by housing")
    assert not turn.commands and "housing" in turn.answer


def test_a_change_of_case_is_said_first():
    chat = Conversation("loans", agent="desk")
    for text, case in (("/notice case 30", "30"), ("/why case 12", "12"), ("/what_if case 44 duration=6", "44")):
        assert re.match(rf"For you:\nOpened case {case}\.\n(?!.*Opened)", chat.ask(text).answer, re.DOTALL)


def test_a_request_that_fails_changes_nothing(loans):
    loans.ask("/what_if duration=24")
    before = standing(loans)
    assert not loans.ask("/what_if case 12 credit_risk=good").commands and standing(loans) == before


NUMBERS = st.integers(1, 999)
SETTING_UP = st.sampled_from(
    [
        "/what_if duration=24",
        "/what_if amount=3000",
        "what if the duration changed",
        "what if the amount was different",
        "/count where age>60",
        "/recourse amount",
        "/dispute duration",
    ]
)
VALUES = st.sampled_from(["N", "N?", "and N?", "what about N", "ok N then", "sorry N", "N months", "N DM", "make it N"])
REMARKS = st.sampled_from(
    [
        "can only afford N a month",
        "she has been on hold for N minutes",
        "he is N",
        "he's got N kids",
        "she lives at N Station Road",
        "I don't want to open case N",
        "do not pull up N",
        "no need to open N",
        "she has banked with us for N years",
        "his rent is N",
        "why, he only wants N",
        "is it because she is N",
        "what if she borrowed N less",
        "top N reasons",
        "what case is open",
        "this case",
        "ok",
        "why",
        "a declined lady is on the line",
        "what next for her",
        "same question",
    ]
)
STEPS = st.lists(
    st.tuples(SETTING_UP, VALUES) | st.tuples(REMARKS) | st.tuples(SETTING_UP, REMARKS), min_size=1, max_size=4
)


@given(STEPS, st.data())
def test_no_case_is_opened_that_nobody_named(_openings, steps, data):
    chat = _openings["loans"].resumed()
    chat.ask("/open 30")
    for text in (text for step in steps for text in step):
        assert chat.ask(text.replace("N", str(data.draw(NUMBERS)))).case == "30"
        if "is_caller_in_doubt" in chat.state:  # The bot has asked for an id, so the next number would be one.
            chat.ask("/decision")


@given(
    STEPS, NUMBERS, st.sampled_from(["open N", "pull up N", "case N please", "why was applicant N declined?", "ref N"])
)
def test_a_case_that_is_named_is_opened_and_said_to_be(_openings, steps, number, naming):
    chat = _openings["loans"].resumed()
    for text in (text for step in steps for text in step):
        chat.ask(text.replace("N", "36"))
    turn = chat.ask(naming.replace("N", str(number + 1)))
    assert turn.case == str(number + 1), (steps, turn.text, turn.answer)
    assert number == 1 or turn.answer.startswith(f"Opened case {number + 1}.")


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_the_commands_of_a_turn_lead_to_its_state(path):
    opening = Conversation(path.stem)
    for call in calls_in(path):
        chat = opening.resumed()
        for text, _ in call:
            exact = chat.resumed(chat.state)
            turn = chat.ask(text)
            again = [command for given in turn.commands for command in exact.ask(given).commands]
            if turn.commands and not {"choices", "awaiting"} & set(chat.state):
                assert (again, exact.state | {"offer": 0}) == (turn.commands, chat.state | {"offer": 0}), text
