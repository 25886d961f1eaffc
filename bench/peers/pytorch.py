"""The networks and the FFT in PyTorch."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch._inductor import config as inductor_config
from torch.func import functional_call, stack_module_state, vmap

from bench.networks import ADAPTING, CRITICS, input_length
from bench.peers import pytorch_dann
from bench.peers.losses import discrepancy
from bench.peers.pytorch_layers import listed
from bench.team import ON_GPU
from jaxfault.nn.tuned.mlcae import LATENTS
from jaxfault.nn.tuned.pccnn import HIDDEN, Backbone
from jaxfault.profiling.workloads import CLASSES, Case

DEVICE = "cuda" if ON_GPU else "cpu"
# Equal precision: ours multiplies in float32, where cuDNN would choose TF32.
torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.benchmark = True
inductor_config.freezing = True  # compiled inference then folds batch norms, and packs kernels once


# Signals are images one pixel high, since only 2-D layers have a channels-last layout.
def _conv(inputs: int, outputs: int, taps: int, stride: int = 1, same: bool = True) -> nn.Module:
    return nn.Conv2d(inputs, outputs, (1, taps), (1, stride), (0, taps // 2 * same))


def mlcae(bins: int) -> tuple[nn.Module, nn.Module]:
    encoder = nn.Sequential(
        nn.Unflatten(1, (1, 1, bins)),
        *(_conv(1, 30, 5), nn.ReLU(inplace=True), nn.AvgPool2d((1, 4))),
        *(_conv(30, 15, 3), nn.ReLU(inplace=True), nn.AvgPool2d((1, 2))),
        *(nn.Flatten(), nn.Linear(bins // 8 * 15, 50), nn.ReLU()),
        *(nn.Linear(50, LATENTS), nn.ReLU()),
    )
    decoder = nn.Sequential(
        *(nn.Linear(LATENTS, bins // 8), nn.ReLU(), nn.Unflatten(1, (1, 1, bins // 8))),
        *(nn.Upsample(scale_factor=(1, 2)), _conv(1, 15, 3), nn.ReLU(inplace=True)),
        *(nn.Upsample(scale_factor=(1, 4)), _conv(15, 30, 5), nn.ReLU(inplace=True)),
        *(_conv(30, 1, 3), nn.Sigmoid(), nn.Flatten()),
    )
    return encoder, decoder


def pccnn(bins: int) -> tuple[nn.Module, nn.Module]:
    layers = [nn.Unflatten(1, (1, 1, bins)), _conv(1, 32, 64, 4, same=False)]
    for inputs, outputs in ((32, 64), (64, 96), (96, 128)):
        # Pooling before the ReLU gives the same values for half the work, as in ours.
        layers += [nn.MaxPool2d((1, 2)), nn.ReLU(inplace=True), nn.BatchNorm2d(inputs)]
        layers += [_conv(inputs, outputs, 3, same=False)]
    width = Backbone.width(bins)
    layers += [nn.MaxPool2d((1, 2)), nn.ReLU(inplace=True), nn.Flatten(), nn.BatchNorm1d(width)]
    encoder = nn.Sequential(*layers, nn.Linear(width, HIDDEN), nn.ReLU())
    return encoder, nn.Sequential(nn.BatchNorm1d(HIDDEN), nn.Linear(HIDDEN, CLASSES))


def _network(case: Case, channels_last: bool) -> nn.Sequential:
    by_hand, length = {"pccnn": pccnn, "mlcae-knn": mlcae}.get(case.method), input_length(case)
    parts = by_hand(length) if by_hand else listed(case.method, length, CLASSES)
    if case.method in CRITICS:
        parts = (*parts, pytorch_dann.critic(parts[1].in_features, CRITICS[case.method]))
    layout = torch.channels_last if channels_last else torch.contiguous_format
    return nn.Sequential(*parts).to(DEVICE, memory_format=layout)


def _unit_range(spectra: torch.Tensor) -> torch.Tensor:
    low, high = spectra.amin(dim=1, keepdim=True), spectra.amax(dim=1, keepdim=True)
    return (spectra - low) / (high - low)


def _compiled(function: Callable[..., Any], compiled: bool) -> Callable[..., Any]:
    mode = "reduce-overhead" if DEVICE == "cuda" else None  # that is, with CUDA graphs
    return torch.compile(function, mode=mode, dynamic=False) if compiled else function


def train(case: Case, channels_last: bool, compiled: bool) -> Callable[[Any], Any]:
    """One model, or `case.stack` of them under `torch.func.vmap`."""
    networks = [_network(case, channels_last) for _ in range(case.stack)]
    is_pccnn = case.method == "pccnn"

    def loss_of(forward: Callable[..., Any], inputs: torch.Tensor, labels: torch.Tensor) -> Any:
        if case.method == "mlcae-knn":
            return nn.functional.mse_loss(forward(inputs), inputs)
        if case.method in CRITICS:
            return pytorch_dann.loss(*forward, inputs, inputs.flip(1), labels)
        if is_pccnn:
            inputs = _unit_range(inputs * (1 + 0.1 * torch.randn_like(inputs)))
        if case.method not in ADAPTING:
            return nn.functional.cross_entropy(forward(inputs), labels)
        encoder, head = forward
        source, target = encoder(torch.cat([inputs, inputs.flip(1)])).chunk(2)
        classes = (torch.eye(CLASSES)[each] for each in (labels, head(target).argmax(1)))
        gap = discrepancy(case.method, torch, source, target, *classes, torch.detach)
        return nn.functional.cross_entropy(head(source), labels) + gap

    if case.stack == 1:
        parameters = list(networks[0].parameters())
        loss = _compiled(lambda x, y: loss_of(networks[0], x[0], y[0]), compiled)
    else:
        state, skeleton = stack_module_state(networks), copy.deepcopy(networks[0]).to("meta")
        parameters = list(state[0].values())
        each = vmap(
            lambda own, x, y: loss_of(lambda v: functional_call(skeleton, own, v), x, y),
            randomness="different",
        )
        loss = _compiled(lambda x, y: each(state, x, y).sum(), compiled)
    if is_pccnn:  # RMSprop has no fused kernel, so it is compiled along with the rest
        optimizer = torch.optim.RMSprop(parameters, 1e-4, 0.9, foreach=DEVICE == "cuda")
        update = torch.compile(optimizer.step) if compiled else optimizer.step
    else:
        optimizer = torch.optim.Adam(parameters, 1e-3, fused=True)
        update = optimizer.step
    labels = torch.arange(case.windows, device=DEVICE) % CLASSES

    def run(spectra: Any) -> float:
        table = torch.from_numpy(spectra).to(DEVICE)
        for _ in range(case.epochs):
            order = torch.rand(case.stack, case.windows, device=DEVICE).argsort()
            for rows in order.split(case.batch, dim=1):
                optimizer.zero_grad()
                value = loss(table[rows], labels[rows])
                value.backward()
                update()
        return value.item()

    return run


def encode(case: Case, batch: int, compiled: bool) -> Callable[[Any], Any]:
    encoder = _network(case, channels_last=True)[0].eval()
    low, span = (torch.full([input_length(case)], value, device=DEVICE) for value in (0.0, 1.0))
    scales = {"pccnn": _unit_range, "mlcae-knn": lambda spectra: (spectra - low) / span}
    scale = scales.get(case.method, nn.Identity())
    forward = _compiled(lambda spectra: encoder(scale(spectra)), compiled)

    @torch.no_grad()
    def run(spectra: Any) -> Any:
        blocks = torch.from_numpy(spectra).to(DEVICE).split(batch)
        return torch.cat([forward(block).clone() for block in blocks]).cpu().numpy()

    return run


def fft(case: Case) -> Callable[[Any], Any]:
    def run(signal: Any) -> Any:
        windows = torch.from_numpy(signal).to(DEVICE).view(-1, case.window)
        return torch.fft.rfft(windows)[:, 1:].abs().cpu().numpy()

    return run
