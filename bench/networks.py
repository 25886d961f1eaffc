"""Each timed network as a list of stock layers, which every library builds from its own."""

from pathlib import Path
from typing import NamedTuple


class Conv(NamedTuple):
    outputs: int
    taps: int
    stride: int = 1
    same: bool = True
    dilation: int = 1
    depthwise: bool = False
    bias: bool = True


class MaxPool(NamedTuple):
    taps: int = 2
    stride: int = 2
    same: bool = False


class Dense(NamedTuple):
    outputs: int


class Dropout(NamedTuple):
    rate: float


class Square(NamedTuple):
    """From here on the signal is a square picture, and taps count along both of its sides."""

    side: int


class Added(NamedTuple):
    branches: list[list]


class Joined(NamedTuple):
    """The branches' channels side by side."""

    branches: list[list]


NORM, RELU, FLATTEN, MEAN = "batch norm", "ReLU", "flatten", "mean over positions"


def unit(*conv, **options):
    return [Conv(*conv, **options), NORM, RELU]


def basic_block(outputs, stride=1):
    body = [*unit(outputs, 3, stride, bias=False), Conv(outputs, 3, bias=False), NORM]
    return [Added([body, [Conv(outputs, 1, stride, bias=False), NORM] * (stride > 1)]), RELU]


def separable(outputs, dilation):
    return [*unit(0, 9, dilation=dilation, depthwise=True), *unit(outputs, 1), MaxPool()]


_POOLED = [MaxPool(), RELU]
_STEM = [Conv(16, 16, 4), *_POOLED, NORM]
_RESIDUAL = Added([[*unit(16, 3), Conv(16, 3), NORM], []])
_SCALES = Joined([[Conv(width, taps), NORM] for taps, width in ((1, 8), (3, 12), (5, 12))])
_END = [*_POOLED, FLATTEN, Dense(64), RELU]
_CNN = [*_STEM, Conv(32, 3), NORM, *_POOLED, Conv(32, 3), NORM, *_END]

# Each up to its embedding; a dense layer to the classes follows.
NETWORKS = {
    # As docs/examples/wdcnn.py.
    "wdcnn": [
        *(*unit(16, 64, 16), MaxPool(), *unit(32, 3), MaxPool()),
        *(*unit(64, 3), MaxPool(), *unit(64, 3), MaxPool(), *unit(64, 3, same=False), MaxPool()),
        *(FLATTEN, Dense(100), NORM, RELU, Dropout(0.5)),
    ],
    # Zhao et al. 2021. Its last pooling leaves 4 of the 500 positions that 1,024 samples give.
    "udtl": [
        *(*unit(16, 15, same=False), *unit(32, 3, same=False), MaxPool()),
        *(*unit(64, 3, same=False), *unit(128, 3, same=False), MaxPool(125, 125)),
        *(FLATTEN, Dense(256), RELU, Dropout(0.5)),
    ],
    "resnet-18": [
        *(
            *unit(64, 7, 2, bias=False),
            MaxPool(3, 2, same=True),
            *basic_block(64),
            *basic_block(64),
        ),
        *(layer for n in (128, 256, 512) for layer in basic_block(n, 2) + basic_block(n)),
        MEAN,
    ],
    # As the built-in methods of these names.
    "cnn": _CNN,
    "cnn-mmd": _CNN,
    "dann": [
        *(Conv(16, 64, 16, bias=False), NORM, *_POOLED),
        *(layer for n in (32, 64, 64) for layer in (Conv(n, 3, bias=False), NORM, *_POOLED)),
        *(Conv(64, 3, same=False, bias=False), NORM, *_POOLED, FLATTEN, Dense(100), NORM, RELU),
    ],
    "mdian": [*_STEM, _RESIDUAL, *_POOLED, _RESIDUAL, RELU, _SCALES, *_END],
    # The engine was never tuned on these two.
    "lenet-2d": [
        *(Square(32), *unit(32, 5), MaxPool(), *unit(64, 3), MaxPool(), *unit(128, 3), MaxPool()),
        *(FLATTEN, Dense(256), RELU, Dropout(0.5)),
    ],
    "separable": [
        *(*unit(32, 16, 4), *separable(64, 1), *separable(64, 2), *separable(128, 4), MEAN),
    ],
}

CRITICS = {"dann": 400, "dann-1024": 1024}
"""The width of the critic on WDCNN: the default, and that of UDTL's."""
NETWORKS["dann-1024"] = NETWORKS["dann"]

_ROOT = Path(__file__).parents[1]
OUR_METHODS = {name: f"{_ROOT}/bench/stock_flax.py[layers={name}]" for name in NETWORKS} | {
    "wdcnn": f"{_ROOT}/docs/examples/wdcnn.py",
    **{name: name for name in ("cnn", "cnn-mmd", "mdian")},
    **{name: f"dann[critic_width={width},warm_up=0]" for name, width in CRITICS.items()},
}
"""How jaxfault is asked for each."""
ADAPTING = ("cnn-mmd", "mdian")


def input_length(case):
    """The methods that jaxfault is asked for by their bare names read spectra."""
    return (
        case.window // 2
        if OUR_METHODS.get(case.method, case.method) == case.method
        else case.window
    )
