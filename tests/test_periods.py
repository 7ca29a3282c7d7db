"""Periods in words go by the dates of the cases."""

import random
from datetime import date, timedelta

import pandas as pd
import pytest

from whyrisk.chat.language.dates import MONTH_NAMES, with_dates
from whyrisk.chat.language.numbers import tokenise
from whyrisk.chat.language.periods import Calendar, NoPeriod, Stretch, phrase_of

LATEST, TODAY = date(2026, 10, 30), date(2027, 2, 3)


def stretches(words, latest=LATEST, today=TODAY, earlier=None):
    tokens = with_dates(tokenise(words), lambda _: False)
    found = Calendar(latest, today, earlier).stretches(phrase_of(tokens, [True] * len(tokens), words))
    return " & ".join("..".join(str(day or "") for day in stretch) for stretch in found)


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("September", "2026-09-01..2026-09-30"),
        ("dec", "2025-12-01..2025-12-31"),
        ("sept 25", "2025-09-01..2025-09-30"),
        ("February 2024", "2024-02-01..2024-02-29"),
        ("2026-03", "2026-03-01..2026-03-31"),
        ("03/2026", "2026-03-01..2026-03-31"),
        ("last month", "2026-10-01..2026-10-31"),
        ("the last three months", "2026-08-01..2026-10-31"),
        ("the past year", "2025-11-01..2026-10-31"),
        ("last 30 days", "2026-10-01..2026-10-30"),
        ("two months ago", "2026-08-01..2026-08-31"),
        ("Q3", "2026-07-01..2026-09-30"),
        ("2025-Q4", "2025-10-01..2025-12-31"),
        ("the third quarter of 2025", "2025-07-01..2025-09-30"),
        ("H1", "2026-01-01..2026-06-30"),
        ("year to date", "2026-01-01..2026-12-31"),
        ("2025", "2025-01-01..2025-12-31"),
        ("since May", "2026-05-01.."),
        ("May onwards", "2026-05-01.."),
        ("May or later", "2026-05-01.."),
        ("after May", "2026-06-01.."),
        ("before March", "..2026-02-28"),
        ("prior to March", "..2026-02-28"),
        ("up to Q2", "..2026-06-30"),
        ("from May to July", "2026-05-01..2026-07-31"),
        ("between November and February", "2025-11-01..2026-02-28"),
        ("may-july 2025", "2025-05-01..2025-07-31"),
        ("from May 2025 to July", "2025-05-01..2025-07-31"),
        ("May and July", "2026-05-01..2026-05-31 & 2026-07-01..2026-07-31"),
        ("September vs October", "2026-09-01..2026-09-30 & 2026-10-01..2026-10-31"),
        ("3 June 2026", "2026-06-03..2026-06-03"),
    ],
)
def test_periods(words, days):
    assert stretches(words) == days


@pytest.mark.parametrize(
    "words", ["the summer", "early May", "lately", "since May before Q1 and June", "last 99999 years"]
)
def test_what_is_vague_is_not_guessed(words):
    with pytest.raises(NoPeriod):
        stretches(words)


def test_last_month_is_not_the_one_that_is_still_running():
    assert stretches("last month", date(2026, 10, 12), date(2026, 10, 13)) == "2026-09-01..2026-09-30"
    assert stretches("this month", date(2026, 10, 12), date(2026, 10, 13)) == "2026-10-01..2026-10-31"
    assert stretches("last year", date(2026, 12, 30), date(2026, 12, 31)) == "2025-01-01..2025-12-31"


def test_a_follow_up_steps_from_the_last_period():
    may = Stretch(date(2026, 5, 1), date(2026, 5, 31))
    assert stretches("the month before", earlier=may) == stretches("previous month", earlier=may) == stretches("April")
    assert stretches("same month last year", earlier=may) == stretches("May 2025")


def test_a_bare_month_is_the_latest_of_its_name_among_the_cases():
    chance = random.Random(0)
    for _ in range(60):
        latest, number = date(2020, 1, 1) + timedelta(chance.randrange(2500)), chance.randint(1, 12)
        days = pd.date_range(end=latest, periods=400)
        month = days[days.month == number].max().to_period("M")
        assert stretches(MONTH_NAMES[number - 1], latest) == f"{month.start_time.date()}..{month.end_time.date()}"
