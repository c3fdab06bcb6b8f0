"""The kind of system that an archive is for, and the wheels that it needs."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import requires
from pathlib import Path

from packaging.requirements import Requirement

from bearing_edge.errors import BearingEdgeError
from bearing_edge.models.engines import GPU_PROVIDERS

KNOWN_TARGETS = {
    "pi64-bookworm": "aarch64-3.11-2.36",
    "pi64-trixie": "aarch64-3.13-2.41",
    "pi32-bookworm": "armv7l-3.11-2.36",
    "jetpack6": "aarch64-3.10-2.35",
}
OUTPUT_EXTRAS = ("mqtt", "modbus")
"""Always carried: they are small, and all of a device's sensors can then share one set of libraries."""


@dataclass(frozen=True)
class Target:
    machine: str
    python: str
    glibc: str

    @classmethod
    def named(cls, name: str) -> "Target":
        if not (parts := re.fullmatch(r"(\w+)-(\d\.\d\d?)-(2\.\d\d)", KNOWN_TARGETS.get(name, name))):
            raise BearingEdgeError(
                f"There is no target {name!r}. Give one of {', '.join(KNOWN_TARGETS)}, "
                "or MACHINE-PYTHON-GLIBC as in aarch64-3.12-2.39."
            )
        return cls(*parts.groups())

    def __post_init__(self) -> None:
        version = tuple(map(int, self.python.split(".")))
        if self.machine not in ("aarch64", "armv7l", "x86_64") or not self.glibc:
            raise BearingEdgeError(
                f"No inference engine is built for {self.machine}. "
                "Use a Pi 2 or later, a Jetson or a PC, with a Linux that has glibc."
            )
        if version < (3, 10):
            raise BearingEdgeError(
                f"The device has Python {self.python}, and the monitor needs 3.10 or later. "
                "Upgrade its system (to JetPack 6 or Bookworm), or name a newer Python on it with --python."
            )
        if self.machine == "armv7l" and version > (3, 11):
            raise BearingEdgeError(
                f"No inference engine is built for 32-bit ARM with Python {self.python}. "
                "Install the 64-bit Raspberry Pi OS, or the 32-bit Bookworm."
            )

    def __str__(self) -> str:
        return f"{self.machine}-{self.python}-{self.glibc}"

    def requirements(self, backend: str) -> list[str]:
        """The project's own, as the device would read them. What these need in turn serves only their desktop tools."""
        device = {"platform_machine": self.machine, "python_version": self.python, "sys_platform": "linux"}
        extras = (*OUTPUT_EXTRAS, "tflite") if backend == "tflite" else OUTPUT_EXTRAS
        unwanted = set() if backend in ("auto", "onnx") else {"onnxruntime"}
        # PyPI has no numpy for 32-bit ARM and no GPU engine for a Jetson, so there the device's own are used.
        if self.machine == "armv7l" or backend in GPU_PROVIDERS:
            unwanted.add("numpy")
        return [
            f"{needed.name}{needed.specifier}"
            for needed in map(Requirement, requires("bearing-edge") or ())
            if needed.name not in unwanted
            and (not needed.marker or any(needed.marker.evaluate({**device, "extra": extra}) for extra in extras))
        ]

    def wheel_folder(self, backend: str) -> Path:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bearing-edge" / "wheels"
        return cache / f"{self}-{hashlib.sha256(repr(self.requirements(backend)).encode()).hexdigest()[:8]}"

    def wheels(self, backend: str) -> list[Path]:
        """Downloaded once. Later deploys therefore need no network, and bring no surprise upgrade."""
        folder = self.wheel_folder(backend)
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                self._download(self.requirements(backend), Path(scratch, "wheels"))
                try:
                    Path(scratch, "wheels").rename(folder)
                except OSError:
                    if not folder.exists():  # Otherwise another deploy has just fetched the same.
                        raise
        return sorted(folder.glob("*.whl"))

    def _download(self, requirements: list[str], folder: Path) -> None:
        tags = [f"manylinux_2_{minor}" for minor in range(int(self.glibc.split(".")[1]), 16, -1)] + ["manylinux2014"]
        command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", f"--dest={folder}"]
        command += [f"--python-version={self.python}", *(f"--platform={tag}_{self.machine}" for tag in tags)]
        done = subprocess.run([*command, *requirements], capture_output=True, text=True, check=False)
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            raise BearingEdgeError(
                f"pip could not fetch the wheels for {self}: {cause}. "
                "This computer needs to reach a package index once for each kind of device."
            )
