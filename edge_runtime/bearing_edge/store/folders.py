"""Where state lives: a state folder holds one subfolder for each sensor."""

import os
import re
import zlib
from pathlib import Path

from bearing_edge.errors import BearingEdgeError

DEPLOYED_FOLDER = Path("/var/lib/bearing-edge")
DATABASE = "state.sqlite3"


def default_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")) / "bearing-edge"  # noqa: PTH111


def safe_name(key: str) -> str:
    """The key as a file name or topic level. A checksum keeps apart keys that differ only in what was replaced."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", key).strip("-")[:64]
    return name if key and name == key else f"{name or 'sensor'}-{zlib.crc32(key.encode(errors='replace')):08x}"


def find_sensors(state: Path | None, name: str | None) -> list[Path]:
    """The folders of the sensors that have a state, in the given state folder or else the usual two."""
    roots = [state] if state else list(dict.fromkeys([default_folder(), DEPLOYED_FOLDER]))
    found = [folder for root in roots if root.is_dir() for folder in (root, *sorted(root.iterdir()))]
    found = [folder for folder in found if (folder / DATABASE).is_file()]
    if not found:
        raise BearingEdgeError(
            f"No monitor has saved a state in {' or '.join(map(str, roots))}. "
            "Start `bearing-edge run`, or give the same --state as it was given."
        )
    chosen = [folder for folder in found if name is None or folder.name in (name, safe_name(name))]
    if not chosen:
        raise BearingEdgeError(f"No sensor is called {name!r}. Choose from: {', '.join(f.name for f in found)}.")
    return chosen


def find_sensor(state: Path | None, name: str | None) -> Path:
    first, *others = find_sensors(state, name)
    if others:
        listed = ", ".join(f"{folder.name} (in {folder.parent})" for folder in (first, *others))
        raise BearingEdgeError(f"There is more than one sensor: {listed}. Name one, or its folder with --state.")
    return first
