"""An invented table as a fitted model with cases, and as it would look with less of a dictionary."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import replace as copied

import numpy as np
import pandas as pd
from msgspec.structs import replace

from ...models.cam.learning.fit import FitOptions, fit_cam
from ...models.cam.model import CAM
from ...models.cases.sources import InMemory
from ...models.columns.column import Column
from ...models.columns.words import labels_for
from ...models.learning.mining import NO_ENCODER
from ...models.tables.reader import table_of
from ..dialogue.resources import Options, Resources
from .material import Calls, message_of

_ROWS = 120
_TARGET = "outcome"
_DAYS = re.compile(r"(\d{4}-\d\d-\d\d)\.\.(\d{4}-\d\d-\d\d)")
_RANGE = re.compile(r"(-?[\d.]+?)\.\.(-?[\d.]+)")


def _column(cells: list[str], random: np.random.Generator) -> tuple[Column, np.ndarray]:
    """A column and random cells for it, from its line in the header of a file of calls."""
    name, label, description, unit, held, concept = [*cells, ""][:6]
    column = Column(name, description, label, unit=unit, concept=(concept,) * bool(concept))
    span, *codes = held.split("; ")
    if found := _RANGE.fullmatch(span):
        column = replace(column, codes=dict(code.split("=") for code in codes))
        low, high, decimals = float(found[1]), float(found[2]), len(found[2].partition(".")[2])
        return replace(column, kind="number"), np.round([low, high, *random.uniform(low, high, _ROWS - 2)], decimals)
    if days := _DAYS.fullmatch(held):
        return replace(column, kind="date"), random.choice(pd.date_range(days[1], days[2]).astype(str), _ROWS)
    pairs = [[part.strip() for part in item.split("=", 1)] for item in held.split(";")]
    values = {pair[0]: pair[-1] for pair in pairs}
    return replace(column, kind="category", values=values), random.permutation(np.resize(list(values), _ROWS))


def resources_for(calls: Calls) -> Resources:
    """A model fitted to random rows of the calls' table. Every case that the calls name is among the rows."""
    random = np.random.default_rng(zlib.crc32(calls.name.encode()))
    columns, cells = zip(*(_column(line, random) for line in calls.header), strict=True)
    concepts = {name for column in columns for name in column.concept} - {column.name for column in columns}
    columns = [replace(column, concept=tuple(concepts.intersection(column.concept))) for column in columns]
    frame = pd.DataFrame({column.name: values for column, values in zip(columns, cells, strict=True)})
    strength = sum(random.normal() * (frame[column.name].rank(pct=True) - 0.5) for column in columns)
    frame[_TARGET] = np.where(strength + random.normal(0, 0.3, _ROWS) > 0, "bad", "good")
    model, _ = fit_cam(table_of(frame), _TARGET, ["bad"], columns, FitOptions(encoder=NO_ENCODER, joint=0))
    resources = Resources(model, Options(frame))
    messages = [message_of(line) for call in calls.calls for line in call]
    named = (
        message.text[mark.start : mark.end] for message in messages for mark in message.marks if mark.role == "case"
    )
    ids = dict.fromkeys(
        [*(found[-1] for words in named if (found := re.findall(r"\w[\w-]*", words))), *map(str, range(1, _ROWS + 1))]
    )
    assert resources.source
    resources.source = InMemory(copied(resources.source.whole(), named_ids=pd.Index(list(ids)[:_ROWS])))
    return resources


def without_some_columns(model: CAM, seed: int) -> CAM:
    """The model with a third of its columns out of a reader's sight, so that their words name what the table lacks."""
    hidden = np.random.default_rng(seed).permutation(len(model.columns))[: len(model.columns) // 3]
    return replace(
        model, columns=tuple(replace(c, kind="id") if at in hidden else c for at, c in enumerate(model.columns))
    )


def namings(model: CAM) -> Iterator[CAM]:
    """The model with its whole dictionary, with none, and with descriptions alone."""
    yield model
    for is_described in (False, True):
        bare = [
            replace(column, label="", unit="", values={}, description=column.description * is_described)
            for column in model.columns
        ]
        labels = labels_for([*bare, model.target])
        yield replace(
            model, columns=tuple(replace(c, label=labels[c.name], description=c.description or c.name) for c in bare)
        )
