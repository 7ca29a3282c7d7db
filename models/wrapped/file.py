"""A wrapped model's file: versioned JSON that holds the other library's model, compressed."""

import base64
import hashlib
import zlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ..base import limits
from ..base.documents import check_version, convert
from ..base.errors import InputError
from ..base.files import write_text
from .model import Description, Wrapped
from .predictor import blaming
from .sources import predictor_for

FORMAT = "whyrisk-wrapped"
VERSION = 2
_SAME_RISK = 1e-4


def _checksum(description: Description, data: bytes) -> str:
    return hashlib.sha256(msgspec.json.encode(description) + data).hexdigest()


def save_wrapped(model: Wrapped, path: str | Path) -> None:
    if (data := model.predictor.stored()) is None:
        raise InputError(
            f"this {model.origin.name} lives only in Python, and cannot be saved. Export it as ONNX, and wrap that."
        )
    document = {"format": FORMAT, "version": VERSION, "checksum": _checksum(model.description, data)}
    document |= msgspec.to_builtins(model.description) | {"model": base64.b64encode(zlib.compress(data)).decode()}
    text = msgspec.json.format(msgspec.json.encode(document), indent=1).decode() + "\n"
    limits.check("the size of the wrapped model's file in bytes", len(text.encode()), limits.DOCUMENT_BYTES)
    write_text(path, text)


def wrapped_in(document: dict[str, Any], name: str) -> Wrapped:
    """Nothing of a damaged file reaches the other library."""
    check_version(document.pop("version", None), VERSION, name)
    checksum, packed = document.pop("checksum", None), document.pop("model", "")
    description = convert(document, Description, name)
    with blaming(f"{name} is damaged"):
        data = zlib.decompressobj().decompress(base64.b64decode(packed, validate=True), limits.THEIR_MODEL_BYTES)
        if checksum != _checksum(description, data):
            raise InputError(
                f"{name} is damaged or was edited: it does not match its checksum. Run `whyrisk wrap` again."
            )
        model = Wrapped(description, predictor_for(description.origin.library, data, description.origin.scale))
        gap = np.abs(model.risks(model.logits(model.background)) - description.background_risks).max()
    if gap > _SAME_RISK:
        raise InputError(
            f"{name} gives other risks here than when it was wrapped, by up to {gap:.2g}. "
            f"Install the version of {description.origin.name} that it was wrapped with, or wrap it again."
        )
    return model
