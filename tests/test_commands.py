"""Each command has one slash form, which is read back as the same command."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyrisk.chat import Conversation
from whyrisk.chat.commands.arguments import Arguments
from whyrisk.chat.commands.base import forms_of
from whyrisk.chat.commands.kinds import KINDS
from whyrisk.chat.conversation import context_of
from whyrisk.chat.readers.exact.slash import Slash
from whyrisk.chat.readers.exact.slash_forms import slash_form
from whyrisk.chat.resolving.resolve import resolve
from whyrisk.explainers.cohorts import Filter, Group, joined
from whyrisk.explainers.what_if import Change
from whyrisk.models import CAMClassifier

NUMERIC = ["top", "net pay", "a=b"]
CATEGORIES = ['5" pipe', "where", "x <= 2, or 3", "farmers'", "plain"]
NODES = st.lists(st.sampled_from([*NUMERIC, "not"]), max_size=2, unique=True).map(tuple)
NUMBERS = st.integers(-(10**6), 10**6).map(lambda number: number / 1000)


def clauses(kind, numeric_ops, other_ops):
    numeric = st.builds(kind, st.sampled_from(NUMERIC), st.sampled_from(numeric_ops), NUMBERS)
    other = st.builds(kind, st.just("not"), st.sampled_from(other_ops), st.sampled_from([*CATEGORIES, None]))
    return st.lists(numeric | other, min_size=1, max_size=3, unique_by=lambda clause: clause.feature).map(tuple)


CHANGES, VALUES = clauses(Change, ["set", "add", "scale"], ["set"]), clauses(Change, ["set"], ["set"])
FILTERS = clauses(Filter, ["<", "<=", "=", "!=", ">=", ">"], ["=", "!="])
RESULTS = st.sampled_from(
    [
        Filter("@risk", ">=", 0.25),
        Filter("@reason", "=", "net pay"),
        Filter("@month", "=", "2026-01"),
        Filter("@quarter", "<", "2025-Q4"),
        Filter("@year", "!=", "2024"),
        Filter("@outcome", "=", "referred"),
        Filter("@override", "=", "yes"),
    ]
).map(lambda one: (one,))
EDGES = tuple(Filter("top", ">=", edge) for edge in (-2.5, 25.0, 1000.0))
BREAKDOWNS = st.sampled_from(
    [
        {},
        {"by": "not"},
        {"by": "@risk", "edges": (Filter("@risk", ">=", 0.1),)},
        {"by": "@month", "by_2": "top", "edges": EDGES},
    ]
)
GROUPS = st.just(Group()) | st.recursive(
    (FILTERS | RESULTS).map(Group),
    lambda parts: st.builds(joined, st.sampled_from(["and", "or"]), st.lists(parts, min_size=2, max_size=3)),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def context():
    """Names and values that are keywords, or that hold quotes and operators."""
    chance = np.random.default_rng(0)
    table = pd.DataFrame(
        {name: chance.normal(0, 900, 200) for name in NUMERIC} | {"not": chance.choice(CATEGORIES, 200)}
    )
    return context_of(
        Conversation(CAMClassifier(encoder="none").fit(table, chance.integers(0, 2, 200)), cases=table, case=1)
    )


@st.composite
def commands(draw, intent):
    kind, counts = KINDS[intent], st.none() | st.integers(1, 30)
    fields = {
        "form": draw(st.sampled_from(["", *forms_of(kind)])),
        "nodes": draw(NODES),
        "top": draw(counts),
        "step": draw(counts),
    }
    fields |= {
        "skip": draw(st.integers(0, 9)),
        "with_case": draw(st.booleans()),
        "other": "7",
        "versions": draw(st.sampled_from([(), ("top",), ("2",), ("own", "v 1=2")])),
        "figure": draw(st.sampled_from([0.125, 0.7])),
    }
    is_of_many = not kind.is_about_a_case or fields["form"] in ("riskiest", "safest") or draw(st.booleans())
    if is_of_many and "group" in kind.__struct_fields__:
        group = draw(GROUPS)
        is_named = group.filters or intent not in ("why", "effect")
        changes = draw(CHANGES) if group.filters or intent != "effect" else ()
        fields |= {
            "group": group,
            **draw(BREAKDOWNS),
            "changes": changes,
            "nodes": fields["nodes"] if is_named and intent != "what_if" else (),
        }
        fields["nodes"] = ("net pay",) if intent == "fairness" else fields["nodes"]
    elif intent == "what_if":
        fields |= {"changes": draw(CHANGES), "nodes": ()}
    elif intent == "open":
        fields = draw(st.sampled_from([{"case": "12"}, {"case": "next"}, {"case": 'a "b"'}, {"values": draw(VALUES)}]))
    else:
        values = draw(VALUES) if "values" in kind.__struct_fields__ else ()
        fields |= {
            "values": values,
            "nodes": tuple(dict.fromkeys([*fields["nodes"], *(value.feature for value in values)])),
        }
        fields |= {
            "only": draw(NODES),
            "exclude": draw(NODES),
            "bounds": draw(FILTERS),
            "premise": draw(st.sampled_from([None, "safe"])),
        }
    return kind.of(Arguments(**fields))


@pytest.mark.parametrize("intent", [intent for intent in KINDS if intent != "other"])
@given(data=st.data())
def test_a_slash_form_is_read_back(context, intent, data):
    command, values = data.draw(commands(intent)), context.resources.values
    request = Slash(values, context.resources.nodes).parse(slash_form(command, values))
    assert resolve(request, context).commands == (command,)


@pytest.mark.parametrize(
    ("typed", "commands"),
    [
        ("/recourse amount>=2500 not job", ["/recourse not job where amount>=2500"]),
        ("/what_if amount=2000 case 30", ["/open 30", "/what_if amount=2000"]),
        ("/count where age>60 if duration=12", ["/count if duration=12 where age>60"]),
        ("/drift @risk", ["/drift @risk"]),
    ],
)
def test_the_parts_of_a_command_may_come_in_any_order(loans, typed, commands):
    assert loans.ask(typed).commands == commands
