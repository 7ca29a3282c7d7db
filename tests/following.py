"""Judging whole calls. A line of a file in calls/ is `what was typed => the slash commands that would serve`.

`||` parts readings that serve equally, `&&` joins the commands of one, and `?` means that nothing should be done.
After a miss the call goes on from the first reading, so that it counts once.
"""

from collections import Counter

EDITS = {"open", "close", "reopen", "what_if", "undo", "reset", "decision", "social"}
"""Their effect, or what they would report, shows in where the call stands."""


def calls_in(path):
    for call in path.read_text("utf-8").split("==")[1:]:
        lines = (line.split(" => ") for line in call.splitlines()[1:] if line.strip())
        yield [(text, [reading.strip() for reading in readings.split("||")]) for text, readings in lines]


def fork(chat, text):
    other = chat.resumed(chat.state)
    return other, other.ask(text.replace(" && ", "\n"))


def standing(chat):
    """The case, its what-ifs and the limits on advice, in the bot's own words."""
    state, turn = chat.state, fork(chat, "/decision")[1]
    return turn.case, turn.hypothetical, turn.risk, set(state.get("only", ())), set(state.get("exclude", ()))


def subject(chat):
    last = chat.state.get("last", {})
    group = last.get("group")
    return (
        set(last.get("nodes", ())),
        last.get("by"),
        last.get("other"),
        group and sorted(map(str, group.get("where", ()))),
    )


def intents(turn):
    return {command.split()[0][1:] for command in turn.commands}


def verdict(chat, text, readings):
    """`right`, `asked`, `wrong` or `strayed`, and the conversation to go on from."""
    spoken, turn = fork(chat, text)
    exact = [fork(chat, reading) for reading in readings if reading not in ("?", "/social")]
    mended = chat if readings[0] in ("?", "/social") else exact[0][0]
    if intents(turn) <= {"social"}:
        return "right" if len(exact) < len(readings) else "wrong" if turn.commands else "asked", mended
    for wanted, meant in exact:
        is_alike = intents(turn) - EDITS == intents(meant) - EDITS and standing(spoken) == standing(wanted)
        is_only_edits = intents(meant) <= EDITS and not subject(wanted)[3] and not subject(spoken)[3]
        if is_alike and (is_only_edits or subject(spoken) == subject(wanted)):
            return "right", spoken if wanted is mended else mended
    return "wrong" if turn.case in (
        None,
        chat.state.get("case"),
        *(meant.case for _, meant in exact),
    ) else "strayed", mended


def is_among_alternatives(chat, turn, readings):
    return any(verdict(chat, "\n".join(other["commands"]), readings)[0] == "right" for other in turn.alternatives)


def followed(opening, path, report=lambda *_: None, offered=None):
    """The count of each verdict. With `offered`, that counts the misses whose right reading was an alternative."""
    verdicts = Counter()
    for call in calls_in(path):
        chat = opening.resumed()
        for text, readings in call:
            before, (found, chat) = chat, verdict(chat, text, readings)
            verdicts[found] += 1
            if found != "right":
                turn = fork(before, text)[1]
                if offered is not None:
                    offered[found] += is_among_alternatives(before, turn, readings)
                report(found, text, readings, turn)
    return verdicts
