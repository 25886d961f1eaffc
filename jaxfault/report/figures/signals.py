"""Pictures that stand alone: a recording, and the evidence for a verdict."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from scipy import fft

from jaxfault.common.arrays import Floats
from jaxfault.report.figures.drawing import (
    COLOURS,
    Panel,
    add_legend,
    draw_panel,
    house_style,
    new_figure,
    save_figure,
)
from jaxfault.report.tables.table import counted, one_line

_WAVEFORM_BINS = 2000
_MOST_SEGMENTS = 64
_HIGHEST_ENVELOPE_HZ = 500


def plot_signal(signal: Floats, sample_rate: float, title: str, path: Path) -> None:
    """The whole waveform, and the spectra of it and its envelope, averaged along it."""
    segments = _segments(signal, sample_rate)
    length = segments.shape[1]
    hertz = fft.rfftfreq(length, 1 / sample_rate)
    band = fft.rfft(segments) * (hertz >= sample_rate / 8)  # above the shaft's harmonics
    envelopes = np.abs(fft.ifft(2 * band, length))
    slow = hertz <= min(_HIGHEST_ENVELOPE_HZ, sample_rate / 4)
    spectrum = _amplitudes(segments)[1:]
    mean = f"mean of {counted(len(segments), 'segment')} of {length / sample_rate:.2g} s"
    panels = [
        Panel(title, "Time (s)", "Amplitude", {"": _outline(signal, sample_rate)}),
        Panel(
            f"Spectrum, {mean}",
            "Frequency (Hz)",
            "Amplitude",
            {"": (hertz[1:], spectrum)},
            log_y=bool(spectrum.any()),
        ),
        Panel(
            f"Envelope spectrum of the band above {sample_rate / 8:,.0f} Hz",
            "Frequency (Hz)",
            "Amplitude",
            {"": (hertz[slow], _amplitudes(envelopes)[slow])},
        ),
    ]
    with house_style():
        figure, all_axes = new_figure(9, 7.5, len(panels))
        for axes, panel in zip(all_axes, panels, strict=True):
            draw_panel(axes, panel)
            axes.lines[0].set_linewidth(0.6)
        save_figure(figure, path)


def plot_evidence(
    orders: Floats,
    spectrum: Floats,
    marks: Mapping[str, Sequence[float]],
    lines: Floats,
    title: str,
    caption: str,
    path: Path,
) -> None:
    """An envelope spectrum, with each name's `marks` dashed in a colour and `lines` ringed."""
    with house_style():
        figure, (axes,) = new_figure(9, 3.6)
        axes.plot(orders, spectrum, color="#222222", linewidth=0.8, zorder=3)
        place = axes.get_xaxis_transform()
        colours = COLOURS * len(marks)
        handles: list[Artist] = [
            axes.vlines(harmonics, 0, 1, colour, "--", linewidth=1, transform=place)
            for harmonics, colour in zip(marks.values(), colours, strict=False)
        ]
        names = list(marks)
        if len(lines):
            heights = np.interp(lines, orders, spectrum)
            handles += axes.plot(lines, heights, "o", ms=8, mfc="none", mec="#c00000", zorder=4)
            names.append("lines weighed")
        figure.suptitle(one_line(title))
        axes.set_title(caption, fontsize="medium")
        axes.set(
            xlim=(0, 1.1 * max(*lines, *chain(*marks.values()))),
            xlabel="Order (multiples of the shaft speed that was found)",
            ylabel="Envelope spectrum (dB over noise)",
        )
        add_legend(axes, handles, names)
        save_figure(figure, path)


def _outline(signal: Floats, sample_rate: float) -> tuple[Floats, Floats]:
    """The least and the greatest sample of each short stretch, so that no impact is lost."""
    starts = np.arange(0, len(signal), -(-len(signal) // _WAVEFORM_BINS))
    ends = [extreme.reduceat(signal, starts) for extreme in (np.fmin, np.fmax)]
    return starts.repeat(2) / sample_rate, np.column_stack(ends).ravel()


def _segments(signal: Floats, sample_rate: float) -> Floats:
    """Stretches of about two seconds, evenly spread: those without gaps, if there are any."""
    length = min(len(signal), fft.next_fast_len(max(round(2 * sample_rate), 256)), 2**18)
    count = min(len(signal) // length, _MOST_SEGMENTS)
    starts = np.linspace(0, len(signal) - length, count).astype(int)
    segments = np.ma.masked_invalid([signal[start : start + length] for start in starts])
    whole = segments.count(axis=1) == length
    segments = segments[whole] if whole.any() else segments
    centred: Floats = (segments - segments.mean(axis=1, keepdims=True)).filled(0)
    return centred


def _amplitudes(segments: Floats) -> Floats:
    """The root mean square over segments of each sinusoid's amplitude."""
    taper = np.hanning(segments.shape[1] + 2)[1:-1]
    spectra = fft.rfft((segments - segments.mean(axis=1, keepdims=True)) * taper)
    amplitudes: Floats = np.sqrt(np.mean(np.abs(spectra) ** 2, axis=0)) * 2 / taper.sum()
    return amplitudes
