"""The default encoder's files: fetched once from the model hub, at one revision, and then read from its cache."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ..base.errors import InputError, quoted
from ..base.files import replacing

T = TypeVar("T")
REPOSITORY, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
"""The reader of questions was trained on this revision's vectors."""


def quieten_libraries() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")


def require_hub(repository: str, file: str, revision: str | None = None) -> None:
    """Fail at once if the hub is out of reach. A download would retry for half a minute."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(repository, file, revision=revision))
    except Exception as error:  # Each HTTP client that the hub has used raises different errors.
        cause = type(error).__name__
        raise InputError(
            f"the encoder {quoted(repository)} is not on this machine and cannot be fetched ({cause})."
        ) from error


def cached(file: str) -> str | None:
    """The file's path in the hub's cache, or None if it has not been fetched."""
    quieten_libraries()
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(REPOSITORY, file, revision=REVISION)
    return path if isinstance(path, str) else None


def loaded(file: str, load: Callable[[str], T]) -> T:
    """Load one of the encoder's files. One that is missing, or does not load, is fetched first."""
    if path := cached(file):
        with suppress(Exception):  # The libraries that read these files share no class of error.
            return load(path)
    from huggingface_hub import hf_hub_download

    try:
        require_hub(REPOSITORY, file, REVISION)
        return load(hf_hub_download(REPOSITORY, file, revision=REVISION, force_download=bool(path)))
    except Exception as error:
        if path:
            raise InputError(
                f"the encoder's file {path} is damaged, and could not be fetched again. Run whyrisk once with "
                "the model hub in reach, or copy that file from another machine."
            ) from error
        if isinstance(error, InputError):
            raise
        raise InputError(f"the download of the encoder {quoted(REPOSITORY)} failed: {error}") from None


def derived(name: str, make: Callable[[], bytes], load: Callable[[str | bytes], T]) -> T:
    """Load something that is computed from the encoder. It is kept in the hub's folder for assets, if writable."""
    quieten_libraries()
    from huggingface_hub import constants

    path = Path(constants.HF_ASSETS_CACHE, "whyrisk", REVISION[:12], name)
    with suppress(Exception):
        return load(str(path))
    content = make()
    with suppress(OSError, InputError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    return load(content)
