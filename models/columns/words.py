"""The words inside column names and descriptions."""

import re
from calendar import month_name
from collections.abc import Iterable

from ..base.spelling import name_key
from .column import Column

STOP_WORDS = frozenset(
    "a an and are as at be by for from has have in is it its of on or per that the this to was with".split()
)
PEOPLE = frozenset(
    "applicant borrower cardholder client customer debtor defendant employee individual member patient person "
    "policyholder student tenant user".split()
)
"""What a table may call the one whom a row is about."""
_ABBREVIATIONS = dict(
    re.findall(
        r"(\w+):([\w ]+)",
        "acc:accounts,acct:account,addr:address,amnt:amount,amt:amount,avg:average,bal:balance,bp:blood pressure,"
        "cnt:count,cust:customer,delinq:delinquency,delq:delinquency,derog:derogatory,dept:department,"
        "emp:employment,excl:excluding,freq:frequency,hist:history,inc:income,inq:inquiries,len:length,"
        "max:maximum,min:minimum,mth:month,mths:months,natl:national,nbr:number,num:number,pct:percent,"
        "pmt:payment,prncp:principal,pymnt:payment,qty:quantity,rev:revolving,revol:revolving,tot:total,"
        "txn:transaction,util:utilisation,w:with,yr:year,yrs:years,"
        "cred:credit,mort:mortgage,mos:months,prev:previous,pub:public,edu:education,veh:vehicle,chol:cholesterol,"
        "geq:at least,gt:over,leq:at most,lt:under",
    )
)
_WHOLE_NAMES = {
    "dti": "debt to income ratio",
    "debtinc": "debt to income ratio",
    "ltv": "loan to value ratio",
    "yoj": "years on the job",
    "dob": "date of birth",
    "derog": "derogatory reports",
    "delinq": "delinquencies",
    "pubrec": "public records",
    "chol": "cholesterol",
}
_CLAUSE_START = re.compile(r", (?!\d)|; |: | (?:provided|supplied|divided|by the|that|which|where|during|calculated) ")
_NOT_A_NOUN_PHRASE = re.compile(r"(?:is|has|does|did|was|are|if|indicates|shows)\b|\W|\d+ ?=", re.IGNORECASE)
_LONGEST_LABEL = 11


def name_words(name: str) -> list[str]:
    """`NumInqLast6M` gives Num, Inq, Last, 6, M."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)", " ", name)
    return re.findall(r"[^\W_]+", spaced)


def _written_out(words: list[str]) -> str:
    """The words as a phrase, with abbreviations spelt out."""
    spelt = []
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word in ("M", "m") and (before.isdigit() or after.lower() in ("since", "in")):
            word = "months"
        word = "date" if word in ("d", "dt") and before and not after else word
        word = "interest" if (word.lower(), after.lower()) == ("int", "rate") else word
        word = _ABBREVIATIONS.get(word.lower(), word) if after or before else word
        takes_of = word.lower() == "percent" or (word.lower() == "number" and not spelt)
        if takes_of and not before.isdigit() and after.isalpha() and after.lower() not in STOP_WORDS:
            word += " of"
        spelt.append(word)
    return " ".join(spelt)


def _lowered(word: str) -> str:
    """A capitalised word in lower case. Initials and the names of months keep their capitals."""
    return word.lower() if word[1:].islower() and word.rstrip(",") not in month_name else word


def spoken_name(name: str) -> str:
    """`debt_to_income` gives "debt to income", and `NumInqLast6M` "number of inquiries last 6 months"."""
    words = name_words(name)
    if name.isupper() and (len(words) > 1 or re.fullmatch(r"[A-Z]{4,}|AGE|SEX|JOB|DAY", name)):
        words = [word.lower() for word in words]
    return _written_out([_lowered(word) for word in words]) or name


def _separated(word: str) -> str:
    """`monthlyrent` as two words. A word that splits only into fragments, as jargon does, stays whole."""
    import wordninja

    *parts, last = wordninja.split(word) or [word]
    are_words = all(len(part) > 2 or part.lower() in STOP_WORDS - {"a"} for part in parts)
    return "_".join([*parts, last]) if are_words and len(last) > 2 and last.lower() not in ("less", "ness") else word


def readable_name(name: str) -> str:
    """`spoken_name`, with words that were run together taken apart. It loads a word list, so only fitting uses it."""
    is_run_together = re.fullmatch(r"[A-Z]?[a-z]{7,60}|[A-Z]{7,60}", name)
    return _WHOLE_NAMES.get(name_key(name)) or spoken_name(_separated(name) if is_run_together else name)


def is_word(text: str) -> bool:
    import wordninja

    is_listed = text.lower() in STOP_WORDS or text.lower() in _ABBREVIATIONS.values()  # The word list is American.
    return is_listed or (len(text) > 2 and len(wordninja.split(text)) == 1)


def is_cryptic(label: str) -> bool:
    """Whether the label holds a lower-case fragment that is no word. Initials in capitals are fine."""
    return not all(map(is_word, re.findall(r"(?<![\w'-])[a-z]{2,60}(?![\w-])", label)))


def readable_values(categories: Iterable[str]) -> dict[str, str]:
    """`DEBTCONSOLIDATION` and `credit_card` as words. Grades, initials and codes stay as they are."""
    spaced = {text: text.replace("_", " ") if re.fullmatch(r"[^\W\d]{2}\w*_\w+", text) else text for text in categories}
    upper_case = {
        category: text for category, text in spaced.items() if text.isupper() and not any(map(str.isdigit, text))
    }
    if not any(re.search(r"[A-Z]{4}", text) for text in upper_case.values()):
        return spaced

    def lower_case(run: re.Match[str]) -> str:
        words = _separated(run[0]).split("_")
        return " ".join(words).lower() if all(map(is_word, words)) and re.search("[AEIOUY]", run[0]) else run[0]

    return spaced | {category: re.sub(r"[A-Z]{2,60}", lower_case, text) for category, text in upper_case.items()}


def _without_prefix(label: str, all_labels: list[str]) -> str:
    """The label without first words that only say where columns came from, as in `cb_person_default`."""
    first, _, rest = label.partition(" ")
    is_shared = sum(other.startswith(f"{first} ") for other in all_labels) > 1
    if not rest[:1].isalpha() or not (first == "person" or (is_shared and len(first) < 4 and not is_word(first))):
        return label
    return _without_prefix(rest, []) if len(rest) > 2 else label


def without_asides(description: str) -> str:
    return " ".join(re.sub(r"\s*(?:\([^()]*\)|\[[^\[\]]*\])", "", description).split()) or description


def _label_from_description(column: Column) -> str | None:
    """The description's opening noun phrase, or None if it has none that is short enough."""
    sentence = re.split(r"\.(?:\s|\*?$)", without_asides(column.description))[0].replace("/", " / ")
    if _NOT_A_NOUN_PHRASE.match(sentence) or sentence.endswith("?") or column.description == column.name:
        return None
    sentence = re.sub(r"^(?:the|an?) ", "", sentence, flags=re.IGNORECASE)
    sentence = sentence.removesuffix(f" in {column.unit}")
    clause = _CLAUSE_START.split(sentence)[0]
    needs_its_clause = len(clause.split()) < 2 and sentence.startswith((f"{clause} which", f"{clause} that"))
    is_fragment = len(clause.split()) < 2 or clause.split()[-1] in STOP_WORDS
    if clause != sentence and is_fragment and not needs_its_clause:
        return None
    words = (sentence.replace(" which ", " ") if needs_its_clause else clause).split()
    if not 0 < len(words) <= _LONGEST_LABEL:
        return None
    is_title_case = sum(word[0].isupper() for word in words) > len(words) / 3
    label = _written_out([_lowered(word) if is_title_case or not at else word for at, word in enumerate(words)])
    return re.sub(r"(?<=\d)(?=days|months|years)", " ", label.replace(" / ", "/"))


def labels_for(columns: list[Column]) -> dict[str, str]:
    """A short name for each column, no two alike: the given label, else from the description, else from the name."""
    named = {c.name: c.label or readable_name(c.name) for c in columns}
    options = {
        c.name: [c.label or _label_from_description(c) or _without_prefix(name, [*named.values()]), name, c.name]
        for c, name in zip(columns, named.values(), strict=True)
    }
    for _ in range(2):
        taken: dict[str, list[str]] = {}
        for name, labels in options.items():
            taken.setdefault(labels[0].casefold(), []).append(name)
        for names in taken.values():
            for name in names if len(names) > 1 else ():
                options[name] = options[name][1:] or [name]
    return {name: labels[0] for name, labels in options.items()}


def are_of_a_series(label: str, other: str) -> bool:
    """Whether two labels differ in a single word, such as a month's name."""
    words, others = label.split(), other.split()
    return len(words) == len(others) > 2 and sum(map(str.__ne__, words, others)) == 1
