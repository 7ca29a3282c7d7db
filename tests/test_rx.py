"""RX against the paper's example, a brute-force Definition 4, and Propositions 1 to 8."""

import json
import random
from itertools import combinations, product

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyrisk.explainers import Situation, argue, influences, rx, to_dot, to_json
from whyrisk.explainers.causal_reasons import bearings, on_the_way
from whyrisk.explainers.causal_reasons import given as given_variables
from whyrisk.explainers.joint_change import joint_change
from whyrisk.models import CausalModel, load

ORDERS = {
    "binary": ([0, 1], {(0, 1)}),
    "graded": ([0, 1, 2], {(0, 1), (1, 2), (0, 2)}),
    "diamond": ([0, 1, 2, 3], {(0, 1), (0, 2), (1, 3), (2, 3), (0, 3)}),
}


def relations(graph):
    return {(source, target): relation for source, target, relation in graph.edges(data="relation")}


@pytest.mark.parametrize(
    ("spelling", "pineapple", "into_italian"),
    [
        (1, 0, {"spelling": "support", "pineapple": "attack"}),
        (1, 1, {"pineapple": "attack"}),
        (0, 0, {"spelling": "support"}),
        (0, 1, {}),
    ],
)
def test_the_pizzeria(spelling, pineapple, into_italian):
    graph = rx(Situation(load("pizzeria"), {"spelling": spelling, "pineapple": pineapple}))
    expected = {(source, "italian"): relation for source, relation in into_italian.items()}
    assert relations(graph) == expected | {("italian", "enter"): "support"}


class Plain:
    """A random causal model, evaluated by recursion."""

    def __init__(self, seed, kinds):
        chance = random.Random(seed)
        self.names = [f"v{number}" for number in range(chance.randint(3, 6))]
        self.kind = {name: chance.choice(kinds) for name in self.names}
        self.parents = {
            n: chance.sample(self.names[:at], chance.randint(1, min(at, 3))) if at > 1 else []
            for at, n in enumerate(self.names)
        }
        self.table = {
            n: {row: chance.choice(self.values(n)) for row in product(*map(self.values, ps))}
            for n, ps in self.parents.items()
        }
        self.inputs = {name: chance.choice(self.values(name)) for name in self.names[:2]}
        variables = {}
        for name in self.names:
            order = [[0, 1], [0, 2], [1, 3], [2, 3]]
            variables[name] = {
                "domain": {"values": self.values(name), "order": order}
                if self.kind[name] == "diamond"
                else self.values(name)
            }
            if self.parents[name]:
                variables[name] |= {
                    "parents": self.parents[name],
                    "table": [[*row, v] for row, v in self.table[name].items()],
                }
        self.situation = Situation(CausalModel(variables, self.names[-1]), self.inputs)

    def values(self, name):
        return ORDERS[self.kind[name]][0]

    def below(self, name, low, high):
        return (low, high) in ORDERS[self.kind[name]][1]

    def f(self, name, **settings):
        fixed = self.inputs | settings
        return (
            fixed[name] if name in fixed else self.table[name][tuple(self.f(p, **settings) for p in self.parents[name])]
        )

    def moves(self, w1, w2, is_support):
        """For each comparable value of w1, the pair of w2's values that the relation needs in rising order."""
        current, result = self.f(w1), self.f(w2)
        pairs = [(result, self.f(w2, **{w1: w})) for w in self.values(w1) if self.below(w1, current, w)]
        pairs += [(self.f(w2, **{w1: w}), result) for w in self.values(w1) if self.below(w1, w, current)]
        return pairs if is_support else [pair[::-1] for pair in pairs]

    def definition_4(self, w1, w2, is_support):
        pairs = self.moves(w1, w2, is_support)
        return all(a == b or self.below(w2, a, b) for a, b in pairs) and any(self.below(w2, a, b) for a, b in pairs)


def models(*kinds):
    return st.integers(0, 10**9).map(lambda seed: Plain(seed, kinds))


@settings(max_examples=200)
@given(models("binary", "graded", "diamond"))
def test_definition_4_and_propositions_1_to_4_and_8(plain):
    graph = rx(plain.situation)
    pairs = [(parent, name) for name in plain.names for parent in plain.parents[name]]
    supports, attacks = (
        {pair for pair in pairs if plain.definition_4(*pair, is_support)} for is_support in (True, False)
    )
    assert relations(graph) == dict.fromkeys(supports, "support") | dict.fromkeys(attacks, "attack")
    assert relations(rx(plain.situation)) == relations(graph)  # 1
    assert nx.is_directed_acyclic_graph(graph)  # 2
    assert not supports & attacks and all(len(held) == 1 for *_, held in graph.edges(data="relations"))  # 3
    assert set(graph.edges) <= set(plain.situation.model.graph().edges) == set(pairs)  # 4
    for (w1, w2), relation in relations(graph).items():  # 8
        assert all(a == b or plain.below(w2, a, b) for a, b in plain.moves(w1, w2, relation == "support"))
    for found in influences(plain.situation):
        assert all(plain.f(found.target, **{found.source: value}) == result for value, result in found.witnesses)
        is_still = all(a == b for a, b in plain.moves(found.source, found.target, True))
        assert (found.relation == "none") == is_still


@settings(max_examples=200)
@given(models("binary"))
def test_propositions_5_to_7(plain):
    graph = rx(plain.situation)
    for (w1, w2), relation in relations(graph).items():
        assert plain.f(w2, **{w1: 1 - plain.f(w1)}) != plain.f(w2)  # 5
        assert (plain.f(w1) == plain.f(w2)) == (relation == "support")  # 6
    accepted = [name for name in plain.names if plain.f(name)]

    def reached(start, is_of_kind):
        paths = (path for end in plain.names for path in nx.all_simple_edge_paths(graph, start, end))
        return {
            path[-1][1] if path else start for path in paths if is_of_kind([graph.edges[e]["relation"] for e in path])
        }

    def is_attack(kinds):
        return kinds.count("attack") == 1 and "attack" in (kinds[0], kinds[-1])

    for x, y in product(accepted, accepted):  # 7
        assert y not in reached(x, is_attack)
        assert not reached(x, lambda kinds: "attack" not in kinds) & reached(y, is_attack)


@given(models("binary", "graded"))
def test_the_joint_change_is_as_small_as_brute_force(plain):
    target, inputs = plain.names[-1], list(plain.inputs)
    sizes = [
        size
        for size in (1, 2)
        for names in combinations(inputs, size)
        for values in product(*map(plain.values, names))
        if plain.f(target, **dict(zip(names, values, strict=True))) != plain.f(target)
    ]
    search = joint_change(plain.situation, target, None, dict.fromkeys(inputs))
    assert {len(plan.changes) for plan in search.plans} == set(sorted(sizes)[:1])
    assert all(plain.f(target, **{c.feature: c.value for c in plan.changes}) == plan.result for plan in search.plans)


@given(models("binary", "graded", "diamond"))
def test_a_value_holds_the_outcome_up_if_more_of_its_other_values_would_lower_it(plain):
    target = plain.names[-1]
    now = plain.f(target)
    for found in bearings(plain.situation, plain.names[:-1], target):
        name = found.variable
        results = [plain.f(target, **{name: value}) for value in plain.values(name)]
        lower, higher = (sum(plain.below(target, *(r, now)[::way]) for r in results) for way in (1, -1))
        assert found.push == (lower > higher) - (lower < higher)
        assert bool(found.trials) == (set(results) != {now})
        for trial in found.trials:
            then = {other: plain.f(other, **{name: trial.value}) for other in plain.names}
            assert then[target] == trial.result != now
            assert on_the_way(plain.situation, name, trial.value, target).items() <= then.items()
        assert not found.push or plain.below(target, *(found.trials[0].result, now)[:: found.push])


@given(models("binary"))
def test_in_a_binary_model_the_reasons_are_the_counterfactuals_of_proposition_5(plain):
    target, graph = plain.names[-1], rx(plain.situation)
    parents = bearings(plain.situation, plain.parents[target], target)
    assert {found.variable for found in parents if found.push} == set(graph.pred[target])
    assert {found.push for found in parents} <= {0, 1 if plain.f(target) else -1}
    inputs = bearings(plain.situation, given_variables(plain.situation, target), target)
    flipping = {name for name, value in plain.inputs.items() if plain.f(target, **{name: 1 - value}) != plain.f(target)}
    assert {found.variable for found in inputs if found.push} == flipping


def test_descendants_are_evaluated_again():
    variables = {
        "U": {"domain": [0, 1]},
        "A": {"domain": [0, 1], "equation": "U"},
        "Y": {"domain": [-2, -1, 0, 1], "equation": "U - 2 * A"},
    }
    assert relations(rx(Situation(CausalModel(variables, "Y"), {"U": 0})))["U", "Y"] == "attack"


def test_the_mortgage_has_every_label_but_none():
    found = {(one.source, one.target): one for one in influences(Situation(load("mortgage")))}
    assert [found[pair].relation for pair in (("age", "risk"), ("region", "market"), ("income", "risk"))] == [
        "mixed",
        "unordered",
        "attack",
    ]
    assert found["age", "risk"].is_exact and not found["income", "risk"].is_exact


def test_another_mould_and_a_restriction():
    situation = Situation(load("pizzeria"))
    mould = {"agrees": lambda s, source, target: s.values[source] == s.values[target]}
    assert set(argue(situation, mould).edges) == {("spelling", "italian"), ("italian", "enter")}
    assert set(rx(situation, ["italian", "enter"]).edges) == {("italian", "enter")}


def test_exports_keep_text_as_text():
    odd = 'a" -> b [x] \\'
    variables = {odd: {"domain": [0, 1]}, "y": {"domain": [0, 1], "parents": [odd], "table": [[0, 1], [1, 0]]}}
    graph = rx(Situation(CausalModel(variables, "y"), {odd: 1}))
    assert [(edge["from"], edge["relation"]) for edge in json.loads(to_json(graph))["edges"]] == [(odd, "attack")]
    assert '"a\\" -> b [x] \\\\" -> "y" [label="attack", arrowhead=tee];' in to_dot(graph)
