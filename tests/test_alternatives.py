"""The other readings of free text: what is offered, and what taking one does."""

import json
import re

import pytest
from playwright.sync_api import expect
from serving import TOKEN, served
from serving import turn as posted
from test_app import app_on, ask, settled, shown
from test_page import opened
from textual.widgets import OptionList

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import context_of
from whyrisk.chat.dialogue.resources import Resources
from whyrisk.chat.judging.judge import SHIPPED, calls_in, fork
from whyrisk.models import InputError

UNCLEAR = "what if she had 5000"


@pytest.fixture(scope="module")
def _agent():
    return Conversation("loans", agent="desk", case=30)


@pytest.fixture
def agent(_agent):
    return _agent.resumed()


def without_the_offer(chat):
    return context_of(chat).after(offer=None).state


def test_every_alternative_of_real_calls_works_from_either_state(agent):
    taken = 0
    for call in calls_in(next(path for path in SHIPPED if path.stem == "loans"))[:3]:
        chat = agent.resumed()
        for text, _ in call:
            after, turn = fork(chat, text)
            assert len({other["label"] for other in turn.alternatives}) == len(turn.alternatives) <= 3
            assert len(json.dumps(after.state)) < 4000
            for number, other in enumerate(turn.alternatives, 1):
                (by_commands, exact), (by_number, took) = (
                    fork(chat, "\n".join(other["commands"])),
                    fork(after, f"/other {number}"),
                )
                assert exact.commands == other["commands"] != turn.commands, text
                assert without_the_offer(by_number) == without_the_offer(by_commands), text
                assert took.read_as == other["label"] and took.taken["text"] == text
                assert (
                    exact.case in (None, chat.state.get("case"))
                    or exact.case in text
                    or "next" in text
                    or "back" in text
                )
                taken += 1
            chat = after
    assert taken > 10


def test_free_text_is_said_back_beside_its_answer_and_a_command_is_not(agent):
    turn = agent.ask("what if she borrowed 5k")
    assert (turn.read_by, turn.read_as) == ("built-in", "the result with the loan amount set to 5,000 DM")
    assert turn.footnote.startswith(f"Read as: {turn.read_as}.") and "Read as" not in turn.answer
    turn = agent.ask("/why")
    assert (turn.read_by, turn.read_as, turn.alternatives, turn.footnote) == ("exact", "", [], "")


def test_no_alternative_moves_a_value_far_past_its_range(agent):
    turn = [agent.ask(text) for text in ("what if 12 months", "sorry, 24", "and 2k less")][-1]
    assert turn.commands == ["/what_if amount-=2000"]
    assert not any("duration-=" in command for other in turn.alternatives for command in other["commands"])


def test_no_the_other_goes_round_the_readings_and_stacks_nothing(agent):
    agent.ask("/what_if amount=3000")
    first = agent.ask("what if she had 500")
    seen = [agent.ask("no, the other").read_as for _ in range(len(first.alternatives) + 1)]
    assert set(seen) >= {other["label"] for other in first.alternatives} and len(first.alternatives) > 1
    assert len(agent.state["what_ifs"]) == 2 and agent.state["what_ifs"][0][0]["feature"] == "amount"


def test_a_wrong_number_keeps_the_offer_and_the_next_request_ends_it(agent):
    before, offered = agent.state, agent.ask(UNCLEAR).alternatives
    assert f"only {len(offered)} other" in agent.ask("/other 9").answer
    assert fork(agent, "/other none")[0].state == before
    agent.ask("/why")
    assert "no other reading" in agent.ask("/other 1").answer and "offer" not in agent.state


def test_taking_back_an_opening_brings_back_the_call_with_its_what_ifs(agent):
    agent.ask("/what_if duration=24\n/recourse not amount")
    before = agent.state
    assert agent.ask("pull up 44 please").case == "44"
    turn = agent.ask("/other none")
    assert agent.state == before and "Case 30 is open" in turn.answer and turn.replies[0].changes_the_call


def test_the_alternatives_of_a_question_back_are_its_choices(fitted_chat):
    turn = fitted_chat.ask("what if there were 0 inquiries")
    choices = [fork(fitted_chat, reply)[1].commands for reply in "12"]
    assert [other["commands"] for other in turn.alternatives] == choices and not turn.footnote
    assert fitted_chat.ask("no, the other").commands == choices[1]


@pytest.mark.parametrize("text", ["she disputes the savings", "send her the letter"])
def test_a_dispute_or_a_notice_is_never_taken_back(agent, text):
    turn = agent.ask(text)
    before = agent.state
    assert turn.understood["intents"][0] in ("dispute", "notice") and turn.alternatives == []
    assert "can't be taken back" in agent.ask("no, the other").answer and agent.state == before


@pytest.mark.parametrize(
    "text", ["a different lady is on the line now, why was she declined", "and why was her husband declined"]
)
def test_no_alternative_gets_round_the_caller_guard(agent, text):
    turn = agent.ask(text)
    assert turn.commands in ([], ["/close"]) and turn.alternatives == []
    for reply in ("no, the other", "/other 1", "/other none"):
        chat, _ = fork(agent, reply)
        assert all(part["case"] != "30" for part in chat.ask("why was she declined").parts)


@pytest.mark.parametrize(
    "damage",
    [
        {"changed": ["nothing"]},
        {"before": None},
        {"alternatives": [[]]},
        {"alternatives": [[[]]]},
        {"alternatives": [[[{"intent": "effect", "nodes": ["nothing"]}]]]},
        {"changed": ["only"], "before": {"version": 3, "only": ["nothing"]}},
    ],
)
def test_a_damaged_offer_is_refused(agent, damage):
    agent.ask(UNCLEAR)
    with pytest.raises(InputError, match="does not fit"):
        agent.resumed(agent.state | {"offer": agent.state["offer"] | damage})


def test_alternatives_about_many_cases_do_not_score_a_large_table(fitted, monkeypatch):
    monkeypatch.setattr("whyrisk.chat.dialogue.resources._SAMPLE_ROWS", 50)
    chat = Conversation(fitted / "model.json", cases=fitted / "table.csv", case="A0001")
    rows, scored = [], Resources.population_of
    monkeypatch.setattr(Resources, "population_of", lambda self, cases: rows.append(cases.rows) or scored(self, cases))
    for text in ("the reasons", "the risk", "is the decision right", "what is important", "what is her income like"):
        chat.resumed().ask(f"{text} for her")
    assert set(rows) == {50}


def test_the_log_exports_taken_alternatives_as_a_script_that_replays(cli, tmp_path):
    texts = ["/open 30", "/what_if amount=3000", UNCLEAR, "/other 1", "why?"]
    asked = cli("ask", "loans", *texts, "--log", "log.db", "--json").turns
    meant = asked[2]["alternatives"][0]["commands"]
    logged = cli("log", "export", "log.db").turns
    assert [turn.get("taken", {}).get("commands") for turn in logged] == [None, None, None, meant, None]
    assert cli("log", "verify", "log.db", "--model", "loans").status == 0
    (tmp_path / "taken.yml").write_text(cli("log", "export", "log.db", "--alternatives").out)
    replayed = cli("replay", "loans", "taken.yml", "--json")
    assert replayed.status == 0 and UNCLEAR in [turn["text"] for turn in replayed.turns]
    assert (replayed.turns[-1]["commands"], replayed.turns[-1]["risk"]) == (meant, asked[3]["risk"])


def test_the_command_line_gives_the_readings_on_standard_error(cli):
    result = cli("ask", "loans", UNCLEAR)
    assert re.search(r"^Or: .*\(/other 1\)", result.err, re.MULTILINE) and "/other" not in result.out


async def test_a_key_or_a_click_takes_an_alternative_in_the_app():
    async with app_on(case=30).run_test(size=(100, 30)) as pilot:
        app, options = pilot.app, pilot.app.query_one("#alternatives", OptionList)
        await settled(pilot)
        await ask(pilot, UNCLEAR)
        for take in (lambda: pilot.press("f5"), lambda: pilot.click("#alternatives", offset=(8, 0))):
            label = str(options.get_option_at_index(0).prompt).removeprefix("F5 or: ")
            await take()
            await settled(pilot)
            assert shown(app, "reading")[-1] == f"Now read as: {label}."
        await ask(pilot, "/why")
        await pilot.press("f5")
        assert not options.display and shown(app, "question")[-1] == "> /why"


def test_a_click_takes_an_alternative_on_the_page(browser, agent):
    offered = agent.resumed().ask(UNCLEAR).alternatives

    def steps(chromium):
        with opened(chromium, url, 375) as page:
            page.fill("#text", UNCLEAR)
            page.keyboard.press("Enter")
            buttons = page.locator(".alternatives button")
            expect(buttons).to_have_text([f"Or: {other['label']}" for other in offered], timeout=60_000)
            buttons.first.click()
            expect(page.locator(".reading").last).to_have_text(f"Now read as: {offered[0]['label']}.", timeout=60_000)
            assert "Read as" not in page.locator("[data-copy]").first.get_attribute("data-copy")

    with served(agent) as url:
        browser(steps)


def test_the_api_takes_an_alternative_from_the_state_that_it_gave(agent):
    with served(agent) as url:
        first = posted(url, TOKEN, UNCLEAR, case="44").json
        second = posted(url, TOKEN, "no, the other", state=first["state"]).json
    assert (second["case"], second["taken"]["commands"]) == ("44", first["alternatives"][0]["commands"])
