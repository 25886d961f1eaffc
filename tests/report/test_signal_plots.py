from xml.etree import ElementTree

import numpy as np
import pytest

from jaxfault.common.errors import InputError
from jaxfault.report.figures import signals
from jaxfault.report.figures.drawing import Panel, plot_curves
from jaxfault.report.figures.signals import plot_evidence, plot_signal


def texts(path):
    return set(ElementTree.parse(path).getroot().itertext())


def test_a_signal_with_a_gap_shows_its_tone_its_modulation_and_its_one_impact(monkeypatch):
    figures = []
    monkeypatch.setattr(signals, "save_figure", lambda figure, path: figures.append(figure))
    time = np.arange(8000 * 60) / 8000
    signal = 2 * np.sin(2 * np.pi * 3000 * time) * (1 + 0.5 * np.sin(2 * np.pi * 107 * time))
    signal[5000:90000], signal[333333] = np.nan, 9
    plot_signal(signal, 8000, "", None)
    waveform, spectrum, envelope = (axes.lines[0].get_xydata() for axes in figures[0].axes)
    assert np.nanmax(waveform[:, 1]) == 9
    assert spectrum[spectrum[:, 1].argmax()] == pytest.approx([3000, 2], rel=0.01)
    assert envelope[envelope[:, 1].argmax()] == pytest.approx([107, 1], rel=0.01)


@pytest.mark.parametrize("signal", [np.zeros(500), np.full(500, np.nan), np.ones(1)])
def test_a_dead_signal_is_still_drawn(signal, tmp_path):
    plot_signal(signal, 1000, "$x$ 軸", tmp_path / "s.svg")
    assert "$x$ 軸" in texts(tmp_path / "s.svg")


def test_evidence_names_its_marks(tmp_path):
    marks = {"_inner": [5.4, 10.8], "$outer$": [3.6]}
    spectrum = np.linspace(0, 12, 50), np.ones(50)
    plot_evidence(*spectrum, marks, np.array([3.6]), "<b>", "At 1 rpm", tmp_path / "e.svg")
    assert {*marks, "<b>", "At 1 rpm", "lines weighed"} <= texts(tmp_path / "e.svg")


def test_log_axes_have_plain_numbers_and_a_bad_suffix_is_refused(tmp_path):
    panels = [Panel("", "", "", {"a": ([1, 1000], [1, 2])}, log_x=True)]
    plot_curves(panels, tmp_path / "c.svg")
    assert {"10", "100", "1000"} <= texts(tmp_path / "c.svg")
    with pytest.raises(InputError, match=r"\.png"):
        plot_curves(panels, tmp_path / "c.docx")
