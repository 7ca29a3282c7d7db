"""A dispute is filed on the right case, in the caller's words, or the agent is told that it is not."""

import msgspec
import pandas as pd
import pytest

from whyrisk.chat import Conversation
from whyrisk.chat.commands.call import Dispute, Open
from whyrisk.chat.commands.one_case import Why
from whyrisk.chat.conversation import store_of
from whyrisk.chat.dialogue.state import Heard, Offer
from whyrisk.chat.store import schema

WORDS, DROPPED = "she disputes the income that we have on record", "the dispute has not been noted"


@pytest.fixture
def call(desk, tmp_path):
    cases = pd.read_csv(desk / "table.csv").head(20)
    return Conversation(desk / "model.json", cases=cases, case="A0001", role="agent", store=tmp_path / "store.db")


def having(call, **fields):
    return call.resumed(call.state | msgspec.json.decode(msgspec.json.encode(fields)))


def filed(call):
    with store_of(call).reading() as database:
        return [(row.case_id, row.message) for row in database.execute(schema.disputes.select())]


def test_a_dispute_that_is_confirmed_keeps_its_words_and_shows_in_the_status(call):
    call = having(call, is_caller_in_doubt=True)
    [asked] = call.ask(WORDS).replies
    assert "say “yes”" in asked.answer and [(link.kind, link.message) for link in asked.links] == [("yes", "yes")]
    assert asked.links[0].text in asked.shown.splitlines() and "Open dispute" not in call.ask("/status").answer
    assert DROPPED not in call.resumed(call.state).ask("yes").answer and filed(call) == [("A0001", WORDS)]
    assert "Open dispute 1" in call.ask("/status").answer


def test_a_dispute_that_is_taken_as_an_alternative_keeps_its_words(call):
    having(call, offer=Offer(WORDS, ((Why(),),), (((Dispute(),),),), before=call.state)).ask("/other 1")
    assert filed(call) == [("A0001", WORDS)]


@pytest.mark.parametrize(("text", "case"), [("she wants it in writing", None), ("no", None), ("/why", "A0007")])
def test_a_dispute_that_is_left_behind_is_said_to_be(call, text, case):
    call = having(call, is_caller_in_doubt=True)
    call.ask(WORDS)
    assert DROPPED in call.ask(text, case).answer and DROPPED not in call.ask("yes").answer and not filed(call)


def test_so_is_one_that_its_message_never_reached(call):
    assert DROPPED in call.ask("/open A9999\n/dispute income").answer and not filed(call)


@pytest.mark.parametrize("role", ["agent", "analyst"])
def test_a_choice_says_that_it_leaves_the_open_case(call, role):
    choices = ((Open("A0002"), Dispute()), (Why(),))
    call = having(call.for_user("sam", role), choices=choices, disputed=Heard(WORDS))
    [asked] = call.ask("yes").replies
    first, second = asked.answer.splitlines()[-2:]
    assert "for case A0002" in first and "leave case A0001" in first and "leave" not in second
    assert ("Will Okafor" in first) == ("López" in first) == (role == "agent") and asked.other_cases == ["A0002"]
    call.ask("1")
    assert filed(call) == [("A0002", WORDS)] * (role == "agent")


def test_a_full_name_is_asked_for_only_if_it_would_help(call):
    assert call.ask('/open "Ann Lee"').answer.endswith("Ask the caller for the id.")
    assert "full name" in call.ask("/open Maria").answer


@pytest.mark.parametrize(
    ("words", "said"), [("applicant", "the name, recorded as Maria López"), ('street="3 Elm Walk"', "as 1 Mill Lane")]
)
def test_a_contested_name_or_address_is_said_as_it_is_on_record(call, words, said):
    answer = call.ask(f"/dispute {words}").answer + call.ask("/status").answer.splitlines()[-1]
    assert said in answer and "missing" not in answer and "what if" not in answer
    assert filed(call) == [("A0001", f"/dispute {words}")]


def test_names_addresses_and_ids_are_said_to_serve_only_to_find_a_case(call):
    supervisor = call.for_user("di", "supervisor")
    for column in ("applicant", "street", "ref"):
        for form in ("/rates by {}", "/count where {}=Oldtown", "/total {}", "/drift {}", "/what_if {}=x"):
            assert "only to find a case" in supervisor.ask(form.format(column)).answer, form
