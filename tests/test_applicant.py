"""No answer about one applicant passes for an answer about another."""

import pytest
from tables import applicants, with_names

from whyrisk.chat import Conversation
from whyrisk.models import load


@pytest.fixture(scope="module")
def _named(desk):
    return Conversation(desk / "model.json", cases=desk / "table.csv", case="A0001", agent="desk")


@pytest.fixture
def named(_named):
    return _named.resumed()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("john doe is on the line, why was he declined", "John Doe"),
        ("Xavier Quintero wants a letter", "Xavier Quintero"),
        ("what do i tell mrs schmidt", "Mrs Schmidt"),
        ("pull up john doe", "John Doe"),
    ],
)
def test_a_name_that_is_not_on_file_gets_no_answer_about_the_open_case(named, text, name):
    turn = named.ask(text)
    assert f"nobody called {name}" in turn.answer and not (turn.commands or turn.factors or turn.html)
    assert turn.case == "A0001" and not named.ask("send the letter").html


def test_the_open_case_can_be_confirmed(named):
    assert "A0001, Maria López" in named.ask("Xavier Quintero wants to know why").answer
    assert named.ask("yes").answer == named.resumed().ask("/why").answer


@pytest.mark.parametrize("text", ["why was Maria López declined?", "Does Card Usage matter?", "did i miss a payment?"])
def test_other_words_are_no_strangers(named, text):
    assert "nobody called" not in named.ask(text).answer


@pytest.mark.parametrize("opening", ["new caller", "open A9999", "pull up Ann Lee", "next caller Gerald Finch"])
def test_nothing_goes_to_a_new_caller_before_their_case_is_open(named, opening):
    named.ask(opening)
    for text in ("why declined", "what do i tell him", "no", "why?", "send him the letter"):
        turn = named.ask(text)
        assert not turn.commands and turn.case == "A0001", text
    assert "A0001, Maria López" in turn.answer and named.ask("yes").commands == ["/notice"]


def test_a_relatives_name_opens_no_case_unless_that_is_asked_for(named):
    turn = named.ask("her brother Will Okafor told her to ask why she was declined")
    assert turn.case == "A0001" and "This is still case A0001, Maria López." in turn.answer
    assert named.ask("pull up her brother Will Okafor").case == "A0002"


@pytest.mark.parametrize(
    ("text", "case"),
    [
        ("Ann Lee, A0004", "A0004"),
        ("caller gives A0003, name Ann Lee", "A0003"),
        ("pull up 0017", "A0017"),
        ("next one is grace long", "A0006"),
        ("Will Okafor, ref A0004", "A0001"),
    ],
)
def test_an_id_and_a_name_as_callers_give_them(named, text, case):
    assert named.ask(text).case == case


@pytest.mark.parametrize("texts", [("new caller", "why declined?"), ("open 99999", "why?"), ("mr schmidt asks why",)])
def test_an_answer_names_its_case_where_another_may_be_meant(loans, texts):
    loans.ask("/open 30")
    assert list(map(loans.ask, texts))[-1].answer.startswith("This is still case 30.\n")
    assert "still case" not in loans.ask("what is the risk?").answer


@pytest.mark.parametrize("text", ["what can we offer her", "what if she earned 50k", "she needs at least 30"])
def test_with_no_case_open_a_question_about_one_says_so(desk, text):
    assert Conversation(desk / "model.json", cases=desk / "table.csv").ask(text).answer.startswith("No case is open")


@pytest.mark.parametrize(("header", "kind"), [("customer_name", "name"), ("Name", "name"), ("employer_name", "ignore")])
def test_names_are_found_without_a_dictionary(cli, header, kind):
    table = with_names(applicants(400))[["ref", "applicant", "income", "usage", "outcome"]]
    table.rename(columns={"applicant": header}).to_csv("table.csv", index=False)
    assert cli("fit", "table.csv", "--target", "outcome", "--risky", "bad", "-o", "model.json").status == 0
    assert load("model.json").column[header].kind == kind
    turn = Conversation("model.json", cases="table.csv").ask("pull up Will Okafor")
    assert turn.case == ("A0002" if kind == "name" else None)


def test_a_lone_value_is_no_new_case_while_an_id_is_awaited(loans):
    loans.ask("open 20024")
    assert "A new case" not in loans.ask("three").answer
    assert loans.resumed(loans.state).ask("/decision").case in ("2", "3")
