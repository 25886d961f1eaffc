"""The networks of networks.py in Keras's stock layers."""

import keras
from keras import layers

from bench import networks as spec


def applied(layer, x):
    rank = len(x.shape) - 2
    match layer:
        case spec.Conv(outputs, taps, stride, same, dilation, depthwise, bias):
            padding = "same" if same else "valid"
            options = {"strides": stride, "padding": padding, "dilation_rate": dilation}
            if depthwise:
                return layers.DepthwiseConv1D(taps, use_bias=bias, **options)(x)
            return getattr(layers, f"Conv{rank}D")(outputs, taps, use_bias=bias, **options)(x)
        case spec.MaxPool(taps, stride, same):
            pool = getattr(layers, f"MaxPooling{rank}D")
            return pool(taps, stride, "same" if same else "valid")(x)
        case spec.Dense(outputs):
            return layers.Dense(outputs)(x)
        case spec.Dropout(rate):
            return layers.Dropout(rate)(x)
        case spec.Square(side):
            return layers.Reshape((side, side, 1))(x)
        case spec.Added(branches) | spec.Joined(branches):
            join = layers.Add if isinstance(layer, spec.Added) else layers.Concatenate
            return join()([chain(branch, x) for branch in branches])
        case spec.NORM:
            return layers.BatchNormalization(momentum=0.9, epsilon=1e-5)(x)
    plain = {spec.RELU: layers.ReLU, spec.FLATTEN: layers.Flatten}
    return plain.get(layer, layers.GlobalAveragePooling1D)()(x)


def chain(listing, x):
    for layer in listing:
        x = applied(layer, x)
    return x


def listed(name, length, classes):
    """The encoder and the head."""
    inputs = keras.Input((length,))
    embedding = chain(spec.NETWORKS[name], layers.Reshape((length, 1))(inputs))
    head = keras.Sequential([keras.Input(embedding.shape[1:]), layers.Dense(classes)])
    return keras.Model(inputs, embedding), head
