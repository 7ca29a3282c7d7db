"""All that the language model is sent. It holds names and typed text, and never a case's value, id, risk or answer."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from ....explainers.cohorts import RESULTS
from ....models.columns.column import Column
from ....models.protocol import Model
from ...answers.applying import Step
from ...commands.base import Command, forms_of
from ...commands.kinds import KINDS
from ...commands.meta import Other
from ...dialogue.context import Context
from ...dialogue.resources import Resources
from ...dialogue.state import Heard

_MESSAGES_KEPT, _CHARACTERS_KEPT = 12, 400
_MOST_CATEGORIES, _ROWS_OF_A_COMMON_CATEGORY = 40, 10
_PERSONAL_KINDS = ("id", "name", "address")


@dataclass(frozen=True)
class _ColumnFacts:
    column: Column
    role: str
    """`scored`, `outcome`, or the column's kind."""
    categories: dict[str, str]
    """Those that may be sent, each with its words."""
    has_more: bool


def _facts_of(column: Column, resources: Resources) -> _ColumnFacts:
    """A category is sent only if the dictionary words it or many rows share it, as a rare one is somebody's value."""
    model, every = resources.model, resources.values.categories(column.name)
    counts = model.profiles[column.name].counts if column.name in model.profiles else {}

    def may_be_sent(category: str) -> bool:
        is_worded = column.values.get(category, category) != category
        return bool(model.causal) or is_worded or counts.get(category, 0) >= _ROWS_OF_A_COMMON_CATEGORY

    sent = [] if column.kind in _PERSONAL_KINDS else list(filter(may_be_sent, every))
    sent = sent if len(sent) <= _MOST_CATEGORIES else []
    role = "outcome" if column.name == model.outcome else "scored" if column.name in model.inputs else column.kind
    return _ColumnFacts(column, role or "", {name: column.values.get(name, name) for name in sent}, sent != every)


def _lines(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.replace("\x1e", " \n").splitlines() if line.strip())


def instructions(resources: Resources) -> str:
    """The part that is the same in every request."""
    model, policy = resources.model, resources.policy
    facts = {
        "kinds": KINDS,
        "other_forms": {intent: _forms_without_usage(kind) for intent, kind in KINDS.items()},
        "table": [_facts_of(column, resources) for column in model.column.values()],
        "concepts": [name for name in model.concepts if not (policy and name in policy.rules)],
        "rule_columns": {name: rule.columns for name, rule in policy.rules.items()} if policy else {},
        "versions": [(version.name, version.starts) for version in policy.versions] if policy else [],
        "has_real_decisions": resources.has_real_decisions,
        "results": list(RESULTS),
    }
    return _lines(resources.renderer.page("reader_prompt", **facts))


def _forms_without_usage(kind: type[Command]) -> list[str]:
    told = {word for arguments in kind.usage for word in re.split("[ =]", arguments)}
    return [form for form in forms_of(kind) if form not in told] if kind.is_question else []


def _names(node: str, model: Model) -> list[str]:
    """A joint condition's name holds its bounds, which would say what the case's values are."""
    return [clause.column for clause in model.conditions[node]] if node in model.conditions else [node]


def outline(command: Command, model: Model) -> str:
    """A command's kind, form and columns, without its values and ids. Those may come from a record or an answer."""
    held = command.arguments

    def section(keyword: str, nodes: Sequence[str]) -> list[str]:
        names = dict.fromkeys(name for node in nodes for name in _names(node, model))
        return [keyword, *names] if names else []

    words = [f"/{command.intent}", held.form, "ID" * bool(held.case or held.other), *section("", held.nodes)]
    words += [f"{clause.feature}=VALUE" for clause in (*held.changes, *held.values)]
    words += [*section("only", held.only), *section("not", held.exclude), *(f"by {name}" for name in held.splits)]
    words += section("where", [f"{condition.feature}{condition.op}VALUE" for condition in held.filters])
    return " ".join(filter(None, words))


def messages(unchanging: str, text: str, context: Context) -> list[dict[str, str]]:
    """The instructions, the call so far, and where it stands with the new message."""
    state, model = context.state, context.model
    facts: dict[str, Any] = {
        "today": date.today(),
        "has_case": context.has_case,
        "is_caller_in_doubt": state.is_caller_in_doubt,
        "what_ifs": [[change.feature for change in changes] for changes in state.what_ifs],
        "listed": [" with ".join(_names(item.node, model)) for item in state.listed],
        "focus": state.focus and " with ".join(_names(state.focus, model)),
        "has_listed_cases": bool(state.listed_cases),
        "plans": [[change.feature for change in plan] for plan in state.plans],
        "question": state.question and not state.heard and outline(state.question, model),
        "awaiting": state.awaiting and outline(state.awaiting, model),
        "choices": [[outline(command, model) for command in choice] for choice in state.choices],
    }
    standing = _lines(context.resources.renderer.page("reader_standing", **facts))
    earlier = [
        {"role": role, "content": content}
        for heard in state.heard
        for role, content in (("user", heard.text), ("assistant", json.dumps({"commands": heard.commands})))
    ]
    return [{"role": "system", "content": unchanging}, *earlier, {"role": "user", "content": f"{standing}\n{text}"}]


def heard_after(text: str, written: Sequence[str] | None, steps: Sequence[Step]) -> tuple[Heard, ...]:
    """The call's messages with this one. `written` are the language model's commands, if it read the message.

    A message that went from one call to another belongs to neither.
    """
    after = steps[-1].after
    moves = [
        (step.before.state.case, step.before.state.typed) != (step.after.state.case, step.after.state.typed)
        for step in steps
    ]
    is_in_the_old_call = [step.before.has_case and not step.resolved.asks_nothing for step in steps]
    if any(moves) and (any(is_in_the_old_call[: moves.index(True)]) or not after.has_case):
        return after.state.heard
    if written is None:
        done = (command for step in steps for command in step.done if not isinstance(command, Other))
        written = [outline(command, after.model) for command in done]
        # A button or a link writes an id from the table into a slash command.
        for slot in (slot for step in steps for slot in step.resolved.request.having("case")):
            text = re.sub(rf"(?<!\w){re.escape(str(slot.value))}(?!\w)", "ID", text)
    return (*after.state.heard, Heard(text[:_CHARACTERS_KEPT], tuple(written)))[-_MESSAGES_KEPT:]
