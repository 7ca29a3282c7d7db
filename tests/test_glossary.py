"""Every term that an answer uses can be asked about."""

import re
from pathlib import Path

import pytest

from whyrisk.chat import Conversation
from whyrisk.chat.commands.terms import GLOSSARY
from whyrisk.chat.language import cues
from whyrisk.chat.language.numbers import tokenise
from whyrisk.templates import renderer

PACK = Path(renderer.__file__).parent / "packs" / "default"
NO_TERMS = {"CSV", "HTML", "ID", "JSON", "NAME", "URL", "UTC"}
JARGON = (
    "Gini, Brier score, four-fifths, impact ratio, bad rate, 95% interval, Cramér's V, false positive rate, referral, "
    "challenger, override, reason code, adverse action, Regulation B, counter-offer, held-out, what-if, hypothetical, "
    "joint condition, Shapley values, standard deviation, percentage points, attack, support, vintage, lift, F1"
).split(", ")


def term_in(text):
    return next(iter(cues.meanings_in([token.text for token in tokenise(text)], "terms")), None)


def test_the_terms_and_the_words_for_them_are_in_step():
    assert set(cues.meanings("terms").values()) == set(GLOSSARY)
    assert {phrase: term_in(f"what is {phrase}?") for phrase in cues.meanings("terms")} == cues.meanings("terms")


def test_all_initials_and_jargon_in_the_templates_are_terms():
    sources = (re.sub(r"\{#.*?#\}|<style>.*</style>", "", path.read_text(), flags=re.S) for path in PACK.glob("*.j2"))
    initials = {word for source in sources for word in re.findall(r"(?<![\w-])[A-Z]{2,4}\b", source)}
    assert {"AUC", "PSI", "KS", "CAM", "SSC"} <= initials
    assert [word for word in (*initials - NO_TERMS, *JARGON) if term_in(word) is None] == []


@pytest.mark.parametrize("model", ["cards", "mortgage", "lender"])
def test_every_term_has_its_own_definition(model):
    chat = Conversation(model)
    said = {term: turn.answer for term in GLOSSARY if (turn := chat.ask(f"/define {term}")).commands == [turn.text]}
    assert len(set(said.values())) == len(GLOSSARY)
    assert all(text.endswith((".", ".”")) and "template" not in text and "None" not in text for text in said.values())


def test_a_definition_gives_the_value_here(under_policy, loans):
    chat = under_policy("R0003")
    chat.ask("/close")
    assert "“next”, against “tree”" in chat.ask("/define champion").answer
    assert "approves a risk up to 45%, refers up to 60%" in chat.ask("/define referred").answer
    assert "no policy" in loans.ask("/define challenger").answer and "is one" in loans.ask("/define CAM").answer
    assert "Here it is 1 percentage point." in loans.ask("/define margin").answer
    assert loans.ask("/define Bad Rate").commands == loans.ask("what does bad rate mean?").commands
