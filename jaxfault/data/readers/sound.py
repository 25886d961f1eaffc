"""WAV and FLAC files, as fractions of full scale."""

from functools import partial
from pathlib import Path

import numpy as np

from jaxfault.data.readers.columns import Channel, Part, Values
from jaxfault.data.readers.limits import MAX_SAMPLES, refuse_past
from jaxfault.data.readers.options import ReadOptions
from jaxfault.data.readers.rates import RateClue

_BLOCK_SAMPLES = 1 << 18


def read_sound(path: Path, _: ReadOptions) -> list[Part]:
    import soundfile

    header = soundfile.info(path)
    refuse_past(MAX_SAMPLES, header.frames, "samples a channel")
    clues = [RateClue(f"the {header.format} header", (float(header.samplerate),))]
    channels = [
        Channel(f"channel {index + 1}", partial(_read_channel, path, index), clues)
        for index in range(header.channels)
    ]
    return [Part(channels)]


def _read_channel(path: Path, index: int) -> Values:
    """Block by block, so that the other channels are never in memory."""
    import soundfile

    with soundfile.SoundFile(path) as file:
        signal, filled = np.empty(file.frames, np.float32), 0
        frames = _BLOCK_SAMPLES // file.channels
        while len(block := file.read(frames, dtype="float32", always_2d=True)):
            signal[filled : filled + len(block)] = block[:, index]
            filled += len(block)
    return signal[:filled]
