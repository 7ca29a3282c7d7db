"""Train the intent head from the phrases beside this file: python -m whyrisk.chat.intent.train"""

import random
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from ...models.encoder import known_words, onnx_encoder
from ...models.files import replacing
from ...models.yaml_loader import load_yaml
from .head import BUCKETS, HEAD_FILE, ngrams, weighted_ngrams
from .reading import STAND_INS, Reading
from .tokens import tokenise

_FOLDER = Path(__file__).parent
_FILLERS: dict[str, list[str]] = load_yaml((_FOLDER / "fillers.yml").read_text("utf-8"), "fillers.yml")
_MASKED = {"COLUMN": "column", "VALUE": "category", "OUTCOME": "outcome", "CASE": "case", "NUMBER": "number"}
_CHANCE_UNMASKED = {"COLUMN": 0.25, "VALUE": 0.25, "OUTCOME": 0.6, "CASE": 0.2, "NUMBER": 0.0}
_TAKE_A_GROUP = {"performance", "mistakes", "interactions", "labels", "statistic", "importance"}
_COPIES = 4
_EMBEDDING_SCALE = 1.5


def phrases() -> list[tuple[str, str]]:
    files = sorted((_FOLDER / "phrases").glob("*.txt"))
    return [(line, file.stem) for file in files for line in file.read_text("utf-8").splitlines() if line.strip()]


def _filled(phrase: str, chance: random.Random, is_plain: bool) -> str:
    """Placeholders become stand-ins or, as when linking misses a mention, real words."""

    def fill(match: re.Match[str]) -> str:
        slot = match[0]
        if slot in _MASKED and (is_plain or chance.random() >= _CHANCE_UNMASKED[slot]):
            return STAND_INS[_MASKED[slot]]
        return _filled(chance.choice(_FILLERS[slot]), chance, is_plain)

    return re.sub(r"[A-Z]{4,}", fill, phrase)


def _with_slip(text: str, chance: random.Random) -> str:
    at = chance.randrange(len(text))
    return chance.choice([text[:at] + text[at + 1 :], text[:at] + text[at + 1 : at + 2] + text[at] + text[at + 2 :]])


def examples(labelled: list[tuple[str, str]]) -> list[tuple[str, str]]:
    found = {}
    for phrase, label in labelled:
        chance = random.Random(phrase)  # So that a new phrase changes no other.
        for copy in range(_COPIES):
            text = phrase
            if (
                copy
                and label in _TAKE_A_GROUP
                and not re.search("GROUP|CASE|NUMBER|this", text)
                and chance.random() < 0.5
            ):
                scope = chance.choice(_FILLERS["scopes"])
                text = chance.choice([f"{text} {scope}", f"{scope} {text}"])
            elif copy and len(text.split()) > 3 and chance.random() < 0.3:
                text = f"{chance.choice(_FILLERS['openings'])} {text}"
            text = _filled(text, chance, is_plain=not copy)
            text = _with_slip(text, chance) if copy and len(text) > 12 and chance.random() < 0.3 else text
            found[Reading(tokenise(text), []).masked().replace("case 20", STAND_INS["case"]), label] = None
    return list(found)


def trained(labelled: list[tuple[str, str]]) -> dict[str, Any]:
    texts, labels = zip(*examples(labelled), strict=True)
    holders = np.bincount(np.concatenate([ngrams(text)[0] for text in texts]), minlength=BUCKETS)
    rarity = (1 + np.log((1 + len(texts)) / (1 + holders))).astype(np.float16)
    buckets, weights = zip(*(weighted_ngrams(text, rarity.astype(float)) for text in texts), strict=True)
    starts = np.cumsum([0, *map(len, buckets)])
    grams = sparse.csr_matrix((np.concatenate(weights), np.concatenate(buckets), starts), (len(texts), BUCKETS))
    both = sparse.hstack([grams, _EMBEDDING_SCALE * onnx_encoder()(texts)], format="csr")

    # Known words are no slips of the fingers. Only their uses in questions about a table make them everyday.
    written = Counter(word for phrase, _ in labelled for word in phrase.split())
    recurring = {word for word, times in written.items() if times > 1}
    uses = Counter[str](dict.fromkeys(known_words(), 0))
    for phrase, label in labelled:
        for token in tokenise(re.sub(r"[A-Z]{4,}", " ", phrase)):
            if " " not in token.text and (token.text in uses or token.text in recurring):
                uses[token.text] += label != "unknown"
    arrays = {
        "rarity": rarity,
        "words": np.array(" ".join(uses).encode()),
        "uses": np.array(list(uses.values()), dtype=np.int32),
    }
    for kind, features in (("ngram", grams), ("full", both)):
        head = LogisticRegression(C=10, max_iter=150, tol=1e-4).fit(features.astype(np.float32), labels)  # pyright: ignore
        coefficients = head.coef_.T.copy()
        coefficients[BUCKETS:] *= _EMBEDDING_SCALE
        arrays |= {f"{kind}_weights": coefficients.astype(np.float16), f"{kind}_bias": head.intercept_}
        arrays["labels"] = head.classes_
    return arrays


def main() -> None:
    labelled = phrases()
    print(f"Training on {len(labelled):,} phrases", flush=True)
    arrays = trained(labelled)
    with replacing(HEAD_FILE) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)
    print(f"Wrote {HEAD_FILE.name}")


if __name__ == "__main__":
    main()
