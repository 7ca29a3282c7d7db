"""A wrapped model's file: versioned JSON that holds its description and the other library's model, compressed."""

import base64
import hashlib
import zlib
from pathlib import Path
from typing import Any

import msgspec

from ..base import limits
from ..base.documents import check_version, convert
from ..base.errors import InputError
from ..base.files import write_text
from .description import Description
from .migration import from_version_2
from .predictor import Predictor, as_input_error
from .sources import predictor_for

FORMAT = "whyrisk-wrapped"
VERSION = 3


def _checksum(description: Description, data: bytes) -> str:
    return hashlib.sha256(msgspec.json.encode(description) + data).hexdigest()


def write_wrapped(description: Description, predictor: Predictor, path: str | Path) -> None:
    if (data := predictor.stored()) is None:
        raise InputError(
            f"this {predictor.name} lives only in Python, and cannot be saved. Export it as ONNX, and wrap that."
        )
    if description.training.rows == 1:
        raise InputError("the sample has one row, which the file would give away. Wrap the model with more.")
    # Which defaults msgspec omits depends on how an object was made, so the checksum is of one that was decoded.
    description = msgspec.json.decode(msgspec.json.encode(description), type=Description)
    document = {"format": FORMAT, "version": VERSION, "checksum": _checksum(description, data)}
    document |= msgspec.to_builtins(description) | {"model": base64.b64encode(zlib.compress(data)).decode()}
    text = msgspec.json.format(msgspec.json.encode(document), indent=1).decode() + "\n"
    limits.check("the size of the wrapped model's file in bytes", len(text.encode()), limits.DOCUMENT_BYTES)
    write_text(path, text)


def read_wrapped(document: dict[str, Any], name: str) -> tuple[Description, Predictor]:
    """The checksum is checked first, so that nothing of a damaged file reaches the other library."""
    check_version(version := document.pop("version", None), VERSION, name)
    checksum, packed = document.pop("checksum", None), document.pop("model", "")
    description = convert(document, Description, name)
    with as_input_error(f"{name} is damaged"):
        data = zlib.decompressobj().decompress(base64.b64decode(packed, validate=True), limits.THEIR_MODEL_BYTES)
        if checksum != _checksum(description, data):
            raise InputError(
                f"{name} is damaged or was edited: it does not match its checksum. Run `whyrisk wrap` again."
            )
        predictor = predictor_for(description.origin.library, data, description.origin.scale)
        return from_version_2(description, predictor) if version < VERSION else description, predictor
