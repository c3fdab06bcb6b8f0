"""systemd and udev. Under a --prefix only the programs inside it are used, so the real system is left alone."""

import shutil
import subprocess
import time
from pathlib import Path

from bearing_edge.errors import BearingEdgeError
from bearing_export.deploy.installer.layout import Sensor, write

USER = "bearing-edge"
TRIAL = "run"
"""Files here take precedence, and vanish at a reboot: a power cut during a trial brings the old release back."""
INSTALLED = "usr/local/lib"


class System:
    def __init__(self, prefix: Path) -> None:
        self._prefix = prefix
        self.manages_services = prefix == Path("/") or self._find("systemctl") is not None

    def _find(self, program: str) -> str | None:
        folders = ("usr/bin", "usr/sbin", "bin", "sbin")
        return next(filter(None, (shutil.which(self._prefix / folder / program) for folder in folders)), None)

    def run(self, program: str, *arguments: str, check: bool = True) -> str:
        if not self.manages_services:
            return ""
        if not (path := self._find(program)):
            raise BearingEdgeError(f"The device has no {program}. Deploying needs a system with systemd and udev.")
        # In a session of its own, so that Ctrl-C or a lost terminal cannot cut it short.
        done = subprocess.run(
            [path, *arguments], capture_output=True, text=True, errors="replace", check=False, start_new_session=True
        )
        if check and done.returncode:
            raise BearingEdgeError(f"`{program} {' '.join(arguments)}` failed: {done.stderr.strip()}")
        return done.stdout.strip()

    def add_user(self) -> None:
        self.run("systemd-sysusers", "--inline", f'u {USER} - "Bearing monitor"')

    def show(self, sensor: Sensor, name: str) -> str:
        return self.run("systemctl", "show", "--value", f"--property={name}", sensor.unit)

    def place(self, sensor: Sensor, release: Path | None, where: str) -> None:
        """Give systemd and udev a release's files; with None, take them away."""
        for name in sensor.system_files:
            if release:
                write(self._prefix / where / name, (release / name).read_bytes())
            else:
                (self._prefix / where / name).unlink(missing_ok=True)

    def is_running(self, sensor: Sensor, release: Path) -> bool:
        """As a finished deploy leaves it: installed, enabled and active, with no trial in progress."""
        for name in sensor.system_files:
            installed = self._prefix / INSTALLED / name
            if (self._prefix / TRIAL / name).exists() or not installed.exists():
                return False
            if installed.read_bytes() != (release / name).read_bytes():
                return False
        states = self.show(sensor, "ActiveState"), self.show(sensor, "UnitFileState")
        return not self.manages_services or states == ("active", "enabled")

    def reload(self) -> None:
        self.run("systemctl", "daemon-reload")
        self.run("udevadm", "control", "--reload")
        self.run("udevadm", "trigger", "--action=change", "--subsystem-match=tty", "--settle")

    def start_and_watch(self, sensor: Sensor, trial_s: float) -> bool:
        """True if the monitor reports that it is listening, and the same process is still there after the trial."""
        if not self.manages_services:
            return True
        self.run("systemctl", "restart", sensor.unit, check=False)
        process, deadline_s = self.show(sensor, "MainPID"), time.monotonic() + trial_s
        while self.show(sensor, "ActiveState") == "active" and self.show(sensor, "MainPID") == process:
            if time.monotonic() >= deadline_s:
                return True
            time.sleep(0.25)
        return False

    def log(self, sensor: Sensor) -> str:
        return self.run("journalctl", f"--unit={sensor.unit}", "--lines=12", "--output=cat", check=False)
