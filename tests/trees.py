"""Random CAMs, and the papers' definitions read as plainly as possible."""

import math
import random

from hypothesis import strategies as st

from whyrisk.explainers import Scorer
from whyrisk.models.cam import CAM, Argument, Leaf, Training, Validation
from whyrisk.models.columns import Column, Profile

VALUES = [0.0, 1.0, 2.0, 3.0, 4.0]
CODE = -9.0


def random_scorer(seed, most_features=7):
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
    return Scorer.of(model, chance.choice([0.2, 0.3, 0.5, 0.7])), case


def scorers(most_features=7):
    return st.integers(0, 10**9).map(lambda seed: random_scorer(seed, most_features))


def phi(z):
    return 1 / (1 + math.exp(-z))


def log_odds(probability):
    return math.log(probability / (1 - probability))


def equation_8(model, leaf_strengths, node=""):
    if node in model.leaves:
        return leaf_strengths[node]
    argument = model.concepts.get(node, model.decision)
    base_score = phi(argument.bias)
    attack = sum(w * equation_8(model, leaf_strengths, child) for child, w in argument.weights.items() if w < 0)
    support = sum(w * equation_8(model, leaf_strengths, child) for child, w in argument.weights.items() if w > 0)
    return phi(log_odds(base_score) + attack + support)
