"""What each role may see, by every way of asking."""

import re
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from whyrisk.chat import Conversation
from whyrisk.chat.commands.kinds import SLASH_COMMANDS
from whyrisk.chat.conversation import context_of
from whyrisk.chat.dialogue.roles import NotAllowed
from whyrisk.chat.shells.search import matching_cases
from whyrisk.chat.shells.view import view_of
from whyrisk.models import InputError
from whyrisk.models.loading import DEMO_FOLDER

ID = re.compile(r"\bA\d{4}\b")
PERSONAL = re.compile(r"Vex|López|Okafor|Ann Lee|O'Brien|Mill Lane|Oldtown")
ROWS = 300
TAILS = ["", "all", "where income>0", "sex", "by street"]
EVERY_FORM = [f"{command} {tail}" for command in SLASH_COMMANDS for tail in TAILS]
WAYS_TO_OTHER_CASES = [
    "/show riskiest 3", "/open next", "/open previous", "/open where income>0", "/compare A0009", "/about data",
    "/open A9999", '/open "Ann Lee"', "/open Maria", "/cutoff 0.3", "/mistakes", "the next case",
    "open the riskiest one",
    "how many were declined?", "who else was declined?", "the next declined case", "compare her with A0009",
]  # fmt: skip


@pytest.fixture(scope="module", params=["file", "database"])
def opening(request, desk, tmp_path_factory):
    table = pd.read_csv(desk / "table.csv").head(ROWS)
    if request.param == "file":
        return Conversation(desk / "model.json", cases=table)
    with closing(sqlite3.connect(path := tmp_path_factory.mktemp("roles") / "cases.db")) as database:
        table.to_sql("cases", database, index=False)
    return Conversation(desk / "model.json", cases=f"sqlite:///{path}", query="SELECT * FROM cases")


def on_a_call(opening, role, case="A0002"):
    chat = opening.for_user("sam", role)
    assert chat.ask("", case).case == case
    return chat


def all_that_is_shown(chat, text):
    turn = chat.ask(text)
    shown = {name: value for name, value in vars(turn).items() if name not in ("text", "understood", "seconds")}
    return turn, repr([shown, chat.state, view_of(chat)])


def test_no_form_of_any_command_shows_an_agent_another_case_or_a_table(opening):
    state = on_a_call(opening, "agent").state
    for text in EVERY_FORM if not context_of(opening).resources.is_live else SLASH_COMMANDS:
        turn, shown = all_that_is_shown(opening.for_user("sam", "agent").resumed(state), text)
        assert set(ID.findall(shown)) <= {"A0002"} and not re.search("Vex|López|Ann Lee", shown), text
        assert not re.search(rf"\b{ROWS} cases", turn.answer), text
        assert not any("cases" in row for row in turn.table or ()), text


@pytest.mark.parametrize("text", WAYS_TO_OTHER_CASES)
def test_an_agent_cannot_walk_list_or_compare(opening, text):
    turn, shown = all_that_is_shown(on_a_call(opening, "agent"), text)
    assert turn.case in ("A0002", None) and not re.search(f"Vex|López|[34] Mill|{ROWS} cases", shown)
    assert set(ID.findall(shown)) <= {"A0002", *ID.findall(text)}
    if text.startswith("/") and "A9999" not in text:
        assert (
            re.search(r"[Aa]n agent", turn.answer) and "agent" not in on_a_call(opening, "supervisor").ask(text).answer
        )


def test_an_agent_does_all_of_a_call(opening):
    chat = opening.for_user("sam", "agent")
    assert chat.ask("/open Okafor").case == chat.ask("/open 0002").case == "A0002"
    for text in ("/why", "/effect why income", "/what_if income=9000", "/recourse", "/say", "/notice", "/dispute age"):
        assert "n agent" not in chat.ask(text).answer, text
    assert not [text for text in chat.suggestions() if re.search("overall|accurate|common", text)]


def test_an_agents_message_opens_one_case(opening):
    turn = opening.for_user("sam", "agent").ask("/open A0001\n/show\n/open A0002\n/show\n/open A0003")
    assert "López" in turn.answer and "Okafor" not in turn.answer and turn.case is None
    assert opening.for_user("sam", "supervisor").ask("/open A0001\n/open A0002").case == "A0002"


def test_a_forged_state_gets_round_no_role(opening):
    listing, agent = {"intent": "show", "group": {}}, on_a_call(opening, "agent")
    openings = [[{"intent": "open", "case": f"A000{number}"}] for number in (5, 6, 7)]
    offer = {"text": "", "alternatives": [openings], "before": {"version": 3}}
    for forged, text in [
        ({"last": listing}, "/more"),
        ({"choices": [[listing]]}, "yes"),
        ({"offer": offer}, "/other 1"),
    ]:
        turn = agent.resumed(agent.state | forged).ask(text)
        assert "An agent works on one case" in turn.answer and set(ID.findall(turn.answer)) <= {"A0005"}
    analyst = opening.for_user("sam", "analyst").resumed(agent.state)
    assert not PERSONAL.search(all_that_is_shown(analyst, "/status")[1])
    with pytest.raises(InputError, match="does not fit"):
        agent.resumed(agent.state | {"typed": [{"feature": "income", "op": "set", "value": 1.0}]})


def test_a_handler_that_reads_the_table_is_refused_whatever_its_command_declares(opening):
    resources = context_of(opening.for_user("sam", "agent")).resources
    with pytest.raises(NotAllowed):
        _ = resources.population
    whole = context_of(opening.for_user("sam", "analyst")).resources.population.cases
    assert whole.rows == ROWS and whole.names is whole.addresses is None


def test_no_form_of_any_command_shows_an_analyst_a_name_or_an_address(opening):
    state = on_a_call(opening, "analyst").state
    for text in EVERY_FORM if not context_of(opening).resources.is_live else SLASH_COMMANDS:
        turn, shown = all_that_is_shown(opening.for_user("sam", "analyst").resumed(state), text)
        assert not PERSONAL.search(shown) and turn.html is None, text
    assert f"{ROWS} cases" in opening.for_user("sam", "analyst").ask("/count").answer


@pytest.mark.parametrize("form", ["/open {}", "pull up {}", "why was A0002 {} declined", "/count where applicant={}"])
def test_an_analyst_cannot_try_a_name(opening, form):
    on_file, other = (opening.for_user("sam", "analyst").ask(form.format(name)) for name in ("Okafor", "Okafer"))
    assert on_file.answer.replace("kafor", "kafer").split("\n")[0] == other.answer.split("\n")[0]
    assert (on_file.case, on_file.commands) == (other.case, other.commands)


def test_the_search_keeps_to_the_role(opening):
    def found(role, search):
        return matching_cases(opening.for_user("sam", role), search)

    assert [found("agent", search) for search in ("", "A00", "high", "Ann Lee")] == [[]] * 4
    assert [case for search in ("A0002", "Okafor") for case, _ in found("agent", search)] == ["A0002"] * 2
    assert not found("analyst", "Okafor") and not PERSONAL.search(repr(found("analyst", "A00")))
    assert len(found("analyst", "A00")) == 99 and "Okafor" in repr(found("supervisor", "A00"))


def test_roles_hold_under_every_version_of_a_policy():
    agent, opening = Conversation("lender", agent="sam", role="agent"), Conversation("lender")
    assert agent.state.get("case") is None
    for case in ("1002", "1990"):
        assert agent.ask("/why", case).outcome == opening.resumed().ask("/why", case).outcome
        assert all(
            "An agent works" in agent.ask(text).answer for text in ("/rates", "/count by @outcome", "/compare 1003")
        )
    with pytest.raises(InputError, match="role"):
        opening.for_user("sam", "admin")


def test_under_a_policy_an_undescribed_address_does_not_pass_for_a_value():
    table = pd.read_csv(DEMO_FOLDER / "lender.csv").head(100)
    personal = {"Home Address": "{} Mill Lane", "email": "Vex{}@example.org", "ZIP": "977{:02}", "notes": "Rang Vex {}"}
    table = table.assign(**{name: list(map(form.format, range(100))) for name, form in personal.items()})
    chat = Conversation("lender", cases=table.assign(months_at_address=range(300, 400)), role="analyst", case=1002)
    forms = ("/show", "/statistic", "/define", "/count by", "/show riskiest")
    answers = [chat.ask(f'{form} "{name}"').answer for form in forms for name in personal]
    answers += [chat.ask("/show\n/more").answer]
    assert not re.search(r"Vex|Mill|977|97,7", repr(answers)) and "301" in answers[-1] and "set aside" in answers[0]
