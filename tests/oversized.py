"""For each stated limit, a command whose input is past it. Each maker writes its files into the current folder."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from whyrisk.models.base import limits
from whyrisk.models.loading import DEMO_FOLDER

FIT = ["--target", "y", "--risky", "1", "--encoder", "none", "-o", "model.json"]


def _written(name, text):
    Path(name).write_text(text)
    return name


def _causal(**variables):
    document = {"outcome": next(iter(variables)), "variables": variables}
    return ["ask", _written("model.yml", json.dumps(document)), "/why"]


def _equation(text):
    return _causal(y={"domain": [0, 1], "equation": text}, x={"domain": [0, 1], "default": 0})


def _fit(columns, *flags):
    table = pd.DataFrame(columns)
    table.assign(y=np.arange(len(table)) % 2).to_csv("table.csv", index=False)
    return ["fit", "table.csv", *FIT, *flags]


def _aliases():
    lines = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(30)]
    return ["replay", "pizzeria", _written("script.yml", "\n".join(["a0: &a0 [x]", *lines]))]


def _deep_tree():
    model = json.loads((DEMO_FOLDER / "loans.json").read_text("utf-8"))
    for level in range(5_000):
        model["concepts"][f"level {level}"] = model["decision"]
        model["decision"] = {"bias": 0.0, "weights": {f"level {level}": 1.0}}
    return ["ask", _written("model.json", json.dumps(model)), "/why"]


def _workbook():
    book = zipfile.ZipFile("table.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with book, book.open("xl/sharedStrings.xml", "w") as member:
        for _ in range((limits.WORKBOOK_BYTES >> 24) + 1):
            member.write(bytes(2**24))
    return ["score", "loans", "table.xlsx", "-o", "scores.csv"]


def _categories():
    dictionary = _written("dictionary.csv", "name,description,kind\nplace,Place,category\n")
    return _fit({"place": [f"p{n}" for n in range(limits.CATEGORIES + 1)]}, "--dictionary", dictionary)


def _large_booster():
    with Path("booster.txt").open("wb") as file:
        file.truncate(limits.THEIR_MODEL_BYTES + 1)
    return ["wrap", "booster.txt", _written("table.csv", "x\n1\n"), "--predicts", "risky", "-o", "model.json"]


def _joint_search():
    inputs = {f"x{n}": {"domain": [0, 1], "default": 0} for n in range(60)}
    return [*_causal(y={"domain": [0, 1], "equation": " and ".join(inputs)}, **inputs)[:2], "/recourse"]


MAKERS = {
    "QUESTION_CHARACTERS": lambda: ["replay", "loans", _written("script.txt", "why " * 500_000)],
    "WHAT_IFS": lambda: ["ask", "loans", *["/what_if amount+=1"] * (limits.WHAT_IFS + 1)],
    "DOCUMENT_BYTES": lambda: ["ask", _written("model.json", " " * (limits.DOCUMENT_BYTES + 1)), "/why"],
    "THEIR_MODEL_BYTES": _large_booster,
    "YAML_BYTES": lambda: ["ask", _written("model.yml", " " * (limits.YAML_BYTES + 1)), "/why"],
    "NESTING": lambda: ["replay", "pizzeria", _written("script.yml", "- " * 1_000_000)],
    "YAML_NODES": _aliases,
    "TABLE_COLUMNS": lambda: _fit({f"c{n}": [1, 2] for n in range(limits.TABLE_COLUMNS)}),
    "WORKBOOK_BYTES": _workbook,
    "CATEGORIES": _categories,
    "PARAMETERS": lambda: _fit({f"c{n}": [f"v{row % 200}" for row in range(2_000)] for n in range(70)}),
    "TREE_DEPTH": _deep_tree,
    "VARIABLES": lambda: _causal(**{f"x{n}": {"domain": [0, 1]} for n in range(20_000)}),
    "DOMAIN_VALUES": lambda: _causal(x={"domain": list(range(200_000))}),
    "EQUATION_CHARACTERS": lambda: _equation("x + " * 500_000 + "x"),
    "EQUATION_DEPTH": lambda: _equation("-" * 500 + "x"),
    "JOINT_EVALUATIONS": _joint_search,
}
