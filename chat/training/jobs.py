"""Training each network, and writing its file."""

from collections.abc import Callable
from functools import cache
from itertools import groupby

import numpy as np
import torch

from ...models.base.files import replacing
from ..language.vocabulary import ENGLISH
from ..readers.networks import WEIGHTS, Arrays, stored_arrays
from .bodies import AdaptedEncoder, Convolutions
from .caller import trained_caller_network
from .corpus import Corpus
from .material import digest_of_the_material
from .rankers import fitted_rankers
from .tagger import trained_tagger

Report = Callable[[str], None]


@cache
def _corpus() -> tuple[Corpus, str]:
    torch.set_num_threads(1)
    digest = digest_of_the_material()  # Taken first, in case a file is edited meanwhile.
    return Corpus(), digest


def _write(name: str, arrays: Arrays) -> None:
    with replacing(WEIGHTS / f"{name}.npz") as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays | {"material": np.array(_corpus()[1], "S")})


def _train_reader(name: str, passes: int, is_afresh: bool, report: Report) -> None:
    corpus, body = _corpus()[0], AdaptedEncoder() if name == "full" else Convolutions()
    report("read the material")
    tagger, sample = trained_tagger(body, corpus, passes, None if is_afresh else stored_arrays(name), report)
    _write(name, tagger | fitted_rankers(tagger, sample, corpus, report))
    if name == "full":
        lines = (f"{uses} {' '.join(words)}\n" for uses, words in groupby(corpus.english, corpus.english.get))
        with replacing(ENGLISH) as scratch:
            scratch.write_text("".join(lines), "utf-8")


def _train_caller(name: str, passes: int, is_afresh: bool, report: Report) -> None:
    body, stored = AdaptedEncoder() if name == "caller" else Convolutions(), None if is_afresh else stored_arrays(name)
    _write(name, trained_caller_network(body, _corpus()[0], passes, stored, report))


JOBS = {"full": _train_reader, "spelling": _train_reader, "caller": _train_caller, "caller_spelling": _train_caller}
