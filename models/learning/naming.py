"""Names for concepts: unique, and never empty."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, count

from ..base.spelling import name_key
from ..columns.words import PEOPLE, STOP_WORDS
from ..traits import trait_named

# Words that say how something is measured or when, but not what it is.
_EMPTY_WORDS = (
    STOP_WORDS
    | PEOPLE
    | frozenset(
        "number total amount percent percentage average mean maximum minimum count value rate ratio net fraction most "
        "recent last past ever since month months year years day days time times current currently whether "
        "applicant's borrower's debtor's type status excluding after "
        "before above below over under than into during lives mg dl mm hg kg cm usd".split()
    )
)
_LONGEST_PHRASE = 5
_AND_OTHERS = " and related factors"
# Everyday names, each for a group in which every label holds one of its words. The narrowest come first.
_THEMES = {
    "employment": r"job|employ|work|occupation|profession|career",
    "income": r"income|salary|wage|earning",
    "income and employment": r"income|salary|wage|earning|job|employ|work|occupation|profession",
    "credit inquiries": r"inquir|enquir",
    "payment record": r"delinquen|derogatory|late|arrears|overdue|past due|default|bankrupt|public record",
    "savings and assets": r"saving|checking|deposit|asset|investment",
    "loan request": r"loan|term$|duration$|^amount|purpose|interest rate|instal+ment$|instal+ment rate",
    "home": r"hous(e|ing)|home|residen|property|mortgage|rent\b|address",
    "credit history": r"credit (history|line|card|score|account)|credits|delinquen|derogatory|default|bankrupt|inquir|"
    r"enquir|public record|revolving|trades|accounts",
    "existing debts": r"debt|instal+ment plans|credits|owed|revolving|balance",
    "household": r"married|marital|dependa?e?nt|children|family|household",
    "personal details": r"^age$|sex|gender|married|marital|marriage|dependa?e?nt|children|education|graduate",
}


def _words(label: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:['’+-]\w*)?", label)


def _count_meaningful(words: Iterable[str]) -> int:
    return sum(word.lower() not in _EMPTY_WORDS and not word[0].isdigit() and len(word) > 1 for word in words)


def _is_whole(words: list[str] | tuple[str, ...]) -> bool:
    """Whether the words can stand as a phrase: neither end is a number or a word that needs another, such as "of"."""
    loose_end = words[-1].lower() in STOP_WORDS | {"since", "last", "past", "most"} or words[-1][0].isdigit()
    return not loose_end and words[0].lower() not in STOP_WORDS and not words[0][0].isdigit()


def shared_phrases(labels: list[str]) -> Iterator[str]:
    """Phrases that more than half of the labels hold, best first."""
    holders: Counter[tuple[str, ...]] = Counter()
    spelt: dict[tuple[str, ...], tuple[str, ...]] = {}
    for words in map(_words, labels):
        runs = (tuple(words[at : at + size]) for size in range(1, _LONGEST_PHRASE + 1) for at in range(len(words)))
        singular = {
            tuple(word.removesuffix("s") for word in run): run
            for run in runs
            if _count_meaningful(run) and _is_whole(run)
        }
        holders.update(dict.fromkeys(singular, 1))
        spelt |= singular
    shared = [key for key, held in holders.items() if held > len(labels) / 2 and not _is_lone_adjective(spelt[key])]
    for key in sorted(shared, key=lambda key: (-holders[key], -_count_meaningful(spelt[key]), -len(key), key)):
        phrase = " ".join(spelt[key])
        # A word that only qualifies others, as "credit" does in "credit lines", is no name by itself.
        ends_labels = (
            sum(label.endswith(phrase) and f" the {phrase}" not in label for label in labels) > len(labels) / 2
        )
        yield phrase if len(key) > 1 or phrase.endswith("s") or ends_labels else f"{phrase} profile"


def _is_lone_adjective(run: tuple[str, ...]) -> bool:
    return len(run) == 1 and (
        run[0].endswith(("ed", "ly")) or run[0].isupper() or run[0] in ("open", "public", "new", "other")
    )


def shared_words(labels: list[str]) -> Iterator[str]:
    """The paper's name: the words that all the labels share, if they mean anything."""
    others = [set(_words(label)) for label in labels[1:]]
    words = [word for word in _words(labels[0]) if all(word in other for other in others)]
    while words and not _is_whole(words[-1:]):
        words.pop()
    while words and not _is_whole(words[:1]):
        words.pop(0)
    if _count_meaningful(words):
        yield " ".join(words)


def plain_names(labels: list[str]) -> Iterator[str]:
    """Names for a group whose labels share nothing. The shortest label without a figure stands for the rest."""
    if len(labels) == 2 and len(_words(" ".join(labels))) <= 7 and not any(" and " in label for label in labels):
        yield " and ".join(labels)
    shortest = min(labels, key=lambda label: (any(map(str.isdigit, label)), len(_words(label))))
    yield f"{shortest.removesuffix(_AND_OTHERS)}{_AND_OTHERS}"


def names_for(labels: list[str]) -> Iterator[str]:
    """A phrase that the labels share, else an everyday name for them all, else a name made from the labels."""
    shared = list(shared_phrases(labels))
    yield from (phrase for phrase in shared if not phrase.endswith(" profile"))
    yield from (name for name, words in _THEMES.items() if all(re.search(rf"\b({words})", label) for label in labels))
    yield from shared
    yield from plain_names(labels)


def would_hide_a_trait(labels: list[str]) -> bool:
    """Whether the group would put a personal trait, such as sex or age, under a name that does not show it."""
    return any(map(trait_named, labels)) and not all(re.search(_THEMES["personal details"], label) for label in labels)


def unique_name(candidates: Iterable[str], taken: Iterable[str]) -> str:
    keys = {name_key(name) for name in taken}
    candidates = list(candidates)
    first = candidates[0]
    names = chain(candidates, [f"{first} overall"], (f"{first} ({number})" for number in count(2)))
    return next(name for name in names if name_key(name) not in keys)
