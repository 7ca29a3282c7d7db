"""Opening users' files, and writing files whole or not at all."""

import os
import re
import secrets
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

import charset_normalizer

from . import limits
from .errors import InputError, nearest, quoted

_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SQLITE = b"SQLite format 3\0"
_SCRATCH = re.compile(r"\..+\.(?:(\d{1,9})-)?[0-9a-f]{8}\.part", re.DOTALL)
"""The name of a scratch file. Its group is the id of the process that writes it."""


def existing(path: str | Path) -> Path:
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    if not path.is_file():
        siblings = [other.name for other in path.parent.glob("*") if other.suffix == path.suffix]
        close = nearest(path.name, siblings)
        raise InputError(f"there is no file {path}." + (f" The nearest is {quoted(close)}." if close else ""))
    return path


def refuse_pickle(path: Path) -> None:
    with path.open("rb") as file:
        is_pickle = re.match(rb"\x80[\x02-\x05]", file.read(2))
    if is_pickle or {".pkl", ".pickle", ".joblib", ".sav"} & {suffix.lower() for suffix in path.suffixes}:
        raise InputError(
            f"{path} is a pickle, which can run any code when it is opened, so whyrisk never opens one. "
            "Export the model instead, with `save_model` for LightGBM or XGBoost or as ONNX with skl2onnx, "
            "and run `whyrisk wrap` on that. Or load it yourself in Python, and call `whyrisk.models.wrap`."
        )


def decoded(data: bytes, name: str) -> charset_normalizer.CharsetMatch:
    matches = charset_normalizer.from_bytes(data, cp_isolation=_USUAL_ENCODINGS, threshold=1.0)
    match = min(matches, key=lambda found: found.encoding == "cp1252", default=None)  # Nearly any bytes fit that one.
    if match is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return match


def read_text(path: str | Path, limit: int = limits.DOCUMENT_BYTES) -> str:
    path = existing(path)
    limits.check(f"the size of {path} in bytes", path.stat().st_size, limit)
    return str(decoded(path.read_bytes(), str(path)))


def _check_place(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder.")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}.")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(_SQLITE)) == _SQLITE:
                raise InputError(f"cannot write {path}: it is a log or a database, and those are never replaced.")


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _prepare(folder: Path, what: str | Path) -> None:
    """Check that the folder is writable, and remove the scratch files that killed runs left in it."""
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write {what}: {error.strerror}.") from error
    for scratch in folder.glob(".*.part") if os.name == "posix" else ():
        if (found := _SCRATCH.fullmatch(scratch.name)) and not (found[1] and _is_running(int(found[1]))):
            with suppress(OSError):
                scratch.unlink()


def check_writable(path: str | Path, *inputs: str | Path | None) -> None:
    """Refuse, before any long work, an output that cannot be written or would replace an input or a log."""
    _check_place(path := Path(path))
    if any(source and Path(source).resolve() == path.resolve() for source in inputs):
        raise InputError(f"cannot write {path}: this command also reads or writes that file.")
    if path.is_file() or not path.exists():
        _prepare(path.resolve().parent, path)


@contextmanager
def replacing(path: str | Path, is_private: bool = False) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block ends well.

    A private file holds customers' data, and only its owner may read it, from its first byte on.
    """
    _check_place(path := Path(path).resolve())
    if path.exists() and not path.is_file():  # A device or a pipe is written to, never replaced.
        yield path
        return
    scratch = path.with_name(f".{path.name[:100]}.{os.getpid()}-{secrets.token_hex(4)}.part")
    try:
        scratch.touch(0o600 if is_private else 0o666, exist_ok=False)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists() and not is_private:
            scratch.chmod(path.stat().st_mode)
        scratch.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}.") from error
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: str | Path, text: str, is_private: bool = False) -> None:
    with replacing(path, is_private) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def unused_name(path: Path) -> Path:
    """This path or, if it is taken, the first free one with -2, -3 and so on."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(candidate for candidate in chain([path], numbered) if not candidate.exists())


def folder_for(path: str | Path) -> Path:
    """A folder for customers' files. It is made for its owner alone if need be, and refused if it is not writable."""
    try:
        Path(path).mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}.") from error
    _prepare(Path(path), f"to {path}")
    return Path(path)


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn any error in the block into an `InputError` that says the file is damaged, or is not of this `kind`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:  # A damaged archive can fail in any layer of these libraries.
        raise InputError(f"{path} is damaged, or is not {kind}: {error}") from error
