"""Unpacks a release beside those that are there, and proves it before anything uses it."""

import io
import shlex
import shutil
import signal
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from zipfile import ZipFile

from bearing_edge.errors import BearingEdgeError
from bearing_export.deploy.installer.layout import Layout, Sensor, drafted, remove
from bearing_export.deploy.installer.plan import CLIENT_KEY, CREDENTIALS, PLAN, Plan
from bearing_export.deploy.installer.ports import PORT, Port
from bearing_export.deploy.installer.system import TRIAL
from bearing_export.deploy.installer.units import rule_text, unit_text

ROOM_BYTES = 200_000_000
SELF_TEST_LIMIT_S = 600

_MAIN = b"""\
import sys

sys.path.insert(1, sys.path[0] + "/libraries")
import bearing_edge.__main__
"""


def unpack_libraries(archive: ZipFile, folder: Path) -> None:
    """These wheels hold nothing but packages, so to unzip them is to install them."""
    if shutil.disk_usage(folder.parents[1]).free < ROOM_BYTES:
        raise BearingEdgeError(
            f"The device has less than {ROOM_BYTES // 10**6} MB free in {folder.parents[1]}. Make room."
        )
    wheels = [name for name in archive.namelist() if name.startswith("wheels/")]
    if not wheels:
        raise BearingEdgeError("Another deploy removed libraries that this one relied on. Deploy again.")
    with drafted(folder) as draft:
        for name in wheels:
            with ZipFile(io.BytesIO(archive.read(name))) as wheel:
                wheel.extractall(draft, [member for member in wheel.namelist() if "/tests/" not in member])


def contents(archive: ZipFile, plan: Plan, port: Port, current: Path | None) -> dict[str, bytes]:
    """A release's files, but for those that depend on where it is put."""
    names = [name for name in archive.namelist() if name.startswith(("bearing_edge/", "release/"))]
    found = {name.removeprefix("release/"): archive.read(name) for name in names}
    for script in ("keep_state.py", "self_test.py"):
        found[script] = files("bearing_export.deploy.installer").joinpath(script).read_bytes()
    # The broker's password need not be typed again for every update.
    if current and (current / CREDENTIALS).exists() and Plan.loads((current / PLAN).read_bytes()).broker == plan.broker:
        found.setdefault(CREDENTIALS, (current / CREDENTIALS).read_bytes())
    return {**found, "__main__.py": _MAIN, PLAN: plan.dumps(), PORT: port.dumps()}


def stage(sensor: Sensor, found: dict[str, bytes], libraries: Path, plan: Plan, port: Port) -> Path:
    """The release with exactly this content: the current or the previous one if it has it, else a new one."""

    def with_system_files(release: Path) -> dict[str, bytes]:
        texts = unit_text(sensor, release, plan, port), rule_text(sensor, port)
        launcher = f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", str(release)])} "$@"\n'
        made = zip((*sensor.system_files, "command", "libraries.txt"), (*texts, launcher, libraries.name), strict=True)
        return {**found, **{name: text.encode() for name, text in made}}

    for release in filter(None, (sensor.release("current"), sensor.release("previous"))):
        wanted = with_system_files(release).items()
        if all((release / name).is_file() and (release / name).read_bytes() == content for name, content in wanted):
            return release
    release = sensor.folder / str(max((int(path.name) for path in sensor.folder.glob("[0-9]*")), default=0) + 1)
    with drafted(release) as draft:
        for name, content in with_system_files(release).items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).touch(0o600 if name in (CREDENTIALS, CLIENT_KEY) else 0o644)
            (draft / name).write_bytes(content)
        (draft / "libraries").symlink_to(Path("../../../libraries", libraries.name))
    return release


def prove(release: Path) -> str:
    """Names the bundles that passed. An engine built for a newer processor dies here, and not in service."""
    command = [sys.executable, "-I", str(release / "self_test.py")]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=SELF_TEST_LIMIT_S, check=False)
    except subprocess.TimeoutExpired as error:
        raise BearingEdgeError("The release hung in its test on the device. Nothing was changed.") from error
    if done.returncode == 0:
        return done.stdout.strip()
    cause = done.stderr.strip().rpartition("\n")[2]
    if done.returncode < 0:
        cause = f"it crashed ({signal.strsignal(-done.returncode)}). Try the other engine, with --backend."
    elif "'numpy'" in cause:
        cause = "32-bit ARM takes numpy from its own system. On the device, run: sudo apt install python3-numpy"
    raise BearingEdgeError(f"The release failed its test on the device, so nothing was changed: {cause}")


def tidy_releases(layout: Layout) -> None:
    """Keep each sensor's current and previous ones."""
    for folder in layout.home.glob("sensors/*"):
        if (layout.prefix / TRIAL / Sensor(layout, folder.name).system_files[0]).exists():
            continue  # A deploy that was killed outright has left its release running.
        links = [link for link in (folder / "current", folder / "previous") if link.exists()]
        for path in set(folder.iterdir()) - {*links, *(folder / link.readlink() for link in links)}:
            remove(path)
        if not any(folder.iterdir()):
            folder.rmdir()


def tidy_libraries(layout: Layout) -> None:
    """Keep those that a release uses."""
    used = {link.readlink().name for link in layout.home.glob("sensors/*/*/libraries")}
    for folder in list(layout.libraries.glob("*")):
        if folder.name not in used:
            remove(folder)
