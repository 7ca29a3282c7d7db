"""What users' programs may rely on. A release may add to these lists, and never takes from them."""

import argparse
import inspect

import pytest

from whyrisk import chat, explainers, models
from whyrisk.chat.commands.kinds import INTENTS
from whyrisk.chat.shells.cli.arguments import build_parser

READING = "--encoding --decimal --dates --query --sheet"
TALKING = "--cases --case --store --cutoff --ssc --reference --templates --agent --log --recorded --accept --margin"
READER = "--reader --reader-model --reader-timeout"
TALKING += f" --letterhead {READING} {READER}"
COMMANDS = {
    "whyrisk": "--version",
    "whyrisk chat": f"model --web --port --host --public-url --no-token --user-header --frame-origin {TALKING}",
    "whyrisk ask": f"model questions --json --notices --tables {TALKING}",
    "whyrisk replay": f"model script --record --json --notices --tables {TALKING}",
    "whyrisk serve": f"model --host --port {TALKING}",
    "whyrisk fit": "table --target --risky -o --output --dictionary --write-dictionary --ignore --method --encoder "
    f"--cutoff --seed --joint {READING}",
    "whyrisk wrap": "their_model table --target --risky -o --output --dictionary --write-dictionary --predicts "
    f"--recorded --categorical --missing --iterations --scale --cutoff {READING}",
    "whyrisk score": f"model table -o --output --reasons --cutoff --reference --recorded --accept --details {READING}",
    "whyrisk notices": "model cases -o --output --cutoff --ssc --reference --templates --agent --log --recorded "
    f"--accept --margin --letterhead {READING}",
    "whyrisk report": f"model --cases -o --output {READING}",
    "whyrisk judge": f"calls --model --cases --misses --json --jobs {READER}",
    "whyrisk users": "",
    "whyrisk users add": "--role name --store",
    "whyrisk users list": "--store",
    "whyrisk users remove": "name --store",
    "whyrisk log": "",
    "whyrisk log show": "file --case --agent --since",
    "whyrisk log export": "file --case --agent --since --alternatives",
    "whyrisk log verify": "file --model",
    "whyrisk log erase": "file --case --before --name --store --yes",
    "whyrisk mcp": f"model --role {TALKING}",
}
PARAMETERS = {
    models.load: "model",
    models.CAMClassifier: "dictionary risky method encoder cutoff random_state joint",
    models.wrap: "model table target risky predicts scale dictionary cutoff recorded categorical missing iterations",
    models.CAMClassifier.fit: "self X y sample_weight",
    models.CAMClassifier.save: "self path",
    models.CausalModel: "variables outcome cutoff description better",
    models.CausalModel.evaluate: "self inputs do",
    chat.Conversation: "model cases case cutoff ssc reference templates agent log encoding decimal dates notify "
    "recorded margin query letterhead sheet accept role store reader reader_model reader_timeout",
    chat.Conversation.run: "self",
    chat.Conversation.ask: "self text case",
    chat.Conversation.for_user: "self name role",
    chat.Conversation.resumed: "self state",
    chat.Conversation.suggestions: "self",
    explainers.Scorer.of: "model cutoff reference cases",
    explainers.Scorer.case: "self row",
    explainers.Scorer.verdict: "self case",
    explainers.Situation: "model inputs do",
    explainers.Situation.sweep: "self source target",
    explainers.argue: "situation mould variables",
    explainers.compare: "scorer first second",
    explainers.factors: "scorer case",
    explainers.influences: "situation variables",
    explainers.recourse: "scorer case only exclude most margin",
    explainers.rx: "situation variables",
    explainers.score: "scorer table reasons accept",
    explainers.to_dot: "graph",
    explainers.to_json: "graph",
    explainers.why: "scorer case node form",
}


def arguments_of(parser):
    found = {parser.prog: []}
    for action in parser._actions[1:]:
        if isinstance(action, argparse._SubParsersAction):
            found |= {name: flags for child in action.choices.values() for name, flags in arguments_of(child).items()}
        else:
            found[parser.prog] += action.option_strings or [action.dest]
    return found


def test_commands_and_flags():
    assert arguments_of(build_parser()) == {command: flags.split() for command, flags in COMMANDS.items()}


def test_exported_names():
    assert chat.__all__ == ["Conversation"]
    assert models.__all__ == ["CAMClassifier", "CausalModel", "InputError", "load", "wrap"]
    names = "REINFORCEMENT Scorer Situation argue compare factors influences recourse rx score to_dot to_json why"
    assert explainers.__all__ == names.split()


@pytest.mark.parametrize("function", PARAMETERS, ids=lambda function: function.__qualname__)
def test_parameters(function):
    assert list(inspect.signature(function).parameters) == PARAMETERS[function].split()


def test_intents_and_the_keys_of_a_turn(loans):
    intents = (
        "open show decision why path effect edges what_if recourse compare importance count statistic labels "
        "performance mistakes interactions define about say notice dispute more undo reset social clarify "
        "unknown status options rates reasons cutoff fairness drift close reopen rules version versus other total"
    )
    assert set(INTENTS) == set(intents.split())
    turn = loans.ask("/why").to_json()
    keys = "text understood answer case risk risky hypothetical reasons factors edges plans seconds commands parts"
    assert set(turn) == {*keys.split(), "read_by", "read_as", "alternatives"}
    assert list(turn["understood"]) == "intents nodes case top where join changes".split()
