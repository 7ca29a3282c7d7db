"""Numbers as people say and write them, against a speller of the test's own."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyrisk.chat.language.numbers import tokenise

SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
).split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()


def spelt(number, joint):
    for size, word in ((1000, "thousand"), (100, "hundred")):
        if number >= size:
            rest = number % size
            return f"{spelt(number // size, joint)} {word}" + (
                f"{joint if rest < 100 else ' '}{spelt(rest, joint)}" if rest else ""
            )
    return SMALL[number] if number < 20 else TENS[number // 10 - 2] + (f"-{SMALL[number % 10]}" if number % 10 else "")


def numbers_in(text):
    return [(token.number, token.unit) for token in tokenise(text) if token.number is not None]


@given(st.integers(0, 999_999), st.sampled_from([" ", " and "]))
def test_a_number_in_words(number, joint):
    assert numbers_in(f"what if it was {spelt(number, joint)} instead") == [(number, "")]


@given(st.integers(1, 10**9), st.sampled_from([",.", ".,"]))
def test_either_decimal_mark(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert numbers_in(f"make it {text}, please") == [(cents / 100, "")]


@given(st.integers(1, 40), st.integers(1, 11), st.sampled_from([" ", " and "]))
def test_years_and_months(years, months, joint):
    assert numbers_in(f"over {years} years{joint}{months} months") == [(12 * years + months, "month")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a year and a half", [(1.5, "year")]),
        ("two and a half years", [(2.5, "year")]),
        ("half a year", [(0.5, "year")]),
        ("four and a half thousand", [(4500, "")]),
        ("2 grand and a half", [(2500, "")]),
        ("a couple of grand", [(2000, "")]),
        ("$2.5m", [(2_500_000, "$")]),
        ("twenty per cent", [(20, "%")]),
        ("between one hundred and two hundred", [(100, ""), (200, "")]),
        ("36 not 63", [(36, ""), (63, "")]),
    ],
)
def test_idioms(text, expected):
    assert numbers_in(text) == expected
