import math

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from whyrisk.chat import Conversation
from whyrisk.models import CausalModel, InputError
from whyrisk.models.base.expressions import Expression
from whyrisk.models.causal.model import parse_causal

BINARY = {"domain": [0, 1]}


@given(st.integers(-5, 5), st.integers(1, 5))
def test_equations_mean_what_python_means(a, b):
    expected = {
        "a + b * 2 - a / b": a + b * 2 - a / b,
        "a // b + a % b + b ** a": a // b + a % b + b**a,
        "a if a > 0 and not b == 2 else -b": a if a > 0 and b != 2 else -b,
        "(0 < a <= b) + (a or b)": (0 < a <= b) + (a or b),
        "min(a, b) + max(a, b, 3) + abs(a) + exp(a) - log(b)": min(a, b)
        + max(a, b, 3)
        + abs(a)
        + math.exp(a)
        - math.log(b),
        "a in (1, b)": float(a in (1, b)),
    }
    for text, result in expected.items():
        assert Expression(text).of_case({"a": a, "b": b}) == pytest.approx(result)


@pytest.mark.parametrize(
    "text", ["__import__('os')", "a.real", "[a for a in b]", "lambda: 1", "a[0]", "f'{a}'", "(a := 1)", "-" * 500 + "a"]
)
def test_nothing_else_is_an_equation(text):
    with pytest.raises(InputError, match="equation"):
        Expression(text)


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        ({"equation": "y"}, "cycle: y -> y"),
        ({"equation": "xx"}, "variable 'y': there is no variable 'xx'. The nearest is 'x'"),
        ({"parents": ["x"], "table": [[0, 1]]}, "variable 'y': its table has a gap: no row for x=1"),
        ({"parents": ["x"], "table": [[0, 1], [1, 7]]}, "variable 'y': in row 2"),
        ({"equation": "1 / x"}, "variable 'y': its equation divides by zero, at x=0"),
        ({"equation": "x + 5"}, "variable 'y': it would be 5 at x=0, outside its domain"),
        ({"equation": "9 ** 9 ** 9"}, "variable 'y': .* too large"),
        ({"equation": "x", "table": []}, "variable 'y': it has both"),
        ({"mechanism": lambda x: 1 / x}, "variable 'y': its mechanism raised ZeroDivisionError"),
        ({"domain": {"values": [0, 1], "order": [[0, 1], [1, 0]]}}, "variable 'y': its order has a cycle"),
    ],
)
def test_an_error_names_the_variable(y, cause):
    with pytest.raises(InputError, match=cause):
        CausalModel({"x": BINARY, "y": BINARY | y}, "y").evaluate({"x": 0})


def test_do_overrides_an_equation_and_leaves_its_parents():
    model = CausalModel({"x": BINARY, "m": BINARY | {"equation": "x"}, "y": BINARY | {"equation": "not m"}}, "y")
    assert model.evaluate({"x": 0}, do={"m": 1}) == {"x": 0, "m": 1, "y": 0}


def test_yes_and_no_stay_words():
    text = "outcome: y\nvariables:\n  x: {domain: [no, yes], default: no}\n  y: {domain: [0, 1], equation: x == 'yes'}"
    assert parse_causal(text, "m").evaluate({"x": "Yes"}) == {"x": "yes", "y": 1}


def test_cases_come_from_a_table(tmp_path):
    (tmp_path / "menus.csv").write_text("id;Pineapple;Spelling\nroma;no;yes\nhawaii;yes;yes\n")
    chat = Conversation("pizzeria", cases=tmp_path / "menus.csv", case="hawaii")
    assert chat.ask("/decision").values["enter"] == 0
    assert "There is 1 case where enter is 1" in chat.ask("/count where enter=1").answer
    assert "Pineapple 0 → 1: then the group stays out" in chat.ask("/compare roma").answer


def test_the_cutoff_of_the_command_line_holds():
    assert Conversation("mortgage").ask("/decision").risky
    lenient = Conversation("mortgage", cutoff=0.5)
    assert not lenient.ask("/decision").risky
    assert all(plan["risk"] > 0.5 for plan in lenient.ask("/recourse").plans)


def test_defaults_that_cannot_be_evaluated_are_refused_at_the_start(tmp_path):
    variables = {"a": {"domain": [0, 1], "default": 0}, "b": {"domain": [0, 1], "equation": "a - 1"}}
    (path := tmp_path / "model.yml").write_text(yaml.safe_dump({"outcome": "b", "variables": variables}))
    with pytest.raises(InputError, match="variable 'b': it would be -1"):
        Conversation(path)
