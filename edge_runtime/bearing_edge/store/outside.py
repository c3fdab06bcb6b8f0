"""A sensor's state as another process sees it, whether or not its monitor runs."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bearing_edge.errors import BearingEdgeError
from bearing_edge.store import database
from bearing_edge.store.database import Action, Damaged
from bearing_edge.store.folders import DATABASE
from bearing_edge.store.locks import SAVING, is_held
from bearing_edge.verdict import Verdict

STALE_S = 130.0
"""Two regular saves missed."""
CONFIRM_S = 5.0

OK, WARNING, CRITICAL, UNKNOWN = range(4)
Activity = Literal["running", "not_running", "stale", "cannot_save"]


@dataclass(frozen=True, slots=True)
class Status:
    machine: str
    bearing: int
    monitor: Activity
    verdict: Verdict

    @property
    def code(self) -> int:
        """A monitoring plugin's exit code. A known alarm outranks not knowing."""
        known = (self.verdict["alarm"], self.verdict["state"])
        if "danger" in known:
            return CRITICAL
        if "warning" in known:
            return WARNING
        return OK if self.monitor == "running" and "sensor_fault" not in known else UNKNOWN


@contextmanager
def opened(folder: Path) -> Iterator[sqlite3.Connection]:
    path = folder / DATABASE
    try:
        with database.connect(path) as db:
            yield db
    except Damaged as error:
        raise BearingEdgeError(
            f"{path} is damaged ({error}). `bearing-edge run` keeps it under another name and begins again."
        ) from error
    except sqlite3.OperationalError as error:
        raise BearingEdgeError(
            f"Cannot use {path}: {error}. Use sudo if it belongs to a deployed monitor; else check the disk's free "
            "space, and that it can be written."
        ) from error


def read_status(folder: Path) -> Status:
    with opened(folder) as db:
        saved = database.read_saved(db)
        if saved is None:
            raise BearingEdgeError(f"Nothing has been saved in {folder} yet. Check the disk's free space.")
        waiting = [action for _, action in database.read_requests(db)]
    verdict = saved.verdict
    if "acknowledge" in waiting:
        verdict["alarm"] = None
    if "reset" in waiting:
        from bearing_edge.monitor import Monitor

        verdict = {**Monitor().silent("New bearing. Its baseline is still to be learned."), "state": "learning"}
    return Status(saved.key, saved.bearing + waiting.count("reset"), _activity(folder, saved.monotonic_s), verdict)


def _activity(folder: Path, saved_at_s: float) -> Activity:
    if not is_held(folder):
        return "not_running"
    if not is_held(folder / SAVING):
        return "cannot_save"
    # All processes share the monotonic clock, and setting the date does not move it.
    return "running" if time.monotonic() - saved_at_s < STALE_S else "stale"


def request(folder: Path, action: Action) -> str:
    """Leave a request for the monitor, the only one to change its state. Returns a sentence on what became of it."""
    with opened(folder) as db:
        token = database.add_request(db, action)
    deadline_s = time.monotonic() + CONFIRM_S
    while is_held(folder):
        with opened(folder) as db:
            if (token, action) not in database.read_requests(db):
                return "The running monitor has taken it up."
        if time.monotonic() > deadline_s:
            return "It is recorded, but the running monitor has not confirmed it yet: see `bearing-edge status`."
        time.sleep(0.05)
    return "The monitor is not running, and takes it up when it starts."
