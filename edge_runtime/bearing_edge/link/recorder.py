"""Writes a .brg recording: one burst of frames for each snapshot, so that a power cut costs only the last."""

import os
import time
from pathlib import Path

import click

from bearing_edge.errors import BearingEdgeError
from bearing_edge.link.wire import Encoder
from bearing_edge.snapshot import Snapshot

_SYNC_S = 5.0


class Recorder:
    def __init__(self, path: Path) -> None:
        self.snapshots = self.bytes = 0
        self._path = path
        self._encoder = Encoder()
        self._synced_s = time.monotonic()
        try:
            self._file = path.open("xb", buffering=0)
        except FileExistsError as error:
            raise BearingEdgeError(f"{path} exists, and a recording never overwrites. Choose a new name.") from error

    def add(self, snapshot: Snapshot, g_per_count: float) -> None:
        rest = burst = self._encoder.encode(snapshot, g_per_count)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
            if time.monotonic() > self._synced_s + _SYNC_S:
                os.fsync(self._file.fileno())
                self._synced_s = time.monotonic()
                if os.isatty(2):
                    click.echo(f"{self.snapshots + 1} snapshots, {self.bytes / 1e6:.1f} MB\r", nl=False, err=True)
        except OSError as error:
            raise BearingEdgeError(
                f"Cannot write {self._path}: {error.strerror}. Its first {self.snapshots} snapshots are whole. "
                "Make room, and record the rest under a new name."
            ) from error
        self.snapshots += 1
        self.bytes += len(burst)

    def close(self) -> None:
        with self._file:
            os.fsync(self._file.fileno())
        if not self.snapshots:
            self._path.unlink(missing_ok=True)
