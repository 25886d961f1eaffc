"""Which frequencies a kept CNN listens to."""

import jax
import numpy as np


def saliency(model, recording, label):
    """For each bin of the spectrum, how much it moves the logit of `label`, over all windows."""
    network, features = model.network(), model.features(recording)

    def logit(inputs):
        return network.head(network.embed(inputs))[:, model.classes.index(label)].sum()

    gradient = jax.jit(jax.grad(logit))(features)
    return np.abs(gradient * features).mean(axis=0)
