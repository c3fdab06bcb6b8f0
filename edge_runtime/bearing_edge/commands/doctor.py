"""`bearing-edge doctor`: finds out why the monitor does not work."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path

import click

from bearing_edge.doctor.check import Check
from bearing_edge.link.options import Between, SensorOptions, sensor_options
from bearing_edge.models import BACKENDS

COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@sensor_options
@click.option(
    "--seconds", type=Between(0.1, 86400), default=25, metavar="S", help="The longest to wait for two snapshots."
)
@click.option(
    "--model", "models", type=click.Path(path_type=Path), multiple=True, metavar="BUNDLE", help="A bundle to check."
)
@click.option("--backend", type=click.Choice(BACKENDS), default="auto", help="The inference engine to check.")
@click.option(
    "--state",
    type=click.Path(path_type=Path),
    envvar="BEARING_EDGE_STATE",
    metavar="DIR",
    help="The state folder to check.",
)
@click.option("--json", "as_json", is_flag=True, help="One JSON object for each check.")
def doctor(
    source: SensorOptions, seconds: float, models: tuple[Path, ...], backend: str, state: Path | None, as_json: bool
) -> None:
    """Check the port, the link, the signal, the engine and the disk, and say how to fix each fault.

    Exits with 1 if it finds a problem. Opening a port restarts an Arduino.
    """
    levels = set()
    for check in _checks(source, seconds, models, backend, state):
        levels.add(check.level)
        if as_json:
            click.echo(json.dumps(check._asdict()))
        else:
            text = ("\n" + " " * 17).join(
                textwrap.wrap(check.text, 100, break_long_words=False, break_on_hyphens=False)
            )
            click.echo(f"{click.style(check.level.ljust(8), fg=COLOURS[check.level])} {check.subject:7} {text}")
    raise SystemExit(int("problem" in levels))


def _checks(
    source: SensorOptions, seconds: float, models: tuple[Path, ...], backend: str, state: Path | None
) -> Iterator[Check]:
    from bearing_edge.doctor.host import check_disk, check_engine
    from bearing_edge.doctor.rivals import check_rivals
    from bearing_edge.doctor.sensor import STABLE_PORTS, check_port
    from bearing_edge.link.adapters import attached
    from bearing_edge.store.folders import DEPLOYED_FOLDER, default_folder

    named = [source.sensor] if source.sensor else sorted(map(str, STABLE_PORTS.glob("*")))
    ports = named or sorted(adapter.device for adapter in attached())
    yield check_engine(models, backend)
    yield from check_disk(state or (DEPLOYED_FOLDER if DEPLOYED_FOLDER.is_dir() else default_folder()))
    yield from check_rivals(ports)
    if not ports:
        fix = "Plug the sensor in with a cable that carries data, or name another kind of port with --sensor."
        yield Check("problem", "port", f"There is no USB serial port. {fix}")
    elif len(ports) > 1 and not named:  # Opening one could disturb other equipment.
        yield Check("problem", "port", f"There are several ports: {', '.join(ports)}. Name the sensor's with --sensor.")
    else:
        for port in ports:
            yield from check_port(source._replace(sensor=port), seconds)


doctor.params[0] = click.Option(
    ["--sensor"], default="", metavar="PORT", help="The port.  [default: the deployed ones, or the only USB adapter]"
)
