"""Random CAMs, and the papers' definitions read as plainly as possible."""

import math
import random

from hypothesis import strategies as st
from msgspec.structs import replace

from whyrisk.explainers import Scorer
from whyrisk.models.arguments import Argument, Leaf
from whyrisk.models.cam.model import CAM
from whyrisk.models.columns.column import Column, Profile
from whyrisk.models.columns.conditions import Clause, name_of
from whyrisk.models.training import Training, Validation

VALUES = [0.0, 1.0, 2.0, 3.0, 4.0]
CODE = -9.0


def random_clause(chance, column):
    if not column.is_numeric:
        return Clause(column.name, chance.choice(["in", "not in"]), tuple(chance.sample("abc", chance.randint(1, 2))))
    if chance.random() < 0.15:
        return Clause(column.name, chance.choice(["in", "not in"]), (chance.choice([None, CODE]),))
    return Clause(column.name, chance.choice(["<", "<=", ">", ">="]), (chance.choice([1.0, 2.0, 2.5, 3.0]),))


def with_conditions(chance, model):
    conditions = {}
    for _ in range(chance.randint(1, 4)):
        columns = chance.sample(model.columns, min(chance.randint(2, 3), len(model.columns)))
        condition = tuple(random_clause(chance, column) for column in columns)
        conditions[name_of(condition)] = condition
    weights = model.decision.weights | {name: chance.uniform(-4, 4) for name in conditions}
    reference = model.references["average"] | {c.key: chance.random() for joint in conditions.values() for c in joint}
    references = {"typical": reference, "average": reference}
    return replace(model, conditions=conditions, decision=Argument(model.decision.bias, weights), references=references)


def holds(clause, value):
    if clause.op in ("in", "not in"):
        return value in clause.values if clause.op == "in" else value is not None and value not in clause.values
    bound = clause.values[0]
    return (
        value not in (None, CODE)
        and {"<": value < bound, "<=": value <= bound, ">": value > bound, ">=": value >= bound}[clause.op]
    )


def risk_of(model, case):
    strengths = {name: leaf.strength(case[name]) for name, leaf in model.leaves.items()}
    met = {
        name: all(holds(clause, case[clause.column]) for clause in joint) for name, joint in model.conditions.items()
    }
    return equation_8(model, strengths | met)


def random_scorer(seed, most_features=7, is_joint=False):
    chance = random.Random(seed)
    columns, leaves, profiles = [], {}, {}
    for name in (f"f{number}" for number in range(chance.randint(2, most_features))):
        change = chance.choice([None, "any", "up", "down", "fixed", "wait"])
        if chance.random() < 0.7:
            columns.append(
                Column(name, name, name, "number", "months", codes={"-9": "no record"}, change=change, holds="number")
            )
            leaves[name] = Leaf(
                0.5, (0.0, 2.0, 4.0), tuple(chance.random() for _ in range(3)), {"-9": chance.random()}, chance.random()
            )
            profiles[name] = Profile(1, {"-9": 1}, tuple(float(round(p / 25)) for p in range(101)))
        else:
            change = "any" if change == "wait" else change
            columns.append(Column(name, name, name, "ordered", values={c: c for c in "abc"}, change=change))
            leaves[name] = Leaf(0.5, levels={category: chance.random() for category in "abc"})
            profiles[name] = Profile(0, {"a": 30, "b": 50, "c": 20})

    def argument(children):
        return Argument(chance.uniform(-2, 2), {child: chance.uniform(-4, 4) for child in children})

    tops, concepts = list(leaves), {}
    while len(tops) > 2 and chance.random() < 0.7:
        children = chance.sample(tops, chance.randint(1, 3))
        concepts[name := f"c{len(concepts)}"] = argument(children)
        tops = [node for node in tops if node not in children] + [name]
    reference = {name: chance.random() for name in leaves}
    model = CAM(
        Column("y", "y", "y", "category"), ("1",), 0.5, tuple(columns), profiles | {"y": Profile(0, {"0": 1, "1": 1})},
        leaves, concepts, argument(tops), {"typical": reference, "average": reference},
        Training("shaped", 2, 1, "", 0, "none", Validation(2, 0.5)),
    )  # fmt: skip
    case = {c.name: chance.choice([*VALUES, *VALUES, CODE, None] if c.is_numeric else list("abc")) for c in columns}
    model = with_conditions(chance, model) if is_joint else model
    return Scorer.of(model, chance.choice([0.2, 0.3, 0.5, 0.7])), case


def scorers(most_features=7, is_joint=False):
    return st.integers(0, 10**9).map(lambda seed: random_scorer(seed, most_features, is_joint))


def phi(z):
    return 1 / (1 + math.exp(-z))


def log_odds(probability):
    return math.log(probability / (1 - probability))


def equation_8(model, leaf_strengths, node=""):
    if node in model.leaves or node in model.conditions:
        return leaf_strengths[node]
    argument = model.concepts.get(node, model.decision)
    base_score = phi(argument.bias)
    attack = sum(w * equation_8(model, leaf_strengths, child) for child, w in argument.weights.items() if w < 0)
    support = sum(w * equation_8(model, leaf_strengths, child) for child, w in argument.weights.items() if w > 0)
    return phi(log_odds(base_score) + attack + support)
