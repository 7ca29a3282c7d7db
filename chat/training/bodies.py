"""The bodies of the networks in torch, and a step of training. `readers/networks.py` runs the same sums."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...models.embedding.encoder import DEFAULT, REVISION_OF_THE_DEFAULT, kept_vectors, pieces_of
from ..readers.networks import BUCKETS, DILATIONS, grams, spelling_vectors

Item = TypeVar("Item")
_RANK = 40
_WORDS_IN_A_BATCH = 480
_WARM_UP, _RATE_OF_HEADS = 0.05, 4e-3


def padded(arrays: Sequence[np.ndarray], filler: float = 0) -> Tensor:
    shape = np.max([array.shape for array in arrays], axis=0)
    whole = np.full((len(arrays), *shape), filler, dtype=arrays[0].dtype)
    for room, array in zip(whole, arrays, strict=True):
        room[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(whole)


class _Adapted(nn.Module):
    """A frozen layer, plus the product of two thin matrices that are trained: low-rank adaptation (LoRA)."""

    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(_RANK, frozen.in_features) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, _RANK))

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        return torch.addmm(self.frozen(rows), rows @ self.down.T, self.up.T).unflatten(0, inputs.shape[:-1])


class AdaptedEncoder(nn.Module):
    """The body that uses the language model. `size` is the width of its vectors, and `rate` its learning rate."""

    size, rate = 384, 1e-3

    def __init__(self) -> None:
        super().__init__()
        from sentence_transformers import SentenceTransformer

        # Dropout inside the layers would take a third of the time.
        model: Any = SentenceTransformer(
            DEFAULT, revision=REVISION_OF_THE_DEFAULT, device="cpu", config_kwargs={"hidden_dropout_prob": 0.0}
        )[0].auto_model
        model.requires_grad_(False)
        self.embeddings, self.encoder = model.embeddings, model.encoder
        for module in list(self.encoder.modules()):
            for name, child in module.named_children():
                if isinstance(child, nn.Linear):
                    setattr(module, name, _Adapted(child))
        self.encode = kept_vectors
        self._has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16", False)  # It halves the time.
        if self._has_bfloat16:
            for module in self.encoder.modules():
                if isinstance(module, _Adapted):
                    module.frozen.bfloat16()

    def forward(self, words: Sequence[Sequence[str]], added: Tensor) -> Tensor:
        """A vector for each word of each message. `added` holds a vector for each word to add to its embedding."""
        each = [pieces_of(message) for message in words]
        ids, owners = padded([np.array(pieces) for pieces, _ in each]), padded([owners for _, owners in each])
        rows = self.embeddings(inputs_embeds=self.embeddings.word_embeddings(ids) + owners @ added)
        with torch.autocast("cpu", torch.bfloat16, enabled=self._has_bfloat16):
            for at, layer in enumerate(self.encoder.layer):
                rows = functional.dropout(rows, 0.1, self.training and at % 3 == 0)
                rows = _through(layer, rows, (ids > 0)[:, None, None, :])
        return (owners / owners.sum(1, keepdim=True).clamp(min=1)).transpose(1, 2) @ rows.float()


def _through(layer: Any, rows: Tensor, is_piece: Tensor) -> Tensor:
    """Run one transformer layer. `is_piece` is false for padding."""
    attention = layer.attention.self
    heads = (
        part(rows).unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
        for part in (attention.query, attention.key, attention.value)
    )
    query, key, value = heads
    weights = (query @ key.transpose(2, 3) / key.shape[3] ** 0.5).masked_fill(~is_piece, -1e9).softmax(3)
    rows = layer.attention.output((weights @ value).transpose(1, 2).flatten(2), rows)
    return layer.output(layer.intermediate(rows), rows)


class Convolutions(nn.Module):
    """The body for when the language model is not installed: dilated convolutions over the words' spellings."""

    size, rate = 96, 4e-3

    def __init__(self) -> None:
        super().__init__()
        self.grams = nn.EmbeddingBag(BUCKETS, self.size)
        nn.init.normal_(self.grams.weight, std=0.2)
        self.layers = nn.ModuleList(nn.Linear(4 * self.size, self.size) for _ in DILATIONS)
        self.encode = spelling_vectors

    def forward(self, words: Sequence[Sequence[str]], added: Tensor) -> Tensor:
        is_word = padded([np.ones(len(message), bool) for message in words])
        bags = [grams(word) for message in words for word in message]
        starts = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
        rows = added.clone()
        rows[is_word] += self.grams(torch.tensor([gram for bag in bags for gram in bag]), starts)
        rows = functional.layer_norm(rows, (self.size,))
        for layer, step in zip(self.layers, DILATIONS, strict=True):
            rows = functional.dropout(rows, 0.1, self.training) * is_word[..., None]
            wide, most = (
                functional.pad(rows, (0, 0, step, step)),
                rows.masked_fill(~is_word[..., None], -1e9).amax(1, True),
            )
            seen = torch.cat([wide[:, : -2 * step], rows, wide[:, 2 * step :], most.expand_as(rows)], 2)
            rows = functional.layer_norm(rows + layer(seen).relu(), (self.size,))
        return rows


Body = AdaptedEncoder | Convolutions


def batches_by_length(
    items: Sequence[Item], length: Callable[[Item], int], chance: random.Random
) -> Iterator[tuple[float, list[Item]]]:
    """Batches of messages that are about as long as each other, each with the share of the pass that it completes."""
    batches: list[list[Item]] = [[]]
    for item in sorted(items, key=lambda item: (length(item), chance.random())):
        batches += [[]] * (len(batches[-1]) * (length(item) + 3) > _WORDS_IN_A_BATCH)
        batches[-1].append(item)
    chance.shuffle(batches)
    return ((at / len(batches), batch) for at, batch in enumerate(batches, 1))


def optimiser_for(network: nn.Module, body: Body, pace: float = 1) -> torch.optim.Optimizer:
    """`pace` scales the learning rates."""
    heads = [parameter for name, parameter in network.named_parameters() if not name.startswith("body.")]
    groups = [
        {"params": [parameter for parameter in body.parameters() if parameter.requires_grad], "peak": pace * body.rate},
        {"params": heads, "peak": pace * _RATE_OF_HEADS},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.02, fused=True)


def take_step(optimiser: torch.optim.Optimizer, loss: Tensor, share_done: float) -> float:
    """The learning rate rises briefly, and then falls to nothing by the end of training."""
    for group in optimiser.param_groups:
        group["lr"] = group["peak"] * min(share_done / _WARM_UP, (1.01 - share_done) / (1 - _WARM_UP))
    optimiser.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_([parameter for group in optimiser.param_groups for parameter in group["params"]], 5)
    optimiser.step()
    return loss.item()
