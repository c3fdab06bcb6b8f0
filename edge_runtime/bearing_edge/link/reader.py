"""Reads an open port in bulk, and keeps it drained while the monitor is busy with something else."""

import io
import os
import select
import threading
import time
from collections import deque

import serial

_READ_SIZE = 1 << 16
_STANDBY_S = 0.005
"""The kernel holds 4 kB for a UART, which is 20 ms at 2 Mbaud."""
_BACKLOG_BYTES = 1 << 20
"""Past this the port is left alone: a pty or socket then waits, and a UART's loss shows as a counted gap."""


class HangUpError(Exception):
    """The device was unplugged, or the other end has closed."""


class Reader:
    """The caller does its own reading, which saves a change of thread for every chunk.

    A standby thread steps in only when the caller stays away, and sleeps on the lock while the caller waits for bytes.
    """

    def __init__(self, port: serial.Serial) -> None:
        self._port = port
        self._poll = select.poll()
        try:
            self._fd = port.fileno()
            self._poll.register(self._fd, select.POLLIN)
        except io.UnsupportedOperation:  # rfc2217:// and the like keep a thread and a queue of their own.
            self._fd = -1
        self._is_terminal = os.isatty(self._fd)
        self._lock = threading.Lock()
        self._backlog: deque[bytes] = deque()
        self._backlog_bytes = 0
        self._visited = True
        self._ended = False
        self._standby = threading.Thread(target=self._stand_by, name="port-standby", daemon=True)
        self._standby.start()

    def read(self, timeout_s: float) -> bytes:
        """The next bytes; none if the line stays idle for `timeout_s`."""
        with self._lock:
            self._visited = True
            if self._backlog:
                self._backlog_bytes -= len(self._backlog[0])
                return self._backlog.popleft()
            data = b"" if self._ended else self._read_port(timeout_s)
            if self._ended:
                raise HangUpError
            return data

    def close(self) -> None:
        self._ended = True
        self._standby.join()
        self._port.close()

    def _read_port(self, timeout_s: float) -> bytes:
        try:
            if self._fd < 0:
                return self._read_through_pyserial(timeout_s)
            if not (events := self._poll.poll(timeout_s * 1000)):
                return b""
            if data := os.read(self._fd, _READ_SIZE):
                return data
            self._ended = not self._is_terminal or events[0][1] != select.POLLIN
        except BlockingIOError:
            pass
        except OSError:
            self._ended = True
        if not self._ended:
            time.sleep(min(timeout_s, 0.02))  # Readable, yet empty: another program took the bytes. Do not spin.
        return b""

    def _read_through_pyserial(self, timeout_s: float) -> bytes:
        if not self._port.in_waiting:
            time.sleep(min(timeout_s, 0.02))
        # With no timeout, these ports give a byte a call.
        return b"".join(self._port.read(1) for _ in range(max(1, min(self._port.in_waiting, _READ_SIZE))))

    def _stand_by(self) -> None:
        while not self._ended:
            time.sleep(_STANDBY_S)
            with self._lock:
                while not (self._visited or self._ended) and self._backlog_bytes < _BACKLOG_BYTES:
                    if not (data := self._read_port(0)):
                        break
                    self._backlog.append(data)
                    self._backlog_bytes += len(data)
                self._visited = False
