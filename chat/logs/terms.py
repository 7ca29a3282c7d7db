"""What a log's index finds a record by."""

from collections.abc import Mapping
from typing import Any

Term = tuple[str, str | None]
"""Such as `("case", "30")`."""
Filed = tuple[str, list[Term]]
"""A record, with its terms."""
ERASURE: Term = ("erasure", None)
UNFILED: Term = ("unfiled", None)
"""Marks the records that a release without an index wrote. Every search reads them."""


def cases_in(entry: Mapping[str, Any]) -> set[str]:
    """The recorded cases that a turn left open, answered for, compared, listed or closed."""
    of_parts = (case for part in entry.get("parts", ()) for case in (part["case"], *part["other_cases"]))
    return {entry["case"], *of_parts} - {None}


def terms_of(entry: Mapping[str, Any]) -> list[Term]:
    if "parts" not in entry:
        return [UNFILED]
    return [("agent", entry["agent"]), *(("case", case) for case in cases_in(entry))]
