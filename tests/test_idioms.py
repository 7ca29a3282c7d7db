"""Set phrases settle their slots, and a breakdown keeps its groups in reading order."""

import pandas as pd
import pytest

from whyrisk.chat.dialogue.requests import Slot
from whyrisk.chat.intent import idioms
from whyrisk.chat.language.numbers import tokenise
from whyrisk.chat.language.values import Values
from whyrisk.explainers.segments import segments
from whyrisk.models import load
from whyrisk.models.columns.column import Column


@pytest.fixture(scope="module")
def values(fitted):
    return Values(load(fitted / "model.json"))


@pytest.mark.parametrize(("word", "column"), [("month", "opened"), ("term", "term")])
def test_by_month_is_of_the_date(values, word, column):
    found = idioms.over_time("rates", [Slot("by", "term", span=(2, 3))], ["rate", "by", word], values)
    assert found == [Slot("by", column)]


def test_a_value_listed_beside_a_filters_is_one_too(values):
    found = idioms.with_listed_values([Slot("=", "grade", "C", span=(3, 4))], tokenise("in B and C"), values)
    assert set(found) == {Slot("=", "grade", "B"), Slot("=", "grade", "C")}


@pytest.mark.parametrize(
    ("text", "act", "role"), [("he actually earns 8k", "dispute", "set"), ("does he actually earn 8k", "effect", "is")]
)
def test_a_correction_contests_the_record_and_a_question_does_not(text, act, role):
    found = idioms.correction("effect", [Slot("is", "income", 8000.0)], text.split())
    assert found == (act, [Slot(role, "income", 8000.0)])


def test_categories_with_numbers_come_in_reading_order():
    ordered = ["< 1 year", "1 year", "2 years", "10+ years"]
    found = segments(Column("employed"), pd.Categorical(sorted(ordered)), pd.RangeIndex(4).to_numpy())
    assert [segment.value for segment in found] == ordered
