"""The outputs that a plant's other systems read. Each does its work in threads of its own, off the loop."""

import os
from contextlib import ExitStack
from typing import Protocol

from bearing_edge.errors import BearingEdgeError, needs_extra
from bearing_edge.outputs.options import OutputOptions
from bearing_edge.snapshot import Snapshot
from bearing_edge.store.store import Store
from bearing_edge.verdict import Verdict


class Output(Protocol):
    def publish(self, verdict: Verdict, snapshot: Snapshot | None) -> None:
        """Take note and return: never wait for a peer."""

    def close(self) -> None: ...


class PlantOutputs:
    def __init__(self, options: OutputOptions, store: Store, machine_name: str | None) -> None:
        self._store = store
        self._outputs: list[Output] = []
        self._systemd = None
        if (options.mqtt_ca or options.mqtt_cert) and not (options.mqtt or "").startswith("mqtts://"):
            raise BearingEdgeError("--mqtt-ca and --mqtt-cert are for TLS. Give --mqtt an mqtts:// address.")
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            if options.http:
                from bearing_edge.outputs.web import Web

                self._outputs.append(Web(options.http, store))
            if options.modbus:
                with needs_extra("modbus"):
                    from bearing_edge.outputs.modbus import Modbus

                self._outputs.append(Modbus(options.modbus, store))
            if options.mqtt:
                with needs_extra("mqtt"):
                    from bearing_edge.outputs.mqtt import Mqtt

                self._outputs.append(Mqtt(options, store, machine_name))
            if address := os.environ.get("NOTIFY_SOCKET"):
                from bearing_edge.outputs.systemd import Systemd

                self._systemd = Systemd(address, store)
                self._outputs.append(self._systemd)
            on_failure.pop_all()
        self.publish(store.verdict, None)

    def ready(self) -> None:
        if self._systemd:
            self._systemd.ready()

    def publish(self, verdict: Verdict, snapshot: Snapshot | None) -> None:
        self._published = verdict
        for output in self._outputs:
            output.publish(verdict, snapshot)

    def tick(self) -> None:
        """Call on every pass of the loop. An acknowledgement or a reset shows without waiting for a snapshot."""
        if self._store.verdict is not self._published:
            self.publish(self._store.verdict, None)
        if self._systemd:
            self._systemd.tick()

    def close(self) -> None:
        while self._outputs:
            self._outputs.pop().close()

    def __enter__(self) -> "PlantOutputs":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
