"""What a newcomer is told and shown of a causal model is true of the case, by the equations written out again."""

import math
import random
import re

import pytest

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import context_of
from whyrisk.chat.shells.view import view_of
from whyrisk.explainers import Situation
from whyrisk.explainers.causal_reasons import bearings
from whyrisk.models import CausalModel, InputError, load

HARVEST = {
    "rain": {"domain": {"min": 0, "max": 100}, "default": 85, "unit": "mm"},
    "soil": {"domain": ["thin", "average", "rich"], "default": "thin"},
    "pests": {"domain": [0, 1], "default": 0, "says": {0: "there are no pests", 1: "there are pests"}},
    "growth": {"domain": {"min": 0, "max": 500}, "equation": "rain * (1 + (soil == 'rich'))"},
    "crop": {"domain": {"min": 0, "max": 500}, "equation": "growth * (0.5 if pests else 1)", "unit": "kg"},
    "mood": {"domain": [0, 1], "equation": "not pests"},
}
ALTERNATIVES = {
    "income": range(15_000, 215_001, 2_000),
    "loan": range(50_000, 600_001, 5_000),
    "price": range(100_000, 900_001, 10_000),
    "age": range(18, 81),
    "history": ["poor", "fair", "good"],
    "region": ["coast", "city", "countryside"],
}


def mortgage_risk(income, loan, price, age, history, region):
    extra = {"poor": 1.1, "fair": 0.4, "good": -0.3}[history] + {"coast": 0.4, "city": 0, "countryside": -0.2}[region]
    logit = 0.42 * loan / income + 2.5 * loan / price - income / 200_000 + (age - 45) ** 2 / 500 + extra - 5.2
    return 1 / (1 + math.exp(-logit))


def listed(chat, text):
    """The variables that the answer numbers."""
    count = len(re.findall(r"(?m)^\d+\. ", chat.ask(text).answer))
    return [item.node for item in context_of(chat).state.listed][:count]


def branches(tree):
    return {tree.node: tree} | {node: found for branch in tree.branches for node, found in branches(branch).items()}


@pytest.mark.parametrize("seed", range(8))
def test_each_side_of_a_mortgage_is_as_brute_force_has_it(seed):
    case = {name: random.Random(f"{seed}{name}").choice(values[:60]) for name, values in ALTERNATIVES.items()}
    now = mortgage_risk(**case)
    for found in bearings(Situation(load("mortgage"), case), list(case), "risk", 0.3):
        name = found.variable
        risks = {value: mortgage_risk(**case | {name: value}) for value in ALTERNATIVES[name]}
        lower, higher = (sum(way * (now - r) > 1e-9 * now for r in risks.values()) for way in (1, -1))
        crossing = [value for value, risk in risks.items() if (risk > 0.3) != (now > 0.3)]
        against = lower / (lower + higher)
        assert found.push == (against > 0.6) - (against < 0.4) and found.is_middling == (0.4 <= against <= 0.6)
        assert not found.is_middling or found.explains(1 if now > 0.3 else -1) == bool(crossing)
        for trial in found.trials:
            assert trial.result == pytest.approx(risks[trial.value]) and trial.crosses == (trial.value in crossing)
            if trial.crosses and not isinstance(trial.value, str):
                assert abs(trial.value - case[name]) == min(abs(value - case[name]) for value in crossing)


def test_why_gives_three_things_in_plain_words_and_more_gives_the_rest():
    chat = Conversation("mortgage")
    turn = chat.ask("/why")
    assert len(turn.answer.splitlines()) == 4 and not re.search("attack|support|grid|edge", turn.answer)
    assert f"{mortgage_risk(52_000, 245_000, 320_000, 34, 'fair', 'city'):.1%}, which is low risk" in turn.answer
    assert {"from": "history", "to": "risk", "relation": "attack", "witnesses": ["poor"]} in turn.edges
    assert chat.ask("/more").answer.count("If it were") == 5
    assert "That is all" in chat.ask("/more").answer
    assert len(listed(chat, "/why top 2")) == 2


@pytest.mark.parametrize(
    ("history", "side", "sign", "tone"), [("poor", "risky", "✗", "up"), ("good", "safe", "✓", "down")]
)
@pytest.mark.parametrize("income", [30_000, 52_000, 200_000])
def test_the_worst_history_is_harmful_everywhere_and_the_best_helpful(history, side, sign, tone, income):
    chat = Conversation("mortgage")
    chat.ask(f"/open history={history} income={income}")
    sides = {form: listed(chat, f"/why {form}") for form in ("safe", "risky")}
    assert "history" in sides[side] and not {*sides["safe"]} & {*sides["risky"]}
    words = "counts against" if side == "risky" else "counts in favour"
    assert all(words in chat.ask(f"/{kind} history").answer for kind in ("effect", "why", "edges"))
    assert f"{sign} credit history ({history}) attacks risk" in chat.ask("/edges").answer
    tree = view_of(chat).panels.tree
    assert (branches(tree.root)["history"].sign, branches(tree.root)["history"].tone) == (sign, tone)
    assert {branch.sign for branch in branches(tree.root).values()} <= {"", *(entry[0] for entry in tree.legend)}


@pytest.mark.parametrize("income", [52_000, 90_000])
def test_a_middling_value_counts_both_ways_on_either_side_of_the_cutoff(income):
    chat = Conversation("mortgage")
    chat.ask(f"/open income={income}")
    assert branches(view_of(chat).panels.tree.root)["history"].sign == "±"
    assert "history" not in listed(chat, "/why safe")
    assert re.search("credit history.* count both ways", chat.ask("/why safe").answer)
    is_high = mortgage_risk(income, 280_000, 320_000, 34, "fair", "city") > 0.3
    assert ("history" in listed(chat, "/why risky")) == is_high
    assert re.search("credit history.*could be better or worse", chat.ask("/why risky").answer)
    answer = chat.ask("does the credit history count against her?").answer
    assert answer.startswith("Partly.") and "“poor”" in answer and "“good”" in answer


def test_a_computed_variable_is_defined_by_its_equation_and_a_value_by_its_clause():
    chat = Conversation(CausalModel(HARVEST, "crop"))
    assert "Its equation is crop = growth * (0.5 if pests else 1)" in chat.ask("/define crop").answer
    assert "Its equation is risk = 1 / (1 + exp(" in Conversation("mortgage").ask("how is the risk calculated?").answer
    assert "comes from" not in chat.ask("/define rain").answer
    view = view_of(chat)
    assert view.title == "Default case" and branches(view.panels.tree.root)["pests"].value == "there are no pests"


def test_the_script_is_of_the_record_unless_it_follows_a_what_if_or_advice():
    chat = Conversation("mortgage")
    chat.ask("/open history=poor")
    assert re.search("mattered most is .* the credit history is poor", chat.ask("/say").answer)
    chat.ask("/recourse")
    assert "a new application where the loan is $205,000" in chat.ask("/say").answer
    chat.ask("/what_if history=good")
    assert "would come out as low risk, supposing that the credit history is good" in chat.ask("/say").answer
    chat.ask("/why")
    assert "was assessed as high risk" in chat.ask("/say").answer
    chat.ask("/open age=80 income=90000")
    assert "protected characteristic" in chat.ask("/say").answer


@pytest.mark.parametrize(("better", "good", "bad"), [("higher", "safe", "risky"), ("lower", "risky", "safe")])
def test_without_a_cutoff_the_model_says_which_outcome_is_good(better, good, bad):
    chat = Conversation(CausalModel(HARVEST, "crop", better=better))
    assert (set(listed(chat, f"/why {good}")), listed(chat, f"/why {bad}")) == ({"rain", "pests"}, ["soil"])
    assert "If it were “rich”, the growth would be 170 and the crop 170 kg." in chat.ask("/why").answer


@pytest.mark.parametrize(("better", "crops"), [("higher", [170, 100]), ("lower", [0, 42.5])])
def test_advice_on_a_quantity_only_improves_it_and_the_largest_gain_comes_first(better, crops):
    answer = Conversation(CausalModel(HARVEST, "crop", better=better)).ask("/recourse").answer
    assert "To improve that" in answer and list(map(float, re.findall(r"then the crop is ([\d.]+)", answer))) == crops


def test_a_good_outcome_is_not_guessed():
    chat = Conversation(CausalModel(HARVEST, "crop"))
    answer = chat.ask("/why safe").answer
    assert "does not say which outcome is the good one" in answer and "thin, which lowers the crop" in answer
    assert {branch.tone for branch in branches(view_of(chat).panels.tree.root).values()} == {"quiet"}


def test_better_is_checked_and_keeps_the_hash_that_logs_know():
    assert CausalModel(HARVEST, "crop", better="higher").hash == CausalModel(HARVEST, "crop").hash
    unordered = {"y": {"domain": {"values": ["a", "b"]}}}
    for arguments, cause in [
        ((HARVEST, "crop", None, "", "up"), "higher or lower"),
        ((HARVEST, "mood", 0.5, "", "higher"), "is a risk"),
        ((unordered, "y", None, "", "lower"), "needs an order"),
    ]:
        with pytest.raises(InputError, match=cause):
            CausalModel(*arguments)


def test_where_no_input_matters_alone_the_answer_gives_those_that_do_together():
    chat = Conversation("pizzeria")
    chat.ask("/what_if pineapple=1 spelling=0")
    together = "If margherita is spelt correctly and there is no pineapple on the pizzas, then the group goes in"
    assert [together in chat.ask(text).answer for text in ("/why", "/why risky", "/why safe")] == [True, True, False]


def test_a_strict_cutoff_is_explained_by_what_could_meet_it_though_every_value_is_good():
    share = {"domain": {"min": 0, "max": 1}}
    model = CausalModel({"debt": share | {"default": 0.2}, "risk": share | {"equation": "debt"}}, "risk", 0.1)
    answer = Conversation(model).ask("/why").answer
    assert "No one value stands out against it" in answer and "If it were 0.1, the risk would be 10%" in answer


def test_an_outcome_without_an_order_has_reasons_but_no_signs():
    pet = {"domain": {"values": ["cat", "dog"]}, "equation": "'dog' if garden else 'cat'"}
    chat = Conversation(CausalModel({"garden": {"domain": [0, 1], "default": 0}, "pet": pet}, "pet"))
    assert "the pet would be dog" in chat.ask("/why").answer and not re.search("[▲·✗]", chat.ask("/edges").answer)


def test_the_reasons_of_many_cases_are_those_that_each_is_given(tmp_path):
    rows = [f"{start},280000,320000,34,city" for start in ("a,52000,poor", "b,30000,good")]
    (path := tmp_path / "cases.csv").write_text("\n".join(["id,income,history,loan,price,age,region", *rows]))
    chat = Conversation("mortgage", cases=path)
    given = [listed(chat, f"/open {case}\n/why top 4") for case in "ab"]
    counted = {row["node"] for row in chat.ask("/reasons").table}
    assert counted == {*given[0], *given[1]} and "age" not in counted


def test_a_variable_set_by_hand_is_a_reason_in_place_of_its_causes():
    chat = Conversation("mortgage")
    chat.ask("/what_if loan_to_value=3")
    against = listed(chat, "/why risky")
    assert against[0] == "loan_to_value" and "price" not in against + listed(chat, "/why safe")


def test_a_variable_set_by_hand_is_explained_where_its_equation_has_no_result():
    variables = {
        **{name: {"domain": [0, 1, 2], "default": 1} for name in ("wage", "pension")},
        "ratio": {"domain": {"min": 0, "max": 1}, "equation": "1 / (wage + pension)"},
        "risk": {"domain": {"min": 0, "max": 1}, "equation": "ratio / 2"},
    }
    chat = Conversation(CausalModel(variables, "risk", 0.3))
    chat.ask("/what_if ratio=0.4 wage=0 pension=0")
    assert listed(chat, "/why") == ["ratio"] and view_of(chat).panels.tree.root.value == "20%"


def test_values_that_the_model_cannot_take_are_left_out_of_a_reason():
    variables = {
        "people": {"domain": [0, 1, 2, 4], "default": 4},
        "slices": {"domain": [1, 2, 4], "equation": "4 / people"},
        "full": {"domain": [0, 1], "equation": "slices > 1"},
    }
    chat = Conversation(CausalModel(variables, "full"))
    assert all("If it were 2, " in chat.ask(text).answer for text in ("/why", "/why people"))


def test_the_relations_are_explained_once_where_they_first_appear():
    chat = Conversation("pizzeria")
    answers = [chat.ask(text).answer for text in ("/why", "/what_if pineapple=1", "/edges")]
    assert ["do not mean good or bad" in answer for answer in answers] == [False, True, False]
    assert "do not mean good or bad" in Conversation("pizzeria").ask("/edges italian").answer


def test_the_status_and_the_graph_show_all_that_the_what_ifs_changed():
    chat = Conversation("mortgage")
    assert "changed" not in chat.ask("/status").answer
    chat.ask("/what_if income=98000\n/what_if age=18")
    status, graph = chat.ask("/status").answer, chat.ask("/edges").answer
    assert "- Debt ratio: 0.3769 → 0.2" in status and "oan to value" not in status
    chat = Conversation("pizzeria")
    chat.ask("/what_if pineapple=1")
    assert "Spelling now has no effect here on italian (before: support)" in chat.ask("/status").answer
    assert "debt ratio (0.3769 → 0.2) supports risk" in graph and "(before: support)" in chat.ask("/path").answer


def test_the_graph_in_words_has_each_edge_once_even_off_the_way_to_the_outcome():
    turn = Conversation(CausalModel(HARVEST, "crop")).ask("/edges")
    lines = re.findall(r"─ . (\w+) \(.*\) (support|attack)s (\w+)", turn.answer)
    assert sorted(lines) == sorted((edge["from"], edge["relation"], edge["to"]) for edge in turn.edges)
    assert ("pests", "attack", "mood") in lines
