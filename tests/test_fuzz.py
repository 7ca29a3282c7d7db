"""Nothing but the product's own error may come out of a parser. `--hypothesis-profile long` runs longer."""

import contextlib
import copy
import json
import re
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from tables import DICTIONARY, applicants

from whyrisk.chat import Conversation
from whyrisk.chat.commands.kinds import SLASH_COMMANDS
from whyrisk.chat.language.vocabulary import english
from whyrisk.chat.shells.scripts import parse_script
from whyrisk.chat.training.material import FOLDER, message_of, read_phrases
from whyrisk.models import InputError
from whyrisk.models.base.expressions import Expression
from whyrisk.models.cases.typed import CaseReader
from whyrisk.models.causal.model import parse_causal
from whyrisk.models.columns.dictionary import read_dictionary
from whyrisk.models.loading import DEMO_FOLDER, load, parse_model
from whyrisk.models.tables.reader import ReadOptions, read_chunks

PHRASES = [
    line for line, _ in read_phrases()[::4] if not message_of(line).text.isupper()
]  # Shouted words are no placeholders.
FILLERS = yaml.safe_load((FOLDER / "fillers.yml").read_text())
PLACEHOLDER = re.compile(r"\b(?:ALSO )?(ID|[A-Z]{4,})\b(?:<(?:[a-z]+|[<>!]?=|[<>])>)?")
NAMES = (
    "income LoanAmount term age NumInqLast6M inquiries usage home grade smoker opened sex outcome ref decision "
    "loan region risk history italian pineapple"
).split()
VALUES = [
    "0",
    "1",
    "-9",
    "5k",
    "2 years",
    "20%",
    "1e99",
    "9" * 30,
    "-3",
    "0.5",
    "half",
    "A0002",
    "rented",
    "good",
    "female",
    "2020-02-30",
    "2010-01-01",
    "missing",
    "second",
    "coast",
]
MARKS = [
    "=",
    "+=",
    "*=",
    ">",
    "<=",
    "!=",
    '"',
    ",",
    "?",
    "\n",
    "where",
    "and",
    "or",
    "not",
    "only",
    "top",
    "all",
    "that",
    "them",
    "more",
    "by",
    "(",
    ")",
    "@risk",
    "@reason",
]
pieces = st.one_of(*map(st.sampled_from, (NAMES, VALUES, MARKS, list(english())[:1500])), st.text(max_size=4))
clauses = st.tuples(*map(st.sampled_from, (["", "where"], NAMES, MARKS[:6], VALUES))).map(" ".join)


def test_every_placeholder_of_the_phrases_has_a_filler():
    built_in = {"COLUMN", "QUANTITY", "LABEL", "ID", "VALUE", "NUMBER", "STEP", "TERM"}
    assert {found for phrase in PHRASES for found in PLACEHOLDER.findall(message_of(phrase).text)} <= built_in | set(
        FILLERS
    )


@st.composite
def questions(draw):
    if draw(st.booleans()):
        return " ".join(
            [
                draw(st.sampled_from(SLASH_COMMANDS)),
                *draw(st.lists(clauses | st.sampled_from(NAMES) | pieces, max_size=3)),
            ]
        )
    fillers = FILLERS | dict.fromkeys(("COLUMN", "QUANTITY", "LABEL"), NAMES) | {"ID": ["A0002", "0"], "TERM": ["gini"]}
    fillers |= dict.fromkeys(("VALUE", "NUMBER", "STEP"), VALUES)

    def filled(text):
        return PLACEHOLDER.sub(lambda found: filled(draw(st.sampled_from(fillers[found[1]]))), text)

    words = filled(message_of(draw(st.sampled_from(PHRASES))).text).split()
    at = draw(st.integers(0, len(words)))
    return " ".join([*words[:at], *draw(st.lists(pieces, max_size=5)), *words[at:]])


anything = st.recursive(
    st.none()
    | st.booleans()
    | st.sampled_from([-1, 0, 1, 2, 0.5, 1e300, 10**30, "", "amount", "age", "income", "set", "x"])
    | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


def mutated(draw, document):
    document = holder = copy.deepcopy(document)
    while True:
        key = draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], dict | list) and holder[key] and draw(st.integers(0, 9))):
            break
        holder = holder[key]
    if draw(st.integers(0, 3)):
        holder[key] = draw(anything)
    else:
        del holder[key]
    return document


def spliced(draw, text):
    at = draw(st.integers(0, len(text)))
    return text[:at] + draw(st.text('",;=\n\r\t\\/:-[]{}&*!\0é9', max_size=4)) + text[at + draw(st.integers(0, 9)) :]


@cache
def opening(model, folder=None):
    return (
        Conversation(model)
        if folder is None
        else Conversation(folder / "model.json", cases=applicants(60), case=model or None)
    )


@pytest.mark.parametrize("model", ["A0001", "", "mortgage", "pizzeria"])
@given(texts=st.lists(questions(), min_size=1, max_size=4))
@example(texts=["further income what features are there", f"opened {'9' * 30} help", "/open income += 0"])
@example(texts=["/open decision += 0", "/decision decision *= 0", "/open income > missing where income = 0"])
def test_questions(fitted, model, texts):
    chat = opening(model, fitted if model in ("A0001", "") else None).resumed()
    for text in texts:
        turn = chat.ask(text)
        assert turn.answer and "\x1b" not in turn.answer and json.dumps(turn.to_json(), allow_nan=False)
        assert chat.resumed(chat.state).state == chat.state and chat.suggestions()


@given(
    st.lists(
        st.sampled_from(
            [
                *"ab01()+-*/%<>,. ",
                "**",
                "==",
                " if ",
                " else ",
                " and ",
                "not ",
                " in ",
                "log(",
                "exp(",
                "min(",
                "'x'",
                "1e308",
                "\0",
            ]
        ),
        max_size=12,
    )
)
def test_equations(parts):
    with contextlib.suppress(InputError):
        equation = Expression("".join(parts))
        assert isinstance(equation.of_case(dict.fromkeys(equation.names, 2.0)), float | int | str)


@given(st.data())
def test_model_files(data):
    document = mutated(data.draw, json.loads((DEMO_FOLDER / "loans.json").read_text()))
    try:
        chat = Conversation(
            parse_model(json.dumps(document), "model"), cases=pd.read_csv(DEMO_FOLDER / "loans.csv", nrows=9), case=2
        )
    except InputError:
        return
    assert all(
        chat.ask(command).answer
        for command in ("/why", "/recourse", "/edges", "/show", "/effect age", "/about model", "/about data")
    )


@given(st.data())
def test_causal_model_files(data):
    text = (DEMO_FOLDER / data.draw(st.sampled_from(["mortgage.yml", "pizzeria.yml"]))).read_text()
    text = (
        spliced(data.draw, text)
        if data.draw(st.booleans())
        else yaml.safe_dump(mutated(data.draw, yaml.safe_load(text)))
    )
    try:
        chat = Conversation(parse_causal(text, "model"))
    except InputError:
        return
    assert all(chat.ask(command).answer for command in ("/why", "/show", "/about"))


@given(st.data())
def test_dictionaries_and_tables(fitted, data):
    path = fitted / "fuzzed.csv"
    with contextlib.suppress(InputError):
        path.write_text(spliced(data.draw, DICTIONARY), newline="")
        assert all(column.name for column in read_dictionary(path))
    with contextlib.suppress(InputError):
        path.write_text(spliced(data.draw, applicants(4).to_csv(index=False)), newline="")
        model = load(fitted / "model.json")
        assert CaseReader(model).whole(read_chunks(path, model.column, ReadOptions())).rows > 0


@given(st.data())
def test_scripts(data):
    text = (Path(__file__).parent.parent / "docs/examples/loans.yml").read_text()
    text = (
        spliced(data.draw, text)
        if data.draw(st.booleans())
        else yaml.safe_dump(mutated(data.draw, yaml.safe_load(text)))
    )
    with contextlib.suppress(InputError):
        assert isinstance(parse_script(text, "script").test_cases, list)


@given(st.data())
def test_states(data):
    chat = opening("loans").resumed()
    for text in (
        "/what_if amount+=5",
        "/recourse not age",
        "/why",
        data.draw(st.sampled_from(["/show where age>70", "/why top 2", "/compare"])),
    ):
        chat.ask(text)
    try:
        chat = chat.resumed(mutated(data.draw, chat.state))
    except InputError:
        return
    assert all(
        chat.resumed(chat.state).ask(text).answer for text in ("/more", "/why 1", "and under 30?", "/recourse", "/say")
    )
