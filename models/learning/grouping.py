"""Semantic mining: agglomerative clustering of descriptions, above a threshold μ of cosine similarity."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

PAPER_THRESHOLD = 0.55
CENTRED_THRESHOLD = 0.2
"""The threshold for vectors with their mean taken off, whose similarities run lower."""


@dataclass(frozen=True)
class Group:
    members: tuple[int, ...]
    """Positions among the vectors, the most central first."""
    similarity: float


def _cluster(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    # Rounded so that the last bits of two encoders' arithmetic do not break a tie differently.
    similarities = (unit @ unit.T).astype(float).round(4)
    distances = squareform(np.clip(1 - similarities, 0, 2), checks=False)
    return similarities, linkage(distances, "average")


def pairs(vectors: np.ndarray) -> list[Group]:
    """The merges of two single descriptions."""
    _, merges = _cluster(vectors)
    return [
        Group((int(first), int(second)), float(1 - distance))
        for first, second, distance, size in merges
        if size == 2 and 1 - distance > PAPER_THRESHOLD
    ]


def clusters(centred_vectors: np.ndarray) -> list[Group]:
    """Groups of any size."""
    similarities, merges = _cluster(centred_vectors)
    numbers = fcluster(merges, 1 - CENTRED_THRESHOLD, "distance")
    groups = []
    for number in dict.fromkeys(numbers.tolist()):
        members = np.flatnonzero(numbers == number)
        if len(members) > 1:
            within = similarities[np.ix_(members, members)]
            central_first = members[np.argsort(-within.sum(axis=1).round(3), kind="stable")]
            groups.append(Group(tuple(central_first.tolist()), float(squareform(within, checks=False).mean())))
    return groups
