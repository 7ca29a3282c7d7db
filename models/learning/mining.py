"""Proposing concepts: groups of features whose descriptions mean similar things, and names for those groups."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..base.errors import InputError
from ..columns.column import Column
from ..columns.words import readable_name, without_asides
from ..embedding.encoder import DEFAULT, onnx_encoder, sentence_transformer
from .grouping import Group, clusters, pairs
from .naming import names_for, shared_words, would_hide_a_trait

NO_ENCODER = "none"
_MOST_IN_A_CONCEPT = 30


@dataclass(frozen=True)
class Mining:
    """A way to propose concepts, and to judge them."""

    groups: Callable[[list[str]], list[Group]]
    """From the nodes' descriptions to candidate groups."""
    names: Callable[[list[str]], Iterable[str]]
    """From a group's labels to its possible names."""
    layers: int
    allows_for_noise: bool
    """Whether a concept is still kept if the AUC falls by no more than the standard error of that fall."""


def by_clusters(features: Sequence[Column], encoder: str | None = None) -> Mining:
    """One layer of concepts, each a cluster of descriptions. The default encoder needs no torch."""
    labels = {column.description: column.label for column in features}
    everything = [column.description for column in features]

    def groups(descriptions: list[str]) -> list[Group]:
        vectors = _embedded([without_asides(text) for text in _as_words(everything, features)], encoder)
        centred = vectors - vectors.mean(axis=0)
        return [
            group
            for group in clusters(centred[[everything.index(text) for text in descriptions]])
            if len(group.members) <= _MOST_IN_A_CONCEPT
            and not would_hide_a_trait([labels[descriptions[member]] for member in group.members])
        ]

    return Mining(groups, names_for, layers=1, allows_for_noise=True)


def by_pairs(features: Sequence[Column], encoder: str | None = None) -> Mining:
    """The CAM paper's way: similar nodes are paired, layer upon layer."""
    return Mining(
        lambda descriptions: pairs(_embedded(_as_words(descriptions, features), encoder or DEFAULT)),
        lambda labels: chain(shared_words(labels), names_for(labels)),
        layers=len(features),
        allows_for_noise=False,
    )


def _as_words(descriptions: list[str], features: Sequence[Column]) -> list[str]:
    """The descriptions, with any that is only a column's name split into its words."""
    names = {column.name for column in features if column.description == column.name}
    return [readable_name(text) if text in names else text for text in descriptions]


def _embedded(texts: list[str], encoder: str | None) -> np.ndarray:
    """With no encoder named, the default one runs as ONNX. A named one needs torch."""
    try:
        encode = onnx_encoder() if encoder is None else sentence_transformer(encoder or DEFAULT)
    except InputError as error:
        raise InputError(f"{error} With --encoder {NO_ENCODER}, no concepts are mined.") from error
    return encode(texts)
