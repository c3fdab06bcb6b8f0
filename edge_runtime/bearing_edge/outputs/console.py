"""Standard output that cannot hold up the monitor for long: its reader may be slow, stuck or gone."""

import errno
import os
import select
import time
from collections import deque

from bearing_edge.stopping import Stopping
from bearing_edge.warn import warn

_QUEUE_BYTES = 1 << 19
_PATIENCE_S = 10.0
"""With the queue full, a reader that takes nothing for this long is stuck rather than slow."""


class Console:
    """A slow reader gets everything, a stuck one gets the newest records, and one that has gone ends the run."""

    def __init__(self, stopping: Stopping, fd: int = 1, patience_s: float = _PATIENCE_S) -> None:
        self._stopping, self._fd, self._patience_s = stopping, fd, patience_s
        # Asking first, rather than setting O_NONBLOCK, leaves the descriptor as the shell expects it.
        self._poll = select.poll()
        self._poll.register(fd, select.POLLOUT)
        self._queue: deque[bytes] = deque()
        self._queued_bytes = 0
        self._unfinished = b""
        self._failing = False

    @property
    def behind(self) -> bool:
        return bool(self._queue or self._unfinished)

    def write(self, record: bytes) -> None:
        """Queue a record for the next `flush`."""
        self._queue.append(record)
        self._queued_bytes += len(record)
        if self._queued_bytes > _QUEUE_BYTES:
            self.flush()
            deadline_s = time.monotonic() + self._patience_s
            while not self._failing and self._queued_bytes > _QUEUE_BYTES:
                if self._stopping() or time.monotonic() > deadline_s:
                    self._complain("Nothing is reading standard output")
                self.flush(100)
            while self._queued_bytes > _QUEUE_BYTES:
                self._queued_bytes -= len(self._queue.popleft())

    def flush(self, wait_ms: int = 0) -> None:
        """Write as much as will go."""
        while (self._queue or self._unfinished) and self._poll.poll(wait_ms):
            if not self._unfinished:
                self._unfinished = self._queue.popleft()
                while self._queue and len(self._unfinished) + len(self._queue[0]) <= select.PIPE_BUF:
                    self._unfinished += self._queue.popleft()
                self._queued_bytes -= len(self._unfinished)
            try:
                self._unfinished = self._unfinished[os.write(self._fd, self._unfinished[: select.PIPE_BUF]) :]
            except BlockingIOError:
                return
            except OSError as error:
                if error.errno in (errno.EPIPE, errno.ECONNRESET, errno.EBADF):
                    self._stopping.ask()
                else:
                    self._complain(f"Standard output cannot be written ({error.strerror})")
                return
            if not self._queue:
                self._failing = False

    def close(self) -> None:
        self.flush(2000)

    def _complain(self, cause: str) -> None:
        if not self._failing and select.select([], [2], [], 0)[1]:  # Stderr may lead to the same stuck reader.
            warn(f"{cause}. Monitoring goes on, and the oldest unwritten verdicts are dropped.")
        self._failing = True
