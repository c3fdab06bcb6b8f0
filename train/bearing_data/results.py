"""Measured figures, kept with the command and the hardware that gave them."""

import json
import os
import platform
import re
from collections.abc import Mapping
from pathlib import Path


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.*)$", info.read_text(), re.MULTILINE) if info.exists() else None
    return f"{model[1] if model else platform.processor()}, {platform.machine()}, {os.cpu_count()} cores"


def write_results(path: Path, command: str, metrics: Mapping[str, float]) -> None:
    rounded = {key: float(f"{value:.5g}") if isinstance(value, float) else value for key, value in metrics.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"command": command, "hardware": hardware(), "metrics": rounded}, indent=1) + "\n")
