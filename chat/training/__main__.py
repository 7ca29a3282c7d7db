"""python -m whyrisk.chat.training"""

import argparse
from functools import partial
from itertools import groupby

import numpy as np

from ...models.files import replacing
from ..intent.network import WEIGHTS, stored_arrays
from .corpus import Corpus
from .rankers import with_rankers
from .tagger import trained_taggers


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the reader of free text, and write its weights.")
    parser.add_argument(
        "--passes", type=int, default=10, help="over the material; 0 keeps the taggers, and fits only the rankers"
    )
    passes, report = parser.parse_args().passes, partial(print, flush=True)
    report("Playing the calls through")
    corpus = Corpus()
    if passes:
        taggers = trained_taggers(corpus, passes, report)
    else:
        taggers = {name: stored_arrays(name, np.float16) for name in ("full", "spelling")}
    report("Fitting the rankers")
    held_out = corpus.held_out()
    for name, arrays in {name: with_rankers(arrays, held_out) for name, arrays in taggers.items()}.items():
        with replacing(WEIGHTS / f"{name}.npz") as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
    lines = (f"{uses} {' '.join(words)}\n" for uses, words in groupby(corpus.english, corpus.english.get))
    with replacing(WEIGHTS / "english.txt") as scratch:
        scratch.write_text("".join(lines), "utf-8")
    report(f"Wrote {WEIGHTS}")


if __name__ == "__main__":
    main()
