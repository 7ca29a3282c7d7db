"""Expressions, for one case and for many, against Python's own evaluation of the same text."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyrisk.models import InputError
from whyrisk.models.base.expressions import Expression

ROWS = [(a, b) for a in (-4.0, -1.0, 0.0, 2.0, 3.0) for b in (0.0, 1.0, 4.0)]
BINARY = {
    "({} + {})": lambda a, b: a() + b(),
    "({} - {})": lambda a, b: a() - b(),
    "({} * {})": lambda a, b: a() * b(),
    "({} / {})": lambda a, b: a() / b(),
    "({} // {})": lambda a, b: a() // b(),
    "({} % {})": lambda a, b: a() % b(),
    "({} < {})": lambda a, b: a() < b(),
    "({} >= {})": lambda a, b: a() >= b(),
    "({} != {})": lambda a, b: a() != b(),
    "(0 < {} <= {})": lambda a, b: 0 < a() <= b(),
    "({} and {})": lambda a, b: a() and b(),
    "({} or not {})": lambda a, b: a() or not b(),
    "(-{} if {} else 7)": lambda a, b: -a() if b() else 7,
    "({} in (1, {}))": lambda a, b: a() in (1, b()),
    "min({}, abs({}))": lambda a, b: min(a(), abs(b())),
    "(round({}) + floor({}))": lambda a, b: round(a()) + math.floor(b()),
    "(log({}) * 0 + ceil({}))": lambda a, b: math.log(a()) * 0 + math.ceil(b()),
}


def combined(form, left, right):
    return form.format(left[0], right[0]), lambda row: BINARY[form](lambda: left[1](row), lambda: right[1](row))


TEXTS_AND_MEANINGS = st.recursive(
    st.sampled_from([("a", lambda row: row[0]), ("b", lambda row: row[1]), ("0.5", lambda _: 0.5)]),
    lambda inner: st.builds(combined, st.sampled_from(list(BINARY)), inner, inner),
    max_leaves=6,
)


@settings(max_examples=200)
@given(TEXTS_AND_MEANINGS)
def test_one_case_and_many_both_mean_what_python_means(drawn):
    expression, meaning = Expression(drawn[0]), drawn[1]
    results = np.broadcast_to(expression.of_cases(dict(zip("ab", np.array(ROWS).T, strict=True))), len(ROWS))
    for row, result in zip(ROWS, results, strict=True):
        case = dict(zip("ab", row, strict=True))
        try:
            expected = float(meaning(row))
        except (ZeroDivisionError, ValueError) as error:
            assert np.isnan(result)
            with pytest.raises(InputError, match="by zero" if isinstance(error, ZeroDivisionError) else "logarithm"):
                expression.of_case(case)
        else:
            assert result == expression.of_case(case) == pytest.approx(expected)


def test_words_are_compared_and_a_missing_one_leaves_the_result_open():
    homes = {"home": np.array(["rent", "owned", np.nan, 2.0], object)}
    np.testing.assert_equal(Expression("home in ('rent', 2)").of_cases(homes), [1, 0, np.nan, 1])
    np.testing.assert_equal(Expression("home + 1 if home == 2 else 0").of_cases(homes), [0, 0, np.nan, 3])
    assert Expression("'a' if home != 'rent' else 'b'").of_case({"home": "rent"}) == "b"
    with pytest.raises(InputError, match="the word 'rent' as a number"):
        Expression("home > 1").of_cases({"home": homes["home"][:3]})


def test_comparisons_ignore_floating_point_noise():
    assert Expression("a + 0.2 == 0.3 and not a + 0.2 > 0.3 and floor(2.9 * a, 2) == 0.29").of_case({"a": 0.1})
