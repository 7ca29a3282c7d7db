"""python -m whyrisk.chat.training"""

import argparse
from functools import partial
from itertools import groupby

import numpy as np

from ...models.base.files import replacing
from ..intent.network import WEIGHTS, stored_arrays
from .corpus import Corpus
from .rankers import with_rankers
from .tagger import trained_taggers


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the reader of free text, and write its weights.")
    parser.add_argument("--passes", type=int, default=2, help="over the material; 0 fits only the rankers")
    parser.add_argument("--afresh", action="store_true", help="start from nothing, and not from the stored weights")
    options, report = parser.parse_args(), partial(print, flush=True)
    earlier = {} if options.afresh else {path.stem: stored_arrays(path.stem) for path in WEIGHTS.glob("*.npz")}
    report("Playing the calls through")
    corpus = Corpus()
    taggers = trained_taggers(corpus, options.passes, earlier, report)
    report("Fitting the rankers")
    seen, unseen = corpus.turns(is_held_out=False), corpus.turns(is_held_out=True)
    for name, arrays in {name: with_rankers(arrays, seen, unseen) for name, arrays in taggers.items()}.items():
        with replacing(WEIGHTS / f"{name}.npz") as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
    lines = (f"{uses} {' '.join(words)}\n" for uses, words in groupby(corpus.english, corpus.english.get))
    with replacing(WEIGHTS / "english.txt") as scratch:
        scratch.write_text("".join(lines), "utf-8")
    report(f"Wrote {WEIGHTS}")


if __name__ == "__main__":
    main()
