"""A word that names a column, a value, a period or a breakdown is used, or the bot says that it cannot use it."""

import re
from pathlib import Path

import pandas as pd
import pytest
from tables import applicants

from whyrisk.chat import Conversation
from whyrisk.models import CAMClassifier


@pytest.fixture(scope="module")
def demos():
    return {name: Conversation(name) for name in ("loans", "cards", "lender", "mortgage", "pizzeria")}


def _in_order(chat, texts):
    return [chat.ask(text) for text in texts.split("|")][-1]


@pytest.mark.parametrize(
    ("demo", "texts", "command"),
    [
        ("lender", "how many were referred", "/count where @outcome=referred"),
        ("lender", "how many were declined", "/count where @outcome=declined"),
        ("lender", "how many are high risk", "/count where decision=high"),
        ("lender", "gini by month", "/performance by @month"),
        ("lender", "approval rate by month", "/rates by @month"),
        ("lender", "approval rate per quarter in 2025", "/rates by @quarter where @year=2025"),
        ("lender", "drift in december only", "/drift where @month=2025-12"),
        ("lender", "how many applications from May to July 2025", "/count where @month>=2025-05 and @month<=2025-07"),
        ("lender", "approval rate in June 2025|and the month before?", "/rates where @month=2025-05"),
        ("lender", "how many overrides were there", "/count where @override=yes"),
        ("lender", "how many failed the age rule", "/count where @rule=too_young"),
        ("lender", "compare with the previous model", "/versus spring"),
        ("lender", "what would the challenger decide for her?", "/versus challenger own"),
        ("lender", "total amount by outcome", "/total amount by @outcome"),
        ("cards", "approval rate by sex and education", "/rates by SEX by EDUCATION"),
        ("cards", "approval rate by age, split at 25 and 62", "/rates by AGE at 25,62"),
        ("cards", "which cut-off catches 95% of the defaults?", "/cutoff recall=95%"),
        ("cards", "how many were late in September", "/count where PAY_0>0"),
        ("cards", "is it unfair to people over 60?|any drift?", "/drift"),
        ("cards", "how many are over 60?|any drift among them?", "/drift where AGE>60"),
        ("lender", "how much did we lend in May 2025?", "/total amount where @month=2025-05 and @outcome=approved"),
        ("lender", "referral reasons", "/reasons where @outcome=referred"),
        ("lender", "how much was asked for in May 2025?", "/total amount where @month=2025-05"),
        ("cards", "approval rate by sex|cross that with education", "/rates by SEX by EDUCATION"),
        ("cards", "/what_if PAY_0=0|and the same for August", "/what_if PAY_2=0"),
        ("loans", "what if she puts 2000 down", "/what_if amount-=2000"),
        ("loans", "she can put 2000 down as a deposit", "/what_if amount-=2000"),
        ("loans", "/what_if duration=12|say it", "/say"),
        ("loans", "/what_if duration=12|what is the Gini?", "/performance"),
        ("loans", "what does Gini mean?", "/define gini"),
        ("loans", "what is a reason code?", "/define reason_code"),
    ],
)
def test_what_is_named_is_used(demos, demo, texts, command):
    meant = demos[demo].resumed().ask(command).commands
    turn = _in_order(demos[demo].resumed(), texts)
    assert meant and turn.commands == meant and "I did not use" not in turn.answer


@pytest.mark.parametrize("demo", ["loans", "lender", "mortgage", "pizzeria"])
def test_for_and_against_gives_both_lists(demos, demo):
    start = demos[demo]
    exact = start.resumed().ask("/why safe\n/why risky")
    for text in ("what counts for and against it?", "pros and cons", "strengths and weaknesses"):
        turn = start.resumed().ask(text)
        assert (turn.commands, turn.answer) == (exact.commands, exact.answer), text


def test_a_grade_or_worse_goes_the_way_of_the_risk(fitted_chat):
    table = applicants()
    by_risk = list(table.outcome.eq("bad").groupby(table.grade).mean().sort_values().index)
    middle = sorted(by_risk)[1]
    worse = table.grade.isin(by_risk[by_risk.index(middle) :]).sum()
    assert f"There are {worse:,} cases" in fitted_chat.ask(f"how many are grade {middle} or worse?").answer


def test_a_corrected_deposit_is_still_a_deposit(loans):
    loans.ask("/what_if amount-=2000")
    assert loans.ask("sorry she means 3000").commands == ["/undo", "/what_if amount-=3000"]


@pytest.mark.parametrize(
    ("demo", "text"),
    [
        ("cards", "approval rate by income"),
        ("cards", "approval rate by region"),
        ("cards", "approval rate by job"),
        ("cards", "how many live in London"),
        ("loans", "what if her credit score were 700"),
        ("loans", "drift in december only"),
        ("loans", "approval rate by month"),
        ("loans", "how many failed the affordability rule"),
        ("loans", "if i wait 6 months will it be ok"),
        ("lender", "approval rate over the summer"),
        ("lender", "approval rate by week"),
    ],
)
def test_what_the_table_lacks_is_not_replaced(demos, demo, text):
    turn = demos[demo].resumed().ask(text)
    assert not turn.commands and not turn.hypothetical and turn.table is None


@pytest.mark.parametrize("words", ["leave it", "never mind that", "scrap that", "ok forget it"])
def test_a_what_if_that_is_waved_away_goes_before_the_next_request(loans, words):
    loans.ask("/what_if duration=12")
    turn = loans.ask(f"{words}, why was she declined?")
    assert not turn.hypothetical and turn.commands[-1].startswith("/why")


@pytest.mark.parametrize(
    "text", ["he's 45 by the way", "she says she earns about 3000", "she has been waiting 20 minutes", "it's for a car"]
)
def test_a_remark_that_mentions_a_value_changes_nothing(loans, text):
    before = loans.ask("/decision")
    turn = loans.ask(text)
    assert (turn.case, turn.risk, turn.hypothetical) == (before.case, before.risk, False)


@pytest.mark.parametrize(
    ("text", "yes_means_passing"),
    [
        ("is it fine to give her the loan?", True),
        ("can we go ahead with this one?", True),
        ("is he good to go", True),
        ("should I turn him away?", False),
    ],
)
@pytest.mark.parametrize("case", ["2", "9"])
def test_a_yes_or_no_question_about_the_decision_gets_one(loans, case, text, yes_means_passing):
    passes = not loans.ask(f"/open {case}").risky
    assert loans.ask(text).answer.startswith("Yes" if passes == yes_means_passing else "No")


def test_waiting_adds_to_what_grows_with_time(tmp_path):
    table = applicants().assign(years_in_job=lambda rows: (rows.index % 40) / 2)
    columns = pd.DataFrame({"name": ["years_in_job"], "label": ["time in the job"], "unit": ["years"]})
    for change, is_asked in (("wait", False), ("", True)):
        columns.assign(change=change).to_csv(dictionary := tmp_path / "dictionary.csv", index=False)
        inputs = table[["income", "years_in_job"]]
        model = CAMClassifier(encoder="none", dictionary=dictionary).fit(inputs, table.outcome)
        chat = Conversation(model, cases=inputs, case=8)
        turn = chat.ask("if i wait 6 months will it be ok")
        assert (not turn.commands) == is_asked
        assert (chat.ask("yes") if is_asked else turn).hypothetical
        assert "4 years" in chat.ask("/show years_in_job").answer


def test_words_that_were_not_used_are_named(loans):
    for text in ("how many renters are there, the guarantor ones I mean", "average amount by job, skip 17 of them"):
        turn = loans.resumed().ask(text)
        said = " ".join(turn.commands)
        assert not said or "guarantor" in said or "17" in said or "I did not use" in turn.answer


def examples_of_the_manual():
    """The `In words` cells of each table of intents. A cell's examples may belong to any intent of its row."""
    for page in sorted((Path(__file__).parents[1] / "docs").glob("*.md")):
        for table in re.findall(r"(?m)^\| Intent \| In words \|.*\n(?:\|.*\n)+", page.read_text("utf-8")):
            for _, intents, words, *_ in (line.split("|") for line in table.splitlines()[2:]):
                words = re.sub(r"`[^`]*`|^.*\):|See .*", "", words)
                for text in filter(None, map(str.strip, re.split(r";|(?<=\?) ", words))):
                    if "same caller" not in text:  # With a case open, it only confirms that case.
                        yield text, set(re.findall(r"`(\w+)`", intents))


STATES = ["/why", "/what_if duration=12", "/recourse", "/rates by job where age>30", "/show riskiest"]
# In these states there is no what-if to scrap, and no second term to define. The first is read as `/reset`.
KNOWN_MISSES = {"/rates by job where age>30": "scrap that", "/show riskiest": "what does the second one mean?"}


@pytest.mark.parametrize("before", STATES)
def test_every_example_of_the_manual_is_read_rightly(demos, before):
    chat = demos["lender"].resumed()
    chat.ask(f"/why\n{before}")
    turns = [(text, intents, chat.resumed(chat.state).ask(text)) for text, intents in examples_of_the_manual()]
    missed = [text for text, intents, turn in turns if intents.isdisjoint(turn.understood["intents"])]
    assert len(turns) > 50 and set(missed) <= {KNOWN_MISSES.get(before)}


@pytest.mark.parametrize("demo", ["loans", "cards", "lender", "mortgage"])
def test_every_suggestion_is_answered_in_any_state(demos, demo):
    states = [_after(demos[demo], text).state for text in ("/why", "/recourse", "/importance")]
    suggested = {text for state in states for text in demos[demo].resumed(state).suggestions()}
    for text in suggested:
        intents = {tuple(demos[demo].resumed(state).ask(text).understood["intents"]) for state in states}
        assert len(intents) == 1 and intents.isdisjoint({("clarify",), ("unknown",)}), text


def _after(opening, text):
    (chat := opening.resumed()).ask(text)
    return chat
