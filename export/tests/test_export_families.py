"""Every model, from `train` through `export` into the monitor."""

import pytest

from bearing_data.recording import open_recording
from bearing_data.simulator import Scenario, simulate
from bearing_edge.models.bundle import load_bundles
from bearing_edge.models.manifest import LIFE_MODELS, MODELS, NETWORK_FILES
from bearing_edge.monitor import Monitor
from bearing_hil.rig import Rig


@pytest.mark.parametrize("model", MODELS)
def test_a_trained_model_exports_and_answers_alike_on_both_back_ends(tiny_bundle, simulated_lives, model):
    folder, table = tiny_bundle(model)
    assert [line.split()[0] for line in table.splitlines()[2:7]] == ["PyTorch", *NETWORK_FILES]
    answers = []
    for backend in ("onnx", "tflite"):
        monitor = Monitor(bundles=load_bundles([folder], backend))
        *_, last = map(monitor.update, open_recording(simulated_lives[0]))
        answers.append(last["rul_s"] if model in LIFE_MODELS else last["models"][model])
    assert None not in answers[0].values()
    assert answers[0] == pytest.approx(answers[1], rel=0.01, abs=0.001)


def test_run_refuses_the_wrong_sensor_by_name(tiny_bundle):
    folder, _ = tiny_bundle("fitted")
    with Rig("--model", folder) as rig:
        rig.send(simulate(Scenario(snapshots=1, rate_hz=12_800)))
        assert rig.finish() == 1
    assert f"{folder} is refused: its fitted model was trained for 25600 Hz, but the sensor sends 12800" in rig.stderr
    assert "Traceback" not in rig.stderr


def test_export_names_a_folder_that_is_no_checkpoint(cli, tmp_path):
    done = cli("export", tmp_path, tmp_path / "bundle")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "has no checkpoint.json" in done.stderr
    assert not (tmp_path / "bundle").exists()
