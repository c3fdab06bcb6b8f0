"""Reads an open port in bulk, and keeps it drained while the monitor is busy with something else."""

import io
import os
import select
import threading
import time
from contextlib import suppress

import serial

_TERMINAL_READ = 4095
_CHUNK = 4 * _TERMINAL_READ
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
        self._port = port
        self._poll = select.poll()
        try:
            self._fd = port.fileno()
            self._poll.register(self._fd, select.POLLIN)
        except io.UnsupportedOperation:  # rfc2217:// and the like keep a thread and a queue of their own.
            self._fd, port.timeout = -1, 0.1
        self._is_terminal = os.isatty(self._fd)
        self._lock = threading.Lock()
        # One ring rather than a queue of chunks, whose coming and going would fragment the heap.
        self._ring = memoryview(bytearray(backlog_bytes))
        self._oldest = self._held = 0
        self._visited = True
        """Whether the caller has been at the port since the standby last looked."""
        self._ended = False
        self._standby = threading.Thread(target=self._stand_by, name="port-standby", daemon=True)
        self._standby.start()

    def read(self, timeout_s: float) -> bytes:
        """The next bytes; none if the line stays idle for `timeout_s`."""
        with self._lock:
            self._take_in(0 if self._held else timeout_s)
            self._visited = True
            if self._ended and not self._held:
                raise HangUpError
            data = bytes(self._ring[self._oldest : self._oldest + min(self._held, _CHUNK)])
            self._held -= len(data)
            self._oldest = (self._oldest + len(data)) % len(self._ring) if self._held else 0
            return data

    def close(self) -> None:
        self._ended = True
        self._standby.join()
        self._port.close()

    def _take_in(self, timeout_s: float) -> int:
        start = (self._oldest + self._held) % len(self._ring)
        room = self._ring[start : start + min(len(self._ring) - self._held, _CHUNK)]
        size = self._read_port(room, timeout_s) if room and not self._ended else 0
        self._held += size
        return size

    def _read_port(self, room: memoryview, timeout_s: float) -> int:
        try:
            if self._fd < 0:
                return self._port.readinto(room) if timeout_s or self._port.in_waiting else 0
            if not (events := self._poll.poll(timeout_s * 1000)):
                return 0
            if size := self._read_descriptor(room):
                return size
            self._ended = not self._is_terminal or events[0][1] != select.POLLIN
        except BlockingIOError:
            pass
        except OSError:
            self._ended = True
        if not self._ended:
            time.sleep(min(timeout_s, 0.02))  # Readable, yet empty: another program took the bytes. Do not spin.
        return 0

    def _read_descriptor(self, room: memoryview) -> int:
        """A terminal gives 4 kB at most to each read. Taking all that waits saves passes through the decoder."""
        size = last = os.readv(self._fd, [room])
        with suppress(OSError):  # The next read meets it again.
            while last == _TERMINAL_READ and size < len(room):
                last = os.readv(self._fd, [room[size:]])
                size += last
        return size

    def _stand_by(self) -> None:
        while not self._ended:
            time.sleep(_STANDBY_S)
            if not self._visited:
                with self._lock:
                    while not self._visited and self._take_in(0):
                        pass
            self._visited = False
