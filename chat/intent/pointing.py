"""What a clause points at without naming it: the top few, the second one, this case, them."""

from ..requests import Scope
from ..state import State
from . import cues
from .reading import Reading
from .roles import is_group_word

_RANKED, _RANKING, _ONE_CASE = map(cues.words, ("ranked_nouns", "ranking", "one_case"))


def top_at(reading: Reading) -> int | None:
    """Where the number of "top 3" or "the two main reasons" stands."""
    texts = reading.texts
    for at, token in enumerate(reading.tokens):
        if token.number not in range(1, 101) or token.is_ordinal or token.unit or at in reading.mention_at:
            continue
        if texts[at] == "one" and texts[at - 1] != "top":
            continue
        following = [text for text in texts[at + 1 : at + 4] if text not in ("of", "the")]
        is_ranked = not _RANKED.isdisjoint(following[:2]) or not _RANKING.isdisjoint(following[:1])
        if (at and texts[at - 1] in ("top", "first", "best", "main", "riskiest", "safest")) or (
            is_ranked and texts[at - 1] not in cues.meanings("comparisons")
        ):
            return at
    return None


def position_at(reading: Reading) -> int | None:
    """Where the word of "the second one", "the last one" or "reason 2" stands."""
    texts = [*reading.texts, "one"]
    for at, token in enumerate(reading.tokens):
        if at in reading.mention_at and not reading.mention_at[at].is_weak:
            continue
        following = texts[at + 1]
        if token.is_ordinal or token.text == "last":
            if following in ("one", "?") or (following in _RANKED and not following.endswith("s")):
                return at
        elif texts[at - 1] in ("reason", "factor", "finding") and 0 < (token.number or 0) < 30:
            return at
    return None


def scope_of(reading: Reading, state: State, intent: str, has_conditions: bool) -> Scope | None:
    """Whether the clause is about the last cohort, the open case or all cases. None where it does not say."""
    if state.where and state.last and state.last.where and (word := _word_for_them(reading)):
        is_a_change = intent == "what_if" and not any(is_group_word(reading, at) for at in range(len(reading.texts)))
        is_about_one = reading.has(_ONE_CASE - {"me", "this"}) or (
            has_conditions and word == "their" and not is_a_change
        )
        return None if is_about_one else "them"
    words = {text for at, text in enumerate(reading.texts) if at not in reading.mention_at}
    if words & _ONE_CASE - {"me", "my"} and not words & {"data", "dataset", "model", "table"}:
        return "case"
    groups = {text for at, text in enumerate(reading.texts) if is_group_word(reading, at)}
    is_singular_they = words & {"they", "their"} and not (groups or has_conditions)
    if state.has_case and intent in ("labels", "statistic") and is_singular_they:
        return "case"
    is_whole_table = intent != "show" and words & {"data", "dataset", "table", "globally", "everyone"}
    return "all" if groups - {"those", "someone", "somebody"} or is_whole_table or "predictions" in words else None


def _word_for_them(reading: Reading) -> str | None:
    texts = [*reading.texts, ""]
    for at, text in enumerate(reading.texts):
        is_bare = text in ("those", "these") and texts[at + 1] not in cues.words("describing")
        if (
            is_bare
            or text in ("them", "they", "their")
            or (text == "group" and texts[at - 1] in ("that", "this", "same"))
        ):
            return text
    return None
