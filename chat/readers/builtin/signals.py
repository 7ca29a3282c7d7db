"""What the tagger is told beside the words: where the conversation stands, and what each token is in this table."""

from collections.abc import Sequence

from ....models.columns.units import is_time
from ...dialogue.thread import Thread
from ...language import cues
from ...language.lexicon import ID, Lexicon
from ...language.numbers import range_at
from ...language.tokens import Token
from ..networks import Features

_REACH_OF_A_DIRECTION = 6


def signals_of(tokens: Sequence[Token], lexicon: Lexicon, thread: Thread) -> Features:
    """Each signal's value for each token, or its one value for all. A signal that is left out is 0."""
    texts, directions = [token.text for token in tokens], cues.meanings("directions")
    moves = [directions.get(cues.phrase_at(texts, at, directions) or "", "") for at in range(len(texts))]
    in_a_name = {at for name in lexicon.names_in(tokens) for at in range(name.start, name.end)}
    terms = cues.phrases_in(texts, "terms")
    in_a_term = {at + step for at, term in terms.items() for step in range(len(term.split()))}
    signals: dict[str, list[float]] = {}
    for at, token in enumerate(tokens):
        of_the_token = (
            _of_a_word(token, lexicon) if token.number is None else _of_a_number(tokens, at, moves, lexicon, thread)
        )
        of_the_token |= {f"says {moves[at]}": bool(moves[at]), "is in a column's whole name": at in in_a_name}
        of_the_token["is in a term of the glossary"] = at in in_a_term
        for name, value in (of_the_token | _as_an_id(token, thread)).items():
            if value:
                signals.setdefault(name, [0.0] * len(tokens))[at] = value
    return signals | _of_the_conversation(thread)


def _of_the_conversation(thread: Thread) -> dict[str, float]:
    state, earlier = thread.state, thread.earlier
    change = earlier.changes[-1] if earlier.changes else None
    added = float(change.value or 0) if change and change.op == "add" else 0
    bound = next((condition.op for condition in thread.filters[::-1] if isinstance(condition.value, float)), "")
    after: dict[str, float] = {f"after /{state.last.intent}": 1} if state.last else {}
    return after | {
        "a case is awaited": thread.awaits_a_case,
        "a value is awaited": thread.awaits_a_value,
        "what-ifs are in force": bool(state.what_ifs),
        "plans were offered": bool(state.plans),
        "cases were listed": bool(state.listed_cases) and not state.listed,
        "there were other callers": len(state.callers) > 1,
        "after a group": earlier.group is not None,
        "after filters": bool(earlier.filters),
        "after nodes": bool(earlier.nodes),
        "after a breakdown": bool(earlier.by),
        "after limits on advice": bool(earlier.only or earlier.exclude),
        "after a rise": added > 0,
        "after a fall": added < 0,
        "after a multiple": change is not None and change.op == "scale",
        "after an upper bound": bound.startswith("<"),
        "after a lower bound": bound.startswith(">"),
        "after a bound on the risk": thread.varied == "@risk",
    }


def _of_a_word(token: Token, lexicon: Lexicon) -> dict[str, float]:
    if not token.text.isalpha():
        return {}
    like_a_name, like_a_category, like_a_description = lexicon.kinds_named_by(token.text)
    return {
        "is like a name": like_a_name,
        "is like a category": like_a_category,
        "is like a description": like_a_description,
        "is not English": not lexicon.vocabulary.is_english(token.text),
        "has inner capitals": len(token.raw) > 1 and not token.raw[1:].islower(),
        "is a negation": token.text in cues.NEGATIONS,
    }


def _of_a_number(
    tokens: Sequence[Token], at: int, moves: list[str], lexicon: Lexicon, thread: Thread
) -> dict[str, float]:
    """`moves` has `up` or `down` for each token that says so."""
    token, texts, values = tokens[at], [token.text for token in tokens], lexicon.values
    fits = False
    if (varied := thread.varied) and varied in values.units:
        quantity = values.quantity(varied, thread.as_meant(varied, token, values))
        fits = values.fits_unit(varied, token) is not False and not values.is_far(varied, quantity)
    around = range(max(at - _REACH_OF_A_DIRECTION, 0), min(at + _REACH_OF_A_DIRECTION, len(texts)))
    nearest = min((other for other in around if moves[other]), key=lambda other: abs(other - at - 0.2), default=None)
    comparison, before = cues.comparison_at(texts, at, at + 1), "".join(texts[at - 1 : at])
    return {
        "is a number": True,
        "is spelt out": token.raw.isalpha(),
        "is in thousands or more": token.is_multiplied,
        "is money": token.unit == "$",
        "is a time": is_time(token.unit),
        "fits the column at hand": fits,
        f"is compared by {comparison[:1]}": comparison[:1] in ("<", ">", "="),
        "is an inclusive bound": comparison in ("<=", ">="),
        f"is near {'' if nearest is None else moves[nearest]}": nearest is not None,
        f"follows {before}": before in ("by", "to"),
        "is being replaced": cues.phrase_before(texts, at, cues.words("replaced")) is not None,
        "was just tried": token.number in {clause.value for clause in (*thread.changes, *thread.filters)},
        "ends a range": range_at(tokens, at) is not None,
    }


def _as_an_id(token: Token, thread: Thread) -> dict[str, float]:
    state = thread.state
    return {
        "is an id with letters": token.text == ID,
        "is the open case": token.raw == state.case,
        "is an earlier case": token.raw != state.case and token.raw in (*state.callers, *state.listed_cases),
    }
