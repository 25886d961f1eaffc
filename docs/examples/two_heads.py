"""WDCNN with augmentation, a second head, a loss of its own and two phases of training."""

import jax
import jax.numpy as jnp
from flax import nnx
from wdcnn import Wdcnn  # the file beside this one

from jaxfault import Phase, cross_entropy


class TwoHeads(Wdcnn):
    name = "two-heads"

    level_weight: float = 0.1

    def network(self, shape, classes, rngs):
        model = super().network(shape, classes, rngs)
        model.level = nnx.Linear(100, 1, rngs=rngs)
        return model

    def augment(self, inputs, key):
        return inputs + 0.01 * jax.random.normal(key, inputs.shape)

    def loss(self, model, batch):
        embedding = model.embed(batch.inputs)
        level = jnp.log(batch.inputs.reshape(len(embedding), -1).std(axis=1))
        errors = (model.level(embedding)[:, 0] - level) ** 2
        extra = (errors * batch.weights).sum()  # the weights leave the padding out
        return cross_entropy(model.head(embedding), batch) + self.level_weight * extra

    def phases(self):
        return [Phase(), Phase(frozen=("blocks",), settings={"epochs": 3, "learning_rate": 1e-4})]
