"""The stored weights belong to the material and the code that are here."""

import numpy as np
import pytest

from whyrisk.chat.commands.kinds import KINDS
from whyrisk.chat.conversation import context_of
from whyrisk.chat.dialogue.thread import Thread
from whyrisk.chat.language.lexicon import Lexicon
from whyrisk.chat.language.vocabulary import english
from whyrisk.chat.readers.builtin.linking import Linker
from whyrisk.chat.readers.builtin.ranking import features_of
from whyrisk.chat.readers.builtin.reader import readings_of
from whyrisk.chat.readers.builtin.roles import ROLES
from whyrisk.chat.readers.builtin.signals import signals_of
from whyrisk.chat.readers.builtin.tagging import TaggedMessage
from whyrisk.chat.readers.networks import Network, stored_arrays
from whyrisk.chat.training.bodies import Convolutions
from whyrisk.chat.training.corpus import Table, as_written
from whyrisk.chat.training.material import digest_of_the_material, read_calls
from whyrisk.chat.training.tagger import Tagger

RETRAIN = "Run `python -m whyrisk.chat.training`."


@pytest.mark.parametrize("name", ["full", "spelling", "caller", "caller_spelling"])
def test_the_weights_were_trained_on_this_material(name):
    assert stored_arrays(name)["material"].astype(str) == digest_of_the_material(), RETRAIN


@pytest.mark.parametrize("name", ["full", "spelling"])
def test_the_weights_know_every_kind_role_and_feature(loans, name):
    network, context = Network(stored_arrays(name)), context_of(loans)
    lexicon, thread = Lexicon(context.model, context.resources.source, english()), Thread(context.state)
    tokens = lexicon.tokenise("what if she borrowed 2k less")
    tagged = TaggedMessage(tokens, linker := Linker(lexicon, network), thread)
    features = features_of(readings_of(tagged, tagged.requests[0], context), linker, context)
    assert set(features) == set(network.names("readings")), RETRAIN
    assert set(linker.evidence(tokens, tagged.requests[0], "set", thread)[1]) == set(network.names("links")), RETRAIN
    assert set(signals_of(tokens, lexicon, thread)) <= set(network.names("signals")), RETRAIN
    assert set(KINDS) <= {act.partition(".")[0] for act in network.acts} and network.roles == list(ROLES), RETRAIN


def test_training_goes_on_from_the_stored_weights_with_new_acts_and_signals():
    stored = stored_arrays("spelling")
    acts, signals = (stored[f"{layer}.names"].astype(str).tolist() for layer in ("act", "signals"))
    table = Table(read_calls("held_out")[0], english())
    examples = as_written({table: table.turns(table.calls[:3])})
    tagger = Tagger(Convolutions(), ["new act", "why.new", *acts], ["new signal", *signals], examples)
    tagger.go_on_from(stored)
    arrays = tagger.arrays()
    assert np.array_equal(arrays["act.weight"][1:], stored["act.weight"][[acts.index("why"), *range(len(acts))]])
    assert np.array_equal(arrays["signals.weight"], np.pad(stored["signals.weight"], ((0, 0), (1, 0))))
