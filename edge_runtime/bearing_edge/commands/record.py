"""`bearing-edge record`: a live sensor's snapshots, saved as a recording."""

from contextlib import closing
from pathlib import Path

import click

from bearing_edge.errors import BearingEdgeError
from bearing_edge.link.options import SensorOptions, sensor_options
from bearing_edge.stopping import Stopping

_BACKLOG_BYTES = 1 << 24
"""An SD card can hold up a write for many seconds."""


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@sensor_options
@click.option("--snapshots", "limit", type=click.IntRange(1), metavar="N", help="Stop after so many; else at Ctrl-C.")
def record(out: Path, source: SensorOptions, limit: int | None) -> None:
    """Save a sensor's snapshots, losslessly, for train, analyze and replay.

    OUT is a new .brg file, or a folder to put one in.
    To keep every sample of a continuous stream, make --interval equal to --window.
    """
    stopping = Stopping()

    from bearing_edge.link.recorder import Recorder
    from bearing_edge.link.sensor import Sensor
    from bearing_edge.snapshot import Snapshot

    if out.is_dir() or not out.suffix:
        out /= "recording.brg"
    if out.suffix.lower() != ".brg":
        raise BearingEdgeError(f"A recording holds frames, not {out.suffix} data. Name it {out.with_suffix('.brg')}.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with closing(Recorder(out)) as recorder, closing(Sensor(source, stopping, _BACKLOG_BYTES)) as sensor:
        decoder = sensor.decoder
        for event in sensor.events():
            if isinstance(event, Snapshot):
                recorder.add(event, decoder.g_per_count)
                if recorder.snapshots == limit:
                    break
    lost = f"{decoder.lost_frames} frames and {decoder.lost_snapshots} snapshots were lost on the link"
    if not recorder.snapshots:
        raise BearingEdgeError(f"No snapshot arrived, so {out} was not made; {lost}.")
    click.echo(f"Saved {recorder.snapshots} snapshots ({recorder.bytes / 1e6:.1f} MB) in {out}; {lost}.", err=True)
