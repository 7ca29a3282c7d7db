"""The ranker of a request's readings: its named features, and the chance that it gives each distinct answer."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ....explainers.cohorts import PREDICTION, Group
from ...commands.arguments import Arguments
from ...commands.base import Unknown
from ...commands.call import Dispute, Open
from ...commands.changes import Undo, WhatIf
from ...commands.many_cases import Statistic
from ...commands.meta import Define
from ...commands.one_case import Effect
from ...dialogue.context import Context
from ...dialogue.refusals import Lacking, Unanswerable, Unsure
from ...dialogue.requests import CHANGES, COMPARISONS, Request, Resolved
from ...dialogue.thread import Thread
from ...language import cues
from ...language.tokens import Span, Token
from ..guards.choice import far_value, moves_too_far
from ..guards.opening import evidence_for_opening
from ..networks import log_softmax
from ..protocol import Candidate
from .gists import gist
from .habits import usualness
from .linking import Linker
from .parsing import Parse
from .roles import NAMING

_ALIKE = 0.6
"""The likeness from which words may well name a column."""
_TRUST_IN_SPELLING = 0.42
"""Without the language model, a small chance is cut to this share of itself, so that the bot asks back sooner."""
_SOMEWHAT_ALIKE, _CLEARLY_BETTER = 0.3, 0.1
Likenesses = Sequence[np.ndarray | None]
"""For each mention, how like each node its words are. None for a bare number."""


@dataclass(frozen=True)
class Reading:
    parse: Parse
    request: Request
    """As it was read, before words such as "last month" became filters."""
    resolved: Resolved
    tokens: Sequence[Token]


def ranked(readings: Sequence[Reading], linker: Linker, context: Context) -> list[Candidate]:
    """The best reading of each distinct answer, with the summed chance of all its readings, the likeliest first.

    What the chances leave of 1 is the chance that none is right.
    """
    scores = linker.network.weighed("readings", features_of(readings, linker, context), len(readings))
    chances = np.exp(log_softmax(np.array([*scores, 0.0])))[:-1]
    alike: dict[Hashable, list[int]] = {}
    for at in np.argsort(-chances, kind="stable"):
        alike.setdefault(gist(readings[at].resolved, context), []).append(at)
    trust = 1 if linker.network.has_language_model else _TRUST_IN_SPELLING
    summed = ((readings[places[0]].resolved, float(chances[places].sum())) for places in alike.values())
    candidates = [Candidate(resolved, chance * (trust + (1 - trust) * chance**2)) for resolved, chance in summed]
    return sorted(candidates, key=lambda candidate: -candidate.chance)


def features_of(readings: Sequence[Reading], linker: Linker, context: Context) -> dict[str, list[float]]:
    """The features of the readings of one request. The weights are stored under these names."""
    tokens = readings[0].tokens if readings else ()
    strange_words = sum(linker.lexicon.vocabulary.is_strange(token.text) for token in tokens if token.number is None)

    @cache
    def likeness(span: Span) -> np.ndarray | None:
        return linker.likeness(span.of(tokens))

    rows = [
        _of_the_parse(reading.parse)
        | _of_the_words(reading, [likeness(mention.span) for mention in reading.parse.mentions], linker, context)
        | usualness(reading.request, linker.network.habits)
        | _of_the_request(reading, strange_words, context)
        | _of_the_commands(reading, context)
        | {f"is {act}": reading.parse.act == act for act in linker.network.acts}
        for reading in readings
    ]
    return {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}


def _of_the_parse(parse: Parse) -> dict[str, float]:
    return {
        "log chance of the act": parse.act_log_chance,
        "log chance of the scope": parse.scope_log_chance,
        "log chance of the roles": sum(mention.role_log_chance for mention in parse.mentions),
        "log chance of the links": sum(mention.link_log_chance for mention in parse.mentions),
        "log chance of the act by the second tagger": max(parse.second_log_chance, -8) / 2,
        "chance of the act": math.exp(parse.act_log_chance),
        "chance of the least sure role": math.exp(min((m.role_log_chance for m in parse.mentions), default=0)),
        "chance of the least sure link": math.exp(min((m.link_log_chance for m in parse.mentions), default=0)),
    }


def _of_the_words(reading: Reading, likenesses: Likenesses, linker: Linker, context: Context) -> dict[str, float]:
    """How well the parse accounts for the words. A factor of 4 only brings a feature to the size of the others."""
    mentions, nodes, texts = reading.parse.mentions, linker.lexicon.nodes, [token.text for token in reading.tokens]
    numbers = [m for m in mentions if any(token.number is not None for token in m.span.of(reading.tokens))]
    valued = [nodes.index(m.option.node) for m in mentions if m.option and m.role not in NAMING]
    misfits_of_linked, fits_of_unlinked, better_fits = [], [], []
    for mention, likeness in zip(mentions, likenesses, strict=True):
        if likeness is None:
            continue
        if mention.is_attached and valued:  # It names the column of a value.
            better_fits.append(max(likeness.max() - likeness[valued].max() - _CLEARLY_BETTER, 0))
        elif mention.option and mention.option.node:
            misfits_of_linked.append(max(_ALIKE - likeness[nodes.index(mention.option.node)], 0))
        elif mention.role == "" or mention.option:
            fits_of_unlinked.append(max(likeness.max() - _SOMEWHAT_ALIKE, 0))
    is_about_a_gap = any(mention.option and mention.option.kind == "missing" for mention in mentions)
    return {
        "linked words are unlike their columns": 4 * sum(misfits_of_linked),
        "unlinked words are like a column": 4 * sum(fits_of_unlinked),
        "a value's name fits another column better": 4 * sum(better_fits),
        "linked spans": len(misfits_of_linked),
        "numbers with no role": sum(mention.role == "" for mention in numbers),
        "roles against the words beside a number": sum(
            cues.contradicts(texts, m.span.start, m.span.end, m.role) for m in numbers
        ),
        "a count ignores a word for a gap": (
            reading.parse.act == "count" and cues.phrase_in(texts, "gaps") and not is_about_a_gap
        ),
        "a bare number picks a category of an unmentioned column": _guesses_a_band(reading.parse, likenesses, context),
    }


def _guesses_a_band(parse: Parse, likenesses: Likenesses, context: Context) -> bool:
    """Whether a bare number is taken as a category, such as "1 to 3 years", of a column that nobody mentioned."""
    pairs, thread = list(zip(parse.mentions, likenesses, strict=True)), Thread(context.state)
    mentioned: set[str | None] = {m.option.node for m, likeness in pairs if m.option and likeness is not None}
    # A word that might name a column, and was put to no use, leaves the column at hand in doubt.
    if not any(not mention.role and likeness is not None for mention, likeness in pairs):
        mentioned |= {thread.varied, thread.state.focus, *thread.nodes}
    bare = (mention.option for mention, likeness in pairs if mention.option and likeness is None)
    return any(option.kind == "category" and option.node not in mentioned for option in bare)


def _of_the_request(reading: Reading, strange_words: int, context: Context) -> dict[str, float]:
    resolved, request, values = reading.resolved, reading.resolved.request, context.resources.values
    changed = [slot.column for slot in request.having(*CHANGES)]
    bounds = [(slot.column, slot.role[0]) for slot in request.having("<", "<=", ">", ">=")]
    strangeness = 4 * strange_words / (len(reading.tokens) + 2)
    failure = resolved.failure
    is_lacking = isinstance(failure, Lacking) or (isinstance(failure, Unanswerable) and failure.cause == "no_periods")
    return {
        "constant": 1,
        "cannot be answered": failure is not None and not isinstance(failure, Unsure) and not is_lacking,
        "the table lacks what it needs": is_lacking,
        "names passed over": min(len(resolved.passed_over), 2),
        "names passed over, of many cases": bool(resolved.passed_over)
        and resolved.commands[-1].arguments.group is not None,
        "unusable words": bool(request.having("unusable")),
        "unused values": sum(slot.role in (*CHANGES, *COMPARISONS) for slot in resolved.unused),
        "other unused slots": sum(slot.role not in (*CHANGES, *COMPARISONS) for slot in resolved.unused),
        "an unused topic": any(slot.role == "topic" for slot in resolved.unused),
        "a value far out of range": far_value(resolved, values) is not None or moves_too_far(request, values),
        "a bound far out of range": any(values.is_far(s.column, s.value) for s in request.having(*COMPARISONS)),
        "columns bounded twice on one side": len(bounds) - len(set(bounds)),
        "changes a column that it filters on": any(column in changed for column, _ in bounds),
        "names what the table lacks": bool(request.having("absent")),
        "words": min(len(reading.tokens) / 10, 3),
        "columns changed twice": len(changed) - len(set(changed)),
        "asks nothing": resolved.asks_nothing,
        "asks nothing, with slots": resolved.asks_nothing and bool(request.slots),
        "asks nothing, in strange words": resolved.asks_nothing * strangeness,
        "strange words": strangeness,
        "strange words and no slots": not resolved.asks_nothing and not request.slots and min(strange_words, 3),
        "about them": request.scope == "them",
        "names a concept": any(slot.column in context.model.concepts for slot in request.slots),
        "a follow-up": request.act in ("again", "fix", "instead"),
        "slots": min(len(request.slots), 4),
    }


def _of_the_commands(reading: Reading, context: Context) -> dict[str, float]:
    resolved, request, state = reading.resolved, reading.resolved.request, context.state
    last = resolved.commands[-1] if resolved.commands else None
    held = last.arguments if last else Arguments()
    opened = [command.case for command in resolved.commands if isinstance(command, Open) and command.case]
    evidence = evidence_for_opening(resolved, reading.tokens, context)
    filtered = {condition.feature for condition in (held.group or Group()).filters}
    sets_values = resolved.commands == (last,) and isinstance(last, WhatIf | Dispute) and held.group is None
    case = context.case if sets_values and context.has_case else {}
    return {
        "a what-if with no change": isinstance(last, WhatIf) and not last.changes,
        "sets the value that the case has": any(
            s.column in case and case[s.column] == s.value for s in request.having("set")
        ),
        "lacks its subject": isinstance(last, Effect | Statistic | Define) and not (held.nodes or held.by or held.form),
        "a limit with no column": request.act == "recourse.limit" and last is not None and not held.nodes,
        "comes to nothing": last == Unknown() and request.act != "unknown",
        "names an unknown column": last == Unknown("column"),
        "opens a case": bool(opened),
        "of one case, after a group": last is not None
        and last.is_about_the_open_case
        and not opened
        and context.history.last_group is not None,
        "of a group, after one case": held.group is not None
        and state.last is not None
        and state.last.is_about_the_open_case,
        "repeats the last command": last is not None and last == state.last,
        "only opens, in many words": isinstance(last, Open) and min(len(reading.tokens) / 8, 3),
        "opens on weak evidence": evidence == "weak",
        "opens on no evidence": evidence == "none",
        "opens an id that is not on file": context.resources.source is not None
        and not all(map(context.ids_like, opened)),
        "undoes an unchanged column": isinstance(last, Undo)
        and not {c.feature for c in state.changes} >= {*last.nodes},
        "undoes with no what-if": isinstance(last, Undo) and not state.what_ifs,
        "has bounds or a breakdown": bool(held.bounds or held.by),
        "asks of a group what is usually of one case": last is not None
        and last.is_about_a_case
        and held.group is not None,
        "supposes first": len(resolved.commands) > 1 and isinstance(resolved.commands[-2], WhatIf),
        "filters on the decision": PREDICTION in filtered,
        "filters on the outcome": context.resources.values.target in filtered,
    }
