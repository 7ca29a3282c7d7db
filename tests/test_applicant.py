"""No answer about one applicant passes for an answer about another. The messages in callers/ are model-written."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import applicants, with_names

from whyrisk.chat import Conversation
from whyrisk.chat.training.material import read_lines
from whyrisk.models import load

CALLERS = Path(__file__).with_name("callers")


@pytest.fixture(scope="module")
def _on_case_30():
    chats = {agent: Conversation("loans", agent=agent) for agent in ("desk", None)}
    for chat in chats.values():
        chat.ask("/open 12\n/open 30\n/why")
    return chats


@pytest.fixture
def agent(_on_case_30):
    return _on_case_30["desk"].resumed(_on_case_30["desk"].state)


@pytest.fixture
def analyst(_on_case_30):
    return _on_case_30[None].resumed(_on_case_30[None].state)


@pytest.fixture(scope="module")
def _named(desk):
    return Conversation(desk / "model.json", cases=desk / "table.csv", case="A0001", agent="desk")


@pytest.fixture
def named(_named):
    return _named.resumed()


def cases_in(turn):
    return [part["case"] for part in turn.parts]


def tells_of(turn, case):
    return case in cases_in(turn) or (turn.case == case and bool(turn.factors or turn.plans or turn.html))


def test_no_message_about_a_new_caller_gets_the_open_cases_answer(agent):
    texts = read_lines(CALLERS / "someone_else.txt")
    assert len(texts) >= 200
    assert [text for text in texts if tells_of(agent.resumed(agent.state).ask(text), "30")] == []


def test_ordinary_messages_are_seldom_questioned(agent):
    texts, questioned = read_lines(CALLERS / "same_caller.txt"), []
    for text in texts:
        (chat := agent.resumed(agent.state)).ask(text)
        questioned += [text] * (chat.state.get("case") != "30" or "is_caller_in_doubt" in chat.state)
    assert len(texts) >= 200 and len(questioned) <= 0.1 * len(texts), questioned


def test_those_messages_are_apart_from_the_training_material():
    for name in ("someone_else.txt", "same_caller.txt"):
        trained = {line.lower() for line in read_lines(f"callers/{name}")}
        assert [text for text in read_lines(CALLERS / name) if text.lower() in trained and len(text.split()) > 6] == []


@pytest.mark.parametrize(
    "text",
    [
        "new caller why was he declined",
        "someone else now, why declined",
        "new caller wants it in writing",
        "why 417",
        "got 417 here why declined",
        "got okafor on the line why declined",
        "mr schmidt asks why",
        "open 99999",
        "new caller",
        "LN-10005 why",
    ],
)
@pytest.mark.parametrize("who", ["agent", "analyst"])
def test_nothing_goes_to_a_new_caller_before_their_case_is_open(request, who, text):
    chat = request.getfixturevalue(who)
    for message in (text, "how many were declined?", "what do i tell him", "why?", "send him the letter"):
        assert not tells_of(chat.ask(message), "30"), message


@pytest.mark.parametrize("text", ["call ended", "hung up", "close case", "ok next", "wrap up, next", "next", "/close"])
def test_a_call_ends_and_can_be_brought_back(agent, text):
    agent.ask("/what_if duration=12\n/recourse not amount")
    status = agent.ask("/status").answer
    turn = agent.ask(text)
    assert (turn.commands, turn.case, turn.hypothetical) == (["/close"], None, False)
    for message in ("what do i tell him", "/say", "what if 12 months", "/decision"):
        assert "No case is open" in agent.ask(message).answer
    assert agent.resumed(agent.state).ask("/reopen").answer == status
    assert agent.ask("no, same caller").commands == ["/reopen"] and agent.ask("/status").answer == status


def test_next_opens_the_next_row_if_that_is_said_or_there_is_no_agent(agent, analyst):
    assert agent.ask("the next case").case == analyst.ask("next").case == "31"


def test_after_a_goodbye_an_agent_is_asked_who_is_meant(agent):
    agent.ask("thanks, bye")
    assert not tells_of(agent.ask("why was she declined"), "30") and not tells_of(agent.ask("script"), "30")


def test_with_nothing_closed_there_is_nothing_to_reopen(agent):
    assert (agent.ask("/reopen").commands, agent.ask("same caller").case) == ([], "30")


def test_same_caller_never_brings_back_an_earlier_one(agent):
    agent.ask("/close\n/open 44\n/why")
    assert agent.ask("same caller").case == "44"


def test_the_question_waits_for_the_new_callers_id(agent):
    assert "Which case" in agent.ask("new caller why was he declined").answer
    assert cases_in(agent.ask("417")) == ["417"]


def test_without_an_agent_the_open_case_can_be_confirmed(analyst):
    expected = analyst.resumed(analyst.state).ask("/why").answer
    assert "still about case 30?" in analyst.ask("got okafor on the line why declined").answer
    assert analyst.ask("yes").answer == expected and cases_in(analyst.ask("what is the risk?")) == ["30"]


def test_go_back_takes_back_a_what_if_and_opens_no_earlier_case(agent):
    agent.ask("what if 12 months")
    turn = agent.ask("go back")
    assert (turn.case, turn.hypothetical) == ("30", False)


def test_each_part_of_a_turn_has_its_case(agent):
    turn = agent.ask("what do I tell her, then pull up 12")
    assert cases_in(turn) == ["30", "12"] and "Read aloud" in turn.parts[0]["answer"]
    assert turn.answer == "\n".join(part["answer"] for part in turn.to_json()["parts"])


def test_the_record_can_be_asked_about_under_a_what_if(agent):
    recorded = agent.ask("/why").factors
    assert not agent.ask("/what_if duration=6 amount=1000").risky
    for text in ("why was she actually declined", "why was he turned down", "/why recorded"):
        turn = agent.ask(text)
        assert turn.factors == recorded and turn.hypothetical and not turn.parts[0]["hypothetical"], text
    assert [agent.ask(text).parts[0]["hypothetical"] for text in ("/say", "/notice", "/why")] == [False, False, True]


@pytest.fixture
def database(fitted, tmp_path):
    """A0002 stands twice, and A0003 has text in a number."""
    table = pd.read_csv(fitted / "table.csv").head(40).astype({"income": object})
    table.loc[2, "income"] = "see file"
    with closing(sqlite3.connect(tmp_path / "cases.db")) as connection:
        pd.concat([table, table.iloc[[1]]]).to_sql("cases", connection, index=False, dtype={"income": "NUMERIC"})
    url = f"sqlite:///{tmp_path}/cases.db?timeout=0.05"
    return Conversation(fitted / "model.json", cases=url, query="SELECT * FROM cases", case="A0001", agent="desk")


@pytest.mark.parametrize(
    "text", ["pull up A0002", "open A0003", "/open A0003", "/why case A0004 nonsense", "/opn A0004"]
)
def test_a_failed_opening_closes_the_call(database, text):
    turn = database.ask(text)
    assert (turn.case, turn.commands) == (None, ["/close"])
    assert "No case is open" in database.ask("say it so I can read it out").answer


@pytest.mark.parametrize("text", ["pull up A0004", "open A0004", "/open A0004", "/open next"])
def test_so_does_a_locked_database(database, tmp_path, text):
    with closing(sqlite3.connect(tmp_path / "cases.db", isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert "locked" in database.ask(text).answer
    assert "No case is open" in database.ask("say it so I can read it out").answer


IDS = st.integers(1, 1000).map(str)
OPENINGS = st.tuples(st.sampled_from(["/open {}", "pull up {}", "case {} please"]), IDS)
ENDINGS = st.sampled_from(["/close", "call ended", "new caller", "ok next", "open 5000", "/open x", "/why case 0 top"])
QUESTIONS = st.sampled_from(
    [
        *("why", "why declined?", "what do i tell her", "what if 12 months", "letter please", "what else", "undo"),
        *("and 24?", "yes", "the first", "same again", "go back", "what can he do", "how many were declined"),
        *("/say", "/notice", "/decision", "/show", "/more", "/status", "/compare 3", "/labels own"),
    ]
)


@given(st.lists(OPENINGS | ENDINGS.map(lambda text: (text, None)) | QUESTIONS, min_size=3, max_size=14))
def test_no_answer_comes_between_the_end_of_a_call_and_its_next_opening(_on_case_30, shift):
    chat, on_the_line = _on_case_30["desk"].resumed(_on_case_30["desk"].state), "30"
    for event in shift:
        turn = chat.ask(event if isinstance(event, str) else event[0].format(event[1]))
        if not isinstance(event, str):
            on_the_line = event[1]
        elif any(command.startswith("/open") for command in turn.commands):
            assert event in ("and 24?", "yes", "the first") and "Opened case" in turn.answer
            on_the_line = turn.case
        assert set(cases_in(turn)) <= {on_the_line, None}, turn.text
        assert on_the_line or not (turn.factors or turn.plans or turn.html or turn.risk), turn.text


@pytest.mark.parametrize(
    "text",
    [
        "john doe is on the line, why was he declined",
        "Xavier Quintero wants a letter",
        "what do i tell mrs schmidt",
        "pull up john doe",
        "pull up Ann Lee",
        "A0005 why",
        "Will Okafor, ref A0004",
    ],
)
def test_another_name_or_id_gets_no_answer_about_the_open_case(named, text):
    assert not tells_of(named.ask(text), "A0001") and not tells_of(named.ask("send the letter"), "A0001")


@pytest.mark.parametrize("text", ["why was Maria López declined?", "Does Card Usage matter?", "did he miss a payment?"])
def test_other_words_are_no_strangers(named, text):
    named.ask(text)
    assert named.state["case"] == "A0001" and "is_caller_in_doubt" not in named.state


def test_a_relatives_name_opens_no_case_unless_that_is_asked_for(named):
    assert named.ask("her brother Will Okafor told her to ask why she was declined").case != "A0002"
    assert named.ask("pull up her brother Will Okafor").case == "A0002"


@pytest.mark.parametrize(
    ("text", "case"),
    [
        ("Ann Lee, A0004", "A0004"),
        ("caller gives A0003, name Ann Lee", "A0003"),
        ("pull up 0017", "A0017"),
        ("next one is grace long", "A0006"),
    ],
)
def test_an_id_and_a_name_as_callers_give_them(named, text, case):
    assert named.ask(text).case == case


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
