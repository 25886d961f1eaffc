"""The adapting methods' loss, in functions that PyTorch and `keras.ops` both have."""


def discrepancy(method, ops, source, target, labels, guesses, constant):
    """`labels` and `guesses` are one-hot, and `constant` stops a gradient."""
    sides = (labels, guesses) if method == "mdian" else (ops.ones_like(labels[:, :1]),) * 2
    counts = [ops.sum(side, 0) for side in sides]
    present = ops.sign(counts[0] * counts[1])
    means = [side / ops.clip(count, 1, 1e9) for side, count in zip(sides, counts, strict=True)]
    signed = ops.concatenate([means[0], -means[1]]) * present
    points = ops.concatenate([source, target])
    norms = ops.sum(points * points, 1)
    squared = ops.clip(
        norms[:, None] + norms[None] - 2 * points @ ops.swapaxes(points, 0, 1), 0, 1e30
    )
    typical = constant(ops.mean(squared)) + 1e-12
    kernel = sum(ops.exp(-squared / (typical * width)) for width in (0.25, 0.5, 1, 2, 4))
    return ops.sum(signed * (kernel @ signed)) / ops.clip(ops.sum(present), 1, 1e9)
