"""Advice, limits and edges under a policy, against trying every value."""

import itertools

import numpy as np
import pandas as pd
import policies
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from policies import cases, expected, first

from whyrisk.chat import Conversation

LEVELS = {"approved": 0, "referred": 1, "declined": 2}
MARGIN = 0.45 / 50


def row_of(case):
    return cases().set_index("ref", drop=False).loc[[case]]


def after(case, plan):
    return row_of(case).assign(**{change["feature"]: change["value"] for change in plan["changes"]})


def is_approved(table):
    return (policies.levels(table).max(axis=1).to_numpy() == 0) & (policies.risks(table) <= 0.45 - MARGIN)


def every_change(case, allowed):
    """Each way to set the columns that may change, and how many changes it makes."""
    row = row_of(case).iloc[0]
    steps = {
        "monthly income": [value for value in range(1000, 6901, 500) if value > row["monthly income"]],
        "loan amount": [value for value in range(1000, 19501, 1000) if value < row["loan amount"]],
        "card usage": [value for value in range(0, 100, 10) if value < row["card usage"]],
        "deposit": [value for value in range(0, 2501, 500) if value > row["deposit"]],
    }
    axes = [[row[name], *(values if name in allowed else [])] for name, values in steps.items()]
    picks = np.array(list(itertools.product(*(range(len(axis)) for axis in axes))))
    changed = {name: np.array(axis)[picks[:, at]] for at, (name, axis) in enumerate(zip(steps, axes, strict=True))}
    return row_of(case).iloc[[0] * len(picks)].reset_index(drop=True).assign(**changed), (picks > 0).sum(axis=1)


MOVABLE = ["monthly income", "loan amount", "card usage", "deposit"]


@settings(max_examples=40)
@given(st.integers(0, 10_000), st.sets(st.sampled_from(MOVABLE), min_size=1))
def test_advice_is_approved_and_takes_the_fewest_changes(under_policy, number, allowed):
    failing = cases().ref[(policies.decide(cases()).outcome != "approved") & (cases().result != "approved")]
    case = failing.iloc[number * 7 % len(failing)]
    turn = under_policy(case).ask("/recourse only " + " ".join(f'"{name}"' for name in sorted(allowed)))
    table, sizes = every_change(case, allowed)
    passing = is_approved(table)
    assert bool(turn.plans) == passing.any(), turn.answer
    assert all(is_approved(after(case, plan)).all() for plan in turn.plans)
    assert not turn.plans or min(len(plan["changes"]) for plan in turn.plans) == sizes[passing].min()
    for rule, levels in policies.levels(table).items():
        assert (f"rule “{rule}” can't be met" in turn.answer) == (levels > 0).all(), turn.answer


@pytest.mark.parametrize("version", ["card", "booster"])
def test_counter_offers_of_a_wrapped_model_are_approved_if_taken(policy_file, version):
    document = policies.document()
    kept = next(entry for entry in document["versions"] if entry["name"] == version)
    document |= {"versions": [kept | {"from": "2024-01-01", "rules": policies.RULES}], "recorded": None}
    chat, offers = Conversation(policies.write(policy_file.parent, document, "one.yml"), cases=cases()), 0
    for case in cases().ref[(policies.bands(cases(), version) > 0) | (policies.levels(cases()).max(axis=1) > 0)][:25]:
        for plan in chat.ask(f"/recourse case {case}").plans:
            offers, changed = offers + 1, after(case, plan)
            assert not policies.bands(changed, version).any() and not policies.levels(changed).any(axis=None)
    assert offers > 20


def test_the_most_that_she_can_get_meets_the_rules_too(under_policy):
    amounts, checked = np.arange(1000, 19501, 1000), 0
    for case in expected().query("version == 'tree' and outcome != 'approved'").index[:12]:
        passing = amounts[is_approved(row_of(case).iloc[[0] * len(amounts)].assign(**{"loan amount": amounts}))]
        answer = under_policy(case).ask('/recourse "loan amount"').answer
        assert (
            (f"The most that I would propose is {passing.max():,}," in answer)
            if len(passing)
            else "The most" not in answer
        )
        checked += bool(len(passing))
    assert checked > 3


def test_a_case_that_todays_version_approves_needs_no_change(under_policy):
    today = policies.decide(cases().set_index("ref", drop=False)).outcome
    chat = under_policy(first(lambda row: row.outcome == "declined" and today[row.Index] == "approved"))
    assert "No change is needed" in (turn := chat.ask("/recourse")).answer and not turn.plans
    assert "may be worth applying again" in chat.ask("/say").answer


def relation(values, results, value, now):
    ways = set(np.sign((values - value) * (results - now))) - {0}
    return {(): None, (1,): "support", (-1,): "attack"}.get(tuple(ways), "mixed")


def test_edges_follow_definition_4(under_policy):
    ranges = {"loan amount": np.arange(1000, 19501), "monthly income": np.arange(800, 6901), "age": np.arange(19, 60)}
    for case in expected().query("version == 'tree'").drop_duplicates(["outcome", "is_by_the_band"]).index:
        edges, row = {(e["from"], e["to"]): e for e in under_policy(case).ask("/edges").edges}, row_of(case)
        levels, band = policies.levels(row).iloc[0], policies.bands(row, "tree")[0]
        for name, values in ranges.items():
            table = row.iloc[[0] * len(values)].reset_index(drop=True).assign(**{name: values})
            by_rule, bands = policies.levels(table), policies.bands(table, "tree")
            targets = {
                "outcome": (np.maximum(by_rule.max(axis=1), bands), max(*levels, band)),
                "decision": (1 * (bands > 0), 1 * (band > 0)),
            }
            for target, (results, now) in (targets | {rule: (by_rule[rule], levels[rule]) for rule in by_rule}).items():
                edge = edges.get((name, target), {})
                assert edge.get("relation") == relation(values, np.array(results), row[name].item(), now), (
                    case,
                    name,
                    target,
                )
                assert all(
                    pd.Series(np.array(results), values)[witness] != now for witness in edge.get("witnesses", ())
                )
        for rule in policies.RULES:
            others = max(*levels.drop(rule["name"]), band)
            assert ((rule["name"], "outcome") in edges) == (others < LEVELS[rule["outcome"]])
        assert (("decision", "outcome") in edges) == (levels.max() < 2)
