"""Numbers as people say and write them, against a speller of the test's own."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from whyrisk.chat.language.numbers import range_at, tokenise

SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
).split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()


def spelt(number, joint):
    for size, word in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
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
        ("CHF3,500", [(3500, "$")]),
        ("CAD3500", [(3500, "$")]),
        ("XOF3,500", [(3500, "")]),
        ("below negative $500", [(-500, "$")]),
        ("one point oh five thousand", [(1050, "")]),
        ("point five", [(0.5, "")]),
        ("nought point twenty five", [(0.25, "")]),
        ("data point five", [(5, "")]),
        ("a quarter of a million", [(250_000, "")]),
        ("three quarters of a million pounds", [(750_000, "$")]),
        ("half a million", [(500_000, "")]),
        ("one and three quarters million", [(1_750_000, "")]),
        ("2 million 500 thousand", [(2_500_000, "")]),
        ("a quarter of a year", [(0.25, "year")]),
        ("a quarter less", []),
        ("seven oh five", [(705, "")]),
        ("1,500 overdrawn", [(-1500, "")]),
        ("in the red by $300", [(-300, "$")]),
        ("30 days overdrawn", [(30, "day")]),
    ],
)
def test_idioms(text, expected):
    assert numbers_in(text) == expected


@st.composite
def written(draw, multiple=1, is_signed=False):
    """A number, and one way to write it. With a multiple, the word for that is left to the caller."""
    whole, decimals = (
        draw(st.integers(1, 999 if multiple > 1 else 99_999)),
        draw(st.sampled_from(["", "5", "05", "25"])),
    )
    zero = draw(st.sampled_from(["zero", "oh"]))
    in_words = spelt(whole, " ") + " point" * bool(decimals) + "".join(f" {SMALL[int(d)]}" for d in decimals)
    forms = [f"{whole}.{decimals}".rstrip("."), f"{whole:,}.{decimals}".rstrip("."), in_words.replace("zero", zero)]
    if fraction := {"5": "a half", "25": "a quarter"}.get(decimals if whole % 1000 else ""):
        forms += [f"{whole} and {fraction}", f"{spelt(whole, ' ')} and {fraction}"]
    text = draw(st.sampled_from(forms))
    currency = draw(st.sampled_from(["", "$", "£ ", "CHF", "cad", "EUR ", "NT$", "Rs."])) if text[0].isdigit() else ""
    sign = draw(st.sampled_from(["", "minus ", "negative ", *["-", "−"] * text[0].isdigit()])) if is_signed else ""
    return float(f"{whole}.{decimals or 0}") * multiple * (-1 if sign else 1), sign + currency + text


MULTIPLES = st.sampled_from([(1, ""), (1000, " thousand"), (1000, " grand"), (1000, " k"), (10**6, " million")])


@given(MULTIPLES, st.data())
@settings(max_examples=500)
def test_a_number_in_any_form_is_read_back(multiple, data):
    number, text = data.draw(written(multiple[0], is_signed=True))
    assert [value for value, _ in numbers_in(f"if it were {text}{multiple[1]} instead")] == [pytest.approx(number)]


@given(MULTIPLES, st.sampled_from(["{}-{}", "{}–{}", "{} - {}", "from {} to {}", "between {} and {}"]), st.data())
@settings(max_examples=500)
def test_a_range_in_any_form_is_read_back(multiple, form, data):
    (low, first), (high, second) = sorted(data.draw(written(multiple[0])) for _ in "ab")
    is_in_words = first[-1].isalpha() or second[0].isalpha()
    assume(low < high and not (is_in_words and form in ("{}-{}", "{}–{}", "between {} and {}")))
    assume("thousand" not in second)  # "One to two thousand" starts at a thousand.
    first += multiple[1] * data.draw(st.booleans()) * (" " in form)
    tokens = tokenise("those with " + form.format(first, second + multiple[1]))
    ranges = [range_at(tokens, at) for at, token in enumerate(tokens) if token.number is not None]
    assert [[end.number for end in ends] for ends in ranges] == [pytest.approx([low, high])] * 2


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("how many are 25-30 years old?", "/count where age>=25 and age<=30"),
        ("how many are aged 25–30", "/count where age>=25 and age<=30"),
        ("how many borrowed 2-3k", "/count where amount>=2000 and amount<=3000"),
        ("how many have a term of 1 to 2 years", "/count where duration>=12 and duration<=24"),
        ("how many have an amount below negative $500", "/count where amount<-500"),
        ("what if the amount were CHF3,500", "/what_if amount=3500"),
        ("what if the amount were CAD3500", "/what_if amount=3500"),
        ("what if the amount were one point oh five thousand", "/what_if amount=1050"),
    ],
)
def test_numbers_reach_the_command(loans, text, command):
    turn = loans.ask(text)
    assert (turn.commands or loans.ask("yes").commands) == [command]


def test_a_negative_value_is_no_difference(loans):
    assert "far outside the range" in loans.ask("what if the amount were -500").answer
    assert loans.ask("yes").commands == ["/what_if amount=-500"]


@pytest.mark.parametrize("amounts", ["8-10k", "five or six thousand"])
def test_one_of_two_values_is_not_taken_in_silence(loans, amounts):
    turn = loans.ask(f"what if she borrowed {amounts}")
    assert not turn.commands and turn.answer.endswith(("?", "DM"))
