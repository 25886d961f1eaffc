"""A method of your own: WDCNN (Zhang et al. 2017), in stock Flax layers."""

from flax import nnx

from jaxfault import NetworkMethod, Waveform


class Block(nnx.Module):
    def __init__(self, inputs, outputs, taps, rngs, **options):
        self.conv = nnx.Conv(inputs, outputs, taps, rngs=rngs, **options)
        self.norm = nnx.BatchNorm(outputs, momentum=0.9, rngs=rngs)

    def __call__(self, x):
        return nnx.max_pool(nnx.relu(self.norm(self.conv(x))), (2,), strides=(2,))


class Network(nnx.Module):
    def __init__(self, samples, channels, classes, dropout, rngs):
        self.blocks = nnx.Sequential(
            Block(channels, 16, 64, rngs, strides=16),
            Block(16, 32, 3, rngs),
            Block(32, 64, 3, rngs),
            Block(64, 64, 3, rngs),
            Block(64, 64, 3, rngs, padding="VALID"),
        )
        self.hidden = nnx.Linear(64 * (samples // 512 - 1), 100, rngs=rngs)
        self.norm = nnx.BatchNorm(100, momentum=0.9, rngs=rngs)
        self.dropout = nnx.Dropout(dropout, rngs=rngs)
        self.head = nnx.Linear(100, classes, rngs=rngs)  # from the embedding to the logits

    def embed(self, windows):
        x = self.blocks(windows.reshape(*windows.shape[:2], -1))  # (batch, samples, channels)
        return self.dropout(nnx.relu(self.norm(self.hidden(x.reshape(len(x), -1)))))


class Wdcnn(NetworkMethod):
    name = "wdcnn"

    # Every field is a setting, which a suite can set or sweep: wdcnn.py[dropout=0].
    window: int = 2048
    dropout: float = 0.5

    def view(self):
        return Waveform(self.window, self.hop)

    def network(self, shape, classes, rngs):
        channels = shape[1] if len(shape) > 1 else 1
        return Network(shape[0], channels, classes, self.dropout, rngs)
