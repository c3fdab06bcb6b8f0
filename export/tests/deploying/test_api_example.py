"""The example in the manual, from recordings to a monitor that runs the new model behind a real sshd."""

import json
import subprocess
import sys


def test_the_example_trains_exports_and_deploys(device, simulated_lives, pytestconfig, tmp_path):
    line = device.plug()
    example = pytestconfig.rootpath / "examples" / "train_and_deploy.py"
    command = [sys.executable, example, simulated_lives[0].parent, simulated_lives[0], *device.reach, "--trial=0"]
    done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Danger at" in done.stdout
    manifests = (device.prefix / "opt/bearing-edge/sensors/sensor/current").resolve().rglob("manifest.json")
    assert "fitted" in {json.loads(path.read_text())["model"] for path in manifests}
    assert device.count_after(line, 3) == 3
