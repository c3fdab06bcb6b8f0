"""Keeps a monitor across restarts. It decides when to save; the writer's thread does the saving."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from bearing_edge.errors import BearingEdgeError
from bearing_edge.snapshot import Snapshot
from bearing_edge.store import database
from bearing_edge.store.database import Action, Damaged, Saved
from bearing_edge.store.folders import safe_name
from bearing_edge.store.trend import Point, Trend
from bearing_edge.store.waveforms import Capture
from bearing_edge.store.writer import Batch, Writer
from bearing_edge.verdict import Verdict
from bearing_edge.warn import warn

if TYPE_CHECKING:
    from bearing_edge.monitor import Monitor

SAVE_EVERY_S = 55.0
"""Under a minute, to leave the disk some time."""
# A replay outruns the clock. It is saved once both a minute of its own time and ten snapshots have gone by.
REPLAY_AGE_S = 60.0
REPLAY_SNAPSHOTS = 10
REPLAY_GAP_S = 0.25
# A new state is saved early, so that `status` shows it; but a loose wire must not wear out the card.
EARLY_SAVES = 10
POINTS_PER_SAVE = 64


class Store:
    """With no folder it keeps nothing. A reset replaces `monitor`, so take it from here for each snapshot."""

    def __init__(
        self,
        folder: Path | None,
        key: str,
        new_monitor: "Callable[[], Monitor]",
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.key = key
        self.monitor = new_monitor()
        self.bearing = 1
        self._new_monitor, self._clock = new_monitor, clock
        self._trend, self._capture = Trend(POINTS_PER_SAVE), Capture()
        self._done: list[bytes] = []
        self._unsaved = 0
        self._state_changed = False
        self._early_saves = float(EARLY_SAVES)
        self._saved_at_s, self._saved_age_s = clock(), 0.0
        self._writer = Writer(folder / safe_name(key)) if folder else None
        if self._writer:
            self._restore(self._writer)
        self.verdict = self.monitor.silent("Started, and waiting for the first snapshot.")
        """The latest verdict, brought up to date by any acknowledgement or reset since."""
        if self._writer:
            self._apply_requests(self._writer)
            self._save(self._writer)
            self._writer.start()

    @property
    def trouble(self) -> str | None:
        """Why the state is not being saved, if it should be."""
        return self._writer.trouble if self._writer else None

    def record(self, verdict: Verdict, snapshot: Snapshot | None) -> None:
        last, self.verdict = self.verdict, verdict
        if self._writer is None:
            return
        alarm_changed = verdict["alarm"] != last["alarm"]
        changed = alarm_changed or verdict["state"] != last["state"]
        self._trend.add(self.bearing, verdict, changed)
        if snapshot is not None:
            self._unsaved += 1
            self._capture.add(self.bearing, verdict, snapshot, alarm_changed and verdict["alarm"] is not None)
        if alarm_changed:
            self._save(self._writer)
        elif changed:
            self._state_changed = True

    def tick(self) -> None:
        """Call on every pass of the loop: the regular save is also what shows `status` that the loop is alive."""
        if self._writer is None:
            return
        if self._writer.requests:
            self._apply_requests(self._writer)
            self._save(self._writer)
        waited_s = self._clock() - self._saved_at_s
        if waited_s < REPLAY_GAP_S:
            return
        replayed = self._unsaved >= REPLAY_SNAPSHOTS and self.verdict["age_s"] - self._saved_age_s >= REPLAY_AGE_S
        if replayed or waited_s >= SAVE_EVERY_S:
            self._save(self._writer)
        elif self._state_changed and self._early_saves >= 1:
            self._early_saves -= 1
            self._save(self._writer)

    def saved_trend(self, limit: int) -> list[Point]:
        """About `limit` points of this bearing's saved trend; none if the disk will not give them."""
        if self._writer and not self._writer.keep_file:
            with suppress(sqlite3.Error, Damaged), database.connect(self._writer.path) as db:
                return list(database.read_trend(db, self.bearing, limit))
        return []

    def close(self) -> None:
        if self._writer:
            self._save(self._writer)
            self._writer.close()
            self._writer = None

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _restore(self, writer: Writer) -> None:
        try:
            if saved := writer.read():
                self.monitor.load(saved.monitor)
                self.bearing = saved.bearing
        except BearingEdgeError:
            writer.close()
            raise
        except (Damaged, LookupError, TypeError, ValueError) as error:
            warn(
                f"{writer.path} is damaged ({error}). It will be kept under another name. The baseline is learned "
                "again and any alarm is lost, so check the bearing, and the SD card."
            )
            writer.keep_file = True
            writer.requests.clear()
            self.monitor = self._new_monitor()

    def _apply_requests(self, writer: Writer) -> None:
        while writer.requests:
            token, action = writer.requests.popleft()
            self.verdict = self._apply(action)
            self._trend.add(self.bearing, self.verdict, changed=True)
            self._done.append(token)

    def _apply(self, action: Action) -> Verdict:
        state, reason = self.verdict["state"], self.verdict["reason"]
        if action == "acknowledge":
            self.monitor.acknowledge()
            return {**self.verdict, "alarm": self.monitor.silent(reason)["alarm"], "reason": f"Acknowledged. {reason}"}
        self.monitor = self._new_monitor()
        self.bearing += 1
        if state in ("stopped", "sensor_fault"):
            return {**self.monitor.silent(f"New bearing. {reason}"), "state": state}
        return {**self.monitor.silent("New bearing. Learning its baseline."), "state": "learning"}

    def _save(self, writer: Writer) -> None:
        now_s = self._clock()
        saved = Saved(self.monitor.dump(), self.key, self.bearing, self.verdict, now_s)
        points = self._trend.points
        if points and points[-1].verdict is not self.verdict:
            points.append(Point(self.bearing, time.time(), self.verdict))
        writer.submit(Batch(saved, points, self._capture.waveforms, self._done))
        self._trend, self._capture.waveforms, self._done = Trend(POINTS_PER_SAVE), [], []
        self._early_saves = min(EARLY_SAVES, self._early_saves + (now_s - self._saved_at_s) / SAVE_EVERY_S)
        self._saved_at_s, self._saved_age_s = now_s, self.verdict["age_s"]
        self._unsaved, self._state_changed = 0, False
