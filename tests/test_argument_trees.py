"""Strengths, shares and SSC on random trees."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from msgspec.structs import replace
from trees import equation_8, log_odds, scorers

from whyrisk.explainers import Scorer, compare, factors, why
from whyrisk.explainers.bulk import top_factors
from whyrisk.models.arguments import Argument, Leaf
from whyrisk.templates.renderer import Renderer


@given(scorers())
def test_strengths_equal_equation_8(drawn):
    scorer, case = drawn
    leaves = scorer.model.leaf_strengths(case)
    strengths, _ = scorer.model.propagate(leaves)
    for node, strength in strengths.items():
        assert strength == pytest.approx(equation_8(scorer.model, leaves, node))


@given(scorers())
def test_shares_add_up_to_the_distance_from_the_reference(drawn):
    scorer, case = drawn
    model = scorer.model
    distance = log_odds(equation_8(model, model.leaf_strengths(case))) - log_odds(equation_8(model, scorer.reference))
    assert sum(factor.contribution for factor in factors(scorer, case)) == pytest.approx(distance, abs=1e-6)
    shares = scorer.model.shares_of(case, scorer.reference)
    for concept, argument in model.concepts.items():
        assert shares[concept] == pytest.approx(sum(shares[child] for child in argument.weights), abs=1e-7)


@given(scorers())
def test_differences_add_up_to_the_gap(drawn):
    scorer, case = drawn
    other = {name: "b" if isinstance(value, str) else 1.0 for name, value in case.items()}
    found = compare(scorer, case, other)
    assert sum(d.contribution for d in found.differences) == pytest.approx(
        found.first.logit - found.second.logit, abs=1e-7
    )


@given(scorers())
def test_bulk_scoring_agrees_with_one_case(drawn):
    scorer, case = drawn
    cells = {n: pd.Categorical([v]) if isinstance(v, str) else np.array([v], dtype=float) for n, v in case.items()}
    logits, top = top_factors(scorer, cells, 3)
    raising = [factor.node for factor in factors(scorer, case) if factor.side == "risky"][:3]
    assert logits[0] == pytest.approx(scorer.verdict(case).logit)
    assert [list(scorer.model.leaves)[at] for at in top[:, 0] if at >= 0] == raising


def shortest_prefix(items, at_least, suffices):
    return next(items[:size] for size in range(at_least, len(items) + 1) if suffices(items[:size]))


@given(scorers())
def test_paper_form_is_the_shortest_list_that_keeps_the_side(drawn):
    scorer, case = drawn
    model, leaves = scorer.model, scorer.model.leaf_strengths(case)
    for node, argument in model.arguments.items():
        term = {child: weight * equation_8(model, leaves, child) for child, weight in argument.weights.items()}
        threshold = 0 if node else log_odds(scorer.cutoff)
        is_above = argument.bias + sum(term.values()) > threshold
        ordered = sorted(term, key=lambda child: -abs(term[child]))
        winners = [child for child in ordered if (term[child] > 0) == is_above]
        opponent = [child for child in ordered if child not in winners][:1]

        def keeps_side(chosen, term=term, start=argument.bias - threshold, is_above=is_above, opponent=opponent):
            return (start + sum(term[child] for child in chosen + opponent) > 0) == is_above

        expected = shortest_prefix(winners, min(1, len(winners)), keeps_side) + opponent
        assert {reason.node for reason in why(scorer, case, node, "paper").reasons} == set(expected)


@given(scorers())
def test_centred_form_is_the_shortest_list_that_outweighs_all_opponents(drawn):
    scorer, case = drawn
    model, leaves = scorer.model, scorer.model.leaf_strengths(case)
    for node, argument in model.arguments.items():
        term = {
            child: weight * (equation_8(model, leaves, child) - equation_8(model, scorer.reference, child))
            for child, weight in argument.weights.items()
        }
        assume(min(map(abs, term.values())) > 1e-8)
        start = 0 if node else log_odds(equation_8(model, scorer.reference)) - log_odds(scorer.cutoff)
        is_above = start + sum(term.values()) > 0
        ordered = sorted(term, key=lambda child: -abs(term[child]))
        winners = [child for child in ordered if (term[child] > 0) == is_above]
        opponents = [child for child in ordered if child not in winners]

        def keeps_side(chosen, term=term, start=start, is_above=is_above, opponents=opponents):
            total = start + sum(term[child] for child in chosen + opponents)
            return total > 0 if is_above else total < 0

        first, against = ([child for child in side[:1] if abs(term[child]) >= 0.1] for side in (winners, opponents))
        found = why(scorer, case, node)
        assert [reason.node for reason in found.because] == shortest_prefix(winners, len(first), keeps_side)
        assert [reason.node for reason in found.although] == against
        below = [f for f in factors(scorer, case) if f.node in model.features_under(node) and f.side == found.side]
        assert found.is_diffuse == (not first and all(abs(factor.contribution) < 0.1 for factor in below))


@given(scorers())
def test_a_feature_is_called_bad_only_if_it_raises_the_risk(drawn):
    scorer, case = drawn
    model, leaves = scorer.model, scorer.model.leaf_strengths(case)
    for name in model.leaves:
        rise = equation_8(model, leaves) - equation_8(model, leaves | {name: scorer.reference[name]})
        assume(abs(rise) > 1e-12)
        assert why(scorer, case, name).side == ("risky" if rise > 0 else "safe")


def flipped(model, concept):
    """σ(−z) = 1 − σ(z), so this is the same function."""
    arguments = dict(model.arguments)
    argument, parent = arguments[concept], arguments[model.parent[concept]]
    arguments[concept] = Argument(-argument.bias, {child: -weight for child, weight in argument.weights.items()})
    weight = parent.weights[concept]
    arguments[model.parent[concept]] = Argument(parent.bias + weight, parent.weights | {concept: -weight})
    return replace(model, decision=arguments.pop(""), concepts=arguments)


@given(scorers())
def test_flipping_a_concepts_sign_changes_no_risk_share_or_centred_answer(drawn):
    scorer, case = drawn
    assume(scorer.model.concepts)
    for concept in scorer.model.concepts:
        other = Scorer.of(flipped(scorer.model, concept), scorer.cutoff)
        assert other.verdict(case).risk == pytest.approx(scorer.verdict(case).risk)
        assert other.model.shares_of(case, other.reference) == pytest.approx(
            scorer.model.shares_of(case, scorer.reference), abs=1e-8
        )
        for node in [*scorer.model.arguments, *scorer.model.leaves]:
            ours, theirs = why(scorer, case, node), why(other, case, node)
            assert (ours.side, [(r.node, r.side) for r in ours.reasons]) == (
                theirs.side,
                [(r.node, r.side) for r in theirs.reasons],
            )


@given(scorers())
def test_sentences_never_dangle(drawn):
    scorer, case = drawn
    for form in ("centred", "paper"):
        renderer = Renderer(scorer.model, scorer.cutoff, reference_name="typical", form=form)
        found, verdict = why(scorer, case, "", form), scorer.verdict(case)
        template = "why_high_risk" if verdict.risky else "why_low_risk"
        text = renderer.render(template, why=found, verdict=verdict, premise=None, main_factor=None, case=case)
        assert ("although the" in text) == ("although" in text) == bool(found.although)
        assert not any(slip in text for slip in ("because,", "because.", "  ", " ,", " .", ",,", "\n"))


@given(st.lists(st.integers(-500, 500), min_size=1, max_size=8, unique=True), st.sampled_from([1, 2.5]), st.booleans())
def test_many_whole_numbers_get_the_strengths_that_each_gets_alone(knots, scale, has_gap):
    knots = tuple(sorted(knot / scale for knot in knots))
    leaf = Leaf(0.5, knots, tuple(np.linspace(0.1, 0.9, len(knots)) ** 2), {"-9": 1.0, "600": 0.0}, 0.3)
    cells = np.array([*range(-700, 700), -(2**31), 2**31 - 1, *[np.nan] * has_gap], dtype=float)
    assert leaf.strengths(cells).tolist() == [leaf.strength(None if cell != cell else cell) for cell in cells]
