"""Training each network, side by side, and writing its file."""

import multiprocessing
import time
from collections.abc import Callable, Collection
from functools import cached_property, partial
from itertools import groupby

import numpy as np
import torch

from ...models.base.files import replacing
from ..language.vocabulary import ENGLISH
from ..readers.networks import WEIGHTS, Arrays, Layers, stored_arrays
from .bodies import AdaptedEncoder, Body, Convolutions
from .caller import trained_caller_network
from .corpus import Corpus, Sample
from .material import digest_of_the_material
from .rankers import fitted_rankers
from .tagger import trained_tagger

NETWORKS = ("full", "spelling", "caller", "caller_spelling")


class Training:
    def __init__(self, passes: int, is_afresh: bool) -> None:
        torch.set_num_threads(1)
        self._passes, self._is_afresh, self._started = passes, is_afresh, time.monotonic()
        self._digest = digest_of_the_material()  # Taken first, in case a file is edited meanwhile.
        self._corpus = Corpus()

    def run(self, names: Collection[str]) -> int:
        """The exit code. The calls are played through once, before the processes part."""
        if {"full", "spelling"} & {*names}:
            self._report("material", f"played {sum(map(len, self._sample.values())):,} turns")
        fork = multiprocessing.get_context("fork")
        spelling = fork.Process(target=lambda: "spelling" in names and self._reader("spelling", Convolutions()))
        callers = fork.Process(target=lambda: [self._caller(name) for name in names if name.startswith("caller")])
        spelling.start()
        callers.start()

        def second_tagger() -> Layers:
            spelling.join()
            return Layers(stored_arrays("spelling"))

        if "full" in names:
            self._reader("full", AdaptedEncoder(), second_tagger)
            self._write_the_english()
        spelling.join()
        callers.join()
        return spelling.exitcode or callers.exitcode or 0

    @cached_property
    def _sample(self) -> Sample:
        return {table: table.turns(table.calls) for table in self._corpus.tables}

    def _stored(self, name: str) -> Arrays | None:
        return None if self._is_afresh else stored_arrays(name)

    def _reader(self, name: str, body: Body, second_tagger: Callable[[], Layers | None] = lambda: None) -> None:
        corpus, report = self._corpus, partial(self._report, name)
        tagger = trained_tagger(body, corpus, self._sample, self._passes, self._stored(name), report)
        self._write(name, tagger | fitted_rankers(tagger, second_tagger, self._sample, corpus, report))

    def _caller(self, name: str) -> None:
        body, report = AdaptedEncoder() if name == "caller" else Convolutions(), partial(self._report, name)
        self._write(name, trained_caller_network(body, self._corpus, self._passes, self._stored(name), report))

    def _write(self, name: str, arrays: Arrays) -> None:
        with replacing(WEIGHTS / f"{name}.npz") as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays | {"material": np.array(self._digest, "S")})
        self._report(name, "written")

    def _write_the_english(self) -> None:
        english = self._corpus.english
        with replacing(ENGLISH) as scratch:
            scratch.write_text(
                "".join(f"{n} {' '.join(words)}\n" for n, words in groupby(english, english.get)), "utf-8"
            )

    def _report(self, name: str, text: str) -> None:
        print(f"{time.monotonic() - self._started:4.0f} s  {name}: {text}", flush=True)
