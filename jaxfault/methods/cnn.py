"""A plain convolutional classifier on the scaled spectrum."""

from flax import nnx
from pydantic import Field

from jaxfault.engine.weights import Weights
from jaxfault.methods.base import TrainingSet
from jaxfault.methods.network import NetworkMethod
from jaxfault.nn.cnn import SpectrumCnn
from jaxfault.windows.scaling import Scaling, fit_min_max


class Cnn(NetworkMethod):
    name = "cnn"

    window: int = Field(1024, ge=256, le=2**16, multiple_of=256)
    scaling: Scaling = "per-bin"

    def network(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module:
        return SpectrumCnn(shape[0], classes, rngs)

    def given_weights(self, training: TrainingSet) -> Weights:
        return fit_min_max(training.features, self.scaling)
