"""Sentence embeddings, computed on this machine. A model is downloaded once, then read from the cache."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from .errors import InputError, quoted, require_extra

Encoder = Callable[[Sequence[str]], np.ndarray]
"""From texts to unit vectors, a row each."""

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"
_DEFAULT_AS_ONNX = "Xenova/all-MiniLM-L6-v2"
_ONNX_FILES = ("tokenizer.json", "onnx/model.onnx")
_SECONDS_TO_CONNECT = 3
_LONGEST_TEXT = 256


def _quieten_libraries() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")


def _require_hub(repository: str, file: str) -> None:
    """The hub's client retries for half a minute, so ask once, and wait only seconds."""
    import huggingface_hub

    outcome: list[Exception | None] = []

    def ask() -> None:
        try:
            huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(repository, file))
            outcome.append(None)
        except Exception as error:  # Each HTTP client that the hub has used raises its own errors.
            outcome.append(error)

    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(_SECONDS_TO_CONNECT)
    if outcome != [None]:
        cause = type(outcome[0]).__name__ if outcome else "no answer"
        raise InputError(f"the encoder {quoted(repository)} is not on this machine and cannot be fetched ({cause}).")


def _onnx_file(file: str) -> str:
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(_DEFAULT_AS_ONNX, file)
    if isinstance(cached, str):
        return cached
    _require_hub(_DEFAULT_AS_ONNX, file)
    try:
        return huggingface_hub.hf_hub_download(_DEFAULT_AS_ONNX, file)
    except Exception as error:
        raise InputError(f"the download of the encoder {quoted(_DEFAULT_AS_ONNX)} failed: {error}") from error


@cache
def onnx_encoder() -> Encoder:
    """The default encoder without torch: the same vectors, and a start in half a second."""
    _quieten_libraries()
    tokenizer_file, model_file = map(_onnx_file, _ONNX_FILES)
    import onnxruntime
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(tokenizer_file)
    tokenizer.no_padding()
    tokenizer.enable_truncation(_LONGEST_TEXT)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Short texts gain nothing from more.
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model_file, options, providers=["CPUExecutionProvider"])

    def vector(text: str) -> np.ndarray:
        ids = np.array([tokenizer.encode(text.encode(errors="replace").decode()).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = np.asarray(session.run(None, inputs)[0])[0].mean(axis=0)
        return mean / np.linalg.norm(mean)

    return lambda texts: np.array([vector(text) for text in texts])


def known_words() -> list[str]:
    """The English words that the default encoder holds whole."""
    import tokenizers

    vocabulary = tokenizers.Tokenizer.from_file(_onnx_file(_ONNX_FILES[0])).get_vocab()
    return sorted(word for word in vocabulary if word.isascii() and word.isalpha())


@cache
def sentence_transformer(name: str) -> Encoder:
    """Any sentence-transformers model, by its name on the hub or its folder."""
    require_extra("train", "sentence_transformers", f"the encoder {quoted(name)}")
    _quieten_libraries()
    import transformers
    from sentence_transformers import SentenceTransformer

    transformers.logging.disable_progress_bar()
    try:
        try:
            model = SentenceTransformer(name, device="cpu", local_files_only=True)
        except (OSError, ValueError):
            if Path(name).exists():
                raise
            _require_hub(name if "/" in name else f"sentence-transformers/{name}", "config.json")
            model = SentenceTransformer(name, device="cpu")
    except (OSError, ValueError) as error:
        cause = str(error) if isinstance(error, InputError) else f"the encoder {quoted(name)} does not load: {error}"
        raise InputError(f"{cause} The default is {quoted(DEFAULT)}.") from error
    return lambda texts: np.asarray(model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False))
