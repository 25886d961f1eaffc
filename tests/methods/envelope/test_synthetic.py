import numpy as np

from jaxfault.methods.envelope import synthetic
from jaxfault.methods.envelope.fault_lines import line_height


def test_simulated_faults_show_their_own_lines_and_repeat_exactly():
    features, labels = synthetic.synthetic_rows(100)
    heights = line_height(features)
    for fault in range(3):
        assert heights[labels == fault + 1, fault].mean() > heights[labels == 0, fault].mean() + 0.3
    np.testing.assert_array_equal(synthetic.synthetic_rows(5)[0], features[:5])


def test_real_classes_are_evened_out_and_race_faults_without_lines_dropped(monkeypatch):
    simulated = synthetic.synthetic_rows(5)
    monkeypatch.setattr(synthetic, "_kept_synthetic_rows", lambda: simulated)
    levels = np.array([0.1, 0.2, 0.3, 2, 0.4, 0.5], np.float32)
    real = levels[:, None, None, None] * np.ones_like(simulated[0][:1])
    features, labels = synthetic.training_rows(real, np.array([0, 0, 1, 1, 2, 3]))
    assert np.bincount(labels[:-5]).tolist() == [300, 300, 0, 300]
    np.testing.assert_array_equal(np.unique(features[:-5]), levels[[0, 1, 5, 3]])
    np.testing.assert_array_equal(features[-5:], simulated[0])
