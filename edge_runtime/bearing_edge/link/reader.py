"""Reads an open port in bulk, and keeps it drained while the monitor is busy with something else."""

import io
import os
import select
import threading
import time
from collections import deque
from contextlib import suppress

import serial

_READ_SIZE = 1 << 16
_TERMINAL_READ = 4095
_STANDBY_S = 0.005
"""The kernel holds 4 kB for a UART, which is 20 ms at 2 Mbaud."""
BACKLOG_BYTES = 1 << 18
"""2.6 s at 1 Mbaud. Past this the port is left alone: a pty or socket waits, and a UART's loss is counted."""


class HangUpError(Exception):
    """The device was unplugged, or the other end has closed."""


class Reader:
    """The caller does its own reading, which saves a change of thread for every chunk.

    A standby thread steps in only when the caller stays away, and sleeps on the lock while the caller waits for bytes.
    """

    def __init__(self, port: serial.Serial, backlog_bytes: int = BACKLOG_BYTES) -> None:
        self._port, self._limit = port, backlog_bytes
        self._poll = select.poll()
        try:
            self._fd = port.fileno()
            self._poll.register(self._fd, select.POLLIN)
        except io.UnsupportedOperation:  # rfc2217:// and the like keep a thread and a queue of their own.
            self._fd, port.timeout = -1, 0.1
        self._is_terminal = os.isatty(self._fd)
        self._lock = threading.Lock()
        self._backlog: deque[bytes] = deque()
        self._backlog_bytes = 0
        self._visited = True
        """Whether the caller has been at the port since the standby last looked."""
        self._ended = False
        self._standby = threading.Thread(target=self._stand_by, name="port-standby", daemon=True)
        self._standby.start()

    def read(self, timeout_s: float) -> bytes:
        """The next bytes; none if the line stays idle for `timeout_s`."""
        with self._lock:
            self._take_in(0 if self._backlog else timeout_s)
            self._visited = True
            if self._backlog:
                self._backlog_bytes -= len(self._backlog[0])
                return self._backlog.popleft()
            if self._ended:
                raise HangUpError
            return b""

    def close(self) -> None:
        self._ended = True
        self._standby.join()
        self._port.close()

    def _take_in(self, timeout_s: float) -> bool:
        if self._ended or self._backlog_bytes >= self._limit or not (data := self._read_port(timeout_s)):
            return False
        self._backlog.append(data)
        self._backlog_bytes += len(data)
        return True

    def _read_descriptor(self) -> bytes:
        """A terminal gives 4 kB at most to each read. Taking all that waits saves passes through the decoder."""
        chunks = [os.read(self._fd, _READ_SIZE)]
        with suppress(OSError):  # The next read meets it again.
            while len(chunks[-1]) == _TERMINAL_READ and len(chunks) < _READ_SIZE // _TERMINAL_READ:
                chunks.append(os.read(self._fd, _TERMINAL_READ))
        return b"".join(chunks)

    def _read_port(self, timeout_s: float) -> bytes:
        try:
            if self._fd < 0:
                return self._port.read(_READ_SIZE) if timeout_s or self._port.in_waiting else b""
            if not (events := self._poll.poll(timeout_s * 1000)):
                return b""
            if data := self._read_descriptor():
                return data
            self._ended = not self._is_terminal or events[0][1] != select.POLLIN
        except BlockingIOError:
            pass
        except OSError:
            self._ended = True
        if not self._ended:
            time.sleep(min(timeout_s, 0.02))  # Readable, yet empty: another program took the bytes. Do not spin.
        return b""

    def _stand_by(self) -> None:
        while not self._ended:
            time.sleep(_STANDBY_S)
            if not self._visited:
                with self._lock:
                    while not self._visited and self._take_in(0):
                        pass
            self._visited = False
