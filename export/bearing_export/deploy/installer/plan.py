"""What the archive asks of the device."""

import json
from dataclasses import asdict, dataclass

from bearing_edge.errors import BearingEdgeError

FORMAT = 1
PLAN = "plan.json"
CREDENTIALS = "credentials"
"""Read by systemd as root, and handed to the monitor as its environment."""
CLIENT_KEY = "mqtt-cert.pem"
"""Likewise read as root, and handed over as one of systemd's credentials."""


@dataclass(frozen=True)
class Plan:
    name: str
    """The sensor's, fit for a file name. Its unit, its port and its state are named after it."""
    sensor: str | None
    """The port as the user gave it. None keeps the present one, or takes the only free USB adapter."""
    link: list[str]
    """`run`'s options for how the sensor speaks."""
    outputs: list[str]
    """`run`'s options for its outputs. These paths, and the models', are relative to the release."""
    backend: str
    models: list[str]
    broker: str | None
    client_key: bool
    low_port: bool
    """A listener is below port 1024, as Modbus's 502 is."""
    memory_mb: int
    state_file: str
    state_format: int
    format: int = FORMAT

    @property
    def reading(self) -> list[str]:
        """All of `run`'s options that decide its verdicts."""
        return [
            *self.link,
            "--machine=machine.toml",
            f"--backend={self.backend}",
            *(f"--model={m}" for m in self.models),
        ]

    def dumps(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()

    @classmethod
    def loads(cls, text: bytes | str) -> "Plan":
        fields = json.loads(text)
        if fields["format"] > FORMAT:
            raise BearingEdgeError("The device's release was deployed by a newer bearing-edge. Upgrade this one.")
        return cls(**fields)
