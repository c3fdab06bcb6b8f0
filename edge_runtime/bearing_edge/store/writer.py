"""The thread that does all of the running monitor's disk work. An SD card can hold up a write for seconds."""

import sqlite3
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bearing_edge.errors import BearingEdgeError
from bearing_edge.store import database
from bearing_edge.store.database import Action, Damaged, Saved
from bearing_edge.store.folders import DATABASE
from bearing_edge.store.locks import SAVING, Lock
from bearing_edge.store.trend import Point, thinned
from bearing_edge.store.waveforms import Waveform
from bearing_edge.warn import warn

POLL_S = 0.5
RETRY_S = 5.0
CLOSE_S = 10.0
BACKLOG_POINTS = 128
BACKLOG_WAVEFORMS = 8


@dataclass(frozen=True, slots=True)
class Batch:
    saved: Saved
    points: list[Point]
    waveforms: list[Waveform]
    done: list[bytes]
    """Tokens of the requests that `saved` reflects."""

    def after(self, earlier: "Batch | None") -> "Batch":
        """Both as one, of bounded size, for a disk that is slow or failing."""
        if earlier is None:
            return self
        points = thinned(earlier.points + self.points, BACKLOG_POINTS)
        waveforms = (earlier.waveforms + self.waveforms)[-BACKLOG_WAVEFORMS:]
        return Batch(self.saved, points, waveforms, earlier.done + self.done)


class Writer:
    """Holds one sensor's folder against other monitors, reads its state once, and from `start` on saves batches."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / DATABASE
        self.requests: deque[tuple[bytes, Action]] = deque()
        """What `acknowledge` and `reset` have asked for, for the loop to take."""
        self.trouble: str | None = None
        """Why the last save failed."""
        self.keep_file = False
        """The file holds something that this monitor did not load, so it is renamed before the next save."""
        self._folder = folder
        self._running, self._saving = Lock(folder), Lock(folder / SAVING)
        self._pending: Batch | None = None
        self._seen: set[bytes] = set()
        self._stamps = (0, 0)
        self._changed = threading.Condition()
        self._closing = False
        self._thread = threading.Thread(target=self._work, name="store", daemon=True)

    def read(self) -> Saved | None:
        try:
            self._claim()
        except OSError:
            self.keep_file = True
            return None
        if not self.path.exists():
            return None
        try:
            return self._read("rw")
        except sqlite3.OperationalError as error:
            # A disk that turned read-only in the middle of a save cannot roll its journal back.
            if "readonly" in str(error):
                with suppress(sqlite3.OperationalError):
                    return self._read("ro&immutable=1")
            raise BearingEdgeError(
                f"Cannot read {self.path} ({error}), and starting without it would forget its baseline and alarm. "
                "Check the file's owner and the disk, or choose another folder with --state."
            ) from error

    def start(self) -> None:
        self._thread.start()

    def submit(self, batch: Batch) -> None:
        with self._changed:
            self._pending = batch.after(self._pending)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        if self._thread.is_alive():
            self._thread.join(CLOSE_S)
        if self._thread.is_alive():
            warn(f"The last save to {self.path} did not finish in {CLOSE_S:.0f} s. Check the disk.")
        else:
            self._saving.release()
            self._running.release()

    def _claim(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        if not self._running.take():
            raise BearingEdgeError(
                f"Another monitor is using {self._folder}, and two never share a state. Stop it; or, if this is "
                "another sensor, give it a name of its own in a machine file, or another --state."
            )

    def _read(self, mode: str) -> Saved | None:
        with database.connect(self.path, mode) as db:
            saved = database.read_saved(db)
            if saved:
                self._collect_requests(db)
            return saved

    def _collect_requests(self, db: sqlite3.Connection) -> None:
        waiting = database.read_requests(db)
        self.requests.extend(request for request in waiting if request[0] not in self._seen)
        self._seen = {token for token, _ in waiting}

    def _work(self) -> None:
        while True:
            with self._changed:
                if self.trouble:
                    self._changed.wait_for(lambda: self._closing, RETRY_S)
                else:
                    self._changed.wait_for(lambda: self._closing or self._pending, POLL_S)
                batch, self._pending, closing = self._pending, None, self._closing
            if batch and not self._attempt(batch):
                with self._changed:
                    self._pending = self._pending.after(batch) if self._pending else batch
            if closing:
                return
            # Whatever is wrong with the file, the next save meets it too, and reports it.
            with suppress(OSError, sqlite3.Error, Damaged, BearingEdgeError):
                self._poll()

    def _poll(self) -> None:
        """Opens the file only when it has changed; and then twice, since two writes can share a time stamp."""
        stamp = self.path.stat().st_mtime_ns
        if not self.keep_file and self._stamps != (stamp, stamp):
            with database.connect(self.path) as db:
                self._collect_requests(db)
            self._stamps = self._stamps[1], stamp

    def _attempt(self, batch: Batch) -> bool:
        try:
            self._save(batch)
        except Exception as error:  # Even a bug here must be reported, and must not end the monitoring.
            self._saving.release()
            cause = error.strerror if isinstance(error, OSError) else error
            trouble = f"Cannot save the state in {self._folder}: {cause}"
            if trouble != self.trouble:
                warn(f"{trouble}. Monitoring goes on, but a restart may forget it. Is the disk full or read-only?")
            self.trouble = trouble
            return False
        if self.trouble:
            warn(f"The state is being saved again in {self._folder}.")
        self.trouble = None
        return True

    def _save(self, batch: Batch) -> None:
        self._claim()
        try:
            self._write(batch)
        except Damaged as error:
            warn(f"{self.path} is damaged ({error}). Its history begins again; the baseline and alarm are kept.")
            self.keep_file = True
            self._write(batch)
        database.reserve_journal(self.path)
        if not (self._folder / SAVING).exists():
            (self._folder / SAVING).touch()
        self._saving.take()

    def _write(self, batch: Batch) -> None:
        if self.keep_file and self.path.exists():
            warn(f"Kept the earlier state file as {database.set_aside(self.path)}.")
        self.keep_file = False
        packed = database.pack(batch.saved)
        try:
            with database.connect(self.path, "rwc") as db:
                database.write_saved(db, packed, batch.done)
                database.add_trend(db, batch.points)
                database.add_waveforms(db, batch.waveforms)
        except sqlite3.OperationalError:
            # A full disk has no room for history, but has for the baseline and the alarm, where they were.
            with suppress(sqlite3.OperationalError), database.connect(self.path) as db:
                database.write_saved(db, packed, batch.done)
            raise
