import errno
import os
import threading
import time
from contextlib import closing

import pytest
import serial

from bearing_edge.errors import BearingEdgeError
from bearing_edge.link import port, reader
from bearing_edge.link.reader import HangUpError, Reader


@pytest.fixture
def pty():
    master, slave = os.openpty()
    with os.fdopen(master, "wb", buffering=0) as sensor:
        name = os.ttyname(slave)
        os.close(slave)
        yield sensor, name


def read_all(source, size):
    data = b""
    while len(data) < size:
        data += source.read(60)
    return data


def test_the_port_is_drained_while_the_monitor_is_busy(pty):
    sensor, name = pty
    data = os.urandom(250_000)  # Far more than a pty holds: the write ends only if something reads.
    with closing(Reader(port.open_port(name))) as source:
        assert sensor.write(data) == len(data)
        assert read_all(source, len(data)) == data


def test_a_monitor_that_is_far_behind_stops_reading_and_loses_nothing(pty):
    sensor, name = pty
    data = os.urandom(500_000)
    with closing(Reader(port.open_port(name))) as source:
        writer = threading.Thread(target=sensor.write, args=[data])
        writer.start()
        writer.join(0.3)
        assert writer.is_alive()
        assert read_all(source, len(data)) == data


def test_a_hang_up_is_reported(pty):
    sensor, name = pty
    with closing(Reader(port.open_port(name))) as source:
        sensor.close()
        with pytest.raises(HangUpError):
            source.read(60)


def test_a_port_that_is_readable_but_gives_nothing_does_not_spin(pty, monkeypatch):
    sensor, name = pty
    with closing(Reader(port.open_port(name))) as source:
        monkeypatch.setattr(reader.os, "readv", lambda *_: 0)
        sensor.write(b"taken by another program")
        end_s, reads = time.monotonic() + 0.3, 0
        while time.monotonic() < end_s:
            assert source.read(0.25) == b""
            reads += 1
        assert reads < 20


def test_a_url_without_a_descriptor_is_read_too():
    loop = port.open_port("loop://")
    with closing(Reader(loop)) as source:
        loop.write(b"samples" * 100)
        assert read_all(source, 700) == b"samples" * 100


def refuse(monkeypatch, code, times):
    """As the kernel refuses everyone but root, which the tests may be."""
    real_open, refusals = serial.Serial.open, [serial.SerialException(code, os.strerror(code))] * times

    def open_or_refuse(self):
        if refusals:
            raise refusals.pop()
        real_open(self)

    monkeypatch.setattr(serial.Serial, "open", open_or_refuse)


def test_a_port_that_modemmanager_holds_is_retried(pty, monkeypatch):
    refuse(monkeypatch, errno.EBUSY, 3)
    with pytest.raises(BearingEdgeError, match=r"busy.*ModemManager.*udev rule"):
        port.open_port(pty[1])
    with port.open_when_free(pty[1], port.BAUD, print, lambda: False) as opened:
        assert opened.is_open
