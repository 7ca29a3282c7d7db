"""What the app and the page show beside a conversation, and what a click on it asks."""

import re

import pytest

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import context_of, drafted
from whyrisk.chat.replying.readings import in_words
from whyrisk.chat.shells.calls import Calls
from whyrisk.chat.shells.changing import choices_for, in_place_of_a_plan, setting
from whyrisk.chat.shells.saving import file_name
from whyrisk.chat.shells.view import view_of
from whyrisk.explainers import ssc


def every(branch):
    return [branch, *(below for child in branch.branches for below in every(child))]


def is_answered(chat, message):
    return bool(chat.resumed(chat.state).ask(message).commands)


def test_the_tree_marks_the_path_of_ssc_and_has_the_shares_of_the_answers(loans):
    branches = every(view_of(loans).panels.tree.root)[1:]
    context = context_of(loans)
    on_path = {found.reason.node for found in every(ssc.path(context.scorer, context.case))[1:]}
    assert {branch.node for branch in branches if branch.is_on_path} == on_path and len(on_path) > 5
    shown = {branch.node: float(branch.sign.replace("−", "-") + branch.effect) for branch in branches if branch.effect}
    factors = loans.ask("/why top").factors
    assert factors and all(shown[f["node"]] == pytest.approx(f["contribution"], abs=0.005) for f in factors)
    for concept in (branch for branch in branches if branch.branches):
        assert shown[concept.node] == pytest.approx(sum(shown.get(b.node, 0) for b in concept.branches), abs=0.03)
    assert all(0 <= branch.strength <= 1 for branch in branches) and max(branch.size for branch in branches) == 1


@pytest.mark.parametrize(
    ("model", "first"), [("loans", "/why"), ("lender", "/why"), ("mortgage", "/why"), ("lender", "/count where age>30")]
)
def test_every_click_on_the_panels_is_answered(model, first):
    (chat := Conversation(model)).ask(first)
    panels = view_of(chat).panels
    messages = [branch.message for branch in every(panels.tree.root) if branch.message]
    messages += [message for row in panels.rows if row.column for _, message in choices_for(chat, row.column)[:1]]
    assert len(messages) > 10 and [message for message in messages if not is_answered(chat, message)] == []


@pytest.mark.parametrize("model", ["loans", "lender", "mortgage"])
def test_each_plan_gives_its_risk_though_another_was_tried_before(model):
    chat = Conversation(model)
    links = (advice := chat.ask("/recourse")).replies[0].links
    assert len(links) == len(advice.plans) > 1
    for link, plan in zip(links, advice.plans, strict=True):
        tried = chat.ask(in_place_of_a_plan(chat, link.message, [advice]))
        assert len(chat.state["what_ifs"]) == 1 and not tried.risky
        assert tried.risk == pytest.approx(plan.get("risk", tried.risk))


def test_a_plan_cannot_be_clicked_after_its_call_and_a_choice_after_the_next_message(desk):
    chat = Conversation(desk / "model.json", cases=desk / "table.csv", case="A0002")
    turns = [chat.ask('/open "Ann Lee"')]
    choice = turns[0].replies[0].links[1]
    assert "4 Mill Lane" in choice.text and Calls(turns).live_link(choice).message == "/open A0004"
    assert Calls([*turns, chat.ask("/about model")]).live_link(choice) is None
    turns = [(loans := Conversation("loans")).ask("/recourse"), loans.ask("/compare 5")]
    plan, case = (turn.replies[0].links[0] for turn in turns)
    assert Calls(turns).live_link(plan) == plan and case.message == "/open 5"
    assert Calls(turns, is_caller_in_doubt=True).live_link(plan) is None
    assert Calls([*turns, loans.ask("/open 5")]).live_link(plan) is None


def test_only_the_last_part_of_the_last_answer_can_show_more(loans):
    for text, is_live in [("/show riskiest", True), ("/show riskiest\n/why", False)]:
        (more,) = (turn := loans.ask(text)).replies[0].links
        assert (Calls([turn]).live_link(more) is not None) == is_live


def test_a_typed_value_is_one_value(loans):
    assert loans.ask(setting("amount", "5,000")).commands == ["/what_if amount=5000"]
    assert not loans.ask(setting("amount", '1" age=30')).commands


def test_the_banner_has_the_recorded_outcome_and_not_todays():
    (chat := Conversation("lender")).ask("/open 1002")
    recorded = view_of(chat).verdict
    chat.ask("/what_if duration=24")
    view = view_of(chat)
    assert view.recorded == recorded and "spring" in recorded.text and "autumn" in view.verdict.text
    assert view.panels.tree.root.value == "would be referred by the policy"


def test_a_rule_that_fired_has_its_columns_under_it_and_the_gauge_names_both_bands():
    (chat := Conversation("lender", agent="desk-1")).ask("/open 1490")
    view = view_of(chat)
    (column,) = view.panels.tree.root.branches[0].branches
    assert (column.label, column.value, column.is_on_path) == ("payment share", "27.9%", True)
    assert view.scale == "approves up to 35%, refers up to 50%" and (view.cutoff, view.refer_up_to) == (0.35, 0.5)
    assert [message for _, message in view.actions] == ["/say", "/notice"]
    chat.ask("/what_if duration=9")
    assert view_of(chat).verdict.text.startswith("would be approved") and view_of(chat).actions == view.actions


@pytest.mark.parametrize("model", ["loans", "lender", "mortgage"])
def test_every_click_is_said_in_words(model):
    chat = Conversation(model, agent="desk-1")
    view = view_of(chat)
    messages = [branch.message for branch in every(view.panels.tree.root) if branch.message]
    for message in [*messages, "/say", "/about bot", "/close", "/recourse", "/reset", "/status"]:
        words = in_words((draft := drafted(chat, message)).turn, draft.steps)
        assert words[0].isupper() and not re.search("[/{}]|the \\w+_", words), message
    failed = drafted(chat, "/open nobody")
    assert in_words(failed.turn, failed.steps) == ""


def test_panels_and_suggestions_follow_questions_about_many_cases_and_come_back(loans):
    cases = context_of(loans).resources.source.whole()
    count = loans.ask("/count where age>30") and int((cases.cells["age"] > 30).sum())
    view = view_of(loans)
    assert f"{count} cases" in view.panels.subject and view.title == "Case 2"
    rate = loans.resumed().ask("/rates where age>30").table[0]["approval_rate"]
    assert (view.panels.rows[0].label, view.panels.rows[0].value) == ("Approved", f"{rate:.1%}")
    assert all(loans.resumed(loans.state).ask(q).commands[0].endswith("where age>30") for q in view.suggestions[:4])
    loans.ask("/statistic amount own")
    assert view_of(loans).panels.title == "Values"


def test_help_mentions_many_cases_only_to_those_who_may_ask(loans):
    assert "About many cases" in loans.ask("/about bot").answer
    assert "many cases" not in loans.for_user("sam", "agent").ask("/about bot").answer


def test_a_saved_file_is_named_after_its_cases():
    assert re.fullmatch(r"whyrisk-case-a-b-\d{8}-\d{6}\.md", file_name([None, "../a/b", "../a/b"], "md"))
    assert file_name(["1", "2"], "yml").startswith("whyrisk-2-cases-")
