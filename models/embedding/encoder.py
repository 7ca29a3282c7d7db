"""Sentence embeddings, computed on this machine. A model is downloaded once, then read from the cache."""

import hashlib
import io
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ..base import limits
from ..base.errors import InputError, quoted, require_extra
from . import hub

Encoder = Callable[[Sequence[str]], np.ndarray]
"""From texts to unit vectors, a row each."""

Differences = Mapping[str, tuple[np.ndarray, np.ndarray]]
DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"
REVISION_OF_THE_DEFAULT = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_TOKENIZER_FILE, _MODEL_FILE = "tokenizer.json", "onnx/model.onnx"
_LONGEST_TEXT, _PIECES_OF_A_WORD = 256, 4


def is_on_this_machine() -> bool:
    return all(hub.cached(file) for file in (_TOKENIZER_FILE, _MODEL_FILE))


@cache
def word_pieces() -> Any:
    """The default encoder's tokenizer."""
    hub.quieten_libraries()
    import tokenizers

    tokenizer = hub.loaded(_TOKENIZER_FILE, tokenizers.Tokenizer.from_file)
    tokenizer.no_padding()
    tokenizer.enable_truncation(_LONGEST_TEXT)
    return tokenizer


def onnx_session(model: str | bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Short texts gain nothing from more.
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _hidden(session: Any, pieces: Sequence[int], **others: np.ndarray) -> np.ndarray:
    ids = np.array([pieces], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return np.asarray(session.run(None, inputs | others)[0])[0]


@cache
def onnx_encoder() -> Encoder:
    """The default encoder without torch: the same vectors, and a start in half a second."""
    tokenizer, session = word_pieces(), hub.loaded(_MODEL_FILE, onnx_session)

    def vector(text: str) -> np.ndarray:
        mean = _hidden(session, tokenizer.encode(text.encode(errors="replace").decode()).ids).mean(axis=0)
        return mean / np.linalg.norm(mean)

    return lambda texts: np.array([vector(text) for text in texts])


def kept_vectors(texts: Sequence[str]) -> np.ndarray:
    """From the default encoder, for texts that are the same at every start, such as a model's names."""

    def made() -> bytes:
        np.save(file := io.BytesIO(), onnx_encoder()(texts))
        return file.getvalue()

    def load(source: str | bytes) -> np.ndarray:
        return np.load(source if isinstance(source, str) else io.BytesIO(source), allow_pickle=False)

    return hub.derived(f"names-{hashlib.sha256(ascii(list(texts)).encode()).hexdigest()[:32]}.npy", made, load)


def pieces_of(words: Sequence[str]) -> tuple[list[int], np.ndarray]:
    """The encoder's pieces for these words, and a matrix of ones from each piece to its word."""
    tokenizer = word_pieces()
    start, unknown, end = map(tokenizer.token_to_id, ("[CLS]", "[UNK]", "[SEP]"))
    each = [
        tokenizer.encode(word.encode(errors="replace").decode(), add_special_tokens=False).ids[:_PIECES_OF_A_WORD]
        or [unknown]
        for word in words
    ]
    limits.check("the number of word pieces in that question", sum(map(len, each)), limits.QUESTION_PIECES)
    owners = [-1, *(at for at, pieces in enumerate(each) for _ in pieces), -1]
    return [start, *chain(*each), end], np.equal.outer(owners, range(len(words))).astype(np.float32)


def _adapted(differences: Differences) -> bytes:
    import onnx

    model = hub.loaded(_MODEL_FILE, onnx.load)
    graph, weights = model.graph, {tensor.name: tensor for tensor in model.graph.initializer}
    by_name = {node.name: node for node in graph.node}
    for name, (down, up) in differences.items():
        tensor = weights[by_name["/" + re.sub(r"\.(?!\d)", "/", name) + "/MatMul"].input[1]]
        tensor.raw_data = (onnx.numpy_helper.to_array(tensor) + down.T @ up.T).astype("<f4").tobytes()
    adding = by_name["/embeddings/Add"]
    graph.node.append(onnx.helper.make_node("Add", [adding.input[1], "added"], ["with_added"]))
    adding.input[1] = "with_added"
    graph.input.append(onnx.helper.make_tensor_value_info("added", onnx.TensorProto.FLOAT, None))
    return model.SerializeToString()


def adapted_encoder(differences: Differences) -> Callable[[Sequence[str], np.ndarray], np.ndarray]:
    """The default encoder with the product of two thin matrices added to each named layer's weights.

    It takes words and a vector to add to each one's embedding, and gives each word's vector in its context.
    """
    onnx_encoder()  # A reading needs both, so a fault in either must show now.
    digest = hashlib.sha256(
        b"".join(half.tobytes()[::97] for pair in differences.values() for half in pair)
    ).hexdigest()
    session = hub.derived(f"adapted-{digest[:16]}.onnx", lambda: _adapted(differences), onnx_session)

    def encode(words: Sequence[str], added: np.ndarray) -> np.ndarray:
        pieces, owners = pieces_of(words)
        return (owners / owners.sum(axis=0)).T @ _hidden(session, pieces, added=(owners @ added)[None])

    return encode


def known_words() -> list[str]:
    """The English words that the default encoder holds whole."""
    return sorted(word for word in word_pieces().get_vocab() if word.isascii() and word.isalpha())


@cache
def sentence_transformer(name: str) -> Encoder:
    """Any sentence-transformers model, by its name on the hub or its folder."""
    require_extra("train", "sentence_transformers", f"the encoder {quoted(name)}")
    hub.quieten_libraries()
    import transformers
    from sentence_transformers import SentenceTransformer

    revision = REVISION_OF_THE_DEFAULT if name == DEFAULT else None
    transformers.logging.disable_progress_bar()
    try:
        try:
            model = SentenceTransformer(name, device="cpu", revision=revision, local_files_only=True)
        except (OSError, ValueError):
            if Path(name).exists():
                raise
            hub.require_hub(name if "/" in name else f"sentence-transformers/{name}", "config.json", revision)
            model = SentenceTransformer(name, device="cpu", revision=revision)
    except (OSError, ValueError) as error:
        cause = str(error) if isinstance(error, InputError) else f"the encoder {quoted(name)} does not load: {error}"
        raise InputError(f"{cause} The default is {quoted(DEFAULT)}.") from error
    return lambda texts: np.asarray(model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False))
