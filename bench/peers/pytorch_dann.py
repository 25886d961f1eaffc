"""DANN in PyTorch: source and target in one pass, and one backward pass for both players."""

import torch
from torch import nn


def critic(inputs, width):
    def hidden(inputs):
        return nn.Linear(inputs, width), nn.ReLU(inplace=True), nn.Dropout(0.5)

    return nn.Sequential(*hidden(inputs), *hidden(width), nn.Linear(width, 1), nn.Flatten(0))


def loss(encoder, head, critic, source, target, labels):
    both = torch.cat([source, target])
    embedding = encoder(nn.functional.layer_norm(both, both.shape[1:]))  # each window standardised
    logits = critic(2 * embedding.detach() - embedding)  # the same values, the gradient reversed
    sides = (torch.arange(len(both), device=both.device) < len(source)).float()
    fit = nn.functional.cross_entropy(head(embedding[: len(source)]), labels)
    return fit + nn.functional.binary_cross_entropy_with_logits(logits, sides)
