"""Finding recordings that are copies of one another: trimmed, rounded, scaled or resampled.

Each is reduced to landmarks, which are the shapes of its short-time power around its peaks. Sorting
brings like landmarks together, with no comparison of all pairs. Where landmarks agree on a shift
between two recordings, the samples themselves decide.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.fft import irfft, rfft

from jaxfault.common.arrays import Floats, Ints

_BLOCK = 8  # samples to one value of the power
_SMOOTHING = np.hanning(9)[1:-1].astype(np.float32)
_STRETCH = 64  # blocks to a landmark
_SHAPE = 3 * np.arange(-16, 16)  # blocks from its peak
_SORTS = 4
_NEIGHBORS = 2
_LIKE_SHAPES = 0.8
_TRIALS = 4  # for each channel
_SEGMENT, _SEGMENTS = 1024, 16
_FINE = 16  # lags to a sample, since resampling shifts by parts of one
_LONG = 8  # segments
# The least correlations that make a copy: of its samples, of its spectrum's phases, and of those
# in the lower half of the band. A real machine's impacts repeat with up to 0.99, 0.85 and 0.9 over
# a long stretch, and more closely still over a short one.
_LONG_COPY = (0.9, 0.9, 0), (0.997, 0.4, 0), (0.5, 0, 0.97)
_SHORT_COPY = ((0.999, 0.9, 0),)


def near_copies(signals: Sequence[Floats]) -> set[frozenset[int]]:
    """The pairs of `signals`, all at one rate, in which some channels hold the same samples."""
    owned = [(i, each) for i, signal in enumerate(signals) for each in np.atleast_2d(signal.T)]
    owners = np.array([owner for owner, _ in owned])
    landmarks = [_landmarks(channel) for _, channel in owned]
    channels = np.repeat(np.arange(len(owned)), [len(places) for places, _ in landmarks])
    places, shapes = map(np.concatenate, zip(*landmarks, strict=True))
    first, second = _alike(shapes, owners[channels])
    shifts = (places[second] - places[first]) // (4 * _BLOCK)
    votes = np.column_stack([channels[first], channels[second], shifts])
    _, examples, counts = np.unique(votes, axis=0, return_index=True, return_counts=True)
    pairs: set[frozenset[int]] = set()
    trials = Counter[int]()
    ranked = np.argsort(-counts, kind="stable")
    for example, count in zip(examples[ranked].tolist(), counts[ranked].tolist(), strict=True):
        one, other, _ = votes[example].tolist()
        if count == 1 and min(len(owned[one][1]), len(owned[other][1])) > _LONG * _SEGMENT:
            continue  # long copies share many landmarks
        pair = frozenset({owned[one][0], owned[other][0]})
        if pair in pairs or min(trials[one], trials[other]) >= _TRIALS:
            continue
        trials.update([one, other])
        if _same(owned[one][1], places[first[example]], owned[other][1], places[second[example]]):
            pairs.add(pair)
    return pairs


def _band(signal: Floats) -> Floats:
    """Without the shaft's slow tones, and the top of the band, where resamplers differ."""
    band: Floats = signal[2:] - signal[:-2]
    return band


def _landmarks(signal: Floats) -> tuple[Ints, Floats]:
    """Each one's sample, and its shape as a unit vector, which no gain changes."""
    band = _band(signal)
    blocks = band[: len(band) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    margin = 1 - _SHAPE[0]
    count = -(-(len(blocks) - 2 * margin) // _STRETCH)
    if count < 1:
        return np.zeros(0, int), np.zeros((0, len(_SHAPE) - 1), np.float32)
    with np.errstate(all="ignore"):  # a flat stretch has no shape
        power = np.log(np.convolve(np.vecdot(blocks, blocks), _SMOOTHING, "same"))
        inner = power[margin:-margin]
        inner = np.pad(inner, (0, count * _STRETCH - len(inner)), constant_values=-np.inf)
        peaks = inner.reshape(count, -1).argmax(axis=1) + _STRETCH * np.arange(count) + margin
        # A trimmed copy has other blocks, so the peak is placed between them, by a parabola.
        left, top, right = power[peaks - 1], power[peaks], power[peaks + 1]
        exact = peaks + np.nan_to_num((left - right) / (left - 2 * top + right) / 2).clip(-1, 1)
        curves = np.interp(exact[:, None] + _SHAPE[None], np.arange(len(power)), power)
        # Each value against the last: what is left is mostly noise, which is a recording's own.
        shapes = np.diff(curves, axis=1)
        shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    usable = np.isfinite(shapes).all(axis=1)
    return _BLOCK * peaks[usable], shapes[usable].astype(np.float32)


def _alike(shapes: Floats, owners: Ints) -> tuple[Ints, Ints]:
    """Pairs of like landmarks of different recordings, the earlier first."""
    found = [np.zeros(0, int)]
    for one, other in _neighbors(shapes):
        like = np.einsum("ij,ij->i", shapes[one], shapes[other]) > _LIKE_SHAPES
        codes = np.minimum(one, other) * len(shapes) + np.maximum(one, other)
        found.append(codes[like & (owners[one] != owners[other])])
    return np.divmod(np.unique(np.concatenate(found)), max(len(shapes), 1))


def _neighbors(shapes: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Landmarks that lie side by side when sorted by their signs along random directions."""
    rng = np.random.default_rng(0)
    for _ in range(_SORTS):
        signs = shapes @ rng.standard_normal((shapes.shape[1], 32), np.float32) > 0
        order = np.argsort(np.packbits(signs, axis=1).view(">u4")[:, 0], kind="stable")
        for apart in range(1, _NEIGHBORS + 1):
            yield order[:-apart], order[apart:]


def _same(one: Floats, at_one: int, other: Floats, at_other: int) -> bool:
    """Whether the two are one signal around those places, at one lag, in noise as in tones."""
    before, after = min(at_one, at_other), min(len(one) - at_one, len(other) - at_other)
    segments = min(max((before + after - 2) // _SEGMENT, 1), _SEGMENTS)
    length = min(before + after - 2, _SEGMENT)
    span = segments * length + 2
    back = min(before, max(span // 2, span - after))
    ours, theirs = (
        rfft(_band(x[at - back :][:span]).reshape(segments, -1) * np.hanning(length)[None])
        for x, at in ((one, at_one), (other, at_other))
    )
    cross, tiny = ours * theirs.conj(), np.finfo(float).tiny
    norms = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    phases = cross / (np.abs(cross) + tiny) / cross.shape[1]
    lower = 2 * phases * (np.arange(cross.shape[1]) < cross.shape[1] // 2)[None]
    spectra = np.mean([cross / (norms[:, None] + tiny), phases, lower], axis=1)
    by_lag = np.abs(irfft(spectra, _FINE * length)).T * _FINE * length / 2
    leasts = np.array(_LONG_COPY if segments >= _LONG else _SHORT_COPY)
    return bool((by_lag[:, None] >= leasts[None]).all(axis=2).any())
