"""Refusals past each limit, under caps on memory and time; and growth from a usual size to ten times that."""

import contextlib
import json
import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from common import WHYRISK, invented_table, run

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from oversized import FIT, MAKERS

_MEMORY_CAP, _SECONDS_CAP = 2**30, 10


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_CAP, _MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (_SECONDS_CAP, _SECONDS_CAP))


def fit(rows: int, columns: int) -> list[Any]:
    invented_table(rows, columns).to_csv("table.csv", index=False)
    return ["fit", "table.csv", *FIT]


def score(rows: int) -> list[Any]:
    run([*WHYRISK, *fit(5_000, 25)])
    invented_table(rows, 25).to_csv("table.csv", index=False)
    return ["score", "model.json", "table.csv", "-o", "scores.csv"]


def replay(lines: list[str]) -> list[Any]:
    Path("script.txt").write_text("\n".join(lines))
    return ["replay", "loans", "script.txt"]


def chain(variables: int, values: int) -> list[Any]:
    domain = {"min": 0, "max": values - 1, "step": 1}
    links = {f"x{n}": {"domain": domain, "equation": f"x{n - 1}"} for n in range(1, variables)}
    model = {"outcome": f"x{variables - 1}", "variables": {"x0": {"domain": domain, "default": 0}, **links}}
    Path("model.yml").write_text(json.dumps(model))
    return ["ask", "model.yml", "/edges", "/recourse"]


JOBS: dict[str, tuple[int, Callable[[int], list[Any]]]] = {
    "fit, rows": (30_000, lambda size: fit(size, 25)),
    "fit, columns": (25, lambda size: fit(10_000, size)),
    "score, rows": (100_000, score),
    "replay, turns": (100, lambda size: replay(["why?", "what would change the decision?"] * (size // 2))),
    "a question, characters": (200, lambda size: replay([("what if the amount were 500 and " * size)[:size]])),
    "a causal model, variables": (50, lambda size: chain(size, 20)),
    "a causal model, values": (1_000, lambda size: chain(10, size)),
}

with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
    for name, make in MAKERS.items():
        refusal = run([*WHYRISK, *make()], must_succeed=False, preexec_fn=cap)
        is_clear = "limit of" in refusal.messages and "Traceback" not in refusal.messages
        print(f"{name:26} {'refused' if is_clear else 'NOT REFUSED'} in {refusal}", flush=True)
    for name, (usual, make) in JOBS.items():
        small, large = (run([*WHYRISK, *make(size)]) for size in (usual, 10 * usual))
        growth = f"{large.seconds / small.seconds:.1f} and {large.megabytes / small.megabytes:.1f} times"
        print(f"{name:26} {usual:,}: {small}; {10 * usual:,}: {large}; {growth}", flush=True)
