"""Verdicts as JSON Lines."""

import json

from bearing_edge.outputs.console import Console
from bearing_edge.snapshot import Snapshot
from bearing_edge.verdict import Verdict

_encode = json.JSONEncoder(check_circular=False, allow_nan=False).encode


def json_line(verdict: Verdict) -> str:
    try:
        return _encode(verdict) + "\n"
    except ValueError:  # JSON has no NaN or infinity, and strict parsers would refuse the whole line.
        return _encode(json.loads(json.dumps(verdict), parse_constant=lambda _: None)) + "\n"


class JsonLines:
    def __init__(self, console: Console) -> None:
        self._console = console
        self.tick = console.flush
        self.close = console.close

    def publish(self, verdict: Verdict, snapshot: Snapshot | None) -> None:
        self._console.write(json_line(verdict).encode())
