"""On development data: the method was designed and calibrated with these recordings in view."""

import runpy
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jaxfault
from jaxfault.data.manifest import load_manifest
from jaxfault.methods.envelope.weighing import Calibration
from tests.methods.envelope.test_envelope import OLD_MODEL


@pytest.fixture(scope="module")
def verdicts(shared_data):
    model = jaxfault.load_model(OLD_MODEL)

    def count(machine, chosen=lambda recording: True, **changes):
        manifest = shared_data / "machines" / machine / "manifest.csv"
        recordings = filter(chosen, load_manifest(manifest, sample_rate=None, channel=None))
        return Counter(
            (each.label, jaxfault.diagnose(model, replace(each, **changes)).prediction)
            for each in recordings
        )

    return count


@pytest.mark.parametrize("rpm", [1500, 1390, 1610])
def test_every_mfpt_fault_is_named(verdicts, rpm):
    assert verdicts("mfpt", rpm=rpm) == {("inner", "inner"): 7, ("outer", "outer"): 7}


def test_a_short_recording_of_a_fault_beside_a_shaft_harmonic_is_not_normal(shared_data):
    model, orders = jaxfault.load_model(OLD_MODEL), jaxfault.FaultOrders(4.95, 3.048)
    signal = np.load(shared_data / "machines" / "adi" / "2400_HOR_GS_BaLo_WA_00lb.npy")
    short = jaxfault.Recording("25 turns", signal[:12_500], 20_000, rpm=2400, orders=orders)
    assert jaxfault.diagnose(model, short).prediction in ("outer", "unknown")


def test_imbalance_and_misalignment_are_no_bearing_faults(verdicts):
    said = verdicts("adi", lambda recording: recording.label == "normal")
    assert said["normal", "unknown"] <= 5
    assert said["normal", "normal"] + said["normal", "unknown"] >= 34


@pytest.mark.parametrize("orders", [(5.4152, 3.5848, 2.3568), (4.9469, 3.0531), (7.14, 4.86)])
def test_a_gearbox_raises_no_alarm_with_common_bearings_orders(verdicts, orders):
    said = verdicts("gearbox", orders=jaxfault.FaultOrders(*orders))
    assert said["normal", "normal"] >= 17
    assert said["normal", "normal"] + said["normal", "unknown"] == 20


@pytest.mark.slow
def test_the_calibration_is_the_one_that_the_script_fits(shared_data):
    script = runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "envelope_machines.py"))
    cases = pd.DataFrame(script["cases"](shared_data / "datasets", shared_data / "machines"))
    assert script["calibrate"](cases) == pytest.approx(Calibration(), abs=0.03)
