"""Writing turns to the log."""

import dataclasses
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ...models.base.errors import InputError
from ..replying.subjects import logged_ruling
from .terms import Filed, terms_of

if TYPE_CHECKING:
    from ..answers.answer import Answer
    from ..dialogue.context import Context
    from ..replying.turn import Turn


def _hash_of(context: "Context") -> str:
    """Under a policy it is the version's, so that adding another version leaves earlier turns as they are."""
    return context.version.file.hash if context.is_under_a_policy else context.model.hash


def _version_of_a_claim(context: "Context") -> dict[str, Any]:
    """One message may ask about cases of several versions."""
    is_borderline = context.resources.reference == "borderline"
    known_by = context.scorer.reference if is_borderline else context.resources.reference
    return {"version": _hash_of(context), "reference": known_by}


def _identity(turn: "Turn", context: "Context") -> dict[str, Any]:
    """By these an erasure finds the customer in other turns. An address is kept only where the answer gave it."""
    if not context.has_case:
        return {}
    name, address = context.record.name, [line for line in context.record.address if line in turn.answer]
    return {key: value for key, value in (("name", name), ("address", address)) if value}


def _entry(turn: "Turn", context: "Context", answers: "list[Answer]") -> dict[str, Any]:
    resources, options = context.resources, context.resources.options
    columns = context.model.column
    return {
        **({"role": resources.user.role} if resources.user else {}),
        "model": _hash_of(context),
        "options": {
            "cutoff": resources.cutoff,
            "ssc": options.ssc,
            "reference": resources.reference,
            "margin": resources.margin,
        },
        "templates": str(options.templates),
        "record": {n: columns[n].stored(v) for n, v in context.recorded.items()} if context.has_case else None,
        **_identity(turn, context),
        "inputs": context.recorded if context.has_case else None,
        "claims": [
            {
                "values": answer.context.case,
                **(_version_of_a_claim(answer.context) if context.is_under_a_policy else {}),
                "reasons": {reason.node: reason.contribution for reason in answer.reasons},
                "factors": {factor.node: factor.contribution for factor in answer.factors},
            }
            for answer in answers
            if answer.context and (answer.reasons or answer.factors) and answer.template != "compare"
        ],
        "what_ifs": msgspec.to_builtins(context.state.changes),
        "reference": resources.scorer.reference if resources.scorer and resources.reference == "borderline" else None,
        **({"disagreement": dataclasses.asdict(context.disagreement)} if context.disagreement else {}),
        **({"policy": logged_ruling(context)} if context.is_under_a_policy else {}),
        **turn.to_json(),
        "parts": [
            part.to_json() | msgspec.to_builtins({"other_cases": part.other_cases, "evaluations": part.evaluations})
            for part in turn.replies
        ],
    }


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def salted(entry: dict[str, Any]) -> str:
    """An entry as a record. Once that is erased, with its salt, nobody can test a guess at it against its hash."""
    return json.dumps(entry | {"salt": secrets.token_hex(16)})


class Log:
    """A log in a file, in a folder that gets a new file each month, or in PostgreSQL."""

    def __init__(self, place: str | Path) -> None:
        from .chains import Place  # Only a conversation with a log pays for importing SQLAlchemy.

        self.place, self._pending = Place(place), None
        self._write([])

    def append(
        self,
        turn: "Turn",
        context: "Context",
        answers: "list[Answer]",
        key: str | None = None,
    ) -> dict[str, Any] | None:
        """Log a turn. If one was logged under this `key` before, log nothing, and return that one's entry."""
        agent = context.resources.asker
        entry = {"time": now(), "agent": agent, **_entry(turn, context, answers)}
        filed = salted(entry), terms_of(entry)
        if key is None and self._pending is not None:
            return self._pending.append(filed)
        earlier = self._write([filed], key)
        return None if earlier is None else json.loads(earlier)

    @contextmanager
    def together(self) -> Iterator[None]:
        """Write the turns of this block at its end, in one transaction. Not thread-safe."""
        self._pending = records = list[Filed]()
        try:
            yield
        finally:
            self._pending = None
        self._write(records)

    def _write(self, records: list[Filed], key: str | None = None) -> str | None:
        try:
            return self.place.append(records, key)
        except InputError as error:
            raise InputError(f"{error} So no answer is given.") from None
