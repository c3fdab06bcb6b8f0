"""The real command and the real ARM wheels, on emulated processors. This checks results, not speed."""

import math
import subprocess

import pytest

from bearing_data.recording import open_recording
from bearing_edge.models.bundle import SHIPPED, load_bundles
from bearing_edge.models.manifest import LIFE_MODELS, MODELS
from bearing_edge.monitor import Monitor
from bearing_hil import rig

pytestmark = pytest.mark.arm

ENGINES = [("arm64", "onnx"), ("arm64", "tflite"), ("armhf", "auto")]
PAPERS = [model for model in MODELS if model not in LIFE_MODELS]
NUMBERS = ("rms_g", "velocity_mm_s", "indicator", "rul_s")
EXACT = ("snapshot", "age_s", "state", "alarm", "fault", "clipped", "iso_zone", "lost_frames", "lost_snapshots")


def numbers(field):
    """All the numbers in a verdict's field, with NaN for null."""
    if isinstance(field, dict | list):
        return [each for part in (field.values() if isinstance(field, dict) else field) for each in numbers(part)]
    return [math.nan if field is None else field]


def output_of(python, script, *arguments):
    done = subprocess.run([python, "-c", script, *arguments], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def replay_on(python, monkeypatch, recording, backend, folders=()):
    """Plays a recording into the emulated `run`, and compares each verdict with this machine's ONNX Runtime."""
    monitor = Monitor(bundles=load_bundles(folders, "onnx"))
    expected = [monitor.update(snapshot) for snapshot in recording]
    monkeypatch.setattr(rig, "COMMAND", (str(python), "-m", "bearing_edge"))
    with rig.Rig("--backend", backend, *(f"--model={folder}" for folder in folders)) as device:
        device.send(recording)
        verdicts = device.wait_for(len(expected), timeout_s=600)
        assert device.stop() == 0
    for verdict, wanted in zip(verdicts, expected, strict=True):
        assert {key: verdict[key] for key in EXACT} == {key: wanted[key] for key in EXACT}
        for key in NUMBERS:
            assert numbers(verdict[key]) == pytest.approx(numbers(wanted[key]), rel=0.01, nan_ok=True), (key, verdict)
        found = numbers(verdict["models"])
        assert found == pytest.approx(numbers(wanted["models"]), rel=0.01, abs=0.001, nan_ok=True), verdict
    return verdicts


def test_the_two_systems_are_what_they_claim_to_be(emulated):
    describe = "import platform, numpy, {} as it; print(platform.machine(), numpy.__version__[0], it.__version__)"
    assert output_of(emulated("arm64"), describe.format("onnxruntime"))[:2] == ["aarch64", "2"]
    assert output_of(emulated("armhf"), describe.format("tflite_runtime")) == ["armv7l", "1", "2.14.0"]


@pytest.mark.parametrize(("architecture", "backend"), ENGINES)
def test_a_real_run_to_failure_gets_this_machines_verdicts(emulated, monkeypatch, data, architecture, backend):
    recording = open_recording(data / "phm2012" / "Learning_set" / "Bearing3_1")
    verdicts = replay_on(emulated(architecture), monkeypatch, recording, backend)
    assert {"learning", "healthy", "danger"} <= {verdict["state"] for verdict in verdicts}


@pytest.mark.parametrize(("architecture", "backend"), ENGINES)
def test_every_paper_runs_in_a_replay(emulated, monkeypatch, tiny_bundle, simulated_lives, architecture, backend):
    python, folders = emulated(architecture), [tiny_bundle(model)[0] for model in PAPERS]
    verdicts = replay_on(python, monkeypatch, open_recording(simulated_lives[0]), backend, folders)
    assert list(verdicts[-1]["models"]) == PAPERS

    # `run` loads only the preferred file, but the other must pass its test vectors too.
    script = """
import sys
from bearing_edge.models.bundle import Bundle
print(*(Bundle(folder, sys.argv[1], kind).file for folder in sys.argv[2:] for kind in ("float", "int8")))
"""
    suffix = "onnx" if backend == "onnx" else "tflite"
    assert output_of(python, script, backend, SHIPPED, *folders) == [f"float.{suffix}", f"int8.{suffix}"] * 4
