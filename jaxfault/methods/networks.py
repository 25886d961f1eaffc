"""The built-in networks as parts, and the methods that choose one by name."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Literal

from flax import nnx
from pydantic import Field

from jaxfault.engine.fits import TrainingSet
from jaxfault.engine.learner import Schedule
from jaxfault.engine.weights import Weights
from jaxfault.methods.parts import Part
from jaxfault.methods.trained import TrainedMethod
from jaxfault.nn import standard
from jaxfault.nn.cnn import SpectrumCnn
from jaxfault.nn.tuned import mlcae
from jaxfault.nn.tuned.layers import fan_in_uniform, glorot
from jaxfault.nn.tuned.pccnn import PccnnNetwork
from jaxfault.windows.scaling import Scaling, fit_min_max
from jaxfault.windows.views import Spectrum, View, Waveform

_CACHED_BINS = 2**15  # in a slice, so that a phase's activations stay near the core


class Network(Part):
    @abstractmethod
    def build(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module: ...

    def given(self, training: TrainingSet) -> Weights:
        """Weights that come from the data, not from the seed."""
        return {}

    def slice_size(self, shape: tuple[int, ...]) -> int | None:
        """See `Schedule.slice_size`. Only a network without batch norm can have one."""
        return None


class _Scaled(Network):
    scaling: Scaling = "per-bin"

    def given(self, training: TrainingSet) -> Weights:
        return fit_min_max(training.features, self.scaling)


class Cnn(_Scaled):
    window: int = Field(ge=256, multiple_of=256)

    def build(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module:
        return SpectrumCnn(shape, classes, rngs)


class ResNet(Cnn):
    def build(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module:
        return SpectrumCnn(shape, classes, rngs, multi_scale=True)


class Mlcae(_Scaled):
    window: int = Field(multiple_of=16)

    def build(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module:
        return mlcae.Mlcae(shape, classes, rngs)

    def slice_size(self, shape: tuple[int, ...]) -> int:
        return 1 << max(1, _CACHED_BINS // math.prod(shape)).bit_length() - 1


class Pccnn(Network):
    window: int = Field(ge=512, multiple_of=8)
    first_weights: Literal["pytorch", "glorot"] = "pytorch"
    """PyTorch's are those of the authors' code."""

    def build(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module:
        start = glorot if self.first_weights == "glorot" else fan_in_uniform
        return PccnnNetwork(math.prod(shape), classes, rngs, start)


class Wdcnn(Network):
    def build(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module:
        return standard.Wdcnn(shape, classes, rngs)


class Udtl(Network):
    window: int = Field(ge=128)
    bottleneck: bool = False
    """A second dense layer, which UDTL adds for the objectives that align an embedding."""

    def build(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module:
        return standard.Udtl(shape, classes, rngs, self.bottleneck)


class ResNet18(Network):
    def build(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module:
        return standard.ResNet18(shape, classes, rngs)


class Preset(TrainedMethod):
    """A method that is no more than its settings."""

    network: str = "cnn"
    inputs: Literal["spectrum", "waveform"] = "spectrum"

    def view(self) -> View:
        view = Waveform if self.inputs == "waveform" else Spectrum
        return view(self.window, self.hop or self.window)

    def build(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module:
        outputs = classes if self.part("objective").classifies else 0
        return self.equipped(self.part("network").build(shape, outputs, rngs), shape, rngs)

    def prepared(self, training: TrainingSet) -> TrainingSet:
        return replace(training, given=self.part("network").given(training) | training.given)

    def schedule(self, shape: tuple[int, ...]) -> Schedule:
        divisible = self.part("objective").sums_over_windows
        size = self.part("network").slice_size(shape) if divisible else None
        return replace(super().schedule(shape), slice_size=size)
