import json
import os
import threading
from types import SimpleNamespace

from bearing_edge.outputs.console import Console
from bearing_edge.outputs.jsonl import json_line

RECORDS = [b"%0499d\n" % number for number in range(4000)]


class NeverStopping(SimpleNamespace):
    def __call__(self):
        return False


def read_while(write, readable, writable):
    received = []
    with os.fdopen(readable, "rb") as pipe:
        reader = threading.Thread(target=lambda: received.extend(pipe))
        reader.start()
        write()
        os.close(writable)
        reader.join()
    return received


def test_a_slow_reader_gets_every_record():
    readable, writable = os.pipe()
    console = Console(NeverStopping(), writable, patience_s=60)
    assert read_while(lambda: [*map(console.write, RECORDS), console.close()], readable, writable) == RECORDS


def test_a_stuck_reader_gets_whole_records_and_the_newest_when_it_returns(capsys):
    readable, writable = os.pipe()
    console = Console(NeverStopping(), writable, patience_s=0.01)
    for record in RECORDS:
        console.write(record)
    received = read_while(console.close, readable, writable)
    assert received[-1000:] == RECORDS[-1000:] and set(received) < set(RECORDS)
    assert capsys.readouterr().err.count("Nothing is reading standard output") == 1


def test_a_full_disk_is_reported_once(capsys):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        console = Console(NeverStopping(), full.fileno())
        for record in RECORDS:
            console.write(record)
    assert capsys.readouterr().err.count("No space left") == 1


def test_a_line_is_strict_json_whatever_it_holds():
    line = json_line({"reason": "two\nlines", "rms_g": [float("nan"), 1.5], "indicator": float("inf")})
    assert line.count("\n") == 1
    assert json.loads(line) == {"reason": "two\nlines", "rms_g": [None, 1.5], "indicator": None}
