"""Answers that would mislead without one more fact, or with one too many."""

import numpy as np

from whyrisk.chat import Conversation
from whyrisk.chat.commands.one_case import Edges, Why
from whyrisk.chat.conversation import context_of
from whyrisk.chat.replying.readings import told_apart
from whyrisk.explainers.cutoffs import CutoffCurve


def test_a_cut_off_that_overshoots_names_the_tie(loans, monkeypatch):
    assert " tie " not in loans.ask("/cutoff approve=70%").answer
    start = CutoffCurve.__init__
    monkeypatch.setattr(CutoffCurve, "__init__", lambda curve, risks, truths: start(curve, risks.round(1), truths))
    risks = context_of(loans).resources.portfolio.risks.round(1)
    tie = np.quantile(risks, 0.6, method="inverted_cdf")
    answer = loans.ask("/cutoff approve=60%").answer
    assert f"because {(risks == tie).sum():,} cases tie" in answer
    assert f"approves {(risks < tie).sum():,} (" in answer.partition("The next cut-off below")[2]


def test_a_usual_value_is_named_only_if_it_bears_the_direction_out(loans):
    context, left_out = context_of(loans), 0
    for row in range(12):
        loans.ask(f"/open {context.resources.portfolio.cases.id_at(row)}")
        now = context_of(loans)
        for name in ("age", "amount", "duration"):
            usual = now.with_value(name, now.model.profiles[name].percentiles[50])
            rise = now.scorer.verdict(usual).risk - now.risk
            answer = loans.ask(f"/effect {name}").answer
            if ("which lowered the risk" in answer and rise <= 0) or ("which raised the risk" in answer and rise >= 0):
                left_out += 1
                assert "The usual value is" not in answer
    assert left_out


def test_the_status_of_a_causal_model_names_its_defaults():
    answer = Conversation("mortgage").ask("/status").answer
    assert answer.startswith("The model's default case is open.") and "Advice" not in answer


def test_the_edges_of_a_causal_model_are_said_back_as_its_graph():
    assert Conversation("mortgage").ask("show the edges").read_as == "the edges of the causal graph"


def test_an_alternative_needs_a_label_of_its_own(loans):
    why, edges = ((Why(),),), ((Edges(),),)
    assert told_apart((why, edges, edges), why, (), context_of(loans)) == (edges,)


def test_words_for_the_caller_say_what_is_supposed():
    call = Conversation("lender", agent="Sam")
    *_, turn = map(call.ask, ("/open 1002", "/what_if duration=12", "/effect savings"))
    assert "With the changes that we are supposing, and given that " in turn.answer.partition("Read aloud")[2]
