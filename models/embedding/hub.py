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
    """A download retries for half a minute where there is no network, and this asks once."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(repository, file, revision=revision))
    except Exception as error:  # Each HTTP client that the hub has used raises different errors.
        cause = type(error).__name__
        raise InputError(
            f"the encoder {quoted(repository)} is not on this machine and cannot be fetched ({cause})."
        ) from error


def cached(file: str) -> Path:
    """Where the hub's client keeps it. Importing the client to ask would take longer than loading the file."""
    quieten_libraries()
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, f"models--{REPOSITORY.replace('/', '--')}", "snapshots", REVISION, file)


def loaded(file: str, load: Callable[[str], T]) -> T:
    """A file that is missing, or does not load, is fetched."""
    with suppress(Exception):  # The libraries that read these files share no class of error.
        return load(str(cached(file)))
    from huggingface_hub import hf_hub_download

    is_damaged = cached(file).exists()
    try:
        require_hub(REPOSITORY, file, REVISION)
        return load(hf_hub_download(REPOSITORY, file, revision=REVISION, force_download=is_damaged))
    except Exception as error:
        if is_damaged:
            raise InputError(
                f"the encoder's file {cached(file)} is damaged, and could not be fetched again. Run whyrisk once with "
                "the model hub in reach, or copy that file from another machine."
            ) from error
        raise (
            error
            if isinstance(error, InputError)
            else InputError(f"the download of the encoder {quoted(REPOSITORY)} failed: {error}")
        ) from None


def derived(name: str, make: Callable[[], bytes], load: Callable[[str | bytes], T]) -> T:
    """Something that is worked out from the encoder, and kept beside it where that can be done."""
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
