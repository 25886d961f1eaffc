"""The networks of networks.py in PyTorch's stock layers."""

import torch
from torch import nn

from bench import networks as spec


class Branches(nn.Module):
    def __init__(self, added, branches):
        super().__init__()
        self.added, self.branches = added, nn.ModuleList(branches)

    def forward(self, x):
        first, *rest = (branch(x) for branch in self.branches)
        return sum(rest, first) if self.added else torch.cat([first, *rest], 1)


def layer_for(layer, x):
    """Signals are pictures one pixel high, since only 2-D layers have a channels-last layout."""
    channels = x.shape[1]

    def sides(size, on_a_line=1):
        return size if x.shape[2] > 1 else (on_a_line, size)

    match layer:
        case spec.Conv(outputs, taps, stride, same, dilation, depthwise, bias):
            padding = sides(same * max(0, (taps - 1) * dilation + 2 - stride) // 2, 0)
            sizes = sides(taps), sides(stride), padding, sides(dilation)
            return nn.Conv2d(channels, outputs or channels, *sizes, channels**depthwise, bias)
        case spec.MaxPool(taps, stride, same):
            return nn.MaxPool2d(sides(taps), sides(stride), sides(same * taps // 2, 0))
        case spec.Dense(outputs):
            return nn.Linear(channels, outputs)
        case spec.Dropout(rate):
            return nn.Dropout(rate)
        case spec.Square(side):
            return nn.Sequential(nn.Flatten(), nn.Unflatten(1, (1, side, side)))
        case spec.Added(branches) | spec.Joined(branches):
            return Branches(isinstance(layer, spec.Added), [chain(each, x)[0] for each in branches])
        case spec.NORM:
            return (nn.BatchNorm2d if x.ndim == 4 else nn.BatchNorm1d)(channels)
        case spec.MEAN:
            return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
    return nn.ReLU(inplace=True) if layer == spec.RELU else nn.Flatten()


def chain(layers, x):
    built = []
    for layer in layers:
        built.append(layer_for(layer, x))
        x = built[-1](x)
    return nn.Sequential(*built), x


def listed(name, length, classes):
    """The encoder and the head."""
    body, embedding = chain(spec.NETWORKS[name], torch.ones(2, 1, 1, length))
    encoder = nn.Sequential(nn.Unflatten(1, (1, 1, length)), *body)
    return encoder, nn.Linear(embedding.shape[1], classes)
