"""What the benchmarks share: a table to run on, and measuring a command."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyrisk.models import CAMClassifier
from whyrisk.models.columns.dictionary import read_dictionary
from whyrisk.models.learning.dataset import prepare
from whyrisk.models.loading import DEMO_FOLDER
from whyrisk.models.tables.reader import ReadOptions, read_table

WHYRISK = [sys.executable, "-m", "whyrisk.chat"]


@dataclass(frozen=True)
class Task:
    options: argparse.Namespace
    features: pd.DataFrame
    """The scored columns, typed: floats and categories."""
    is_risky: np.ndarray

    def classifier(self, **parameters: Any) -> CAMClassifier:
        return CAMClassifier(dictionary=self.options.dictionary, **parameters)

    def fit_command(self, output: Path) -> list[Any]:
        options = self.options
        described = ["--dictionary", options.dictionary] if options.dictionary else []
        outcome = ["--target", options.target, "--risky", options.risky]
        return [*WHYRISK, "fit", options.table, *outcome, *described, "-o", output]


def task_from_arguments(purpose: str | None, **extra: dict[str, Any]) -> Task:
    """The table that the command line names, as for `whyrisk fit`; without one, the cases of the cards demo."""
    parser = argparse.ArgumentParser(description=purpose)
    parser.add_argument("table", nargs="?")
    for flag, details in (
        {"target": {"default": "default"}, "risky": {"default": "1"}, "dictionary": {}} | extra
    ).items():
        parser.add_argument(f"--{flag}", **details)
    options = parser.parse_args()
    if options.table is None:
        options.table, options.dictionary = DEMO_FOLDER / "cards.csv", DEMO_FOLDER / "cards.dictionary.csv"
    dictionary = read_dictionary(options.dictionary) if options.dictionary else []
    table = read_table(options.table, [options.target, *(column.name for column in dictionary)], ReadOptions())
    data = prepare(table, options.target, options.risky.split(","), dictionary)
    return Task(
        options, pd.DataFrame({column.name: data.cells[column.name] for column in data.features}), data.is_risky
    )


def as_numbers(features: pd.DataFrame) -> pd.DataFrame:
    """For peers that take no categories."""
    return features.apply(lambda cells: cells.cat.codes if cells.dtype == "category" else cells).astype(float)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    status: int
    messages: str
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


# A child starts with its parent's peak memory on record, so a small process stands between the two.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, status)
"""


def run(command: list[Any], must_succeed: bool = True, **options: Any) -> Run:
    """A command's wall time, CPU time and peak resident memory."""
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *map(str, command)], capture_output=True, text=True, **options
    )
    seconds, cpu_seconds, peak, status = done.stdout.split()
    if must_succeed and int(status):
        sys.exit(done.stderr)
    return Run(
        float(seconds),
        int(peak) / (2**20 if os.uname().sysname == "Darwin" else 2**10),
        int(status),
        done.stderr,
        float(cpu_seconds),
    )


def fastest(command: list[Any], times: int = 3) -> Run:
    return min((run(command) for _ in range(times)), key=lambda one: one.seconds)


def invented_table(rows: int, columns: int) -> pd.DataFrame:
    """Skewed amounts, counts and categories, with a 0/1 target `y` that bends with a few of them."""
    chance = np.random.default_rng(0)
    topics = ["balance", "payment", "inquiries", "income", "branch"]
    table, log_odds = {}, np.full(rows, -1.0)
    for number in range(columns):
        topic, signal = topics[number % 5], chance.normal(size=rows)
        log_odds += (np.tanh(signal) if number % 2 else signal**2 - 1) * 0.8**number
        if topic == "branch":
            cells = np.array(["north", "east", "south", "west"])[np.digitize(signal, [-1, 0, 1])]
        else:
            cells = (np.exp(signal) * (2 if topic == "inquiries" else 900)).round().astype(int)
        table[f"{topic}_{number // 5 + 1}"] = cells
    return pd.DataFrame(table).assign(y=(chance.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int))
