"""A policy file: its mistakes are named, and its rules follow three-valued logic."""

import itertools
import math

import numpy as np
import pandas as pd
import policies
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyrisk.chat import Conversation
from whyrisk.explainers import score
from whyrisk.models import InputError, load
from whyrisk.models.base.expressions import Criterion
from whyrisk.models.columns.column import Column
from whyrisk.models.policy.file import RuleEntry
from whyrisk.models.policy.rules import Rule


def edited(policy_file, edit):
    edit(document := policies.document())
    return policies.write(policy_file.parent, document, "edited.yml")


def when(text):
    return lambda document: document["versions"][2]["rules"][1].update(when=text)


def of_version(number, **keys):
    return lambda document: document["versions"][number].update(keys)


IN_THE_RULE = "version 'tree', rule 'stretched'"
MISTAKES = [
    (when("depozit > 1"), [IN_THE_RULE, "no column 'depozit'", "'deposit'"]),
    (when("home == 'rented'"), [IN_THE_RULE, "no category 'rented'", "'rent'"]),
    (when("branch in ('north', 'west')"), [IN_THE_RULE, "no category 'west'"]),
    (when("home > 3"), [IN_THE_RULE, "'home' holds words"]),
    (when("age == 'young'"), [IN_THE_RULE, "'age' holds numbers"]),
    (when("decided > 2024-10-10"), [IN_THE_RULE, "in quotes"]),
    (when("outcome == 'bad'"), [IN_THE_RULE, "may not use 'outcome'"]),
    (when("result == 'D'"), [IN_THE_RULE, "the recorded outcome"]),
    (when("missing(ref)"), [IN_THE_RULE, "a case's id"]),
    (when("age <"), [IN_THE_RULE, "does not parse"]),
    (when("__import__('os')"), [IN_THE_RULE, "may not use"]),
    (when("missing(age + 1)"), [IN_THE_RULE, "one column"]),
    (when("1 > 0"), [IN_THE_RULE, "names no column"]),
    (lambda d: d["versions"][2]["rules"][1].update(outcome="approved"), [IN_THE_RULE, "'declined'"]),
    (lambda d: d["versions"][2]["rules"][1].update(name="Young"), ["version 'tree'", "two rules are named"]),
    (of_version(3, rules=[policies.RULES[0] | {"when": "aeg < 21"}]), ["version 'next', rule 'young'", "'aeg'"]),
    (of_version(2, refer_up_to=0.3), ["version 'tree'", "out of order"]),
    (of_version(0, refer_from=500), ["version 'card'", "out of order"]),
    (of_version(2, approve_up_to=45), ["version 'tree'", "between 0 and 1"]),
    (of_version(2, approve_from=600), ["version 'tree'", "for a scorecard"]),
    (of_version(2, aprove_up_to=0.4), ["version 'tree'", "no key 'aprove_up_to'"]),
    (of_version(1, **{"from": "2024-10-01"}), ["'booster' and 'tree' are both from 2024-10-01"]),
    (of_version(1, **{"from": "06/01/2024"}), ["version 'booster'", "2026-07-01"]),
    (of_version(1, model="boster.json"), ["version 'booster'", "no file", "booster.json"]),
    (of_version(1, model="edited.yml"), ["version 'booster'", "whyrisk fit"]),
    (lambda d: d.pop("decided_on"), ["needs `decided_on`"]),
    (lambda d: d.update(decided_on="decide_on"), ["no column 'decide_on'", "'decided'"]),
    (lambda d: d["recorded"].update(column="reslt"), ["no column 'reslt'"]),
    (lambda d: d["recorded"].update(declined=["DECL"]), ["row ", "'D' is no outcome"]),
    (lambda d: d["recorded"].update(approved=["d"]), ["stands for two outcomes"]),
    (lambda d: d.update(versions=d["versions"][3:]), ["no version is in force"]),
    (lambda d: d.update(policy=2), ["Upgrade"]),
]


@pytest.mark.parametrize(("edit", "words"), MISTAKES)
def test_a_mistake_is_named_in_a_chat_and_in_score(policy_file, edit, words):
    path = edited(policy_file, edit)
    for start in (lambda: Conversation(path, cases=policies.cases()), lambda: score(load(path), policies.cases())):
        with pytest.raises(InputError) as raised:
            start()
        assert all(word in str(raised.value) for word in words), raised.value


@pytest.mark.parametrize("option", [{"cutoff": 0.4}, {"recorded": "result=D"}])
def test_options_that_the_policy_settles_are_refused(policy_file, option):
    with pytest.raises(InputError, match="does not go with a policy"):
        Conversation(policy_file, cases=policies.cases(), **option)


def test_a_file_as_people_type_it_gives_the_same_scores(policy_file):
    text = (
        policy_file.read_text().replace("approve_up_to: 0.45", "Approve up to: 45%").replace("2024-06-01", "2024/6/1")
    )
    text = (
        text.replace("outcome: declined", "Outcome: DECLINED").replace("== 'yes'", "== True").replace("age <", "AGE <")
    )
    (path := policy_file.with_name("typed.YAML")).write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    pd.testing.assert_frame_equal(score(load(path), policies.cases()), score(load(policy_file), policies.cases()))


ATOMS = st.sampled_from(["{} > 1", "{} == 2", "{} in (0, 3)", "0 < {} <= 2", "{} * 2 >= 3", "{}"])
SHAPES = [
    "{} and {} and {}",
    "{} or {} and {}",
    "not ({} and {}) or {}",
    "not ({} or not {}) and {}",
    "({} if {} else {})",
]


@given(st.sampled_from(SHAPES), st.tuples(ATOMS, ATOMS, ATOMS))
def test_a_rule_is_undecided_just_where_a_gap_could_change_it(shape, atoms):
    """Each column stands once, so Kleene's logic must agree with trying every value in each gap."""
    parts = (f"({atom.format(name)})" for atom, name in zip(atoms, "abc", strict=True))
    text = shape.format(*(f"({part} != 0)" if "if" in shape else part for part in parts))
    rule = Rule(RuleEntry("r", text, "declined"), {name: Column(name, holds="number") for name in "abc"}, {})
    rows = list(itertools.product([0.0, 2.0, 3.0, math.nan], repeat=3))
    found = rule.truths(dict(zip("abc", np.array(rows).T, strict=True)))
    for row, truth in zip(rows, found, strict=True):
        fillings = itertools.product(*([0.0, 1.0, 2.0, 3.0] if math.isnan(value) else [value] for value in row))
        possible = {bool(Criterion(text).of_case(dict(zip("abc", filled, strict=True)))) for filled in fillings}
        assert math.isnan(truth) if len(possible) > 1 else truth == possible.pop(), (text, row)


COLUMNS = {
    "bureau": Column("bureau", holds="number", codes={"-9": "no record", "thin": "too few trades"}),
    "home": Column("home", values={"R": "rented", "O": "owned"}, codes={"U": "unknown"}),
    "floor": Column("floor"),
    "opened": Column("opened", holds="date"),
}


@pytest.mark.parametrize(
    ("text", "case", "truth"),
    [
        ("bureau < 500", {"bureau": -9.0}, math.nan),
        ("missing(bureau)", {"bureau": -9.0}, 1),
        ("bureau == -9", {"bureau": -9.0}, 1),
        ("bureau == -9 or bureau < 500", {"bureau": 700.0}, 0),
        ("bureau == 'thin'", {"bureau": next(n for n in COLUMNS["bureau"].code_numbers if n < -9)}, 1),
        ("bureau == 'thin'", {"bureau": -9.0}, 0),
        ("100 / bureau > 1", {"bureau": 0.0}, math.nan),
        ("home == 'r'", {"home": "R"}, 1),
        ("home != 'rented'", {"home": "O"}, 1),
        ("home == 'R'", {"home": "U"}, math.nan),
        ("home in ['R', 'U']", {"home": "U"}, 1),
        ("floor >= 2", {"floor": "3"}, 1),
        ("floor < 2", {"floor": "attic"}, math.nan),
        ("'1970-01-02' <= opened < '1970-01-05'", {"opened": 3.0}, 1),
    ],
)
def test_codes_words_and_dates_in_a_rule(text, case, truth):
    rule = Rule(RuleEntry("r", text, "declined"), COLUMNS, {"home": ["R", "O"], "floor": ["1", "3"]})
    np.testing.assert_equal(rule.truths(case), [truth])


@pytest.mark.parametrize(("choice", "outcome"), [("refer", "referred"), ("pass", "approved"), ("fire", "declined")])
def test_a_gap_gives_what_the_rule_says(policy_file, choice, outcome):
    path = edited(policy_file, lambda document: document["versions"][2]["rules"][2].update(if_missing=choice))
    case = policies.first(lambda row: (row.version, row.outcome) == ("tree", "approved"))
    table = policies.cases()[policies.cases().ref == case].assign(fraud=None, result=None)
    assert score(load(path), table).outcome.item() == Conversation(path, cases=table).ask("/why").outcome == outcome
