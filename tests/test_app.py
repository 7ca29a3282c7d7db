"""The terminal app, driven by real keys."""

import re
import threading
from collections import Counter
from pathlib import Path

import pytest
from tables import applicants
from textual import events
from textual.command import CommandList
from textual.widgets import Static

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import at_a_desk
from whyrisk.chat.shells.calls import Calls
from whyrisk.chat.shells.tui.app import ChatApp
from whyrisk.chat.shells.tui.bars import CaseBar
from whyrisk.chat.shells.tui.prompt import Prompt
from whyrisk.chat.shells.tui.tables import TabledAnswer
from whyrisk.models import InputError


def app_on(model="loans", **options):
    return ChatApp(lambda notify: Conversation(model, notify=notify, **options), "loans")


async def settled(pilot):
    pilot.app.query_one(Prompt).cursor_blink = False
    await pilot.pause()
    while pilot.app.is_busy or any(not worker.is_finished for worker in pilot.app.workers):
        await pilot.pause(0.01)
    await pilot.pause()


async def ask(pilot, text):
    await pilot.press(*text, "enter")
    await settled(pilot)


def shown(app, kind="answer"):
    return [str(entry.content) for entry in app.query(f".{kind}").results(Static)]


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
def test_snapshots(snap_compare, size, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)

    async def converse(pilot):
        await settled(pilot)
        await ask(pilot, "/why")
        await ask(pilot, "/what_if duration=24")
        assert "now low risk" in shown(pilot.app)[-1]

    assert snap_compare(app_on(), terminal_size=size, run_before=converse)


async def test_suggestions_tree_picker_history_and_completion():
    async with app_on().run_test(size=(80, 24)) as pilot:
        app, prompt = pilot.app, pilot.app.query_one(Prompt)
        await settled(pilot)
        await pilot.press("f2", "enter")
        await settled(pilot)
        assert "assessed as high risk because" in shown(app)[-1]
        await pilot.press("f3", "down", "enter")
        await settled(pilot)
        assert "The financial cushion was considered to be bad" in shown(app)[-1] and prompt.has_focus
        await pilot.press("ctrl+o")
        await ask(pilot, "417")
        assert "Case 417" in str(app.query_one(CaseBar).content)
        await pilot.press(*"/what", "tab", *" dur", "tab")
        assert prompt.text == "/what_if duration"
        await ask(pilot, "=6")
        assert "WHAT-IF" in on_screen(app)
        await pilot.press("up")
        assert prompt.text == "/what_if duration=6"
        await pilot.press("f1")
        assert "Ctrl+O" in str(app.screen.query_one(Static).content)


async def test_copy_and_save(cli):
    async with app_on().run_test() as pilot:
        await ask(pilot, "/why")
        await pilot.press("ctrl+y", "ctrl+s", "ctrl+p", *"replay")
        commands = pilot.app.screen.query_one(CommandList)
        while commands.option_count != 1 or commands.highlighted is None:
            await pilot.pause()
        await pilot.press("enter")
        await settled(pilot)
        assert pilot.app.clipboard.startswith("Case 2") and pilot.app.clipboard.endswith(shown(pilot.app)[-1])
    assert "assessed as high risk" in next(Path().glob("*.md")).read_text()
    assert ", 0 failed" in cli("replay", "loans", next(Path().glob("*.yml"))).err


@pytest.mark.parametrize("width", [12, 20, 40])
async def test_a_narrow_window_still_answers(width):
    async with app_on().run_test(size=(width, 20)) as pilot:
        await ask(pilot, "/why")
        assert "high risk" in shown(pilot.app)[-1]


@pytest.mark.parametrize("width", [30, 40, 60, 80])
async def test_a_table_breaks_no_figure_at_any_width(width):
    figures = re.findall(r"[\d.,]*\d%?", Conversation("loans").ask("/rates by amount").answer)
    async with app_on().run_test(size=(width, 80)) as pilot:
        await ask(pilot, "/rates by amount")
        entries = pilot.app.query(".answer")[1:]
        drawn = " ".join(strip.text for entry in entries for strip in entry.render_lines(entry.region.reset_offset))
        assert len(figures) > 30 and Counter(re.findall(r"[\d.,]*\d%?", drawn)) >= Counter(figures)


async def test_the_last_answer_stays_in_view_when_the_window_narrows():
    async with app_on().run_test(size=(100, 24)) as pilot:
        for text in ("/why top", "/recourse", "/why top", "/show", "/decision"):
            await ask(pilot, text)
        await pilot.resize_terminal(40, 24)
        await pilot.pause(0.2)
        assert pilot.app.query_one("Transcript").region.overlaps(pilot.app.query(".question").last().region)


async def test_typing_after_a_click_on_the_transcript_lands_in_the_input():
    async with app_on().run_test() as pilot:
        await ask(pilot, "/why")
        await pilot.click("Transcript", offset=(5, 2))
        await pilot.press(*"abc")
        assert pilot.app.query_one(Prompt).text == "abc"


def test_the_notice_to_save_is_the_open_cases_or_none(loans):
    turns = [loans.ask("/notice")]
    assert Calls(turns).notice.case == "2" and Calls(turns, is_caller_in_doubt=True).notice is None
    assert Calls([*turns, loans.ask("/open 9")]).notice is None
    assert Calls([loans.resumed().ask("/notice\n/open 9")]).notice is None


def at_the_desk():
    return ChatApp(lambda _: at_a_desk(Conversation("loans", agent="desk-1")), "loans")


def on_screen(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def copied(pilot):
    pilot.app.copy_to_clipboard("")
    await pilot.press("ctrl+y")
    return pilot.app.clipboard


async def next_caller_by(pilot, way):
    if way == "palette":
        await pilot.press("ctrl+p", *"next caller")
        commands = pilot.app.screen.query_one(CommandList)
        while commands.option_count != 1 or commands.highlighted is None:
            await pilot.pause()
    await (pilot.click("#next-caller") if way == "click" else pilot.press("f4" if way == "key" else "enter"))
    await settled(pilot)


@pytest.mark.parametrize("way", ["key", "click", "palette"])
async def test_next_caller_folds_the_call_away_and_leaves_nothing_of_the_applicant(way):
    async with at_the_desk().run_test(size=(140, 50)) as pilot:
        for text in ("/open 2", "/notice", "/what_if duration=12", "/say"):
            await ask(pilot, text)
        assert (await copied(pilot)).startswith("Case 2, hypothetical\n") and "WHAT-IF" in on_screen(pilot.app)
        await next_caller_by(pilot, way)
        screen = on_screen(pilot.app)
        assert "▶ Case 2: call ended" in screen and "No case open" in screen and pilot.app.query_one(Prompt).has_focus
        assert not re.search("Read aloud|WHAT-IF|5,951|open 2", screen) and "Read aloud" not in await copied(pilot)
        pilot.app.action_save("html")
        assert not list(Path().glob("*.html"))
        await pilot.press("shift+tab", "shift+tab", "enter")
        assert "▼ Case 2: call ended" in on_screen(pilot.app) and "5,951" in on_screen(pilot.app)


async def test_words_asked_for_before_another_case_are_the_first_cases():
    async with at_the_desk().run_test(size=(100, 40)) as pilot:
        await ask(pilot, "/open 30")
        await pilot.press(*"/say", "ctrl+j")
        await ask(pilot, "/open 12")
        assert re.fullmatch(
            r"Case 30\n.*Application 30[^\n]*\n\nCase 12\nOpened case 12[^\n]*", await copied(pilot), re.S
        )
        assert shown(pilot.app, "whose") == ["Case 30", "Case 12"] and "Application 30" in on_screen(pilot.app)
        await ask(pilot, "/decision")
        assert "▶ Case 30: call ended" in on_screen(pilot.app) and "Application 30" not in on_screen(pilot.app)
        await next_caller_by(pilot, "key")
        await ask(pilot, "/reopen")
        await ask(pilot, "/say")
        assert (await copied(pilot)).startswith("Case 12\n")


async def test_no_script_is_copied_while_the_caller_is_in_doubt():
    async with app_on().run_test() as pilot:
        await pilot.press(*"/say", "ctrl+j")
        await ask(pilot, "/open 99999")
        assert "Read aloud" in shown(pilot.app)[-2] and (await copied(pilot)).startswith("There is no case")


def test_an_agent_starts_with_no_case_unless_one_is_named():
    assert at_a_desk(Conversation("loans", agent="desk-1")).ask("/why").case is None
    assert at_a_desk(Conversation("loans", agent="desk-1", case=9)).ask("/why").case == "9"
    assert Conversation("loans", agent="desk-1").ask("/why").case == "2"


async def test_a_question_typed_early_waits_its_turn():
    may_load = threading.Event()
    async with ChatApp(lambda _: may_load.wait() and Conversation("loans"), "loans").run_test() as pilot:
        await pilot.press(*"/open 5", "enter", *"/decision", "enter", "x")
        assert not shown(pilot.app) and pilot.app.query_one(Prompt).text == "x"
        may_load.set()
        await settled(pilot)
        assert shown(pilot.app, "question") == ["> /open 5", "> /decision"] and "Opened case 5" in shown(pilot.app)[1]


async def test_a_paste_arrives_whole_and_markup_stays_text(fitted):
    table = applicants(3).assign(home="a [/] b [USD] \x1b[2J", ref=["[bold]1", "[/]", "3"])
    async with app_on(fitted / "model.json", cases=table, case="[/]").run_test(size=(140, 40)) as pilot:
        await ask(pilot, "/show home")
        assert "a [/] b [USD] [2J" in shown(pilot.app)[-1]
        await ask(pilot, "/why home")
        await pilot.press("ctrl+o")
        await ask(pilot, "bold")
        pilot.app.post_message(events.Paste("income: 30000\r\nage: 41 [/]\x1b"))
        await pilot.pause()
        await ask(pilot, "")
        assert shown(pilot.app, "question")[-1] == "> income: 30000\nage: 41 [/]" and "new case" in shown(pilot.app)[-1]


async def test_a_failed_turn_gives_the_text_back(tmp_path):
    async with app_on(log=tmp_path / "log.db").run_test() as pilot:
        await settled(pilot)
        (tmp_path / "log.db").chmod(0o400)
        await ask(pilot, "/why")
        assert "cannot be written" in shown(pilot.app, "failure")[0] and len(shown(pilot.app)) == 1
        assert pilot.app.query_one(Prompt).text == "/why"


async def test_it_exits_with_the_cause_if_it_cannot_open():
    def fail(_):
        raise InputError("there is no case")

    app = ChatApp(fail, "loans")
    async with app.run_test() as pilot:
        while app.return_value is None:
            await pilot.pause()
    assert app.return_value == "there is no case"


async def test_keys_and_clicks_lead_from_a_row_to_its_cases_and_to_one_case():
    loans = Conversation("loans")
    async with app_on().run_test(size=(100, 30)) as pilot:
        app = pilot.app
        await settled(pilot)
        await ask(pilot, "/count by job by purpose")
        await pilot.press("f8", "up")
        await settled(pilot)
        assert app.focused.region.bottom <= 32  # The last row has been scrolled to.
        await pilot.press("down", "down", "enter")
        await settled(pilot)
        loans.ask("/count by job by purpose")
        listed = loans.ask("/show row 2")
        assert shown(app, "question")[-1] == f"> {listed.commands[0]}" and app.query_one(Prompt).has_focus
        table = app.query(TabledAnswer).last()
        await pilot.pause(0.2)  # The transcript scrolls after a refresh.
        lines = [table.render_line(y).text for y in range(table.size.height)]
        case = listed.table[0]["id"]
        await pilot.click(table, offset=(3, next(y for y, line in enumerate(lines) if line.startswith(f"{case} "))))
        await settled(pilot)
        assert f"Case {case}" in str(app.query_one(CaseBar).content)
        assert table.display and not app.query(".-ended")  # It was no part of the call with the case before.


async def click_on(pilot, text, times=1):
    await pilot.pause(0.2)  # The transcript scrolls after a refresh.
    lines = on_screen(pilot.app).splitlines()
    y = max(y for y, line in enumerate(lines) if text in line)
    await pilot.click(offset=(lines[y].index(text), y), times=times)
    await settled(pilot)
    return shown(pilot.app, "question")


async def test_a_plan_a_node_a_value_and_the_banner_can_be_clicked():
    async with at_the_desk().run_test(size=(140, 50)) as pilot:
        await ask(pilot, "/open 2")
        assert (await click_on(pilot, "loan request", times=2))[1:] == ['> /why "loan request"']
        await ask(pilot, "/recourse")
        assert (await click_on(pilot, "Counter-offer"))[-1] == "> /what_if duration=24"
        assert "WHAT-IF Recorded: high risk 61%" in on_screen(pilot.app) and "For you" not in on_screen(pilot.app)
        await click_on(pilot, "Back to the record")
        assert "WHAT-IF" not in on_screen(pilot.app)
        await click_on(pilot, "loan amount: 5,951")
        assert pilot.app.query_one(Prompt).text == "/what_if amount="
        await pilot.press("f3", "f3", "enter", "enter")
        await settled(pilot)
        assert shown(pilot.app, "question")[-1].startswith("> /what_if status=")


@pytest.mark.parametrize("width", [30, 40, 64])
async def test_the_footer_cuts_no_key(width):
    async with app_on().run_test(size=(width, 20)) as pilot:
        await settled(pilot)
        keys = pilot.app.query("FooterKey")
        assert len(keys) > 2 and sum(key.region.width for key in keys) <= width and "f1 Help" in on_screen(pilot.app)
