"""Fixtures for the tests of export, deploy and flash."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def emulated(pytestconfig):
    """Builds the `arm64` or `armhf` system, unless it is built already, and gives the path of its Python."""

    def python(architecture):
        script = pytestconfig.rootpath / "emulation" / "build.sh"
        built = subprocess.run(
            [script, architecture], env={**os.environ, "PYTHON": sys.executable}, capture_output=True, text=True
        )
        assert built.returncode == 0, built.stderr
        return Path(built.stdout.strip())

    return python
