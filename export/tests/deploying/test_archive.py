"""Archives, dry runs, targets and units: all of `deploy` that needs no ssh."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys

import pytest

from bearing_data.simulator import Scenario, simulate
from bearing_edge.errors import BearingEdgeError
from bearing_edge.models.bundle import load_bundles
from bearing_edge.monitor import Monitor
from bearing_export.deploy.acceptance import agree
from bearing_export.deploy.target import Target

THIS_SYSTEM = f"{platform.machine()}-{sys.version_info.major}.{sys.version_info.minor}-{platform.libc_ver()[1]}"


def install(python, archive, prefix, *options):
    command = [python, archive, "--prefix", prefix, "--trial=0", *options]
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": "/usr/bin:/bin"})
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def test_an_archive_installs_without_a_network_and_systemd_accepts_its_unit(device, cli, ssh_config, tmp_path):
    archive, again, key = tmp_path / "site 7.pyz", tmp_path / "again.pyz", tmp_path / "key.pem"
    key.write_text("private")
    options = "--name=pump", "--modbus=502", "--mqtt=mqtts://127.0.0.1", "--mqtt-cert", key, "--", "--baud", 2_000_000
    assert cli("deploy", "--archive", archive, "--target", THIS_SYSTEM, *options).returncode == 0
    device.deploy("--archive", again, *options)
    assert archive.read_bytes() == again.read_bytes()
    assert archive.stat().st_mode & 0o077 == 0

    device.plug()
    (device.prefix / "usr/bin/systemctl").unlink()
    python = ssh_config.with_name("bare") / "bin/python3"
    assert "installed, but not started" in install(python, archive, device.prefix)
    release = device.prefix / "opt/bearing-edge/sensors/pump/1"
    assert (release / "mqtt-cert.pem").stat().st_mode & 0o077 == 0

    def analyze(*arguments, **environment):
        unit = shutil.copy(device.unit("pump"), tmp_path)
        return subprocess.run(
            ["systemd-analyze", *arguments, unit], capture_output=True, text=True, env=os.environ | environment
        )

    verified = analyze("verify", "--recursive-errors=no")
    assert (verified.returncode, verified.stderr) == (0, "")
    assert analyze("security", "--offline=yes", "--threshold=30").returncode == 0
    parsed = analyze("verify", "--recursive-errors=no", SYSTEMD_LOG_LEVEL="debug").stdout
    for setting in ("Type: notify", "User: bearing-edge", "MemoryMax: 268435456", f"WorkingDirectory: {release}\n"):
        assert setting in parsed
    assert re.search(r"AmbientCapabilities: cap_net_bind_service", parsed)
    assert re.search(r"Command Line: .* run .* --baud 2000000 .*CREDENTIALS_DIRECTORY", parsed)
    assert "WatchdogSec=60" in device.unit("pump").read_text()

    damaged = bytearray(archive.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    archive.write_bytes(damaged)
    assert "The archive is damaged" in install(python, archive, tmp_path / "other")
    assert not list(tmp_path.glob("other/opt/bearing-edge/*/*"))


@pytest.mark.arm
@pytest.mark.parametrize(
    ("architecture", "target", "backend", "network"),
    [
        ("arm64", "pi64-bookworm", "auto", "onnx"),
        ("arm64", "pi64-bookworm", "tflite", "tflite"),
        ("armhf", "pi32-bookworm", "auto", "tflite"),
    ],
)
def test_an_archive_installs_and_runs_on_emulated_arm(
    bare_device, emulated, cli, tmp_path, architecture, target, backend, network
):
    device, archive = bare_device, tmp_path / "pi.pyz"
    done = cli("deploy", "--archive", archive, "--target", target, "--backend", backend)
    assert done.returncode == 0, done.stderr
    assert f"Make one with: --target {THIS_SYSTEM}" in install(sys.executable, archive, device.prefix)

    line = device.plug()
    said = install(emulated(architecture).with_name("root") / "usr/bin/python3", archive, device.prefix)
    assert f".{network})" in said and "is running release 1" in said, said
    assert device.count_after(line, 3) == 3
    size_mb = sum(path.lstat().st_blocks for path in device.prefix.glob("opt/**/*")) * 512 / 1e6
    print(
        f"{target} with --backend {backend}: archive {archive.stat().st_size / 1e6:.0f} MB, installed {size_mb:.0f} MB"
    )
    assert size_mb < 150


@pytest.mark.parametrize(
    ("target", "backend", "expected"),
    [
        ("pi64-trixie", "auto", {"numpy", "onnxruntime"}),
        ("pi64-bookworm", "tflite", {"numpy", "ai-edge-litert"}),
        ("pi32-bookworm", "auto", {"tflite-runtime"}),
        ("jetpack6", "auto", {"numpy", "onnxruntime", "tomli"}),
        ("jetpack6", "cuda", {"tomli"}),
    ],
)
def test_each_target_gets_one_engine_and_no_desktop_library(target, backend, expected):
    names = {re.match(r"[\w-]+", needed)[0] for needed in Target.named(target).requirements(backend)}
    assert names == expected | {"click", "pyserial", "paho-mqtt", "pymodbus"}


@pytest.mark.parametrize(
    ("system", "fix"),
    [
        (("aarch64", "3.8", "2.31"), "JetPack 6"),
        (("armv7l", "3.13", "2.41"), "64-bit"),
        (("armv6l", "3.11", "2.36"), "Pi 2"),
    ],
)
def test_a_device_that_cannot_run_it_is_told_why(system, fix):
    with pytest.raises(BearingEdgeError, match=fix):
        Target(*system)


def test_a_dry_run_shows_the_steps_and_does_nothing(cli, tmp_path):
    environment = {"PATH": "", "HOME": str(tmp_path), "BEARING_EDGE_MQTT_PASSWORD": "hunter2"}
    options = "--dry-run", "--name=pump", "--mqtt=mqtt://127.0.0.1", "--flash", "--sensitivity=40", "--reference=5"
    done = cli("deploy", "pi@127.0.0.1", *options, env=environment)
    assert done.returncode == 0, done.stderr
    assert re.search(
        r"1\. Connect.*test vectors.*flash.*bearing-edge run.*bearing-edge-pump\.service", done.stdout, re.S
    )
    assert "hunter2" not in done.stdout and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "USER@HOST"),
        (["--archive", "a.pyz"], "--target"),
        (["--archive", "a.pyz", "--target", "pi5"], "pi64-bookworm"),
        (["127.0.0.1", "--rollback", "--remove"], "only one"),
        (["127.0.0.1", "--flash"], "no default"),
        (["127.0.0.1", "--sensitivity", "40", "--reference", "5"], "Add --flash"),
        (["127.0.0.1", "--machine", "absent.toml"], "absent.toml"),
        (["127.0.0.1", "--model", "absent"], "does not exist"),
        (["127.0.0.1", "--prefix", "relative"], "absolute"),
        (["127.0.0.1", "--name", "a\nb"], "one line"),
        (["127.0.0.1", "--mqtt", "mqtt://127.0.0.1"], "--name"),
        (["127.0.0.1", "--name", "pump", "--mqtt", "mqtt://me:secret@127.0.0.1"], "no user name or password"),
        (["127.0.0.1", "--", "--format", "text"], "--rate"),
        (["127.0.0.1", "--", "--state", "elsewhere"], "No such option"),
    ],
)
def test_bad_options_are_refused_before_any_connection(cli, tmp_path, options, message):
    done = cli("deploy", *options, cwd=tmp_path, env={"PATH": "", "HOME": str(tmp_path)})
    assert done.returncode and message in done.stderr and "Traceback" not in done.stderr


def test_the_acceptance_test_notices_a_different_verdict():
    monitor = Monitor(None, load_bundles())
    ours = [monitor.update(snapshot) for snapshot in simulate(Scenario(snapshots=200))][-1]
    assert agree(ours, json.loads(json.dumps(ours)))
    assert not agree(ours, {**ours, "state": "healthy"})
    assert not agree(ours, {**ours, "rul_s": {**ours["rul_s"], "p50": 1.2 * ours["rul_s"]["p50"]}})
