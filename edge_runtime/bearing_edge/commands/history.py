"""`bearing-edge history`"""

import sys
from pathlib import Path

import click

from bearing_edge.errors import BearingEdgeError
from bearing_edge.store.options import sensor_options


@click.command()
@sensor_options
@click.option("--bearing", type=click.IntRange(1, 1 << 31), metavar="N", help="Only this bearing; the first is 1.")
@click.option(
    "--waveforms",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="In place of the trend, write the snapshots around each alarm into this folder, a CSV file each.",
)
def history(name: str | None, state: Path | None, bearing: int | None, waveforms: Path | None) -> None:
    """Print the trend of every bearing so far, as CSV.

    NAME chooses among several sensors.
    """
    from bearing_edge.store import database, spreadsheet
    from bearing_edge.store.folders import find_sensor
    from bearing_edge.store.outside import opened, read_status

    folder = find_sensor(state, name)
    if bearing is not None and bearing > (present := read_status(folder).bearing):
        raise BearingEdgeError(f"There is no bearing {bearing}: the present one is {present}.")
    # Output begins only once the file is free again: a pager must not hold up the monitor's saves.
    if waveforms:
        with opened(folder) as db:
            kept = database.read_waveforms(db, bearing)
        spreadsheet.write_waveforms(kept, waveforms)
        click.echo(f"Wrote {len(kept)} waveforms to {waveforms}." if kept else "No alarm has left a waveform.")
    else:
        with opened(folder) as db:
            points = database.read_trend(db, bearing)
        spreadsheet.write_trend(points, sys.stdout)
