"""Cohorts in free text, against pandas. The questions are model-written."""

import re

import pandas as pd
import pytest
from tables import applicants

from whyrisk.chat import Conversation
from whyrisk.explainers.segments import segments
from whyrisk.models import CAMClassifier
from whyrisk.models.columns.column import Column

TABLE = applicants()


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("how many have a first account date after June 2018?", "opened > '2018-06-30'"),
        ("how many have a first account date before 3 March 2002?", "opened < '2002-03-03'"),
        ("how many have a first account date since 2019?", "opened >= '2019-01-01'"),
        ("how many have a missing MonthsSinceLate?", "MonthsSinceLate != MonthsSinceLate"),
        ("how many rented or owned and are over 60?", "home in ('rented', 'owned') and age > 60"),
    ],
)
def test_counts(fitted_chat, text, query):
    assert f"There are {len(TABLE.query(query)):,} cases where" in fitted_chat.ask(text).answer


def test_a_cohort_with_both_and_and_or_is_said_back_with_brackets(fitted_chat):
    answer = fitted_chat.ask("how many are over 60 and have an income over 50k or a term under 24?").answer
    assert (
        f"are {len(TABLE.query('age > 60 and income > 50000 or term < 24'))} cases" in answer
        and " or (the age" in answer
    )


def test_a_share_is_given_of_the_group_that_was_named(fitted_chat):
    assert f"of the {TABLE.smoker.sum()} where" in fitted_chat.ask("how many smokers were declined?").answer


@pytest.mark.parametrize("text", ["average income by housing", "/statistic income by home"])
def test_a_breakdown(fitted_chat, text):
    answer = fitted_chat.ask(text).answer
    for home, rows in TABLE.groupby("home"):
        line = next(line for line in answer.splitlines() if re.match(rf"\| {home} +\| +{len(rows)} ", line))
        assert f"{(rows.outcome == 'bad').mean():.1%}".replace(".0%", "%") + " |" in line
        assert f"${rows.income.mean():,.0f}" in line


def test_two_groups_side_by_side(fitted_chat):
    table = fitted_chat.ask("are women declined more often than men?").table
    assert {row["group"]: row["cases"] for row in table} == TABLE.sex.value_counts().to_dict()


@pytest.mark.parametrize("text", ["who is the riskiest?", "/show riskiest 3"])
def test_the_riskiest_come_first(fitted_chat, cli, fitted, text):
    cli("score", fitted / "model.json", fitted / "table.csv", "-o", "scores.csv")
    riskiest = pd.read_csv("scores.csv").nlargest(3, "risk").id.tolist()
    assert [row["id"] for row in fitted_chat.ask(text).table[:3]] == riskiest


def test_a_follow_up_replaces_a_category(fitted_chat):
    fitted_chat.ask("average income of those who rented")
    assert f"the {(TABLE.home == 'owned').sum()} cases" in fitted_chat.ask("and for owned?").answer


def test_the_category_y_is_not_the_word_why():
    table = TABLE[["income", "LoanAmount", "usage", "grade"]].assign(pets=TABLE.smoker.map({1: "Y", 0: "N"}))
    classifier = CAMClassifier(encoder="none").fit(table, TABLE.outcome == "bad")
    chat = Conversation(classifier, cases=table, case=1)
    chat.ask("why?")
    assert chat.ask("why was that bad?").understood["nodes"] == []


def test_categories_with_numbers_come_in_reading_order():
    ordered = ["< 1 year", "1 year", "2 years", "10+ years"]
    found = segments(Column("employed"), pd.Categorical(sorted(ordered)), pd.RangeIndex(4).to_numpy())
    assert [segment.value for segment in found] == ordered


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("approval rate by month", "/rates by @month"),
        ("approval rate by term", "/rates by term"),
        ("how many are in grades B and C", "/count where grade=B and grade=C"),
        ("average income for approved vs declined", "/statistic income by decision"),
    ],
)
def test_turns_of_phrase(fitted_chat, text, command):
    assert fitted_chat.ask(text).commands == [command]
