"""whyrisk judge"""

import json
from argparse import Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from ....models.base.errors import InputError
from ....templates.describing import plain
from ...conversation import Conversation
from ...judging.judge import SHIPPED, Judged, Line, calls_in, followed
from .output import notify


def _played(opening: Conversation, call: list[Line]) -> list[Judged]:
    turns: list[Judged] = []
    for judged in followed(opening, call):
        if judged.turn.reader_fault == "paused":
            cause = turns[-1].turn.how_read.splitlines()[0] if turns and turns[-1].turn.reader_fault else ""
            raise InputError(f"the language model's server keeps failing, so it cannot be scored. {cause}".strip())
        turns.append(judged)
    return turns


def _figures(turns: list[Judged]) -> dict[str, float]:
    """A turn that the built-in reader read in a language model's place is `unusable`, whatever came of it."""
    verdicts = Counter("unusable" if judged.turn.reader_fault else judged.verdict for judged in turns)
    within_reach = sum(judged.is_within_reach and not judged.turn.reader_fault for judged in turns)
    return {
        "turns": len(turns),
        **{name: verdicts[name] / len(turns) for name in ("right", "asked", "unusable")},
        "wrong": (verdicts["wrong"] + verdicts["strayed"]) / len(turns),
        "strayed": verdicts["strayed"],
        "right_or_offered": within_reach / len(turns),
        "seconds": median(judged.turn.seconds for judged in turns),
    }


def _print(name: str, turns: list[Judged], options: Namespace) -> None:
    figures = _figures(turns)
    if options.json:
        print(json.dumps({"calls": name, **figures}), flush=True)
        return
    kinds = ("right", "asked", "wrong", "unusable") if options.reader else ("right", "asked", "wrong")
    print(
        f"{plain(name)}: {', '.join(f'{figures[kind]:.1%} {kind}' for kind in kinds)}, of {len(turns)} turns;",
        f"{figures['right_or_offered']:.1%} right or among the alternatives; strayed {figures['strayed']} times;",
        f"median {1000 * figures['seconds']:,.0f} ms",
        flush=True,
    )


def _report_misses(turns: list[Judged]) -> None:
    for judged in (judged for judged in turns if judged.verdict != "right" or judged.turn.reader_fault):
        (text, readings), turn = judged.line, judged.turn
        notify(f"{turn.reader_fault or judged.verdict}: {text} => {' || '.join(readings)}")
        notify(f"  {' && '.join(turn.commands) or turn.answer}")


def judge(options: Namespace) -> None:
    files = [(path, calls_in(path)) for path in map(Path, options.calls or SHIPPED)]
    reader = {name: getattr(options, name) for name in ("reader", "reader_model", "reader_timeout")}
    every_turn: list[Judged] = []
    for path, calls in files:
        opening = Conversation(options.model or path.stem, cases=options.cases, agent="desk", notify=notify, **reader)
        threads = ThreadPoolExecutor(options.jobs)
        try:
            turns = [judged for call in threads.map(partial(_played, opening), calls) for judged in call]
        finally:
            threads.shutdown(cancel_futures=True)
        if options.misses:
            _report_misses(turns)
        _print(path.stem, turns, options)
        every_turn += turns
    if len(files) > 1:
        _print("all", every_turn, options)
