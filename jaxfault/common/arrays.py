"""The NumPy arrays that pass between modules, and the sizes they are padded to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def padded_size(size: int, smallest: int = 256) -> int:
    """The next of 256, 384, 512, 768, ...: few shapes to compile, and at most a third wasted.

    >>> [padded_size(size) for size in (1, 257, 385, 1100)]
    [256, 384, 512, 1536]
    """
    power = 1 << (max(size, smallest) - 1).bit_length()
    return power * 3 // 4 if max(size, smallest) <= power * 3 // 4 else power
