"""An answer's table as a CSV file that explains itself: by its name, by labels, and by its filter.

What holds for the whole table is repeated in each row, since a title or a comment would keep pandas from reading it.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from ...explainers.segments import Segment
from ...models.base.spelling import number_text
from ...models.columns.column import Column
from ...models.columns.dictionary import as_spreadsheet_text
from ..answers.applying import Step
from ..dialogue.context import Context
from ..readers.exact.slash_forms import slash_form
from .turn import TableFile

_IN_A_NAME = {
    ">=": "from",
    "<=": "up to",
    "!=": "not",
    "+=": "plus",
    "-=": "less",
    "*=": "times",
    ">": "over",
    "<": "under",
}
_LONGEST_NAME = 120
"""In bytes. File systems allow about twice that, and a folder comes before it."""
_NAMING_A_NODE = ("node", "column", "first", "second")


def table_files(step: Step) -> list[TableFile]:
    if step.has_failed or not (answer := next((answer for answer in step.answers[::-1] if answer.table), None)):
        return []
    context, command = answer.context or step.after, step.done[-1]
    render, asked = context.resources.renderer.render, slash_form(command, context.resources.values)
    if command.is_about_the_open_case and context.state.case is not None:
        asked = f"{asked.removesuffix(' own')} case {context.state.case}"
    cohort, basis = answer.facts.get("cohort"), [other for other in step.answers if other.template == "basis"]
    about = {
        "filter": render(
            "table_filter", cohort=cohort, changes=command.arguments.changes if cohort else context.state.changes
        ),
        "basis": " ".join(render("basis", **other.facts) for other in basis),
        "command": asked,
    }
    about, is_of_cases = {key: text for key, text in about.items() if text or key != "basis"}, "ids" in answer.facts
    others = {f"{name} {asked.partition(' ')[2]}": table for name, table in answer.more_tables.items()}
    return [
        TableFile(_file_name(name), _as_csv(list(_labelled(table or (), context, is_of_cases)), about))
        for name, table in {asked: answer.table, **others}.items()
    ]


def _file_name(command: str) -> str:
    """`/rates by job where age>30` gives `rates-by-job-where-age-over-30.csv`."""
    spelt = re.sub("|".join(map(re.escape, _IN_A_NAME)), lambda sign: f" {_IN_A_NAME[sign[0]]} ", command)
    stem = "-".join(re.findall(r"\w+(?:\.\d+)?", re.sub(r"(?<![\w-])-(?=\d)", "minus ", spelt)))
    return stem.encode()[:_LONGEST_NAME].decode(errors="ignore").rstrip("-.") + ".csv"


def _value_label(column: Column, stored: Any) -> str | None:
    text = None if stored is None else stored if isinstance(stored, str) else number_text(stored)
    return text and (column.values.get(text) or column.codes.get(text) or text)


def _labelled(table: Sequence[dict[str, Any]], context: Context, is_of_cases: bool) -> Iterator[dict[str, Any]]:
    """The rows, with a label after each stored name, and the column of each breakdown."""
    phrase, columns = context.resources.renderer.phrase, context.model.column
    column_label = cache(lambda name: phrase("column", name))
    for row in table:
        first = row["segment"] if isinstance(row.get("segment"), Segment) else None
        segments, labelled, splits = {"group": first, "group_2": first and first.second}, {}, {}
        for key, cell in row.items():
            if isinstance(cell, Segment):
                continue
            labelled[key] = "; ".join(cell) if isinstance(cell, list | tuple) else cell
            if is_of_cases:
                if key in columns and (columns[key].values or columns[key].codes) and f"{key}_label" not in row:
                    labelled[f"{key}_label"] = _value_label(columns[key], cell)
            elif (segment := segments.get(key)) and segment.group.where:
                by, name = key.replace("group", "by"), segment.group.where[0].feature
                labelled[f"{key}_label"] = phrase("segment", name, segment)
                splits |= {by: name, f"{by}_label": column_label(name)}
            elif key in _NAMING_A_NODE:
                is_a_reason = row.get("kind") in ("rule", "person")
                labelled[f"{key}_label"] = cell and (phrase("reason", cell) if is_a_reason else column_label(str(cell)))
        yield labelled | splits


def _as_csv(rows: list[dict[str, Any]], about: dict[str, str]) -> str:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    lines = [[*keys, *(key + "_" * (key in keys) for key in about)]]
    lines += [[*map(row.get, keys), *about.values()] for row in rows]
    csv.writer(text := io.StringIO()).writerows(
        [as_spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in line] for line in lines
    )
    return text.getvalue()
